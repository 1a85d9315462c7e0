//! Keeps the planner's snapshot of one provider up to date from views of its cluster. No I/O.

mod demand;
mod fleet;
mod market;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_catalog::Catalog;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Errors, ProviderName, Resources, Time, TypeName};
use plimsoll_planner::{InstanceKey, KindId, OfferId, Snapshot, ZoneId};

use self::demand::Sort;
use self::fleet::Tracked;
use self::market::Market;
use crate::view::{InstanceId, Tags, View};

/// Exempts a service or an instance, unless its value is `false`.
pub const EXEMPT_TAG: &str = "plimsoll:exempt";
/// A snapshot's kinds only grow, by one with each deployment.
const MOST_KINDS: usize = 10_000;

/// Its times count from 1970.
pub struct Mirror {
    snapshot: Snapshot,
    provider: ProviderName,
    market: Market,
    kinds: BTreeMap<Sort, KindId>,
    /// The kind of the task that stands for an instance's exemption.
    exemption: Option<KindId>,
    keys: BTreeMap<InstanceId, InstanceKey>,
    tracked: BTreeMap<InstanceKey, Tracked>,
    next_key: u32,
    /// Members of the group that are not the planner's to judge, such as those in another cluster.
    left_out: BTreeSet<InstanceId>,
    /// What the members that have been seen in this cluster were made from.
    known_to_join: BTreeSet<String>,
}

impl Mirror {
    /// `types` are those that may be bought; none means the group's own.
    pub fn new(
        view: &View,
        stack: &Stack,
        catalog: &Catalog,
        provider: &ProviderName,
        types: &[TypePattern],
    ) -> Result<Self, Errors> {
        let market = Market::new(stack, catalog, provider, types)?;
        let snapshot =
            Snapshot::empty(view.read_at, market.shelf.purchase(), market.shelf.zones.clone(), market.offers());
        let (kinds, exemption, keys, tracked, next_key, left_out, known_to_join) = Default::default();
        let provider = provider.clone();
        let mut mirror =
            Self { snapshot, provider, market, kinds, exemption, keys, tracked, next_key, left_out, known_to_join };
        mirror.refresh(view);
        Ok(mirror)
    }

    pub fn refresh(&mut self, view: &View) -> &Snapshot {
        self.snapshot.now = view.read_at.max(self.snapshot.now);
        if let Some(group) = view.group_of(&self.provider) {
            if self.market.learn(view, group) {
                self.reprice(view);
            }
            self.read_fleet(view, group);
            let left_out = self.left_out.len() as u32;
            self.snapshot.min_size = group.min_size.saturating_sub(left_out);
            self.snapshot.max_size = group.max_size.saturating_sub(left_out);
        }
        let settings =
            view.providers.get(&self.provider).and_then(|it| it.settings.auto_scaling_group_provider.as_ref());
        self.snapshot.target_percent = settings.map_or(100, |settings| settings.managed_scaling.target_capacity);
        self.read_queue(view);
        self.read_services(view);
        &self.snapshot
    }

    /// Takes new prices and settings. Returns false where the snapshot cannot go on, and a new mirror is needed.
    pub fn restock(
        &mut self,
        view: &View,
        stack: &Stack,
        catalog: &Catalog,
        types: &[TypePattern],
    ) -> Result<bool, Errors> {
        let market = Market::new(stack, catalog, &self.provider, types)?;
        let goes_on = self.snapshot.kinds.len() <= MOST_KINDS && self.market.replace_with(market);
        self.reprice(view);
        Ok(goes_on)
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn id(&self, key: InstanceKey) -> Option<&InstanceId> {
        Some(&self.tracked.get(&key)?.id)
    }

    pub fn key(&self, id: &InstanceId) -> Option<InstanceKey> {
        self.keys.get(id).copied()
    }

    pub fn is_exempt(&self, key: InstanceKey) -> bool {
        self.tracked.get(&key).is_some_and(|tracked| tracked.is_exempt)
    }

    pub fn can_steer(&self) -> bool {
        self.market.can_steer
    }

    /// Whether the group's types have to be narrowed to get this one.
    pub fn needs_steering(&self, name: &TypeName) -> bool {
        self.can_steer() && self.market.own_types() != std::slice::from_ref(name)
    }

    /// Whether a task is too large for one of the group's own types, so that managed scaling would leave it out.
    pub fn exceeds_own_types(&self, size: Resources) -> bool {
        let mut own = self.market.own_types().iter().filter_map(|name| self.market.shelf.position(name));
        own.any(|offer| !size.fits_in(self.snapshot.offers[offer].room))
    }

    /// Whether a type that may be bought would hold a task of this kind.
    pub fn is_servable(&self, kind: KindId) -> bool {
        let kind = &self.snapshot[kind];
        self.pools().any(|(offer, zone)| {
            let on_sale = &self.snapshot[offer];
            on_sale.rates[zone.0].is_some() && kind.size.fits_in(on_sale.room) && kind.allows(offer, zone)
        })
    }

    /// Has the planner buy from other pools for a while.
    pub fn note_failures(&mut self, now: Time, has_failed: impl Fn(OfferId, ZoneId) -> bool) {
        let failed = self.pools().filter(|&(offer, zone)| has_failed(offer, zone));
        self.snapshot.failures.extend(failed.map(|pool| (pool, now)));
    }

    fn pools(&self) -> impl Iterator<Item = (OfferId, ZoneId)> + use<> {
        let zones = self.snapshot.zones.len();
        (0..self.snapshot.offers.len())
            .flat_map(move |offer| (0..zones).map(move |zone| (OfferId(offer), ZoneId(zone))))
    }

    fn reprice(&mut self, view: &View) {
        (self.snapshot.offers, self.snapshot.purchase) = (self.market.offers(), self.market.shelf.purchase());
        self.review_kinds(view);
    }
}

pub fn is_exempt(tags: &Tags) -> bool {
    tags.get(EXEMPT_TAG).is_some_and(|value| !value.trim().eq_ignore_ascii_case("false"))
}
