//! Changes to a map that keep the positions of its fields. A field is found in any spelling.

use crate::document::{Entry, Node, Value, same_word};

pub fn text<'a>(node: &'a Node, path: &str) -> Option<&'a str> {
    node.field(path)?.as_str()
}

/// A map at the position of `at`.
pub fn map<const N: usize>(at: &Node, fields: [(&str, Node); N]) -> Node {
    let entries = fields.map(|(key, node)| Entry { key: key.into(), position: node.position.clone(), node });
    at.with(Value::Map(entries.into()))
}

pub fn remove(node: &mut Node, field: &str) {
    if let Value::Map(entries) = &node.value {
        node.value = Value::Map(entries.iter().filter(|entry| !same_word(&entry.key, field)).cloned().collect());
    }
}

/// Sets a field, under the key that the map already has for it.
pub fn set(node: &mut Node, field: &str, value: Value) {
    let entry = match node.entry(field) {
        Some(entry) => Entry { node: entry.node.with(value), ..entry.clone() },
        None => Entry { key: field.into(), position: node.position.clone(), node: node.with(value) },
    };
    put(node, entry);
}

pub fn put(node: &mut Node, entry: Entry) {
    let others = node.entries().iter().filter(|other| !same_word(&other.key, &entry.key)).cloned();
    node.value = Value::Map(others.chain([entry.clone()]).collect());
}

pub fn rename(node: &mut Node, field: &str, to: &str) {
    if let Some(entry) = node.entry(field).cloned() {
        remove(node, field);
        put(node, Entry { key: to.into(), ..entry });
    }
}

/// Changes each value at a dotted path, going through all the items of any list on the way or at its end.
pub fn each(node: &mut Node, path: &str, change: &mut dyn FnMut(&mut Node)) {
    if let Value::List(items) = &node.value {
        let mut items = items.to_vec();
        items.iter_mut().for_each(|item| each(item, path, change));
        node.value = Value::List(items.into());
    } else if path.is_empty() {
        change(node);
    } else {
        let (field, rest) = path.split_once('.').unwrap_or((path, ""));
        if let Some(mut inner) = node.field(field).cloned() {
            each(&mut inner, rest, change);
            set(node, field, inner.value);
        }
    }
}
