//! The scheduler of a replica service: keep the desired count, and replace tasks within the deployment bounds.

use plimsoll_model::ecs::Strategy;
use plimsoll_model::{Seconds, Time};

use super::tasks::Rejection;
use super::{Drain, Event, Purpose, Request, ServiceId, Stop, Stuck, Task, TaskId, TaskState};
use crate::Cloud;

const LAUNCHES_A_MINUTE: u32 = 500;

/// A service's tasks, sorted by what is to become of them.
#[derive(Default)]
pub(super) struct Census {
    pub staying: Vec<TaskId>,
    /// Those of an older deployment or on a draining instance.
    pub outgoing: Vec<(TaskId, Stop)>,
    pub healthy: u32,
    /// Staying tasks that wait in `PROVISIONING`.
    pub queued: u32,
    /// The next moment at which a task turns healthy or loses its protection.
    pub next_change: Option<Time>,
}

impl Census {
    fn total(&self) -> u32 {
        (self.staying.len() + self.outgoing.len()) as u32
    }
}

impl Cloud {
    /// Returns when it next has to run, if nothing else happens.
    pub(super) fn reconcile_replicas(&mut self, id: ServiceId) -> Option<Time> {
        let mut census = self.census(id);
        let unstarted = census.outgoing.extract_if(.., |(task, _)| self.ecs.tasks[*task].state < TaskState::Running);
        for (task, reason) in unstarted.collect::<Vec<_>>() {
            self.begin_stopping(task, reason);
        }
        self.finish_rebalancing(id, &mut census);
        self.shrink_service(id, &mut census);

        let mut census = self.census(id);
        let mut throttled_until = None;
        // Stopping a task can make room under the maximum for another start.
        loop {
            let is_held_up = self.start_tasks(id, &census, &mut throttled_until);
            census = self.census(id);
            // Old tasks stop ahead of their replacements only where those cannot start.
            let service = &self.ecs.services[id];
            let stops_first = is_held_up || census.queued > 0;
            let floor = if stops_first { service.spec.minimum_healthy(service.desired) } else { service.desired };
            if !self.stop_outgoing(id, &census, floor) {
                break;
            }
            census = self.census(id);
        }
        self.report_progress(id, &census);
        census.next_change.into_iter().chain(throttled_until).min()
    }

    pub(super) fn census(&self, id: ServiceId) -> Census {
        let service = &self.ecs.services[id];
        let mut census = Census::default();
        for &task_id in &service.tasks {
            let task = &self.ecs.tasks[task_id];
            if task.deployment != service.deployment {
                census.outgoing.push((task_id, Stop::Deployment));
            } else if self.is_on_draining_instance(task) {
                census.outgoing.push((task_id, Stop::Drained));
            } else {
                census.staying.push(task_id);
                census.queued += u32::from(task.state == TaskState::Provisioning);
            }
            census.healthy += u32::from(self.is_healthy(task));
            let changes = self.healthy_at(task).into_iter().chain([task.protected_until]).filter(|&at| at > self.now);
            census.next_change = changes.chain(census.next_change).min();
        }
        census
    }

    /// Whether a service's task counts toward its minimum healthy percent.
    pub fn is_healthy(&self, task: &Task) -> bool {
        task.state == TaskState::Running && self.healthy_at(task).is_some_and(|at| at <= self.now)
    }

    fn healthy_at(&self, task: &Task) -> Option<Time> {
        let assumed = &self.assumptions().ecs;
        let is_balanced = self.service(task.service?)?.spec.deregistration_delay.is_some();
        Some(task.started? + if is_balanced { assumed.task_healthy_behind_load_balancer } else { assumed.task_healthy })
    }

    fn is_on_draining_instance(&self, task: &Task) -> bool {
        task.instance.is_some_and(|instance| self.ecs.hosts[instance].drain.is_some())
    }

    /// How many of `tasks` each item of the service's strategy has.
    pub(super) fn counts_by_item(&self, strategy: &Strategy, tasks: &[TaskId]) -> Vec<u32> {
        let count = |venue| tasks.iter().filter(|&&task| self.ecs.tasks[task].venue() == venue).count() as u32;
        (0..strategy.len()).map(|item| count(self.venue(None, strategy, Some(item)))).collect()
    }

