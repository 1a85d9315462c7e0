//! Carrying a move out: launch the replacement, drain once it is ready, terminate, or undo a drain that sticks.

use plimsoll_model::{Seconds, Time};

use super::Karpenter;
use super::consolidate::Command;
use super::node::Pool;
use crate::{Action, Hold, Instance, InstanceKey, Plan, Reason, Snapshot, Status};

const STUCK_AFTER: Seconds = Seconds::minutes(15);
const REST_AFTER_STICKING: Seconds = Seconds::HOUR;

#[derive(Clone, Debug)]
pub struct Underway {
    pub leaving: Vec<InstanceKey>,
    stage: Stage,
    /// When the move began, or its drain.
    since: Time,
    reason: Reason,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// The replacement will be an instance of `pool` with a key above `newest`.
    Launched {
        pool: Pool,
        newest: Option<InstanceKey>,
    },
    Awaiting(InstanceKey),
    Ready,
    Draining,
}

impl Karpenter {
    pub(super) fn begin(&mut self, snapshot: &Snapshot, command: Command, plan: &mut Plan) {
        let underway = |leaving, stage, reason| Underway { leaving, stage, since: snapshot.now, reason };
        match command {
            Command::RemoveEmpty(keys) => {
                for instance in keys.into_iter().filter_map(|key| snapshot.instance(key)) {
                    let timeout_s = self.settings.consolidate_after;
                    let reason = Reason::Idle { for_s: snapshot.now - instance.changed, timeout_s };
                    self.advance(snapshot, underway(vec![instance.key], Stage::Ready, reason), plan);
                }
            }
            Command::Consolidate { leaving, replacement: None, summary } => {
                self.advance(snapshot, underway(leaving, Stage::Ready, Reason::Consolidation(summary)), plan);
            }
            Command::Consolidate { leaving, replacement: Some(pool), summary } => {
                let reason = Reason::Consolidation(summary);
                plan.push(Action::Launch { offer: pool.offer, zone: pool.zone, count: 1 }, reason);
                let newest = snapshot.instances.last().map(|instance| instance.key);
                self.underway.push(underway(leaving, Stage::Launched { pool, newest }, reason));
                // The next round has to see the replacement.
                self.next_round = snapshot.now + Seconds(1);
            }
        }
    }

    pub(super) fn advance_moves(&mut self, snapshot: &Snapshot, plan: &mut Plan) {
        for underway in std::mem::take(&mut self.underway) {
            self.advance(snapshot, underway, plan);
        }
    }

    /// Takes a move as far as it can go now, and keeps it unless it is over.
    fn advance(&mut self, snapshot: &Snapshot, mut underway: Underway, plan: &mut Plan) {
        let instances = underway.leaving.iter().filter_map(|&key| snapshot.instance(key));
        let mut leaving: Vec<_> = instances.filter(|it| it.status != Status::Leaving && !it.has_warning).collect();
        let Some(stage) = next_stage(snapshot, underway.stage, &leaving) else { return };
        if let Stage::Draining = stage {
            let removed = leaving.extract_if(.., |instance| instance.tasks.is_empty());
            removed.for_each(|instance| plan.push(Action::Remove(instance.key), underway.reason));
            if !matches!(underway.stage, Stage::Draining) {
                leaving.iter().for_each(|instance| plan.push(Action::Drain(instance.key), underway.reason));
                underway.since = snapshot.now;
            }
        }
        let after_s = snapshot.now - underway.since;
        if after_s >= STUCK_AFTER {
            for instance in leaving {
                self.resting.insert(instance.key, snapshot.now + REST_AFTER_STICKING);
                if instance.status == Status::Draining {
                    plan.push(Action::Activate(instance.key), Reason::MoveStuck { after_s });
                }
            }
        } else if !leaving.is_empty() {
            plan.wake_by(underway.since + STUCK_AFTER);
            self.underway.push(Underway { leaving: leaving.iter().map(|it| it.key).collect(), stage, ..underway });
        }
    }
}

/// `None` if the move is off: its replacement is lost, or a task that may not be moved has come in the meantime.
fn next_stage(snapshot: &Snapshot, stage: Stage, leaving: &[&Instance]) -> Option<Stage> {
    match stage {
        Stage::Launched { pool, newest } => {
            let mut newer = snapshot.instances.iter().rev().take_while(|instance| Some(instance.key) > newest);
            let replacement = newer.find(|instance| (instance.offer, instance.zone) == (pool.offer, pool.zone))?;
            next_stage(snapshot, Stage::Awaiting(replacement.key), leaving)
        }
        Stage::Awaiting(key) => match snapshot.instance(key)?.status {
            Status::Starting => Some(stage),
            Status::Active => next_stage(snapshot, Stage::Ready, leaving),
            Status::Draining | Status::Leaving => None,
        },
        Stage::Ready => match leaving.iter().find_map(|instance| snapshot.hold_on(instance)) {
            None => Some(Stage::Draining),
            Some(Hold::BelowStrength | Hold::Deployment) => Some(stage),
            Some(_) => None,
        },
        Stage::Draining => Some(stage),
    }
}
