//! Entities by id, with a record of which ones changed.

use std::ops::{Index, IndexMut};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::rows::{Extent, Report, RowError};

/// An id that a [`Table`] hands out, in sequence and never twice.
pub trait Id: Copy + Ord + std::fmt::Debug {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl $crate::table::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use ids;

/// Indexing with the id of a removed entity is a bug, and panics; ids from outside go through [`Table::get`].
#[derive(Clone, Debug)]
pub struct Table<I, T> {
    slots: Vec<Option<Box<T>>>,
    /// Each id once, however often it was touched; `is_changed` keeps it so.
    changed: Vec<I>,
    is_changed: Vec<bool>,
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self { slots: Vec::new(), changed: Vec::new(), is_changed: Vec::new() }
    }
}

impl<I: Id, T> Table<I, T> {
    /// The id that the next insertion will get.
    pub fn next_id(&self) -> I {
        I::from_index(self.slots.len())
    }

    pub fn insert(&mut self, entity: T) -> I {
        let id = self.next_id();
        self.put(id, entity);
        id
    }

    /// Stores an entity under an id that another table handed out.
    pub fn put(&mut self, id: I, entity: T) {
        self.grow_to(id.index() + 1);
        self.slots[id.index()] = Some(Box::new(entity));
        self.touch(id);
    }

    pub fn remove(&mut self, id: I) -> Option<T> {
        let entity = self.slots.get_mut(id.index())?.take()?;
        self.touch(id);
        Some(*entity)
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.slots.get(id.index())?.as_deref()
    }

    /// Borrowing an entity mutably counts as changing it.
    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.get(id)?;
        self.touch(id);
        self.slots[id.index()].as_deref_mut()
    }

    /// Every entity in id order. This passes over removed ones too, so steps keep sets of their own.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| Some((I::from_index(index), slot.as_deref()?)))
    }

    #[inline]
    fn grow_to(&mut self, next_id: usize) {
        if self.slots.len() < next_id {
            self.slots.resize_with(next_id, || None);
            self.is_changed.resize(next_id, false);
        }
    }

    /// Takes back an entity that was stored, which is no change.
    fn restore(&mut self, index: usize, entity: T) {
        self.grow_to(index + 1);
        self.slots[index] = Some(Box::new(entity));
    }

    #[inline]
    fn touch(&mut self, id: I) {
        if !std::mem::replace(&mut self.is_changed[id.index()], true) {
            self.changed.push(id);
        }
    }
}

impl<I: Id, T: Serialize + DeserializeOwned> Table<I, T> {
    pub(crate) fn report(&mut self, kind: &'static str, report: &mut Report) -> Result<(), RowError> {
        let mut ids = std::mem::take(&mut self.changed);
        ids.iter().for_each(|id| self.is_changed[id.index()] = false);
        if report.extent == Extent::All {
            ids = self.iter().map(|(id, _)| id).collect();
        } else if ids.is_empty() {
            return Ok(());
        }
        report.add(kind, None, Some(&self.slots.len()))?;
        ids.into_iter().try_for_each(|id| report.add(kind, Some(id.index() as u64), self.get(id)))
    }

    pub(crate) fn read_row(&mut self, key: Option<u64>, json: &str) -> Result<(), RowError> {
        match key.map(u32::try_from) {
            None => self.grow_to(serde_json::from_str::<u32>(json)? as usize),
            Some(index) => self.restore(index.map_err(|_| RowError::Unknown)? as usize, serde_json::from_str(json)?),
        }
        Ok(())
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, id: I) -> &T {
        self.get(id).unwrap_or_else(|| panic!("{id:?} is referred to but does not exist"))
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, id: I) -> &mut T {
        self.get_mut(id).unwrap_or_else(|| panic!("{id:?} is referred to but does not exist"))
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    next_id: usize,
    entities: Vec<(usize, T)>,
}

impl<I: Id, T: Serialize> Serialize for Table<I, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entities = self.iter().map(|(id, entity)| (id.index(), entity)).collect();
        Stored { next_id: self.slots.len(), entities }.serialize(serializer)
    }
}

impl<'de, I: Id, T: Deserialize<'de>> Deserialize<'de> for Table<I, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { next_id, entities } = Stored::deserialize(deserializer)?;
        let mut table = Self::default();
        table.grow_to(next_id);
        entities.into_iter().for_each(|(index, entity)| table.restore(index, entity));
        Ok(table)
    }
}
