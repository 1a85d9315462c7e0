//! The log of decisions and the log of calls, a page at a time.

use std::borrow::Cow;

use http::StatusCode;
use plimsoll_cloud::Event;
use plimsoll_model::Time;
use plimsoll_wire::{Envelope, Fault};
use serde::Serialize;
use serde_json::{Value, json};

use crate::journal::Journal;

const PAGE: usize = 10_000;
/// A caller chooses the names in the log, so their length has a bound.
const NAME_BYTES: usize = 128;

#[derive(Serialize)]
pub struct Call {
    t_s: Time,
    service: String,
    operation: String,
    access_key: Option<String>,
    /// `ok`, `forwarded`, `held` or an error's code.
    outcome: Cow<'static, str>,
    /// `None` if no reply was sent.
    status: Option<u16>,
}

impl Call {
    pub fn new(envelope: Envelope, t_s: Time, outcome: Cow<'static, str>, status: Option<StatusCode>) -> Self {
        let clip = |mut name: String| {
            name.truncate(name.floor_char_boundary(NAME_BYTES));
            name.shrink_to(NAME_BYTES);
            name
        };
        let (service, operation) = (clip(envelope.service), clip(envelope.operation));
        Self {
            t_s,
            service,
            operation,
            access_key: envelope.access_key.map(clip),
            outcome,
            status: status.map(u16::from),
        }
    }
}

/// As `simulate --events` writes it.
pub fn event_record((time, event): &(Time, Event)) -> Value {
    let mut record = json!({"policy": "ecs", "t_s": time});
    crate::api::fit::overlay(&mut record, json!(event));
    if let Some(why) = event.why() {
        record["why"] = why.into();
    }
    record
}

/// The page that a URL's query asks for, under `name`.
pub fn page<T>(name: &str, journal: &Journal<T>, query: &str, record: fn(&T) -> Value) -> Result<Value, Fault> {
    let (mut after, mut limit) = (0, PAGE);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=').map(|(key, number)| (key, number.parse())) {
            Some(("after", Ok(number))) => after = number,
            Some(("limit", Ok(number @ 1..=PAGE))) => limit = number,
            _ => return Err(super::control::invalid(format!("`{pair}` is not after=CURSOR or limit=1 to {PAGE}"))),
        }
    }
    let excerpt = journal.after(after, limit);
    let records: Value = excerpt.entries.into_iter().map(record).collect();
    let mut page = json!({name: null, "cursor": excerpt.cursor, "more": excerpt.has_more, "missed": excerpt.missed});
    page[name] = records;
    Ok(page)
}
