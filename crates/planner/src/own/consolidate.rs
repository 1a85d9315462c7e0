//! Finding instances whose service tasks would cost less elsewhere.
//!
//! Removing, replacing, merging and splitting are one move: take some instances away, place their tasks as ECS would on
//! the rest, and buy for whatever is left.

use std::cmp::Reverse;

use plimsoll_model::ecs::Preference;
use plimsoll_model::{Rate, Seconds, Usd};

use super::buy::{Buyer, Order, Spread};
use super::demand::Demand;
use super::market::{Pools, next_reopening};
use super::moves::Underway;
use super::spares::Fence;
use super::{Mode, Planner, Round};
use crate::bin::Bin;
use crate::{Instance, InstanceKey, KindId, Move, Reason, Snapshot, Status};

/// A move has to pay for itself within this time.
const PAYBACK: Seconds = Seconds::HOUR;
/// Restarting a task is priced at this much of its own running time, and half a cent.
const RESTART_TIME: Seconds = Seconds::minutes(10);
const RESTART_PRICE: Usd = Usd::from_nanos(5_000_000);
/// An instance whose tasks changed more recently than this may be about to fill or empty by itself.
const SETTLING: Seconds = Seconds::minutes(2);
/// The pause after a search that found nothing.
const SEARCH_INTERVAL: Seconds = Seconds::minutes(2);
/// How many of the most wasteful instances a search tries alone, and in pairs.
const CANDIDATES: usize = 8;
const PAIRED_CANDIDATES: usize = 4;

/// The fleet on paper.
#[derive(Clone)]
struct Sketch {
    /// Active instances, without the empty ones that are about to go or that have to stay empty.
    bins: Vec<(InstanceKey, Bin)>,
    spread: Spread,
}

struct Proposal<'a> {
    leaving: Vec<&'a Instance>,
    order: Order,
    summary: Move,
    fence: Option<Fence>,
    /// The saving over the time that it is expected to last, less the price of the move.
    gain: Usd,
}

impl Planner {
    pub(super) fn consolidate(&mut self, round: &mut Round<'_>) {
        let snapshot = round.snapshot;
        let is_unsettled = self.awaits_room(snapshot) || !round.starting.is_empty() || !round.warned.is_empty();
        if snapshot.services.is_empty() || is_unsettled || self.moves.underway.is_some() {
            return;
        }
        if !self.moves.progress.allows_a_move(snapshot) {
            return;
        }
        if snapshot.now < self.moves.next_search {
            return round.plan.wake_by(self.moves.next_search);
        }
        let candidates = self.candidates(round);
        let Some(Proposal { leaving, order, summary, fence, .. }) = self.best_proposal(round, &candidates) else {
            self.moves.next_search = snapshot.now + SEARCH_INTERVAL;
            let reopening = next_reopening(snapshot).filter(|_| !candidates.is_empty());
            return reopening.into_iter().for_each(|at| round.plan.wake_by(at));
        };
        order.launches().for_each(|launch| round.plan.push(launch, Reason::Consolidation(summary)));
        let leaving = leaving.iter().map(|instance| instance.key).collect();
        let mut underway =
            Underway { summary, leaving, replacements: order.0, since: snapshot.now, is_draining: false, fence };
        if self.keeps_spares(snapshot) {
            self.moves.progress.saw_move(snapshot);
        }
        if !underway.replacements.is_empty() || self.drain_when_ready(round, &mut underway) {
            self.moves.underway = Some(underway);
        }
    }

    pub(super) fn has_yet_to_weigh(&self, snapshot: &Snapshot, instance: &Instance) -> bool {
        let is_unsettled = self.moves.underway.is_some() || !self.starting.is_empty() || self.awaits_room(snapshot);
        let is_resting = self.moves.resting.get(&instance.key).is_some_and(|&until| until > snapshot.now);
        instance.rate > self.values.on(instance)
            && (is_unsettled || is_resting || instance.changed + SETTLING > snapshot.now)
    }

