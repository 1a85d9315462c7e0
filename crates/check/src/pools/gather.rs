//! Works out the pools of a stack and their tenants, leaving out whatever rests on a guess.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_catalog::InstanceType;
use plimsoll_cloud::ecs::{ClusterId, Supplier, Vacancy};
use plimsoll_model::ecs::{Cluster, LaunchType, Service, Strategy, TaskDefinition};
use plimsoll_model::group::Group;
use plimsoll_model::{ClusterName, Declared};

use super::{Counts, Pool, Tenant};
use crate::Context;

const GROUP_ARN: &str = "auto_scaling_group_provider.auto_scaling_group_arn";

struct Gathering<'a, 'c> {
    context: &'c Context<'a>,
    pools: BTreeMap<Supplier, Pool<'a>>,
}

pub fn gather<'a>(context: &Context<'a>) -> Vec<Pool<'a>> {
    let stack = context.stack;
    let pools = groups(context).chain(managed(context)).map(|pool| (pool.supplier, pool)).collect();
    let mut gathering = Gathering { context, pools };
    let unsized_daemons = stack.services.iter().filter(|it| it.is_daemon() && context.shape(it).is_none());
    let has_unknown_room: BTreeSet<&ClusterName> = unsized_daemons.map(|daemon| &daemon.value.cluster).collect();
    for service in stack.services.iter().filter(|service| !has_unknown_room.contains(&service.cluster)) {
        gathering.add_service(service);
    }
    if let [cluster] = &stack.clusters[..]
        && has_unknown_room.is_empty()
    {
        let used = stack.services.iter().filter_map(|service| Some(&context.definition(service)?.family));
        let used: BTreeSet<_> = used.collect();
        for definition in stack.task_definitions.iter().filter(|definition| !used.contains(&definition.family)) {
            gathering.add_standalone(definition, cluster);
        }
    }
    gathering.pools.into_values().collect()
}

fn groups<'a>(context: &Context<'a>) -> impl Iterator<Item = Pool<'a>> {
    let backed = context.backed().filter(|it| !it.provider.origin.is_guessed(GROUP_ARN));
    let backed: BTreeMap<_, _> = backed.map(|it| (&it.group.value.auto_scaling_group_name, it)).collect();
    context.stack.groups.iter().filter(|group| group.origin.position.is_some()).filter_map(move |group| {
        let id = context.cloud.group_id(group.auto_scaling_group_name.as_str())?;
        let backed = backed.get(&group.auto_scaling_group_name);
        Some(Pool {
            id: &group.id,
            group: Some(group),
            provider: backed.map(|backed| backed.provider),
            scaling: backed.filter(|backed| backed.is_scaled()).and_then(|backed| backed.settings.scaling()),
            tenants: Vec::new(),
            supplier: Supplier::Group(id),
            has_types: has_known_types(context, group) && context.cloud.group(id)?.unpriced_types().is_empty(),
        })
    })
}

/// A type that its assumed zones lack may be in those that it really has.
fn has_known_types(context: &Context, group: &Declared<Group>) -> bool {
    let is_offered =
        |kind: &&InstanceType| context.catalog.zones_of(kind).any(|zone| group.availability_zones.contains(zone));
    context
        .types(group)
        .is_some_and(|types| group.origin.is_certain("availability_zones") || types.iter().all(is_offered))
}

fn managed<'a>(context: &Context<'a>) -> impl Iterator<Item = Pool<'a>> {
    context.stack.providers.iter().filter(|it| it.managed_instances_provider.is_some()).filter_map(|provider| {
        Some(Pool {
            id: &provider.id,
            group: None,
            provider: Some(provider),
            scaling: None,
            tenants: Vec::new(),
            supplier: Supplier::Managed(context.cloud.provider_id(provider.name.as_str())?),
            has_types: context.managed_types(provider).is_some(),
        })
    })
}

/// How many of `count` tasks the item `index` of a strategy gets.
fn share(strategy: &Strategy, index: usize, count: u32) -> u32 {
    if strategy.len() == 1 {
        return count;
    }
    let mut counts = vec![0; strategy.len()];
    for _ in 0..count {
        if let Some(next) = strategy.next(&counts) {
            counts[next] += 1;
        }
    }
    counts[index]
}

/// Whether anything that keeps a task off an instance, its size aside, was guessed.
fn has_guessed_needs(definition: &Declared<TaskDefinition>) -> bool {
    let mut ports =
        (0..definition.container_definitions.len()).map(|i| format!("container_definitions.{i}.port_mappings"));
    ["placement_constraints", "runtime_platform"].iter().any(|path| definition.origin.is_guessed(path))
        || ports.any(|path| definition.origin.is_guessed(&path))
}

