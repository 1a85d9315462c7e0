//! What AWS keeps and returns that has no bearing on capacity: tags, tokens, histories, requests as they were accepted.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;
use std::ops::Bound;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Records of one kind, in the order of their keys. Its name and the JSON of `T` are part of the stored format.
pub struct Shelf<T>(&'static str, PhantomData<T>);

impl<T> Shelf<T> {
    pub const fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

/// Each record is held as the JSON that is stored.
#[derive(Clone, Default)]
pub struct Records {
    shelves: BTreeMap<String, BTreeMap<String, String>>,
    changed: BTreeSet<(&'static str, String)>,
}

impl Records {
    pub fn get<T: DeserializeOwned>(&self, shelf: &Shelf<T>, key: &str) -> Option<T> {
        self.shelves.get(shelf.0)?.get(key).map(|json| parse(json))
    }

    /// The records whose keys begin with `prefix`.
    pub fn under<'a, T: DeserializeOwned>(
        &'a self,
        shelf: &Shelf<T>,
        prefix: &str,
    ) -> impl DoubleEndedIterator<Item = (&'a str, T)> + use<'a, T> {
        let end = format!("{prefix}{}", char::MAX);
        self.between(shelf, Bound::Included(prefix), Bound::Included(&end))
    }

    /// Only the records that are taken from the iterator are parsed. Empty if the bounds cross.
    pub fn between<'a, T: DeserializeOwned>(
        &'a self,
        shelf: &Shelf<T>,
        from: Bound<&str>,
        to: Bound<&str>,
    ) -> impl DoubleEndedIterator<Item = (&'a str, T)> + use<'a, T> {
        let is_in_order = match (from, to) {
            (Bound::Excluded(from), Bound::Excluded(to)) => from < to,
            (Bound::Included(from) | Bound::Excluded(from), Bound::Included(to) | Bound::Excluded(to)) => from <= to,
            _ => true,
        };
        let records = self.shelves.get(shelf.0).filter(|_| is_in_order).map(|it| it.range::<str, _>((from, to)));
        records.into_iter().flatten().map(|(key, json)| (key.as_str(), parse(json)))
    }

    pub fn put<T: Serialize>(&mut self, shelf: &Shelf<T>, key: &str, record: &T) {
        let json = serde_json::to_string(record).expect("a record has only strings for keys");
        self.restore(shelf.0, key.to_owned(), json);
        self.changed.insert((shelf.0, key.to_owned()));
    }

    pub fn remove<T: DeserializeOwned>(&mut self, shelf: &Shelf<T>, key: &str) -> Option<T> {
        let json = self.shelves.get_mut(shelf.0)?.remove(key)?;
        self.changed.insert((shelf.0, key.to_owned()));
        Some(parse(&json))
    }

    /// Takes back a record that was stored.
    pub fn restore(&mut self, shelf: &str, key: String, json: String) {
        self.shelves.entry(shelf.to_owned()).or_default().insert(key, json);
    }

    /// The shelf, key and JSON of every record.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.shelves.iter().flat_map(|(shelf, records)| {
            records.iter().map(move |(key, json)| (shelf.as_str(), key.as_str(), json.as_str()))
        })
    }

    pub fn forget_changes(&mut self) {
        self.changed.clear();
    }

    /// The shelf, key and JSON of each record changed since the last call. A removed one has no JSON.
    pub fn take_changed(&mut self) -> impl Iterator<Item = (&'static str, String, Option<&str>)> {
        std::mem::take(&mut self.changed).into_iter().map(|(shelf, key)| {
            let json = self.shelves.get(shelf).and_then(|records| records.get(&key));
            (shelf, key, json.map(String::as_str))
        })
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("a shelf holds records of its own type only")
}
