//! The tasks that wait in `PROVISIONING` for their provider to find room.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::Resources;
use plimsoll_model::group::Process;

use super::{ClusterId, Event, ProfileId, ProviderId, Stop, Task, TaskId, Timer};
use crate::Cloud;
use crate::ec2::InstanceId;

/// The waiting tasks of one profile, which all fit the same instances. Ids rise with age, so the first is the oldest.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub profile: ProfileId,
    pub size: Resources,
    pub tasks: BTreeSet<TaskId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Queues(BTreeMap<ProviderId, Vec<Line>>);

impl Queues {
    pub fn lines(&self, provider: ProviderId) -> &[Line] {
        self.0.get(&provider).map_or(&[], Vec::as_slice)
    }

    pub fn push(&mut self, provider: ProviderId, id: TaskId, task: &Task) {
        let lines = self.0.entry(provider).or_default();
        match lines.binary_search_by_key(&task.profile, |line| line.profile) {
            Ok(at) => drop(lines[at].tasks.insert(id)),
            Err(at) => lines.insert(at, Line { profile: task.profile, size: task.size, tasks: BTreeSet::from([id]) }),
        }
    }

    fn remove(&mut self, provider: ProviderId, id: TaskId, profile: ProfileId) {
        let lines = self.0.entry(provider).or_default();
        let Ok(at) = lines.binary_search_by_key(&profile, |line| line.profile) else { return };
        lines[at].tasks.remove(&id);
        if lines[at].tasks.is_empty() {
            lines.remove(at);
        }
    }

    fn oldest(&self, provider: ProviderId, wanted: impl Fn(&Line) -> bool) -> Option<TaskId> {
        self.lines(provider).iter().filter(|line| wanted(line)).filter_map(|line| line.tasks.first().copied()).min()
    }
}

impl Cloud {
    /// A provider's waiting tasks, those of one profile together.
    pub fn waiting_tasks(&self, provider: ProviderId) -> impl Iterator<Item = TaskId> {
        self.ecs.index.queues.lines(provider).iter().flat_map(|line| line.tasks.iter().copied())
    }

    /// For each profile with tasks waiting for a provider, the oldest of them and their number.
    pub fn backlog(&self, provider: ProviderId) -> impl Iterator<Item = (TaskId, u32)> {
        let lines = self.ecs.index.queues.lines(provider).iter();
        lines.filter_map(|line| Some((*line.tasks.first()?, line.tasks.len() as u32)))
    }

    /// How many more tasks of the cluster may wait.
    pub fn queue_room(&self, cluster: ClusterId) -> u32 {
        self.cluster(cluster).map_or(0, |cluster| self.assumptions().ecs.queue_limit.saturating_sub(cluster.waiting))
    }

    pub(super) fn enqueue(&mut self, id: TaskId, provider: ProviderId) {
        let task = &self.ecs.tasks[id];
        self.ecs.index.queues.push(provider, id, task);
        self.ecs.clusters[self.ecs.profiles[task.profile].cluster].waiting += 1;
        self.ecs.providers[provider].waiting += 1;
        self.watch_queue(provider);
        self.wake_buyer(provider);
        self.wake_metric(provider);
    }

    pub(super) fn dequeue(&mut self, id: TaskId) {
        let &Task { profile, provider: Some(provider), .. } = &self.ecs.tasks[id] else { return };
        let cluster_id = self.ecs.profiles[profile].cluster;
        self.ecs.index.queues.remove(provider, id, profile);
        self.ecs.providers[provider].waiting -= 1;
        self.wake_metric(provider);
        let cluster = &mut self.ecs.clusters[cluster_id];
        cluster.waiting -= 1;
        if std::mem::take(&mut cluster.is_refusing) {
            let cluster = cluster.spec.cluster_name.clone();
            self.emit(Event::QueueHasRoom { cluster });
            self.wake_blocked_services(cluster_id);
        }
    }

    pub(super) fn note_queue_full(&mut self, id: ClusterId) {
        let cluster = &mut self.ecs.clusters[id];
        if !std::mem::replace(&mut cluster.is_refusing, true) {
            let cluster = cluster.spec.cluster_name.clone();
            self.emit(Event::QueueFull { cluster, limit: self.assumptions().ecs.queue_limit });
        }
    }

    /// Places on an instance, oldest first, the waiting tasks that fit it. No other instance can have room for them.
    pub(super) fn place_waiting(&mut self, instance: InstanceId) {
        let Some(provider) = self.ecs.hosts[instance].provider else { return };
        if self.is_frozen(provider) {
            return;
        }
        loop {
            let host = &self.ecs.hosts[instance];
            let fits = |line: &Line| {
                line.size.fits_in(host.free)
                    && self.ecs.profiles[line.profile].cluster == host.cluster
                    && self.obstacle(line.profile, instance).is_none()
                    && line.tasks.first().is_none_or(|&task| !self.awaits_own_instance(provider, task))
            };
            let Some(task) = self.ecs.index.queues.oldest(provider, fits) else { return };
            self.dequeue(task);
            self.place_task(task, instance);
        }
    }

    /// Never, unless `ecs.places_while_suspended` is false.
    fn is_frozen(&self, provider: ProviderId) -> bool {
        let group = || self.group(self.provider(provider)?.group?);
        !self.assumptions().ecs.places_while_suspended
            && group().is_some_and(|group| group.is_suspended(Process::AlarmNotification))
    }

    /// Places the tasks that were passed over while the queue was frozen.
    pub(super) fn thaw_queue(&mut self, provider: ProviderId) {
        if !self.assumptions().ecs.places_while_suspended
            && let Some(group) = self.provider(provider).and_then(|provider| provider.group)
        {
            for instance in Vec::from_iter(self.group_members(group)) {
                self.offer_room(instance);
            }
        }
    }

    pub(super) fn time_out_queue(&mut self, id: ProviderId) {
        let Some(provider) = self.ecs.providers.get_mut(id) else { return };
        provider.watches_queue = false;
        let timeout = self.assumptions().ecs.queue_timeout;
        while let Some(task) = self.ecs.index.queues.oldest(id, |_| true)
            && self.ecs.tasks[task].created + timeout <= self.now
        {
            self.end_task(task, Stop::TimedOut);
        }
        self.watch_queue(id);
    }

    /// One timer serves a whole queue: it is set for the oldest task.
    fn watch_queue(&mut self, id: ProviderId) {
        if !self.ecs.providers[id].watches_queue
            && let Some(oldest) = self.ecs.index.queues.oldest(id, |_| true)
        {
            self.ecs.providers[id].watches_queue = true;
            let timeout = self.assumptions().ecs.queue_timeout.max(plimsoll_model::Seconds(1));
            self.set_timer(self.ecs.tasks[oldest].created + timeout, Timer::QueueTimeout(id));
        }
    }
}
