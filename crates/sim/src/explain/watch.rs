//! Follows a run, and enters what happens in the ledgers.

use std::collections::BTreeMap;

use plimsoll_cloud::autoscaling::{self, GroupId, Need};
use plimsoll_cloud::ec2::{self, Ending, InstanceId, InstanceState};
use plimsoll_cloud::{Cloud, Event, Id};
use plimsoll_model::ecs::ManagedScaling;
use plimsoll_model::{ClusterName, GroupName, ProviderName, Resources, Seconds, ServiceName, Time, Usd};

use super::deployments::Deployments;
use super::ledger::{Entry, GroupLedger};
use super::occupancy::Change;
use super::rank::rank;
use super::tally::{Billed, Tally};
use super::{Cause, Explanation, Loss};
use crate::NeverStarted;

/// An instance that has been up for this long without registering is not merely slow.
const PATIENCE: Seconds = Seconds::minutes(5);

/// What the driver knows of ECS. Groups and EC2 speak through their events.
#[derive(Clone, Debug)]
pub enum Fact {
    /// Comes before any of the group's events.
    Provider {
        group: GroupId,
        name: ProviderName,
        cluster: ClusterName,
        scaling: Option<ManagedScaling>,
    },
    /// How many tasks of the group's provider are now in `PROVISIONING`.
    Waiting {
        group: GroupId,
        tasks: u32,
    },
    /// Whether the latest metric left out every waiting task, as too large for the smallest type.
    TooLarge {
        group: GroupId,
        is_so: bool,
    },
    Joined {
        instance: InstanceId,
        registered: Resources,
    },
    Placed {
        instance: InstanceId,
        size: Resources,
        is_daemon: bool,
    },
    Stopped {
        instance: InstanceId,
        size: Resources,
        is_daemon: bool,
    },
    QueueFull {
        cluster: ClusterName,
        is_so: bool,
    },
    TimedOut {
        cluster: ClusterName,
    },
    /// A service that already had tasks began to replace them.
    DeploymentBegan(ClusterName, ServiceName),
    FoundNoRoom(ClusterName, ServiceName),
    DeploymentEnded(ClusterName, ServiceName),
}

#[derive(Default)]
struct Queue {
    full_since: Option<Time>,
    full: Seconds,
    time_outs: u64,
}

#[derive(Default)]
pub struct Explainer {
    groups: Vec<GroupLedger>,
    instances: Vec<Entry>,
    providers: BTreeMap<GroupId, (ProviderName, ClusterName)>,
    queues: BTreeMap<ClusterName, Queue>,
    deployments: Deployments,
}

impl Explainer {
    pub fn fact(&mut self, time: Time, fact: Fact, cloud: &Cloud) {
        match fact {
            Fact::Provider { group, name, cluster, scaling } => {
                self.providers.insert(group, (name, cluster));
                let ledger = self.group(time, group);
                ledger.census.keep.target = scaling.map(|scaling| scaling.target_capacity);
                ledger.warm_up = scaling.map_or(Seconds::ZERO, |scaling| scaling.instance_warmup_period);
                ledger.backlog.is_cold = true;
                cloud.group(group).inspect(|group| ledger.refresh(group));
            }
            Fact::Waiting { group, tasks } => self.group(time, group).backlog.waiting = tasks,
            Fact::TooLarge { group, is_so } => self.group(time, group).backlog.is_too_large = is_so,
            Fact::Joined { instance, registered } => self.change(time, instance, Change::Joined(registered), cloud),
            Fact::Placed { instance, size, is_daemon } => {
                self.change(time, instance, Change::Placed { size, is_daemon }, cloud);
            }
            Fact::Stopped { instance, size, is_daemon } => {
                self.change(time, instance, Change::Stopped { size, is_daemon }, cloud);
            }
            Fact::QueueFull { cluster, is_so } => {
                let queue = self.queues.entry(cluster).or_default();
                queue.full += time - queue.full_since.unwrap_or(time);
                queue.full_since = is_so.then_some(time);
            }
            Fact::TimedOut { cluster } => self.queues.entry(cluster).or_default().time_outs += 1,
            Fact::DeploymentBegan(cluster, service) => self.deployments.begin(time, (cluster, service)),
            Fact::FoundNoRoom(cluster, service) => self.deployments.found_no_room(&(cluster, service)),
            Fact::DeploymentEnded(cluster, service) => self.deployments.end(time, (cluster, service)),
        }
    }

