//! Which resources an unknown reference may mean.

use std::collections::BTreeMap;

use super::address::{Address, Scope, Step};
use super::arguments::{Link, Need};
use super::configuration::Trail;
use crate::stack::Kind;
use crate::terraform::types::{Role, role};

/// Addresses of instances.
pub enum Choice {
    /// The references lead to these.
    Sure(Vec<String>),
    /// The only candidates.
    Likely(Vec<String>),
    Among(Vec<String>),
    None,
}

#[derive(Default)]
pub struct Index<'a> {
    /// The instances of each resource.
    instances: BTreeMap<Address<'a>, Vec<Address<'a>>>,
    /// Those with attributes that are not known yet, by their module and kind.
    changing: BTreeMap<(Kind, Scope<'a>), Vec<Address<'a>>>,
}

impl<'a> Index<'a> {
    pub fn add(&mut self, address: &Address<'a>, is_new: bool) {
        self.instances.entry(address.without_keys()).or_default().push(address.clone());
        if let Some(kind) = kind(address).filter(|_| is_new) {
            self.changing.entry((kind, address.scope.clone())).or_default().push(address.clone());
        }
    }

    pub fn instances<'s>(&'s self, of: &'s Address<'a>) -> impl Iterator<Item = &'s Address<'a>> {
        self.instances.get(&of.without_keys()).into_iter().flatten().filter(|instance| of.covers(instance))
    }

    pub fn choose(
        &self,
        from: &Address<'a>,
        link: Link,
        trail: &Trail<'a>,
        inputs: impl FnOnce() -> Trail<'a>,
    ) -> Choice {
        let reached = self.reached(trail, link);
        if link.need == Need::Several {
            return match (reached.is_empty(), trail.is_keyed) {
                (false, true) => narrowed(from, reached, Choice::Likely),
                (false, false) => Choice::Sure(texts(&reached)),
                (true, _) if trail.is_broken => self.several(link, &inputs()),
                (true, _) => Choice::None,
            };
        }
        if let [only] = reached[..] {
            return Choice::Sure(vec![only.to_string()]);
        }
        if !reached.is_empty() {
            return narrowed(from, reached, Choice::Among);
        }
        if !trail.is_broken {
            return Choice::None;
        }
        let mut found = self.new_within(Some(&from.scope), link);
        if found.is_empty() {
            let inputs = inputs();
            found = self.reached(&inputs, link);
        }
        if found.is_empty() {
            found = self.new_within(None, link);
        }
        match found[..] {
            [] => Choice::None,
            [only] => Choice::Likely(vec![only.to_string()]),
            _ => match narrowed(from, found, Choice::Among) {
                Choice::Among(_) if link.need == Need::Helpful => Choice::None,
                choice => choice,
            },
        }
    }

    fn several(&self, link: Link, inputs: &Trail<'a>) -> Choice {
        let (handed, all) = (self.reached(inputs, link), self.new_within(None, link));
        match link.kinds {
            // Zones are assumed, with a remark, if subnets are not known.
            [Kind::Subnet] if handed.is_empty() => Choice::None,
            [Kind::Subnet] => Choice::Likely(texts(&handed)),
            _ if all.is_empty() => Choice::None,
            _ => Choice::Among(texts(&all)),
        }
    }

    /// The instances at the end of `trail`, of the first of the link's kinds that it has.
    fn reached(&self, trail: &Trail<'a>, link: Link) -> Vec<&Address<'a>> {
        let of_kind = |wanted: &Kind| {
            let resources = trail.resources.iter().filter(|resource| kind(resource) == Some(*wanted));
            let instances =
                resources.filter_map(|resource| Some((resource, self.instances.get(&resource.without_keys())?)));
            let mut found: Vec<_> =
                instances.flat_map(|(resource, all)| all.iter().filter(|one| resource.covers(one))).collect();
            found.sort();
            found.dedup();
            found
        };
        first_or_all(link, of_kind)
    }

    /// The new instances in one module, or else in all.
    fn new_within(&self, scope: Option<&[Step<'a>]>, link: Link) -> Vec<&Address<'a>> {
        first_or_all(link, |&kind| {
            let from_here = self.changing.range((kind, scope.unwrap_or_default().to_vec())..);
            let within =
                from_here.take_while(|((other, inner), _)| *other == kind && scope.is_none_or(|scope| inner == scope));
            within.flat_map(|(_, instances)| instances).collect()
        })
    }
}

/// A list may mix the kinds of its link. One reference means the first that there is.
fn first_or_all<T>(link: Link, of_kind: impl Fn(&Kind) -> Vec<T>) -> Vec<T> {
    let mut found = link.kinds.iter().map(of_kind);
    match link.need {
        Need::Several => found.flatten().collect(),
        Need::Essential | Need::Helpful => found.find(|found| !found.is_empty()).unwrap_or_default(),
    }
}

/// The one candidate that has a key of `from`, if there is one. An index of 0 mostly says only that a resource exists.
fn narrowed(from: &Address, found: Vec<&Address>, otherwise: fn(Vec<String>) -> Choice) -> Choice {
    let mut keys: Vec<_> = from.keys().collect();
    keys.sort_by_key(|key| *key == "0");
    for key in keys {
        let keyed: Vec<_> = found.iter().copied().filter(|other| other.keys().any(|other| other == key)).collect();
        let are_siblings = found.iter().all(|other| {
            other.scope == from.scope
                && other.type_name == found[0].type_name
                && other.resource.name == found[0].resource.name
        });
        if keyed.len() == 1 && (key.starts_with('"') || are_siblings) {
            return Choice::Likely(texts(&keyed));
        }
    }
    otherwise(texts(&found))
}

fn kind(address: &Address) -> Option<Kind> {
    match role(address.type_name)? {
        Role::Whole(kind) if !address.is_data => Some(kind),
        _ => None,
    }
}

fn texts(addresses: &[&Address]) -> Vec<String> {
    addresses.iter().map(ToString::to_string).collect()
}
