//! Tasks, container instances and task definitions in order, so that a page of them needs no scan.
//!
//! The index is built when something is first listed, and kept up from then on. A simulation never pays for it.

use std::collections::BTreeSet;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::sync::Arc;

use plimsoll_model::Family;
use plimsoll_model::ecs::LaunchType;

use super::{ClusterId, Definition, DefinitionId, DefinitionStatus, Ecs, Host, ServiceId, Task, TaskId, TaskState};
use crate::Cloud;
use crate::ec2::InstanceId;

/// What tasks can be listed by, from what picks out the fewest to what picks out the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Facet {
    Instance(InstanceId),
    StartedBy(Arc<str>),
    Service(ServiceId),
    Family(Family),
    LaunchType(LaunchType),
}

/// Each task and instance is there once with `None` for its facet or status, and once with each that it has.
#[derive(Clone, Debug, Default)]
pub(super) struct Listing {
    /// The flag is whether its desired status is `STOPPED`.
    tasks: BTreeSet<(ClusterId, bool, Option<Facet>, TaskId)>,
    /// The flag is whether it is draining.
    hosts: BTreeSet<(ClusterId, Option<bool>, InstanceId)>,
    definitions: BTreeSet<(DefinitionStatus, Family, u32)>,
}

impl Ecs {
    fn listing(&self) -> &Listing {
        self.index.listing.get_or_init(|| Listing {
            tasks: self.tasks.iter().flat_map(|(id, task)| self.task_entries(id, task.is_told_to_stop())).collect(),
            hosts: self.hosts.iter().flat_map(|(id, host)| host_entries(id, host)).collect(),
            definitions: self.definitions.iter().map(|(_, it)| definition_entry(it, it.status)).collect(),
        })
    }

    fn launch_type(&self, task: &Task) -> LaunchType {
        match task.fargate {
            Some(_) => LaunchType::Fargate,
            None if self.profiles[task.profile].placement.is_managed && !task.is_daemon() => {
                LaunchType::ManagedInstances
            }
            None => LaunchType::Ec2,
        }
    }

    fn task_entries(
        &self,
        id: TaskId,
        is_stopped: bool,
    ) -> impl Iterator<Item = (ClusterId, bool, Option<Facet>, TaskId)> + use<> {
        let task = &self.tasks[id];
        let (cluster, definition) = (self.profiles[task.profile].cluster, self.profiles[task.profile].definition);
        let facets = [
            task.instance.map(Facet::Instance),
            task.started_by.clone().map(Facet::StartedBy),
            task.service.map(Facet::Service),
            Some(Facet::Family(self.definitions[definition].spec.family.clone())),
            Some(Facet::LaunchType(self.launch_type(task))),
        ];
        let facets = facets.into_iter().filter(Option::is_some).chain([None]);
        facets.map(move |facet| (cluster, is_stopped, facet, id))
    }

    /// Adds a task's entries as it now is, or removes them.
    #[inline]
    pub(super) fn list_task(&mut self, id: TaskId, is_listed: bool) {
        if self.index.listing.get().is_some() {
            let entries = self.task_entries(id, self.tasks[id].is_told_to_stop());
            if let Some(listing) = self.index.listing.get_mut() {
                set_all(&mut listing.tasks, entries, is_listed);
            }
        }
    }

    /// Adds an instance's entries as it now is, or removes them.
    #[inline]
    pub(super) fn list_host(&mut self, id: InstanceId, is_listed: bool) {
        if let Some(listing) = self.index.listing.get_mut() {
            set_all(&mut listing.hosts, host_entries(id, &self.hosts[id]), is_listed);
        }
    }
}

impl Task {
    /// Whether its desired status is `STOPPED`.
    pub fn is_told_to_stop(&self) -> bool {
        self.state >= TaskState::Stopping
    }
}

impl Cloud {
    pub fn launch_type(&self, task: &Task) -> LaunchType {
        self.ecs.launch_type(task)
    }

