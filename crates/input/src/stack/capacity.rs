//! Completes the groups of a stack: which exist, what they launch and which cluster that joins.

use plimsoll_catalog::Catalog;
use plimsoll_model::ecs::GroupProvider;
use plimsoll_model::group::{Group, LaunchTemplate, TemplateSpecification};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, TemplateName};

use super::demand::Demand;
use super::doubts::guess;
use super::groups::zones_offering;
use super::links;
use super::zones::{ASSUMED_SPAN, listed};

pub const ASSUMED_MAX_SIZE: u32 = 100;
const GROUP_ARN: &str = "auto_scaling_group_provider.auto_scaling_group_arn";
const OVERRIDES: &str = "mixed_instances_policy.launch_template.overrides";

/// Pairs a provider whose group is missing with the one group that has no provider. Older templates look the
/// group's ARN up through a custom resource.
pub fn adopt_groups(stack: &mut Stack) {
    let (groups, provided) = (links::groups(stack), links::provider_by_group(stack));
    let is_missing = |provider: &GroupProvider| !groups.contains(&provider.group());
    let lacking = (0..stack.providers.len())
        .filter(|&index| stack.providers[index].auto_scaling_group_provider.as_ref().is_some_and(is_missing));
    let free = stack.groups.iter().filter(|group| !provided.contains_key(&group.auto_scaling_group_name));
    let (&[index], &[group]) = (&*lacking.collect::<Vec<_>>(), &*free.collect::<Vec<_>>()) else { return };
    let provider = &mut stack.providers[index];
    let message = format!("the group of `{}` cannot be told from the stack: assumed `{}`", provider.id, group.id);
    stack.notes.push(Diagnostic::assumption(message).at(provider.origin.locate(GROUP_ARN)));
    guess(provider, GROUP_ARN);
    if let Some(provider) = &mut provider.value.auto_scaling_group_provider {
        provider.auto_scaling_group_arn = group.auto_scaling_group_name.to_string();
    }
}

/// Where user data names no cluster, the image may. It is taken to be that of the group's provider, or the only
/// cluster of a stack with only one group.
pub fn join_clusters(stack: &mut Stack) {
    let (providers, clusters) = (links::provider_by_group(stack), links::cluster_by_provider(stack));
    let templates = links::templates(stack);
    let only = (stack.clusters.len() == 1 && stack.groups.len() == 1 && stack.providers.is_empty()).then_some(&0);
    for group in &stack.groups {
        let served = providers.get(&group.auto_scaling_group_name).and_then(|provider| clusters.get(provider));
        let Some(cluster) = served.or(only).map(|&index| &stack.clusters[index].cluster_name) else { continue };
        for &index in template_names(group).iter().filter_map(|name| templates.get(name)) {
            let template = &mut stack.launch_templates[index];
            if template.agent.cluster.is_some() {
                continue;
            }
            template.value.agent.cluster = Some(cluster.clone());
            guess(template, "agent.cluster");
            if let Some(position) = &template.origin.position {
                let message = format!(
                    "the user data of `{}` names no cluster: assumed that its instances join `{cluster}`",
                    template.id
                );
                let help = "unless the image sets it, write ECS_CLUSTER to /etc/ecs/ecs.config, or they join `default`";
                stack.notes.push(Diagnostic::assumption(message).help(help).at(position));
            }
        }
    }
}

pub fn template_names(group: &Group) -> Vec<TemplateName> {
    let of_overrides = group.overrides().iter().filter_map(|entry| entry.launch_template_specification.as_ref());
    group
        .template_name()
        .into_iter()
        .chain(of_overrides.map(|template| &template.launch_template_name))
        .cloned()
        .collect()
}

/// Assumes the groups that providers name and the stack lacks.
pub fn groups(stack: &mut Stack, catalog: &Catalog) {
    let (mut groups, clusters) = (links::groups(stack), links::cluster_by_provider(stack));
    let mut demand = Demand::new(stack, catalog);
    for provider in &stack.providers {
        let Some(settings) = &provider.auto_scaling_group_provider else { continue };
        let name = settings.group();
        if !groups.insert(name.clone()) {
            continue;
        }
        let cluster = clusters.get(&provider.name).copied();
        let Some(chosen) = demand.fitting_type(cluster, Some(&provider.name), None) else { continue };
        let min_size = demand.unscaled_instances(cluster, &provider.name, settings.scaling().is_some(), chosen);
        let mut zones = zones_offering(std::slice::from_ref(&chosen.name), catalog);
        zones.truncate(ASSUMED_SPAN);
        let max_size = ASSUMED_MAX_SIZE.max(min_size);
        let message = format!(
            "the group of `{}` is not in the stack: assumed {min_size} to {max_size} On-Demand {} instances in {}",
            provider.id,
            chosen.name,
            listed(&zones)
        );
        stack.notes.push(Diagnostic::assumption(message).at(provider.origin.locate(GROUP_ARN)));
        let template_name = format!("{name}-template");
        let template = LaunchTemplate {
            launch_template_name: template_name.as_str().into(),
            instance_type: Some(chosen.name.clone()),
            ..LaunchTemplate::default()
        };
        let group = Group {
            auto_scaling_group_name: name.clone(),
            min_size,
            max_size,
            launch_template: Some(template_name.as_str().into()),
            availability_zones: zones,
            new_instances_protected_from_scale_in: settings.protects(),
            ..Group::default()
        };
        stack.launch_templates.push(Declared::assumed(template_name, template));
        stack.groups.push(Declared::assumed(name.as_str(), group));
    }
}

