//! What policies scale, and how they are referred to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CapacityBounds, ServiceScheduledAction, within};
use crate::{ClusterName, GroupName, Region, ServiceName, Unmodelled, Violation};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scalable {
    Group(GroupName),
    Service { cluster: ClusterName, name: ServiceName },
}

impl Scalable {
    /// The service that `service/<cluster>/<service>` names.
    pub fn from_resource_id(resource_id: &str) -> Option<Self> {
        let (cluster, name) = resource_id.strip_prefix("service/")?.split_once('/')?;
        Some(Self::Service { cluster: cluster.into(), name: name.into() })
    }
}

impl fmt::Display for Scalable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Group(name) => write!(f, "group {name}"),
            Self::Service { name, .. } => write!(f, "service {name}"),
        }
    }
}

/// A policy, as an alarm's actions name it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyRef {
    pub target: Scalable,
    pub name: String,
}

impl PolicyRef {
    /// The names identify a policy, so the id that AWS would draw at random is all zeros.
    pub fn arn(&self, region: &Region) -> String {
        let target = match &self.target {
            Scalable::Group(name) => format!("autoScalingGroupName/{name}"),
            Scalable::Service { cluster, name } => format!("resource/ecs/service/{cluster}/{name}"),
        };
        let id = "00000000-0000-0000-0000-000000000000";
        region.arn("autoscaling", format!("scalingPolicy:{id}:{target}:policyName/{}", self.name))
    }

    /// `None` for any other kind of action, such as a notification.
    pub fn from_arn(arn: &str) -> Option<Self> {
        let (_id, rest) = arn.split_once(":scalingPolicy:")?.1.split_once(':')?;
        let (target, name) = rest.split_once(":policyName/")?;
        let target = match target.strip_prefix("autoScalingGroupName/") {
            Some(group) => Scalable::Group(group.into()),
            None => Scalable::from_resource_id(target.strip_prefix("resource/ecs/")?)?,
        };
        // A policy that CloudFormation made has a suffix that says so.
        Some(Self { target, name: name.split_once(":createdBy/").map_or(name, |(name, _)| name).to_owned() })
    }
}

/// The request of `RegisterScalableTarget`, for a service's desired count. On an update, what is left out stays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScalableTarget {
    /// `service/<cluster>/<service>`.
    pub resource_id: String,
    pub min_capacity: Option<u32>,
    pub max_capacity: Option<u32>,
    pub suspended_state: Option<SuspendedState>,
    /// CloudFormation declares these inside their target, where they leave out `resource_id`.
    pub scheduled_actions: Vec<ServiceScheduledAction>,
    pub unmodelled: Unmodelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuspendedState {
    pub dynamic_scaling_in_suspended: bool,
    pub dynamic_scaling_out_suspended: bool,
    pub scheduled_scaling_suspended: bool,
}

impl ScalableTarget {
    pub fn validate(&self) -> Vec<Violation> {
        let mut found = CapacityBounds { min_capacity: self.min_capacity, max_capacity: self.max_capacity }.validate();
        found.extend(check_resource_id(&self.resource_id));
        for (index, action) in self.scheduled_actions.iter().enumerate() {
            found.extend(within(&format!("scheduled_actions.{index}"), action.validate()));
        }
        found
    }
}

pub(super) fn check_resource_id(resource_id: &str) -> Option<Violation> {
    Scalable::from_resource_id(resource_id).is_none().then(|| {
        let message = format!("`{resource_id}` does not name an ECS service");
        Violation::new("resource_id", message, "write it as service/<cluster>/<service>")
    })
}
