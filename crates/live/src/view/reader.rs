//! The order of a read, and the checks of its parts against each other.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Resources, Time, Zone};

use super::{DefinitionId, Doubt, Host, HostId, InstanceId, Phase, Task, TaskId, View};
use crate::{Aws, Error, ErrorKind, Result};

/// What one of ECS's calls lists or describes at most.
pub const PAGE: usize = 100;
/// More hosts than this that disagree with their tasks are left for the next read. Each takes up to three calls.
const MOST_RECHECKS: usize = 50;

/// Each read lists everything, and describes only the tasks that are new, unsettled or no longer listed.
pub struct Reader {
    pub(super) aws: Aws,
    pub(super) cluster: String,
    pub(super) view: View,
    pub(super) subnet_zones: BTreeMap<String, Zone>,
    /// When EC2 last described each instance.
    pub(super) machines_read: BTreeMap<InstanceId, Time>,
    /// The larger of ECS's running and pending counts of each host, as a task that is starting may be in both.
    pub(super) least_tasks: BTreeMap<HostId, u32>,
    /// A definition is read once, but what is wrong with it counts for as long as it is in use.
    pub(super) unreadable: BTreeMap<DefinitionId, Doubt>,
    /// The hosts that reserve more than their tasks explain, as they were when a closer look found no other task.
    explained: BTreeMap<HostId, (Resources, u32)>,
}

#[derive(Clone, Debug)]
pub struct HostReading {
    pub host: Host,
    /// All that hold room on it, stopping ones and daemons included.
    pub tasks: Vec<Task>,
}

