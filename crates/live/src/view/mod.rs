//! A cluster as AWS's APIs show it, in plain data, and the reader that keeps it up to date.

mod cluster;
mod definitions;
mod doubts;
mod groups;
mod hosts;
mod machines;
mod protection;
mod reader;
mod reconcile;
mod services;
mod tasks;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aws_sdk_autoscaling::types::AutoScalingGroup;
use plimsoll_model::ecs::{self, CapacityProvider, Cluster, Port, Shape, TaskDefinition};
use plimsoll_model::{
    GroupName, ProviderName, Purchase, Resources, Seconds, ServiceName, Time, TypeName, Zone, last_part,
};
use serde_json::Value;

pub use self::doubts::Doubt;
pub use self::groups::read_group;
pub use self::reader::Reader;
pub use self::reconcile::HostReading;
pub(crate) use self::services::read_subnets;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        /// From itself or from an ARN.
        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(last_part(text).into())
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

ids! {
    /// An EC2 instance, such as `i-0abc`.
    InstanceId,
    /// A container instance. ECS takes it in place of the ARN.
    HostId,
    /// ECS takes it in place of the ARN.
    TaskId,
    /// `family:revision`
    DefinitionId,
}

pub type Tags = BTreeMap<String, String>;

/// Its times count from 1970.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// When the last read that succeeded began to describe the hosts, against which it checked the tasks.
    pub read_at: Time,
    /// Why the last read may not be the whole truth.
    pub doubts: Vec<Doubt>,
    /// How many doubts about single tasks and hosts were put down to a large cluster's changing during the read. They
    /// endanger none, as a host is read afresh before it is drained or removed.
    pub loose_ends: usize,
    pub cluster_arn: String,
    pub cluster: Cluster,
    /// The cluster's, without Fargate's.
    pub providers: BTreeMap<ProviderName, Provider>,
    /// Those of the providers.
    pub groups: BTreeMap<GroupName, Group>,
    /// The members of the groups, and the instances of the hosts.
    pub instances: BTreeMap<InstanceId, Instance>,
    pub hosts: BTreeMap<HostId, Host>,
    /// Those that wait, run or are still stopping, on Fargate too.
    pub tasks: BTreeMap<TaskId, Task>,
    pub services: BTreeMap<ServiceName, Service>,
    /// Those of the services and tasks.
    pub definitions: BTreeMap<DefinitionId, Definition>,
}

impl View {
    /// The age beyond which a read justifies no removal.
    pub const MAX_AGE: Seconds = Seconds::minutes(5);

    pub fn is_whole(&self) -> bool {
        self.doubts.is_empty() && self.read_at != Time::ZERO
    }

    /// Whether anything may be drained or removed on its strength.
    pub fn is_sound(&self, now: Time) -> bool {
        self.is_whole() && now - self.read_at <= Self::MAX_AGE
    }

    pub fn group_of(&self, provider: &ProviderName) -> Option<&Group> {
        self.groups.get(self.providers.get(provider)?.group.as_ref()?)
    }

    pub fn host_of(&self, instance: &InstanceId) -> Option<&Host> {
        self.hosts.get(self.instances.get(instance)?.host.as_ref()?)
    }

    pub fn tasks_by_host(&self) -> BTreeMap<&HostId, Vec<&Task>> {
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for task in self.tasks.values() {
            task.host.iter().for_each(|host| tasks.entry(host).or_default().push(task));
        }
        tasks
    }

    /// How many tasks each service has that wait, start or run.
    pub fn tasks_created(&self) -> BTreeMap<&ServiceName, u32> {
        let mut created = BTreeMap::new();
        let alive = self.tasks.values().filter(|task| task.phase != Phase::Stopping);
        alive.filter_map(|task| task.service.as_ref()).for_each(|name| *created.entry(name).or_default() += 1);
        created
    }

    pub fn service_of(&self, task: &Task) -> Option<&Service> {
        self.services.get(task.service.as_ref()?)
    }

