use std::collections::BTreeMap;

use plimsoll_catalog::InstanceType;
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::{Architecture, Declared};

use crate::pools::{OVERRIDES, Pool, Tenant, once_each};
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "architecture-mismatch",
    severity: Severity::Warning,
    summary: "The image, the instance types and the tasks are not all x86 or all Arm.",
    documentation: "\
An instance type boots only an image of its own architecture, so a Graviton type with an x86 image
fails at every launch. A task that names a `CpuArchitecture` is placed only on such instances.
Managed scaling does not look at that, and launches instances on which the task cannot start.

An image's architecture is known only from the path of one of AWS's public parameters, and the rule
is silent about any other image. A group of both architectures under a task that needs one is a
note.

Use the image for the types' architecture, give an override a launch template of its own, or build
the task for the instances that it gets.

Source: [Task definitions for 64-bit ARM workloads](https://docs.aws.amazon.com/AmazonECS/latest/developerguide/ecs-arm64.html).",
    find: Some(find),
};

const OF_TASK: &str = "runtime_platform.cpu_architecture";

fn find(context: &Context) -> Vec<Finding> {
    let images = context.stack.groups.iter().filter_map(|group| Some((&group.id, inspect_image(context, group)?)));
    let images: BTreeMap<_, _> = images.collect();
    // Until its image and its types agree, a group has no architecture to hold a task against.
    let is_sound = |pool: &Pool| pool.group.is_none_or(|group| !images.contains_key(&group.id));
    let tasks = once_each(
        context,
        |tenant| &tenant.definition.id,
        |context, pool, tenant| inspect_task(context, pool, tenant).filter(|_| is_sound(pool)),
    );
    images.into_values().chain(tasks).collect()
}

fn known_architecture(template: &Declared<LaunchTemplate>) -> Option<Architecture> {
    template.image_architecture.filter(|_| template.origin.is_certain("image_architecture"))
}

fn inspect_image(context: &Context, group: &Declared<Group>) -> Option<Finding> {
    let base = context.template(group)?;
    let foreign = |template: &Declared<LaunchTemplate>, name: &str| {
        let (kind, image) = (context.catalog.get(name)?, known_architecture(template)?);
        (kind.architecture != image).then_some((kind, image))
    };
    let message = |types: &[&InstanceType], template: &Declared<LaunchTemplate>, image: Architecture| {
        let names = Vec::from_iter(types.iter().map(|kind| kind.name.as_str())).join(", ");
        format!("every launch of {names} in `{}` fails: the image of `{}` is for {image}", group.id, template.id)
    };
    context.types(group)?;
    let listed = group.overrides().iter().enumerate().filter_map(|(index, entry)| {
        let own = entry.launch_template_specification.as_ref();
        let template =
            own.map_or(Some(base), |own| context.stack.launch_template(own.launch_template_name.as_str()))?;
        Some((Some(index), template, foreign(template, entry.instance_type.as_ref()?.as_str())?))
    });
    let only = base.instance_type.as_ref().filter(|_| group.overrides().is_empty());
    let all: Vec<_> = listed.chain(only.and_then(|name| Some((None, base, foreign(base, name.as_str())?)))).collect();
    let &(index, template, (kind, image)) = all.first()?;
    let types = Vec::from_iter(all.iter().filter(|(_, it, _)| it.id == template.id).map(|(_, _, (kind, _))| *kind));
    let (message, wanted) = (message(&types, template, image), kind.architecture);
    Some(match index.filter(|_| types.len() < group.overrides().len()) {
        Some(index) => {
            let own = spelling::key(&group.origin, &format!("{OVERRIDES}.{index}.launch_template_specification"));
            let help = format!("give each such override a `{own}` with an {wanted} image, or remove it");
            Finding::new(&RULE, group, &format!("{OVERRIDES}.{index}.instance_type"), message, help)
        }
        None => {
            let key = spelling::key(&template.origin, "image_id");
            let help = format!("set `{key}` to an {wanted} image, or use {image} types");
            Finding::new(&RULE, template, "image_id", message, help)
        }
    })
}

fn inspect_task(context: &Context, pool: &Pool, tenant: &Tenant) -> Option<Finding> {
    let wanted = tenant.definition.runtime_platform.cpu_architecture?;
    // Instance requirements select types by the image, so they tell no more than it does.
    if let Some(group) = pool.group {
        let lists_types = match group.overrides() {
            [] => context.template(group)?.instance_type.is_some(),
            overrides => overrides.iter().all(|entry| entry.instance_type.is_some()),
        };
        if !lists_types {
            known_architecture(context.template(group)?)?;
        }
    }
    let types = tenant.vacancies.iter().filter_map(|vacancy| context.catalog.get(vacancy.instance_type.as_str()));
    let foreign: Vec<_> = types.filter(|kind| kind.architecture != wanted).collect();
    let (example, id) = (foreign.first()?, tenant.id());
    let (name, other) = (&example.name, example.architecture);
    if foreign.len() < tenant.vacancies.len() {
        let message =
            format!("`{id}` needs {wanted}, and `{}` may scale out for it with {name}, which is {other}", pool.id);
        let help = "give each architecture a group and a provider of its own";
        return tenant.is_scaled.then(|| Finding::new(&RULE, tenant.definition, OF_TASK, message, help).as_note());
    }
    let message = format!(
        "a task of `{id}` can never start on `{}`: it needs {wanted}, and gets only {other} types such as {name}",
        pool.id
    );
    let setting = spelling::text_setting(&tenant.definition.origin, OF_TASK, other.as_str().to_uppercase());
    let help = format!("launch {wanted} instances for it, or build its images for {other} and set {setting}");
    Some(Finding::new(&RULE, tenant.definition, OF_TASK, message, help))
}