    pub fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        match event {
            Event::Ec2(event) => self.ec2(time, event, cloud),
            Event::AutoScaling(event) => self.auto_scaling(time, event, cloud),
            _ => {}
        }
    }

    fn ec2(&mut self, time: Time, event: &ec2::Event, cloud: &Cloud) {
        match *event {
            ec2::Event::InstanceRunning { instance } => self.change(time, instance, Change::Billed, cloud),
            ec2::Event::InstanceStopped { instance } => self.change(time, instance, Change::Left, cloud),
            ec2::Event::SpotNotice { instance, .. } => slot(&mut self.instances, instance).lose(Loss::SpotInterruption),
            ec2::Event::InstanceTerminated { instance, reason, .. } => {
                if reason == Ending::Failed {
                    slot(&mut self.instances, instance).lose(Loss::Failure);
                }
                self.change(time, instance, Change::Left, cloud);
            }
            _ => {}
        }
    }

    fn auto_scaling(&mut self, time: Time, event: &autoscaling::Event, cloud: &Cloud) {
        use autoscaling::Event::*;
        let (name, coming): (&GroupName, _) = match event {
            InstanceLaunched { group, instance, reason, .. } => {
                (group, (!matches!(reason.need, Need::WarmPool { .. })).then_some(*instance))
            }
            InstanceLeftWarmPool { group, instance, .. } => (group, Some(*instance)),
            DesiredCapacityChanged { group, .. } | LaunchFailed { group, .. } => (group, None),
            InstanceTerminating { instance, .. } => {
                return slot(&mut self.instances, *instance).lose(Loss::Termination);
            }
            _ => return,
        };
        let Some(id) = cloud.group_id(name.as_str()) else { return };
        let ledger = slot(&mut self.groups, id);
        ledger.advance_to(time);
        ledger.record(event);
        cloud.group(id).inspect(|group| ledger.refresh(group));
        if let Some(instance) = coming {
            let is_scaling_out = ledger.expect(slot(&mut self.instances, instance));
            if let Some((_, cluster)) = self.providers.get(&id).filter(|_| is_scaling_out) {
                self.deployments.launched(time, cluster);
            }
        }
    }

    fn group(&mut self, time: Time, id: GroupId) -> &mut GroupLedger {
        let ledger = slot(&mut self.groups, id);
        ledger.advance_to(time);
        ledger
    }

    fn change(&mut self, time: Time, id: InstanceId, change: Change, cloud: &Cloud) {
        let Some(group) = cloud.instance(id).and_then(|instance| instance.group) else { return };
        let ledger = slot(&mut self.groups, group);
        ledger.advance_to(time);
        ledger.change(time, slot(&mut self.instances, id), change);
    }

    /// What mattered, the most first, in a run that ends with `cloud` and a bill of `cost`.
    pub fn finish(mut self, cloud: &Cloud, cost: Usd, never_started: &[NeverStarted]) -> Vec<Explanation> {
        self.close(cloud);
        let mut explanations: Vec<_> = never_started.iter().map(explain_never_started).collect();
        explanations.extend(self.deployments.explanations(cloud.now()));
        explanations.extend(self.queues.iter().flat_map(|(cluster, queue)| queue.explanations(cluster, cloud)));
        explanations.extend(self.tallies(cloud).values().flat_map(Tally::explanations));
        rank(&mut explanations, cost);
        explanations
    }

    fn close(&mut self, cloud: &Cloud) {
        for (id, instance) in cloud.instances() {
            self.change(cloud.now(), id, Change::Left, cloud);
            let is_awaited = instance.group.is_some_and(|group| self.providers.contains_key(&group));
            let was_up = instance.terminated.unwrap_or(cloud.now()) - instance.boots_at;
            let entry = slot(&mut self.instances, id);
            let had_time = entry.was_expected && was_up >= PATIENCE && instance.state != InstanceState::Stopped;
            entry.never_joined = is_awaited && had_time && entry.host.registered.is_none();
        }
        self.groups.iter_mut().for_each(|ledger| ledger.advance_to(cloud.now()));
    }

    fn tallies(&self, cloud: &Cloud) -> BTreeMap<GroupId, Tally<'_>> {
        let tally = |(id, group): (GroupId, &autoscaling::Group)| {
            let subject = self.providers.get(&id).map_or(group.name().to_string(), |(name, _)| name.to_string());
            Some((id, Tally { subject, group: self.groups.get(id.index())?, instances: Vec::new() }))
        };
        let mut tallies: BTreeMap<_, _> = cloud.groups().filter_map(tally).collect();
        for ((id, instance), entry) in cloud.instances().zip(&self.instances) {
            if let Some(tally) = instance.group.and_then(|group| tallies.get_mut(&group)) {
                tally.instances.push(Billed { entry, cost: cloud.instance_cost(id) });
            }
        }
        tallies
    }
}

impl Queue {
    fn explanations(&self, cluster: &ClusterName, cloud: &Cloud) -> impl Iterator<Item = Explanation> {
        let assumed = &cloud.settings().assumptions.ecs;
        let full_s = self.full + (cloud.now() - self.full_since.unwrap_or(cloud.now()));
        let causes = [
            (full_s > Seconds::ZERO).then_some(Cause::QueueFull { limit: assumed.queue_limit, full_s }),
            (self.time_outs > 0).then_some(Cause::TimedOut { times: self.time_outs, after_s: assumed.queue_timeout }),
        ];
        causes.into_iter().flatten().map(|cause| Explanation::unpriced(cluster.to_string(), cause))
    }
}

fn explain_never_started(tasks: &NeverStarted) -> Explanation {
    let NeverStarted { workload, size, count, impossible, lacked } = tasks.clone();
    Explanation::unpriced(workload.clone(), Cause::NeverStarted { workload, tasks: count, size, impossible, lacked })
}

/// Ids are handed out in sequence, so a vector is their map.
fn slot<T: Default>(slots: &mut Vec<T>, id: impl Id) -> &mut T {
    if slots.len() <= id.index() {
        slots.resize_with(id.index() + 1, T::default);
    }
    &mut slots[id.index()]
}
