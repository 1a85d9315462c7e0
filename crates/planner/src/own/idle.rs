//! Letting idle instances go.

use std::cmp::Reverse;

use super::{Mode, Planner, Round};
use crate::{Action, Kept, Reason, Status};

/// Terminations go at two a second. Instances beyond this many stay usable while they wait their turn.
const MOST_LEAVING: u32 = 20;

impl Round<'_> {
    /// The fewest instances that the group may have with `busy` of them in use.
    pub(super) fn least_size(&self, mode: Mode, busy: u32) -> (u32, Kept) {
        let target = self.snapshot.target_percent.max(1);
        // Below a target of 100 an empty group reports too high a metric, and managed scaling would only refill it.
        let with_spares = (busy * 100).div_ceil(target).max(u32::from(target < 100));
        if mode == Mode::Assist && with_spares > self.snapshot.min_size {
            (with_spares, Kept::Spare)
        } else {
            (self.snapshot.min_size, Kept::AtMinimum)
        }
    }
}

impl Planner {
    pub(super) fn remove_idle(&mut self, round: &mut Round<'_>) {
        let snapshot = round.snapshot;
        let (least, floor) = round.least_size(self.mode, round.busy);
        // At its maximum, a group makes room for another type only by giving up an idle instance.
        let is_blocking = self.mode == Mode::Own && round.size >= snapshot.max_size && !snapshot.waiting.is_empty();
        round
            .idle
            .sort_by_key(|instance| (instance.status == Status::Active, Reverse(instance.rate), instance.changed));
        let mut leaving = (snapshot.instances.len() as u32).saturating_sub(round.size);
        for instance in &round.idle {
            if round.claimed.contains_key(&instance.key) {
                continue;
            }
            let timeout_s = self.patience.timeout(instance.offer, snapshot.now);
            let until_s = instance.changed + timeout_s;
            if round.size <= least {
                round.claimed.insert(instance.key, floor);
            } else if (snapshot.now < until_s && !is_blocking) || leaving >= MOST_LEAVING {
                round.claimed.insert(instance.key, Kept::Idle { until_s });
                round.plan.wake_by(until_s);
            } else {
                round.size -= 1;
                leaving += 1;
                self.patience.saw_removal(instance.offer, instance.changed);
                let for_s = snapshot.now - instance.changed;
                round.plan.push(Action::Remove(instance.key), Reason::Idle { for_s, timeout_s });
            }
        }
        round.idle.retain(|instance| round.claimed.contains_key(&instance.key));
    }
}
