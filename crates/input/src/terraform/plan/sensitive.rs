//! Takes the values that Terraform marks as sensitive out of a resource, so that no output can have them.

use std::collections::BTreeMap;

use super::entries::{is_true, text};
use crate::document::{self, Entry, Node, Unknown, Value, same_word};

/// Scripts, which are only searched for the ECS agent's settings.
const SEARCHED: [&str; 2] = ["user_data", "user_data_base64"];

/// One secret makes all the definitions sensitive. These keys of a container size it, and hold none.
const CONTAINER_KEYS: [&str; 9] = [
    "cpu",
    "linux_parameters",
    "memory",
    "memory_reservation",
    "name",
    "port_mappings",
    "privileged",
    "resource_requirements",
    "stop_timeout",
];

#[derive(Clone, Copy)]
pub enum Marks<'a> {
    /// Shaped like the values, with `true` for each that is sensitive.
    Tree(Option<&'a Node>),
    /// As a `.tfstate` file has them. The whole argument in which a path starts is taken as sensitive.
    Paths(&'a [Node]),
}

/// Numbers the sensitive values, so that equal ones have equal stand-ins.
#[derive(Default)]
pub struct Censor(BTreeMap<String, usize>);

impl Censor {
    pub fn resource(&mut self, values: &Node, marks: Marks) -> Node {
        let yes = values.with(Value::Plain("true".into()));
        let argument = |entry: &Entry| {
            let starts_here =
                |path: &Node| path.items().first().and_then(|step| text(step, "value")) == Some(&entry.key);
            let marks = match marks {
                Marks::Tree(tree) => inner(tree, |tree| tree.get(&entry.key)),
                Marks::Paths(paths) => paths.iter().any(starts_here).then_some(&yes),
            };
            let node = match &*entry.key {
                key if SEARCHED.contains(&key) => entry.node.clone(),
                "container_definitions" if is_true(marks) => {
                    sizes(&entry.node).unwrap_or_else(|| self.hide(&entry.node, marks))
                }
                _ => self.hide(&entry.node, marks),
            };
            Entry { node, ..entry.clone() }
        };
        values.with(Value::Map(values.entries().iter().map(argument).collect()))
    }

    fn hide(&mut self, node: &Node, marks: Option<&Node>) -> Node {
        node.with(match &node.value {
            _ if marks.is_none() => node.value.clone(),
            Value::List(items) => {
                let hide = |(index, item)| self.hide(item, inner(marks, |marks| marks.items().get(index)));
                Value::List(items.iter().enumerate().map(hide).collect())
            }
            Value::Map(entries) => {
                let hide = |entry: &Entry| {
                    let node = self.hide(&entry.node, inner(marks, |marks| marks.get(&entry.key)));
                    Entry { node, ..entry.clone() }
                };
                Value::Map(entries.iter().map(hide).collect())
            }
            Value::Plain(text) | Value::Text(text) if is_true(marks) && !text.is_empty() => {
                let next = self.0.len() + 1;
                let number = *self.0.entry(text.to_string()).or_insert(next);
                Value::Unknown(Unknown::new("a sensitive setting".to_owned(), &format!("sensitive-{number}")))
            }
            value => value.clone(),
        })
    }
}

/// The marks of a part of a value. All the parts of a sensitive value are sensitive.
fn inner<'a>(marks: Option<&'a Node>, part: impl FnOnce(&'a Node) -> Option<&'a Node>) -> Option<&'a Node> {
    if is_true(marks) { marks } else { marks.and_then(part) }
}

fn sizes(definitions: &Node) -> Option<Node> {
    let containers = document::parse("", definitions.as_str()?).ok()?;
    let is_kept = |entry: &&Entry| CONTAINER_KEYS.iter().any(|key| same_word(key, &entry.key));
    let sized =
        |container: &Node| container.with(Value::Map(container.entries().iter().filter(is_kept).cloned().collect()));
    let sized = containers.with(Value::List(containers.items().iter().map(sized).collect()));
    Some(definitions.with(Value::text(sized.to_json().to_string())))
}
