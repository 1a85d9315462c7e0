//! Services: their commands, and when their scheduler runs.

use std::collections::{BTreeSet, VecDeque};

use plimsoll_model::ecs::{self, PlacementStrategy, Strategy, StrategyKind, ZONE_ATTRIBUTE};
use plimsoll_model::{ClusterName, Resources, ServiceName, Time, Violation};
use serde::{Deserialize, Serialize};

use super::admission;
use super::{ClusterId, DefinitionId, Event, Lack, Misfit, Placement, ProfileId, Purpose, ServiceId, Stop};
use super::{Deployment, ServiceStatus, TaskId, TaskState, Timer};
use crate::{ApiError, Cloud, ErrorCode};

/// A need for one task, which lasts across attempts until a task runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub since: Time,
    pub purpose: Purpose,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Service {
    pub spec: ecs::Service,
    pub cluster: ClusterId,
    pub status: ServiceStatus,
    pub created: Time,
    /// 0 for a daemon service, which has a task on every instance.
    pub desired: u32,
    /// Its own or, when it was created, the cluster's; empty if it goes by launch type.
    pub strategy: Strategy,
    /// That of the newest deployment.
    pub profile: ProfileId,
    /// Counts deployments, from 0.
    pub deployment: u32,
    /// The recent ones and any that still has tasks, oldest first.
    pub deployments: Vec<Deployment>,
    /// When it last reached a steady state.
    pub steady_at: Option<Time>,
    /// Those that have not begun to stop.
    #[serde(skip)]
    pub tasks: BTreeSet<TaskId>,
    /// Needs that have no task yet, oldest first.
    #[serde(with = "crate::rows::runs")]
    pub owed: VecDeque<Request>,
    /// What the last task lacked that could be neither placed nor queued, while that lasts.
    pub lack: Option<Lack>,
    task_size: Resources,
    running: u32,
    pub(super) stopping: u32,
    pub(super) is_steady: bool,
    pub(super) is_deploying: bool,
    pub(super) is_stuck: bool,
    /// The extra task that evens out its zones.
    pub(super) rebalancing: Option<TaskId>,
    /// The minute of its latest launches, and how many it had.
    pub(super) launches: (Time, u32),
    wakes: Option<Time>,
}

impl Service {
    pub fn running(&self) -> u32 {
        self.running
    }

    pub fn is_deploying(&self) -> bool {
        self.is_deploying
    }

    pub fn is_on_fargate(&self) -> bool {
        self.strategy.leads_to_fargate(self.spec.launch_type)
    }

    pub fn task_size(&self) -> Resources {
        self.task_size
    }

    pub fn names(&self) -> (ClusterName, ServiceName) {
        (self.spec.cluster.clone(), self.spec.service_name.clone())
    }
}

impl Cloud {
    pub fn create_service(&mut self, mut spec: ecs::Service) -> Result<ServiceId, ApiError> {
        if spec.cluster.as_str().is_empty() {
            spec.cluster = ecs::Cluster::DEFAULT_NAME.into();
        }
        let (cluster, definition) = self.check_service(&spec, None)?;
        if let Some(&other) = self.ecs.clusters[cluster].services.get(&spec.service_name) {
            let message = match self.ecs.services[other].status {
                ServiceStatus::Draining => "Unable to Start a service that is still Draining.".to_owned(),
                _ => format!("the cluster already has a service named `{}`", spec.service_name),
            };
            return Err(ErrorCode::InvalidParameter.because(Violation::new("service_name", message, "rename one")));
        }
        self.forget_inactive_service(cluster, &spec.service_name);
        let mut service = Service {
            cluster,
            status: ServiceStatus::Active,
            created: self.now,
            desired: 0,
            strategy: self.strategy_in_effect(cluster, spec.launch_type, &spec.capacity_provider_strategy).clone(),
            profile: self.profile_for(cluster, definition, &self.placement_of(cluster, &spec)),
            deployment: 0,
            deployments: Vec::new(),
            steady_at: None,
            tasks: BTreeSet::new(),
            owed: VecDeque::new(),
            lack: None,
            task_size: self.ecs.definitions[definition].shape.size,
            running: 0,
            stopping: 0,
            is_steady: false,
            is_deploying: false,
            is_stuck: false,
            rebalancing: None,
            launches: (Time::ZERO, 0),
            wakes: None,
            spec: spec.clone(),
        };
        service.begin_deployment(definition, self.now);
        let id = self.ecs.services.insert(service);
        self.ecs.tally_mut(cluster).active_services += 1;
        self.ecs.clusters[cluster].daemons.extend(spec.is_daemon().then_some(id));
        self.ecs.clusters[cluster].services.insert(spec.service_name, id);
        self.set_desired_count(id, spec.desired_count.unwrap_or(ecs::Service::DEFAULT_DESIRED_COUNT));
        self.wake_service(id, self.now);
        Ok(id)
    }

