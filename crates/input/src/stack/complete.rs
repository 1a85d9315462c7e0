//! Makes a stack whole. What it refers to and does not declare is assumed, and listed as an assumption.
//!
//! This file completes the ECS side, and [`capacity`] the groups under it.

use plimsoll_catalog::Catalog;
use plimsoll_model::ecs::{
    CapacityProvider, Cluster, GroupProvider, LaunchType, ManagedScaling, NetworkMode, Service, Strategy, Switch,
    TaskDefinition,
};
use plimsoll_model::stack::Stack;
use plimsoll_model::{ClusterName, Declared, Diagnostic, Position, ProviderName, Resources};

use super::{capacity, image};

const ASSUMED_TASK: Resources = Resources::new(256, 512);

pub fn complete(stack: &mut Stack, catalog: &Catalog) {
    task_definitions(stack);
    capacity::adopt_groups(stack);
    clusters(stack);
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

/// The services of a cluster that need instances.
pub fn services_in<'a>(stack: &'a Stack, cluster: &'a Cluster) -> impl Iterator<Item = &'a Declared<Service>> {
    stack.services.iter().filter(|service| {
        service.cluster == cluster.cluster_name
            && !service.is_fargate(&cluster.default_capacity_provider_strategy)
            && service.launch_type != Some(LaunchType::External)
    })
}

/// The definition that `family` or `family:revision` stands for.
pub fn task_definition<'a>(stack: &'a Stack, reference: &str) -> Option<&'a TaskDefinition> {
    let (family, revision) =
        reference.split_once(':').map_or((reference, None), |(family, revision)| (family, Some(revision)));
    let mut revisions = stack
        .task_definitions
        .iter()
        .map(|definition| &definition.value)
        .filter(|definition| definition.family.as_str() == family);
    match revision {
        Some(revision) => revisions.nth(revision.parse::<usize>().ok()?.checked_sub(1)?),
        None => revisions.next_back(),
    }
}

fn task_definitions(stack: &mut Stack) {
    for index in 0..stack.services.len() {
        let service = stack.services[index].clone();
        if service.task_definition.is_empty() || task_definition(stack, &service.task_definition).is_some() {
            continue;
        }
        // A revision's number counts the account's history, which a simulation does not have.
        let family = service.task_definition.split(':').next().unwrap_or_default();
        stack.services[index].value.task_definition = family.to_owned();
        if task_definition(stack, family).is_none() {
            let mode =
                if service.origin.fields.contains_key("zones") { NetworkMode::Awsvpc } else { NetworkMode::Bridge };
            stack
                .task_definitions
                .push(Declared::assumed(family, TaskDefinition::sized(family.into(), ASSUMED_TASK, mode, &[])));
            let message =
                format!("the task definition of `{}` is not in the stack: assumed {ASSUMED_TASK}", service.id);
            assume(stack, message, service.origin.locate("task_definition"));
        }
    }
}

fn clusters(stack: &mut Stack) {
    let mention = |name: &ClusterName, position: Option<&Position>| (name.clone(), position.cloned());
    let associated = stack.clusters.iter().filter(|cluster| cluster.origin.position.is_none());
    let associated: Vec<_> =
        associated.map(|cluster| mention(&cluster.cluster_name, cluster.origin.locate("cluster_name"))).collect();
    for (name, position) in associated {
        assume_cluster(stack, &name, position.as_ref());
    }
    let of_services = stack.services.iter().map(|service| mention(&service.cluster, service.origin.locate("cluster")));
    let of_providers = stack
        .providers
        .iter()
        .filter_map(|provider| Some(mention(provider.cluster.as_ref()?, provider.origin.locate("cluster"))));
    let of_agents = stack.launch_templates.iter().filter_map(|template| {
        Some(mention(template.agent.cluster.as_ref()?, template.origin.locate("agent.cluster")))
    });
    for (name, position) in of_services.chain(of_providers).chain(of_agents).collect::<Vec<_>>() {
        if stack.cluster(name.as_str()).is_none() {
            assume_cluster(stack, &name, position.as_ref());
        }
    }
}

fn assume_cluster(stack: &mut Stack, name: &ClusterName, position: Option<&Position>) {
    assume(stack, format!("the cluster `{name}` is not in the stack: assumed that it runs nothing else"), position);
    if stack.cluster(name.as_str()).is_none() {
        stack
            .clusters
            .push(Declared::assumed(name.as_str(), Cluster { cluster_name: name.clone(), ..Cluster::default() }));
    }
}

/// Whether the files leave it open which providers a cluster has.
fn is_open(cluster: &Declared<Cluster>) -> bool {
    cluster.origin.position.is_none() && !cluster.origin.fields.contains_key("capacity_providers")
}

