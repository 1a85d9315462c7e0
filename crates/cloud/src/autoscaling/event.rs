//! What groups report.

use plimsoll_model::group::HookResult;
use plimsoll_model::{GroupName, Purchase, Rate, Seconds, TypeName, Zone};
use serde::Serialize;

use super::{Cause, LaunchFailure, LaunchReason, Need, Obstacle, RefreshStatus, Replacement, Termination, Wait};
use crate::dollars;
use crate::ec2::InstanceId;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    DesiredCapacityChanged {
        group: GroupName,
        from: u32,
        to: u32,
        reason: Cause,
    },
    InstanceLaunched {
        group: GroupName,
        instance: InstanceId,
        #[serde(rename = "type")]
        instance_type: TypeName,
        zone: Zone,
        purchase: Purchase,
        #[serde(rename = "usd_per_hour", serialize_with = "dollars::rate")]
        rate: Rate,
        reason: Box<LaunchReason>,
    },
    /// Reported when it first happens or changes, and not at each retry.
    LaunchFailed {
        group: GroupName,
        reason: Box<LaunchFailure>,
    },
    InstanceInService {
        group: GroupName,
        instance: InstanceId,
    },
    InstanceWarmed {
        group: GroupName,
        instance: InstanceId,
    },
    InstanceLeftWarmPool {
        group: GroupName,
        instance: InstanceId,
        reason: Need,
    },
    /// It stays in service until the group can spare it.
    ReplacingInstance {
        group: GroupName,
        instance: InstanceId,
        reason: Replacement,
    },
    /// It no longer counts as capacity, and is billed until its termination hooks end.
    InstanceTerminating {
        group: GroupName,
        instance: InstanceId,
        reason: Termination,
    },
    LifecycleActionEnded {
        group: GroupName,
        instance: InstanceId,
        hook: Box<str>,
        #[serde(rename = "waited_s")]
        waited: Seconds,
        result: HookResult,
        timed_out: bool,
    },
    ScaleOutBlocked {
        group: GroupName,
        reason: Obstacle,
    },
    ScaleInBlocked {
        group: GroupName,
        reason: Obstacle,
    },
    InstanceRefreshStarted {
        group: GroupName,
    },
    InstanceRefreshEnded {
        group: GroupName,
        status: RefreshStatus,
        /// What it gave up waiting for.
        reason: Option<Wait>,
    },
    GroupDeleted {
        group: GroupName,
    },
}

impl Event {
    pub fn why(&self) -> Option<String> {
        Some(match self {
            Self::DesiredCapacityChanged { from, to, reason, .. } => {
                format!("{reason} changed the desired capacity from {from} to {to}.")
            }
            Self::InstanceLaunched { reason, .. } => reason.to_string(),
            Self::LaunchFailed { reason, .. } => reason.to_string(),
            Self::InstanceLeftWarmPool { reason, .. } => reason.to_string(),
            Self::ReplacingInstance { reason, .. } => reason.to_string(),
            Self::InstanceTerminating { reason, .. } => reason.to_string(),
            Self::ScaleOutBlocked { reason, .. } | Self::ScaleInBlocked { reason, .. } => reason.to_string(),
            Self::LifecycleActionEnded { hook, waited, result, timed_out, .. } => {
                let ended = if *timed_out { "timed out" } else { "was answered" };
                format!("The hook {hook} {ended} after {waited}, with {result}.")
            }
            Self::InstanceRefreshEnded { reason, .. } => format!("The refresh waited too long. {}", (*reason)?),
            Self::InstanceRefreshStarted { .. }
            | Self::InstanceInService { .. }
            | Self::InstanceWarmed { .. }
            | Self::GroupDeleted { .. } => return None,
        })
    }
}
