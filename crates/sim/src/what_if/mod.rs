//! Policies that are another stack: the same work, on another kind of capacity.

mod blocker;
pub mod fargate;
pub mod managed_instances;

use std::collections::BTreeSet;

pub use blocker::{Blocker, BlockerKind};
use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_model::scaling::{PolicyRef, Scalable};
use plimsoll_model::scenario::{Change, Scenario};
use plimsoll_model::{Architecture, GroupName};

/// The architecture that all the groups' types have, if they have one.
fn architecture_of(cloud: &Cloud, groups: &[GroupId]) -> Option<Architecture> {
    let names = groups.iter().flat_map(|&group| cloud.group_types(group));
    let mut all = names.filter_map(|name| cloud.catalog().get(name.as_str())).map(|kind| kind.architecture);
    all.next().filter(|first| all.all(|other| other == *first))
}

/// Removes `groups` with all that acts on them.
fn remove_groups(scenario: &mut Scenario, groups: &BTreeSet<&GroupName>) {
    let stack = &mut scenario.stack;
    let is_gone = |target: &Scalable| matches!(target, Scalable::Group(name) if groups.contains(name));
    stack.groups.retain(|group| !groups.contains(&group.auto_scaling_group_name));
    stack.group_policies.retain(|policy| !groups.contains(&policy.auto_scaling_group_name));
    stack.scheduled_actions.retain(|action| !groups.contains(&action.auto_scaling_group_name));
    stack.alarms.retain(|alarm| {
        alarm.actions().filter_map(|arn| PolicyRef::from_arn(arn)).any(|policy| !is_gone(&policy.target))
    });
    scenario.steps.retain(|step| match &step.change {
        Change::Group(name, _) => !groups.contains(name),
        Change::Load(target, _) => !is_gone(target),
        Change::Service(..) => true,
    });
}
