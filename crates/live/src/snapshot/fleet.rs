//! The snapshot's instances.

use plimsoll_model::{Resources, Seconds, Time, TypeName, Zone};
use plimsoll_planner::{BOOT_LIMIT, Instance, InstanceKey, OfferId, Status, Task, ZoneId};

use super::{Mirror, is_exempt};
use crate::view::{self, Group, Host, HostStatus, InstanceId, Member, Phase, TaskId, View};

/// For this long reads may disagree about a new instance, and it counts as on its way.
const SETTLING: Seconds = Seconds::MINUTE;

/// What the snapshot has no place for.
pub struct Tracked {
    pub id: InstanceId,
    pub is_exempt: bool,
    /// The controller is removing it.
    is_leaving: bool,
    /// `None` until it has joined the cluster.
    tasks: Option<Vec<TaskId>>,
    last_seen: Time,
}

impl Mirror {
    /// Counts an instance that was launched as on its way, whether or not any read shows it.
    pub fn expect(&mut self, id: &InstanceId, name: &TypeName, zone: &Zone, launched: Time) {
        let now = self.snapshot.now;
        if let Some(tracked) =
            self.key(id).or_else(|| self.add(id, name, zone, launched)).and_then(|key| self.tracked.get_mut(&key))
        {
            tracked.last_seen = now.max(launched);
        }
    }

    pub fn set_leaving(&mut self, key: InstanceKey, is_leaving: bool) {
        self.tracked.entry(key).and_modify(|tracked| tracked.is_leaving = is_leaving);
    }

    /// One read cannot tell when a task last left an instance, and so takes that to be now. This takes it to be never.
    pub fn assume_settled(&mut self, view: &View) {
        for instance in &mut self.snapshot.instances {
            if let Some(host) = self.tracked.get(&instance.key).and_then(|tracked| view.host_of(&tracked.id)) {
                instance.changed = instance.tasks.iter().map(|task| task.placed).fold(host.registered_at, Time::max);
            }
        }
    }

    pub(super) fn read_fleet(&mut self, view: &View, group: &Group) {
        let (now, tasks) = (self.snapshot.now, view.tasks_by_host());
        let launched = |id| view.instances.get(id).and_then(|it| it.machine.as_ref()).map_or(now, |it| it.launched);
        let mut newcomers = Vec::from_iter(group.members.iter().filter(|(id, _)| !self.keys.contains_key(*id)));
        newcomers.sort_by_key(|(id, _)| launched(*id));
        let joined = group.members.iter().filter(|(id, _)| view.host_of(id).is_some());
        self.known_to_join.extend(joined.map(|(_, member)| member.made_from.clone()));
        for (id, member) in newcomers {
            // One that is first seen late and has not joined was never meant to, for all that can be told.
            let is_ours = view
                .host_of(id)
                .map_or(now - launched(id) < BOOT_LIMIT && !self.left_out.contains(id), |host| self.is_ours(host));
            if is_ours && !member.is_leaving() && !is_set_aside(member) {
                self.add(id, &member.instance_type, &member.zone, launched(id));
            }
        }
        let mut instances = std::mem::take(&mut self.snapshot.instances);
        instances.retain_mut(|instance| {
            let Some(mut tracked) = self.tracked.remove(&instance.key) else { return false };
            let host = view.host_of(&tracked.id);
            let on_it = host.and_then(|host| tasks.get(&host.id)).map_or(&[][..], Vec::as_slice);
            let stays = match group.members.get(&tracked.id) {
                Some(member) => self.read_instance(view, member, on_it, instance, &mut tracked),
                None => !view.is_whole() || (instance.status == Status::Starting && now < tracked.last_seen + SETTLING),
            };
            match stays {
                true => drop(self.tracked.insert(instance.key, tracked)),
                false => drop(self.keys.remove(&tracked.id)),
            }
            stays
        });
        self.snapshot.instances = instances;
        let left_out = group.members.iter().filter(|(id, member)| !member.is_leaving() && !self.keys.contains_key(*id));
        self.left_out = left_out.map(|(id, _)| id.clone()).collect();
    }

    fn is_ours(&self, host: &Host) -> bool {
        host.provider.as_ref() == Some(&self.provider)
    }

