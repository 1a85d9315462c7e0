//! Makes a stack whole. What it refers to and does not declare is assumed, and listed as an assumption.
//!
//! This file completes the ECS side, and [`capacity`] the groups under it.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_catalog::Catalog;
use plimsoll_model::ecs::{
    CapacityProvider, Cluster, GroupProvider, ManagedScaling, NetworkMode, Strategy, Switch, TaskDefinition,
};
use plimsoll_model::stack::Stack;
use plimsoll_model::{ClusterName, Declared, Diagnostic, Position, ProviderName, Resources};

use super::doubts::guess;
use super::{capacity, image, links};

const ASSUMED_TASK: Resources = Resources::new(256, 512);

pub fn complete(stack: &mut Stack, catalog: &Catalog) {
    task_definitions(stack);
    capacity::adopt_groups(stack);
    super::standalone::complete(stack);
    clusters(stack);
    list_providers(stack);
    providers(stack);
    attach_providers(stack);
    capacity::join_clusters(stack);
    providers_for_bare_clusters(stack);
    default_strategies(stack);
    capacity::groups(stack, catalog);
    capacity::launch_templates(stack);
    capacity::instance_types(stack, catalog);
    capacity::join_clusters(stack);
    image::complete(stack, catalog);
}

pub fn assume(stack: &mut Stack, message: String, position: Option<&Position>) {
    stack.notes.push(Diagnostic::assumption(message).at(position));
}

fn task_definitions(stack: &mut Stack) {
    let mut known: BTreeSet<_> = links::task_definitions(stack).into_keys().collect();
    for service in &mut stack.services {
        if service.task_definition.is_empty() || known.contains(&service.task_definition) {
            continue;
        }
        // A revision's number counts the account's history, which a simulation does not have.
        let family = service.task_definition.split(':').next().unwrap_or_default().to_owned();
        if known.insert(family.clone()) {
            let mode =
                if service.origin.fields.contains_key("zones") { NetworkMode::Awsvpc } else { NetworkMode::Bridge };
            let definition = TaskDefinition::sized(family.as_str().into(), ASSUMED_TASK, mode, &[]);
            stack.task_definitions.push(Declared::assumed(&family, definition));
            let message =
                format!("the task definition of `{}` is not in the stack: assumed {ASSUMED_TASK}", service.id);
            stack.notes.push(Diagnostic::assumption(message).at(service.origin.locate("task_definition")));
        }
        service.value.task_definition = family;
    }
}

fn clusters(stack: &mut Stack) {
    let mention = |name: &ClusterName, position: Option<&Position>| (name.clone(), position.cloned());
    let associated = stack.clusters.iter().filter(|cluster| cluster.origin.position.is_none());
    let associated: Vec<_> =
        associated.map(|cluster| mention(&cluster.cluster_name, cluster.origin.locate("cluster_name"))).collect();
    for (name, position) in associated {
        assume_alone(stack, &name, position.as_ref());
    }
    let mut known = links::clusters(stack);
    let of_services = stack.services.iter().map(|service| mention(&service.cluster, service.origin.locate("cluster")));
    let of_providers = stack
        .providers
        .iter()
        .filter_map(|provider| Some(mention(provider.cluster.as_ref()?, provider.origin.locate("cluster"))));
    let of_agents = stack.launch_templates.iter().filter_map(|template| {
        Some(mention(template.agent.cluster.as_ref()?, template.origin.locate("agent.cluster")))
    });
    for (name, position) in of_services.chain(of_providers).chain(of_agents).collect::<Vec<_>>() {
        cluster_index(stack, &mut known, &name, position.as_ref());
    }
}

fn assume_alone(stack: &mut Stack, name: &ClusterName, position: Option<&Position>) {
    assume(stack, format!("the cluster `{name}` is not in the stack: assumed that it runs nothing else"), position);
}

/// The index of a cluster, which is assumed if it is not among those `known`.
fn cluster_index(
    stack: &mut Stack,
    known: &mut BTreeMap<ClusterName, usize>,
    name: &ClusterName,
    position: Option<&Position>,
) -> usize {
    *known.entry(name.clone()).or_insert_with(|| {
        assume_alone(stack, name, position);
        let cluster = Cluster { cluster_name: name.clone(), ..Cluster::default() };
        stack.clusters.push(Declared::assumed(name.as_str(), cluster));
        stack.clusters.len() - 1
    })
}

/// Whether the files leave it open which providers a cluster has.
fn is_open(cluster: &Declared<Cluster>) -> bool {
    cluster.origin.position.is_none() && !cluster.origin.fields.contains_key("capacity_providers")
}

/// Gives a cluster the providers that name it, and an open one those that its services use.
fn list_providers(stack: &mut Stack) {
    let clusters = links::clusters(stack);
    let of_services = stack.services.iter().flat_map(|service| {
        let open = clusters.get(&service.cluster).filter(|&&index| is_open(&stack.clusters[index]));
        service.capacity_provider_strategy.iter().filter_map(move |item| Some((*open?, item.capacity_provider.clone())))
    });
    let own = stack.providers.iter().filter_map(|it| Some((*clusters.get(it.cluster.as_ref()?)?, it.name.clone())));
    let more: Vec<_> = of_services.chain(own).collect();
    let mut listed: Vec<BTreeSet<_>> =
        stack.clusters.iter().map(|cluster| cluster.capacity_providers.iter().cloned().collect()).collect();
    for (index, name) in more {
        if listed[index].insert(name.clone()) {
            stack.clusters[index].value.capacity_providers.push(name);
        }
    }
}

