//! Standalone tasks.

use std::borrow::Cow;
use std::sync::Arc;

use plimsoll_model::ecs::{LaunchType, Strategy, TaskOverride, validate_placement};
use plimsoll_model::{ClusterName, Violation};

use super::fargate::Venue;
use super::profile::Rules;
use super::room::Scope;
use super::tasks::Rejection;
use super::{ClusterId, DefinitionId, Lack, Misfit, Placement, ProfileId, Purpose, Request, TaskId};
use crate::{ApiError, Cloud, ErrorCode};

const QUEUE_FULL: &str = "provisioning-limit";
const NO_INSTANCES: &str = "no-container-instances";

#[derive(Clone, Debug)]
pub struct RunTask {
    pub cluster: ClusterName,
    pub task_definition: DefinitionId,
    pub count: u32,
    pub launch_type: Option<LaunchType>,
    pub capacity_provider_strategy: Strategy,
    pub placement: Placement,
    pub overrides: Option<TaskOverride>,
    pub started_by: Option<Arc<str>>,
}

impl RunTask {
    /// One task, by the cluster's default strategy.
    pub fn one(cluster: ClusterName, task_definition: DefinitionId) -> Self {
        let (launch_type, capacity_provider_strategy, placement, overrides, started_by) = Default::default();
        Self {
            cluster,
            task_definition,
            count: 1,
            launch_type,
            capacity_provider_strategy,
            placement,
            overrides,
            started_by,
        }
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

    /// Whether `RunTask` was refused only because it goes by launch type, and the cluster has no active instance.
    pub fn is_cluster_empty(&self) -> bool {
        self.violations.iter().any(|violation| violation.rule == NO_INSTANCES)
    }
}

impl Cloud {
    /// A full queue refuses the call, unless it had room for some of the tasks: the rest are then failures.
    pub fn run_task(&mut self, request: &RunTask) -> Result<Started, ApiError> {
        let cluster = self.existing_cluster(&request.cluster)?;
        ErrorCode::InvalidParameter.if_any(Vec::from_iter(Violation::outside("count", request.count, 1..=10)))?;
        self.check_launch(cluster, request.launch_type, &request.capacity_provider_strategy)?;
        let profile = self.checked_profile(cluster, request)?;
        let mut counts = [0; Strategy::MAX_ITEMS];
        let mut started = Started::default();
        for _ in 0..request.count {
            let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
            let item = strategy.next(&counts).inspect(|&item| counts[item] += 1);
            let venue = self.venue(request.launch_type, strategy, item);
            let asked = Request { since: self.now, purpose: Purpose::Standalone };
            match self.launch_at(venue, profile, None, asked) {
                Ok(task) => {
                    if request.started_by.is_some() {
                        self.ecs.tasks[task].started_by.clone_from(&request.started_by);
                        self.ecs.list_task(task, true);
                    }
                    started.tasks.push(task);
                }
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

    /// The profile of the tasks, which is made only once the call has passed its checks.
    fn checked_profile(&mut self, cluster: ClusterId, request: &RunTask) -> Result<ProfileId, ApiError> {
        let definition = self.active_definition(request.task_definition)?;
        let mut placement = self.placement_for(cluster, request);
        if let Some(overrides) = &request.overrides {
            let refuse = |violations| ApiError { code: ErrorCode::InvalidParameter, violations };
            let shape = overrides.shape(&definition.spec).map_err(refuse)?;
            placement.to_mut().shape = Some(shape).filter(|shape| *shape != definition.shape);
        }
        let known = self.find_profile(cluster, request.task_definition, &placement);
        if known.is_none() {
            ErrorCode::InvalidParameter.if_any(validate_placement(&placement.strategies, &placement.constraints))?;
            if placement.is_managed {
                self.check_managed_definition(request.task_definition)?;
            }
        }
        let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
        Self::check_fargate(request.launch_type, strategy, placement.shape.as_ref().unwrap_or(&definition.shape).size)?;
        let is_empty = || self.ecs.index.room.pools(Scope { cluster, provider: None }).all(|(_, pool)| pool.is_empty());
        if strategy.is_empty() && request.launch_type != Some(LaunchType::Fargate) && is_empty() {
            let message = "No Container Instances were found in your cluster.";
            let violation = Violation::new("cluster", message, "use a capacity provider strategy").rule(NO_INSTANCES);
            return Err(ErrorCode::InvalidParameter.because(violation));
        }
        Ok(known.unwrap_or_else(|| self.profile_for(cluster, request.task_definition, &placement)))
    }

    fn placement_for<'a>(&self, cluster: ClusterId, request: &'a RunTask) -> Cow<'a, Placement> {
        let strategy = self.strategy_in_effect(cluster, request.launch_type, &request.capacity_provider_strategy);
        match self.is_managed(strategy) {
            is_managed if is_managed == request.placement.is_managed => Cow::Borrowed(&request.placement),
            is_managed => Cow::Owned(Placement { is_managed, ..request.placement.clone() }),
        }
    }
}
