//! Consolidation: instances are under-used if their tasks fit elsewhere in their zone for less money.
//!
//! Replacements are launched first, and the old instances drain once all of those have registered.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Purchase, Rate, Resources, Seconds, Zone};
use serde::{Deserialize, Serialize};

use super::menu::Offer;
use super::packing::{Appraisals, Bin, Load, price, share_of, task_count};
use super::{Fleet, Timer, Verdict};
use crate::Cloud;
use crate::ec2::InstanceId;
use crate::ecs::room::Scope;
use crate::ecs::{Drain, ProfileId, ProviderId, TaskId, TaskState};

/// A consolidation under way. A provider has one at a time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Consolidation {
    leaving: BTreeSet<InstanceId>,
    arriving: BTreeSet<InstanceId>,
    /// Where the replacement of each task is to go.
    moves: Vec<(ProfileId, InstanceId)>,
    is_draining: bool,
}

/// A way to do without some instances of one zone.
struct Plan<'a> {
    leaving: &'a [InstanceId],
    moves: Vec<(ProfileId, InstanceId)>,
    bins: Vec<Bin<'a>>,
    from: Rate,
    /// What it saves beyond the least that is worth the moves.
    gain: Rate,
}

impl Fleet {
    pub(super) fn is_consolidating_onto(&self, instance: InstanceId) -> bool {
        self.consolidation.as_ref().is_some_and(|under_way| under_way.arriving.contains(&instance))
    }
}

impl Cloud {
    pub(super) fn wake_consolidation(&mut self, id: ProviderId) -> Option<()> {
        self.fleet(id).filter(|fleet| !fleet.will_consolidate && !fleet.settled.is_empty())?;
        self.fleet_mut(id)?.will_consolidate = true;
        let interval = self.assumptions().managed_instances.consolidation_interval.max(Seconds(1));
        self.set_timer(self.now.next_tick(interval), Timer::Consolidate(id));
        Some(())
    }

    /// A protected task holds its instance, which may be consolidated once that ends.
    pub(in crate::ecs) fn managed_protection_changed(&mut self, task: TaskId) -> Option<()> {
        let task = &self.ecs.tasks[task];
        let provider = task.provider.filter(|&provider| self.fleet(provider).is_some())?;
        self.set_timer(task.protected_until, Timer::Unprotected(provider));
        Some(())
    }

    /// Where a consolidation means the replacement of a drained task to go, if it still can.
    pub(in crate::ecs) fn planned_instance(&mut self, id: ProviderId, profile: ProfileId) -> Option<InstanceId> {
        let under_way = self.fleet(id)?.consolidation.as_ref().filter(|under_way| under_way.is_draining)?;
        let is_open = |to| self.host(to).is_some_and(|host| host.drain.is_none()) && self.admits(profile, to);
        let at = under_way.moves.iter().position(|&(moved, to)| moved == profile && is_open(to))?;
        Some(self.fleet_mut(id)?.consolidation.as_mut()?.moves.remove(at).1)
    }

    pub(super) fn consolidate(&mut self, id: ProviderId) -> Option<()> {
        self.fleet_mut(id)?.will_consolidate = false;
        self.fleet(id).filter(|fleet| fleet.consolidation.is_none())?;
        let (models, asked) = (self.models(id)?, &self.managed_settings(id)?.instance_launch_template);
        let offers = self.offers(&models, *asked.purchases().first()?, &asked.claim());
        let mut under_way = Consolidation::default();
        for (zone, candidates) in self.candidates(id)? {
            let offers: Vec<_> = offers.iter().copied().filter(|offer| offer.host.zone == zone).collect();
            let sets = (2..=candidates.len()).map(|count| &candidates[..count]).chain(candidates.chunks(1));
            let mut known = Appraisals::default();
            let plans = sets.filter_map(|leaving| self.plan(id, leaving, &offers, &mut known));
            if let Some(best) = plans.min_by_key(|plan| (Reverse(plan.gain), plan.leaving.len())) {
                self.adopt(id, best, &mut under_way);
            }
        }
        under_way.leaving.first()?;
        self.fleet_mut(id)?.consolidation = Some(under_way);
        self.continue_consolidating(id)
    }