/// Assumes the providers that clusters list and the stack lacks.
fn providers(stack: &mut Stack) {
    let used = links::used_providers(stack);
    let mut known: BTreeSet<_> = stack.providers.iter().map(|provider| provider.name.clone()).collect();
    for Declared { value: cluster, origin, .. } in &mut stack.clusters {
        cluster.capacity_providers.retain(|name| {
            if CapacityProvider::is_fargate(name) || known.contains(name) {
                return true;
            }
            let is_used = used.contains(name);
            let what = if is_used { "managed scaling to 100%" } else { "that it has no instances" };
            let message = format!("the capacity provider `{name}` is not in the stack: assumed {what}");
            stack.notes.push(Diagnostic::assumption(message).at(origin.locate("capacity_providers")));
            if is_used {
                known.insert(name.clone());
                stack.providers.push(assumed_provider(name));
            } else {
                origin.guessed.insert("capacity_providers".to_owned());
            }
            is_used
        });
    }
}

pub fn assumed_provider(name: &ProviderName) -> Declared<CapacityProvider> {
    let group_provider = GroupProvider {
        auto_scaling_group_arn: format!("{name}-group"),
        managed_scaling: ManagedScaling { status: Some(Switch::Enabled), ..ManagedScaling::default() },
        managed_termination_protection: Some(Switch::Enabled),
        managed_draining: None,
    };
    let provider = CapacityProvider {
        name: name.clone(),
        has_stand_in_name: true,
        auto_scaling_group_provider: Some(group_provider),
        ..CapacityProvider::default()
    };
    Declared::assumed(name.as_str(), provider)
}

/// Finds a cluster for each group provider that stands alone. One that a strategy uses all the same is a mistake.
fn attach_providers(stack: &mut Stack) {
    let (attached, used) = (links::cluster_by_provider(stack), links::used_providers(stack));
    let (joined, mut clusters) = (links::joined_by_group(stack), links::clusters(stack));
    let alone = stack.providers.iter().filter(|it| !attached.contains_key(&it.name) && !used.contains(&it.name));
    for provider in alone.cloned().collect::<Vec<_>>() {
        let Some(group) = provider.auto_scaling_group_provider.as_ref().map(GroupProvider::group) else { continue };
        let name = joined.get(&group).or(stack.clusters.first().map(|cluster| &cluster.cluster_name)).cloned();
        let name = name.unwrap_or_else(|| Cluster::DEFAULT_NAME.into());
        let index = cluster_index(stack, &mut clusters, &name, provider.origin.position.as_ref());
        let message =
            format!("the stack attaches `{}` to no cluster: assumed that it belongs to `{name}`", provider.id);
        assume(stack, message, provider.origin.position.as_ref());
        stack.clusters[index].value.capacity_providers.push(provider.value.name);
        guess(&mut stack.clusters[index], "capacity_providers");
    }
}

/// Gives a provider to each cluster whose services would have no instances at all.
fn providers_for_bare_clusters(stack: &mut Stack) {
    let joined: BTreeSet<_> = links::joined_by_group(stack).into_values().collect();
    let in_need = links::hosted_services(stack).filter(|(_, service)| service.capacity_provider_strategy.is_empty());
    for index in in_need.map(|(index, _)| index).collect::<BTreeSet<_>>() {
        let cluster = &mut stack.clusters[index];
        let name = &cluster.cluster_name;
        if joined.contains(name) || !cluster.capacity_providers.iter().all(CapacityProvider::is_fargate) {
            continue;
        }
        let message = format!(
            "the stack gives the cluster `{name}` no instances: assumed a provider with managed scaling to 100%"
        );
        stack.notes.push(Diagnostic::assumption(message).at(cluster.origin.position.as_ref()));
        let provider = ProviderName::from(format!("{name}-hosts"));
        stack.providers.push(assumed_provider(&provider));
        cluster.value.capacity_providers.push(provider);
        guess(cluster, "capacity_providers");
    }
}

/// A service that names neither a launch type nor a strategy counts on its cluster's default.
fn default_strategies(stack: &mut Stack) {
    let mut has_daemon = BTreeMap::<_, bool>::new();
    for (index, service) in links::hosted_services(stack) {
        if service.launch_type.is_none() && service.capacity_provider_strategy.is_empty() {
            *has_daemon.entry(index).or_default() |= service.is_daemon();
        }
    }
    for (index, _) in has_daemon.into_iter().filter(|(_, has_daemon)| !has_daemon) {
        let cluster = &mut stack.clusters[index];
        let provider = cluster.capacity_providers.iter().find(|provider| !CapacityProvider::is_fargate(provider));
        if let Some(provider) = provider.filter(|_| is_open(cluster)).cloned() {
            let message =
                format!("the default strategy of `{}` is not in the stack: assumed `{provider}`", cluster.cluster_name);
            stack.notes.push(Diagnostic::assumption(message));
            cluster.value.default_capacity_provider_strategy = Strategy::only(provider);
            guess(cluster, "default_capacity_provider_strategy");
        }
    }
}
