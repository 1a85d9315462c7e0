//! The order of a read, and how much of a large cluster it takes in.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Resources, Seconds, Time, Zone};

use super::{DefinitionId, Doubt, HostId, HostStatus, InstanceId, Phase, TaskId, View};
use crate::{Aws, Result};

/// What one of ECS's calls lists or describes at most.
pub const PAGE: usize = 100;
/// Beyond this many tasks, listing them outlasts our share of ECS's burst.
const LARGE: usize = 25 * PAGE;
/// From the end of one listing of a large cluster's tasks to the start of the next.
const BETWEEN_LISTINGS: Seconds = Seconds::minutes(3);
/// A large cluster never stands still for a whole read, so this many of its hosts may share one loose end.
const HOSTS_A_LOOSE_END: usize = 20;

/// Each read describes every host and service, and only the tasks that are new, unsettled or no longer listed.
///
/// A large cluster's tasks are all listed only now and then. In between, ECS's counts show which hosts and services to
/// list those of.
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
    pub(super) explained: BTreeMap<HostId, (Resources, u32)>,
    /// The tasks that have been placed since protection was last read.
    pub(super) newly_placed: BTreeSet<TaskId>,
    /// When all the tasks were last listed. `None` if there has been a sign since that some are missing.
    pub(super) listed_at: Option<Time>,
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
            newly_placed: BTreeSet::new(),
            listed_at: None,
        }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// After a failure, the view is part old and part new, and has a doubt that says so.
    pub async fn read(&mut self) -> Result<&View> {
        self.view.doubts = vec![Doubt::Unfinished];
        let outcome = Box::pin(self.read_all()).await;
        match &outcome {
            Ok(began) => {
                self.view.read_at = *began;
                self.view.doubts.retain(|doubt| *doubt != Doubt::Unfinished);
            }
            Err(error) => self.view.doubts = vec![Doubt::Failed { cause: error.to_string() }],
        }
        let allowed = if self.is_large() { self.view.hosts.len() / HOSTS_A_LOOSE_END } else { 0 };
        self.view.loose_ends = Doubt::excuse(&mut self.view.doubts, allowed);
        self.listed_at = self.listed_at.filter(|_| self.view.is_whole());
        outcome.map(|_| &self.view)
    }

    /// Only the cluster and its providers, which takes a few calls at any size.
    pub async fn read_outline(&mut self) -> Result<&View> {
        self.read_cluster().await?;
        self.read_providers().await?;
        Ok(&self.view)
    }

    pub(super) fn is_large(&self) -> bool {
        self.view.tasks.len() > LARGE
    }

    /// Each step reads what the one before refers to, so that nothing is missing merely for being new.
    async fn read_all(&mut self) -> Result<Time> {
        let counts = self.read_cluster().await?;
        self.read_providers().await?;
        let lists_all =
            !self.is_large() || self.listed_at.is_none_or(|at| self.aws.clock.now() >= at + BETWEEN_LISTINGS);
        if lists_all {
            self.read_tasks().await?;
            self.listed_at = Some(self.aws.clock.now());
        }
        // However long that took, the tasks are now checked against hosts that are this fresh.
        let began = self.aws.clock.now();
        self.read_hosts().await?;
        self.count_hosts(counts.hosts).await?;
        self.reconcile().await?;
        self.read_services().await?;
        if !lists_all {
            self.read_tasks_of_short_services().await?;
        }
        self.read_protection(&self.protection_due()).await?;
        self.newly_placed.clear();
        self.read_groups().await?;
        self.read_machines().await?;
        self.count_pending(counts.pending_tasks).await?;
        self.review_definitions();
        Ok(began)
    }

    /// Even in a large cluster, a drain has to be called off if one of its tasks takes protection.
    fn protection_due(&self) -> Vec<TaskId> {
        let is_draining = |host: &HostId| self.view.hosts.get(host).is_some_and(|it| it.status == HostStatus::Draining);
        let tasks = self.view.tasks.values();
        let due = tasks.filter(|it| {
            !self.is_large() || self.newly_placed.contains(&it.id) || it.host.as_ref().is_some_and(is_draining)
        });
        due.map(|task| task.id.clone()).collect()
    }

    /// Hosts may have left since the first count, and others may come before the second.
    async fn count_hosts(&mut self, counted: u32) -> Result<()> {
        let shown = self.view.hosts.len() as u32;
        if counted > shown && self.read_cluster().await?.hosts > shown {
            self.view.doubts.push(Doubt::MissingHosts { counted, shown });
        }
        Ok(())
    }

    /// A standalone task that waits is in no host's count and no service's. The cluster's is assumed to have it.
    async fn count_pending(&mut self, counted: u32) -> Result<()> {
        let shown = self.view.tasks.values().filter(|task| task.phase < Phase::Running).count() as u32;
        if self.is_large() && counted > shown && self.read_cluster().await?.pending_tasks > shown {
            self.listed_at = None;
        }
        Ok(())
    }
}
