//! The policy `fargate`: every task on Fargate, and the cluster's instances gone.

use std::collections::BTreeSet;

use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_model::ecs::{
    Cluster, FargateSize, LaunchType, NetworkMode, PlacementConstraint, PlacementStrategy, Service, Strategy,
    TaskDefinition, Volume,
};
use plimsoll_model::scenario::{Batch, BatchDefinition, Scenario};
use plimsoll_model::{Architecture, ClusterName, Declared, Diagnostic, GroupName, Resources};

use super::{Blocker, BlockerKind, architecture_of, remove_groups};
use crate::policy::inapplicable;

const PROVIDER: &str = "FARGATE";

/// `scenario` after the move, and what would block that. `cloud` has the stack deployed as it is.
pub fn rewrite(mut scenario: Scenario, cloud: &Cloud) -> Result<(Scenario, Vec<Blocker>), Diagnostic> {
    let groups: Vec<_> = cloud.groups().map(|(id, _)| id).filter(|&id| serves_ecs(cloud, id)).collect();
    let mut mover = Mover { cloud, architecture: architecture_of(cloud, &groups), blockers: Vec::new(), moved: 0 };
    let mut services = Vec::new();
    for service in std::mem::take(&mut scenario.stack.services) {
        services.extend(mover.service(service)?);
    }
    scenario.stack.services = services;
    scenario.batches.iter_mut().try_for_each(|batch| mover.batch(batch))?;
    if mover.moved == 0 {
        return Err(inapplicable("no task runs on instances, so there is nothing to move to Fargate"));
    }
    for definition in &mut scenario.stack.task_definitions {
        if !runs_on_fargate_already(cloud, definition) {
            let architecture = &mut definition.value.runtime_platform.cpu_architecture;
            *architecture = architecture.or(mover.architecture);
        }
    }
    let names = groups.iter().filter_map(|&id| cloud.group(id)).map(|group| group.name());
    remove_capacity(&mut scenario, &names.collect());
    if scenario.stack.groups.is_empty() {
        scenario.capacity_reservations.clear();
    }
    scenario.stack.notes.push(Diagnostic::assumption(
        "on Fargate, a task is On-Demand, has the smallest size that holds what it reserves, and works as fast as on EC2",
    ));
    Ok((scenario, mover.blockers))
}

/// Whether a batch runs on Fargate as its scenario has it.
pub fn is_fargate(batch: &Batch, cloud: &Cloud) -> bool {
    let cluster = cloud.cluster_id(batch.cluster.as_str()).and_then(|id| cloud.cluster(id));
    let default = cluster.map(|cluster| &cluster.spec.default_capacity_provider_strategy);
    default.filter(|_| batch.strategy.is_empty()).unwrap_or(&batch.strategy).is_fargate()
}

struct Mover<'a> {
    cloud: &'a Cloud,
    /// That of the instances, which a task that names none is built for.
    architecture: Option<Architecture>,
    blockers: Vec<Blocker>,
    moved: usize,
}

impl Mover<'_> {
    /// `None` for a daemon, which has no instance left to run on.
    fn service(&mut self, mut service: Declared<Service>) -> Result<Option<Declared<Service>>, Diagnostic> {
        let cloud = self.cloud;
        let deployed = cloud.service_id(&service.cluster, &service.service_name).and_then(|id| cloud.service(id));
        let on_instances = deployed.filter(|deployed| !deployed.is_on_fargate());
        let definition =
            on_instances.and_then(|deployed| cloud.definition(cloud.profile(deployed.profile)?.definition));
        let Some(definition) = definition else { return Ok(Some(service)) };
        let name = service.service_name.to_string();
        if service.is_daemon() {
            self.block(&name, &service, [BlockerKind::Daemon]);
            return Ok(None);
        }
        check_size(&name, &service, definition.shape.size)?;
        check_devices(&name, &service, &definition.spec)?;
        let mut kinds = placement_blockers(&service.placement_strategy, &service.placement_constraints);
        kinds.extend(definition_blockers(&definition.spec));
        self.block(&name, &service, kinds);
        self.moved += 1;
        let spec = &mut service.value;
        (spec.launch_type, spec.capacity_provider_strategy) = (Some(LaunchType::Fargate), Strategy::default());
        Ok(Some(service))
    }

    fn batch(&mut self, batch: &mut Declared<Batch>) -> Result<(), Diagnostic> {
        if is_fargate(batch, self.cloud) {
            return Ok(());
        }
        batch.tasks.sizes().iter().try_for_each(|&size| check_size(&batch.id, batch, size))?;
        let mut kinds = placement_blockers(&batch.placement_strategy, &batch.placement_constraints);
        match &mut batch.value.definition {
            BatchDefinition::Declared(family) => {
                let definition = self.cloud.definition_id(family.as_str()).and_then(|id| self.cloud.definition(id));
                if let Some(definition) = definition {
                    check_devices(&batch.id, batch, &definition.spec)?;
                    kinds.extend(definition_blockers(&definition.spec));
                }
            }
            BatchDefinition::Sized(options) => {
                kinds.extend(options.network_mode.and_then(network_blocker));
                options.architecture = options.architecture.or(self.architecture);
            }
        }
        self.block(&batch.id, batch, kinds);
        self.moved += 1;
        batch.value.strategy = Strategy::only(PROVIDER.into());
        Ok(())
    }

    fn block<T>(&mut self, workload: &str, declared: &Declared<T>, kinds: impl IntoIterator<Item = BlockerKind>) {
        self.blockers.extend(Blocker::each(workload, declared, kinds));
    }
}