/// Assumes the launch templates that groups name and the stack lacks.
pub fn launch_templates(stack: &mut Stack) {
    let mut known = links::templates(stack);
    for group in &mut stack.groups {
        for name in template_names(group) {
            if known.insert(name.clone(), stack.launch_templates.len()).is_none() {
                let message = format!(
                    "the launch template `{name}` is not in the stack: assumed the ECS agent's default settings"
                );
                stack.notes.push(Diagnostic::assumption(message).at(group.origin.position.as_ref()));
                let template = LaunchTemplate { launch_template_name: name.clone(), ..LaunchTemplate::default() };
                stack.launch_templates.push(Declared::assumed(name.as_str(), template));
            }
        }
        // A version's number counts the account's history, and the stack has one version of each template.
        specifications(&mut group.value).for_each(|template| {
            template.version.take_if(|version| version.parse::<u32>().is_ok_and(|number| number > 1));
        });
    }
}

fn specifications(group: &mut Group) -> impl Iterator<Item = &mut TemplateSpecification> {
    let mixed = group.mixed_instances_policy.iter_mut().flat_map(|mixed| {
        let of_overrides =
            mixed.launch_template.overrides.iter_mut().filter_map(|entry| entry.launch_template_specification.as_mut());
        of_overrides.chain([&mut mixed.launch_template.launch_template_specification])
    });
    mixed.chain(&mut group.launch_template)
}

/// Leaves out overrides whose types are unknown, and assumes a type for each group that is then left with none.
pub fn instance_types(stack: &mut Stack, catalog: &Catalog) {
    let (providers, served) = (links::provider_by_group(stack), links::cluster_by_provider(stack));
    let (templates, clusters) = (links::templates(stack), links::clusters(stack));
    let mut demand = Demand::new(stack, catalog);
    for group in &mut stack.groups {
        let had_open_overrides = drop_open_overrides(group);
        let Some(&index) = group.template_name().and_then(|name| templates.get(name)) else { continue };
        let template = &mut stack.launch_templates[index];
        let position = group.origin.locate(OVERRIDES);
        if !group.overrides().is_empty() || template.instance_type.is_some() || template.instance_requirements.is_some()
        {
            let message = format!("some instance types of `{}` have no value here: assumed only the others", group.id);
            stack.notes.extend(had_open_overrides.then(|| Diagnostic::assumption(message).at(position)));
            continue;
        }
        let open_field = template.origin.fields.get("instance_type").map(|field| &field.position);
        if !had_open_overrides && open_field.is_none() && template.origin.is_certain("instance_type") {
            continue;
        }
        let provider = providers.get(&group.auto_scaling_group_name);
        let cluster = provider.and_then(|it| served.get(it)).or_else(|| clusters.get(template.agent.cluster.as_ref()?));
        let Some(chosen) = demand.fitting_type(cluster.copied(), provider, template.image_architecture) else {
            continue;
        };
        let message = format!("the instance type of `{}` has no value here: assumed {}", group.id, chosen.name);
        let help = "if it is a parameter, set it with `--parameter NAME=VALUE`";
        stack.notes.push(Diagnostic::assumption(message).help(help).at(open_field.or(position)));
        template.value.instance_type = Some(chosen.name.clone());
        guess(template, "instance_type");
    }
}

/// Whether there was an override whose type the file gives and only a deployment knows.
fn drop_open_overrides(Declared { value: group, origin, .. }: &mut Declared<Group>) -> bool {
    let Some(mixed) = &mut group.mixed_instances_policy else { return false };
    let overrides = &mut mixed.launch_template.overrides;
    let before = overrides.len();
    let mut paths = (0..).map(|index| format!("{OVERRIDES}.{index}.instance_type"));
    overrides.retain(|entry| {
        !(paths.next().is_some_and(|path| origin.fields.contains_key(&path)) && entry.instance_type.is_none())
    });
    let is_shorter = overrides.len() < before;
    origin.guessed.extend(is_shorter.then(|| OVERRIDES.to_owned()));
    is_shorter
}
