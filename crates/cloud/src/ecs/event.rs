//! What ECS did, and why.

use std::fmt;

use plimsoll_model::{ClusterName, ProviderName, Purchase, Seconds, ServiceName, Zone};
use serde::{Deserialize, Serialize};

use super::{Decision, Lack, Launched, Metric, TaskId, Verdict};
use crate::ec2::InstanceId;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// The task found no room, and waits in `PROVISIONING`.
    TaskQueued {
        task: TaskId,
        provider: ProviderName,
        reason: Lack,
    },
    TaskPlaced {
        task: TaskId,
        instance: InstanceId,
        cpu: u32,
        memory_mib: u32,
        gpu: u32,
        reason: Purpose,
    },
    /// The size is the one that Fargate bills.
    FargateTaskLaunched {
        task: TaskId,
        purchase: Purchase,
        cpu: u32,
        memory_mib: u32,
        reason: Purpose,
    },
    TaskRunning {
        task: TaskId,
        waited_s: Seconds,
    },
    /// The task no longer counts for its service, and keeps its room until it has stopped.
    TaskStopping {
        task: TaskId,
        reason: Stop,
    },
    TaskStopped {
        task: TaskId,
        reason: Stop,
    },
    InstanceRegistered {
        instance: InstanceId,
        cluster: ClusterName,
        cpu: u32,
        memory_mib: u32,
        gpu: u32,
    },
    /// The agent was told to join a cluster that does not exist.
    InstanceNeverJoins {
        instance: InstanceId,
        cluster: ClusterName,
    },
    InstanceDraining {
        instance: InstanceId,
        reason: Drain,
    },
    InstanceActivated {
        instance: InstanceId,
    },
    InstanceDeregistered {
        instance: InstanceId,
    },
    /// `CapacityProviderReservation` has a new value.
    Metric {
        provider: ProviderName,
        reservation: u32,
        reason: Metric,
    },
    ManagedScaling {
        provider: ProviderName,
        reason: Decision,
    },
    #[serde(rename = "instance_launched")]
    ManagedInstanceLaunched(Box<Launched>),
    ManagedInstances {
        provider: ProviderName,
        reason: Box<Verdict>,
    },
    QueueFull {
        cluster: ClusterName,
        limit: u32,
    },
    QueueHasRoom {
        cluster: ClusterName,
    },
    DesiredCountChanged {
        cluster: ClusterName,
        service: ServiceName,
        from: u32,
        to: u32,
    },
    DeploymentStarted {
        cluster: ClusterName,
        service: ServiceName,
    },
    DeploymentCompleted {
        cluster: ClusterName,
        service: ServiceName,
    },
    /// A service's task found neither room nor a place in the queue.
    PlacementFailed {
        cluster: ClusterName,
        service: ServiceName,
        reason: Lack,
    },
    ReplacementStuck {
        cluster: ClusterName,
        service: ServiceName,
        reason: Stuck,
    },
    ZoneRebalancing {
        cluster: ClusterName,
        service: ServiceName,
        from: Zone,
        to: Zone,
    },
}

impl Event {
    pub fn why(&self) -> Option<String> {
        Some(match self {
            Self::TaskQueued { reason, .. } => format!("The task waits because {reason}."),
            Self::PlacementFailed { reason, .. } => format!("A task could not start because {reason}."),
            Self::TaskPlaced { reason, .. } => {
                format!("Of the instances with room, this one ranked first for {reason}.")
            }
            Self::FargateTaskLaunched { reason, .. } => format!("This is the smallest size that holds {reason}."),
            Self::TaskStopping { reason, .. } | Self::TaskStopped { reason, .. } => reason.to_string(),
            Self::InstanceNeverJoins { cluster, .. } => {
                format!("Its agent was told to join the cluster {cluster}, which does not exist.")
            }
            Self::InstanceDraining { reason, .. } => reason.to_string(),
            Self::Metric { reason, .. } => reason.to_string(),
            Self::ManagedScaling { reason, .. } => reason.to_string(),
            Self::ManagedInstanceLaunched(launched) => launched.reason.to_string(),
            Self::ManagedInstances { reason, .. } => reason.to_string(),
            Self::QueueFull { limit, .. } => format!("{limit} tasks are waiting, so ECS refuses any that lacks room."),
            Self::ReplacementStuck { reason, .. } => reason.to_string(),
            Self::ZoneRebalancing { from, to, .. } => {
                format!("{from} has at least two more of the service's tasks than {to}, which has room for one.")
            }
            _ => return None,
        })
    }
}

/// What a task was started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Standalone,
    Daemon,
    /// The service is below its desired count.
    Growth,
    Deployment,
    /// It replaces a task on a draining instance.
    Move,
    /// It replaces a task that ended, was lost or got a Spot notice.
    Recovery,
    Rebalance,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standalone => "a standalone task",
            Self::Daemon => "a daemon task",
            Self::Growth => "a task that brings its service to the desired count",
            Self::Deployment => "a task of a new deployment",
            Self::Move => "the replacement of a task on a draining instance",
            Self::Recovery => "the replacement of a task that was lost or interrupted",
            Self::Rebalance => "a task that evens out its service's zones",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Exited,
    Requested,
    ScaleIn,
    Deployment,
    Drained,
    Rebalanced,
    TimedOut,
    SpotInterruption,
    InstanceLost,
}

impl Stop {
    /// Whether the instance went away under the task.
    pub fn is_interruption(self) -> bool {
        matches!(self, Self::SpotInterruption | Self::InstanceLost)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exited => "Its work was done.",
            Self::Requested => "It was asked to stop.",
            Self::ScaleIn => "Its service had more tasks than it desired.",
            Self::Deployment => "A deployment replaced it.",
            Self::Drained => "Its instance is draining.",
            Self::Rebalanced => "A task in an emptier zone replaced it.",
            Self::TimedOut => "It waited in PROVISIONING for as long as ECS allows.",
            Self::SpotInterruption => "EC2 took its Spot Instance back.",
            Self::InstanceLost => "Its instance stopped under it.",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Drain {
    Requested,
    Terminating,
    SpotNotice,
    /// This and the next two are Managed Instances' own.
    Optimization,
    Patching,
    Repair,
}

impl Drain {
    pub(super) fn heeds_protection(self) -> bool {
        matches!(self, Self::Optimization | Self::Patching | Self::Repair)
    }
}

impl fmt::Display for Drain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "It was set to DRAINING.",
            Self::Terminating => "It is being terminated, and managed draining holds it until its tasks have left.",
            Self::SpotNotice => "EC2 will take it back in two minutes.",
            Self::Optimization => "It is idle or under-used, so Managed Instances removes it.",
            Self::Patching => "It is 14 days old, so Managed Instances replaces it with a patched one.",
            Self::Repair => "It is impaired, so Managed Instances replaces it.",
        })
    }
}

/// A service that may neither start a task nor stop one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Stuck {
    pub to_replace: u32,
    pub minimum_healthy: u32,
    pub maximum_tasks: u32,
}

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { to_replace, minimum_healthy, maximum_tasks } = self;
        write!(
            f,
            "The service has {to_replace} to replace, but must keep {minimum_healthy} healthy and may run no more than \
             {maximum_tasks}."
        )
    }
}
