//! Puts something in the place of each value that a plan does not know.

use plimsoll_model::Diagnostic;

use super::address::Address;
use super::arguments::{self, Link, Need};
use super::candidates::{Choice, Index};
use super::configuration::{Configuration, Trail};
use super::entries::{is_true, text};
use super::twin;
use crate::document::{Entry, Node, Unknown, Value};
use crate::stack::shortlist;

const GIVE_SOURCE: &str = "a plan leaves out locals and `dynamic` blocks; give the folder of its source too";

/// What else is known of one place in a resource's values.
#[derive(Clone, Copy)]
pub struct Place<'a, 's> {
    pub unknown: Option<&'a Node>,
    /// `None` where nothing is written, or what is written is in a `dynamic` block.
    pub expression: Option<&'a Node>,
    pub source: Option<&'s Node>,
}

pub struct Filler<'a, 'f> {
    pub address: &'f Address<'a>,
    pub configuration: &'f Configuration<'a>,
    pub index: &'f Index<'a>,
    pub notes: &'f mut Vec<Diagnostic>,
}

impl<'a> Filler<'a, '_> {
    /// The block `name`, with its unknown arguments filled in or left out, and at its place in the source if it has one.
    pub fn block(&mut self, name: &str, block: &Node, place: Place<'a, '_>) -> Node {
        let marks = place.unknown.map_or(&[][..], Node::entries);
        let absent = marks.iter().filter(|mark| is_true(Some(&mark.node)) && block.get(&mark.key).is_none());
        let entries = block.entries().iter().chain(absent).filter_map(|entry| {
            let written = place.source.and_then(|source| source.entries().iter().find(|other| other.key == entry.key));
            let inner = Place {
                unknown: place.unknown.and_then(|unknown| unknown.get(&entry.key)),
                // One expression may give a whole map.
                expression: place
                    .expression
                    .and_then(|all| if is_expression(all) { Some(all) } else { all.get(&entry.key) }),
                source: written.map(|written| &written.node).filter(|node| !node.is_null()),
            };
            let node = match arguments::link(name, &entry.key) {
                _ if !is_open(inner.unknown) => self.known(entry, inner),
                _ if place.source.is_some() && !is_better_traced(inner) => inner.source?.clone(),
                Some(link) if !is_given_otherwise(block, &entry.key, place) => {
                    entry.node.with(self.link(entry, link, inner)?)
                }
                Some(_) => return None,
                None => self.open(entry, inner)?,
            };
            Some(Entry { key: entry.key.clone(), position: written.unwrap_or(entry).position.clone(), node })
        });
        Node { value: Value::Map(entries.collect()), position: place.source.unwrap_or(block).position.clone() }
    }

    fn known(&mut self, Entry { key, node, .. }: &Entry, place: Place<'a, '_>) -> Node {
        let value = match &node.value {
            Value::Map(_) => return self.block(key, node, place),
            Value::List(items) if items.iter().any(|item| matches!(item.value, Value::Map(_))) => {
                let twins = twin::of_each(items, place.source.map_or(&[], Node::items));
                let blocks = items.iter().zip(twins).enumerate().map(|(index, (item, source))| {
                    let unknown = place.unknown.and_then(|unknown| unknown.items().get(index));
                    // The order of several blocks may be that of a set, so each has the expressions of all.
                    let expression = place.expression.map(|all| if let [only] = all.items() { only } else { all });
                    self.block(key, item, Place { unknown, expression, source })
                });
                Value::List(blocks.collect())
            }
            value => value.clone(),
        };
        place.source.unwrap_or(node).with(value)
    }

    /// `None` for an argument that is not set.
    fn open(&self, entry: &Entry, place: Place<'a, '_>) -> Option<Node> {
        if arguments::is_filled_in(self.address.type_name, &entry.key) && self.follow(place).resources.is_empty() {
            return None;
        }
        let unknown = self.unknown(&entry.key);
        Some(place.source.cloned().unwrap_or_else(|| entry.node.with(unknown)))
    }

    fn unknown(&self, key: &str) -> Value {
        let name = format!("{}.{key}", self.address);
        Value::Unknown(Unknown::new(format!("`{name}`, which only an apply gives,"), &name))
    }

    fn follow(&self, place: Place<'a, '_>) -> Trail<'a> {
        match place.expression {
            Some(expression) => self.configuration.follow(self.address, expression),
            None => Trail::broken(),
        }
    }

    /// The addresses of what an argument refers to; `None` if it is not set.
    fn link(&mut self, entry: &Entry, link: Link, place: Place<'a, '_>) -> Option<Value> {
        let trail = self.follow(place);
        let is_optional = matches!(&*entry.key, "cluster" | "vpc_zone_identifier");
        if is_optional && (place.expression.is_none() || !trail.is_broken && trail.resources.is_empty()) {
            return None;
        }
        let (address, noun) = (self.address, link.noun);
        let listed = |found: &[String]| shortlist(&found.iter().map(String::as_str).collect::<Vec<_>>());
        let found = match self.index.choose(address, link, &trail, || self.configuration.inputs(address)) {
            Choice::Sure(found) => found,
            Choice::Likely(found) => {
                let message = format!("the plan does not tell the {noun} of `{address}`: assumed {}", listed(&found));
                self.notes.push(Diagnostic::assumption(message).help(GIVE_SOURCE).at(&entry.position));
                found
            }
            Choice::Among(found) => {
                let message = format!("the plan does not tell the {noun} of `{address}`, out of {}", listed(&found));
                let note = if link.need == Need::Essential {
                    Diagnostic::unusable(message)
                } else {
                    Diagnostic::warning(message)
                };
                self.notes.push(note.help(GIVE_SOURCE).at(&entry.position));
                return Some(self.unknown(&entry.key));
            }
            // Those that refer to the same thing get the same stand-in.
            Choice::None => {
                let outside = trail.resources.first().map(ToString::to_string);
                return Some(outside.map_or_else(
                    || self.unknown(&entry.key),
                    |name| Value::Unknown(Unknown::new(format!("`{name}`"), &name)),
                ));
            }
        };
        let mut found = found.into_iter().map(Value::text);
        let known = entry.node.items().iter().filter(|item| !item.is_null()).cloned();
        match link.need {
            Need::Several => Some(Value::List(known.chain(found.map(|address| entry.node.with(address))).collect())),
            Need::Essential | Need::Helpful => found.next(),
        }
    }
}

