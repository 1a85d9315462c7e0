//! Parts of a group on their own: instance requirements, an instances distribution, or a mixed instances policy.

use plimsoll_model::group::InstancesDistribution;
use plimsoll_model::requirements::InstanceRequirements;
use plimsoll_model::{Diagnostic, Dialect};
use serde::de::DeserializeOwned;

use super::edit::{each, map, put, remove, set, text};
use super::item::{Item, is_among};
use super::{dialect_of, unknown_keys};
use crate::de::{self, Ignored};
use crate::document::{Entry, Node, Unknown, Value};
use crate::stack::{Kind, standalone};

const OF_REQUIREMENTS: &str = "vcpu_count memory_mib memory_gib_per_vcpu allowed_instance_types excluded_instance_types \
    cpu_manufacturers instance_generations burstable_performance";
const OF_DISTRIBUTIONS: &str = "on_demand_base_capacity on_demand_percentage_above_base_capacity \
    on_demand_allocation_strategy spot_allocation_strategy spot_instance_pools spot_max_price";
/// The keys of `get-instance-types-from-instance-requirements`, and of a mixed instances policy.
const OF_WRAPPERS: &str = "$schema architecture_types context dry_run instance_requirements instances_distribution \
    launch_template max_results next_token virtualization_types";

pub fn is_fragment(document: &Node) -> bool {
    requirements_in(document).or(distribution_in(document)).or(choices_in(document)).is_some()
}

pub fn requirements_in(document: &Node) -> Option<&Node> {
    part(document, "instance_requirements", OF_REQUIREMENTS)
}

fn distribution_in(document: &Node) -> Option<&Node> {
    part(document, "instances_distribution", OF_DISTRIBUTIONS)
}

/// A mixed instances policy's template and overrides.
fn choices_in(document: &Node) -> Option<&Node> {
    document.field("launch_template").filter(|choices| choices.entry("launch_template_specification").is_some())
}

/// The part, be it under its own key or the whole document.
fn part<'a>(document: &'a Node, key: &str, fields: &str) -> Option<&'a Node> {
    let keys = || document.entries().iter().map(|entry| &*entry.key);
    let wrapped = document.field(key).filter(|_| keys().all(|key| is_among(OF_WRAPPERS, key)));
    // Files of other tools' settings have a few of these keys among many others.
    let own = keys().filter(|key| is_among(fields, key)).count();
    let has_size = ["vcpu_count.min", "memory_mib.min"].iter().any(|path| document.field(path).is_some());
    wrapped.or((own > 0 && (has_size || keys().count() <= own + 2)).then_some(document))
}

/// The one group that the fragments are parts of, and its launch template if they tell its architecture.
pub fn group(fragments: &[&Node], notes: &mut Vec<Diagnostic>) -> Vec<Item> {
    let Some(&first) = fragments.first() else { return Vec::new() };
    let plain = |text: &str| first.with(Value::text(text));
    let template = map(first, [("LaunchTemplateName", plain(standalone::TEMPLATE))]);
    let given = only(fragments, choices_in, "mixed instances policy", notes);
    let mut choices =
        given.map_or_else(|| map(first, [("LaunchTemplateSpecification", template)]), |(_, it)| it.clone());
    let mut items = Vec::new();
    if let Some((document, requirements)) = only(fragments, requirements_in, "set of instance requirements", notes) {
        notes.extend(unknown_keys(&ignored::<InstanceRequirements>(requirements)));
        let overrides = [map(requirements, [("InstanceRequirements", requirements.clone())])];
        set(&mut choices, "Overrides", Value::List(overrides.into()));
        if let Some([architecture]) = document.field("architecture_types").map(Node::items) {
            let data = map(document, [("ImageArchitecture", architecture.clone())]);
            let fields = [("LaunchTemplateName", plain(standalone::TEMPLATE)), ("LaunchTemplateData", data)];
            items.push(Item::request(Kind::LaunchTemplate, map(document, fields)));
        }
    }
    let mut policy = map(first, [("LaunchTemplate", choices)]);
    if let Some((document, distribution)) = only(fragments, distribution_in, "instances distribution", notes) {
        notes.extend(unknown_keys(&ignored::<InstancesDistribution>(distribution)));
        let (mut node, position) = (distribution.clone(), distribution.position.clone());
        // So Terraform says that it is unset.
        each(&mut node, "", &mut |block| {
            if dialect_of(document) == Dialect::Snake && text(block, "spot_instance_pools") == Some("0") {
                remove(block, "spot_instance_pools");
            }
        });
        put(&mut policy, Entry { key: "InstancesDistribution".into(), position, node });
    }
    let zones = first.with(Value::Unknown(Unknown::new("the zones".to_owned(), "zones")));
    let fields = [
        ("AutoScalingGroupName", plain(standalone::GROUP)),
        ("MinSize", plain("0")),
        ("MaxSize", plain("0")),
        ("AvailabilityZones", zones),
        ("MixedInstancesPolicy", policy),
    ];
    let speaker = fragments.iter().find(|document| requirements_in(document).is_some()).unwrap_or(&first);
    items.push(Item { dialect: dialect_of(speaker), ..Item::request(Kind::Group, map(first, fields)) });
    items
}

/// The document that has a part, and that part.
fn only<'a>(
    fragments: &[&'a Node],
    find: fn(&Node) -> Option<&Node>,
    what: &str,
    notes: &mut Vec<Diagnostic>,
) -> Option<(&'a Node, &'a Node)> {
    let mut found = fragments.iter().filter_map(|&document| Some((document, find(document)?)));
    let first = found.next();
    notes.extend(found.map(|(_, part)| {
        Diagnostic::unusable(format!("this is a second {what} on its own"))
            .help("give one at a time")
            .at(&part.position)
    }));
    first
}

fn ignored<T: DeserializeOwned>(part: &Node) -> Vec<Ignored> {
    de::read_partly::<T>(part).0.map(|reading| reading.ignored).unwrap_or_default()
}
