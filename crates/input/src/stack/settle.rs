//! Gives values to what a resource leaves unknown, and keeps track of which values are guesses.

use std::collections::BTreeSet;

use plimsoll_model::{Diagnostic, Origin, Position, Written};

use super::draft::{items, name_in};
use super::{Kind, Resource};
use crate::document::{Entry, Node, Value, same_word};

/// Fields that name something. An unknown name does no harm, so its stand-in serves without a remark.
const NAMES: &[&str] = &[
    "auto_scaling_group_arn",
    "auto_scaling_group_name",
    "capacity_provider",
    "capacity_providers",
    "cluster",
    "cluster_name",
    "device_name",
    "ec2_instance_profile_arn",
    "image_id",
    "infrastructure_role_arn",
    "key",
    "label",
    "launch_configuration_name",
    "launch_template_id",
    "launch_template_name",
    "lifecycle_hook_name",
    "metric_name",
    "name",
    "namespace",
    "reservation_group_arn",
    "resource_id",
    "resource_label",
    "scaling_target_id",
    "scheduled_action_name",
    "security_groups",
    "subnets",
    "task_definition",
    "value",
];

/// What to assume for an unknown value where AWS has no default.
const FALLBACKS: &[(&str, u32)] = &[
    ("container_port", 80),
    ("cpu", 256),
    ("desired_count", 1),
    ("evaluation_periods", 1),
    ("max_capacity", 10),
    ("max_size", 10),
    ("memory", 512),
    ("memory_reservation", 512),
    ("min", 1),
    ("min_capacity", 1),
    ("min_size", 0),
    ("period", 60),
    ("target_value", 50),
    ("threshold", 50),
];

/// What tells a guess from a value that the files give.
pub struct Grounds {
    /// The keys whose values rest on a reader's assumption.
    doubted: BTreeSet<Position>,
    /// The stand-ins for the names of declared resources. A reference by one of them is sure of what it means.
    stand_ins: BTreeSet<String>,
    clusters: BTreeSet<String>,
}

impl Grounds {
    pub fn new(resources: &[Resource], doubted: BTreeSet<Position>) -> Self {
        let names = resources.iter().filter_map(|resource| resource.name.as_unknown());
        let clusters = resources.iter().filter(|resource| resource.kind == Kind::Cluster);
        Self {
            doubted,
            stand_ins: names.map(|name| name.stand_in.to_string()).collect(),
            clusters: clusters.filter_map(|cluster| cluster.name.sketch()).map(str::to_owned).collect(),
        }
    }

    pub fn is_cluster(&self, name: &str) -> bool {
        self.clusters.contains(name)
    }

    fn is_declared(&self, stand_in: &str) -> bool {
        self.stand_ins.contains(name_in(stand_in))
    }

    pub fn doubts(&self, entry: &Entry) -> bool {
        self.doubted.contains(&entry.position)
    }
}

/// What settling the unknown values of a resource has come to.
pub struct Settled<'a> {
    pub grounds: &'a Grounds,
    /// Each counts only if the model reads the field at its position.
    pub assumptions: Vec<Diagnostic>,
    /// The keys that were given a number or a stand-in, as the file has them.
    pub guesses: BTreeSet<(Position, String)>,
}

impl Settled<'_> {
    /// Adds the paths of the guesses in `node` to its origin.
    pub fn mark(&self, node: &Node, origin: &mut Origin) {
        for (path, Written { key, position }) in &origin.fields {
            // An item of a list is at the position of its first key.
            let is_item = path.rsplit('.').next().is_some_and(|last| last.parse::<usize>().is_ok());
            if !is_item && self.grounds.doubted.contains(position)
                || self.guesses.contains(&(position.clone(), key.clone()))
            {
                origin.guessed.insert(path.clone());
            }
        }
        if !self.grounds.doubted.is_empty() {
            self.mark_unset(node, "", &mut origin.guessed);
        }
    }

    /// A key that an assumption left without a value is not among the fields that were read.
    fn mark_unset(&self, node: &Node, path: &str, guessed: &mut BTreeSet<String>) {
        for (index, item) in node.items().iter().enumerate() {
            self.mark_unset(item, &format!("{path}.{index}"), guessed);
        }
        for entry in node.entries() {
            let path = path_of(path, &entry.key);
            self.mark_unset(&entry.node, &path, guessed);
            guessed.extend((entry.node.is_null() && self.grounds.doubts(entry)).then_some(path));
        }
    }
}

