//! Where a cloud's rows are kept, change by change.

use std::collections::BTreeMap;

use plimsoll_cloud::{Cloud, Extent, Row, State};

#[derive(Debug, Default, PartialEq)]
pub struct Disk(BTreeMap<(&'static str, Option<u64>), String>);

impl Disk {
    pub fn of(cloud: &mut Cloud) -> Self {
        let mut disk = Self::default();
        disk.write(cloud, Extent::All);
        disk
    }

    pub fn write(&mut self, cloud: &mut Cloud, extent: Extent) {
        for Row { kind, key, json } in cloud.take_rows(extent).unwrap() {
            match json {
                Some(json) => self.0.insert((kind, key), json),
                None => self.0.remove(&(kind, key)),
            };
        }
    }

    /// The cloud that these rows make, which must hold just what `original` does.
    pub fn restore(&self, original: &Cloud) -> Cloud {
        let mut state = State::default();
        self.0.iter().rev().for_each(|(&(kind, key), json)| state.read_row(kind, key, json).unwrap());
        let restored = Cloud::restore(original.catalog().clone(), state);
        assert_eq!(Self::of(&mut restored.clone()), Self::of(&mut original.clone()));
        restored
    }
}