fn is_used(stack: &Stack, provider: &ProviderName) -> bool {
    let defaults = stack.clusters.iter().map(|cluster| &cluster.default_capacity_provider_strategy);
    let strategies = defaults.chain(stack.services.iter().map(|service| &service.capacity_provider_strategy));
    strategies.flat_map(|strategy| strategy.iter()).any(|item| item.capacity_provider == *provider)
}

/// Gives an open cluster the providers that its services use, and assumes those of any cluster that are missing.
fn providers(stack: &mut Stack) {
    for index in 0..stack.clusters.len() {
        let cluster = stack.clusters[index].clone();
        let mut names = cluster.capacity_providers.clone();
        let services =
            stack.services.iter().filter(|service| is_open(&cluster) && service.cluster == cluster.cluster_name);
        let used = services.flat_map(|service| service.capacity_provider_strategy.iter());
        let own = stack.providers.iter().filter(|provider| provider.cluster.as_ref() == Some(&cluster.cluster_name));
        for name in used.map(|item| &item.capacity_provider).chain(own.map(|provider| &provider.name)) {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        names.retain(|name| {
            let position = cluster.origin.locate("capacity_providers");
            if CapacityProvider::is_fargate(name) || stack.provider(name.as_str()).is_some() {
                return true;
            }
            if !is_used(stack, name) {
                assume(
                    stack,
                    format!("the capacity provider `{name}` is not in the stack: assumed that it has no instances"),
                    position,
                );
                return false;
            }
            assume(
                stack,
                format!("the capacity provider `{name}` is not in the stack: assumed managed scaling to 100%"),
                position,
            );
            stack.providers.push(assumed_provider(name));
            true
        });
        stack.clusters[index].value.capacity_providers = names;
    }
}

fn assumed_provider(name: &ProviderName) -> Declared<CapacityProvider> {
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
    for provider in stack.providers.clone() {
        let Some(group) = provider.auto_scaling_group_provider.as_ref().map(GroupProvider::group) else { continue };
        if capacity::cluster_of(stack, &provider.name).is_some() || is_used(stack, &provider.name) {
            continue;
        }
        let joined = stack.group(group.as_str()).and_then(|group| capacity::joined_cluster(stack, group));
        let name = joined.or(stack.clusters.first().map(|cluster| &cluster.cluster_name)).cloned();
        let name = name.unwrap_or_else(|| Cluster::DEFAULT_NAME.into());
        if stack.cluster(name.as_str()).is_none() {
            assume_cluster(stack, &name, provider.origin.position.as_ref());
        }
        let message =
            format!("the stack attaches `{}` to no cluster: assumed that it belongs to `{name}`", provider.id);
        assume(stack, message, provider.origin.position.as_ref());
        let cluster = stack.clusters.iter_mut().find(|cluster| cluster.cluster_name == name);
        cluster.into_iter().for_each(|cluster| cluster.value.capacity_providers.push(provider.name.clone()));
    }
}

/// Gives a provider to each cluster whose services would have no instances at all.
fn providers_for_bare_clusters(stack: &mut Stack) {
    for index in 0..stack.clusters.len() {
        let cluster = &stack.clusters[index];
        let name = cluster.cluster_name.clone();
        let has_instances = cluster.capacity_providers.iter().any(|provider| !CapacityProvider::is_fargate(provider))
            || stack.providers.iter().any(|provider| provider.cluster.as_ref() == Some(&name))
            || stack.groups.iter().any(|group| capacity::joined_cluster(stack, group) == Some(&name));
        if has_instances || !services_in(stack, cluster).any(|service| service.capacity_provider_strategy.is_empty()) {
            continue;
        }
        let position = cluster.origin.position.clone();
        let message = format!(
            "the stack gives the cluster `{name}` no instances: assumed a provider with managed scaling to 100%"
        );
        assume(stack, message, position.as_ref());
        let provider = ProviderName::from(format!("{name}-hosts"));
        stack.providers.push(assumed_provider(&provider));
        stack.clusters[index].value.capacity_providers.push(provider);
    }
}

/// A service that names neither a launch type nor a strategy counts on its cluster's default.
fn default_strategies(stack: &mut Stack) {
    for index in 0..stack.clusters.len() {
        let cluster = &stack.clusters[index];
        let inherits = |service: &&Declared<Service>| {
            service.launch_type.is_none() && service.capacity_provider_strategy.is_empty()
        };
        let heirs: Vec<_> = services_in(stack, cluster).filter(inherits).collect();
        let provider = cluster.capacity_providers.iter().find(|provider| !CapacityProvider::is_fargate(provider));
        if let Some(provider) = provider.cloned()
            && is_open(cluster)
            && !heirs.is_empty()
            && !heirs.iter().any(|service| service.is_daemon())
        {
            let message =
                format!("the default strategy of `{}` is not in the stack: assumed `{provider}`", cluster.cluster_name);
            assume(stack, message, None);
            stack.clusters[index].value.default_capacity_provider_strategy = Strategy::only(provider);
        }
    }
}
