//! Keeps a provider's snapshot up to date, reading again only what an event says has changed.
//!
//! It shows what AWS's APIs would: no durations, nothing behind the queue, and no constraint passed to `RunTask`.

use std::collections::BTreeSet;

use plimsoll_cloud::autoscaling::{self, GroupId};
use plimsoll_cloud::ec2::{self, InstanceId};
use plimsoll_cloud::ecs::{self, DefinitionId, Placement, ProviderId, ServiceId, TaskState};
use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::{Purchase, Seconds, Time};
use plimsoll_planner::{
    Instance, InstanceKey, Kind, KindId, OfferId, Service, ServiceKey, Snapshot, Status, Task, Waiting, ZoneId,
};
use rustc_hash::FxHashMap;

use super::offers::Shelf;

const SPOT_PRICE_LIFE: Seconds = Seconds::minutes(5);

#[derive(Clone, Debug)]
pub struct Mirror {
    snapshot: Snapshot,
    provider: ProviderId,
    group: GroupId,
    shelf: Shelf,
    priced: Time,
    kinds: FxHashMap<(DefinitionId, Option<ServiceId>), KindId>,
    services: Vec<ServiceId>,
    /// Instances to read again, each with the time at which its tasks changed, if they did.
    stale: Vec<(InstanceId, Option<Time>)>,
    are_services_stale: bool,
    /// Those that the controller is removing.
    pub leaving: BTreeSet<InstanceId>,
}

