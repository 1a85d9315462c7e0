//! From subnets to Availability Zones.

use std::collections::BTreeMap;

use plimsoll_model::{Diagnostic, Zone};

use super::Resource;
use super::assemble::{Assembler, ById};
use super::draft::items;
use crate::document::{Entry, Node, Value, same_word};

/// How many zones a list of subnets spans when not even its length is known.
pub const ASSUMED_SPAN: usize = 3;

#[derive(Default)]
pub struct Zones {
    /// The zone of each declared subnet that names one.
    subnets: ById<Node>,
    /// The zones assumed so far, by the subnet or zone that each stands for.
    assumed: BTreeMap<String, Zone>,
}

/// One item of a list of subnets or zones.
enum Place {
    Known(Zone),
    Open(String),
}

impl Assembler<'_> {
    pub fn subnet(&mut self, resource: &Resource) -> Option<()> {
        self.zones.subnets.insert(resource, resource.properties.field("availability_zone")?.clone());
        Some(())
    }

    /// The places in a list of zones or subnets; `None` if the list as a whole is unknown.
    fn places(&self, list: &Entry) -> Option<Vec<Place>> {
        let are_zones = same_word(&list.key, "availability_zones");
        let place = |name: &str, item: &Node| {
            let zone = if are_zones { Some(item) } else { self.zones.subnets.get(name, &item.position) };
            match zone.and_then(Node::as_str) {
                Some(zone) => Place::Known(if are_zones { name } else { zone }.into()),
                None => Place::Open(zone.and_then(Node::sketch).unwrap_or(name).to_owned()),
            }
        };
        let named = items(&list.node).iter().filter_map(|item| Some((item.sketch()?, item)));
        let names = named.flat_map(|(names, item)| names.split(',').map(move |name| (name.trim(), item)));
        let places = names.filter(|(name, _)| !name.is_empty()).map(|(name, item)| place(name, item));
        (!matches!(list.node.value, Value::Unknown(_))).then(|| places.collect())
    }

    /// The zones of `list`, if the files give all of them.
    pub fn known_zones(&self, list: &Entry) -> Option<Vec<Zone>> {
        let known = |place| if let Place::Known(zone) = place { Some(zone) } else { None };
        self.places(list)?.into_iter().map(known).collect::<Option<_>>().map(distinct)
    }

    /// The zones in which `id` launches. Each open place gets a zone of its own from `choices`.
    pub fn launch_zones(&mut self, id: &str, list: &Entry, choices: &[Zone]) -> Vec<Zone> {
        if let Some(zones) = self.known_zones(list) {
            return zones;
        }
        let zones = match self.places(list) {
            Some(places) => self.assign(&places, choices),
            None => choices.iter().take(ASSUMED_SPAN).cloned().collect(),
        };
        let message = format!("the zones of `{id}` are not in the stack: assumed {}", listed(&zones));
        self.note(Diagnostic::assumption(message).at(&list.position));
        zones
    }

    fn assign(&mut self, places: &[Place], choices: &[Zone]) -> Vec<Zone> {
        let settled = |place: &Place| match place {
            Place::Known(zone) => Some(zone.clone()),
            Place::Open(name) => self.zones.assumed.get(name).cloned(),
        };
        let mut zones: Vec<_> = places.iter().filter_map(settled).collect();
        // Groups with one subnet each are there to be in different zones.
        let first = if places.len() == 1 { self.zones.assumed.len() } else { 0 };
        for place in places {
            let mut free = choices.iter().cycle().skip(first).take(choices.len()).filter(|zone| !zones.contains(zone));
            if let Place::Open(name) = place
                && !self.zones.assumed.contains_key(name)
                && let Some(zone) = free.next()
            {
                self.zones.assumed.insert(name.clone(), zone.clone());
                zones.push(zone.clone());
            }
        }
        distinct(zones)
    }
}

fn distinct(mut zones: Vec<Zone>) -> Vec<Zone> {
    zones.sort();
    zones.dedup();
    zones
}

/// As in a sentence: `a, b and c`.
pub fn listed(zones: &[Zone]) -> String {
    match zones.iter().map(Zone::as_str).collect::<Vec<_>>().as_slice() {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        one => one.concat(),
    }
}
