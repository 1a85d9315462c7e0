//! The entries of `real`, and the parts of the stack that they are of.

use plimsoll_model::scenario::{RealMetric, RealSeries, RealSubject, Scenario};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, ProviderName};

use super::format::RealEntry;
use super::lookup;

/// A series that is of nothing in the stack gets a warning, as the run can do without it.
pub fn add(entries: Vec<RealEntry>, scenario: &mut Scenario) -> Result<(), Diagnostic> {
    let metrics: Vec<_> = entries.iter().map(|entry| entry.metric).collect();
    for (index, RealEntry { metric, of, values }) in entries.into_iter().enumerate() {
        let position = scenario.origin.locate(&format!("real.{index}.metric"));
        if values.0.values().flatten().any(|value| *value < 0.0) {
            return Err(Diagnostic::unusable("a real value is negative").help("write `null` for no data").at(position));
        }
        let stack = &mut scenario.stack;
        let is_alone = metrics.iter().filter(|other| **other == metric).take(2).count() == 1;
        let named = of.as_deref().and_then(|name| named(stack, metric, name));
        let whole = (named.is_none() && is_alone).then(|| whole(stack, metric, of.is_some())).flatten();
        if let (Some(name), Some(_)) = (&of, &whole) {
            let message = format!("the stack has no `{name}`, so its real figures are taken for the stack's own");
            stack.notes.push(Diagnostic::assumption(message).at(position));
        }
        match named.or(whole) {
            Some(subject) => scenario.real.push(RealSeries { metric, subject, values: Vec::from_iter(values.0) }),
            None => stack.notes.push(
                Diagnostic::warning("these real figures are of no one part of the stack, and are not compared")
                    .help("set `of` to one of its capacity providers; for instances, a group or a cluster does too")
                    .at(position),
            ),
        }
    }
    Ok(())
}

fn named(stack: &Stack, metric: RealMetric, name: &str) -> Option<RealSubject> {
    if let Ok(provider) = lookup::find("capacity provider", name, &stack.providers, |it| it.name.as_str()) {
        return Some(RealSubject::Providers(vec![provider.name.clone()]));
    }
    if metric == RealMetric::Reservation {
        return None;
    }
    if let Ok(group) = lookup::find("group", name, &stack.groups, |it| it.auto_scaling_group_name.as_str()) {
        return Some(RealSubject::Group(group.auto_scaling_group_name.clone()));
    }
    let cluster = lookup::find("cluster", name, &stack.clusters, |it| it.cluster_name.as_str()).ok()?;
    let providers = Vec::from_iter(providers(stack).filter(|name| cluster.capacity_providers.contains(name)));
    if providers.is_empty() { only_group(stack) } else { Some(RealSubject::Providers(providers)) }
}

/// Figures of an unknown name may be of a part of the fleet, and are taken for it only if it has no parts.
fn whole(stack: &Stack, metric: RealMetric, is_named: bool) -> Option<RealSubject> {
    let (providers, is_count) = (Vec::from_iter(providers(stack)), metric == RealMetric::Instances);
    match providers.len() {
        0 => only_group(stack).filter(|_| is_count),
        count => (count == 1 || (is_count && !is_named)).then_some(RealSubject::Providers(providers)),
    }
}

fn providers(stack: &Stack) -> impl Iterator<Item = ProviderName> {
    stack.providers.iter().map(|provider| provider.name.clone())
}

fn only_group(stack: &Stack) -> Option<RealSubject> {
    let [group] = &stack.groups[..] else { return None };
    Some(RealSubject::Group(group.auto_scaling_group_name.clone()))
}