    /// The tasks of a cluster that have every one of `facets`, oldest first.
    pub fn list_tasks(
        &self,
        cluster: ClusterId,
        is_told_to_stop: bool,
        mut facets: Vec<Facet>,
        after: Option<TaskId>,
    ) -> impl Iterator<Item = TaskId> {
        facets.sort_by(|a, b| b.cmp(a));
        let (tasks, narrowest) = (&self.ecs.listing().tasks, facets.pop());
        let entry = move |facet, id| (cluster, is_told_to_stop, facet, id);
        let from = after.map_or(Included(TaskId(0)), Excluded).map(|id| entry(narrowest.clone(), id));
        let found = tasks.range((from, Included(entry(narrowest, TaskId(u32::MAX))))).map(|(.., id)| *id);
        found.filter(move |&id| facets.iter().all(|facet| tasks.contains(&entry(Some(facet.clone()), id))))
    }

    /// The container instances of a cluster, oldest first: all, or those that are or are not draining.
    pub fn list_hosts(
        &self,
        cluster: ClusterId,
        is_draining: Option<bool>,
        after: Option<InstanceId>,
    ) -> impl Iterator<Item = InstanceId> {
        let entry = |id| (cluster, is_draining, id);
        let range = (after.map_or(Included(InstanceId(0)), Excluded).map(entry), Included(entry(InstanceId(u32::MAX))));
        self.ecs.listing().hosts.range(range).map(|(.., id)| *id)
    }

    /// The revisions with a status, by family and number, upward or downward from the one after `after`.
    pub fn list_definitions(
        &self,
        status: DefinitionStatus,
        family: Option<Family>,
        is_descending: bool,
        after: Option<DefinitionId>,
    ) -> impl Iterator<Item = DefinitionId> {
        let after = after.and_then(|id| self.definition(id)).map(|definition| definition_entry(definition, status));
        let outer = || if is_descending { char::MAX.to_string().into() } else { Family::default() };
        let edge = || (status, family.clone().unwrap_or_else(outer), if is_descending { u32::MAX } else { 0 });
        let start = Excluded(after.unwrap_or_else(edge));
        let mut range = self.ecs.listing().definitions.range(match is_descending {
            true => (Unbounded, start),
            false => (start, Unbounded),
        });
        std::iter::from_fn(move || if is_descending { range.next_back() } else { range.next() })
            .take_while(move |entry| entry.0 == status && family.as_ref().is_none_or(|family| entry.1 == *family))
            .map(|(_, family, revision)| self.ecs.index.revisions[family][*revision as usize - 1])
    }

    /// The families that have a revision left, in order, each with whether one is active.
    pub fn list_families(&self, from: Bound<&str>) -> impl Iterator<Item = (&Family, bool)> + use<'_> {
        use DefinitionStatus::{Active, DeleteInProgress, Inactive};
        self.ecs.index.revisions.range::<str, _>((from, Unbounded)).filter_map(|(family, _)| {
            let has = |status| self.list_definitions(status, Some(family.clone()), false, None).next().is_some();
            let best = [Active, Inactive, DeleteInProgress].into_iter().find(|&status| has(status))?;
            Some((family, best == Active))
        })
    }

    pub(super) fn relist_definition(&mut self, id: DefinitionId, was: DefinitionStatus) {
        if let Some(listing) = self.ecs.index.listing.get_mut() {
            let definition = &self.ecs.definitions[id];
            listing.definitions.remove(&definition_entry(definition, was));
            listing.definitions.insert(definition_entry(definition, definition.status));
        }
    }
}

fn host_entries(id: InstanceId, host: &Host) -> [(ClusterId, Option<bool>, InstanceId); 2] {
    [None, Some(host.drain.is_some())].map(|is_draining| (host.cluster, is_draining, id))
}

fn definition_entry(definition: &Definition, status: DefinitionStatus) -> (DefinitionStatus, Family, u32) {
    (status, definition.spec.family.clone(), definition.revision)
}

fn set_all<T: Ord>(set: &mut BTreeSet<T>, entries: impl IntoIterator<Item = T>, is_in: bool) {
    for entry in entries {
        if is_in {
            set.insert(entry)
        } else {
            set.remove(&entry)
        };
    }
}
