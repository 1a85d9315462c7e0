//! Clusters, and which providers their tasks may use.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use plimsoll_model::ecs::{self, CapacityProvider, LaunchType, Strategy};
use plimsoll_model::{ClusterName, ProviderName, ServiceName, Time, Violation};
use serde::{Deserialize, Serialize};

use super::admission;
use super::{ClusterId, INACTIVE_FOR, ProviderId, ServiceId, ServiceStatus, Tally, TaskId, TaskState};
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cluster {
    pub spec: ecs::Cluster,
    /// When the latest change to its providers ends, or ended.
    pub attached: Option<Time>,
    pub deleted: Option<Time>,
    /// Tasks in `PROVISIONING`.
    pub waiting: u32,
    #[serde(skip)]
    pub services: BTreeMap<ServiceName, ServiceId>,
    pub(super) daemons: Vec<ServiceId>,
    /// Services with a task that could be neither placed nor queued.
    pub(super) blocked: BTreeSet<ServiceId>,
    /// Services that lack the room to even out their zones.
    pub(super) lopsided: BTreeSet<ServiceId>,
    /// The queue has turned a task away since it last had room.
    pub(super) is_refusing: bool,
}

impl Cluster {
    pub fn is_attaching(&self, now: Time) -> bool {
        self.attached.is_some_and(|attached| attached > now)
    }
}

impl Cloud {
    /// As on AWS, creating a cluster that exists returns it.
    pub fn create_cluster(&mut self, mut spec: ecs::Cluster) -> Result<ClusterId, ApiError> {
        if spec.cluster_name.as_str().is_empty() {
            spec.cluster_name = ecs::Cluster::DEFAULT_NAME.into();
        }
        if let Some(id) = self.cluster_id(spec.cluster_name.as_str()) {
            return Ok(id);
        }
        self.check_cluster(&spec)?;
        let id = self.ecs.clusters.insert(Cluster { spec: spec.clone(), ..Cluster::default() });
        self.ecs.index.clusters.insert(spec.cluster_name, id);
        if !spec.capacity_providers.is_empty() {
            self.attach_providers(id, &spec.capacity_providers);
        }
        Ok(id)
    }

    /// Replaces a cluster's providers and its default strategy.
    pub fn put_cluster_capacity_providers(
        &mut self,
        name: &ClusterName,
        capacity_providers: Vec<ProviderName>,
        default_capacity_provider_strategy: Strategy,
    ) -> Result<(), ApiError> {
        let id = self.existing_cluster(name)?;
        self.check_attached(id)?;
        let old = &self.ecs.clusters[id].spec;
        let spec = ecs::Cluster { capacity_providers, default_capacity_provider_strategy, ..old.clone() };
        self.check_cluster(&spec)?;
        let dropped = old.capacity_providers.iter().filter(|name| !spec.capacity_providers.contains(name));
        dropped.clone().try_for_each(|name| self.check_unused(id, name))?;
        let dropped = dropped.filter_map(|name| self.provider_id(name.as_str()));
        // A Managed Instances provider belongs to its cluster, listed or not.
        let dropped: Vec<_> = dropped.filter(|&provider| self.ecs.providers[provider].fleet.is_none()).collect();
        dropped.into_iter().for_each(|provider| self.detach_provider(id, provider));
        self.attach_providers(id, &spec.capacity_providers);
        self.ecs.clusters[id].spec = spec;
        Ok(())
    }

    /// Deleting one that is already deleted does nothing.
    pub fn delete_cluster(&mut self, id: ClusterId) -> Result<(), ApiError> {
        let Some(cluster) = self.cluster(id).filter(|cluster| cluster.deleted.is_none()) else { return Ok(()) };
        self.check_attached(id)?;
        self.check_empty(id)?;
        let ecs::Cluster { cluster_name, capacity_providers, .. } = cluster.spec.clone();
        for provider in Vec::from_iter(capacity_providers.iter().filter_map(|name| self.provider_id(name.as_str()))) {
            self.detach_provider(id, provider);
        }
        self.ecs.index.clusters.remove(&cluster_name);
        self.ecs.index.deleted_clusters.insert(cluster_name.clone(), id);
        let cluster = &mut self.ecs.clusters[id];
        (cluster.spec, cluster.deleted) = (ecs::Cluster { cluster_name, ..Default::default() }, Some(self.now));
        Ok(())
    }

