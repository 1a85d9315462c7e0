//! Room for the tasks that wait, and for headroom: first what is closed or on its way, then new instances.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Seconds, Time};

use super::buy::Buyer;
use super::demand::{Demand, Need};
use super::market::{next_reopening, value_of};
use super::{Mode, Planner, Round};
use crate::bin::Bin;
use crate::{Action, Instance, InstanceKey, Kept, Kind, KindId, Reason, Snapshot, Status};

/// An empty instance that has been there for this long would have been given any task that could use it.
const PLACEMENT_GRACE: Seconds = Seconds(10);
/// Behind a full queue, this many tasks are expected for each hundred in it, times the wait price.
const HIDDEN_PERCENT: f64 = 25.0;
const MOST_HIDDEN_PERCENT: f64 = 300.0;
const STRIKES: usize = 2;
const REST_AFTER_FAILED_BOOTS: Seconds = Seconds::minutes(30);

/// What the planner remembers of demand that it could not meet.
#[derive(Clone, Debug, Default)]
pub struct Shortage {
    /// The empty instances beside which ECS left each kind waiting.
    strikes: BTreeMap<KindId, BTreeSet<InstanceKey>>,
    is_unmet: bool,
    failed_boots: u32,
    rests_until: Time,
    /// What has been said, so that it is said once.
    said: Vec<Reason>,
}

impl Shortage {
    /// Instances that never join point to a broken template, which buying more does not mend.
    pub fn saw_failed_boot(&mut self, now: Time) {
        self.failed_boots += 1;
        if self.failed_boots >= STRIKES as u32 {
            (self.failed_boots, self.rests_until) = (0, now + REST_AFTER_FAILED_BOOTS);
        }
    }

    fn has_given_up(&self, kind: KindId) -> bool {
        self.strikes.get(&kind).is_some_and(|strikes| strikes.len() >= STRIKES)
    }

    /// Returns the empty instances on which ECS may yet place a waiting task, and keeps them until that is known.
    fn count_strikes(&mut self, round: &mut Round<'_>) -> Vec<Bin> {
        let (snapshot, mut on_trial) = (round.snapshot, Vec::new());
        if !self.strikes.is_empty() {
            let runs = |kind| snapshot.instances.iter().flat_map(|instance| &instance.tasks).any(|t| t.kind == kind);
            self.strikes.retain(|&kind, _| snapshot.waiting.contains_key(&kind) || !runs(kind));
        }
        for instance in round.idle.iter().filter(|instance| instance.status == Status::Active) {
            let bin = Bin::of(snapshot, instance);
            for (&id, waiting) in
                snapshot.waiting.iter().filter(|(id, _)| bin.room_for(snapshot, Some(**id), &snapshot[**id]) > 0)
            {
                let due = instance.changed.max(waiting.since) + PLACEMENT_GRACE;
                if snapshot.now >= due {
                    self.strikes.entry(id).or_default().insert(instance.key);
                } else {
                    round.plan.wake_by(due);
                    if round.claimed.insert(instance.key, Kept::Idle { until_s: due }).is_none() {
                        on_trial.push(bin.clone());
                    }
                }
            }
        }
        on_trial
    }

    fn say(&mut self, round: &mut Round<'_>, reason: Reason) {
        if !self.said.contains(&reason) {
            self.said.push(reason);
            round.plan.push(Action::Refrain, reason);
        }
    }

    /// Whether the last purchase left tasks without room, as when no pool has capacity.
    pub fn is_unmet(&self) -> bool {
        self.is_unmet
    }
}

impl Planner {
    pub(super) fn scale_out(&mut self, round: &mut Round<'_>) {
        let snapshot = round.snapshot;
        let hidden_percent = if snapshot.is_queue_full {
            (HIDDEN_PERCENT * self.settings.wait_price).min(MOST_HIDDEN_PERCENT) as u32
        } else {
            0
        };
        if snapshot.waiting.is_empty() && round.warned.is_empty() && !snapshot.is_queue_full {
            self.shortage.is_unmet = false;
            self.shortage.said.retain(|reason| !matches!(reason, Reason::AtMaximum { .. }));
            return;
        }
        let on_trial = self.shortage.count_strikes(round);
        let mut demand = self.visible_demand(round);
        let tasks = demand.count();
        for need in demand.needs.iter_mut().filter(|need| need.kind.service.is_none()) {
            need.count += need.count * hidden_percent / 100;
        }
        let reason = match snapshot.waiting.is_empty() && !round.warned.is_empty() {
            true => Reason::SpotWarning,
            false => Reason::TasksWaiting { tasks, expected: demand.count() - tasks },
        };
        if !round.warned.is_empty() {
            self.pour_into_active(round, &mut demand, Kept::Replacement);
        }
        for mut bin in on_trial {
            demand.pour(snapshot, &mut bin);
        }
        self.reopen(round, &mut demand, reason);
        for instance in &round.starting {
            let mut bin = Bin::of(snapshot, instance);
            if !demand.is_met() && demand.pour(snapshot, &mut bin) {
                round.claimed.insert(instance.key, Kept::Starting);
                round.leftovers.push(bin);
            }
        }
        self.launch_for(round, &mut demand, reason);
    }