impl Reader {
    /// `cluster` is a name or an ARN.
    pub fn new(aws: &Aws, cluster: &str) -> Self {
        Self {
            aws: aws.clone(),
            cluster: cluster.to_owned(),
            view: View::default(),
            subnet_zones: BTreeMap::new(),
            machines_read: BTreeMap::new(),
            least_tasks: BTreeMap::new(),
            unreadable: BTreeMap::new(),
            explained: BTreeMap::new(),
        }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// After a failure, the view is part old and part new, and has a doubt that says so.
    pub async fn read(&mut self) -> Result<&View> {
        self.view.doubts = vec![Doubt::Unfinished];
        match Box::pin(self.read_all()).await {
            Ok(began) => {
                self.view.read_at = began;
                self.view.doubts.retain(|doubt| *doubt != Doubt::Unfinished);
                Ok(&self.view)
            }
            Err(error) => {
                self.view.doubts = vec![Doubt::Failed { cause: error.to_string() }];
                Err(error)
            }
        }
    }

    /// Reads one host afresh, with its tasks, their protection and its instance. Any doubt is an error.
    pub async fn read_host(&mut self, id: &HostId) -> Result<HostReading> {
        let (known, only) = (self.view.doubts.len(), BTreeSet::from([id.clone()]));
        Box::pin(self.recheck(&only)).await?;
        let refusal = |doubt: &Doubt| Error::new(ErrorKind::NoAnswer, doubt.to_string());
        let host = self.view.hosts.get(id).cloned().ok_or_else(|| refusal(&Doubt::undescribed(id)))?;
        let tasks = self.tasks_on(&only);
        self.read_protection(&tasks).await?;
        self.describe_machines(std::slice::from_ref(&host.instance)).await?;
        let tasks = Vec::from_iter(tasks.iter().filter_map(|id| self.view.tasks.get(id)));
        // A task that is stopping may be in no count, and then shows only by its room.
        let only_seems_empty = tasks.iter().all(|task| self.view.is_daemon(task)) && !accounts_for(&host, &tasks);
        match self.view.doubts.get(known) {
            Some(doubt) => Err(refusal(doubt)),
            None if only_seems_empty => Err(refusal(&Doubt::Reserved { host: host.id })),
            None => Ok(HostReading { host, tasks: tasks.into_iter().cloned().collect() }),
        }
    }

    /// Each step reads what the one before refers to, so that nothing is missing merely for being new.
    async fn read_all(&mut self) -> Result<Time> {
        let counted = self.read_cluster().await?;
        let began = self.aws.clock.now();
        self.read_providers().await?;
        self.read_tasks().await?;
        self.read_hosts().await?;
        self.count_hosts(counted).await?;
        self.reconcile().await?;
        self.read_services().await?;
        self.read_protection(&Vec::from_iter(self.view.tasks.keys().cloned())).await?;
        self.read_groups().await?;
        self.read_machines().await?;
        self.review_definitions();
        Ok(began)
    }

    /// Hosts may have left since the first count, and others may come before the second.
    async fn count_hosts(&mut self, counted: u32) -> Result<()> {
        let shown = self.view.hosts.len() as u32;
        if counted > shown && self.read_cluster().await? > shown {
            self.view.doubts.push(Doubt::MissingHosts { counted, shown });
        }
        Ok(())
    }

    /// Tasks and hosts are read moments apart, so where they disagree, both are read again before that is a doubt.
    async fn reconcile(&mut self) -> Result<()> {
        let strays = Vec::from_iter(self.strays().map(|(task, _)| task.clone()));
        self.describe_tasks(&strays).await?;
        let unknown = self.strays().map(|(task, host)| Doubt::UnknownHost { task: task.clone(), host: host.clone() });
        self.view.doubts.extend(Vec::from_iter(unknown));

        self.explained.retain(|id, seen| self.view.hosts.get(id).is_some_and(|host| *seen == standing(host)));
        let mut suspects = self.suspects();
        let later = suspects.split_off(suspects.len().min(MOST_RECHECKS));
        self.count(&later.into_iter().collect());
        self.recheck(&suspects.into_iter().collect()).await
    }

    fn strays(&self) -> impl Iterator<Item = (&TaskId, &HostId)> {
        let live = self.view.tasks.values().filter(|task| task.phase != Phase::Stopping);
        let placed = live.filter_map(|task| Some((&task.id, task.host.as_ref()?)));
        placed.filter(|(_, host)| !self.view.hosts.contains_key(*host))
    }

    /// The hosts that seem to have tasks that the view lacks, such as one that was stopping before it was ever listed.
    fn suspects(&self) -> Vec<HostId> {
        let tasks = self.view.tasks_by_host();
        let is_suspect = |host: &&Host| {
            let tasks = tasks.get(&host.id).map_or(&[][..], Vec::as_slice);
            host.task_count as usize > tasks.len() || !accounts_for(host, tasks)
        };
        let open = self.view.hosts.values().filter(|host| !self.explained.contains_key(&host.id));
        open.filter(is_suspect).map(|host| host.id.clone()).collect()
    }

    /// The hosts come first here: a task that they count and that has stopped since is rarer than a new one.
    async fn recheck(&mut self, hosts: &BTreeSet<HostId>) -> Result<()> {
        let known = self.view.doubts.len();
        self.describe_hosts(&Vec::from_iter(hosts.iter().cloned())).await?;
        let lost = hosts.iter().filter(|host| !self.view.hosts.contains_key(*host));
        self.view.doubts.extend(lost.map(Doubt::undescribed));
        let mut tasks = BTreeSet::from_iter(self.tasks_on(hosts));
        for host in hosts.iter().filter(|host| self.view.hosts.contains_key(*host)) {
            tasks.extend(self.list_tasks_of(host).await?);
        }
        let undescribed = self.describe_tasks(&Vec::from_iter(tasks)).await?;
        self.view.doubts.extend(undescribed.into_iter().map(Doubt::undescribed));
        self.count(hosts);
        if self.view.doubts.len() == known {
            let hosts = hosts.iter().filter_map(|id| self.view.hosts.get(id));
            self.explained.extend(hosts.map(|host| (host.id.clone(), standing(host))));
        }
        Ok(())
    }

    fn count(&mut self, hosts: &BTreeSet<HostId>) {
        let tasks = self.view.tasks_by_host();
        let doubts = hosts.iter().filter_map(|host| {
            let (counted, shown) = (*self.least_tasks.get(host)?, tasks.get(host).map_or(0, Vec::len) as u32);
            (counted > shown).then(|| Doubt::Miscounted { host: host.clone(), counted, shown })
        });
        let doubts = Vec::from_iter(doubts);
        self.view.doubts.extend(doubts);
    }

    fn tasks_on(&self, hosts: &BTreeSet<HostId>) -> Vec<TaskId> {
        let is_there = |task: &&Task| task.host.as_ref().is_some_and(|host| hosts.contains(host));
        self.view.tasks.values().filter(is_there).map(|task| task.id.clone()).collect()
    }
}

/// Whether the tasks take all the room that is reserved on the host.
fn accounts_for(host: &Host, tasks: &[&Task]) -> bool {
    (host.registered - host.remaining).fits_in(tasks.iter().map(|task| task.shape.size_on(host.registered)).sum())
}

fn standing(host: &Host) -> (Resources, u32) {
    (host.remaining, host.task_count)
}
