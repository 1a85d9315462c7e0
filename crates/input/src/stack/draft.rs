//! A resource's properties, on their way to the shape of the model's type.

use std::collections::BTreeMap;

use plimsoll_model::{Declared, Diagnostic, Handling, Origin, Position, Written};
use serde::de::DeserializeOwned;

use super::{Resource, Spelling, unmodelled};
use crate::de::{self, Open, Reading};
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

pub struct Draft {
    pub id: String,
    pub position: Position,
    entries: Vec<Entry>,
    /// The file's own keys of the fields that were renamed.
    renamed: Vec<(&'static str, Written)>,
    /// Each counts only if the model reads the field at its position.
    assumptions: Vec<Diagnostic>,
    handling: Handling,
    spellings: Vec<Spelling>,
}

impl Draft {
    pub fn new(resource: &Resource) -> Self {
        let (id, position) = (resource.id.clone(), resource.properties.position.clone());
        let mut assumptions = Vec::new();
        let entries = settle(&resource.properties, &mut assumptions).entries().to_vec();
        Self {
            id,
            position,
            entries,
            renamed: Vec::new(),
            assumptions,
            handling: resource.handling.clone(),
            spellings: resource.spellings.clone(),
        }
    }

    /// Removes a field, and returns it unless it is null.
    pub fn take(&mut self, field: &str) -> Option<Entry> {
        let index = self.entries.iter().position(|entry| same_word(&entry.key, field))?;
        Some(self.entries.remove(index)).filter(|entry| !entry.node.is_null())
    }

    pub fn take_text(&mut self, field: &str) -> Option<String> {
        self.take(field)?.node.sketch().map(str::to_owned)
    }

    /// Gives `field` the text or stand-in of `name`.
    pub fn name(&mut self, field: &str, name: &Node) {
        let node = name.with(Value::text(name.sketch().unwrap_or_default()));
        let entry = match self.take(field) {
            Some(entry) => Entry { node, ..entry },
            None => Entry { key: field.into(), position: self.position.clone(), node },
        };
        self.entries.push(entry);
    }

    /// For a field that the model calls something else.
    pub fn rename(&mut self, field: &str, to: &'static str) {
        if let Some(entry) = self.take(field) {
            self.renamed.push((to, written(&entry)));
            self.entries.push(Entry { key: to.into(), ..entry });
        }
    }

    /// Puts the fields of a block in its place.
    pub fn lift(&mut self, block: &str) {
        let block = self.take(block);
        self.entries.extend(block.iter().flat_map(|block| block.node.entries()).cloned());
    }

    /// Reads the fields into the model. Errors, warnings and assumptions go to `notes`.
    pub fn read<T: DeserializeOwned>(self, notes: &mut Vec<Diagnostic>) -> Option<Declared<T>> {
        let node = Node { value: Value::Map(self.entries.into()), position: self.position };
        let Reading { value, mut origin, ignored, open } =
            de::read(&node).map_err(|errors| notes.extend(errors.0)).ok()?;
        origin.fields.extend(self.renamed.into_iter().map(|(field, written)| (field.to_owned(), written)));
        origin.handling = self.handling;
        respell(&mut origin, &self.spellings);
        let is_read =
            |note: &Diagnostic| origin.fields.values().any(|field| Some(&field.position) == note.position.as_ref());
        notes.extend(self.assumptions.into_iter().filter(is_read));
        notes.extend(ignored.iter().filter_map(|ignored| unmodelled::remark(&self.id, ignored)));
        // Instance types are chosen once the whole stack is known.
        for Open { path, unknown } in
            open.iter().filter(|open| !open.path.ends_with("instance_type") && !open.path.ends_with("version"))
        {
            let Some(Written { key, position }) = origin.fields.get(path) else { continue };
            let message =
                format!("{} has no value here: assumed that `{}` leaves `{key}` unset", unknown.what, self.id);
            notes.push(Diagnostic { help: unknown.help(), ..Diagnostic::assumption(message).at(position) });
        }
        Some(Declared { id: self.id, value, origin })
    }
}

/// Gives each field the key that its file has for it.
fn respell(origin: &mut Origin, spellings: &[Spelling]) {
    let own: BTreeMap<_, _> =
        spellings.iter().map(|Spelling { read, own }| ((&read.position, &read.key), own)).collect();
    origin.fields.retain(|_, field| match own.get(&(&field.position, &field.key)).map(|own| (*own).clone()) {
        Some(own) => own.map(|key| field.key = key).is_some(),
        None => true,
    });
}

pub fn written(entry: &Entry) -> Written {
    Written { key: entry.key.to_string(), position: entry.position.clone() }
}

/// The items of a list, or else the one value.
pub fn items(node: &Node) -> &[Node] {
    if matches!(node.value, Value::List(_)) { node.items() } else { std::slice::from_ref(node) }
}

/// The name at the end of an ARN; anything else as it is.
pub fn name_in(reference: &str) -> &str {
    reference.strip_prefix("arn:").and_then(|arn| arn.rsplit_once('/')).map_or(reference, |(_, name)| name)
}

/// Gives values to the unknown names and required numbers in `node`.
fn settle(node: &Node, assumptions: &mut Vec<Diagnostic>) -> Node {
    node.with(match &node.value {
        Value::List(items) => Value::List(items.iter().map(|item| settle(item, assumptions)).collect()),
        Value::Map(entries) => Value::Map(entries.iter().map(|entry| settle_entry(entry, node, assumptions)).collect()),
        value => value.clone(),
    })
}

fn settle_entry(entry: &Entry, parent: &Node, assumptions: &mut Vec<Diagnostic>) -> Entry {
    let is = |field: &str| same_word(&entry.key, field);
    let node = match entry.node.as_unknown().and_then(|unknown| Some((unknown, fallback(entry, parent)?))) {
        Some((unknown, number)) => {
            let message = format!("{} has no value here: assumed {number} for `{}`", unknown.what, entry.key);
            assumptions
                .push(Diagnostic { help: unknown.help(), ..Diagnostic::assumption(message).at(&entry.position) });
            entry.node.with(Value::text(number.to_string()))
        }
        None if NAMES.iter().any(|field| is(field)) => named(&entry.node, is("cluster") || is("task_definition")),
        None => settle(&entry.node, assumptions),
    };
    // The model knows a launch template by its name alone.
    let key = if is("launch_template_id") { "LaunchTemplateName".into() } else { entry.key.clone() };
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