    /// Whether tasks wait that room would help. Beside managed scaling all count, as one that fits nothing stalls it.
    pub(super) fn awaits_room(&self, snapshot: &Snapshot) -> bool {
        snapshot.waiting.keys().any(|&id| {
            let could_hold = |it: &Instance| snapshot[id].size.fits_in(snapshot[it.offer].room);
            self.mode == Mode::Assist || self.values.of(id).is_some() || snapshot.instances.iter().any(could_hold)
        })
    }

    /// The queue, oldest first; what services cannot add to it; and the standalone tasks that EC2 is about to stop.
    fn visible_demand<'a>(&mut self, round: &mut Round<'a>) -> Demand<'a> {
        let snapshot = round.snapshot;
        let mut waiting = Vec::from_iter(&snapshot.waiting);
        waiting.sort_by_key(|(_, waiting)| waiting.since);
        let queued = waiting.into_iter().map(|(&kind, waiting)| (kind, waiting.count));
        let unqueued = snapshot.services.iter().filter_map(|service| service.unqueued);
        let doomed = round.warned.iter().flat_map(|instance| &instance.tasks);
        let doomed = doomed.filter(|task| snapshot[task.kind].service.is_none()).map(|task| (task.kind, 1));
        let mut demand = Demand::default();
        for (kind, count) in Vec::from_iter(queued.chain(unqueued).chain(doomed)) {
            let size = snapshot[kind].size;
            match self.values.of(kind) {
                None => self.shortage.say(round, Reason::FitsNoType { size }),
                Some(_) if self.shortage.has_given_up(kind) => self.shortage.say(round, Reason::NeverPlaced { size }),
                Some(value) => demand.add(snapshot, kind, value, count),
            }
        }
        demand
    }

    fn launch_for(&mut self, round: &mut Round<'_>, demand: &mut Demand<'_>, reason: Reason) {
        let snapshot = round.snapshot;
        if self.mode == Mode::Assist || demand.is_met() {
            return;
        }
        if snapshot.now < self.shortage.rests_until {
            self.shortage.is_unmet = true;
            return round.plan.wake_by(self.shortage.rests_until);
        }
        let order = Buyer::new(snapshot).buy(demand, snapshot.max_size.saturating_sub(round.size));
        round.size += order.0.len() as u32;
        for launch in order.launches() {
            if let Action::Launch { offer, count, .. } = launch {
                self.patience.saw_launch(offer, count, snapshot.now);
            }
            round.plan.push(launch, reason);
        }
        let was_unmet = std::mem::replace(&mut self.shortage.is_unmet, !demand.is_met());
        if demand.is_met() {
            return;
        }
        if !was_unmet {
            round.plan.wake_by(snapshot.now);
        }
        if round.size >= snapshot.max_size {
            self.shortage.say(round, Reason::AtMaximum { max: snapshot.max_size });
        }
        next_reopening(snapshot).into_iter().for_each(|at| round.plan.wake_by(at));
    }

    pub(super) fn keep_headroom(&mut self, round: &mut Round<'_>) {
        let (snapshot, mut demand) = (round.snapshot, self.headroom(round.snapshot));
        if demand.is_met() {
            return;
        }
        self.pour_into_active(round, &mut demand, Kept::Headroom);
        self.reopen(round, &mut demand, Reason::Headroom);
        for instance in round.starting.iter().filter(|instance| !round.claimed.contains_key(&instance.key)) {
            demand.pour(snapshot, &mut Bin::of(snapshot, instance));
        }
        for bin in &mut round.leftovers {
            demand.pour(snapshot, bin);
        }
        // What this plan launches may have room to spare, which the next one will see.
        if !round.plan.actions.iter().any(|(action, _)| matches!(action, Action::Launch { .. })) {
            let size = round.size;
            self.launch_for(round, &mut demand, Reason::Headroom);
            if round.size > size {
                self.moves.saw_headroom_bought(snapshot.now);
            }
        }
    }

    pub(super) fn headroom(&self, snapshot: &Snapshot) -> Demand<'static> {
        let needs = self.settings.headroom.iter().filter_map(|headroom| {
            let kind = Kind { size: headroom.size(), ..Kind::default() };
            Some(Need { id: None, value: value_of(snapshot, &kind)?, kind: Cow::Owned(kind), count: headroom.count })
        });
        Demand { needs: needs.collect() }
    }

    /// Counts the room of active instances against a demand that is not in the queue, busy instances first.
    fn pour_into_active(&self, round: &mut Round<'_>, demand: &mut Demand<'_>, claim: Kept) {
        let snapshot = round.snapshot;
        let is_open = |it: &&Instance| it.status == Status::Active && !it.has_warning && !self.moves.involves(it.key);
        let busy = snapshot.instances.iter().filter(|instance| !instance.tasks.is_empty());
        for instance in busy.chain(round.idle.iter().copied()).filter(is_open) {
            if demand.is_met() {
                return;
            }
            if demand.pour(snapshot, &mut Bin::of(snapshot, instance)) {
                round.claimed.insert(instance.key, claim);
            }
        }
    }
}
