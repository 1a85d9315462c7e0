//! Completes the groups of a stack: which exist, what they launch and which cluster that joins.

use plimsoll_catalog::{Catalog, InstanceType};
use plimsoll_model::ecs::{Cluster, GroupProvider, Service, Shape};
use plimsoll_model::group::{Group, LaunchTemplate, TemplateSpecification};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, ClusterName, Declared, Diagnostic, GroupName, ProviderName, TemplateName};

use super::complete::{assume, services_in, task_definition};
use super::groups::zones_offering;
use super::zones::{ASSUMED_SPAN, listed};

const ASSUMED_MAX_SIZE: u32 = 100;
/// The families from which an instance type is assumed, if one of them holds the tasks.
const USUAL_FAMILIES: [&str; 3] = ["m5", "m6g", "g4dn"];

pub fn cluster_of<'a>(stack: &'a Stack, provider: &ProviderName) -> Option<&'a Declared<Cluster>> {
    stack.clusters.iter().find(|cluster| cluster.capacity_providers.contains(provider))
}

/// The cluster that a group's user data names.
pub fn joined_cluster<'a>(stack: &'a Stack, group: &Group) -> Option<&'a ClusterName> {
    stack.launch_template(group.template_name()?.as_str())?.agent.cluster.as_ref()
}

/// Each group that a provider names, with that provider.
fn provided(stack: &Stack) -> impl Iterator<Item = (GroupName, &ProviderName)> {
    stack
        .providers
        .iter()
        .filter_map(|provider| Some((provider.auto_scaling_group_provider.as_ref()?.group(), &provider.name)))
}

/// The cluster of a group's provider.
fn served_cluster<'a>(stack: &'a Stack, group: &Group) -> Option<&'a Declared<Cluster>> {
    cluster_of(stack, provided(stack).find(|(name, _)| *name == group.auto_scaling_group_name)?.1)
}

/// Pairs a provider whose group is missing with the one group that has no provider. Older templates look the
/// group's ARN up through a custom resource.
pub fn adopt_groups(stack: &mut Stack) {
    let is_missing = |provider: &GroupProvider| stack.group(provider.group().as_str()).is_none();
    let lacking = (0..stack.providers.len())
        .filter(|&index| stack.providers[index].auto_scaling_group_provider.as_ref().is_some_and(is_missing));
    let free =
        stack.groups.iter().filter(|group| provided(stack).all(|(name, _)| name != group.auto_scaling_group_name));
    let (&[index], &[group]) = (&*lacking.collect::<Vec<_>>(), &*free.collect::<Vec<_>>()) else { return };
    let provider = &mut stack.providers[index];
    let message = format!("the group of `{}` cannot be told from the stack: assumed `{}`", provider.id, group.id);
    stack.notes.push(
        Diagnostic::assumption(message)
            .at(provider.origin.locate("auto_scaling_group_provider.auto_scaling_group_arn")),
    );
    if let Some(provider) = &mut provider.value.auto_scaling_group_provider {
        provider.auto_scaling_group_arn = group.auto_scaling_group_name.to_string();
    }
}

