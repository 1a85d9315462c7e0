//! The instances of resources that a plan would leave in place, or that a state holds.

use std::collections::BTreeMap;

use super::sensitive::Marks;
use crate::document::Node;
use crate::terraform::bears_on_capacity;

#[derive(Clone, Copy)]
pub struct Recorded<'a> {
    pub values: &'a Node,
    /// Shaped like `values`, with `true` for each that only an apply would give.
    pub unknown: Option<&'a Node>,
    pub sensitive: Marks<'a>,
    /// The resources that it was created after, directly or not.
    pub dependencies: &'a [Node],
    /// Where it is in the file.
    pub node: &'a Node,
}

/// By address.
pub type Instances<'a> = BTreeMap<String, Recorded<'a>>;

pub fn is_needed(mode: &str, type_name: &str) -> bool {
    if mode == "data" {
        matches!(type_name, "aws_ami" | "aws_ssm_parameter" | "aws_subnet")
    } else {
        bears_on_capacity(type_name)
    }
}

pub fn of(root: &Node) -> Instances<'_> {
    let mut instances = Instances::new();
    // A plan that is made with `-target` has the other resources only in the state that it starts from.
    let state = root.get("prior_state").unwrap_or(root);
    let mut modules = Vec::from_iter(state.get("values").and_then(|values| values.get("root_module")));
    while let Some(module) = modules.pop() {
        instances.extend(needed(module, "resources").filter_map(shown));
        modules.extend(list(module, "child_modules"));
    }
    instances.extend(needed(root, "resources").flat_map(raw));
    for node in needed(root, "resource_changes") {
        let (Some(address), Some(change)) = (text(node, "address"), node.get("change")) else { continue };
        let is_leaving = |action: &Node| matches!(action.as_str(), Some("delete" | "forget"));
        match change.get("after").filter(|_| !list(change, "actions").iter().all(is_leaving)) {
            Some(values) => {
                let (unknown, sensitive) = (change.get("after_unknown"), Marks::Tree(change.get("after_sensitive")));
                instances.insert(address.to_owned(), Recorded { values, unknown, sensitive, dependencies: &[], node })
            }
            None => instances.remove(address),
        };
    }
    instances
}

/// An instance as `show -json` prints it.
fn shown(node: &Node) -> Option<(String, Recorded<'_>)> {
    let (sensitive, dependencies) = (Marks::Tree(node.get("sensitive_values")), list(node, "depends_on"));
    let recorded = Recorded { values: node.get("values")?, unknown: None, sensitive, dependencies, node };
    Some((text(node, "address")?.to_owned(), recorded))
}

/// The instances of a resource in a `.tfstate` file.
fn raw(resource: &Node) -> impl Iterator<Item = (String, Recorded<'_>)> {
    let data = text(resource, "mode").filter(|mode| *mode == "data");
    let names = [text(resource, "module"), data, text(resource, "type"), text(resource, "name")];
    let address = names.into_iter().flatten().collect::<Vec<_>>().join(".");
    list(resource, "instances").iter().filter(|node| is_current(node)).filter_map(move |node| {
        let key = node.get("index_key").map(|key| format!("[{}]", key.to_json())).unwrap_or_default();
        let (sensitive, dependencies) = (Marks::Paths(list(node, "sensitive_attributes")), list(node, "dependencies"));
        let recorded = Recorded { values: node.get("attributes")?, unknown: None, sensitive, dependencies, node };
        Some((format!("{address}{key}"), recorded))
    })
}

fn needed<'a>(parent: &'a Node, key: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
    let is_needed = |node| text(node, "mode").zip(text(node, "type")).is_some_and(|(mode, name)| is_needed(mode, name));
    list(parent, key).iter().filter(move |node| is_needed(node) && is_current(node))
}

/// A deposed object has been replaced, and waits to be destroyed.
fn is_current(node: &Node) -> bool {
    ["deposed", "deposed_key"].iter().all(|key| node.get(key).is_none())
}

pub fn list<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).map_or(&[], Node::items)
}

pub fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.as_str()
}

pub fn is_true(node: Option<&Node>) -> bool {
    node.and_then(Node::as_str) == Some("true")
}
