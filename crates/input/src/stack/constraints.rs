//! The constraints that can be judged from one resource alone.

use plimsoll_model::ecs::{CapacityProvider, Cluster, Service, TaskDefinition};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::requirements::InstanceRequirements;
use plimsoll_model::scaling::{Alarm, GroupPolicy, ScalableTarget, ScheduledAction, ServicePolicy};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Dialect, Level, Violation};

/// What depends on how the files are written, and so cannot be left for the model of AWS to refuse.
pub fn as_written(stack: &Stack) -> Vec<Diagnostic> {
    let of_templates = stack
        .launch_templates
        .iter()
        .flat_map(|template| certain(template, |value| requirements(&value.instance_requirements, dialect(template))));
    let of_groups = stack.groups.iter().flat_map(|group| {
        let of_override = |(index, asked)| {
            let path = format!("mixed_instances_policy.launch_template.overrides.{index}");
            requirements(asked, dialect(group)).into_iter().map(move |violation| violation.within(&path))
        };
        let overrides = group.overrides().iter().map(|entry| &entry.instance_requirements);
        certain(group, |_| overrides.enumerate().flat_map(of_override).collect())
    });
    stack.providers.iter().flat_map(of_provider).chain(of_templates).chain(of_groups).collect()
}

pub fn of_provider(provider: &Declared<CapacityProvider>) -> Vec<Diagnostic> {
    // Where ECS refuses a value too, once is enough.
    let refused = provider.validate();
    let mut notes = certain(provider, |value| {
        let mut found = value.validate_as_written(dialect(provider));
        found.retain(|violation| refused.iter().all(|other| other.path != violation.path));
        found
    });
    let doubts = certain(provider, |value| Vec::from_iter(value.doubt()));
    notes.extend(doubts.into_iter().map(|doubt| Diagnostic { level: Level::Warning, ..doubt }));
    notes
}

/// What AWS would refuse in each resource by itself, for a stack with errors that keep it from being deployed.
pub fn of_each(stack: &Stack) -> Vec<Diagnostic> {
    fn all<T>(resources: &[Declared<T>], validate: fn(&T) -> Vec<Violation>) -> Vec<Diagnostic> {
        resources.iter().flat_map(|resource| certain(resource, validate)).collect()
    }
    [
        all(&stack.launch_templates, LaunchTemplate::validate),
        all(&stack.groups, Group::validate),
        all(&stack.group_policies, GroupPolicy::validate),
        all(&stack.scheduled_actions, ScheduledAction::validate),
        all(&stack.providers, CapacityProvider::validate),
        all(&stack.clusters, Cluster::validate),
        all(&stack.task_definitions, TaskDefinition::validate),
        all(&stack.services, Service::validate),
        all(&stack.scalable_targets, ScalableTarget::validate),
        all(&stack.service_policies, ServicePolicy::validate),
        all(&stack.alarms, Alarm::validate),
    ]
    .concat()
}

/// The violations that rest on the user's own values.
pub fn certain<T>(resource: &Declared<T>, validate: impl FnOnce(&T) -> Vec<Violation>) -> Vec<Diagnostic> {
    let own = validate(resource).into_iter().filter(|violation| resource.origin.is_certain(&violation.path));
    own.map(|violation| violation.located(&resource.origin)).collect()
}

fn dialect<T>(resource: &Declared<T>) -> Dialect {
    resource.origin.handling.dialect.unwrap_or(Dialect::Api)
}

fn requirements(asked: &Option<InstanceRequirements>, dialect: Dialect) -> Vec<Violation> {
    let found = asked.iter().flat_map(|asked| asked.validate_as_written(dialect));
    found.map(|violation| violation.within("instance_requirements")).collect()
}
