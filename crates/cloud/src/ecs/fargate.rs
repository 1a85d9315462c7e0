//! Tasks that need no instance.

use plimsoll_model::ecs::{FargateSize, LaunchType, Strategy};
use plimsoll_model::{Architecture, Purchase, Rate, Resources, Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::room::Scope;
use super::tasks::Rejection;
use super::{Event, ProfileId, ProviderId, Request, ServiceId, Task, TaskId, TaskState, Timer};
use crate::{ApiError, Cloud, ErrorCode};

/// What Fargate set aside for a task, and on what terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FargateTask {
    pub purchase: Purchase,
    pub size: FargateSize,
    /// For CPU and memory.
    pub rate: Rate,
    pub storage_rate: Rate,
    /// The start of the image pull, and of billing.
    pub billed_from: Time,
}

impl FargateTask {
    /// The time that is billed if the task stops at `end`: none before the pull, and otherwise at least a minute.
    pub fn billed_until(&self, end: Time) -> Seconds {
        if end < self.billed_from { Seconds::ZERO } else { (end - self.billed_from).max(Seconds::MINUTE) }
    }
}

/// Where a launch type, or one item of a strategy, sends a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Venue {
    /// A provider's, or else any of the cluster's.
    Instances(Option<ProviderId>),
    Fargate(Purchase),
}

impl Task {
    pub(super) fn venue(&self) -> Venue {
        self.fargate.map_or(Venue::Instances(self.provider), |fargate| Venue::Fargate(fargate.purchase))
    }
}

/// A token bucket, kept as the count of tokens that have been spent or have overflowed since the start.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct LaunchQuota(u64);

impl LaunchQuota {
    /// Takes the next token, and returns when it is there.
    fn take(&mut self, now: Time, burst: u32, rate: u32) -> Time {
        let rate = u64::from(rate.max(1));
        self.0 = self.0.max(rate * now.0) + 1;
        Time(self.0.saturating_sub(burst.into()).div_ceil(rate)).max(now)
    }
}

impl Cloud {
    pub(super) fn venue(&self, launch_type: Option<LaunchType>, strategy: &Strategy, item: Option<usize>) -> Venue {
        match item.map(|item| strategy[item].capacity_provider.as_str()) {
            Some("FARGATE_SPOT") => Venue::Fargate(Purchase::Spot),
            Some("FARGATE") => Venue::Fargate(Purchase::OnDemand),
            None if launch_type == Some(LaunchType::Fargate) => Venue::Fargate(Purchase::OnDemand),
            name => Venue::Instances(name.and_then(|name| self.provider_id(name))),
        }
    }

    /// Refuses a task that fits no size, if this launch type and strategy send it to Fargate.
    pub(super) fn check_fargate(
        launch_type: Option<LaunchType>,
        strategy: &Strategy,
        needs: Resources,
    ) -> Result<(), ApiError> {
        if !strategy.leads_to_fargate(launch_type) || FargateSize::holding(needs).is_some() {
            return Ok(());
        }
        let violation = Violation::new("task_definition", FargateSize::shortfall(needs), "run the task on EC2");
        Err(ErrorCode::InvalidParameter.because(violation))
    }

    pub(super) fn launch_at(
        &mut self,
        venue: Venue,
        profile: ProfileId,
        service: Option<ServiceId>,
        request: Request,
    ) -> Result<TaskId, Rejection> {
        match venue {
            Venue::Instances(provider) => {
                let cluster = self.ecs.profiles[profile].cluster;
                self.launch_task(profile, Scope { cluster, provider }, service, request)
            }
            Venue::Fargate(purchase) => {
                let id = self.create_task(profile, None, service, request);
                self.start_on_fargate(id, purchase);
                Ok(id)
            }
        }
    }

    /// A launch over the quota waits its turn, as it would with a caller that tries again at once.
    fn start_on_fargate(&mut self, id: TaskId, purchase: Purchase) {
        let (assumed, task_start) = (self.assumptions().fargate.clone(), self.assumptions().ecs.task_start);
        let is_spot = purchase == Purchase::Spot;
        let quota = &mut self.ecs.fargate_quotas[usize::from(is_spot)];
        let billed_from = quota.take(self.now, assumed.launch_burst, assumed.launch_rate) + assumed.provisioning;

        let definition = &self.ecs.definitions[self.ecs.profiles[self.ecs.tasks[id].profile].definition];
        let size = FargateSize::holding(self.ecs.tasks[id].size).unwrap_or(FargateSize::LARGEST);
        let list = self.catalog().fargate_rate(size, definition.shape.architecture.unwrap_or(Architecture::X86_64));
        let percent = if is_spot { 100_u32.saturating_sub(assumed.spot_discount_percent) } else { 100 };
        let rate = list.scaled(percent.into(), 100);
        let storage_rate = self.catalog().fargate_storage_rate(definition.spec.ephemeral_storage.size_in_gib);

        let task = &mut self.ecs.tasks[id];
        task.state = TaskState::Pending;
        task.fargate = Some(FargateTask { purchase, size, rate, storage_rate, billed_from });
        let (FargateSize { cpu, memory_mib }, reason) = (size, task.request.purpose);
        self.ecs.count_task(id, 1);
        self.ecs.list_task(id, true);
        self.emit(Event::FargateTaskLaunched { task: id, purchase, cpu, memory_mib, reason });
        self.set_timer(billed_from + task_start, Timer::TaskStarts(id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hundred_tasks_launch_at_once_and_then_twenty_a_second() {
        let mut quota = LaunchQuota::default();
        for now in [Time(0), Time(1000)] {
            let delays: Vec<_> = (0..141).map(|_| (quota.take(now, 100, 20) - now).0).collect();
            assert_eq!([99, 100, 119, 120, 140].map(|index| delays[index]), [0, 1, 1, 2, 3]);
        }
    }
}
