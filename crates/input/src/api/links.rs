//! Joins resources that the API keeps apart, or that refer to each other by ARN.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::Diagnostic;
use plimsoll_model::scaling::PolicyRef;

use super::edit::{each, set, text};
use super::item::{Item, policy_id};
use crate::document::{Node, Value};
use crate::stack::{Kind, name_in};

const PROVIDER_NAMES: [&str; 3] = [
    "capacity_providers",
    "capacity_provider_strategy.capacity_provider",
    "default_capacity_provider_strategy.capacity_provider",
];

pub fn link(items: &mut Vec<Item>, notes: &mut Vec<Diagnostic>) {
    for Item { node, .. } in items.iter_mut() {
        for path in PROVIDER_NAMES {
            each(node, path, &mut |provider| rewrite(provider, |arn| Some(name_in(arn).to_owned())));
        }
        for path in ["alarm_actions", "ok_actions", "insufficient_data_actions"] {
            let id = |arn: &str| PolicyRef::from_arn(arn).map(|policy| policy_id(&policy.target, &policy.name));
            each(node, path, &mut |action| rewrite(action, id));
        }
    }
    task_definitions(items, notes);
    service_schedules(items, notes);
    warm_pools(items);
}

fn rewrite(node: &mut Node, change: impl Fn(&str) -> Option<String>) {
    if let Some(changed) = node.as_str().and_then(change) {
        node.value = Value::text(changed);
    }
}

/// Puts revisions in order, and keeps an inactive one only for a service that still runs it.
fn task_definitions(items: &mut Vec<Item>, notes: &mut Vec<Diagnostic>) {
    let reference = |item: &Item| text(&item.node, "task_definition").map(|arn| name_in(arn).to_owned());
    let used: BTreeSet<_> = items.iter().filter_map(reference).collect();
    items.retain(|item| {
        let is_inactive = text(&item.node, "status").is_some_and(|status| status != "ACTIVE");
        item.kind != Kind::TaskDefinition || !is_inactive || used.contains(&item.id())
    });
    items.sort_by_key(|item| text(&item.node, "revision").and_then(|number| number.parse().ok()).unwrap_or(u32::MAX));

    let definitions = || items.iter().filter(|item| item.kind == Kind::TaskDefinition);
    let ids: BTreeSet<_> = definitions().map(Item::id).collect();
    let newest: BTreeMap<_, _> =
        definitions().filter_map(|item| Some((item.name()?.as_str()?.to_owned(), item.id()))).collect();
    for service in items.iter_mut() {
        let Some(wanted) = reference(service).filter(|wanted| !ids.contains(wanted)) else { continue };
        let Some((family, found)) = wanted.split_once(':').and_then(|(family, _)| newest.get_key_value(family)) else {
            continue;
        };
        // A request has no revision, and may well become the one that is wanted.
        if found != family {
            let message = format!("the task definition `{wanted}` is not in the stack: assumed `{found}`");
            notes.push(Diagnostic::assumption(message).at(service.node.entry("task_definition").map(|e| &e.position)));
        }
        set(&mut service.node, "task_definition", Value::text(family.as_str()));
    }
}

/// Moves Application Auto Scaling's scheduled actions into their targets.
fn service_schedules(items: &mut Vec<Item>, notes: &mut Vec<Diagnostic>) {
    let mut actions = BTreeMap::<_, Vec<_>>::new();
    for action in
        items.extract_if(.., |item| item.kind == Kind::ScheduledAction && item.node.entry("resource_id").is_some())
    {
        if text(&action.node, "service_namespace").is_none_or(|namespace| namespace == "ecs") {
            let target = text(&action.node, "resource_id").unwrap_or_default().to_owned();
            actions.entry(target).or_default().push(action.node);
        }
    }
    for target in items.iter_mut().filter(|item| item.kind == Kind::ScalableTarget) {
        if let Some(actions) = actions.remove(&target.id()) {
            set(&mut target.node, "ScheduledActions", Value::List(actions.into()));
        }
    }
    notes.extend(actions.iter().map(|(target, actions)| {
        let message = format!("the schedule of `{target}` is left out, because the stack lacks its scalable target");
        let warning = Diagnostic::warning(message).help("give the output of `describe-scalable-targets` too");
        warning.at(actions.first().map(|action| &action.position))
    }));
}

/// The reply of `describe-warm-pool` does not name its group. A group's own description has the pool too.
fn warm_pools(items: &mut Vec<Item>) {
    let groups: Vec<_> = items.iter().filter(|item| item.kind == Kind::Group).collect();
    let is_known = groups.iter().any(|group| group.node.entry("warm_pool").is_some());
    let only = if let [group] = groups[..] { Some(group.id()) } else { None };
    items.retain_mut(|pool| {
        let is_unnamed = pool.kind == Kind::WarmPool && pool.name().is_none();
        if let Some(group) = only.as_deref().filter(|_| is_unnamed) {
            set(&mut pool.node, "AutoScalingGroupName", Value::text(group));
        }
        !(is_unnamed && is_known)
    });
}
