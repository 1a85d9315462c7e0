//! The baseline: Karpenter's provisioning and consolidation as of August 2026, re-implemented for ECS's scheduler.
//!
//! Where ECS forces a difference:
//! - A batch is whatever waits at a tick. Karpenter's lasts 1 to 10 s, and a tick is 5 s.
//! - An instance cannot be barred to new tasks without draining it, so it stays open until its replacement is ready.
//! - Spread over zones is a preference that ECS drops when it must; see `spread`.
//! - A launch names one pool, the cheapest of those that Karpenter would offer to EC2 Fleet.

mod consolidate;
mod moves;
mod node;
mod provision;
mod schedule;
mod spread;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::planner::KarpenterSettings;
use plimsoll_model::{Seconds, Time};

use self::consolidate::Command;
use self::moves::Underway;
use crate::{Action, Controller, Instance, InstanceKey, Kept, KindId, Plan, Reason, Snapshot, Status};

const REGISTRATION_TIMEOUT: Seconds = Seconds::minutes(15);

#[derive(Clone, Debug, Default)]
pub struct Karpenter {
    settings: KarpenterSettings,
    /// Until when each is promised to tasks that wait.
    nominated: BTreeMap<InstanceKey, Time>,
    /// Until when each is left alone, after a move that stuck.
    resting: BTreeMap<InstanceKey, Time>,
    /// A move that was found, and when it is to be checked again.
    validating: Option<(Command, Time)>,
    underway: Vec<Underway>,
    next_round: Time,
    /// What has been reported, so that it is reported once.
    misfits: BTreeSet<KindId>,
    is_at_maximum: bool,
}

impl Karpenter {
    pub fn new(settings: KarpenterSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Whether a move that has begun takes it away.
    fn is_marked(&self, key: InstanceKey) -> bool {
        self.underway.iter().any(|underway| underway.leaving.contains(&key))
    }

    /// Whether tasks may be planned onto it.
    fn is_staying(&self, instance: &Instance) -> bool {
        matches!(instance.status, Status::Starting | Status::Active)
            && !instance.has_warning
            && !self.is_marked(instance.key)
    }
}

impl Controller for Karpenter {
    fn plan(&mut self, snapshot: &Snapshot) -> Plan {
        let mut plan = Plan::default();
        discard_lost(snapshot, &mut plan);
        self.advance_moves(snapshot, &mut plan);
        self.provision(snapshot, &mut plan);
        self.consolidate(snapshot, &mut plan);
        plan
    }

    fn why_kept(&self, snapshot: &Snapshot, key: InstanceKey) -> Option<Kept> {
        let instance = snapshot.instance(key)?;
        let eligible = self.eligible_at(instance);
        Some(match instance.status {
            Status::Starting => Kept::Starting,
            Status::Leaving => Kept::Leaving,
            _ if self.is_marked(key) || instance.has_warning => Kept::Emptying,
            Status::Draining => Kept::DrainedByOthers,
            Status::Active => match snapshot.hold_on(instance) {
                Some(by) => Kept::Held { by },
                None if size(snapshot) <= snapshot.min_size => Kept::AtMinimum,
                None if instance.tasks.is_empty() => Kept::Idle { until_s: eligible.max(snapshot.now) },
                None if eligible > snapshot.now => Kept::TooYoung { until_s: eligible },
                None => Kept::WorthKeeping { used_percent: snapshot.used_percent(instance) },
            },
        })
    }
}

/// Gives up the instances that EC2 is taking back, and those that never joined the cluster.
fn discard_lost(snapshot: &Snapshot, plan: &mut Plan) {
    for instance in snapshot.instances.iter().filter(|instance| instance.status != Status::Leaving) {
        if instance.has_warning {
            plan.push(Action::Abandon(instance.key), Reason::SpotWarning);
        } else if instance.status == Status::Starting {
            match snapshot.now - instance.launched {
                after_s if after_s < REGISTRATION_TIMEOUT => plan.wake_by(instance.launched + REGISTRATION_TIMEOUT),
                after_s => plan.push(Action::Remove(instance.key), Reason::NeverRegistered { after_s }),
            }
        }
    }
}

/// What the group's bounds apply to.
fn size(snapshot: &Snapshot) -> u32 {
    snapshot.instances.iter().filter(|instance| instance.status != Status::Leaving).count() as u32
}

/// The kind of each task that is not already stopping.
fn live_tasks(instance: &Instance) -> impl Iterator<Item = KindId> {
    instance.tasks.iter().filter(|task| !task.is_stopping).map(|task| task.kind)
}
