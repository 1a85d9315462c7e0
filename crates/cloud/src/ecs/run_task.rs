//! Standalone tasks.

use std::borrow::Cow;

use plimsoll_model::ecs::{LaunchType, Strategy, validate_placement};
use plimsoll_model::{ClusterName, Violation};

use super::fargate::Venue;
use super::profile::Rules;
use super::tasks::Rejection;
use super::{ClusterId, DefinitionId, Lack, Misfit, Placement, Purpose, Request, TaskId};
use crate::{ApiError, Cloud, ErrorCode};

const QUEUE_FULL: &str = "provisioning-limit";

#[derive(Clone, Debug)]
pub struct RunTask {
    pub cluster: ClusterName,
    pub task_definition: DefinitionId,
    pub count: u32,
    pub launch_type: Option<LaunchType>,
    pub capacity_provider_strategy: Strategy,
    pub placement: Placement,
}

impl RunTask {
    /// One task, by the cluster's default strategy.
    pub fn one(cluster: ClusterName, task_definition: DefinitionId) -> Self {
        let (launch_type, capacity_provider_strategy, placement) = Default::default();
        Self { cluster, task_definition, count: 1, launch_type, capacity_provider_strategy, placement }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Started {
    /// Placed, or waiting in `PROVISIONING`.
    pub tasks: Vec<TaskId>,
    /// One for each task that could do neither.
    pub failures: Vec<Lack>,
}

impl ApiError {
    /// Whether `RunTask` was refused only because too many tasks are waiting.
    pub fn is_queue_full(&self) -> bool {
        self.violations.iter().any(|violation| violation.rule == QUEUE_FULL)
    }
}

impl Cloud {
    /// A full queue refuses the call, unless it had room for some of the tasks: the rest are then failures.
    pub fn run_task(&mut self, request: &RunTask) -> Result<Started, ApiError> {
        let cluster = self.existing_cluster(&request.cluster)?;
        ErrorCode::InvalidParameter.if_any(Vec::from_iter(Violation::outside("count", request.count, 1..=10)))?;
        self.check_launch(cluster, request.launch_type, &request.capacity_provider_strategy)?;
        let placement = self.placement_for(cluster, request);
        let profile = match self.find_profile(cluster, request.task_definition, &placement) {
            Some(profile) => profile,
            None => {
                self.check_placement(request)?;
                if placement.is_managed {
                    self.check_managed_definition(request.task_definition)?;
                }
                self.profile_for(cluster, request.task_definition, &placement)
            }
        };
        let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
        self.check_fargate(request.launch_type, strategy, request.task_definition)?;
        let mut counts = [0; Strategy::MAX_ITEMS];
        let mut started = Started::default();
        for _ in 0..request.count {
            let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
            let item = strategy.next(&counts).inspect(|&item| counts[item] += 1);
            let venue = self.venue(request.launch_type, strategy, item);
            let asked = Request { since: self.now, purpose: Purpose::Standalone };
            match self.launch_at(venue, profile, None, asked) {
                Ok(task) => started.tasks.push(task),
                Err(Rejection::QueueFull(_)) if started.tasks.is_empty() => {
                    let message = "Tasks provisioning capacity limit exceeded.";
                    let violation = Violation::new("", message, "try again when fewer tasks wait").rule(QUEUE_FULL);
                    return Err(ErrorCode::Client.because(violation));
                }
                Err(Rejection::NoRoom(lack) | Rejection::QueueFull(lack)) => started.failures.push(lack),
            }
        }
        Ok(started)
    }

    /// Why no instance could ever hold the first task of this call, if none could. `steered` has the
    /// [prospective hosts](Self::prospective_host) of the providers whose types a controller chooses.
    pub fn run_task_misfit(&self, request: &RunTask, steered: &[super::Host]) -> Option<Misfit> {
        let cluster = self.cluster_id(request.cluster.as_str())?;
        let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
        let item = strategy.next(&[0; Strategy::MAX_ITEMS]);
        let Venue::Instances(provider) = self.venue(request.launch_type, strategy, item) else { return None };
        let rules = Rules::new(&self.placement_for(cluster, request), self.definition(request.task_definition)?);
        self.misfit(&rules, cluster, provider, steered)
    }

    fn placement_for<'a>(&self, cluster: ClusterId, request: &'a RunTask) -> Cow<'a, Placement> {
        let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
        match self.is_managed(strategy) {
            is_managed if is_managed == request.placement.is_managed => Cow::Borrowed(&request.placement),
            is_managed => Cow::Owned(Placement { is_managed, ..request.placement.clone() }),
        }
    }

    fn check_placement(&self, request: &RunTask) -> Result<(), ApiError> {
        self.definition(request.task_definition).ok_or_else(|| Self::unknown_definition(request.task_definition.0))?;
        let Placement { strategies, constraints, .. } = &request.placement;
        ErrorCode::InvalidParameter.if_any(validate_placement(strategies, constraints))
    }
}
