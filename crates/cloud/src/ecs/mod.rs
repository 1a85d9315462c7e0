//! The ECS scheduler and its capacity providers.

pub(crate) mod admission;
mod clusters;
mod daemons;
mod definitions;
mod deployments;
mod draining;
mod event;
mod fargate;
mod hosts;
mod lack;
mod listing;
mod managed_instances;
mod managed_scaling;
mod placement;
mod profile;
mod provider_status;
mod providers;
mod queue;
mod replicas;
mod room;
mod run_task;
mod service_deletion;
mod services;
mod shrink;
mod tally;
mod tasks;
mod vacancy;
mod zones;

use std::collections::{BTreeMap, VecDeque};
use std::sync::OnceLock;

pub use clusters::Cluster;
pub use definitions::{Definition, DefinitionStatus};
pub use deployments::Deployment;
pub use event::{Drain, Event, Purpose, Stop, Stuck};
pub use fargate::FargateTask;
pub use hosts::Host;
pub use lack::{Lack, Misfit};
pub use listing::Facet;
pub use managed_instances::{Bought, Fleet, Launched, ManagedInstance, Verdict};
pub use managed_scaling::{Backlog, Decision, Metric, Situation};
use plimsoll_model::{ClusterName, Family, GroupName, ProviderName, Seconds, ServiceName, Time};
pub use profile::{Placement, Profile};
pub use provider_status::{ProviderStatus, Standing, UpdateStatus};
pub use providers::Provider;
pub use run_task::{RunTask, Started};
use serde::{Deserialize, Serialize};
pub use service_deletion::ServiceStatus;
pub use services::{Request, Service};
pub use tally::{Tally, TaskCounts};
pub use tasks::{Task, TaskState};
pub use vacancy::{Supplier, Vacancy};

use crate::Cloud;
use crate::ec2::InstanceId;
use crate::table::{Table, ids};

/// How long a deleted cluster or provider can still be described.
const INACTIVE_FOR: Seconds = Seconds::HOUR;

ids! {
    ClusterId,
    ProviderId,
    /// One revision of a task definition.
    DefinitionId,
    ProfileId,
    ServiceId,
    /// One attempt to run a task.
    TaskId,
}

crate::rows::state! {
    Ecs as "ecs" {
        tables {
            clusters: Table<ClusterId, Cluster>,
            providers: Table<ProviderId, Provider>,
            definitions: Table<DefinitionId, Definition>,
            profiles: Table<ProfileId, Profile>,
            services: Table<ServiceId, Service>,
            tasks: Table<TaskId, Task>,
            hosts: Table<InstanceId, Host>,
            managed: Table<InstanceId, ManagedInstance>,
        }
        values {
            /// The `awsvpcTrunking` account setting.
            trunking: bool,
            /// For On-Demand and for Spot.
            fargate_quotas: [fargate::LaunchQuota; 2],
        }
        indexes {
            index: Index,
        }
    }
}

/// What can be worked out from the tables, kept so that no step has to.
#[derive(Clone, Debug, Default)]
struct Index {
    clusters: BTreeMap<ClusterName, ClusterId>,
    providers: BTreeMap<ProviderName, ProviderId>,
    /// The latest to be deleted of each name.
    deleted_clusters: BTreeMap<ClusterName, ClusterId>,
    deleted_providers: BTreeMap<ProviderName, ProviderId>,
    tallies: BTreeMap<ClusterId, Tally>,
    measurements: BTreeMap<ProviderName, Option<Metric>>,
    provider_of_group: BTreeMap<GroupName, ProviderId>,
    revisions: BTreeMap<Family, Vec<DefinitionId>>,
    inactive_services: BTreeMap<(ClusterId, ServiceName), ServiceId>,
    listing: OnceLock<listing::Listing>,
    profiles: profile::Profiles,
    room: room::Room,
    queues: queue::Queues,
    menus: managed_instances::Menus,
    /// Stopped tasks that can still be described, oldest first.
    stopped: VecDeque<(Time, TaskId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Metric(ProviderId),
    QueueTimeout(ProviderId),
    ProviderChange(ProviderId),
    Service(ServiceId),
    DefinitionGoes(DefinitionId),
    TaskStarts(TaskId),
    TaskStops(TaskId),
    Heartbeat(InstanceId),
    Managed(managed_instances::Timer),
}

impl Cloud {
    /// Sets the `awsvpcTrunking` account setting, which reaches instances that register from now on.
    pub fn put_trunking_setting(&mut self, enabled: bool) {
        self.ecs.trunking = enabled;
    }

