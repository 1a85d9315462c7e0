//! What an operator sees of the controller: its log, its metrics and its health.

mod http;
mod metrics;

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;

use jiff::Timestamp;
use plimsoll_model::{ProviderName, Seconds, Time};
use serde::Serialize;
use serde_json::Value;

pub use self::metrics::Metrics;
use crate::{Clock, Result};

pub struct Telemetry {
    pub metrics: Arc<Metrics>,
    clock: Clock,
    /// What the log's `t_s` counts from.
    pub start: Time,
}

#[derive(Serialize)]
struct Line<'a> {
    time: String,
    t_s: Seconds,
    mode: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<&'a ProviderName>,
    #[serde(flatten)]
    event: Value,
    why: &'a str,
}

/// Writes the lines of one provider, or of the whole cluster.
#[derive(Clone, Copy)]
pub struct Log<'a> {
    pub telemetry: &'a Telemetry,
    pub mode: &'static str,
    pub provider: Option<&'a ProviderName>,
}

impl Telemetry {
    pub fn new(clock: &Clock) -> Self {
        Self { metrics: Arc::new(Metrics::new(clock.clone())), clock: clock.clone(), start: clock.now() }
    }

    /// Answers `/health` and `/metrics` for as long as the runtime lasts. Returns where.
    pub async fn listen(&self, address: SocketAddr) -> Result<SocketAddr> {
        http::listen(address, Arc::clone(&self.metrics)).await
    }
}

impl Log<'_> {
    /// `event` has a `kind`.
    pub fn write(&self, event: &impl Serialize, why: &str) {
        let Telemetry { metrics, clock, start } = self.telemetry;
        let (now, mut event) = (clock.now(), serde_json::to_value(event).unwrap_or_default());
        event
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, _| name != "provider" && name != "why"));
        metrics.count_line(self.provider, event["kind"].as_str().unwrap_or_default());
        let time = Timestamp::from_second(now.0 as i64).unwrap_or_default().to_string();
        let line = Line { time, t_s: now - *start, mode: self.mode, provider: self.provider, event, why };
        if let Ok(line) = serde_json::to_string(&line) {
            // A log that nobody takes any more must not end the controller before it has handed back.
            let _ = writeln!(std::io::stdout(), "{line}");
        }
    }
}