    /// Returns whether a task that is needed could not be created.
    fn start_tasks(&mut self, id: ServiceId, census: &Census, throttled_until: &mut Option<Time>) -> bool {
        let service = &self.ecs.services[id];
        let missing = service.desired.saturating_sub(census.staying.len() as u32);
        let allowed = missing.min(service.spec.maximum_tasks(service.desired).saturating_sub(census.total()));
        let (strategy, profile, cluster) = (service.strategy.clone(), service.profile, service.cluster);
        self.note_requests(id, census, missing, allowed);

        let mut counts = if allowed > 0 { self.counts_by_item(&strategy, &census.staying) } else { Vec::new() };
        let (mut failed, mut lack) = (Vec::new(), None);
        for _ in 0..allowed {
            // A provider without room keeps its share: ECS does not fall back on another.
            let item = strategy.next(&counts).inspect(|&item| counts[item] += 1);
            let Some(&request) = self.ecs.services[id].owed.front().filter(|_| !failed.contains(&item)) else {
                continue;
            };
            if !self.may_launch(id) {
                *throttled_until = Some(self.now.next_tick(Seconds::MINUTE));
                break;
            }
            let venue = self.venue(self.ecs.services[id].spec.launch_type, &strategy, item);
            match self.launch_at(venue, profile, Some(id), request) {
                Ok(_) => {
                    let service = &mut self.ecs.services[id];
                    service.owed.pop_front();
                    service.launches.1 += 1;
                }
                Err(Rejection::NoRoom(lacked) | Rejection::QueueFull(lacked)) => {
                    failed.push(item);
                    lack = Some(lacked);
                }
            }
        }
        let before = std::mem::replace(&mut self.ecs.services[id].lack, lack);
        if let Some(reason) = lack {
            self.ecs.clusters[cluster].blocked.insert(id);
            if before.is_none() {
                let (cluster, service) = self.ecs.services[id].names();
                self.emit(Event::PlacementFailed { cluster, service, reason });
            }
        }
        lack.is_some() || allowed < missing
    }

    /// Brings the list of needs to between `allowed` and `missing`, saying of each new one what it is for.
    fn note_requests(&mut self, id: ServiceId, census: &Census, missing: u32, allowed: u32) {
        let service = &self.ecs.services[id];
        let shortfall = service.desired.saturating_sub(census.total());
        let has_old = census.outgoing.iter().any(|(_, reason)| *reason == Stop::Deployment);
        let drained = census.outgoing.last().map_or(Purpose::Move, |&(task, _)| self.purpose_after_drain(task));
        let replacing = if has_old || service.is_deploying { Purpose::Deployment } else { drained };
        let service = &mut self.ecs.services[id];
        // Tasks that were stopped ahead of their replacements leave a shortfall too, but are already in the list.
        service.owed.truncate(missing as usize);
        for index in service.owed.len() as u32..allowed {
            let purpose = if index < shortfall { Purpose::Growth } else { replacing };
            service.owed.push_back(Request { since: self.now, purpose });
        }
    }

    /// A task under a Spot notice stops whether or not its replacement runs, so it is lost and not moved.
    fn purpose_after_drain(&self, task: TaskId) -> Purpose {
        let drain = self.ecs.tasks[task].instance.and_then(|instance| self.host(instance)?.drain);
        if drain == Some(Drain::SpotNotice) { Purpose::Recovery } else { Purpose::Move }
    }

    fn may_launch(&mut self, id: ServiceId) -> bool {
        let (minute, launches) = (self.now.next_tick(Seconds::MINUTE), &mut self.ecs.services[id].launches);
        if launches.0 != minute {
            *launches = (minute, 0);
        }
        launches.1 < LAUNCHES_A_MINUTE
    }

    /// Stops outgoing tasks for as long as `floor` healthy ones remain. Returns whether it stopped any.
    pub(super) fn stop_outgoing(&mut self, id: ServiceId, census: &Census, floor: u32) -> bool {
        let (mut healthy, mut total, mut stopped_any) = (census.healthy, census.total(), false);
        for &(task_id, reason) in &census.outgoing {
            let task = &self.ecs.tasks[task_id];
            let remaining = healthy - u32::from(self.is_healthy(task));
            // Draining takes no notice of task protection, unless Managed Instances drains in its own time.
            let drain = task.instance.and_then(|instance| self.ecs.hosts[instance].drain);
            let is_protected = task.protected_until > self.now && drain.is_none_or(Drain::heeds_protection);
            if remaining < floor || is_protected {
                continue;
            }
            (healthy, total, stopped_any) = (remaining, total - 1, true);
            let purpose = if reason == Stop::Drained { self.purpose_after_drain(task_id) } else { Purpose::Deployment };
            self.begin_stopping(task_id, reason);
            let service = &mut self.ecs.services[id];
            if total + (service.owed.len() as u32) < service.desired {
                service.owed.push_back(Request { since: self.now, purpose });
            }
        }
        stopped_any
    }

    fn report_progress(&mut self, id: ServiceId, census: &Census) {
        let service = &self.ecs.services[id];
        let (desired, is_settled) = (service.desired, census.healthy == census.total());
        let reason = Stuck {
            to_replace: census.outgoing.len() as u32,
            minimum_healthy: service.spec.minimum_healthy(desired),
            maximum_tasks: service.spec.maximum_tasks(desired),
        };
        let is_stuck = is_settled
            && reason.to_replace > 0
            && census.total() >= reason.maximum_tasks
            && census.healthy <= reason.minimum_healthy;
        if is_stuck != service.is_stuck {
            let (cluster, service) = service.names();
            self.ecs.services[id].is_stuck = is_stuck;
            if is_stuck {
                self.emit(Event::ReplacementStuck { cluster, service, reason });
            }
        }
        if is_settled && census.outgoing.is_empty() && census.total() >= desired {
            self.complete_deployment(id);
            if census.total() == desired {
                self.rebalance_service(id, census);
            }
        }
    }
}