    /// Drains once every replacement has registered, and ends once every old instance is gone.
    pub(super) fn continue_consolidating(&mut self, id: ProviderId) -> Option<()> {
        let fleet = self.fleet(id)?;
        let under_way = fleet.consolidation.as_ref()?;
        let is_gone = |&instance: &InstanceId| self.known_instance(instance).terminated.is_some();
        if !under_way.is_draining {
            if let Some(lost) = under_way.arriving.iter().copied().find(is_gone) {
                self.announce(id, Verdict::ConsolidationAbandoned { lost });
                return self.end_consolidation(id);
            }
            under_way.arriving.is_disjoint(&fleet.booting).then_some(())?;
            // One on which a task has started or stopped meanwhile is no longer what was judged.
            let leaving = &under_way.leaving & &fleet.settled;
            let under_way = self.fleet_mut(id)?.consolidation.as_mut()?;
            (under_way.leaving, under_way.is_draining) = (leaving.clone(), true);
            for instance in leaving {
                self.retire(instance, Drain::Optimization);
            }
            return self.continue_consolidating(id);
        }
        under_way.leaving.iter().all(is_gone).then_some(())?;
        self.end_consolidation(id)
    }

    fn end_consolidation(&mut self, id: ProviderId) -> Option<()> {
        for instance in self.fleet_mut(id)?.consolidation.take()?.arriving {
            self.watch_quiet(instance);
        }
        self.wake_consolidation(id)
    }

    fn adopt(&mut self, id: ProviderId, plan: Plan, under_way: &mut Consolidation) -> Option<()> {
        let tasks = plan.moves.len() as u32 + plan.bins.iter().map(|bin| task_count(&bin.load)).sum::<u32>();
        let (instances, replacements, to) = (plan.leaving.to_vec(), plan.bins.len() as u32, price(&plan.bins));
        self.announce(id, Verdict::Consolidate { instances, tasks, replacements, from: plan.from, to });
        for bin in &plan.bins {
            let instance = self.launch_managed(id, bin, true)?;
            under_way.arriving.insert(instance);
            for &(profile, count) in &bin.load {
                under_way.moves.extend((0..count).map(|_| (profile, instance)));
            }
        }
        under_way.moves.extend(plan.moves);
        under_way.leaving.extend(plan.leaving);
        Some(())
    }

    /// The settled instances of each zone whose tasks can all move, the least used first.
    fn candidates(&self, id: ProviderId) -> Option<BTreeMap<Zone, Vec<InstanceId>>> {
        let mut zones = BTreeMap::<_, Vec<_>>::new();
        for &instance in &self.fleet(id)?.settled {
            let host = &self.ecs.hosts[instance];
            if host.drain.is_none() && self.workers_on(instance).all(|task| self.can_move(task)) {
                zones.entry(host.zone.clone()).or_default().push(instance);
            }
        }
        for candidates in zones.values_mut() {
            candidates.sort_by_cached_key(|&instance| {
                let host = &self.ecs.hosts[instance];
                share_of(Rate::from_dollars(1.0), host.registered - host.free, host.registered)
            });
            candidates.truncate(self.assumptions().managed_instances.consolidation_span as usize);
        }
        Some(zones)
    }

    fn workers_on(&self, instance: InstanceId) -> impl Iterator<Item = TaskId> {
        self.ecs.hosts[instance].tasks.iter().copied().filter(|&task| !self.ecs.tasks[task].is_daemon())
    }

