//! Follows a run, and enters what happens in the ledgers.

use std::collections::BTreeMap;

use plimsoll_cloud::autoscaling::{self, GroupId, Need};
use plimsoll_cloud::ec2::{self, Ending, InstanceId};
use plimsoll_cloud::ecs::{self, Provider, ProviderId, Purpose, Stop, Task};
use plimsoll_cloud::{Cloud, Event, Id};
use plimsoll_model::{ClusterName, GroupName, Seconds, Time, Usd};
use plimsoll_planner::Mode;

use super::deployments::Deployments;
use super::ledger::{Entry, GroupLedger};
use super::occupancy::Change;
use super::queue::{Queue, Refusal};
use super::rank::rank;
use super::tally::{Billed, Tally};
use super::{Cause, Explanation, Loss};
use crate::NeverStarted;
use crate::ledger::Costs;

#[derive(Default)]
pub struct Explainer {
    mode: Option<Mode>,
    /// Its own time is this far behind the cloud's, and so stands at 0 while the fleet settles.
    settle: Seconds,
    groups: Vec<GroupLedger>,
    instances: Vec<Entry>,
    queues: BTreeMap<ClusterName, Queue>,
    deployments: Deployments,
}

impl Explainer {
    /// `mode` is that of the policy's controller, if it has one.
    pub fn new(mode: Option<Mode>, settle: Seconds) -> Self {
        Self { mode, settle, ..Self::default() }
    }

    /// Forgets what was counted so far. No time has passed to be forgotten.
    pub fn end_settling(&mut self) {
        self.groups.iter_mut().for_each(GroupLedger::forget_counts);
        self.queues.values_mut().for_each(|queue| queue.time_outs = 0);
        self.instances.iter_mut().for_each(|entry| (entry.occasion, entry.lost) = Default::default());
    }

