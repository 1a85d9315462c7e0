//! A `group` entry: what happens to one of the stack's Auto Scaling groups.

use std::collections::BTreeSet;

use plimsoll_model::scaling::Scalable;
use plimsoll_model::scenario::{Change, GroupChange, Scenario};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, GroupName};

use super::format::GroupEntry;
use super::lookup::find;
use super::workload::step;

pub fn add(entry: Declared<GroupEntry>, scenario: &mut Scenario) -> Result<(), Diagnostic> {
    let Declared { value: entry, origin, .. } = entry;
    let name = name(&scenario.stack, &entry.group).map_err(|error| error.at(origin.locate("group")))?;
    let change = |change| Change::Group(name.clone(), change);
    let mut changes = Vec::new();
    for (at, distribution) in entry.distribution.0 {
        changes.push((at, change(GroupChange::Distribution(distribution)), "distribution"));
    }
    let sizes = [&entry.min_size.0, &entry.max_size.0, &entry.desired.0];
    for &at in sizes.iter().flat_map(|sizes| sizes.keys()).collect::<BTreeSet<_>>() {
        let [min, max, desired] = sizes.map(|sizes| sizes.get(&at).copied());
        let key = desired.map(|_| "desired").or(min.map(|_| "min_size")).unwrap_or("max_size");
        changes.push((at, change(GroupChange::Resize { min, max, desired }), key));
    }
    changes.extend(entry.drain.0.into_iter().map(|(at, count)| (at, change(GroupChange::Drain(count)), "drain")));
    for (at, load) in entry.load.0 {
        changes.push((at, Change::Load(Scalable::Group(name.clone()), load), "load"));
    }
    for (at, change, key) in changes {
        scenario.steps.push(step(at, change, &origin, key)?);
    }
    Ok(())
}

/// A group also answers to the name of its capacity provider.
fn name(stack: &Stack, word: &str) -> Result<GroupName, Diagnostic> {
    let behind_provider = || Some(stack.provider(word)?.auto_scaling_group_provider.as_ref()?.group());
    find("group", word, &stack.groups, |group| group.auto_scaling_group_name.as_str())
        .map(|group| group.auto_scaling_group_name.clone())
        .or_else(|error| behind_provider().ok_or(error))
}
