//! How the resources of a stack refer to each other, looked up without a search.
//!
//! Each function gives the state at the time of its call. Where two resources share a name, the first counts.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::ecs::{LaunchType, Service, TaskDefinition};
use plimsoll_model::stack::Stack;
use plimsoll_model::{ClusterName, Declared, GroupName, ProviderName, TemplateName};

fn firsts<K: Ord, V>(pairs: impl Iterator<Item = (K, V)>) -> BTreeMap<K, V> {
    let mut map = BTreeMap::new();
    for (key, value) in pairs {
        map.entry(key).or_insert(value);
    }
    map
}

pub fn clusters(stack: &Stack) -> BTreeMap<ClusterName, usize> {
    firsts(stack.clusters.iter().map(|cluster| cluster.cluster_name.clone()).zip(0..))
}

pub fn templates(stack: &Stack) -> BTreeMap<TemplateName, usize> {
    firsts(stack.launch_templates.iter().map(|template| template.launch_template_name.clone()).zip(0..))
}

pub fn groups(stack: &Stack) -> BTreeSet<GroupName> {
    stack.groups.iter().map(|group| group.auto_scaling_group_name.clone()).collect()
}

/// The index of the cluster that lists each provider.
pub fn cluster_by_provider(stack: &Stack) -> BTreeMap<ProviderName, usize> {
    let clusters = stack.clusters.iter().enumerate();
    firsts(clusters.flat_map(|(index, cluster)| cluster.capacity_providers.iter().map(move |p| (p.clone(), index))))
}

pub fn provider_by_group(stack: &Stack) -> BTreeMap<GroupName, ProviderName> {
    let providers = stack.providers.iter();
    firsts(providers.filter_map(|it| Some((it.auto_scaling_group_provider.as_ref()?.group(), it.name.clone()))))
}

/// The cluster that the user data of each group names.
pub fn joined_by_group(stack: &Stack) -> BTreeMap<GroupName, ClusterName> {
    let templates = templates(stack);
    firsts(stack.groups.iter().filter_map(|group| {
        let template = &stack.launch_templates[*templates.get(group.template_name()?)?];
        Some((group.auto_scaling_group_name.clone(), template.agent.cluster.clone()?))
    }))
}

/// The providers that a strategy names.
pub fn used_providers(stack: &Stack) -> BTreeSet<ProviderName> {
    let defaults = stack.clusters.iter().map(|cluster| &cluster.default_capacity_provider_strategy);
    let strategies = defaults.chain(stack.services.iter().map(|service| &service.capacity_provider_strategy));
    strategies.flat_map(|strategy| strategy.iter()).map(|item| item.capacity_provider.clone()).collect()
}

/// The services that need instances, each with the index of its cluster.
pub fn hosted_services(stack: &Stack) -> impl Iterator<Item = (usize, &Declared<Service>)> {
    let clusters = clusters(stack);
    stack.services.iter().filter_map(move |service| {
        let index = *clusters.get(&service.cluster)?;
        let is_hosted = !service.is_fargate(&stack.clusters[index].default_capacity_provider_strategy)
            && service.launch_type != Some(LaunchType::External);
        is_hosted.then_some((index, service))
    })
}

/// The task definitions, by `family:revision` and by `family` for the latest.
pub fn task_definitions(stack: &Stack) -> BTreeMap<String, &TaskDefinition> {
    let mut revisions = BTreeMap::<_, u32>::new();
    let mut definitions = BTreeMap::new();
    for Declared { value, .. } in &stack.task_definitions {
        let revision = revisions.entry(&value.family).or_default();
        *revision += 1;
        definitions.insert(format!("{}:{revision}", value.family), value);
        definitions.insert(value.family.to_string(), value);
    }
    definitions
}