    /// Replaces a service's settings. A new task definition or strategy starts a deployment.
    pub fn update_service(&mut self, id: ServiceId, spec: ecs::Service) -> Result<(), ApiError> {
        let current = self.active_service(id)?;
        if (current.names(), current.spec.is_daemon())
            != ((spec.cluster.clone(), spec.service_name.clone()), spec.is_daemon())
        {
            let message = "a service's name, cluster and scheduling strategy cannot change";
            return Err(ErrorCode::InvalidParameter.because(Violation::new("", message, "create another service")));
        }
        let (cluster, definition) = self.check_service(&spec, Some(self.ecs.profiles[current.profile].definition))?;
        let strategy = self.strategy_in_effect(cluster, spec.launch_type, &spec.capacity_provider_strategy).clone();
        let deploys = definition != self.ecs.profiles[current.profile].definition || strategy != current.strategy;
        let profile = self.profile_for(cluster, definition, &self.placement_of(cluster, &spec));
        let (desired, service) = (spec.desired_count, &mut self.ecs.services[id]);
        (service.spec, service.strategy, service.profile) = (spec, strategy, profile);
        service.task_size = self.ecs.definitions[definition].shape.size;
        desired.into_iter().for_each(|desired| self.set_desired_count(id, desired));
        self.wake_service(id, self.now);
        if deploys { self.force_new_deployment(id) } else { Ok(()) }
    }

    pub fn update_desired_count(&mut self, id: ServiceId, desired: u32) -> Result<(), ApiError> {
        self.active_service(id)?;
        ErrorCode::InvalidParameter.if_any(Vec::from_iter(self.desired_count_violation(desired)))?;
        self.set_desired_count(id, desired);
        Ok(())
    }

    pub fn service_id(&self, cluster: &ClusterName, name: &ServiceName) -> Option<ServiceId> {
        self.ecs.clusters[self.cluster_id(cluster.as_str())?].services.get(name).copied()
    }

    pub fn service(&self, id: ServiceId) -> Option<&Service> {
        self.ecs.services.get(id)
    }

    /// All but the inactive ones.
    pub fn services(&self) -> impl Iterator<Item = (ServiceId, &Service)> {
        self.ecs.services.iter().filter(|(_, service)| service.status != ServiceStatus::Inactive)
    }

    /// Why no instance could ever hold a task of the service, if none of any of its providers could.
    pub fn service_misfit(&self, id: ServiceId, steered: &[super::Host]) -> Option<Misfit> {
        let service = self.service(id).filter(|service| !service.is_on_fargate())?;
        let providers = service.strategy.iter().map(|item| self.provider_id(item.capacity_provider.as_str()));
        let providers = providers.chain(service.strategy.is_empty().then_some(None));
        let misfits =
            providers.map(|provider| self.misfit(self.rules(service.profile), service.cluster, provider, steered));
        misfits.collect::<Option<Vec<_>>>()?.pop()
    }

    pub(crate) fn set_desired_count(&mut self, id: ServiceId, desired: u32) {
        let to = desired.min(self.assumptions().ecs.service_size_limit);
        let scales = |service: &&Service| service.status == ServiceStatus::Active && !service.spec.is_daemon();
        let Some(service) = self.service(id).filter(scales).filter(|service| service.desired != to) else { return };
        let (from, (cluster, service)) = (service.desired, service.names());
        self.ecs.services[id].desired = to;
        self.emit(Event::DesiredCountChanged { cluster, service, from, to });
        self.wake_service(id, self.now);
        self.policies_service_changed(id);
    }

    /// Runs the service's scheduler at `at`, unless it will run sooner: each run sets the timer for the next.
    pub(super) fn wake_service(&mut self, id: ServiceId, at: Time) {
        if self.service(id).is_some_and(|service| service.wakes.is_none_or(|wakes| wakes > at)) {
            self.ecs.services[id].wakes = Some(at);
            self.set_timer(at, Timer::Service(id));
        }
    }

    pub(super) fn wake_blocked_services(&mut self, id: ClusterId) {
        let cluster = &self.ecs.clusters[id];
        if cluster.blocked.is_empty() && cluster.lopsided.is_empty() {
            return;
        }
        let later = self.now.next_tick(self.assumptions().ecs.zone_rebalance_interval);
        let cluster = &mut self.ecs.clusters[id];
        let (blocked, lopsided) = (std::mem::take(&mut cluster.blocked), std::mem::take(&mut cluster.lopsided));
        blocked.into_iter().for_each(|service| self.wake_service(service, self.now));
        lopsided.into_iter().for_each(|service| self.wake_service(service, later));
    }

    pub(super) fn reconcile_service(&mut self, id: ServiceId) {
        let Some(service) = self.service(id).filter(|service| service.wakes == Some(self.now)) else { return };
        if service.status != ServiceStatus::Active {
            self.ecs.services[id].wakes = None;
            return self.finish_deleting_service(id);
        }
        // `wakes` stays set meanwhile, so that the scheduler's own starts and stops do not wake it again.
        let next = if service.spec.is_daemon() { self.reconcile_daemons(id) } else { self.reconcile_replicas(id) };
        self.ecs.services[id].wakes = None;
        next.into_iter().for_each(|at| self.wake_service(id, at));
    }

