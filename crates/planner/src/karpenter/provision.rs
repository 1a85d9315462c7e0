//! Buying for the tasks that have no place.

use std::collections::BTreeMap;

use plimsoll_model::{Resources, Seconds};

use super::node::{Market, Node};
use super::schedule::{Pending, Schedule};
use super::spread::Census;
use super::{Karpenter, live_tasks, size};
use crate::{Action, Instance, KindId, OfferId, Plan, Reason, ServiceKey, Snapshot, ZoneId};

const NOMINATED_FOR: Seconds = Seconds(20);

impl Karpenter {
    pub(super) fn provision(&mut self, snapshot: &Snapshot, plan: &mut Plan) {
        let batch = self.batch(snapshot);
        let Some(least) = batch.iter().map(|tasks| snapshot[tasks.kind].size).reduce(Resources::least) else {
            self.is_at_maximum = false;
            return;
        };
        let market = Market::new(snapshot, self.settings.max_vcpus);
        let hosts = self.staying(snapshot).filter(|instance| least.fits_in(instance.free));
        let mut schedule = Schedule::new(&market, hosts, Census::of(snapshot, self.staying(snapshot)));
        schedule.place_all(batch);

        let nominated = schedule.hosts.iter().filter(|host| host.is_nominated);
        self.nominated.extend(nominated.map(|host| (host.instance.key, snapshot.now + NOMINATED_FOR)));
        self.buy(&market, &schedule.nodes, plan);
        for tasks in &schedule.left_over {
            if let Some(time) = market.reopens_at() {
                plan.wake_by(time);
            } else if self.misfits.insert(tasks.kind) {
                plan.push(Action::Refrain, Reason::FitsNoType { size: snapshot[tasks.kind].size });
            }
        }
    }

    /// The tasks that wait, and those on instances that are going.
    pub(super) fn batch(&self, snapshot: &Snapshot) -> Vec<Pending> {
        let pending = |kind, count, since| Pending { kind, count, since, is_evicted: false };
        let queued = snapshot.waiting.iter().map(|(&kind, waiting)| pending(kind, waiting.count, waiting.since));
        let unqueued = snapshot.services.iter().filter_map(|service| service.unqueued);
        let mut batch: Vec<_> =
            queued.chain(unqueued.map(|(kind, count)| pending(kind, count, snapshot.now))).collect();
        let displaced = self.displaced(snapshot, &batch);
        batch.extend(displaced.into_iter().map(|(kind, count)| pending(kind, count, snapshot.now)));
        batch
    }

    /// ECS starts a task's replacement before it stops the task, so those that have one already are left out.
    fn displaced(&self, snapshot: &Snapshot, waiting: &[Pending]) -> BTreeMap<KindId, u32> {
        let going = snapshot.instances.iter().filter(|instance| instance.has_warning || self.is_marked(instance.key));
        let mut displaced = BTreeMap::new();
        going.flat_map(live_tasks).for_each(|kind| *displaced.entry(kind).or_insert(0) += 1);
        if !displaced.is_empty() {
            let census = Census::of(snapshot, self.staying(snapshot));
            let missing = |service: ServiceKey| {
                let waiting = waiting.iter().filter(|tasks| snapshot[tasks.kind].service == Some(service));
                let provided = census.total(service) + waiting.map(|tasks| tasks.count).sum::<u32>();
                snapshot[service].desired.saturating_sub(provided)
            };
            displaced.retain(|&kind, count| {
                *count = snapshot[kind].service.map_or(*count, |service| missing(service).min(*count));
                *count > 0
            });
        }
        displaced
    }

    pub(super) fn staying<'a>(&self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Instance> {
        snapshot.instances.iter().filter(|instance| self.is_staying(instance))
    }

    /// One launch for each pool. Those of one type go together, which takes fewer calls.
    fn buy(&mut self, market: &Market<'_>, nodes: &[Node], plan: &mut Plan) {
        let max = market.snapshot.max_size;
        let allowed = if nodes.is_empty() { 0 } else { max.saturating_sub(size(market.snapshot)) as usize };
        let mut launches: Vec<((OfferId, ZoneId), u32, u32)> = Vec::new();
        for node in nodes.iter().take(allowed) {
            let Some(pool) = node.cheapest(market, |_| true).map(|pool| (pool.offer, pool.zone)) else { continue };
            match launches.iter_mut().find(|(other, ..)| *other == pool) {
                Some((_, count, tasks)) => (*count, *tasks) = (*count + 1, *tasks + node.tasks),
                None => {
                    let alike = launches.iter().rposition(|((offer, _), ..)| *offer == pool.0);
                    launches.insert(alike.map_or(launches.len(), |at| at + 1), (pool, 1, node.tasks));
                }
            }
        }
        for ((offer, zone), count, tasks) in launches {
            plan.push(Action::Launch { offer, zone, count }, Reason::TasksWaiting { tasks, expected: 0 });
        }
        if nodes.len() > allowed && !self.is_at_maximum {
            self.is_at_maximum = true;
            plan.push(Action::Refrain, Reason::AtMaximum { max });
        }
    }
}