    /// The cluster of this name, or else one that was deleted lately.
    pub fn described_cluster(&self, name: &str) -> Option<ClusterId> {
        let is_recent = |&id: &ClusterId| self.ecs.clusters[id].deleted.is_some_and(|at| self.now <= at + INACTIVE_FOR);
        self.cluster_id(name).or_else(|| self.ecs.index.deleted_clusters.get(name).copied().filter(is_recent))
    }

    /// In order, from the first or from the one that follows `name`.
    pub fn cluster_names_after<'a>(&'a self, name: Option<&str>) -> impl Iterator<Item = &'a ClusterName> + use<'a> {
        let from = name.map_or(Bound::Unbounded, Bound::Excluded);
        self.ecs.index.clusters.range::<str, _>((from, Bound::Unbounded)).map(|(name, _)| name)
    }

    /// Whether a cluster lists the provider, or owns it.
    pub fn has_provider(&self, id: ClusterId, name: &str) -> bool {
        let owner =
            self.described_provider(name).and_then(|provider| self.ecs.providers[provider].spec.cluster.as_ref());
        self.cluster(id).is_some_and(|Cluster { spec, .. }| {
            owner == Some(&spec.cluster_name) || spec.capacity_providers.iter().any(|listed| listed.as_str() == name)
        })
    }

    pub fn cluster_id(&self, name: &str) -> Option<ClusterId> {
        self.ecs.index.clusters.get(name).copied()
    }

    pub fn cluster(&self, id: ClusterId) -> Option<&Cluster> {
        self.ecs.clusters.get(id)
    }

    pub fn clusters(&self) -> impl Iterator<Item = (ClusterId, &Cluster)> {
        self.ecs.clusters.iter().filter(|(_, cluster)| cluster.deleted.is_none())
    }

    pub(super) fn existing_cluster(&self, name: &ClusterName) -> Result<ClusterId, ApiError> {
        self.cluster_id(name.as_str()).ok_or_else(|| {
            let message = format!("the cluster `{name}` does not exist");
            ErrorCode::ClusterNotFound.because(Violation::new("cluster", message, "create it, or correct its name"))
        })
    }

    /// The strategy that splits tasks which name this launch type and strategy; empty if they go by launch type.
    pub(super) fn strategy_in_effect<'a>(
        &'a self,
        cluster: ClusterId,
        launch_type: Option<LaunchType>,
        own: &'a Strategy,
    ) -> &'a Strategy {
        admission::strategy_in(&self.ecs.clusters[cluster].spec, launch_type, own)
    }

    /// Checks how a service or a task asks to be launched.
    pub(super) fn check_launch(
        &self,
        cluster: ClusterId,
        launch_type: Option<LaunchType>,
        own: &Strategy,
    ) -> Result<(), ApiError> {
        let violations =
            admission::of_launch(&self.ecs.clusters[cluster].spec, launch_type, own, self.provider_specs());
        ErrorCode::InvalidParameter.if_any(violations)?;
        self.check_usable(own.providers())
    }

    /// A service of the cluster whose strategy names the provider.
    pub(super) fn service_using(&self, id: ClusterId, provider: &ProviderName) -> Option<&ServiceName> {
        let uses = |service: &super::Service| {
            service.status == ServiceStatus::Active && service.strategy.providers().any(|name| name == provider)
        };
        self.ecs.clusters[id].services.iter().find(|&(_, &id)| uses(&self.ecs.services[id])).map(|(name, _)| name)
    }

    /// Takes a provider that is being deleted out of its cluster's list and default strategy.
    pub(super) fn unlist_provider(&mut self, id: ProviderId) {
        let provider = &self.ecs.providers[id];
        for &cluster in &provider.clusters {
            let spec = &mut self.ecs.clusters[cluster].spec;
            spec.capacity_providers.retain(|name| *name != provider.spec.name);
            spec.default_capacity_provider_strategy.0.retain(|item| item.capacity_provider != provider.spec.name);
        }
    }

    fn check_attached(&self, id: ClusterId) -> Result<(), ApiError> {
        let busy = || Violation::new("cluster", "the cluster's attachments are still being updated", "try again later");
        ErrorCode::UpdateInProgress.if_any(Vec::from_iter(self.ecs.clusters[id].is_attaching(self.now).then(busy)))
    }

    fn check_empty(&self, id: ClusterId) -> Result<(), ApiError> {
        let is_owned = |provider: &super::Provider| provider.fleet.is_some() && provider.clusters.contains(&id);
        let (code, content) = match self.tally(id) {
            Tally { active_services: 1.., .. } => (ErrorCode::ClusterContainsServices, "services"),
            // The API declares an error of its own for this, which users do not see.
            _ if self.providers().any(|(_, it)| is_owned(it)) => (ErrorCode::Client, "a Managed Instances provider"),
            Tally { container_instances: 1.., .. } => {
                (ErrorCode::ClusterContainsContainerInstances, "container instances")
            }
            tally if tally != Tally::default() => (ErrorCode::ClusterContainsTasks, "tasks"),
            _ => return Ok(()),
        };
        let message = format!("the cluster cannot be deleted while it has {content}");
        Err(code.because(Violation::new("cluster", message, "remove them first")))
    }

    /// Refuses to detach a provider from under the cluster's services or tasks. One that the cluster owns stays anyway.
    fn check_unused(&self, cluster: ClusterId, name: &ProviderName) -> Result<(), ApiError> {
        let provider = self.provider_id(name.as_str());
        if provider.is_some_and(|id| self.ecs.providers[id].fleet.is_some())
            || (self.service_using(cluster, name).is_none() && provider.is_none_or(|id| !self.has_tasks(cluster, id)))
        {
            return Ok(());
        }
        let message = format!("the capacity provider `{name}` is in use and cannot be removed");
        let help = "move its services and tasks to another provider first";
        Err(ErrorCode::ResourceInUse.because(Violation::new("capacity_providers", message, help)))
    }

    /// Whether the cluster has tasks that were started through a group's provider and have not begun to stop.
    fn has_tasks(&self, cluster: ClusterId, id: ProviderId) -> bool {
        let provider = &self.ecs.providers[id];
        let members = provider.group.filter(|_| provider.placed > 0).into_iter().flat_map(|it| self.group_members(it));
        let placed = members.filter_map(|member| self.host(member)).flat_map(|host| host.tasks.iter().copied());
        self.waiting_tasks(id).chain(placed).map(|task: TaskId| &self.ecs.tasks[task]).any(|task| {
            task.provider == Some(id)
                && task.state < TaskState::Stopping
                && self.ecs.profiles[task.profile].cluster == cluster
        })
    }

    fn check_cluster(&self, spec: &ecs::Cluster) -> Result<(), ApiError> {
        let mut violations = Vec::new();
        for (index, name) in spec.capacity_providers.iter().enumerate() {
            let problem = match self.provider_id(name.as_str()).map(|id| &self.ecs.providers[id]) {
                None if CapacityProvider::is_fargate(name) => continue,
                None => (
                    format!("the capacity provider `{name}` does not exist"),
                    admission::suggest_provider(name, self.provider_specs()),
                ),
                Some(provider) => {
                    let mut others = provider.clusters.iter().map(|&id| &self.ecs.clusters[id].spec.cluster_name);
                    let Some(other) = others.find(|other| **other != spec.cluster_name && provider.queues()) else {
                        continue;
                    };
                    let message = format!("`{name}` scales for the cluster `{other}`, and cannot serve a second one");
                    (message, "give each cluster a provider of its own".to_owned())
                }
            };
            violations.push(Violation::new(format!("capacity_providers.{index}"), problem.0, problem.1));
        }
        violations.extend(admission::of_cluster(spec, self.provider_specs()));
        ErrorCode::InvalidParameter.if_any(violations)?;
        self.check_usable(spec.capacity_providers.iter().chain(spec.default_capacity_provider_strategy.providers()))
    }

    pub(super) fn provider_specs(&self) -> impl admission::Providers<'_> {
        self.ecs.index.providers.values().map(|&id| &self.ecs.providers[id].spec)
    }

    fn detach_provider(&mut self, cluster: ClusterId, id: ProviderId) {
        self.ecs.providers[id].clusters.remove(&cluster);
        self.restart_metric(id);
    }

    fn attach_providers(&mut self, cluster: ClusterId, names: &[ProviderName]) {
        self.ecs.clusters[cluster].attached = Some(self.now + self.assumptions().ecs.attachment_change);
        for name in names {
            if let Some(id) = self.provider_id(name.as_str())
                && self.ecs.providers[id].clusters.insert(cluster)
            {
                self.restart_metric(id);
            }
        }
    }
}
