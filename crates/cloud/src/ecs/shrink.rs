//! Which tasks a service stops when it has too many.

use super::placement::Ranker;
use super::replicas::Census;
use super::room::Order;
use super::{Service, ServiceId, Stop, TaskId, TaskState};
use crate::Cloud;

impl Cloud {
    pub(super) fn shrink_service(&mut self, id: ServiceId, census: &mut Census) {
        let service = &self.ecs.services[id];
        // The extra task of a rebalancing may itself be among those that stop.
        let keep = |service: &Service| (service.desired + u32::from(service.rebalancing.is_some())) as usize;
        if census.staying.len() <= keep(service) {
            return;
        }
        let strategy = service.strategy.clone();
        let mut counts = self.counts_by_item(&strategy, &census.staying);
        while census.staying.len() > keep(&self.ecs.services[id]) {
            let item = strategy.last(&counts).inspect(|&item| counts[item] -= 1);
            let venue = self.venue(None, &strategy, item);
            let tasks = || census.staying.iter().copied();
            let of_provider = tasks().filter(|&task| self.ecs.tasks[task].venue() == venue);
            let Some(task) = self.least_wanted(id, of_provider).or_else(|| self.least_wanted(id, tasks())) else {
                return;
            };
            census.staying.retain(|&other| other != task);
            self.begin_stopping(task, Stop::ScaleIn);
        }
    }

    /// The unprotected task that has come least far, and of those the one that its strategies would now place last.
    pub(super) fn least_wanted(&self, id: ServiceId, tasks: impl Iterator<Item = TaskId>) -> Option<TaskId> {
        let profile = self.ecs.services[id].profile;
        let (ranker, packs) = (Ranker::new(self, profile), self.rules(profile).order != Order::Shuffled);
        let luck = self.luck("scale-in").nth(self.now.0);
        tasks.filter(|&task| self.ecs.tasks[task].protected_until <= self.now).max_by_key(|&task_id| {
            let task = &self.ecs.tasks[task_id];
            let rank = task.instance.map(|at| ranker.rank(at, &self.ecs.hosts[at].zone, self.ecs.hosts[at].free));
            // Binpack empties one instance before it starts on the next.
            let tie = task.instance.map(|at| if packs { at.0.into() } else { luck.nth(task_id.0.into()).rank() });
            (task.state == TaskState::Provisioning, task.state == TaskState::Pending, rank, tie, task_id)
        })
    }
}
