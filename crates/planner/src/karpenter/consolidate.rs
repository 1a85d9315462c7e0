//! The consolidation round: empty instances, then several at once, then one, each checked again before it is acted on.

use std::cmp::Reverse;

use plimsoll_model::planner::ConsolidationPolicy;
use plimsoll_model::{Purchase, Rate, Resources, Seconds, Time};

use super::node::{Market, Pool};
use super::schedule::{Pending, Schedule};
use super::spread::Census;
use super::{Karpenter, live_tasks};
use crate::{Action, Instance, InstanceKey, Move, Offer, Plan, Snapshot, Status};

const VALIDATION_WAIT: Seconds = Seconds(15);
const BETWEEN_ROUNDS: Seconds = Seconds(10);
const BUDGET_PERCENT: usize = 10;
const MOST_AT_ONCE: usize = 100;

#[derive(Clone, Debug)]
pub enum Command {
    RemoveEmpty(Vec<InstanceKey>),
    Consolidate { leaving: Vec<InstanceKey>, replacement: Option<Pool>, summary: Move },
}

impl Karpenter {
    pub(super) fn consolidate(&mut self, snapshot: &Snapshot, plan: &mut Plan) {
        let due = self.validating.as_ref().map_or(self.next_round, |(_, due)| *due);
        if snapshot.now < due {
            return plan.wake_by(due);
        }
        self.nominated.retain(|_, until| *until > snapshot.now);
        self.resting.retain(|_, until| *until > snapshot.now);
        if let Some((command, _)) = self.validating.take()
            && let Some(command) = self.validate(snapshot, command, plan)
        {
            self.begin(snapshot, command, plan);
        }
        if snapshot.now < self.next_round {
            return plan.wake_by(self.next_round);
        }
        match self.find(snapshot, plan) {
            Some(command) => {
                self.validating = Some((command, snapshot.now + VALIDATION_WAIT));
                plan.wake_by(snapshot.now + VALIDATION_WAIT);
            }
            // Another round can only differ after a change, or at a time for which `candidates` has asked.
            None => self.next_round = snapshot.now + BETWEEN_ROUNDS,
        }
    }

    fn find(&self, snapshot: &Snapshot, plan: &mut Plan) -> Option<Command> {
        let mut candidates = self.candidates(snapshot, plan);
        let budget = if candidates.is_empty() { 0 } else { self.budget(snapshot, plan) };
        candidates.sort_by_cached_key(|instance| Reverse(instance.rate.scaled(1, disruption_cost(instance))));
        let empty: Vec<_> = candidates.iter().filter(|it| is_empty(it)).take(budget).map(|it| it.key).collect();
        if !empty.is_empty() {
            return Some(Command::RemoveEmpty(empty));
        }
        if budget == 0 || self.settings.consolidation_policy == ConsolidationPolicy::WhenEmpty {
            return None;
        }
        let market = Market::new(snapshot, self.settings.max_vcpus);
        let trial = Trial::new(self, &market, plan);
        let several = &candidates[..candidates.len().min(budget).min(MOST_AT_ONCE)];
        trial.longest_prefix(several).or_else(|| candidates.iter().find_map(|&instance| trial.test(&[instance])))
    }

    /// Of empty instances, those that are still empty go. Any other move must pass again, and need no more than it did.
    fn validate(&self, snapshot: &Snapshot, command: Command, plan: &mut Plan) -> Option<Command> {
        let (candidates, budget) = (self.candidates(snapshot, plan), self.budget(snapshot, plan));
        let candidate = |key: &InstanceKey| Some(candidates[candidates.binary_search_by_key(key, |it| it.key).ok()?]);
        match command {
            Command::RemoveEmpty(mut keys) => {
                keys.retain(|key| candidate(key).is_some_and(is_empty));
                keys.truncate(budget);
                Some(Command::RemoveEmpty(keys))
            }
            Command::Consolidate { leaving, replacement, .. } => {
                let leaving: Vec<_> = leaving.iter().map(candidate).collect::<Option<_>>()?;
                let market = Market::new(snapshot, self.settings.max_vcpus);
                let again = Trial::new(self, &market, plan).test(&leaving)?;
                let needs_more =
                    matches!(again, Command::Consolidate { replacement: Some(_), .. }) && replacement.is_none();
                (leaving.len() <= budget && !needs_more).then_some(again)
            }
        }
    }

