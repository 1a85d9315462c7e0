//! What tasks are worth, and where instances can be had.

use plimsoll_model::{Purchase, Rate, Resources, Seconds, Time};

use crate::{Instance, Kind, KindId, OfferId, Snapshot, ZoneId};

/// How long a pool that refused a launch, or took an instance back, is left alone.
const POOL_REST: Seconds = Seconds::minutes(3);
/// What a Spot pool that held the whole fleet would add to its price, for the risk of losing it all at once.
const SPOT_CROWDING_PERCENT: u64 = 100;

/// The price of each kind's share of the type that suits it best. An instance is well used if its tasks are worth its
/// price.
#[derive(Clone, Debug, Default)]
pub struct Values(Vec<Option<Rate>>);

impl Values {
    /// Values new kinds, and all of them if prices can have moved.
    pub fn update(&mut self, snapshot: &Snapshot, prices_moved: bool) {
        if prices_moved {
            self.0.clear();
        }
        self.0.extend(snapshot.kinds[self.0.len()..].iter().map(|kind| value_of(snapshot, kind)));
    }

    /// `None` for a kind that fits no type on sale.
    pub fn of(&self, kind: KindId) -> Option<Rate> {
        self.0[kind.0]
    }

    pub fn on(&self, instance: &Instance) -> Rate {
        instance.tasks.iter().filter(|task| !task.is_stopping).filter_map(|task| self.of(task.kind)).sum()
    }
}

pub fn value_of(snapshot: &Snapshot, kind: &Kind) -> Option<Rate> {
    let share = |rate: Rate, room: Resources| {
        let Resources { cpu, memory_mib, gpu, interfaces } = kind.size;
        let parts = [(cpu, room.cpu), (memory_mib, room.memory_mib), (gpu, room.gpu), (interfaces, room.interfaces)];
        let largest = parts.into_iter().map(|(needs, has)| rate.scaled(needs.into(), has.into())).max();
        largest.filter(|_| !kind.is_solitary()).unwrap_or(rate).max(Rate::from_nanos(1))
    };
    let holding = snapshot.offers.iter().enumerate().filter(|(_, offer)| kind.size.fits_in(offer.room));
    let shares = holding.filter_map(|(id, offer)| {
        let zones = offer.rates.iter().enumerate().filter(|(zone, _)| kind.allows(OfferId(id), ZoneId(*zone)));
        Some(share(zones.filter_map(|(_, rate)| *rate).min()?, offer.room))
    });
    shares.min()
}

/// When the first of the pools that are resting may be bought from again.
pub fn next_reopening(snapshot: &Snapshot) -> Option<Time> {
    snapshot.failures.values().map(|&failed| failed + POOL_REST).filter(|&at| at > snapshot.now).min()
}

/// The pools that may be bought from now, and how the fleet is spread over them.
pub struct Pools<'a> {
    snapshot: &'a Snapshot,
    /// Instances by offer, then by zone.
    held: Vec<u32>,
    by_zone: Vec<u32>,
}

impl<'a> Pools<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let zones = snapshot.zones.len();
        let mut pools = Self { snapshot, held: vec![0; snapshot.offers.len() * zones], by_zone: vec![0; zones] };
        snapshot.instances.iter().for_each(|instance| pools.take(instance.offer, instance.zone));
        pools
    }

    pub fn take(&mut self, offer: OfferId, zone: ZoneId) {
        self.held[offer.0 * self.by_zone.len() + zone.0] += 1;
        self.by_zone[zone.0] += 1;
    }

    pub fn in_zone(&self, zone: ZoneId) -> u32 {
        self.by_zone[zone.0]
    }

    /// The price to compare pools by; `None` for one that is not on sale or has just failed.
    pub fn price(&self, offer: OfferId, zone: ZoneId) -> Option<Rate> {
        let Snapshot { now, failures, purchase, .. } = self.snapshot;
        let rate = self.snapshot[offer].rates[zone.0]?;
        if failures.get(&(offer, zone)).is_some_and(|&failed| failed + POOL_REST > *now) {
            return None;
        }
        if *purchase != Purchase::Spot {
            return Some(rate);
        }
        let (held, fleet) = (self.held[offer.0 * self.by_zone.len() + zone.0], self.by_zone.iter().sum::<u32>());
        Some(rate + rate.scaled(SPOT_CROWDING_PERCENT * u64::from(held), 100 * u64::from(fleet + 1)))
    }
}
