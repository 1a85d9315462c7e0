//! The checks of hosts and tasks against each other.

use std::collections::BTreeSet;

use plimsoll_model::Resources;

use super::reader::PAGE;
use super::{Doubt, Host, HostId, Phase, Reader, Task, TaskId};
use crate::{Error, ErrorKind, Result};

/// So few that their tasks are listed within seconds of their counts.
const RECHECKED_TOGETHER: usize = 10;
const FEWEST_RECHECKS: usize = 50;

#[derive(Clone, Debug)]
pub struct HostReading {
    pub host: Host,
    /// All that hold room on it, stopping ones and daemons included.
    pub tasks: Vec<Task>,
}

impl Reader {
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

    /// Tasks and hosts are read moments apart, so where they disagree, both are read again before that is a doubt.
    pub(super) async fn reconcile(&mut self) -> Result<()> {
        let mut changed = BTreeSet::from_iter(self.strays().map(|(task, _)| task.clone()));
        if self.is_large() {
            changed.extend(self.likely_changed());
        }
        self.describe_tasks(&Vec::from_iter(changed)).await?;
        let unknown = self.strays().map(|(task, host)| Doubt::UnknownHost { task: task.clone(), host: host.clone() });
        self.view.doubts.extend(Vec::from_iter(unknown));

        self.explained.retain(|id, seen| self.view.hosts.get(id).is_some_and(|host| *seen == standing(host)));
        let mut suspects = self.suspects();
        let later = suspects.split_off(suspects.len().min(self.most_rechecks()));
        if later.len() > self.most_rechecks() {
            self.listed_at = None;
        }
        self.count(&later.into_iter().collect());
        for some in suspects.chunks(RECHECKED_TOGETHER) {
            self.recheck(&some.iter().cloned().collect()).await?;
        }
        Ok(())
    }

    /// At two calls each, they cost half as much as listing every task.
    pub(super) fn most_rechecks(&self) -> usize {
        (self.view.tasks.len() / PAGE / 4).max(FEWEST_RECHECKS)
    }

    fn strays(&self) -> impl Iterator<Item = (&TaskId, &HostId)> {
        let live = self.view.tasks.values().filter(|task| task.phase != Phase::Stopping);
        let placed = live.filter_map(|task| Some((&task.id, task.host.as_ref()?)));
        placed.filter(|(_, host)| !self.view.hosts.contains_key(*host))
    }

    /// The tasks that are unsettled, and those of hosts that now count fewer or disagree in some other way.
    fn likely_changed(&self) -> impl Iterator<Item = TaskId> {
        let disagrees = |(host, tasks): &(&HostId, Vec<&Task>)| {
            let host = self.view.hosts.get(*host).filter(|it| self.explained.get(&it.id) != Some(&standing(it)));
            host.is_some_and(|host| (host.task_count as usize) < tasks.len() || !accounts_for(host, tasks))
        };
        let doubtful = self.view.tasks_by_host().into_iter().filter(disagrees).flat_map(|(_, tasks)| tasks);
        let unsettled = self.view.tasks.values().filter(|task| task.phase != Phase::Running);
        doubtful.chain(unsettled).map(|task| task.id.clone())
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
        self.view.doubts.extend(undescribed.into_iter().map(|task| Doubt::UndescribedTask { task }));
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
