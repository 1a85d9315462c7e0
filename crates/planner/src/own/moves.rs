//! Carrying out a consolidation: wait for the replacements, drain, remove, or undo.

use std::collections::BTreeMap;

use plimsoll_model::{Seconds, Time};

use super::buy::Order;
use super::spares::{Fence, Progress};
use super::{Planner, Round};
use crate::{Action, InstanceKey, Kept, Move, OfferId, Reason, Status, ZoneId};

const MOVE_LIMIT: Seconds = Seconds::minutes(15);
const REST_AFTER_FAILURE: Seconds = Seconds::HOUR;

#[derive(Clone, Debug)]
pub struct Underway {
    pub summary: Move,
    pub leaving: Vec<InstanceKey>,
    /// The pools of the replacements, which are the instances launched into them at `since` or later.
    pub replacements: Vec<(OfferId, ZoneId)>,
    pub since: Time,
    pub is_draining: bool,
    pub fence: Option<Fence>,
}

#[derive(Clone, Debug, Default)]
pub struct Moves {
    pub underway: Option<Underway>,
    /// Instances whose move failed, and when they may be tried again.
    pub resting: BTreeMap<InstanceKey, Time>,
    pub next_search: Time,
    pub progress: Progress,
}

impl Moves {
    pub fn involves(&self, key: InstanceKey) -> bool {
        self.underway.as_ref().is_some_and(|underway| underway.leaving.contains(&key))
    }

    /// A move that takes headroom away saves nothing, and the next search would find its like at once.
    pub fn saw_headroom_bought(&mut self, now: Time) {
        if self.underway.as_ref().is_some_and(|underway| underway.is_draining) {
            self.next_search = now + REST_AFTER_FAILURE;
        }
    }
}

impl Planner {
    pub(super) fn advance_moves(&mut self, round: &mut Round<'_>) {
        let Some(mut underway) = self.moves.underway.take() else { return };
        let snapshot = round.snapshot;
        underway.leaving.retain(|&key| snapshot.instance(key).is_some_and(|it| it.status != Status::Leaving));
        let goes_on = if snapshot.now >= underway.since + MOVE_LIMIT {
            let after_s = snapshot.now - underway.since;
            self.undo(round, &mut underway, Reason::MoveStuck { after_s });
            false
        } else if self.keeps_spares(snapshot) && !snapshot.waiting.is_empty() {
            // Managed scaling would buy for them at its next look, and for the spares that go with them.
            let tasks = snapshot.waiting.values().map(|waiting| waiting.count).sum();
            self.undo(round, &mut underway, Reason::MoveCalledOff { tasks });
            false
        } else if underway.is_draining {
            claim_replacements(round, &underway);
            self.remove_drained(round, &mut underway);
            self.tend_fence(round, &mut underway);
            !underway.leaving.is_empty() || underway.fence.is_some()
        } else {
            self.drain_when_ready(round, &mut underway)
        };
        if goes_on {
            round.plan.wake_by(underway.since + MOVE_LIMIT);
            self.moves.underway = Some(underway);
        }
    }

    /// Drains all of a move's instances together, so that none gets another's tasks. Returns whether the move goes on.
    pub(super) fn drain_when_ready(&mut self, round: &mut Round<'_>, underway: &mut Underway) -> bool {
        let snapshot = round.snapshot;
        let (missing, are_ready) = claim_replacements(round, underway);
        if !missing.0.is_empty() {
            // A launch that no pool refused had to wait for the call rates, and is asked for again.
            let has_failed = |pool| snapshot.failures.get(pool).is_some_and(|&failed| failed >= underway.since);
            let goes_on = !missing.0.iter().any(has_failed);
            if goes_on {
                round.size += missing.0.len() as u32;
                missing.launches().for_each(|launch| round.plan.push(launch, Reason::Consolidation(underway.summary)));
            }
            return goes_on;
        }
        if !are_ready {
            return true;
        }
        let mut leaving = underway.leaving.iter().filter_map(|&key| snapshot.instance(key));
        if self.awaits_room(snapshot) || leaving.any(|instance| snapshot.hold_on(instance).is_some()) {
            return false;
        }
        if let Some(fence) = &mut underway.fence {
            fence.hold(round);
        }
        for &key in &underway.leaving {
            round.plan.push(Action::Drain(key), Reason::Consolidation(underway.summary));
        }
        underway.is_draining = true;
        true
    }

    fn remove_drained(&mut self, round: &mut Round<'_>, underway: &mut Underway) {
        let snapshot = round.snapshot;
        let is_empty = |key: &mut InstanceKey| snapshot.instance(*key).is_some_and(|it| it.tasks.is_empty());
        for key in underway.leaving.extract_if(.., is_empty) {
            let (size, kept) = round.least_size(self.mode, round.busy);
            if round.size > size {
                round.size -= 1;
                round.plan.push(Action::Remove(key), Reason::Consolidation(underway.summary));
            } else if let Some(fence) = &mut underway.fence {
                fence.take_in(key);
            } else {
                round.claimed.insert(key, kept);
                round.plan.push(Action::Activate(key), Reason::StillNeeded { size });
            }
        }
    }

    /// Keeps the spares closed until the tasks have their replacements, and zone rebalancing has no use for a spare.
    fn tend_fence(&mut self, round: &mut Round<'_>, underway: &mut Underway) {
        let snapshot = round.snapshot;
        let mut tasks = underway.leaving.iter().filter_map(|&key| snapshot.instance(key)).flat_map(|it| &it.tasks);
        let is_moving = tasks.any(|task| !task.is_stopping);
        if let Some(fence) = underway.fence.take_if(|fence| !is_moving && !fence.is_needed(snapshot)) {
            self.lift(round, fence);
        } else if let Some(fence) = &mut underway.fence {
            fence.hold(round);
        }
    }

    fn undo(&mut self, round: &mut Round<'_>, underway: &mut Underway, reason: Reason) {
        let now = round.snapshot.now;
        for &key in &underway.leaving {
            self.moves.resting.insert(key, now + REST_AFTER_FAILURE);
            if underway.is_draining {
                round.plan.push(Action::Activate(key), reason);
            }
        }
        if let Some(fence) = underway.fence.take() {
            self.lift(round, fence);
        }
    }
}

/// Keeps a move's replacements from being removed as idle. Returns those that are missing, and whether the rest are active.
fn claim_replacements(round: &mut Round<'_>, underway: &Underway) -> (Order, bool) {
    let (mut missing, mut are_ready) = (underway.replacements.clone(), true);
    let recent = round.snapshot.instances.iter().rev().take_while(|instance| instance.launched >= underway.since);
    for instance in recent.filter(|instance| matches!(instance.status, Status::Starting | Status::Active)) {
        if let Some(position) = missing.iter().position(|&(offer, _)| offer == instance.offer) {
            missing.swap_remove(position);
            are_ready &= instance.status == Status::Active;
            round.claimed.insert(instance.key, Kept::Replacement);
        }
    }
    (Order(missing), are_ready)
}
