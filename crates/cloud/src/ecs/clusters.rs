//! Clusters, and which providers their tasks may use.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::ecs::{self, CapacityProvider, LaunchType, Strategy};
use plimsoll_model::{ClusterName, ProviderName, ServiceName, Violation};
use serde::{Deserialize, Serialize};

use super::admission;
use super::{ClusterId, ServiceId};
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cluster {
    pub spec: ecs::Cluster,
    /// Tasks in `PROVISIONING`.
    pub waiting: u32,
    pub services: BTreeMap<ServiceName, ServiceId>,
    pub(super) daemons: Vec<ServiceId>,
    /// Services with a task that could be neither placed nor queued.
    pub(super) blocked: BTreeSet<ServiceId>,
    /// Services that lack the room to even out their zones.
    pub(super) lopsided: BTreeSet<ServiceId>,
    /// The queue has turned a task away since it last had room.
    pub(super) is_refusing: bool,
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
        self.attach_providers(id, &spec.capacity_providers);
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
        let old = &self.ecs.clusters[id].spec;
        let spec = ecs::Cluster { capacity_providers, default_capacity_provider_strategy, ..old.clone() };
        self.check_cluster(&spec)?;
        let dropped = old.capacity_providers.iter().filter(|name| !spec.capacity_providers.contains(name));
        let dropped = dropped.filter_map(|name| self.provider_id(name.as_str()));
        // A Managed Instances provider belongs to its cluster, listed or not.
        let dropped: Vec<_> = dropped.filter(|&provider| self.ecs.providers[provider].fleet.is_none()).collect();
        dropped.iter().try_for_each(|&provider| self.check_unused(provider))?;
        for provider in dropped {
            self.ecs.providers[provider].clusters.remove(&id);
            self.restart_metric(provider);
        }
        self.attach_providers(id, &spec.capacity_providers);
        self.ecs.clusters[id].spec = spec;
        Ok(())
    }

    pub fn cluster_id(&self, name: &str) -> Option<ClusterId> {
        self.ecs.index.clusters.get(name).copied()
    }

    pub fn cluster(&self, id: ClusterId) -> Option<&Cluster> {
        self.ecs.clusters.get(id)
    }

    pub fn clusters(&self) -> impl Iterator<Item = (ClusterId, &Cluster)> {
        self.ecs.clusters.iter()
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
        ErrorCode::InvalidParameter.if_any(violations)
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
        ErrorCode::InvalidParameter.if_any(violations)
    }

    pub(super) fn provider_specs(&self) -> impl admission::Providers<'_> {
        self.ecs.index.providers.values().map(|&id| &self.ecs.providers[id].spec)
    }

    fn attach_providers(&mut self, cluster: ClusterId, names: &[ProviderName]) {
        for name in names {
            if let Some(id) = self.provider_id(name.as_str())
                && self.ecs.providers[id].clusters.insert(cluster)
            {
                self.restart_metric(id);
            }
        }
    }
}