impl<'a> Gathering<'a, '_> {
    fn add_service(&mut self, service: &'a Declared<Service>) -> Option<()> {
        let Context { cloud, .. } = self.context;
        let id = cloud.service_id(&service.cluster, &service.service_name)?;
        let (definition, size) = (self.context.definition(service)?, self.context.shape(service)?.size);
        if has_guessed_needs(definition) || service.origin.is_guessed("placement_constraints") {
            return None;
        }
        let counts = self.context.counts(service);
        let tenant = |vacancies| Tenant {
            service: Some(service),
            definition,
            size,
            vacancies,
            counts,
            is_scaled: false,
            is_split: false,
        };
        let Some(strategy) = self.context.strategy(service) else {
            let suppliers = self.by_launch_type(service, cloud.service(id)?.cluster)?;
            let (pool, vacancies) = self.only_home(suppliers, |supplier| cloud.service_vacancies(id, supplier))?;
            pool.tenants.push(tenant(vacancies));
            return Some(());
        };
        let used = Vec::from_iter(strategy.iter().enumerate().filter(|(_, item)| item.weight > 0 || item.base > 0));
        for &(index, item) in &used {
            let Some(pool) = self.supplier_of(item.capacity_provider.as_str()).and_then(|it| self.pools.get_mut(&it))
            else {
                continue;
            };
            let vacancies = cloud.service_vacancies(id, pool.supplier);
            if pool.has_types && pool.provider.is_some() && !vacancies.is_empty() {
                let share = |count| share(strategy, index, count);
                pool.tenants.push(Tenant {
                    counts: counts.map(|it| Counts {
                        least: share(it.least),
                        desired: share(it.desired),
                        most: share(it.most),
                    }),
                    is_scaled: pool.scaling.is_some(),
                    is_split: used.len() > 1,
                    ..tenant(vacancies)
                });
            }
        }
        Some(())
    }

    /// A definition that needs instances and has no service is taken to be run in the stack's only cluster.
    fn add_standalone(&mut self, definition: &'a Declared<TaskDefinition>, cluster: &Declared<Cluster>) -> Option<()> {
        let cloud = self.context.cloud;
        let runs_elsewhere = |kind: &String| ["FARGATE", "EXTERNAL"].contains(&kind.to_uppercase().as_str());
        let is_known = cluster.origin.position.is_some() && definition.origin.is_certain("requires_compatibilities");
        if !is_known || has_guessed_needs(definition) || definition.requires_compatibilities.iter().any(runs_elsewhere)
        {
            return None;
        }
        let size = self.context.shape_of(definition)?.size;
        let id = cloud.definition_id(definition.family.as_str()).filter(|_| self.context.is_latest(definition))?;
        let cluster_id = cloud.cluster_id(cluster.cluster_name.as_str())?;
        let of_providers = cluster.capacity_providers.iter().filter_map(|name| self.supplier_of(name.as_str()));
        let suppliers = of_providers.chain(cloud.groups_joining(cluster_id).map(Supplier::Group)).collect();
        let (pool, vacancies) = self.only_home(suppliers, |supplier| cloud.task_vacancies(id, cluster_id, supplier))?;
        let is_scaled = pool.scaling.is_some();
        pool.tenants.push(Tenant {
            service: None,
            definition,
            size,
            vacancies,
            counts: None,
            is_scaled,
            is_split: false,
        });
        Some(())
    }

    fn supplier_of(&self, provider: &str) -> Option<Supplier> {
        let id = self.context.cloud.provider_id(provider)?;
        Some(self.context.cloud.provider(id)?.group.map_or(Supplier::Managed(id), Supplier::Group))
    }

    /// The groups on which a service without a strategy may run. A cluster that is declared elsewhere may have others.
    fn by_launch_type(&self, service: &Declared<Service>, id: ClusterId) -> Option<BTreeSet<Supplier>> {
        let cluster = self.context.cluster(service).filter(|cluster| cluster.origin.position.is_some())?;
        let has_no_default = cluster.default_capacity_provider_strategy.is_empty()
            && cluster.origin.is_certain("default_capacity_provider_strategy");
        let is_ec2 = service.launch_type.map_or(has_no_default, |launch_type| launch_type == LaunchType::Ec2);
        let is_certain =
            ["launch_type", "capacity_provider_strategy"].iter().all(|path| service.origin.is_certain(path));
        (is_ec2 && is_certain && service.capacity_provider_strategy.is_empty())
            .then(|| self.context.cloud.groups_joining(id).map(Supplier::Group).collect())
    }

    /// Of the pools on any of which a task may run, the only one that holds it, or the roomiest if none does.
    fn only_home(
        &mut self,
        suppliers: BTreeSet<Supplier>,
        vacancies: impl Fn(Supplier) -> Vec<Vacancy>,
    ) -> Option<(&mut Pool<'a>, Vec<Vacancy>)> {
        let known = |supplier| self.pools.get(&supplier)?.has_types.then(|| (supplier, vacancies(supplier)));
        let all: Vec<_> = suppliers.into_iter().map(known).collect::<Option<_>>()?;
        let holds = |vacancies: &[Vacancy]| vacancies.iter().any(|vacancy| vacancy.lack.is_none());
        if all.iter().filter(|(_, vacancies)| holds(vacancies)).count() > 1 {
            return None;
        }
        let promise =
            |vacancy: &Vacancy| (vacancy.lack.is_none(), vacancy.size.fits_in(vacancy.room), vacancy.room.memory_mib);
        let (supplier, vacancies) = all.into_iter().max_by_key(|(_, vacancies)| vacancies.iter().map(promise).max())?;
        Some((self.pools.get_mut(&supplier).filter(|_| !vacancies.is_empty())?, vacancies))
    }
}
