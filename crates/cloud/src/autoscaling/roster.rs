//! A group's instances, counted and ordered so that no decision has to pass over them all.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Purchase, Seconds, Time, TypeName, Zone};
use serde::{Deserialize, Serialize};

use super::{Lifecycle, Member, Replacement};
use crate::ec2::{InstanceId, TemplateVersion};

/// What instances must share for a group to tell them apart by their age alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Class {
    pub purchase: Purchase,
    pub weight: u32,
    pub template: TemplateVersion,
    pub zone: Zone,
    pub instance_type: TypeName,
}

/// The instances of one class that the group is free to terminate.
#[derive(Clone, Debug, Default)]
pub(super) struct Candidates {
    by_launch: BTreeSet<(Time, InstanceId)>,
    /// By the second of the hour at which they were launched.
    by_phase: BTreeSet<(u64, Time, InstanceId)>,
}

impl Candidates {
    pub fn oldest(&self) -> Option<(Time, InstanceId)> {
        self.by_launch.first().copied()
    }

    pub fn newest(&self) -> Option<(Time, InstanceId)> {
        self.by_launch.last().copied()
    }

    pub fn closest_to_next_hour(&self, now: Time) -> Option<(Time, InstanceId)> {
        let mut later = self.by_phase.range((phase(now) + 1, Time::ZERO, InstanceId(0))..);
        later.next().or(self.by_phase.first()).map(|&(_, launched, id)| (launched, id))
    }
}

fn phase(time: Time) -> u64 {
    time.0 % Seconds::HOUR.0
}

/// *Staying* instances are the pending and in-service ones that are not being replaced.
#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    pub all: BTreeSet<InstanceId>,
    pub pending: u32,
    pub in_service: u32,
    pub units: u32,
    pub in_service_units: u32,
    pub staying_in_service_units: u32,
    staying_on_demand: u32,
    staying_spot: u32,
    pub staying_by_zone: BTreeMap<Zone, u32>,
    staying_by_spot_pool: BTreeMap<(Zone, TypeName), u32>,
    pub candidates: BTreeMap<Class, Candidates>,
    /// Being replaced, and free to go once they have been. A refresh retires its own.
    pub replaced: BTreeSet<InstanceId>,
    /// Staying, though EC2 has warned of an interruption.
    pub at_risk: BTreeSet<InstanceId>,
    pub unhealthy: BTreeSet<InstanceId>,
    /// In the warm pool or on their way there.
    pub warm: BTreeSet<InstanceId>,
    pub warm_by_zone: BTreeMap<Zone, u32>,
    /// Those of them that have finished warming.
    pub ready: BTreeSet<(Zone, InstanceId)>,
}

impl Roster {
    pub fn add(&mut self, id: InstanceId, member: &Member) {
        self.count(id, member, true);
    }

    pub fn remove(&mut self, id: InstanceId, member: &Member) {
        self.count(id, member, false);
    }

    pub fn staying(&self) -> u32 {
        self.staying_on_demand + self.staying_spot
    }

    pub fn staying_of(&self, purchase: Purchase) -> u32 {
        if purchase == Purchase::Spot { self.staying_spot } else { self.staying_on_demand }
    }

    pub fn staying_in(&self, zone: &Zone) -> u32 {
        self.staying_by_zone.get(zone).copied().unwrap_or(0)
    }

    pub fn staying_in_spot_pool(&self, zone: &Zone, instance_type: &TypeName) -> u32 {
        self.staying_by_spot_pool.get(&(zone.clone(), instance_type.clone())).copied().unwrap_or(0)
    }

    fn count(&mut self, id: InstanceId, member: &Member, is_added: bool) {
        let Class { purchase, weight, zone, instance_type, .. } = &member.class;
        let tally = |total: &mut u32, amount: u32| *total = if is_added { *total + amount } else { *total - amount };
        list(&mut self.all, id, is_added);
        if !member.is_healthy {
            list(&mut self.unhealthy, id, is_added);
        }
        if member.lifecycle.is_warm() || member.is_returning {
            list(&mut self.warm, id, is_added);
            tally(self.warm_by_zone.entry(zone.clone()).or_default(), 1);
        }
        match member.lifecycle {
            Lifecycle::Pending | Lifecycle::PendingWait => tally(&mut self.pending, 1),
            Lifecycle::InService => {
                tally(&mut self.in_service, 1);
                tally(&mut self.in_service_units, *weight);
            }
            Lifecycle::Warmed => return list(&mut self.ready, (zone.clone(), id), is_added),
            Lifecycle::TerminatingWait | Lifecycle::WarmedPending | Lifecycle::WarmedPendingWait => return,
        }
        tally(&mut self.units, *weight);
        let is_free = member.lifecycle == Lifecycle::InService && !member.is_protected;
        if let Some(why) = member.replacement {
            if is_free && why != Replacement::Refresh {
                list(&mut self.replaced, id, is_added);
            }
            return;
        }
        tally(self.staying_by_zone.entry(zone.clone()).or_default(), *weight);
        if *purchase == Purchase::Spot {
            tally(&mut self.staying_spot, *weight);
            tally(self.staying_by_spot_pool.entry((zone.clone(), instance_type.clone())).or_default(), *weight);
        } else {
            tally(&mut self.staying_on_demand, *weight);
        }
        if member.is_at_risk {
            list(&mut self.at_risk, id, is_added);
        }
        if member.lifecycle == Lifecycle::InService {
            tally(&mut self.staying_in_service_units, *weight);
        }
        if is_free {
            self.count_candidate(id, member, is_added);
        }
    }

    fn count_candidate(&mut self, id: InstanceId, member: &Member, is_added: bool) {
        let candidates = self.candidates.entry(member.class.clone()).or_default();
        list(&mut candidates.by_launch, (member.launched, id), is_added);
        list(&mut candidates.by_phase, (phase(member.launched), member.launched, id), is_added);
        if candidates.by_launch.is_empty() {
            self.candidates.remove(&member.class);
        }
    }
}

fn list<T: Ord>(set: &mut BTreeSet<T>, entry: T, is_added: bool) {
    if is_added {
        set.insert(entry);
    } else {
        set.remove(&entry);
    }
}
