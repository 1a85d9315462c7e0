//! Each instance's work and bill, and each group's and provider's size over time.

use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ec2::{Instance, InstanceId, InstanceState};
use plimsoll_cloud::ecs::ProviderId;
use plimsoll_cloud::{Cloud, Id};
use plimsoll_model::{Purchase, Rate, Resources, Seconds, Time};

use super::Costs;
use crate::{GroupRecord, GroupRow, InstanceRecord, ProviderRecord, ProviderRow};

#[derive(Clone, Debug)]
pub struct Fleet {
    work: Vec<Work>,
    groups: Vec<(GroupId, GroupRecord)>,
    providers: Vec<(ProviderId, ProviderRecord)>,
}

/// Daemons aside.
#[derive(Clone, Copy, Debug, Default)]
struct Work {
    is_billed: bool,
    tasks: u32,
    tasks_run: u32,
    busy: Seconds,
    busy_since: Time,
}

impl Fleet {
    pub fn new(cloud: &Cloud) -> Self {
        let provider_of = |id| Some(cloud.provider(cloud.provider_of_group(id)?)?.spec.name.clone());
        let groups = cloud.groups().map(|(id, group)| {
            (id, GroupRecord { name: group.name().clone(), provider: provider_of(id), timeline: Vec::new() })
        });
        let providers = cloud
            .providers()
            .map(|(id, provider)| (id, ProviderRecord { name: provider.spec.name.clone(), timeline: Vec::new() }));
        Self { work: Vec::new(), groups: groups.collect(), providers: providers.collect() }
    }

    /// What the instance registers, if this changes whether it is billed, or else nothing.
    pub fn set_billed(&mut self, cloud: &Cloud, id: InstanceId, is_billed: bool) -> Resources {
        let was_billed = std::mem::replace(&mut self.work_of(id).is_billed, is_billed);
        cloud
            .instance(id)
            .filter(|_| was_billed != is_billed)
            .map_or(Resources::ZERO, |instance| registered(cloud, instance))
    }

    pub fn add_task(&mut self, id: InstanceId, now: Time) {
        let work = self.work_of(id);
        if work.tasks == 0 {
            work.busy_since = now;
        }
        work.tasks += 1;
        work.tasks_run += 1;
    }

    pub fn remove_task(&mut self, id: InstanceId, now: Time) {
        let work = self.work_of(id);
        work.tasks -= 1;
        if work.tasks == 0 {
            work.busy += now - work.busy_since;
        }
    }

    pub fn end_settling(&mut self) {
        self.work.iter_mut().for_each(|work| work.tasks_run = work.tasks);
        self.groups.iter_mut().for_each(|(_, record)| record.timeline.clear());
        self.providers.iter_mut().for_each(|(_, record)| record.timeline.clear());
    }

    pub fn sample(&mut self, cloud: &Cloud, now: Time) {
        for (id, GroupRecord { timeline, .. }) in &mut self.groups {
            let Some(group) = cloud.group(*id) else { continue };
            let row = GroupRow { time: now, desired: group.desired, instances: group.in_service() };
            if timeline.last().is_none_or(|last| GroupRow { time: row.time, ..*last } != row) {
                timeline.push(row);
            }
        }
        for (id, ProviderRecord { timeline, .. }) in &mut self.providers {
            let Some(provider) = cloud.provider(*id) else { continue };
            let group = provider.group.and_then(|group| cloud.group(group));
            let sizes = group.map(|group| (group.desired, group.in_service()));
            let managed = provider.fleet.as_ref().map(|fleet| (fleet.size, fleet.registered()));
            let (desired, instances) = sizes.or(managed).unwrap_or_default();
            let row = ProviderRow {
                time: now,
                reservation: provider.reservation(),
                desired,
                instances,
                running: provider.placed,
                waiting: provider.waiting,
            };
            if timeline.last().is_none_or(|last| ProviderRow { time: row.time, ..*last } != row) {
                timeline.push(row);
            }
        }
    }

    pub fn finish(
        self,
        cloud: &Cloud,
        costs: &Costs,
        settle: Seconds,
    ) -> (Vec<InstanceRecord>, Vec<GroupRecord>, Vec<ProviderRecord>) {
        let counted = cloud.instances().filter(|(_, it)| it.terminated.is_none_or(|end| end.elapsed() >= settle));
        let instances = counted
            .map(|(id, it)| InstanceRecord { cost: costs.instance(id, cloud), ..self.record(cloud, id, it, settle) });
        let instances = instances.collect();
        let groups = self.groups.into_iter().map(|(_, record)| record).collect();
        (instances, groups, self.providers.into_iter().map(|(_, record)| record).collect())
    }

    fn record(&self, cloud: &Cloud, id: InstanceId, instance: &Instance, settle: Seconds) -> InstanceRecord {
        let work = self.work.get(id.index()).copied().unwrap_or_default();
        let group = self.groups.iter().find(|(group, _)| Some(*group) == instance.group).map(|(_, record)| record);
        let cost = cloud.instance_cost(id);
        let billed = instance.first_billed.map(|since| instance.terminated.unwrap_or(cloud.now()) - since);
        // Within its first hour a Spot Instance pays the price that it began at.
        let moved_over = billed.filter(|billed| instance.purchase == Purchase::Spot && *billed > Seconds::HOUR);
        let began = instance.first_billed.filter(|_| instance.purchase == Purchase::Spot);
        let first_rate = began.and_then(|at| cloud.spot_price(&instance.instance_type, &instance.zone, at));
        InstanceRecord {
            id: id.to_string(),
            provider: cloud.provider_of_instance(id).and_then(|id| cloud.provider(id)).map(|it| it.spec.name.clone()),
            group: group.map(|group| group.name.clone()),
            instance_type: instance.instance_type.clone(),
            zone: instance.zone.clone(),
            purchase: instance.purchase,
            registered: registered(cloud, instance),
            rate: moved_over.map_or(first_rate.unwrap_or(instance.rate), |billed| cost.per(billed)),
            launched: instance.launched - settle,
            terminated: instance.terminated.map(|end| end - settle),
            cost,
            busy: if work.tasks == 0 { work.busy } else { work.busy + (cloud.now() - settle - work.busy_since) },
            tasks_run: work.tasks_run,
            tasks_at_end: work.tasks,
        }
    }

    fn work_of(&mut self, id: InstanceId) -> &mut Work {
        if self.work.len() <= id.index() {
            self.work.resize(id.index() + 1, Work::default());
        }
        &mut self.work[id.index()]
    }
}

/// What the instances that are starting or running cost an hour at present prices, with fees and empty reservations.
pub fn rate(cloud: &Cloud) -> Rate {
    let spot = |instance: &Instance| cloud.spot_price(&instance.instance_type, &instance.zone, cloud.now());
    let billed = cloud.live_instances().map(|(_, one)| one).filter(|one| one.state != InstanceState::Stopped);
    let managed = cloud.live_instances().filter(|(id, _)| cloud.managed_instance(*id).is_some());
    let fees = managed.filter_map(|(_, one)| cloud.fee_rate(cloud.catalog().get(one.instance_type.as_str())?));
    let rates = billed.map(|one| spot(one).filter(|_| one.purchase == Purchase::Spot).unwrap_or(one.rate));
    rates.chain(fees).chain([cloud.unused_reservation_rate()]).sum()
}

pub fn registered(cloud: &Cloud, instance: &Instance) -> Resources {
    let kind = cloud.catalog().get(instance.instance_type.as_str());
    kind.map_or(Resources::ZERO, |kind| cloud.registers(kind, &instance.template))
}