    /// Those that may be moved, by how much they waste for each task, the most first.
    fn candidates<'a>(&mut self, round: &mut Round<'a>) -> Vec<&'a Instance> {
        let snapshot = round.snapshot;
        self.moves.resting.retain(|_, until| *until > snapshot.now);
        let mut candidates = Vec::new();
        for instance in snapshot.instances.iter().filter(|it| it.status == Status::Active && !it.tasks.is_empty()) {
            let waste = instance.rate - self.values.on(instance);
            if waste <= Rate::ZERO {
                continue;
            }
            let rested = self.moves.resting.get(&instance.key).copied().unwrap_or_default();
            let protected = instance.tasks.iter().map(|task| task.protected_until).max().unwrap_or_default();
            let settled = instance.changed + SETTLING;
            let due = (instance.launched + self.settings.minimum_age).max(settled).max(rested).max(protected);
            if due > snapshot.now {
                round.plan.wake_by(due);
            } else if snapshot.hold_on(instance).is_none() {
                candidates.push((Reverse(waste.scaled(1, instance.tasks.len() as u64)), instance));
            }
        }
        candidates.sort_by_key(|(waste, instance)| (*waste, instance.key));
        candidates.into_iter().map(|(_, instance)| instance).collect()
    }

    /// Starts from the best single instance, or else the best pair, and adds others for as long as the gain grows.
    fn best_proposal<'a>(&self, round: &Round<'a>, candidates: &[&'a Instance]) -> Option<Proposal<'a>> {
        let snapshot = round.snapshot;
        let budget = (round.size * self.settings.disruption_percent).div_ceil(100) as usize;
        if budget == 0 || candidates.is_empty() {
            return None;
        }
        let open = snapshot.instances.iter().filter(|it| it.status == Status::Active);
        let may_wake = |it: &Instance| round.claimed.contains_key(&it.key) && !self.keeps_spares(snapshot);
        let open = open.filter(|it| !it.tasks.is_empty() || may_wake(it));
        let bins = open.map(|instance| (instance.key, Bin::of(snapshot, instance))).collect();
        let sketch = Sketch { bins, spread: Spread::of(snapshot) };
        if self.keeps_spares(snapshot) && round.least_size(self.mode, round.busy).0 > snapshot.max_size {
            return self.first_step(round, &sketch, candidates, budget);
        }
        let candidates = &candidates[..candidates.len().min(CANDIDATES)];
        let best_of = |sets: &mut dyn Iterator<Item = Vec<&'a Instance>>| {
            sets.filter_map(|leaving| self.propose(round, &sketch, leaving)).max_by_key(|proposal| proposal.gain)
        };
        let pairs = || {
            let top = &candidates[..candidates.len().min(PAIRED_CANDIDATES)];
            // A merge takes two, whatever the budget: without it a small fleet could never shrink to fewer, larger types.
            best_of(&mut top.iter().enumerate().flat_map(|(at, &a)| top[at + 1..].iter().map(move |&b| vec![a, b])))
        };
        let mut best = best_of(&mut candidates.iter().map(|&instance| vec![instance])).or_else(pairs)?;
        for &candidate in candidates {
            if best.leaving.len() < budget && best.leaving.iter().all(|instance| instance.key != candidate.key) {
                let larger = self.propose(round, &sketch, [best.leaving.as_slice(), &[candidate]].concat());
                if let Some(larger) = larger.filter(|larger| larger.gain > best.gain) {
                    best = larger;
                }
            }
        }
        Some(best)
    }

    /// A group that its maximum keeps short of spares shrinks only once several instances are empty. If that many can
    /// be, this is the move that empties them, cut down to the budget.
    fn first_step<'a>(
        &self,
        round: &Round<'a>,
        sketch: &Sketch,
        candidates: &[&'a Instance],
        budget: usize,
    ) -> Option<Proposal<'a>> {
        let (mut leaving, mut refused) = (Vec::new(), 0);
        for &candidate in candidates {
            match self.rehearse(round, sketch, [leaving.as_slice(), &[candidate]].concat()) {
                Some(mut whole) if whole.gain > Usd::ZERO => {
                    whole.leaving.truncate(budget);
                    return Some(whole);
                }
                Some(part) => leaving = part.leaving,
                None if refused == CANDIDATES => break,
                None => refused += 1,
            }
        }
        None
    }

    /// The move that takes `leaving` away, if it is safe and worth it.
    fn propose<'a>(&self, round: &Round<'a>, sketch: &Sketch, leaving: Vec<&'a Instance>) -> Option<Proposal<'a>> {
        self.rehearse(round, sketch, leaving).filter(|proposal| proposal.gain > Usd::ZERO)
    }

    /// The move that takes `leaving` away, if it is safe.
    fn rehearse<'a>(&self, round: &Round<'a>, sketch: &Sketch, leaving: Vec<&'a Instance>) -> Option<Proposal<'a>> {
        let snapshot = round.snapshot;
        let mut after = sketch.clone();
        let mut tasks = after.evict(snapshot, &leaving);
        tasks.sort_by_key(|&kind| (Reverse(self.values.of(kind)), kind));
        let mut homeless = Demand::default();
        for &kind in tasks.iter().filter(|&&kind| !after.place(snapshot, kind)) {
            homeless.add(snapshot, kind, self.values.of(kind)?, 1);
        }
        let is_woken =
            |idle: &&&Instance| after.bins.iter().any(|(key, bin)| *key == idle.key && bin.free != idle.free);
        let busy = round.busy + round.idle.iter().filter(is_woken).count() as u32;
        let has_headroom = self.has_headroom(round, after.bins);
        let mut order = Order::default();
        if !homeless.is_met() && self.mode == Mode::Own {
            let mut buyer = Buyer { snapshot, pools: Pools::new(snapshot), spread: after.spread };
            order = buyer.buy(&mut homeless, snapshot.max_size.saturating_sub(round.size));
            after.spread = buyer.spread;
        }
        let mut services = tasks.iter().filter_map(|&kind| snapshot[kind].service);
        let loses_a_zone = services.any(|service| {
            snapshot[service].spreads_over_zones()
                && after.spread.zones_used(service) < sketch.spread.zones_used(service).min(2)
        });
        let (removed, added) = (leaving.len() as u32, order.0.len() as u32);
        if !homeless.is_met() || !has_headroom || loses_a_zone {
            return None;
        }
        let is_too_few = round.size + added < removed + round.least_size(self.mode, busy + added - removed).0;
        let before: Rate = leaving.iter().map(|instance| instance.rate).sum();
        let (saves, fence) = if self.keeps_spares(snapshot) {
            if !round.spares_are_safe(&leaving, &tasks, &after.spread) {
                return None;
            }
            let fewer = round.settled_size(busy) - round.settled_size(busy - removed);
            (before.scaled(fewer.into(), removed.into()), Fence::around(snapshot, &tasks))
        } else if is_too_few {
            return None;
        } else {
            (before - order.rate(snapshot), None)
        };
        let summary = Move { removed, added, tasks: tasks.len() as u32, saves };
        let moved: Rate = tasks.iter().filter_map(|&kind| self.values.of(kind)).sum();
        let overlap = order.rate(snapshot).over(self.patience.boot() + Seconds::MINUTE);
        let restarts = moved.over(RESTART_TIME) + RESTART_PRICE.scaled(tasks.len() as u64, 1);
        let gain = summary.saves.over(PAYBACK) - overlap - restarts;
        Some(Proposal { leaving, order, summary, fence, gain })
    }

    /// Whether the headroom fits what a move leaves of `bins`, and the spares.
    fn has_headroom(&self, round: &Round<'_>, bins: Vec<(InstanceKey, Bin)>) -> bool {
        let (snapshot, mut headroom) = (round.snapshot, self.headroom(round.snapshot));
        let spares = round.spares().filter(|_| self.keeps_spares(snapshot)).map(|spare| Bin::of(snapshot, spare));
        for mut bin in bins.into_iter().map(|(_, bin)| bin).chain(spares) {
            if headroom.is_met() {
                break;
            }
            headroom.pour(snapshot, &mut bin);
        }
        headroom.is_met()
    }
}

