//! Closing instances that run only standalone tasks, so that they empty. Draining does not disturb such tasks.

use std::cmp::Reverse;

use plimsoll_model::{Rate, Seconds};

use super::demand::Demand;
use super::{Mode, Planner, Round};
use crate::bin::Bin;
use crate::{Action, Instance, Kept, Reason, Snapshot, Status};

const INTERVAL: Seconds = Seconds(15);
/// An instance that will be needed this long anyway may as well be filled.
const PINNED: Seconds = Seconds::minutes(10);
/// Any other is opened again only for tasks that bring it to this share of its price.
const REOPEN_PERCENT: u64 = 60;

impl Planner {
    pub(super) fn thin_out(&mut self, round: &mut Round<'_>) {
        let snapshot = round.snapshot;
        if snapshot.kinds.iter().all(|kind| kind.service.is_some()) {
            return;
        }
        let is_due = snapshot.now >= self.next_thinning;
        if is_due {
            self.next_thinning = snapshot.now + INTERVAL;
            self.outlook.update(snapshot);
        }
        let busy = snapshot.instances.iter().filter(|it| it.status == Status::Active && !it.tasks.is_empty());
        let (mut spare, mut closable) = (Rate::ZERO, Vec::new());
        for instance in busy {
            let objection = self.objection(instance);
            if objection.is_none() && !is_due {
                continue;
            }
            let is_standalone = instance.tasks.iter().all(|task| snapshot[task.kind].service.is_none());
            let may_close = is_standalone && !round.claimed.contains_key(&instance.key);
            match objection {
                Some(reason) if may_close => self.close(round, instance, reason),
                _ => {
                    spare += spare_share(snapshot, instance);
                    closable.extend(may_close.then_some(instance));
                }
            }
        }
        if !is_due || !snapshot.waiting.is_empty() || closable.iter().all(|instance| instance.rate > spare) {
            return;
        }
        // New tasks had better land on the instances that will stay anyway.
        closable.sort_by_cached_key(|instance| self.outlook.remaining(instance, snapshot.now));
        for instance in closable {
            if spare >= instance.rate {
                spare -= instance.rate;
                self.close(round, instance, Reason::ThinlyUsed { used_percent: snapshot.used_percent(instance) });
            }
        }
    }

    /// Opens closed instances for a demand, first those that will stay longest.
    pub(super) fn reopen(&mut self, round: &mut Round<'_>, demand: &mut Demand<'_>, reason: Reason) {
        let snapshot = round.snapshot;
        let closed = self.closed.iter().filter_map(|&key| snapshot.instance(key)).filter(|it| !it.has_warning);
        let has_room =
            |it: &&Instance| demand.needs.iter().any(|need| need.count > 0 && need.kind.size.fits_in(it.free));
        let mut closed: Vec<_> =
            closed.filter(has_room).map(|it| (self.outlook.remaining(it, snapshot.now), it)).collect();
        closed.sort_by_key(|(remaining, instance)| (Reverse(*remaining), instance.rate));
        // Where nothing can be bought instead, any room is better than none.
        let has_choice = self.mode == Mode::Own && round.size < snapshot.max_size && !self.shortage.is_unmet();
        for (remaining, instance) in closed {
            if demand.is_met() {
                return;
            }
            let load = demand.load(snapshot, &mut Bin::of(snapshot, instance));
            let fills = self.values.on(instance) + load.value >= instance.rate.scaled(REOPEN_PERCENT, 100);
            let is_wanted = match self.objection(instance) {
                Some(Reason::Oversized) => fills,
                Some(_) => remaining > PINNED,
                None => remaining > PINNED || fills,
            };
            if load.tasks > 0 && (is_wanted || !has_choice) {
                demand.take(&load, 1);
                self.closed.remove(&instance.key);
                round.claimed.insert(instance.key, Kept::Replacement);
                round.plan.push(Action::Activate(instance.key), reason);
            }
        }
    }

    /// Why new tasks would do better on a new instance than on this one.
    fn objection(&self, instance: &Instance) -> Option<Reason> {
        match self.mode {
            Mode::Own if self.outlook.is_outsized(instance) => Some(Reason::Oversized),
            Mode::Own if self.outlook.is_unsuited(instance) => Some(Reason::Unsuited),
            _ => None,
        }
    }

    fn close(&mut self, round: &mut Round<'_>, instance: &Instance, reason: Reason) {
        self.closed.insert(instance.key);
        round.plan.push(Action::Drain(instance.key), reason);
    }
}

/// The price of the part of an instance that has both CPU and memory free.
fn spare_share(snapshot: &Snapshot, instance: &Instance) -> Rate {
    let (free, room) = (instance.free, snapshot[instance.offer].room);
    let share = |free: u32, of: u32| instance.rate.scaled(free.into(), of.into());
    share(free.cpu, room.cpu).min(share(free.memory_mib, room.memory_mib))
}