    pub fn has_trunking(&self) -> bool {
        self.ecs.trunking
    }

    pub(crate) fn fire_ecs(&mut self, timer: Timer) {
        match timer {
            Timer::Metric(provider) => self.run_managed_scaling(provider),
            Timer::QueueTimeout(provider) => self.time_out_queue(provider),
            Timer::ProviderChange(provider) => self.finish_provider_change(provider),
            Timer::Service(service) => self.reconcile_service(service),
            Timer::DefinitionGoes(definition) => self.finish_deleting_definition(definition),
            Timer::TaskStarts(task) => self.task_starts(task),
            Timer::TaskStops(task) => self.finish_stopping(task),
            Timer::Heartbeat(instance) => self.hold_terminating(instance),
            Timer::Managed(timer) => self.fire_managed(timer),
        }
    }

    pub(crate) fn reindex_ecs(&mut self) {
        self.ecs.recount();
        let Ecs { clusters, providers, definitions, profiles, services, tasks, hosts, index, .. } = &mut self.ecs;
        for (id, cluster) in clusters.iter() {
            let names = if cluster.deleted.is_some() { &mut index.deleted_clusters } else { &mut index.clusters };
            names.insert(cluster.spec.cluster_name.clone(), id);
        }
        for (id, provider) in providers.iter() {
            if provider.standing.status == ProviderStatus::Inactive {
                index.deleted_providers.insert(provider.spec.name.clone(), id);
                continue;
            }
            index.providers.insert(provider.spec.name.clone(), id);
            index.provider_of_group.extend(provider.settings().map(|settings| (settings.group(), id)));
        }
        for (id, definition) in definitions.iter() {
            index.revisions.entry(definition.spec.family.clone()).or_default().push(id);
        }
        for (id, profile) in profiles.iter() {
            index.profiles.add(id, profile, &definitions[profile.definition]);
        }
        for (id, service) in services.iter().filter(|(_, service)| service.status == ServiceStatus::Inactive) {
            index.inactive_services.insert((service.cluster, service.spec.service_name.clone()), id);
        }
        for (id, host) in hosts.iter() {
            index.room.add(id, host);
        }
        for (id, task) in tasks.iter() {
            match (task.state, task.provider, task.instance) {
                (TaskState::Provisioning, Some(provider), _) => index.queues.push(provider, id, task),
                (TaskState::Pending | TaskState::Running, _, Some(instance)) => {
                    index.profiles.group_mut(task.profile).add(instance, &hosts[instance].zone);
                }
                _ => index.stopped.extend(task.stopped.map(|stopped| (stopped, id))),
            }
        }
        index.stopped.make_contiguous().sort_unstable();
        self.reindex_members();
        self.reindex_fleets();
    }

    /// A service's tasks and a cluster's services are not stored with it, or its row would grow with them.
    fn reindex_members(&mut self) {
        let Ecs { clusters, services, tasks, .. } = &mut self.ecs;
        for (id, task) in tasks.iter().filter(|(_, task)| task.state < TaskState::Stopping) {
            if let Some(service) = task.service {
                services[service].tasks.insert(id);
            }
        }
        for (id, service) in services.iter().filter(|(_, service)| service.status != ServiceStatus::Inactive) {
            clusters[service.cluster].services.insert(service.spec.service_name.clone(), id);
        }
    }
}
