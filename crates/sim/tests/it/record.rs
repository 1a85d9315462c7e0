//! What users get of a run: the event log, and the result.

use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Errors, Time};
use plimsoll_sim::{Decision, Observer, Policy, Run, simulate};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub log: Vec<Line>,
    pub run: Run,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub time: u64,
    pub event: Value,
}

struct Log(Vec<Line>);

impl Observer for Log {
    fn event(&mut self, time: Time, event: &Event, _cloud: &Cloud) {
        self.0.push(Line { time: time.0, event: serde_json::to_value(event).unwrap() });
    }

    fn decision(&mut self, time: Time, decision: &Decision) {
        self.0.push(Line { time: time.0, event: serde_json::to_value(decision).unwrap() });
    }
}

impl Line {
    pub fn is(&self, kind: &str) -> bool {
        self.text("kind") == kind
    }

    /// Empty if the event has no such field.
    pub fn text(&self, field: &str) -> &str {
        self.event[field].as_str().unwrap_or_default()
    }

    /// The name of its reason, be that a word or an object.
    pub fn reason(&self) -> &str {
        self.event["reason"]["type"].as_str().unwrap_or(self.text("reason"))
    }

    pub fn number(&self, field: &str) -> u64 {
        self.event[field].as_u64().unwrap_or_else(|| panic!("{} has no `{field}`", self.event))
    }
}

impl Record {
    pub fn of(scenario: &Scenario, policy: Policy) -> Result<Self, Errors> {
        let mut log = Log(Vec::new());
        let run = simulate(scenario, policy, &mut log)?;
        Ok(Self { log: log.0, run })
    }

    pub fn lines(&self, kind: &str) -> impl Iterator<Item = &Line> {
        self.log.iter().filter(move |line| line.is(kind))
    }

    /// The lines of one kind that have one reason.
    pub fn because(&self, kind: &str, reason: &str) -> Vec<&Line> {
        self.lines(kind).filter(|line| line.reason() == reason).collect()
    }

    pub fn print(&self) {
        self.log.iter().for_each(|line| println!("{:>6} {}", line.time, line.event));
    }
}
