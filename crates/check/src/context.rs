//! What rules know about a stack.
//!
//! A stack also holds what was assumed to make it whole. The methods here give `None`, or nothing, rather than a guess;
//! a rule that reads a field itself asks [`plimsoll_model::Origin::is_certain`] first.

use std::collections::BTreeMap;

use plimsoll_catalog::{Catalog, InstanceType};
use plimsoll_cloud::{Cloud, Refusal};
use plimsoll_model::assumptions::EcsAssumptions;
use plimsoll_model::ecs::{CapacityProvider, Cluster, GroupProvider, Service, Shape, Strategy, TaskDefinition};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::scaling::{Scalable, ScalableTarget};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, GroupName, Resources, Time};

use crate::pools::{self, Counts, Pool};

pub struct Context<'a> {
    pub stack: &'a Stack,
    pub catalog: &'a Catalog,
    /// All of the stack that AWS would accept, deployed and not yet run.
    pub cloud: &'a Cloud,
    pub(crate) pools: Vec<Pool<'a>>,
    targets: BTreeMap<Scalable, &'a Declared<ScalableTarget>>,
    /// By `family:revision`, and the latest by `family` too.
    definitions: BTreeMap<String, &'a Declared<TaskDefinition>>,
    pub(crate) refusals: Vec<Refusal<'a>>,
    types: BTreeMap<&'a GroupName, Vec<&'a InstanceType>>,
}

/// A provider and its Auto Scaling group, both declared.
#[derive(Clone, Copy)]
pub struct Backed<'a> {
    pub provider: &'a Declared<CapacityProvider>,
    pub settings: &'a GroupProvider,
    pub group: &'a Declared<Group>,
}

impl Backed<'_> {
    /// Whether managed scaling is known to be on.
    pub fn is_scaled(&self) -> bool {
        self.settings.scaling().is_some()
            && self.provider.origin.is_certain("auto_scaling_group_provider.managed_scaling.status")
    }

    /// Whether managed termination protection is known to be on.
    pub fn is_protected(&self) -> bool {
        self.settings.protects()
            && self.provider.origin.is_certain("auto_scaling_group_provider.managed_termination_protection")
    }

    /// Whether the group's bounds leave nothing to scale.
    pub fn has_fixed_size(&self) -> bool {
        self.group.min_size == self.group.max_size
    }
}

fn is_declared<T>(resource: &&Declared<T>) -> bool {
    resource.origin.position.is_some()
}

fn definitions(stack: &Stack) -> BTreeMap<String, &Declared<TaskDefinition>> {
    let (mut revisions, mut definitions) = (BTreeMap::new(), BTreeMap::new());
    for definition in &stack.task_definitions {
        let family = &definition.family;
        let revision = revisions.entry(family).and_modify(|revision| *revision += 1).or_insert(1);
        definitions.extend([(format!("{family}:{revision}"), definition), (family.to_string(), definition)]);
    }
    definitions
}

impl<'a> Context<'a> {
    pub fn new(stack: &'a Stack, cloud: &'a Cloud, refusals: Vec<Refusal<'a>>) -> Self {
        let targets = stack.scalable_targets.iter();
        let targets = targets.filter_map(|it| Some((Scalable::from_resource_id(&it.resource_id)?, it))).collect();
        let mut context = Self {
            stack,
            catalog: cloud.catalog(),
            cloud,
            refusals,
            pools: Vec::new(),
            targets,
            definitions: definitions(stack),
            types: BTreeMap::new(),
        };
        let types = stack.groups.iter().filter_map(|g| Some((&g.value.auto_scaling_group_name, context.resolve(g)?)));
        context.types = types.collect();
        context.pools = pools::gather(&context);
        context
    }

    /// How many tasks a replica service has.
    pub(crate) fn counts(&self, service: &Declared<Service>) -> Option<Counts> {
        let name = Scalable::Service { cluster: service.cluster.clone(), name: service.service_name.clone() };
        let target = self.targets.get(&name);
        let has_bounds =
            target.is_none_or(|it| it.origin.is_certain("min_capacity") && it.origin.is_certain("max_capacity"));
        let limit = EcsAssumptions::default().service_size_limit;
        let desired = service.desired_count.unwrap_or(Service::DEFAULT_DESIRED_COUNT);
        let least = target.and_then(|target| target.min_capacity).unwrap_or(desired).min(limit);
        let most = target.and_then(|target| target.max_capacity).unwrap_or(desired).clamp(least, limit);
        (has_bounds && !service.is_daemon() && service.origin.is_certain("desired_count")).then_some(Counts {
            least,
            desired: desired.clamp(least, most),
            most,
        })
    }

    /// What an instance of this type offers to tasks, with or without ENI trunking as the account has it.
    pub fn room(&self, instance_type: &InstanceType) -> Resources {
        instance_type.registers(self.stack.eni_trunking)
    }

    /// The types that a group lists, in its order and even if they cannot boot its image, or else those that its
    /// requirements match. Never empty.
    pub fn types(&self, group: &Group) -> Option<&[&'a InstanceType]> {
        self.types.get(&group.auto_scaling_group_name).map(Vec::as_slice)
    }

