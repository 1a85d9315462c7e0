//! Choosing what to buy: again and again, the instance whose load is worth most for its price.

use std::collections::BTreeMap;

use plimsoll_model::{Purchase, Rate};

use super::demand::{Demand, Load};
use super::market::Pools;
use crate::bin::Bin;
use crate::{Action, OfferId, ServiceKey, Snapshot, ZoneId};

/// In thousandths of an instance's price; see [`size_handicap`].
const DOUBLING_HANDICAP: u32 = 70;
const INSTANCES_PER_HANDICAP: u32 = 10;

/// How many tasks each service has in each zone.
#[derive(Clone, Debug)]
pub struct Spread {
    zones: usize,
    counts: Vec<u32>,
}

impl Spread {
    pub fn of(snapshot: &Snapshot) -> Self {
        let zones = snapshot.zones.len();
        let mut spread = Self { zones, counts: vec![0; snapshot.services.len() * zones] };
        for instance in snapshot.instances.iter().filter(|_| !snapshot.services.is_empty()) {
            let services =
                instance.tasks.iter().filter(|task| !task.is_stopping).filter_map(|t| snapshot[t.kind].service);
            services.for_each(|service| *spread.at(service, instance.zone) += 1);
        }
        spread
    }

    pub fn at(&mut self, service: ServiceKey, zone: ZoneId) -> &mut u32 {
        &mut self.counts[service.0 * self.zones + zone.0]
    }

    pub fn by_zone(&self, service: ServiceKey) -> &[u32] {
        &self.counts[service.0 * self.zones..][..self.zones]
    }

    pub fn zones_used(&self, service: ServiceKey) -> usize {
        self.by_zone(service).iter().filter(|&&count| count > 0).count()
    }
}

pub struct Buyer<'a> {
    pub snapshot: &'a Snapshot,
    pub pools: Pools<'a>,
    pub spread: Spread,
}

/// Instances to launch, in the order in which they were filled.
#[derive(Clone, Debug, Default)]
pub struct Order(pub Vec<(OfferId, ZoneId)>);

impl Order {
    pub fn rate(&self, snapshot: &Snapshot) -> Rate {
        self.0.iter().filter_map(|&(offer, zone)| snapshot[offer].rates[zone.0]).sum()
    }

    /// One launch for each pool.
    pub fn launches(&self) -> impl Iterator<Item = Action> {
        let mut pools = BTreeMap::new();
        for (position, pool) in self.0.iter().enumerate() {
            pools.entry(pool).or_insert((position, 0)).1 += 1;
        }
        let mut pools = Vec::from_iter(pools);
        pools.sort_by_key(|(_, (first, _))| *first);
        pools.into_iter().map(|(&(offer, zone), (_, count))| Action::Launch { offer, zone, count })
    }
}

