//! Zone rebalancing: a steady service starts a task in an emptier zone, and then stops one in the fullest.
//!
//! It uses only room that is already there, and never queues a task.

use plimsoll_model::Zone;

use super::replicas::Census;
use super::room::Scope;
use super::{Event, Purpose, Request, ServiceId, Stop, TaskId};
use crate::Cloud;

impl Cloud {
    pub(super) fn rebalance_service(&mut self, id: ServiceId, census: &Census) {
        let service = &self.ecs.services[id];
        if !service.spec.rebalances_zones() || service.spec.maximum_tasks(service.desired) <= service.desired {
            return;
        }
        let (profile, cluster) = (service.profile, service.cluster);
        let Some((from, leaver)) = self.task_in_fullest_zone(id, &census.staying) else { return };
        let scope = Scope { cluster, provider: self.ecs.tasks[leaver].provider };
        let group = self.ecs.index.profiles.group(profile);
        let zones = self.ecs.index.room.pools(scope).filter(|(_, pool)| !pool.is_empty());
        let mut emptier: Vec<_> = zones.map(|(zone, _)| (group.in_zone(zone), zone.clone())).collect();
        emptier.retain(|(count, _)| count + 2 <= group.in_zone(&from));
        emptier.sort();
        if emptier.is_empty() {
            return;
        }
        let found =
            emptier.into_iter().find_map(|(_, to)| Some((self.choose_instance(profile, scope, Some(&to))?, to)));
        let Some((instance, to)) = found else {
            self.ecs.clusters[cluster].lopsided.insert(id);
            return;
        };
        let (cluster, service) = self.ecs.services[id].names();
        self.emit(Event::ZoneRebalancing { cluster, service, from, to });
        let request = Request { since: self.now, purpose: Purpose::Rebalance };
        let task = self.create_task(profile, scope.provider, Some(id), request);
        self.ecs.services[id].rebalancing = Some(task);
        self.place_task(task, instance);
    }

    /// Once the extra task is healthy, stops the one that it replaces.
    pub(super) fn finish_rebalancing(&mut self, id: ServiceId, census: &mut Census) {
        let service = &self.ecs.services[id];
        let Some(extra) = service.rebalancing else { return };
        let is_surplus = census.staying.len() as u32 > service.desired;
        if is_surplus && !self.is_healthy(&self.ecs.tasks[extra]) {
            return;
        }
        self.ecs.services[id].rebalancing = None;
        let provider = self.ecs.tasks[extra].provider;
        let peers = census.staying.iter().copied().filter(|&task| self.ecs.tasks[task].provider == provider);
        if let Some(leaver) = self.least_wanted(id, peers).filter(|_| is_surplus) {
            census.staying.retain(|&task| task != leaver);
            self.begin_stopping(leaver, Stop::Rebalanced);
        }
    }

    /// Has every service look at its zones again, if `zone` is about to get its only active instance.
    pub(super) fn review_zones(&mut self, scope: Scope, zone: &Zone) {
        if self.ecs.index.room.pools(scope).any(|(other, pool)| other == zone && !pool.is_empty()) {
            return;
        }
        let cluster = &mut self.ecs.clusters[scope.cluster];
        let services = cluster.services.values().filter(|&&service| self.ecs.services[service].running() > 1);
        cluster.lopsided.extend(services.filter(|service| !cluster.daemons.contains(service)));
    }

    /// A service that rebalances spreads over zones first, so its least wanted task is in the fullest one.
    fn task_in_fullest_zone(&self, id: ServiceId, tasks: &[TaskId]) -> Option<(Zone, TaskId)> {
        let task = self.least_wanted(id, tasks.iter().copied())?;
        Some((self.ecs.hosts[self.ecs.tasks[task].instance?].zone.clone(), task))
    }
}
