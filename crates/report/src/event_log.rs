//! The events of runs as JSON Lines.

use std::io::{self, Write};

use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::Time;
use plimsoll_sim::{Decision, Observer, Policy, Side, Variant};
use serde::Serialize;
use serde_json::Value;

use crate::json;

/// Writes each event as it happens, so that a log of any length takes no memory.
pub struct EventLog<W> {
    policy: Policy,
    stack: Option<&'static str>,
    settings: Option<Value>,
    out: W,
    /// The first failure, after which nothing more is written.
    outcome: io::Result<()>,
}

#[derive(Serialize)]
struct Line<'a, E> {
    policy: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settings: Option<&'a Value>,
    t_s: Time,
    #[serde(flatten)]
    event: &'a E,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
}

impl<W: Write> EventLog<W> {
    pub fn new(out: W) -> Self {
        Self { policy: Policy::Ecs, stack: None, settings: None, out, outcome: Ok(()) }
    }

    /// Whether every event was written.
    pub fn close(mut self) -> io::Result<()> {
        self.outcome?;
        self.out.flush()
    }

    fn write(&mut self, time: Time, event: &impl Serialize, why: Option<String>) -> io::Result<()> {
        let (policy, stack, settings) = (self.policy.name(), self.stack, self.settings.as_ref());
        serde_json::to_writer(&mut self.out, &Line { policy, stack, settings, t_s: time, event, why })?;
        self.out.write_all(b"\n")
    }
}

impl<W: Write> Observer for EventLog<W> {
    fn turn_to_variant(&mut self, variant: &Variant) {
        self.stack = variant.side.map(Side::name);
        self.settings = (!variant.settings.is_empty()).then(|| json::settings(variant));
    }

    fn turn_to(&mut self, policy: Policy) {
        self.policy = policy;
    }

    fn event(&mut self, time: Time, event: &Event, _cloud: &Cloud) {
        if self.outcome.is_ok() {
            self.outcome = self.write(time, event, event.why());
        }
    }

    fn decision(&mut self, time: Time, decision: &Decision) {
        if self.outcome.is_ok() {
            self.outcome = self.write(time, decision, Some(decision.why()));
        }
    }
}
