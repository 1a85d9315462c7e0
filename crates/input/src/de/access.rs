//! Walks lists, maps and structures for serde.

use std::cell::OnceCell;
use std::iter::Enumerate;
use std::slice::Iter;

use plimsoll_model::{Unmodelled, nearest};
use serde::de::{DeserializeSeed, Error as _, IntoDeserializer, MapAccess, SeqAccess};

use super::error::{Error, Place};
use super::reader::Reader;
use super::{Ignored, Mode, join, spelled_like};
use crate::document::{Entry, Node, Value, same_word};

/// The field in which a resource keeps the keys that it has no other field for.
const UNMODELLED: &str = "unmodelled";

pub struct Items<'a, 'p> {
    reader: Reader<'a, 'p>,
    items: Enumerate<Iter<'a, Node>>,
}

impl<'a, 'p> Items<'a, 'p> {
    pub fn new(reader: Reader<'a, 'p>, items: &'a [Node]) -> Self {
        Self { reader, items: items.iter().enumerate() }
    }
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        for (index, item) in self.items.by_ref() {
            let path = join(self.reader.path, index);
            if self.reader.enter(item, &path, None) {
                return self.reader.child(item, &path, None).read(seed).map(Some);
            }
        }
        Ok(None)
    }
}

/// A map whose keys are data.
pub struct Pairs<'a, 'p> {
    reader: Reader<'a, 'p>,
    entries: Iter<'a, Entry>,
    current: Option<(&'a Entry, String)>,
}

impl<'a, 'p> Pairs<'a, 'p> {
    pub fn new(reader: Reader<'a, 'p>, entries: &'a [Entry]) -> Self {
        Self { reader, entries: entries.iter(), current: None }
    }
}

impl<'de> MapAccess<'de> for Pairs<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        for entry in self.entries.by_ref() {
            let path = join(self.reader.path, &entry.key);
            if self.reader.enter(&entry.node, &path, Some(entry)) {
                let key = Node { value: Value::Text(entry.key.clone()), position: entry.position.clone() };
                let key = Reader { key: "", ..self.reader.child(&key, &path, None) }.read(seed)?;
                self.current = Some((entry, path));
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (entry, path) = self.current.take().ok_or_else(|| Error::custom("a value has no key"))?;
        self.reader.child(&entry.node, &path, Some(entry)).read(seed)
    }
}

/// A map whose keys are the fields of a structure.
pub struct Fields<'a, 'p> {
    pairs: Pairs<'a, 'p>,
    all: &'a [Entry],
    fields: &'static [&'static str],
    /// The fields that no key names, once an unknown key has asked.
    absent: OnceCell<Vec<&'static str>>,
    /// Where this structure's ignored keys start, until they have been handed to its `unmodelled` field.
    ignored_from: Option<usize>,
    /// The required fields that are still to be given an empty value, and the path of the one whose turn it is.
    blanks: Vec<&'static str>,
    blank: Option<String>,
}

impl<'a, 'p> Fields<'a, 'p> {
    pub fn new(reader: Reader<'a, 'p>, all: &'a [Entry], fields: &'static [&'static str]) -> Self {
        let ignored_from = fields.contains(&UNMODELLED).then_some(reader.pass.ignored.len());
        let blank = reader.pass.blank;
        let blanks = fields
            .iter()
            .copied()
            .filter(|field| !blank.is_empty() && blank.contains(&join(reader.path, field)))
            .collect();
        Self { pairs: Pairs::new(reader, all), all, fields, absent: OnceCell::new(), ignored_from, blanks, blank: None }
    }

    fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.fields.iter().copied().filter(|field| *field != UNMODELLED)
    }

    /// An error about a key. Leaving out `path` gets past it.
    fn fault(entry: &Entry, path: String, error: Error) -> Error {
        let (key, sample) = Default::default();
        error.or_at(|| Place { path, key, sample, position: entry.position.clone() })
    }

    fn unknown_key(&mut self, entry: &Entry) -> Result<(), Error> {
        // With this key a JSON file tells an editor of its schema.
        if &*entry.key == "$schema" {
            return Ok(());
        }
        let is_absent = |field: &&str| !self.all.iter().any(|entry| same_word(&entry.key, field));
        let absent = self.absent.get_or_init(|| self.names().filter(is_absent).collect());
        let spelled: Vec<_> = absent.iter().map(|field| spelled_like(field, &entry.key)).collect();
        let nearest = nearest(&entry.key, spelled.iter().map(String::as_str)).map(str::to_owned);
        let parent = self.pairs.reader.path;
        if self.pairs.reader.pass.mode == Mode::Lenient {
            self.pairs.reader.pass.ignored.push(Ignored { parent: parent.to_owned(), entry: entry.clone(), nearest });
            return Ok(());
        }
        // Under the path of the field that was meant, so that the field is not reported as missing too.
        let meant = nearest.as_ref().and_then(|nearest| self.names().find(|field| same_word(field, nearest)));
        let path = join(parent, meant.unwrap_or(&entry.key));
        if self.pairs.reader.pass.faulty.contains(&path) {
            return Ok(());
        }
        let help = match nearest {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the keys here are {}", self.names().collect::<Vec<_>>().join(", ")),
        };
        Err(Self::fault(entry, path, Error::key(format!("unknown key `{}`", entry.key), help)))
    }

    /// The keys ignored within this structure, by their paths from it.
    fn unmodelled(&mut self, from: usize) -> Unmodelled {
        let Reader { path, pass, .. } = &mut self.pairs.reader;
        let fresh = pass.ignored.iter().enumerate().skip(from).filter(|(index, _)| pass.kept.insert(*index));
        fresh
            .filter(|(_, ignored)| !ignored.entry.node.is_null())
            .map(|(_, Ignored { parent, entry, .. })| {
                (join(parent[path.len()..].trim_start_matches('.'), &entry.key), entry.node.to_json())
            })
            .collect()
    }
}

impl<'de> MapAccess<'de> for Fields<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        while let Some(entry) = self.pairs.entries.next() {
            let Some(field) = self.names().find(|field| same_word(field, &entry.key)) else {
                self.unknown_key(entry)?;
                continue;
            };
            let path = join(self.pairs.reader.path, field);
            let earlier = self.pairs.reader.pass.origin.fields.get(&path).map(|written| written.key.clone());
            if !self.pairs.reader.enter(&entry.node, &path, Some(entry)) {
                continue;
            }
            if let Some(earlier) = earlier {
                let error = Error::key(format!("`{}` and `{earlier}` are the same key", entry.key), "keep one of them");
                return Err(Self::fault(entry, path, error));
            }
            self.pairs.current = Some((entry, path));
            return seed.deserialize(field.into_deserializer()).map(Some);
        }
        if let Some(field) = self.blanks.pop() {
            self.blank = Some(join(self.pairs.reader.path, field));
            return seed.deserialize(field.into_deserializer()).map(Some);
        }
        self.ignored_from.map(|_| seed.deserialize(UNMODELLED.into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        if let Some(path) = self.blank.take() {
            let nothing = self.pairs.reader.node.with(Value::Null);
            return self.pairs.reader.child(&nothing, &path, None).read(seed);
        }
        match self.ignored_from.take_if(|_| self.pairs.current.is_none()) {
            Some(from) => seed.deserialize(self.unmodelled(from)).map_err(Error::custom),
            None => self.pairs.next_value_seed(seed),
        }
    }
}
