//! What each cluster holds, counted as it comes and goes.

use super::{ClusterId, Ecs, ServiceStatus, Task, TaskId, TaskState};
use crate::Cloud;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub active_services: u32,
    pub container_instances: u32,
    pub on_instances: TaskCounts,
    pub on_fargate: TaskCounts,
}

/// A task that is stopping still runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskCounts {
    pub pending: u32,
    pub running: u32,
}

impl Tally {
    /// The count that a task is in; none while it waits for room, and once it has stopped.
    fn count_of(&mut self, task: &Task) -> Option<&mut u32> {
        let counts = match task {
            Task { state: TaskState::Stopped, .. } | Task { instance: None, fargate: None, .. } => return None,
            Task { instance: Some(_), .. } => &mut self.on_instances,
            Task { instance: None, .. } => &mut self.on_fargate,
        };
        Some(if task.started.is_some() { &mut counts.running } else { &mut counts.pending })
    }
}

impl Ecs {
    pub(super) fn tally_mut(&mut self, cluster: ClusterId) -> &mut Tally {
        self.index.tallies.entry(cluster).or_default()
    }

    /// Adds to the count that a task is in: 1 after a change to the task, and -1 before.
    pub(super) fn count_task(&mut self, id: TaskId, step: i32) {
        let task = &self.tasks[id];
        if let Some(count) = self.index.tallies.entry(self.profiles[task.profile].cluster).or_default().count_of(task) {
            *count = count.strict_add_signed(step);
        }
    }

    pub(super) fn recount(&mut self) {
        for cluster in Vec::from_iter(self.hosts.iter().map(|(_, host)| host.cluster)) {
            self.tally_mut(cluster).container_instances += 1;
        }
        for (_, service) in self.services.iter().filter(|(_, service)| service.status == ServiceStatus::Active) {
            self.index.tallies.entry(service.cluster).or_default().active_services += 1;
        }
        Vec::from_iter(self.tasks.iter().map(|(id, _)| id)).into_iter().for_each(|id| self.count_task(id, 1));
    }
}

impl Cloud {
    /// Tasks that wait for room count as pending.
    pub fn tally(&self, id: ClusterId) -> Tally {
        let mut tally = self.ecs.index.tallies.get(&id).copied().unwrap_or_default();
        tally.on_instances.pending += self.cluster(id).map_or(0, |cluster| cluster.waiting);
        tally
    }
}
