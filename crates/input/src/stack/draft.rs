//! A resource's properties, on their way to the shape of the model's type.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Declared, Diagnostic, Handling, Origin, Position, Written};
use serde::de::DeserializeOwned;

use super::settle::{Grounds, Settled, path_of, settle};
use super::{Resource, Spelling, unmodelled};
use crate::de::{self, Open, Reading};
use crate::document::{Entry, Node, Value, same_word};

pub struct Draft<'a> {
    pub id: String,
    pub position: Position,
    entries: Vec<Entry>,
    /// The file's own keys of the fields that were renamed.
    renamed: Vec<(&'static str, Written)>,
    settled: Settled<'a>,
    /// The paths of guesses among the fields that were taken out or named.
    guessed: Vec<String>,
    handling: Handling,
    spellings: Vec<Spelling>,
}

impl<'a> Draft<'a> {
    pub fn new(resource: &Resource, grounds: &'a Grounds) -> Self {
        let (id, position) = (resource.id.clone(), resource.properties.position.clone());
        let mut settled = Settled { grounds, assumptions: Vec::new(), guesses: BTreeSet::new() };
        let entries = settle(&resource.properties, &mut settled).entries().to_vec();
        let (handling, spellings) = (resource.handling.clone(), resource.spellings.clone());
        Self { id, position, entries, renamed: Vec::new(), settled, guessed: Vec::new(), handling, spellings }
    }

    /// Removes a field, and returns it unless it is null.
    pub fn take(&mut self, field: &str) -> Option<Entry> {
        self.take_as(field, field)
    }

    /// [`Self::take`], for a field that decides the model's value at `path`.
    pub fn take_as(&mut self, field: &str, path: &str) -> Option<Entry> {
        let index = self.entries.iter().position(|entry| same_word(&entry.key, field))?;
        let entry = self.entries.remove(index);
        self.guessed.extend(self.settled.grounds.doubts(&entry).then(|| path.to_owned()));
        Some(entry).filter(|entry| !entry.node.is_null())
    }

    pub fn take_text(&mut self, field: &str) -> Option<String> {
        self.take(field)?.node.sketch().map(str::to_owned)
    }

    /// Gives `field` the text or stand-in of `name`.
    pub fn name(&mut self, field: &str, name: &Node) {
        let node = name.with(Value::text(name.sketch().unwrap_or_default()));
        let given = self.take(field);
        self.guessed.extend(name.as_unknown().map(|_| field.to_owned()));
        let entry = match given {
            Some(entry) => Entry { node, ..entry },
            None => Entry { key: field.into(), position: self.position.clone(), node },
        };
        self.entries.push(entry);
    }

    /// For a field that the model calls something else.
    pub fn rename(&mut self, field: &str, to: &'static str) {
        if let Some(entry) = self.take_as(field, to) {
            self.renamed.push((to, written(&entry)));
            self.entries.push(Entry { key: to.into(), ..entry });
        }
    }

    /// Puts the fields of a block in its place.
    pub fn lift(&mut self, block: &str) {
        let block = self.take_as(block, "");
        self.entries.extend(block.iter().flat_map(|block| block.node.entries()).cloned());
    }

    /// Reads the fields into the model. Errors, warnings and assumptions go to `notes`.
    pub fn read<T: DeserializeOwned>(self, notes: &mut Vec<Diagnostic>) -> Option<Declared<T>> {
        let node = Node { value: Value::Map(self.entries.into()), position: self.position };
        let (reading, errors) = de::read_partly(&node);
        notes.extend(errors);
        let Reading { value, mut origin, ignored, open } = reading?;
        origin.fields.extend(self.renamed.into_iter().map(|(field, written)| (field.to_owned(), written)));
        origin.handling = self.handling;
        origin.guessed.extend(self.guessed.into_iter().chain(open.iter().map(|open| open.path.clone())));
        self.settled.mark(&node, &mut origin);
        respell(&mut origin, &self.spellings);
        let read: BTreeSet<_> = origin.fields.values().map(|field| Some(&field.position)).collect();
        notes.extend(self.settled.assumptions.into_iter().filter(|note| read.contains(&note.position.as_ref())));
        for ignored in &ignored {
            let Some(remark) = unmodelled::remark(&self.id, ignored) else { continue };
            let meant = ignored.nearest.as_ref().filter(|_| remark.is_error());
            origin.guessed.extend(meant.map(|meant| path_of(&ignored.parent, meant)));
            notes.push(remark);
        }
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