    fn can_move(&self, id: TaskId) -> bool {
        let task = &self.ecs.tasks[id];
        task.service.map(|service| &self.ecs.services[service]).is_some_and(|service| {
            let (spec, desired) = (&service.spec, service.desired);
            task.state == TaskState::Running
                && task.protected_until <= self.now
                && task.profile == service.profile
                && spec.maximum_tasks(desired) > spec.minimum_healthy(desired)
        })
    }

    /// `None` unless the tasks of `leaving` all fit elsewhere, for less.
    fn plan<'a>(
        &self,
        id: ProviderId,
        leaving: &'a [InstanceId],
        offers: &[Offer<'a>],
        known: &mut Appraisals,
    ) -> Option<Plan<'a>> {
        let mut counts = BTreeMap::<_, u32>::new();
        for task in leaving.iter().flat_map(|&instance| self.workers_on(instance)) {
            *counts.entry(self.ecs.tasks[task].profile).or_default() += 1;
        }
        let mut load = Load::from_iter(counts);
        load.sort_by_key(|&(profile, _)| Reverse(self.rules(profile).shape.size));
        let moves = self.fit_elsewhere(id, leaving, &mut load)?;
        let from = leaving.iter().map(|&instance| self.present_price(instance)).sum::<Option<Rate>>()?;
        let percent = self.assumptions().managed_instances.consolidation_saving_percent.min(100);
        let limit = from.scaled((100 - percent).into(), 100);
        // Packing is the slow part, and no packing beats buying each resource where it is cheapest.
        let left: Resources = load.iter().map(|&(profile, count)| self.rules(profile).shape.size.times(count)).sum();
        let cheapest = |size| offers.iter().map(|offer| share_of(offer.price, size, offer.host.free)).min();
        if cheapest(Resources::new(left.cpu, 0)).max(cheapest(Resources::new(0, left.memory_mib))) >= Some(limit) {
            return None;
        }
        let bins = self.pack(&mut load, &mut offers.to_vec(), known);
        let gain = (load.is_empty() && price(&bins) < limit).then(|| limit - price(&bins))?;
        Some(Plan { leaving, moves, bins, from, gain })
    }

    /// Takes from `load` what fits on the other busy instances of the zone, the fullest first.
    fn fit_elsewhere(
        &self,
        id: ProviderId,
        leaving: &[InstanceId],
        load: &mut Load,
    ) -> Option<Vec<(ProfileId, InstanceId)>> {
        let zone = &self.ecs.hosts[*leaving.first()?].zone;
        let scope = Scope { cluster: self.fleet(id)?.cluster, provider: Some(id) };
        let (_, pool) = self.ecs.index.room.pools(scope).find(|(other, _)| *other == zone)?;
        let least = load.iter().map(|&(profile, _)| self.rules(profile).shape.size).reduce(Resources::least)?;
        let mut moves = Vec::new();
        for (to, mut free) in pool.instances().filter(|(to, free)| least.fits_in(*free) && !leaving.contains(to)) {
            let (host, first) = (&self.ecs.hosts[to], moves.len());
            for (profile, left) in load.iter_mut().filter(|_| host.workers > 0) {
                let beside = moves[first..].iter().map(|&(profile, _)| profile);
                let count = self.copies(*profile, host, free, beside).min(*left);
                if count > 0 && self.obstacle(*profile, to).is_none() {
                    free -= self.rules(*profile).shape.size_on(host.registered).times(count);
                    moves.extend((0..count).map(|_| (*profile, to)));
                    *left -= count;
                }
            }
            load.retain(|(_, left)| *left > 0);
        }
        Some(moves)
    }

    /// An instance's price now, with its fee.
    fn present_price(&self, id: InstanceId) -> Option<Rate> {
        let instance = self.known_instance(id);
        let rate = match instance.purchase {
            Purchase::Spot => self.spot_price(&instance.instance_type, &instance.zone, self.now)?,
            _ => instance.rate,
        };
        Some(rate + self.fee_rate(self.catalog.get(instance.instance_type.as_str())?)?)
    }
}