/// The path of the field that `key` spells, within the structure at `parent`.
pub fn path_of(parent: &str, key: &str) -> String {
    let mut path = if parent.is_empty() { String::new() } else { format!("{parent}.") };
    let mut follows_lower = false;
    for letter in key.replace("iB", "ib").replace('-', "_").chars() {
        path.extend((follows_lower && letter.is_ascii_uppercase()).then_some('_'));
        path.push(letter.to_ascii_lowercase());
        follows_lower = letter.is_ascii_lowercase() || letter.is_ascii_digit();
    }
    path
}

/// Gives values to the unknown names and required numbers in `node`.
pub fn settle(node: &Node, settled: &mut Settled) -> Node {
    node.with(match &node.value {
        Value::List(items) => Value::List(items.iter().map(|item| settle(item, settled)).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(|entry| settle_entry(entry, node, settled)).collect()),
        value => value.clone(),
    })
}

fn settle_entry(entry: &Entry, parent: &Node, settled: &mut Settled) -> Entry {
    let is = |field: &str| same_word(&entry.key, field);
    let mut is_guess = false;
    let node = match entry.node.as_unknown().and_then(|unknown| Some((unknown, fallback(entry, parent)?))) {
        Some((unknown, number)) => {
            let message = format!("{} has no value here: assumed {number} for `{}`", unknown.what, entry.key);
            is_guess = true;
            settled
                .assumptions
                .push(Diagnostic { help: unknown.help(), ..Diagnostic::assumption(message).at(&entry.position) });
            entry.node.with(Value::text(number.to_string()))
        }
        None if NAMES.iter().any(|field| is(field)) => {
            let mut unknown = items(&entry.node).iter().filter_map(Node::as_unknown);
            is_guess = unknown.any(|name| !settled.grounds.is_declared(&name.stand_in));
            named(&entry.node, is("cluster") || is("task_definition"))
        }
        None => settle(&entry.node, settled),
    };
    // The model knows a launch template by its name alone.
    let key = if is("launch_template_id") { "LaunchTemplateName".into() } else { entry.key.clone() };
    settled.guesses.extend(is_guess.then(|| (entry.position.clone(), key.to_string())));
    Entry { key, position: entry.position.clone(), node }
}

fn named(node: &Node, may_be_arn: bool) -> Node {
    match (node.sketch(), &node.value) {
        (Some(name), _) => node.with(Value::text(if may_be_arn { name_in(name) } else { name })),
        (_, Value::List(names)) => node.with(Value::List(names.iter().map(|name| named(name, may_be_arn)).collect())),
        _ => node.clone(),
    }
}

/// A number for an unknown field that agrees with the known ones beside it.
fn fallback(entry: &Entry, parent: &Node) -> Option<u32> {
    let known = |field: &&str| parent.field(field)?.as_str()?.parse::<u32>().ok();
    let is_gpu = parent.field("type").and_then(Node::as_str) == Some("GPU");
    let &(field, number) =
        FALLBACKS.iter().chain(is_gpu.then_some(&("value", 1))).find(|(field, _)| same_word(&entry.key, field))?;
    let (floors, ceilings): (&[&str], &[&str]) = match field {
        "max_size" => (&["min_size", "desired_capacity"], &[]),
        "max_capacity" => (&["min_capacity"], &[]),
        "memory" => (&["memory_reservation"], &[]),
        "min_capacity" => (&[], &["max_capacity"]),
        "memory_reservation" => (&[], &["memory"]),
        _ => (&[], &[]),
    };
    Some(ceilings.iter().filter_map(known).fold(floors.iter().filter_map(known).fold(number, u32::max), u32::min))
}