    /// `None` for a type that the catalog lacks, or a zone that the group no longer has.
    fn add(&mut self, id: &InstanceId, name: &TypeName, zone: &Zone, launched: Time) -> Option<InstanceKey> {
        let (key, offer) = (InstanceKey(self.next_key), OfferId(self.market.shelf.position(name)?));
        self.snapshot.instances.push(Instance {
            key,
            offer,
            zone: ZoneId(self.snapshot.zones.iter().position(|known| known == zone)?),
            rate: self.market.rate(name, zone)?,
            status: Status::Starting,
            launched,
            changed: launched,
            free: self.snapshot[offer].room,
            tasks: Vec::new(),
            has_warning: false,
        });
        self.next_key += 1;
        self.keys.insert(id.clone(), key);
        let last_seen = self.snapshot.now;
        self.tracked
            .insert(key, Tracked { id: id.clone(), is_exempt: false, is_leaving: false, tasks: None, last_seen });
        Some(key)
    }

    /// Returns whether the instance is still the planner's.
    fn read_instance(
        &mut self,
        view: &View,
        member: &Member,
        tasks: &[&view::Task],
        instance: &mut Instance,
        tracked: &mut Tracked,
    ) -> bool {
        let (now, seen, host) = (self.snapshot.now, view.instances.get(&tracked.id), view.host_of(&tracked.id));
        tracked.last_seen = now;
        let tags =
            seen.and_then(|seen| seen.machine.as_ref()).map(|it| &it.tags).into_iter().chain(host.map(|it| &it.tags));
        tracked.is_exempt = tags.into_iter().any(is_exempt);
        if seen.is_some_and(|seen| seen.has_warning) && !std::mem::replace(&mut instance.has_warning, true) {
            self.snapshot.failures.insert((instance.offer, instance.zone), now);
        }
        let joined = host.filter(|host| self.has_joined(host, tasks.len(), tracked));
        if let Some(host) = joined {
            self.read_tasks(view, host, tasks, instance, tracked);
        }
        instance.status = match joined {
            _ if tracked.is_leaving || member.is_leaving() => Status::Leaving,
            Some(host) if host.status == HostStatus::Draining => Status::Draining,
            Some(_) => Status::Active,
            None if tracked.tasks.is_none() => Status::Starting,
            None if view.is_whole() => return false,
            None => return true,
        };
        // A new version of the template may have sent it to another cluster, where it runs tasks that are not seen here.
        let may_be_elsewhere = !self.known_to_join.is_empty() && !self.known_to_join.contains(&member.made_from);
        let is_stuck = (tracked.is_exempt || may_be_elsewhere) && now - instance.launched >= BOOT_LIMIT;
        let serves_another =
            joined.is_none() && (is_stuck || host.is_some_and(|host| !self.is_ours(host) && host.task_count > 0));
        !is_set_aside(member) && !serves_another
    }

    /// If a new instance were shown full while its tasks are still shown waiting, they would be bought for twice.
    fn has_joined(&self, host: &Host, tasks_seen: usize, tracked: &Tracked) -> bool {
        let is_settled = tracked.tasks.is_some() || self.snapshot.now >= host.registered_at + SETTLING;
        let is_usable = self.is_ours(host) && matches!(host.status, HostStatus::Active | HostStatus::Draining);
        is_usable && (is_settled || (host.is_connected && tasks_seen >= host.task_count as usize))
    }

    fn read_tasks(
        &mut self,
        view: &View,
        host: &Host,
        tasks: &[&view::Task],
        instance: &mut Instance,
        tracked: &mut Tracked,
    ) {
        let (room, workers) =
            (self.snapshot[instance.offer].room, || tasks.iter().filter(|task| !view.is_daemon(task)));
        let of_view = |task: &&view::Task| Task {
            kind: self.kind_of(view, task),
            placed: task.started.unwrap_or(task.created),
            is_stopping: task.phase == Phase::Stopping,
            protected_until: match view.service_of(task).is_some_and(|service| is_exempt(&service.tags)) {
                true => Time::NEVER,
                false => task.protected_until,
            },
        };
        instance.tasks = workers().map(of_view).collect();
        if tracked.is_exempt {
            // The planner leaves alone whatever holds a protected task.
            let (kind, placed) = (self.exemption(), instance.launched);
            instance.tasks.push(Task { kind, placed, is_stopping: false, protected_until: Time::NEVER });
        }
        let unused = room - workers().map(|task| task.shape.size_on(room)).sum();
        let remaining = Resources { interfaces: u32::MAX, ..host.remaining };
        instance.free = if host.is_connected { unused.least(remaining) } else { Resources::ZERO };
        let ids = Some(workers().map(|task| task.id.clone()).collect());
        if std::mem::replace(&mut tracked.tasks, ids) != tracked.tasks {
            instance.changed = self.snapshot.now;
        }
    }
}

fn is_set_aside(member: &Member) -> bool {
    member.lifecycle.ends_with("Standby")
}