impl Sketch {
    /// Takes instances away, and returns their tasks.
    fn evict(&mut self, snapshot: &Snapshot, leaving: &[&Instance]) -> Vec<KindId> {
        self.bins.retain(|(key, _)| leaving.iter().all(|instance| instance.key != *key));
        let mut kinds = Vec::new();
        for instance in leaving {
            for task in instance.tasks.iter().filter(|task| !task.is_stopping) {
                snapshot[task.kind]
                    .service
                    .into_iter()
                    .for_each(|service| *self.spread.at(service, instance.zone) -= 1);
                kinds.push(task.kind);
            }
        }
        kinds
    }

    /// Puts a task where its service's strategies would, taking the roomiest instance where they leave a choice.
    fn place(&mut self, snapshot: &Snapshot, id: KindId) -> bool {
        let kind = &snapshot[id];
        let Some(service) = kind.service else { return false };
        let rank = |bin: &Bin| {
            let mut ranks = snapshot[service].preferences.iter().map(|preference| match preference {
                Preference::SpreadZones => self.spread.by_zone(service)[bin.zone.0],
                Preference::PackCpu => bin.free.cpu,
                Preference::PackMemory => bin.free.memory_mib,
                _ => u32::MAX - bin.free.memory_mib,
            });
            (ranks.next(), ranks.next())
        };
        let fitting = self.bins.iter_mut().map(|(_, bin)| bin).filter(|bin| bin.room_for(snapshot, Some(id), kind) > 0);
        let Some(bin) = fitting.min_by_key(|bin| rank(bin)) else { return false };
        bin.add(Some(id), kind, 1);
        *self.spread.at(service, bin.zone) += 1;
        true
    }
}