/// Where user data names no cluster, the image may. It is taken to be that of the group's provider, or the only
/// cluster of a stack with only one group.
pub fn join_clusters(stack: &mut Stack) {
    for group in stack.groups.clone() {
        let only = stack
            .clusters
            .first()
            .filter(|_| stack.clusters.len() == 1 && stack.groups.len() == 1 && stack.providers.is_empty());
        let Some(cluster) = served_cluster(stack, &group).or(only).map(|cluster| cluster.cluster_name.clone()) else {
            continue;
        };
        let names = template_names(&group);
        let templates =
            stack.launch_templates.iter_mut().filter(|template| names.contains(&template.launch_template_name));
        for template in templates.filter(|template| template.agent.cluster.is_none()) {
            template.value.agent.cluster = Some(cluster.clone());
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
    for provider in stack.providers.clone() {
        let Some(settings) = &provider.auto_scaling_group_provider else { continue };
        let name = settings.group();
        if stack.group(name.as_str()).is_some() {
            continue;
        }
        let cluster = cluster_of(stack, &provider.name).map(|cluster| &cluster.value);
        let tasks = tasks_for(stack, cluster, Some(&provider.name));
        let Some(chosen) = fitting_type(&tasks, None, catalog) else { continue };
        let min_size = unscaled_instances(&tasks, cluster, settings, chosen);
        let mut zones = zones_offering(std::slice::from_ref(&chosen.name), catalog);
        zones.truncate(ASSUMED_SPAN);
        let max_size = ASSUMED_MAX_SIZE.max(min_size);
        let message = format!(
            "the group of `{}` is not in the stack: assumed {min_size} to {max_size} On-Demand {} instances in {}",
            provider.id,
            chosen.name,
            listed(&zones)
        );
        assume(stack, message, provider.origin.locate("auto_scaling_group_provider.auto_scaling_group_arn"));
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

/// The instances that a group must keep for the services that managed scaling does not see.
fn unscaled_instances(
    tasks: &[(&Service, Shape)],
    cluster: Option<&Cluster>,
    settings: &GroupProvider,
    chosen: &InstanceType,
) -> u32 {
    let has_default = cluster.is_some_and(|cluster| !cluster.default_capacity_provider_strategy.is_empty());
    let has_strategy = |service: &Service| {
        !service.capacity_provider_strategy.is_empty() || has_default && service.launch_type.is_none()
    };
    let unseen = tasks.iter().filter(|(service, _)| settings.scaling().is_none() || !has_strategy(service));
    let instances = unseen.map(|(service, shape)| {
        let each = if shape.ports.is_empty() { shape.size.copies_in(chosen.registers(false)) } else { 1 };
        service.desired_count.unwrap_or(0).div_ceil(each.max(1))
    });
    instances.fold(0, u32::saturating_add)
}

/// The services that may run on a provider's instances, each with what one of its tasks needs.
fn tasks_for<'a>(
    stack: &'a Stack,
    cluster: Option<&'a Cluster>,
    provider: Option<&ProviderName>,
) -> Vec<(&'a Service, Shape)> {
    let may_use = |service: &&Declared<Service>| {
        let strategy = &service.capacity_provider_strategy;
        strategy.is_empty() || strategy.iter().any(|item| Some(&item.capacity_provider) == provider)
    };
    let services = cluster.into_iter().flat_map(|cluster| services_in(stack, cluster)).filter(may_use);
    services
        .filter_map(|service| Some((&service.value, task_definition(stack, &service.task_definition)?.shape())))
        .collect()
}

/// The cheapest type that holds a task of each service, from a usual family if one does.
fn fitting_type<'a>(
    tasks: &[(&Service, Shape)],
    image: Option<Architecture>,
    catalog: &'a Catalog,
) -> Option<&'a InstanceType> {
    let architecture = image.or(tasks.iter().find_map(|(_, shape)| shape.architecture)).unwrap_or(Architecture::X86_64);
    let suits =
        |known: &&InstanceType| known.architecture == architecture && known.vcpus >= 2 && known.on_demand.is_some();
    catalog.types().iter().filter(suits).min_by_key(|known| {
        let room = known.registers(false);
        let misfits = tasks.iter().filter(|(_, shape)| !shape.size.fits_in(room)).count();
        (misfits, !USUAL_FAMILIES.contains(&known.family()), known.is_burstable, known.on_demand_rate())
    })
}

/// Assumes the launch templates that groups name and the stack lacks.
pub fn launch_templates(stack: &mut Stack) {
    for index in 0..stack.groups.len() {
        let group = stack.groups[index].clone();
        for name in template_names(&group) {
            if stack.launch_template(name.as_str()).is_none() {
                let message = format!(
                    "the launch template `{name}` is not in the stack: assumed the ECS agent's default settings"
                );
                assume(stack, message, group.origin.position.as_ref());
                let template = LaunchTemplate { launch_template_name: name.clone(), ..LaunchTemplate::default() };
                stack.launch_templates.push(Declared::assumed(name.as_str(), template));
            }
        }
        // A version's number counts the account's history, and the stack has one version of each template.
        specifications(&mut stack.groups[index].value).for_each(|template| {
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
    for index in 0..stack.groups.len() {
        let had_open_overrides = drop_open_overrides(&mut stack.groups[index]);
        let group = stack.groups[index].clone();
        let Some(template) = group.template_name().and_then(|name| stack.launch_template(name.as_str())) else {
            continue;
        };
        let position = group.origin.locate("mixed_instances_policy.launch_template.overrides");
        if !group.overrides().is_empty() || template.instance_type.is_some() || template.instance_requirements.is_some()
        {
            if had_open_overrides {
                assume(
                    stack,
                    format!("some instance types of `{}` have no value here: assumed only the others", group.id),
                    position,
                );
            }
            continue;
        }
        let open_field = template.origin.fields.get("instance_type").map(|field| &field.position);
        if !had_open_overrides && open_field.is_none() && template.origin.position.is_some() {
            continue;
        }
        let provider =
            provided(stack).find(|(name, _)| *name == group.auto_scaling_group_name).map(|(_, provider)| provider);
        let cluster =
            served_cluster(stack, &group).or_else(|| stack.cluster(template.agent.cluster.as_ref()?.as_str()));
        let tasks = tasks_for(stack, cluster.map(|cluster| &cluster.value), provider);
        let Some(chosen) = fitting_type(&tasks, template.image_architecture, catalog) else { continue };
        let message = format!("the instance type of `{}` has no value here: assumed {}", group.id, chosen.name);
        let assumption =
            Diagnostic::assumption(message).help("if it is a parameter, set it with `--parameter NAME=VALUE`");
        let assumption = assumption.at(open_field.or(position));
        stack.notes.push(assumption);
        let template = stack
            .launch_templates
            .iter_mut()
            .find(|template| Some(&template.launch_template_name) == group.template_name());
        template.into_iter().for_each(|template| template.value.instance_type = Some(chosen.name.clone()));
    }
}

/// Whether there was an override whose type the file gives and only a deployment knows.
fn drop_open_overrides(Declared { value: group, origin, .. }: &mut Declared<Group>) -> bool {
    let Some(mixed) = &mut group.mixed_instances_policy else { return false };
    let overrides = &mut mixed.launch_template.overrides;
    let before = overrides.len();
    let mut paths =
        (0..).map(|index| format!("mixed_instances_policy.launch_template.overrides.{index}.instance_type"));
    overrides.retain(|entry| {
        !(paths.next().is_some_and(|path| origin.fields.contains_key(&path)) && entry.instance_type.is_none())
    });
    overrides.len() < before
}
