//! Bounds the size of a stack.

use std::collections::BTreeSet;

use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Position};

use super::{Resource, capacity};

/// Forty times what CloudFormation allows in a template, counting only those that bear on capacity.
const MAX_RESOURCES: usize = 20_000;

pub fn check_declared(resources: &[Resource]) -> Result<(), Diagnostic> {
    let Some(extra) = resources.get(MAX_RESOURCES) else { return Ok(()) };
    Err(too_many("declares", "resources that bear on capacity", Some(&extra.properties.position)))
}

/// One resource can name any number of others, each of which would have to be assumed.
pub fn check_named(stack: &Stack) -> Result<(), Diagnostic> {
    let of_clusters = stack.clusters.iter().flat_map(|cluster| {
        let defaults = cluster.default_capacity_provider_strategy.iter().map(|item| &item.capacity_provider);
        cluster.capacity_providers.iter().chain(defaults).map(|name| (name, cluster.origin.position.as_ref()))
    });
    let of_services = stack.services.iter().flat_map(|service| {
        service
            .capacity_provider_strategy
            .iter()
            .map(|item| (&item.capacity_provider, service.origin.position.as_ref()))
    });
    check_distinct("capacity providers", of_clusters.chain(of_services))?;
    let templates = stack.groups.iter().flat_map(|group| {
        capacity::template_names(group).into_iter().map(|name| (name, group.origin.position.as_ref()))
    });
    check_distinct("launch templates", templates)
}

fn check_distinct<'a, T: Ord>(
    what: &str,
    names: impl Iterator<Item = (T, Option<&'a Position>)>,
) -> Result<(), Diagnostic> {
    let mut seen = BTreeSet::new();
    let extra = names.filter_map(|(name, position)| seen.insert(name).then_some(position)).nth(MAX_RESOURCES);
    extra.map_or(Ok(()), |position| Err(too_many("names", what, position)))
}

fn too_many(verb: &str, what: &str, position: Option<&Position>) -> Diagnostic {
    Diagnostic::unusable(format!("the stack {verb} more than {MAX_RESOURCES} {what}"))
        .help("give the files of one cluster at a time")
        .at(position)
}