/// Whether the source leaves a value open for which the plan has an expression.
fn is_better_traced(place: Place) -> bool {
    place.expression.is_some() && place.source.and_then(Node::as_unknown).is_some_and(|open| open.parameter.is_some())
}

fn is_expression(node: &Node) -> bool {
    node.entries().is_empty() || node.get("references").is_some()
}

/// Whether a value is unknown, or is a list of which an item is.
fn is_open(unknown: Option<&Node>) -> bool {
    is_true(unknown) || unknown.is_some_and(|marks| marks.items().iter().any(|mark| is_true(Some(mark))))
}

/// Of two arguments that say the same, the provider fills in the one that is not set.
fn is_given_otherwise(block: &Node, key: &str, place: Place) -> bool {
    let is_written = |key| place.expression.is_some_and(|all| all.get(key).is_some());
    match key {
        "id" | "launch_template_id" => ["name", "launch_template_name"]
            .into_iter()
            .any(|name| text(block, name).is_some_and(|name| !name.is_empty()) || is_written(name) && !is_written(key)),
        "name" | "launch_template_name" => !is_written(key) || is_written("id") || is_written("launch_template_id"),
        "vpc_zone_identifier" => block.get("availability_zones").is_some_and(|zones| !zones.items().is_empty()),
        _ => false,
    }
}
