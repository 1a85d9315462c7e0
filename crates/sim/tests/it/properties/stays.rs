//! The log, read as tasks on instances.

use std::collections::BTreeMap;

use plimsoll_sim::InstanceRecord;

use super::world::{Kind, Workload, World};
use crate::record::Record;

/// One task on one instance, from its `task_placed` to its `task_stopped`.
pub struct Stay<'a> {
    pub workload: &'a Workload,
    pub instance: &'a InstanceRecord,
    pub placed: u64,
    pub stopped: Option<u64>,
    /// The places of those two events in the log.
    pub lines: std::ops::Range<usize>,
    /// The places of its `task_running` and its `task_stopping`.
    pub running: usize,
    pub stopping: usize,
}

impl Stay<'_> {
    pub fn is_running_at(&self, line: usize) -> bool {
        (self.running..self.stopping.min(self.lines.end)).contains(&line)
    }

    pub fn is_standalone(&self) -> bool {
        matches!(self.workload.kind, Kind::Standalone { .. })
    }

    pub fn is_daemon(&self) -> bool {
        self.workload.kind == Kind::Daemon
    }
}

impl Record {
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
                    running: usize::MAX,
                    stopping: usize::MAX,
                });
            } else if line.is("task_running")
                && let Some(&stay) = by_task.get(&line.event["task"].to_string())
            {
                stays[stay].running = index;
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