    pub(super) fn service_task_started(&mut self, id: ServiceId, deployment: u32) {
        let service = &mut self.ecs.services[id];
        service.recount(deployment, |deployment| deployment.running += 1);
        service.running += 1;
        // A daemon's scheduler looks at every instance, and has nothing to do outside a deployment.
        if !service.spec.is_daemon() || service.is_deploying {
            self.wake_service(id, self.now);
        }
        self.policies_service_changed(id);
    }

    pub(super) fn service_task_retired(&mut self, id: ServiceId, task_id: TaskId, was: TaskState) {
        let (service, task) = (&mut self.ecs.services[id], &self.ecs.tasks[task_id]);
        service.tasks.remove(&task_id);
        let ran = u32::from(was == TaskState::Running);
        (service.running, service.stopping) = (service.running - ran, service.stopping + 1);
        service.recount(task.deployment, |it| (it.tasks, it.running) = (it.tasks - 1, it.running - ran));
        let was_extra = service.rebalancing.take_if(|extra| *extra == task_id).is_some();
        let is_replaced =
            !was_extra && !task.is_daemon() && !matches!(task.stop, Some(Stop::ScaleIn | Stop::Rebalanced));
        if is_replaced && was < TaskState::Running {
            service.owed.push_front(task.request);
        } else if is_replaced && !matches!(task.stop, Some(Stop::Deployment | Stop::Drained)) {
            service.owed.push_back(Request { since: self.now, purpose: Purpose::Recovery });
        }
        if !service.spec.is_daemon() || service.is_deploying {
            self.wake_service(id, self.now);
        }
        self.policies_service_changed(id);
    }

    pub(super) fn service_task_stopped(&mut self, id: ServiceId) {
        let service = &mut self.ecs.services[id];
        service.stopping -= 1;
        if service.status == ServiceStatus::Draining {
            self.wake_service(id, self.now);
        }
    }

    pub(super) fn active_service(&self, id: ServiceId) -> Result<&Service, ApiError> {
        let deleted = || Violation::new("service", "Service was not ACTIVE.", "create it again");
        let active = Some(self.existing_service(id)?).filter(|service| service.status == ServiceStatus::Active);
        active.ok_or_else(|| ErrorCode::ServiceNotActive.because(deleted()))
    }

    pub(super) fn existing_service(&self, id: ServiceId) -> Result<&Service, ApiError> {
        let missing = || Violation::new("service", "Service not found.", "check the service's name");
        self.service(id).ok_or_else(|| ErrorCode::ServiceNotFound.because(missing()))
    }

    fn desired_count_violation(&self, desired: u32) -> Option<Violation> {
        Violation::outside("desired_count", desired, 0..=self.assumptions().ecs.service_size_limit)
    }

    /// A service may keep the definition that it has `in_use`, though that is no longer active.
    fn check_service(
        &self,
        spec: &ecs::Service,
        in_use: Option<DefinitionId>,
    ) -> Result<(ClusterId, DefinitionId), ApiError> {
        let cluster = self.existing_cluster(&spec.cluster)?;
        let mut violations = admission::of_service(spec, &self.ecs.clusters[cluster].spec, self.provider_specs());
        violations.extend(spec.desired_count.and_then(|desired| self.desired_count_violation(desired)));
        let strategy = self.strategy_in_effect(cluster, spec.launch_type, &spec.capacity_provider_strategy);
        ErrorCode::InvalidParameter.if_any(violations)?;
        let definition = self.definition_id(&spec.task_definition);
        let definition = definition.ok_or_else(|| Self::unknown_definition(&spec.task_definition))?;
        self.check_usable(strategy.providers())?;
        if in_use != Some(definition) {
            self.active_definition(definition)?;
        }
        Self::check_fargate(spec.launch_type, strategy, self.ecs.definitions[definition].shape.size)?;
        if self.is_managed(strategy) {
            self.check_managed_definition(definition)?;
        }
        Ok((cluster, definition))
    }

    /// A service without strategies spreads over zones, and then over instances.
    fn placement_of(&self, cluster: ClusterId, spec: &ecs::Service) -> Placement {
        let spread = |field: &str| PlacementStrategy::new(StrategyKind::Spread, field);
        let default = || vec![spread(&format!("attribute:{ZONE_ATTRIBUTE}")), spread("instanceId")];
        let strategy = self.strategy_in_effect(cluster, spec.launch_type, &spec.capacity_provider_strategy);
        Placement {
            group: Some(format!("service:{}", spec.service_name)),
            strategies: if spec.placement_strategy.is_empty() { default() } else { spec.placement_strategy.clone() },
            constraints: spec.placement_constraints.clone(),
            zones: spec.zones.clone(),
            is_managed: spec.is_daemon() || self.is_managed(strategy),
            shape: None,
        }
    }
}
