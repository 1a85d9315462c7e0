//! What services and standalone tasks have to change to run on the new providers.

use std::collections::BTreeSet;

use plimsoll_model::ecs::{
    LaunchType, ManagedInstancesProvider, NetworkMode, PlacementConstraint, PlacementStrategy, Service, Strategy,
    TaskDefinition,
};
use plimsoll_model::scenario::{Batch, BatchDefinition, Scenario};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, ClusterName, Declared, Seconds};

use super::providers::Replacement;
use crate::{Blocker, BlockerKind};

/// An instance drains from this age, and is terminated a week later.
const INSTANCE_LIFE: Seconds = ManagedInstancesProvider::PATCHING_AGE;
const BRIDGE: BlockerKind = BlockerKind::NetworkMode { mode: NetworkMode::Bridge };

pub fn adapt(scenario: &mut Scenario, replacements: &[Replacement]) -> Vec<Blocker> {
    let before = scenario.stack.clone();
    let (definitions, mut blockers) = (&mut scenario.stack.task_definitions[..], Vec::new());
    let mut mover = Mover { before: &before, replacements, definitions, kinds: BTreeSet::new() };
    for service in &mut scenario.stack.services {
        mover.service(&mut service.value);
        blockers.extend(Blocker::each(service.service_name.as_str(), service, std::mem::take(&mut mover.kinds)));
    }
    for batch in &mut scenario.batches {
        mover.batch(&mut batch.value);
        blockers.extend(Blocker::each(&batch.id, batch, std::mem::take(&mut mover.kinds)));
    }
    blockers
}

struct Mover<'a> {
    /// With the new providers, and the workloads as they were.
    before: &'a Stack,
    replacements: &'a [Replacement],
    definitions: &'a mut [Declared<TaskDefinition>],
    /// What blocks the workload in hand.
    kinds: BTreeSet<BlockerKind>,
}

impl<'a> Mover<'a> {
    /// A daemon goes on taking its room on each instance, as one of Managed Instances' own would.
    fn service(&mut self, service: &mut Service) -> Option<()> {
        if service.is_daemon() {
            self.replacements.iter().find(|new| new.cluster == service.cluster)?;
            self.kinds.insert(BlockerKind::Daemon);
            return None;
        }
        let family = service.task_definition.split(':').next()?;
        let needs_gpu = self.declared(family)?.shape().size.gpu > 0;
        let strategy = &mut service.capacity_provider_strategy;
        let new = self.destination(&service.cluster, service.launch_type, strategy, needs_gpu)?;
        service.launch_type = None;
        self.placement(&mut service.placement_strategy, &mut service.placement_constraints, new);
        self.definition(family, new)
    }

    fn batch(&mut self, batch: &mut Batch) -> Option<()> {
        let needs_gpu = batch.tasks.sizes().iter().any(|size| size.gpu > 0);
        let new = self.destination(&batch.cluster, None, &mut batch.strategy, needs_gpu)?;
        self.placement(&mut batch.placement_strategy, &mut batch.placement_constraints, new);
        self.note(batch.tasks.tasks().iter().any(|task| task.duration() > INSTANCE_LIFE), BlockerKind::LongTask);
        let options = match &mut batch.definition {
            BatchDefinition::Declared(family) => return self.definition(family.as_str(), new),
            BatchDefinition::Sized(options) => options,
        };
        self.note(options.network_mode.take_if(|mode| *mode == NetworkMode::Bridge).is_some(), BRIDGE);
        options.network_mode.get_or_insert(NetworkMode::Host);
        options.architecture = self.architecture(options.architecture, new);
        Some(())
    }

    /// The new provider that the tasks go to. Those that went by launch type get one, unless a group is left for them.
    fn destination(
        &mut self,
        cluster: &ClusterName,
        launch_type: Option<LaunchType>,
        own: &mut Strategy,
        needs_gpu: bool,
    ) -> Option<&'a Replacement> {
        let default = &self.before.cluster(cluster.as_str())?.default_capacity_provider_strategy;
        if let Some(first) = own.first().or(default.first()).filter(|_| launch_type.is_none()) {
            return self.replacements.iter().find(|new| new.name == first.capacity_provider);
        }
        let templates = self.before.groups.iter().filter_map(|group| group.template_name());
        let mut templates = templates.filter_map(|name| self.before.launch_template(name.as_str()));
        if launch_type.is_some_and(|kind| kind != LaunchType::Ec2)
            || templates.any(|template| template.agent.cluster.as_ref() == Some(cluster))
        {
            return None;
        }
        let of_cluster = self.replacements.iter().filter(|new| new.cluster == *cluster);
        let new = of_cluster.min_by_key(|new| new.has_gpus != needs_gpu)?;
        *own = Strategy::only(new.name.clone());
        self.kinds.insert(BlockerKind::LaunchType);
        Some(new)
    }

    fn placement(
        &mut self,
        strategies: &mut Vec<PlacementStrategy>,
        constraints: &mut Vec<PlacementConstraint>,
        new: &Replacement,
    ) {
        self.note(!std::mem::take(strategies).is_empty(), BlockerKind::PlacementStrategy);
        self.note(drop_own_attributes(constraints, new), BlockerKind::OwnAttribute);
    }

    fn definition(&mut self, family: &str, new: &Replacement) -> Option<()> {
        let mut definition = self.declared(family)?.clone();
        if definition.network_mode == NetworkMode::Bridge {
            // Ports that Docker chose would clash on the host.
            let mut mappings = definition.container_definitions.iter().flat_map(|it| &it.port_mappings);
            let is_mapped = mappings.any(|mapping| mapping.host_port != mapping.container_port);
            definition.network_mode = if is_mapped { NetworkMode::Awsvpc } else { NetworkMode::Host };
            self.kinds.insert(BRIDGE);
        }
        self.note(drop_own_attributes(&mut definition.placement_constraints, new), BlockerKind::OwnAttribute);
        let architecture = &mut definition.runtime_platform.cpu_architecture;
        *architecture = self.architecture(*architecture, new);
        self.definitions.iter_mut().rfind(|other| other.family.as_str() == family)?.value = definition;
        Some(())
    }

    /// A task that names no architecture is taken to be built for that of its group.
    fn architecture(&mut self, named: Option<Architecture>, new: &Replacement) -> Option<Architecture> {
        self.note(named.is_none() && new.architecture.is_some(), BlockerKind::NoArchitecture);
        named.or(new.architecture)
    }

    fn declared(&self, family: &str) -> Option<&'a TaskDefinition> {
        self.before.task_definitions.iter().map(|it| &it.value).rfind(|it| it.family.as_str() == family)
    }

    fn note(&mut self, applies: bool, kind: BlockerKind) {
        self.kinds.extend(applies.then_some(kind));
    }
}

/// Removes the constraints on what only the group's instances had, and returns whether there were any.
fn drop_own_attributes(constraints: &mut Vec<PlacementConstraint>, new: &Replacement) -> bool {
    let names = || new.attributes.iter().map(String::as_str).chain(["ecs.ami-id"]);
    let is_own = |expression: &str| names().any(|name| expression.contains(&format!("attribute:{name}")));
    constraints.extract_if(.., |constraint| constraint.expression.as_deref().is_some_and(is_own)).count() > 0
}