    /// In key order. It asks to be woken when time alone makes another one.
    fn candidates<'a>(&self, snapshot: &'a Snapshot, plan: &mut Plan) -> Vec<&'a Instance> {
        let mut candidates = Vec::new();
        for instance in snapshot.instances.iter().filter(|it| it.status == Status::Active && self.is_staying(it)) {
            if live_tasks(instance).any(|kind| snapshot[kind].service.is_none()) {
                continue;
            }
            let eligible = self.eligible_at(instance);
            if eligible > snapshot.now {
                plan.wake_by(eligible);
            } else if snapshot.hold_on(instance).is_none() && !is_removed_by(plan, instance.key) {
                candidates.push(instance);
            }
        }
        candidates
    }

    pub(super) fn eligible_at(&self, instance: &Instance) -> Time {
        let protected = instance.tasks.iter().map(|task| task.protected_until);
        let waits = [self.nominated.get(&instance.key), self.resting.get(&instance.key)].into_iter().flatten().copied();
        protected.chain(waits).fold(instance.changed + self.settings.consolidate_after, Time::max)
    }

    /// How many more instances may be taken away. Those that are going count against it until they terminate.
    fn budget(&self, snapshot: &Snapshot, plan: &Plan) -> usize {
        let removed = plan.actions.iter().filter(|(action, _)| matches!(action, Action::Remove(_))).count();
        let (mut ready, mut going, mut staying) = (0, removed, 0_usize);
        for instance in snapshot.instances.iter().filter(|instance| instance.status != Status::Leaving) {
            let is_staying = self.is_staying(instance);
            ready += usize::from(instance.status != Status::Starting);
            going += usize::from(!is_staying);
            staying += usize::from(is_staying);
        }
        let above_minimum = staying.saturating_sub(removed + snapshot.min_size as usize);
        (ready * BUDGET_PERCENT).div_ceil(100).saturating_sub(going).min(above_minimum)
    }
}

/// The fleet as it is, on which to try moves.
struct Trial<'a> {
    market: &'a Market<'a>,
    schedule: Schedule<'a>,
    waiting: Vec<Pending>,
    may_replace: bool,
    /// The whole fleet's price and disruption cost, under the policy that weighs a move against them.
    balance: Option<(Rate, u64)>,
}

impl<'a> Trial<'a> {
    fn new(karpenter: &Karpenter, market: &'a Market<'a>, plan: &Plan) -> Self {
        let (snapshot, settings) = (market.snapshot, &karpenter.settings);
        let fleet = || karpenter.staying(snapshot).filter(|instance| !is_removed_by(plan, instance.key));
        let mut schedule = Schedule::new(market, fleet(), Census::of(snapshot, fleet()));
        schedule.max_nodes = 1;
        for host in &mut schedule.hosts {
            host.takes_evicted &= host.instance.changed + settings.consolidate_after <= snapshot.now;
        }
        // Karpenter does not replace one Spot Instance with another unless a feature gate is on.
        let may_replace = snapshot.purchase != Purchase::Spot && super::size(snapshot) < snapshot.max_size;
        let balance = (settings.consolidation_policy == ConsolidationPolicy::Balanced)
            .then(|| (fleet().map(|instance| instance.rate).sum(), fleet().map(disruption_cost).sum()));
        Self { market, schedule, waiting: karpenter.batch(snapshot), may_replace, balance }
    }