impl<'a> Buyer<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, pools: Pools::new(snapshot), spread: Spread::of(snapshot) }
    }

    /// Buys at most `most` instances, and leaves in `demand` what they do not hold.
    pub fn buy(&mut self, demand: &mut Demand<'_>, most: u32) -> Order {
        let mut order = Order::default();
        while order.0.len() < most as usize
            && let Some((offer, load)) = self.best_buy(demand)
        {
            // Each Spot Instance makes its pool less attractive, so the choice is made afresh more often.
            let batch = if self.snapshot.purchase == Purchase::Spot { 1 + order.0.len() as u32 / 8 } else { u32::MAX };
            let times = demand.repeats(&load).min(batch).min(most - order.0.len() as u32);
            for _ in 0..times {
                let Some(zone) = self.best_zone(offer, demand, &load) else { return order };
                for (service, count) in self.spread_services(demand, &load).collect::<Vec<_>>() {
                    *self.spread.at(service, zone) += count;
                }
                self.pools.take(offer, zone);
                demand.take(&load, 1);
                order.0.push((offer, zone));
            }
        }
        order
    }

    fn best_buy(&self, demand: &Demand<'_>) -> Option<(OfferId, Load)> {
        let zones_differ = demand.needs.iter().any(|need| !need.kind.barred_zones.is_empty());
        let mut best: Option<(i64, OfferId, Load)> = None;
        let scale = demand.count().max(self.snapshot.instances.len() as u32);
        for offer in (0..self.snapshot.offers.len()).map(OfferId) {
            let priced = || self.zones().filter_map(|zone| Some((self.pools.price(offer, zone)?, zone)));
            let cheapest = priced().min();
            for (price, zone) in priced().filter(|&pool| zones_differ || Some(pool) == cheapest) {
                let load = demand.load(self.snapshot, &mut Bin::empty(self.snapshot, offer, zone));
                if load.tasks == 0 || self.is_all_of_a_service(demand, &load) {
                    continue;
                }
                let handicap = 1000 + size_handicap(demand, &load, scale);
                let score = load.value.scaled(1_000_000_000, (price.nanos() * handicap / 1000) as u64).nanos();
                if best.as_ref().is_none_or(|(most, ..)| score > *most) {
                    best = Some((score, offer, load));
                }
            }
        }
        let (_, offer, load) = best.or_else(|| self.best_regardless_of_zones(demand))?;
        Some((offer, load))
    }

    /// Every type holds the whole of some spread service, so half of that service is bought for at a time.
    fn best_regardless_of_zones(&self, demand: &Demand<'_>) -> Option<(i64, OfferId, Load)> {
        let mut half = demand.clone();
        half.needs.iter_mut().for_each(|need| need.count = need.count.div_ceil(2));
        let (offer, load) = (half.count() < demand.count()).then(|| self.best_buy(&half))??;
        Some((0, offer, load))
    }

    /// Whether the load would put a service that spreads over zones on one instance, where there is another zone.
    fn is_all_of_a_service(&self, demand: &Demand<'_>, load: &Load) -> bool {
        self.snapshot.zones.len() > 1
            && self
                .spread_services(demand, load)
                .any(|(service, count)| count > 1 && count >= self.snapshot[service].desired)
    }

    /// The cheapest zone; of equals, the one with fewest of the load's spread services, and then with fewest instances.
    fn best_zone(&self, offer: OfferId, demand: &Demand<'_>, load: &Load) -> Option<ZoneId> {
        let allows = |zone: ZoneId| load.parts.iter().all(|&(at, _)| demand.needs[at].kind.allows(offer, zone));
        let ranked = self.zones().filter(|&zone| allows(zone)).filter_map(|zone| {
            let (mut crowding, mut confines) = (0, false);
            for (service, count) in self.spread_services(demand, load) {
                let there = self.spread.by_zone(service)[zone.0];
                crowding += there * count;
                confines |= there > 0 && self.spread.zones_used(service) == 1;
            }
            Some((confines, self.pools.price(offer, zone)?, crowding, self.pools.in_zone(zone), zone))
        });
        ranked.min().map(|(.., zone)| zone)
    }

    fn spread_services(&self, demand: &Demand<'_>, load: &Load) -> impl Iterator<Item = (ServiceKey, u32)> {
        let services = load.parts.iter().filter_map(|&(at, count)| Some((demand.needs[at].kind.service?, count)));
        services.filter(|&(service, _)| self.snapshot[service].spreads_over_zones())
    }

    fn zones(&self) -> impl Iterator<Item = ZoneId> + use<> {
        (0..self.snapshot.zones.len()).map(ZoneId)
    }
}

/// What to add to an instance's price, in thousandths, for the number of tasks that it would hold.
///
/// Standalone tasks cannot be moved, so their instance lives as long as the last of them, and each doubling has to pay
/// its way. Against that, a large fleet of tiny instances could not be removed within Auto Scaling's call rate.
fn size_handicap(demand: &Demand<'_>, load: &Load, scale: u32) -> i64 {
    let is_standalone = load.parts.iter().any(|&(at, _)| demand.needs[at].kind.service.is_none());
    let doublings = if is_standalone { load.tasks.ilog2() } else { 0 };
    i64::from(DOUBLING_HANDICAP * doublings + scale / load.tasks / INSTANCES_PER_HANDICAP)
}