    /// The types that a Managed Instances provider may launch. Never empty.
    pub fn managed_types(&self, provider: &Declared<CapacityProvider>) -> Option<Vec<&'a InstanceType>> {
        let template = &provider.managed_instances_provider.as_ref()?.instance_launch_template;
        let types = self.catalog.select_managed(template, Time::ZERO).types().to_vec();
        (provider.origin.is_certain(CapacityProvider::REQUIREMENTS) && !types.is_empty()).then_some(types)
    }

    /// The launch template or launch configuration of a group, as opposed to those of its overrides.
    pub fn template(&self, group: &Group) -> Option<&'a Declared<LaunchTemplate>> {
        self.stack.launch_template(group.template_name()?.as_str()).filter(is_declared)
    }

    pub fn backing(&self, provider: &'a Declared<CapacityProvider>) -> Option<Backed<'a>> {
        let settings = Some(provider).filter(is_declared)?.value.auto_scaling_group_provider.as_ref()?;
        let group = self.stack.group(settings.group().as_str()).filter(is_declared)?;
        Some(Backed { provider, settings, group })
    }

    /// Every provider that has a group.
    pub fn backed(&self) -> impl Iterator<Item = Backed<'a>> {
        self.stack.providers.iter().filter_map(|provider| self.backing(provider))
    }

    /// The cluster that a provider is attached to. It may be an assumed one.
    pub fn cluster_of(&self, provider: &CapacityProvider) -> Option<&'a Declared<Cluster>> {
        let has_it = |cluster: &&Declared<Cluster>| cluster.capacity_providers.contains(&provider.name);
        self.stack.clusters.iter().find(has_it)
    }

    /// Every group that has a provider, by its name.
    pub fn backed_by_group(&self) -> BTreeMap<&'a GroupName, Backed<'a>> {
        self.backed().map(|backed| (&backed.group.value.auto_scaling_group_name, backed)).collect()
    }

    /// Whether the files themselves attach `provider` to `cluster`.
    pub fn attaches(&self, cluster: &Declared<Cluster>, provider: &CapacityProvider) -> bool {
        let index = cluster.capacity_providers.iter().position(|name| *name == provider.name);
        index.is_some_and(|index| cluster.origin.fields.contains_key(&format!("capacity_providers.{index}")))
    }

    /// A service's cluster. It may be an assumed one.
    pub fn cluster(&self, service: &Service) -> Option<&'a Declared<Cluster>> {
        self.stack.cluster(service.cluster.as_str())
    }

    pub fn definition(&self, service: &Service) -> Option<&'a Declared<TaskDefinition>> {
        self.definitions.get(&service.task_definition).copied().filter(is_declared)
    }

    pub fn is_latest(&self, definition: &Declared<TaskDefinition>) -> bool {
        self.definitions.get(definition.family.as_str()).is_some_and(|latest| std::ptr::eq(*latest, definition))
    }

    /// What one of a service's tasks needs.
    pub fn shape(&self, service: &Service) -> Option<Shape> {
        self.shape_of(self.definition(service)?)
    }

    pub fn shape_of(&self, definition: &Declared<TaskDefinition>) -> Option<Shape> {
        const SIZES: [&str; 4] = ["cpu", "memory", "memory_reservation", "resource_requirements"];
        let is_certain = |path: &str| definition.origin.is_certain(path);
        let sizes_all = definition.cpu.is_some() && definition.memory.is_some();
        let sizes = if sizes_all { &SIZES[3..] } else { &SIZES[..] };
        let containers = 0..definition.container_definitions.len().max(1);
        let mut of_containers =
            containers.flat_map(|index| sizes.iter().map(move |size| format!("container_definitions.{index}.{size}")));
        (["cpu", "memory", "network_mode"].into_iter().all(is_certain) && of_containers.all(|path| is_certain(&path)))
            .then(|| definition.shape())
    }

    /// The strategy that places a service's tasks: its own, or else its cluster's default. Never empty.
    pub fn strategy(&self, service: &'a Declared<Service>) -> Option<&'a Strategy> {
        let own = &service.value.capacity_provider_strategy;
        let is_certain = ["launch_type", "capacity_provider_strategy"].iter().all(|p| service.origin.is_certain(p));
        if !is_certain || service.launch_type.is_some() {
            return None;
        }
        if !own.is_empty() {
            return Some(own);
        }
        let cluster = self.cluster(service)?;
        let path = "default_capacity_provider_strategy";
        let is_known = cluster.origin.fields.contains_key(path) && !cluster.origin.is_guessed(path);
        Some(&cluster.value.default_capacity_provider_strategy).filter(|default| is_known && !default.is_empty())
    }

    /// The providers to which a service's strategy can give tasks. `None` unless the stack declares them all, and so
    /// for Fargate.
    pub fn providers(&self, service: &'a Declared<Service>) -> Option<Vec<&'a Declared<CapacityProvider>>> {
        let used = self.strategy(service)?.iter().filter(|item| item.weight > 0 || item.base > 0);
        used.map(|item| self.stack.provider(item.capacity_provider.as_str()).filter(is_declared)).collect()
    }

    fn resolve(&self, group: &Declared<Group>) -> Option<Vec<&'a InstanceType>> {
        let listed: Vec<_> = if group.overrides().is_empty() {
            let template = self.template(group)?;
            let is_certain = ["instance_type", "instance_requirements"].iter().all(|p| template.origin.is_certain(p));
            is_certain.then_some(template)?.value.instance_type.iter().collect()
        } else {
            group.overrides().iter().filter_map(|entry| entry.instance_type.as_ref()).collect()
        };
        let types = if listed.is_empty() {
            let template = |name: &str| Some(&self.stack.launch_template(name)?.value);
            self.catalog.select_for(group, template, Time::ZERO)?.types().to_vec()
        } else {
            listed.iter().map(|name| self.catalog.get(name.as_str())).collect::<Option<_>>()?
        };
        (group.origin.is_certain("mixed_instances_policy.launch_template.overrides") && !types.is_empty())
            .then_some(types)
    }
}