    /// A binary search for the longest prefix, of two or more, that passes.
    fn longest_prefix(&self, candidates: &[&Instance]) -> Option<Command> {
        let (mut shortest, mut longest, mut best) = (2, candidates.len(), None);
        while shortest <= longest {
            let length = shortest.midpoint(longest);
            match self.test(&candidates[..length]) {
                Some(command) => (best, shortest) = (Some(command), length + 1),
                None => longest = length - 1,
            }
        }
        best
    }

    /// The move that takes `leaving` away, if their tasks need no new instance or a single cheaper one.
    fn test(&self, leaving: &[&Instance]) -> Option<Command> {
        let price: Rate = leaving.iter().map(|instance| instance.rate).sum();
        let schedule = self.could_save(leaving, price).then(|| self.without(leaving))?;
        if schedule.left_over.iter().any(|tasks| tasks.is_evicted) {
            return None;
        }
        let replacement = match &schedule.nodes[..] {
            [] => None,
            [node] if self.may_replace => {
                let alike = leaving.iter().filter(|instance| node.could_be(instance.offer));
                let limit = alike.map(|instance| instance.rate).fold(price, Rate::min);
                Some(node.cheapest(self.market, |rate| rate < limit)?)
            }
            _ => return None,
        };
        let saves = price - replacement.map_or(Rate::ZERO, |pool| pool.rate);
        let disruption: u64 = leaving.iter().copied().map(disruption_cost).sum();
        // Its share of the fleet's price must be at least half of its share of the fleet's disruption cost.
        if self.balance.is_some_and(|(rate, total)| saves.scaled(2 * total, disruption) < rate) {
            return None;
        }
        let removed = leaving.len() as u32;
        let summary = Move { removed, added: replacement.is_some().into(), tasks: disruption as u32 - removed, saves };
        Some(Command::Consolidate { leaving: leaving.iter().map(|it| it.key).collect(), replacement, summary })
    }

    /// Saves simulating most moves that would fail: what exceeds all the free room has to fit a cheaper type.
    fn could_save(&self, leaving: &[&Instance], price: Rate) -> bool {
        let snapshot = self.market.snapshot;
        let load: Resources = leaving.iter().flat_map(|it| live_tasks(it)).map(|kind| snapshot[kind].size).sum();
        let others = self.schedule.hosts.iter().filter(|host| host.takes_evicted && !is_among(leaving, host.instance));
        let excess = load - others.map(|host| host.instance.free).sum();
        let will_do =
            |offer: &Offer| excess.fits_in(offer.room) && offer.lowest_rate().is_some_and(|rate| rate < price);
        excess == Resources::ZERO || (self.may_replace && snapshot.offers.iter().any(will_do))
    }

    fn without(&self, leaving: &[&Instance]) -> Schedule<'a> {
        let snapshot = self.market.snapshot;
        let (mut schedule, mut batch) = (self.schedule.clone(), self.waiting.clone());
        schedule.hosts.retain(|host| !is_among(leaving, host.instance));
        for instance in leaving {
            for task in instance.tasks.iter().filter(|task| !task.is_stopping) {
                batch.push(Pending { kind: task.kind, count: 1, since: task.placed, is_evicted: true });
                if let Some(service) = snapshot[task.kind].service {
                    *schedule.census.count(service, instance.zone) -= 1;
                }
            }
        }
        schedule.place_all(batch);
        schedule
    }
}

/// One for the instance and one for each task.
fn disruption_cost(instance: &Instance) -> u64 {
    1 + live_tasks(instance).count() as u64
}

fn is_among(instances: &[&Instance], instance: &Instance) -> bool {
    instances.iter().any(|other| other.key == instance.key)
}

fn is_empty(instance: &Instance) -> bool {
    live_tasks(instance).next().is_none()
}

/// The snapshot does not yet show what this plan does.
fn is_removed_by(plan: &Plan, key: InstanceKey) -> bool {
    plan.actions.iter().any(|(action, _)| *action == Action::Remove(key))
}