    /// `cloud` is at `time`, and may be past later events of the same second.
    pub fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        let time = time - self.settle;
        match event {
            Event::Ec2(event) => self.ec2(time, event, cloud),
            Event::AutoScaling(event) => self.auto_scaling(time, event, cloud),
            Event::Ecs(event) => {
                self.ecs(time, event, cloud);
                self.deployments.record(time, event, cloud);
            }
            _ => {}
        }
    }

    /// The standalone tasks that ECS refused, and that wait to be submitted again, became `change` more.
    pub fn refused(&mut self, time: Time, cluster: &ClusterName, refusal: Refusal, change: i64) {
        self.queues.entry(cluster.clone()).or_default().refuse(time - self.settle, refusal, change);
    }

    fn ecs(&mut self, time: Time, event: &ecs::Event, cloud: &Cloud) -> Option<()> {
        use ecs::Event::*;
        match event {
            TaskQueued { task, .. } => self.count_waiting(time, cloud.task(*task)?.provider?, cloud)?,
            &TaskPlaced { task, instance, reason, .. } => {
                let &Task { size, provider, lack, .. } = cloud.task(task)?;
                self.change(time, instance, Change::Placed { size, is_daemon: reason == Purpose::Daemon }, cloud);
                self.count_waiting(time, lack.and(provider)?, cloud)?;
            }
            &TaskStopped { task, reason } => self.task_stopped(time, cloud.task(task)?, reason, cloud)?,
            InstanceRegistered { instance, cluster, .. } => {
                let host = cloud.host(*instance)?;
                self.change(time, *instance, Change::Joined(host.registered), cloud);
                let expected = &cloud.provider(host.provider?)?.clusters;
                if !expected.is_empty() && !expected.contains(&host.cluster) {
                    self.went_astray(time, *instance, cluster, cloud)?;
                }
            }
            InstanceNeverJoins { instance, cluster } => {
                // A group that has nothing to do with ECS is not expected to join.
                let launched = cloud.instance(*instance)?;
                if launched.agent().cluster.is_some() || provider_of(launched.group?, cloud).is_some() {
                    self.went_astray(time, *instance, cluster, cloud)?;
                }
            }
            Metric { provider, reason, .. } => {
                let group = cloud.provider(cloud.provider_id(provider.as_str())?)?.group?;
                let (mode, settle, ledger) = (self.mode, self.settle, self.group(time, group));
                ledger.refresh(cloud.group(group)?, provider_of(group, cloud), mode, settle);
                ledger.backlog.is_too_large = reason.is_stalled() && ledger.mode != Some(Mode::Own);
                ledger.census.is_stalled = reason.is_stalled() && ledger.mode.is_none();
            }
            ManagedInstanceLaunched(launched) => {
                let provider = cloud.provider(cloud.provider_of_instance(launched.instance)?)?;
                self.deployments.launched(time, &provider.clusters);
            }
            QueueFull { cluster, .. } => self.queues.entry(cluster.clone()).or_default().set_full(time, true),
            QueueHasRoom { cluster } => self.queues.get_mut(cluster)?.set_full(time, false),
            _ => {}
        }
        Some(())
    }

    fn went_astray(&mut self, time: Time, instance: InstanceId, cluster: &ClusterName, cloud: &Cloud) -> Option<()> {
        slot(&mut self.instances, instance).is_astray = true;
        let ledger = self.group(time, cloud.instance(instance)?.group?);
        (ledger.wrong_cluster, ledger.backlog.is_astray) = (Some(cluster.clone()), true);
        Some(())
    }

    fn task_stopped(&mut self, time: Time, task: &Task, reason: Stop, cloud: &Cloud) -> Option<()> {
        if let Some(instance) = task.instance {
            self.change(time, instance, Change::Stopped { size: task.size, is_daemon: task.is_daemon() }, cloud);
            return Some(());
        }
        if reason == Stop::TimedOut {
            let cluster = cloud.cluster(cloud.profile(task.profile)?.cluster)?;
            self.queues.entry(cluster.spec.cluster_name.clone()).or_default().time_outs += 1;
        }
        self.count_waiting(time, task.provider?, cloud)
    }

    fn count_waiting(&mut self, time: Time, provider: ProviderId, cloud: &Cloud) -> Option<()> {
        let provider = cloud.provider(provider)?;
        self.group(time, provider.group?).backlog.waiting = provider.waiting;
        Some(())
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
        let provider = provider_of(id, cloud);
        cloud.group(id).inspect(|group| ledger.refresh(group, provider, self.mode, self.settle));
        if let Some(instance) = coming {
            let is_scaling_out = ledger.expect(slot(&mut self.instances, instance));
            if let Some(provider) = provider.filter(|_| is_scaling_out) {
                self.deployments.launched(time, &provider.clusters);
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
    pub fn finish(
        mut self,
        cloud: &Cloud,
        costs: &Costs,
        cost: Usd,
        submitted: u64,
        never_started: &[NeverStarted],
    ) -> Vec<Explanation> {
        let end = cloud.now() - self.settle;
        self.close(cloud, end);
        let mut explanations: Vec<_> = never_started.iter().map(explain_never_started).collect();
        explanations.extend(self.deployments.explanations(cloud, end));
        explanations
            .extend(self.queues.iter_mut().flat_map(|(cluster, queue)| queue.explanations(cluster, cloud, end)));
        explanations.extend(self.tallies(cloud, costs).values().flat_map(Tally::explanations));
        rank(&mut explanations, cost, submitted);
        explanations
    }

    fn close(&mut self, cloud: &Cloud, end: Time) {
        for (id, _) in cloud.instances() {
            self.change(end, id, Change::Left, cloud);
        }
        self.groups.iter_mut().for_each(|ledger| ledger.advance_to(end));
    }

    fn tallies(&self, cloud: &Cloud, costs: &Costs) -> BTreeMap<GroupId, Tally<'_>> {
        let tally = |(id, group): (GroupId, &autoscaling::Group)| {
            let subject =
                provider_of(id, cloud).map_or(group.name().to_string(), |provider| provider.spec.name.to_string());
            Some((id, Tally { subject, group: self.groups.get(id.index())?, instances: Vec::new() }))
        };
        let mut tallies: BTreeMap<_, _> = cloud.groups().filter_map(tally).collect();
        for ((id, instance), entry) in cloud.instances().zip(&self.instances) {
            if let Some(tally) = instance.group.and_then(|group| tallies.get_mut(&group)) {
                tally.instances.push(Billed { entry, cost: costs.instance(id, cloud) });
            }
        }
        tallies
    }
}

fn provider_of(group: GroupId, cloud: &Cloud) -> Option<&Provider> {
    cloud.provider(cloud.provider_of_group(group)?)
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