    pub fn is_daemon(&self, task: &Task) -> bool {
        self.service_of(task).is_some_and(|service| service.settings.is_daemon())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Provider {
    pub arn: String,
    pub settings: CapacityProvider,
    /// `None` for Managed Instances.
    pub group: Option<GroupName>,
    /// As ECS describes it.
    pub document: Value,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: GroupName,
    pub arn: String,
    pub min_size: u32,
    pub max_size: u32,
    pub desired: u32,
    pub zones: Vec<Zone>,
    pub subnets: Vec<String>,
    /// The names of its suspended processes.
    pub suspended: BTreeSet<String>,
    pub tags: Tags,
    pub members: BTreeMap<InstanceId, Member>,
    /// The SDK's description, without the instances.
    pub described: AutoScalingGroup,
    /// The same in JSON, under the API's names.
    pub document: Value,
}

/// An instance, as its group sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Member {
    pub instance_type: TypeName,
    pub zone: Zone,
    /// Such as `Pending`, `InService` or `Terminating:Wait`.
    pub lifecycle: String,
    /// From scale-in.
    pub is_protected: bool,
    /// The launch template and its version, or the launch configuration.
    pub made_from: String,
}

impl Member {
    pub fn is_leaving(&self) -> bool {
        ["Terminat", "Detach"].iter().any(|state| self.lifecycle.starts_with(state))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instance {
    pub id: InstanceId,
    pub instance_type: TypeName,
    pub zone: Zone,
    pub group: Option<GroupName>,
    pub host: Option<HostId>,
    /// `None` until EC2 shows it, which may be some time after its group does.
    pub machine: Option<Machine>,
    /// All that polling shows of a Spot warning: a Spot Instance that EC2 has marked for termination.
    pub has_warning: bool,
}

/// An instance, as EC2 sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    pub launched: Time,
    pub purchase: Purchase,
    /// Such as `pending`, `running` or `shutting-down`.
    pub state: String,
    pub tags: Tags,
}

/// A container instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    pub id: HostId,
    pub instance: InstanceId,
    pub provider: Option<ProviderName>,
    pub status: HostStatus,
    pub is_connected: bool,
    pub registered_at: Time,
    /// ECS reports no interfaces, so they are 0 here and in `remaining`.
    pub registered: Resources,
    pub remaining: Resources,
    /// Reserved, or held by tasks.
    pub ports: Vec<Port>,
    /// ECS's own count of its running and pending tasks.
    pub task_count: u32,
    /// Those with values, which leaves out the agent's capabilities.
    pub attributes: BTreeMap<String, String>,
    pub has_trunk: bool,
    pub tags: Tags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HostStatus {
    #[default]
    Registering,
    Active,
    Draining,
    /// It failed to register, or is deregistering.
    Inactive,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    pub id: TaskId,
    pub definition: DefinitionId,
    /// `None` for a standalone task.
    pub service: Option<ServiceName>,
    pub provider: Option<ProviderName>,
    /// `None` while it waits, and on Fargate.
    pub host: Option<HostId>,
    /// Its definition's, with its overrides.
    pub shape: Arc<Shape>,
    pub phase: Phase,
    pub created: Time,
    pub started: Option<Time>,
    /// `Time::ZERO` without protection.
    pub protected_until: Time,
}

/// In the order that a task goes through them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// In `PROVISIONING`, for want of an instance.
    #[default]
    Waiting,
    Starting,
    Running,
    /// It has been told to stop, and still holds its room.
    Stopping,
}

#[derive(Clone, Debug, Default)]
pub struct Service {
    /// Its `task_definition` is a [`DefinitionId`], and its `zones` are those of its subnets.
    pub settings: ecs::Service,
    pub desired: u32,
    pub running: u32,
    pub is_deploying: bool,
    pub subnets: Vec<String>,
    pub tags: Tags,
    /// As ECS describes it, without its events and deployments.
    pub document: Value,
}

#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub settings: TaskDefinition,
    pub shape: Arc<Shape>,
    /// As ECS describes it, with only the fields that bear on capacity.
    pub document: Value,
}
