//! Completes the group that is made up around requirements or a distribution on their own.

use plimsoll_model::group::{Group, InstancesDistribution};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Origin};

use super::capacity::ASSUMED_MAX_SIZE;
use super::complete::assumed_provider;

const PROVIDER: &str = "standalone";
pub const GROUP: &str = "standalone-group";
pub const TEMPLATE: &str = "standalone-template";
const POLICY: &str = "mixed_instances_policy";

pub fn complete(stack: &mut Stack) {
    // A real group is never named at the very start of its own declaration.
    let is_made_up = |origin: &Origin| origin.locate("auto_scaling_group_name") == origin.position.as_ref();
    let Some(group) = stack.groups.iter_mut().find(|group| group.id == GROUP && is_made_up(&group.origin)) else {
        return;
    };
    group.value.max_size = ASSUMED_MAX_SIZE;
    group.value.new_instances_protected_from_scale_in = true;

    let fields = serde_json::to_value(Group::default()).unwrap_or_default();
    let fields =
        fields.as_object().into_iter().flat_map(|fields| fields.keys().filter(|field| *field != POLICY).cloned());
    let parts = ["instances_distribution", "launch_template.overrides"].map(|part| format!("{POLICY}.{part}"));
    let missing: Vec<_> = parts.into_iter().filter(|part| !group.origin.fields.contains_key(part)).collect();
    group.origin.guessed.extend(fields.chain(missing));

    let purchase = if group.distribution().is_some_and(InstancesDistribution::uses_spot) { "" } else { " On-Demand" };
    let mut message =
        format!("this is only a part of a group: assumed `{GROUP}`, of 0 to {ASSUMED_MAX_SIZE}{purchase} instances");
    let position = group.origin.position.clone();
    let mut settings = stack.providers.iter().filter_map(|provider| provider.auto_scaling_group_provider.as_ref());
    if !settings.any(|settings| settings.group().as_str() == GROUP) {
        message += ", and a provider with managed scaling to 100%";
        stack.providers.push(assumed_provider(&PROVIDER.into()));
    }
    stack.notes.push(Diagnostic::assumption(message).at(position.as_ref()));
    let templates = stack.launch_templates.iter_mut().filter(|template| template.id == TEMPLATE);
    templates.for_each(|template| template.origin = Origin::default());
}