impl Mirror {
    /// `None` if nothing on the shelf can be bought.
    pub fn new(cloud: &Cloud, provider: ProviderId, group: GroupId, shelf: Shelf) -> Option<Self> {
        let offers = shelf.offers(cloud);
        offers.iter().find_map(|offer| offer.lowest_rate())?;
        let snapshot = Snapshot {
            target_percent: cloud.provider(provider)?.scaling()?.target_capacity,
            ..Snapshot::empty(cloud.now(), shelf.purchase(), shelf.zones.clone(), offers)
        };
        let stale = cloud.group_members(group).map(|id| (id, None)).collect();
        let (priced, kinds, services, leaving) = Default::default();
        Some(Self {
            snapshot,
            provider,
            group,
            shelf,
            priced,
            kinds,
            services,
            stale,
            are_services_stale: true,
            leaving,
        })
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    /// Returns whether the event changes the snapshot.
    pub fn notice(&mut self, event: &Event, cloud: &Cloud) -> bool {
        use {autoscaling::Event as Group, ec2::Event as Ec2, ecs::Event as Ecs};
        let (instance, changes_tasks) = match *event {
            Event::Ecs(
                ref event @ (Ecs::TaskQueued { task, .. }
                | Ecs::TaskPlaced { task, .. }
                | Ecs::TaskRunning { task, .. }
                | Ecs::TaskStopping { task, .. }
                | Ecs::TaskStopped { task, .. }),
            ) => {
                let Some(task) = cloud.task(task).filter(|task| !task.is_daemon()) else { return false };
                self.are_services_stale |= task.service.is_some();
                match (event, task.instance) {
                    (Ecs::TaskRunning { .. }, _) => return task.service.is_some(),
                    (Ecs::TaskQueued { .. }, _) | (_, None) => return task.provider == Some(self.provider),
                    (_, Some(instance)) => (instance, !matches!(event, Ecs::TaskStopping { .. })),
                }
            }
            Event::Ecs(
                Ecs::DesiredCountChanged { .. }
                | Ecs::DeploymentStarted { .. }
                | Ecs::DeploymentCompleted { .. }
                | Ecs::PlacementFailed { .. },
            ) => {
                self.are_services_stale = true;
                return true;
            }
            Event::Ecs(Ecs::InstanceRegistered { instance, .. }) => (instance, true),
            Event::Ecs(Ecs::InstanceDraining { instance, .. } | Ecs::InstanceActivated { instance })
            | Event::AutoScaling(
                Group::InstanceLaunched { instance, .. } | Group::InstanceTerminating { instance, .. },
            )
            | Event::Ec2(Ec2::SpotNotice { instance, .. } | Ec2::InstanceTerminated { instance, .. }) => {
                (instance, false)
            }
            _ => return false,
        };
        let is_ours = cloud.instance(instance).is_some_and(|instance| instance.group == Some(self.group));
        if is_ours {
            self.stale.push((instance, changes_tasks.then_some(cloud.now())));
        }
        is_ours
    }

    pub fn doubt(&mut self, instance: InstanceId) {
        self.stale.push((instance, None));
    }

    pub fn doubt_everything(&mut self) {
        self.stale.extend(self.snapshot.instances.iter().map(|instance| (InstanceId(instance.key.0), None)));
    }

    pub fn note_failure(&mut self, offer: OfferId, zone: ZoneId, now: Time) {
        self.snapshot.failures.insert((offer, zone), now);
    }

    pub fn refresh(&mut self, cloud: &Cloud) -> &Snapshot {
        self.snapshot.now = cloud.now();
        if let Some(group) = cloud.group(self.group) {
            (self.snapshot.min_size, self.snapshot.max_size) = (group.spec.min_size, group.spec.max_size);
        }
        let has_new_split = self.shelf.review(cloud, self.group);
        if has_new_split || (self.snapshot.purchase == Purchase::Spot && cloud.now() >= self.priced + SPOT_PRICE_LIFE) {
            self.snapshot.purchase = self.shelf.purchase();
            (self.snapshot.offers, self.priced) = (self.shelf.offers(cloud), cloud.now());
        }
        let mut stale = std::mem::take(&mut self.stale);
        stale.sort_unstable();
        for changes in stale.chunk_by(|(a, _), (b, _)| a == b) {
            changes.last().into_iter().for_each(|&(instance, changed)| self.read_instance(cloud, instance, changed));
        }
        self.snapshot.waiting.clear();
        for (oldest, count) in cloud.backlog(self.provider) {
            let Some(task) = cloud.task(oldest) else { continue };
            let Some(kind) = self.kind_of(cloud, task.profile, task.service) else { continue };
            let waiting = self.snapshot.waiting.entry(kind).or_insert(Waiting { count: 0, since: task.created });
            *waiting = Waiting { count: waiting.count + count, since: waiting.since.min(task.created) };
        }
        self.snapshot.is_queue_full = cloud.queue_room(self.shelf.cluster) == 0;
        if std::mem::take(&mut self.are_services_stale) {
            (0..self.services.len()).for_each(|position| self.read_service(cloud, position));
        }
        &self.snapshot
    }

    fn read_instance(&mut self, cloud: &Cloud, id: InstanceId, changed: Option<Time>) {
        let key = InstanceKey(id.0);
        let found = self.snapshot.instances.binary_search_by_key(&key, |instance| instance.key);
        let Some(instance) = cloud.instance(id).filter(|instance| instance.terminated.is_none()) else {
            found.into_iter().for_each(|position| drop(self.snapshot.instances.remove(position)));
            self.leaving.remove(&id);
            return;
        };
        let Some(position) =
            found.ok().or_else(|| self.add_instance(cloud, key, instance, found.unwrap_or_else(|at| at)))
        else {
            return;
        };
        let host = cloud.host(id);
        let mut tasks = std::mem::take(&mut self.snapshot.instances[position].tasks);
        tasks.clear();
        for task in
            host.iter().flat_map(|host| &host.tasks).filter_map(|&task| cloud.task(task)).filter(|t| !t.is_daemon())
        {
            tasks.extend(self.kind_of(cloud, task.profile, task.service).map(|kind| Task {
                kind,
                placed: task.started.unwrap_or(task.created),
                is_stopping: task.state == TaskState::Stopping,
                protected_until: task.protected_until,
            }));
        }
        let is_leaving =
            self.leaving.contains(&id) || cloud.member(id).is_none_or(|member| !member.lifecycle.is_active());
        let seen = &mut self.snapshot.instances[position];
        seen.status = match host {
            _ if is_leaving => Status::Leaving,
            None => Status::Starting,
            Some(host) if host.drain.is_some() => Status::Draining,
            Some(_) => Status::Active,
        };
        let room = self.snapshot.offers[seen.offer.0].room;
        seen.free = host.map_or(room, |host| host.free.least(room));
        (seen.tasks, seen.changed) = (tasks, changed.unwrap_or(seen.changed));
        if instance.interrupted_at.is_some() && !std::mem::replace(&mut seen.has_warning, true) {
            self.snapshot.failures.insert((seen.offer, seen.zone), cloud.now());
        }
    }

    fn add_instance(
        &mut self,
        cloud: &Cloud,
        key: InstanceKey,
        instance: &ec2::Instance,
        position: usize,
    ) -> Option<usize> {
        let offer = OfferId(self.shelf.position(&instance.instance_type)?);
        let zone = ZoneId(self.shelf.zones.iter().position(|zone| *zone == instance.zone)?);
        let seen = Instance {
            key,
            offer,
            zone,
            rate: self.shelf.rate(cloud, &instance.instance_type, &instance.zone).unwrap_or(instance.rate),
            status: Status::Starting,
            launched: instance.launched,
            changed: instance.launched,
            free: self.snapshot[offer].room,
            tasks: Vec::new(),
            has_warning: false,
        };
        self.snapshot.instances.insert(position, seen);
        Some(position)
    }

    fn read_service(&mut self, cloud: &Cloud, position: usize) {
        let id = self.services[position];
        let Some(service) = cloud.service(id) else { return };
        let unqueued = match self.snapshot.is_queue_full && service.lack.is_some() {
            true => self.kind_of(cloud, service.profile, Some(id)).zip(Some(self.share_of_owed(cloud, service))),
            false => None,
        };
        let seen = &mut self.snapshot.services[position];
        (seen.desired, seen.running, seen.is_deploying) = (service.desired, service.running(), service.is_deploying());
        seen.minimum_healthy = service.spec.minimum_healthy(service.desired);
        seen.maximum_tasks = service.spec.maximum_tasks(service.desired);
        seen.rebalances_zones = service.spec.rebalances_zones();
        seen.unqueued = unqueued.filter(|(_, count)| *count > 0);
    }

    /// Desired less running and pending, split by the strategy's weights.
    fn share_of_owed(&self, cloud: &Cloud, service: &ecs::Service) -> u32 {
        let items = || service.strategy.iter();
        let ours = items().filter(|item| cloud.provider_id(item.capacity_provider.as_str()) == Some(self.provider));
        let (ours, all) = (ours.map(|item| item.weight).sum::<u32>(), items().map(|item| item.weight).sum::<u32>());
        service.owed.len() as u32 * ours / all.max(1)
    }

    fn kind_of(&mut self, cloud: &Cloud, profile: ecs::ProfileId, service: Option<ServiceId>) -> Option<KindId> {
        let profile = cloud.profile(profile)?;
        if let Some(&kind) = self.kinds.get(&(profile.definition, service)) {
            return Some(kind);
        }
        let placement = if service.is_some() { profile.placement.clone() } else { Placement::default() };
        let kind = self.shelf.kind(cloud, profile.definition, &placement)?;
        let kind = Kind { service: service.and_then(|service| self.service_key(cloud, service, &placement)), ..kind };
        let id = KindId(self.snapshot.kinds.len());
        self.snapshot.kinds.push(kind);
        self.kinds.insert((profile.definition, service), id);
        Some(id)
    }

    fn service_key(&mut self, cloud: &Cloud, id: ServiceId, placement: &Placement) -> Option<ServiceKey> {
        if !self.services.contains(&id) {
            let name = cloud.service(id)?.spec.service_name.clone();
            let preferences = placement.strategies.iter().filter_map(|strategy| strategy.preference().ok()).collect();
            self.snapshot.services.push(Service { name, preferences, ..Service::default() });
            self.services.push(id);
            self.are_services_stale = true;
        }
        self.services.iter().position(|&known| known == id).map(ServiceKey)
    }
}
