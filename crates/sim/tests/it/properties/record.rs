//! All that the checker sees of a run: the event log as users get it, and the result.

use std::collections::BTreeMap;

use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::Time;
use plimsoll_sim::{InstanceRecord, Observer, Policy, Run, simulate};
use serde_json::Value;

use super::world::{Kind, Workload, World};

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

/// One task on one instance, from its `task_placed` to its `task_stopped`.
pub struct Stay<'a> {
    pub workload: &'a Workload,
    pub instance: &'a InstanceRecord,
    pub placed: u64,
    pub stopped: Option<u64>,
    /// The places of those two events in the log.
    pub lines: std::ops::Range<usize>,
    /// The place of its `task_stopping`.
    pub stopping: usize,
}

struct Log(Vec<Line>);

impl Observer for Log {
    fn event(&mut self, time: Time, event: &Event, _cloud: &Cloud) {
        self.0.push(Line { time: time.0, event: serde_json::to_value(event).unwrap() });
    }
}

impl Line {
    pub fn is(&self, kind: &str) -> bool {
        self.event["kind"] == kind
    }

    /// Empty if the event has no such field.
    pub fn text(&self, field: &str) -> &str {
        self.event[field].as_str().unwrap_or_default()
    }

    pub fn number(&self, field: &str) -> u64 {
        self.event[field].as_u64().unwrap_or_else(|| panic!("{} has no `{field}`", self.event))
    }
}

impl Stay<'_> {
    pub fn is_daemon(&self) -> bool {
        self.workload.kind == Kind::Daemon
    }
}

impl Record {
    pub fn of(world: &World, policy: Policy) -> Result<Self, String> {
        let mut log = Log(Vec::new());
        let run = simulate(&world.scenario, policy, &mut log).map_err(|errors| format!("it was refused: {errors}"))?;
        Ok(Self { log: log.0, run })
    }

    pub fn lines(&self, kind: &str) -> impl Iterator<Item = &Line> {
        self.log.iter().filter(move |line| line.is(kind))
    }

    /// Every placement in order, or what keeps the log from being read as such.
    pub fn stays<'a>(&'a self, world: &'a World) -> Result<Vec<Stay<'a>>, String> {
        let instances: BTreeMap<_, _> =
            self.run.instances.iter().map(|instance| (instance.id.as_str(), instance)).collect();
        let (mut stays, mut by_task) = (Vec::<Stay>::new(), BTreeMap::new());
        for (index, line) in self.log.iter().enumerate() {
            let fault = |what: &str| format!("at {} s, {} {what}", line.time, line.event);
            if line.is("task_placed") {
                let size = ["cpu", "memory_mib", "gpu"].map(|field| line.number(field) as u32);
                let workload = world.workloads.iter().find(|w| [w.size.cpu, w.size.memory_mib, w.size.gpu] == size);
                let workload = workload.ok_or_else(|| fault("has a size that nobody asked for"))?;
                let instance = instances.get(line.text("instance")).ok_or_else(|| fault("names no known instance"))?;
                if by_task.insert(line.event["task"].to_string(), stays.len()).is_some() {
                    return Err(fault("places a task again"));
                }
                stays.push(Stay {
                    workload,
                    instance,
                    placed: line.time,
                    stopped: None,
                    lines: index..usize::MAX,
                    stopping: usize::MAX,
                });
            } else if line.is("task_stopping")
                && let Some(&stay) = by_task.get(&line.event["task"].to_string())
            {
                stays[stay].stopping = index;
            } else if line.is("task_stopped")
                && let Some(&stay) = by_task.get(&line.event["task"].to_string())
            {
                if stays[stay].stopped.replace(line.time).is_some() {
                    return Err(fault("stops a task again"));
                }
                stays[stay].lines.end = index;
            }
        }
        Ok(stays)
    }
}
