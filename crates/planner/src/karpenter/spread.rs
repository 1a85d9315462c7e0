//! Spread over zones, for the services that ask for it.
//!
//! Karpenter sends each task to a zone where its service has fewest. ECS does too, but takes any room that there is
//! rather than wait. Holding Karpenter to an even spread would have it buy instances that ECS then leaves empty, and
//! refuse most moves, so a task may go to a fuller zone once its service runs in two.

use std::ops::{BitAnd, BitOr};

use super::live_tasks;
use crate::{Instance, Kind, ServiceKey, Snapshot, ZoneId};

/// A set of zones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Zones(u64);

impl Zones {
    pub const NONE: Self = Self(0);

    pub fn only(zone: ZoneId) -> Self {
        Self(1_u64.unbounded_shl(zone.0 as u32))
    }

    pub fn allowed(snapshot: &Snapshot, kind: &Kind) -> Self {
        (0..snapshot.zones.len()).map(ZoneId).filter(|zone| !kind.barred_zones.contains(zone)).collect()
    }

    pub fn contains(self, zone: ZoneId) -> bool {
        self & Self::only(zone) != Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = ZoneId> {
        (0..(u64::BITS - self.0.leading_zeros()) as usize).map(ZoneId).filter(move |&zone| self.contains(zone))
    }
}

impl BitAnd for Zones {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Zones {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<ZoneId> for Zones {
    fn from_iter<I: IntoIterator<Item = ZoneId>>(zones: I) -> Self {
        zones.into_iter().map(Self::only).fold(Self::NONE, BitOr::bitor)
    }
}

/// How many tasks each service has in each zone.
#[derive(Clone, Debug)]
pub struct Census {
    zones: usize,
    counts: Vec<u32>,
}

impl Census {
    pub fn of<'a>(snapshot: &Snapshot, instances: impl Iterator<Item = &'a Instance>) -> Self {
        let zones = snapshot.zones.len();
        let mut census = Self { zones, counts: vec![0; zones * snapshot.services.len()] };
        for instance in instances.take_while(|_| !snapshot.services.is_empty()) {
            let services = live_tasks(instance).filter_map(|kind| snapshot[kind].service);
            services.for_each(|service| *census.count(service, instance.zone) += 1);
        }
        census
    }

    pub fn count(&mut self, service: ServiceKey, zone: ZoneId) -> &mut u32 {
        &mut self.counts[service.0 * self.zones + zone.0]
    }

    pub fn total(&self, service: ServiceKey) -> u32 {
        self.row(service).iter().sum()
    }

    /// Those of `allowed` where the service has fewest tasks.
    pub fn emptiest(&self, service: ServiceKey, allowed: Zones) -> Zones {
        let row = self.row(service);
        let fewest = allowed.iter().map(|zone| row[zone.0]).min();
        allowed.iter().filter(|zone| Some(row[zone.0]) == fewest).collect()
    }

    pub fn is_in_two_zones(&self, service: ServiceKey) -> bool {
        self.row(service).iter().filter(|&&count| count > 0).count() >= 2
    }

    fn row(&self, service: ServiceKey) -> &[u32] {
        &self.counts[service.0 * self.zones..][..self.zones]
    }
}