fn check_size<T>(workload: &str, declared: &Declared<T>, size: Resources) -> Result<(), Diagnostic> {
    let reason = || format!("`{workload}` cannot run on Fargate: {}", FargateSize::shortfall(size));
    FargateSize::holding(size).map(drop).ok_or_else(|| inapplicable(reason()).at(&declared.origin.position))
}

fn check_devices<T>(workload: &str, declared: &Declared<T>, definition: &TaskDefinition) -> Result<(), Diagnostic> {
    let reason = || format!("`{workload}` cannot run on Fargate: the task needs a device of its instance");
    if definition.needs_device() { Err(inapplicable(reason()).at(&declared.origin.position)) } else { Ok(()) }
}

fn placement_blockers(strategies: &[PlacementStrategy], constraints: &[PlacementConstraint]) -> BTreeSet<BlockerKind> {
    let strategy = (!strategies.is_empty()).then_some(BlockerKind::PlacementStrategy);
    strategy.into_iter().chain((!constraints.is_empty()).then_some(BlockerKind::PlacementConstraint)).collect()
}

fn definition_blockers(definition: &TaskDefinition) -> impl Iterator<Item = BlockerKind> {
    let is_privileged = definition.container_definitions.iter().any(|container| container.privileged);
    let kinds = [
        network_blocker(definition.network_mode),
        (!definition.placement_constraints.is_empty()).then_some(BlockerKind::PlacementConstraint),
        is_privileged.then_some(BlockerKind::Privileged),
        definition.volumes.iter().any(Volume::needs_host).then_some(BlockerKind::HostVolume),
    ];
    kinds.into_iter().flatten()
}

fn network_blocker(mode: NetworkMode) -> Option<BlockerKind> {
    (mode != NetworkMode::Awsvpc).then_some(BlockerKind::NetworkMode { mode })
}

fn runs_on_fargate_already(cloud: &Cloud, definition: &TaskDefinition) -> bool {
    let on_fargate = cloud.services().filter(|(_, service)| service.is_on_fargate());
    let mut definitions =
        on_fargate.filter_map(|(_, service)| cloud.definition(cloud.profile(service.profile)?.definition));
    definitions.any(|used| used.spec.family == definition.family)
}

fn serves_ecs(cloud: &Cloud, group: GroupId) -> bool {
    let joins = cloud.group_template(group).agent.cluster.as_ref().map_or(Cluster::DEFAULT_NAME, ClusterName::as_str);
    cloud.provider_of_group(group).is_some() || cloud.cluster_id(joins).is_some()
}

/// Removes the providers, and `groups` with all that acts on them. Groups that have nothing to do with ECS stay.
fn remove_capacity(scenario: &mut Scenario, groups: &BTreeSet<&GroupName>) {
    let stack = &mut scenario.stack;
    stack.providers.clear();
    for Declared { value: cluster, .. } in &mut stack.clusters {
        cluster.capacity_providers = vec![PROVIDER.into(), "FARGATE_SPOT".into()];
        if !cluster.default_capacity_provider_strategy.is_fargate() {
            cluster.default_capacity_provider_strategy = Strategy::default();
        }
    }
    remove_groups(scenario, groups);
}
