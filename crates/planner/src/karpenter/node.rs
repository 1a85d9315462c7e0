//! An instance that is only planned. It has no type yet, but the set of types that could still hold its tasks.

use plimsoll_model::{CPU_UNITS_PER_VCPU, Rate, Resources, Seconds, Time};

use super::spread::Zones;
use crate::{Kind, KindId, OfferId, Snapshot, ZoneId};

const POOL_AVOIDED_FOR: Seconds = Seconds::minutes(3);

/// What can be bought at this moment.
pub struct Market<'a> {
    pub snapshot: &'a Snapshot,
    /// For each offer, where it has a price and has not just failed.
    available: Vec<Zones>,
    max_cpu: u32,
}

#[derive(Clone, Debug)]
pub struct Node {
    types: Vec<OfferId>,
    pub zones: Zones,
    pub tasks: u32,
    load: Resources,
    solitary: Vec<KindId>,
}

/// One type in one zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pool {
    pub rate: Rate,
    pub offer: OfferId,
    pub zone: ZoneId,
}

impl<'a> Market<'a> {
    pub fn new(snapshot: &'a Snapshot, max_vcpus: Option<u32>) -> Self {
        let has_failed = |pool| snapshot.failures.get(&pool).is_some_and(|&at| snapshot.now < at + POOL_AVOIDED_FOR);
        let available = snapshot.offers.iter().enumerate().map(|(position, offer)| {
            let priced = offer.rates.iter().enumerate().filter_map(|(zone, rate)| rate.map(|_| ZoneId(zone)));
            priced.filter(|&zone| !has_failed((OfferId(position), zone))).collect()
        });
        let max_cpu = max_vcpus.map_or(u32::MAX, |vcpus| vcpus.saturating_mul(CPU_UNITS_PER_VCPU));
        Self { snapshot, available: available.collect(), max_cpu }
    }

    /// When the next pool that is being avoided can be tried again.
    pub fn reopens_at(&self) -> Option<Time> {
        self.snapshot.failures.values().map(|&at| at + POOL_AVOIDED_FOR).filter(|&at| at > self.snapshot.now).min()
    }

    /// A node for a first task. The cap on size gives way where it must, as with a second node pool of lower weight.
    pub fn open(&self, id: KindId, zones: Zones) -> Option<Node> {
        let kind = &self.snapshot[id];
        let offers = (0..self.snapshot.offers.len()).map(OfferId);
        let mut types: Vec<_> = offers.filter(|&offer| self.holds(offer, kind.size, kind, zones)).collect();
        let is_within_cap = |offer: &OfferId| self.snapshot[*offer].room.cpu <= self.max_cpu;
        if types.iter().any(is_within_cap) {
            types.retain(is_within_cap);
        }
        let zones = types.iter().fold(Zones::NONE, |all, offer| all | self.available[offer.0]) & zones;
        (!types.is_empty()).then_some(Node { types, zones, tasks: 0, load: Resources::ZERO, solitary: Vec::new() })
    }

    fn holds(&self, offer: OfferId, load: Resources, kind: &Kind, zones: Zones) -> bool {
        load.fits_in(self.snapshot[offer].room)
            && self.available[offer.0] & zones != Zones::NONE
            && kind.barred_offers.binary_search(&offer).is_err()
    }
}

impl Node {
    /// Adds a task if some type still holds them all in one of `zones`. Price plays no part.
    pub fn try_add(&mut self, market: &Market<'_>, id: KindId, zones: Zones) -> bool {
        let kind = &market.snapshot[id];
        let (load, zones) = (self.load + kind.size, self.zones & zones);
        let clashes = |&other: &KindId| other == id || kind.shares_a_port_with(&market.snapshot[other]);
        let holds = |&offer: &OfferId| market.holds(offer, load, kind, zones);
        if zones == Zones::NONE || self.solitary.iter().any(clashes) || !self.types.iter().any(holds) {
            return false;
        }
        self.types.retain(holds);
        self.solitary.extend(kind.is_solitary().then_some(id));
        (self.load, self.zones, self.tasks) = (load, zones, self.tasks + 1);
        true
    }

    pub fn could_be(&self, offer: OfferId) -> bool {
        self.types.contains(&offer)
    }

    /// The cheapest pool, with GPU and metal types only where nothing else will do. Karpenter cuts its list to the 60
    /// cheapest types, which leaves this choice as it is.
    pub fn cheapest(&self, market: &Market<'_>, is_affordable: impl Fn(Rate) -> bool) -> Option<Pool> {
        let pools = self.types.iter().flat_map(|&offer| {
            let zones = (self.zones & market.available[offer.0]).iter();
            zones.filter_map(move |zone| Some(Pool { rate: market.snapshot[offer].rates[zone.0]?, offer, zone }))
        });
        pools.filter(|pool| is_affordable(pool.rate)).min_by_key(|&pool| {
            let offer = &market.snapshot[pool.offer];
            (offer.room.gpu > 0 || offer.instance_type.as_str().contains(".metal"), pool)
        })
    }
}
