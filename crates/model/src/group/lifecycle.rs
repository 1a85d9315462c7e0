//! How instances enter and leave a group: hooks, the warm pool and replacement.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Seconds;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LifecycleHook {
    pub lifecycle_hook_name: String,
    pub lifecycle_transition: Transition,
    #[serde(default)]
    pub heartbeat_timeout: Option<Seconds>,
    #[serde(default)]
    pub default_result: Option<HookResult>,
}

impl LifecycleHook {
    pub fn timeout(&self) -> Seconds {
        self.heartbeat_timeout.unwrap_or(Seconds::HOUR)
    }

    /// The longest that heartbeats can keep an instance waiting.
    pub fn global_timeout(&self) -> Seconds {
        (self.timeout() * 100).min(Seconds::hours(48))
    }

    pub fn result_on_timeout(&self) -> HookResult {
        self.default_result.unwrap_or(HookResult::Abandon)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transition {
    #[serde(rename = "autoscaling:EC2_INSTANCE_LAUNCHING")]
    Launching,
    #[serde(rename = "autoscaling:EC2_INSTANCE_TERMINATING")]
    Terminating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum HookResult {
    Continue,
    Abandon,
}

impl fmt::Display for HookResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct WarmPool {
    pub min_size: u32,
    /// -1 means unset.
    pub max_group_prepared_capacity: Option<i32>,
    pub pool_state: PoolState,
    pub instance_reuse_policy: InstanceReusePolicy,
}

impl WarmPool {
    /// How many instances the pool keeps beside a group of this size.
    pub fn size(&self, desired: u32, max_size: u32) -> u32 {
        let prepared = self.max_group_prepared_capacity.and_then(|units| units.try_into().ok()).unwrap_or(max_size);
        prepared.saturating_sub(desired).max(self.min_size)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PoolState {
    #[default]
    Stopped,
    Running,
    Hibernated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstanceReusePolicy {
    pub reuse_on_scale_in: bool,
}

/// Percentages of the desired capacity; -1 means unset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstanceMaintenancePolicy {
    pub min_healthy_percentage: Option<i32>,
    pub max_healthy_percentage: Option<i32>,
}

impl InstanceMaintenancePolicy {
    /// The least capacity in service and the most in all while instances are replaced, if the policy is set.
    pub fn bounds(&self, desired: u32) -> Option<(u32, u32)> {
        let of_desired = |percent: Option<i32>| Some(u64::try_from(percent?).ok()? * u64::from(desired));
        let least = of_desired(self.min_healthy_percentage)?.div_ceil(100);
        let most = of_desired(self.max_healthy_percentage)?.div_ceil(100);
        Some((least.try_into().ok()?, most.try_into().unwrap_or(u32::MAX)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InstanceRefresh {
    pub preferences: Option<RefreshPreferences>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RefreshPreferences {
    pub scale_in_protected_instances: Option<ProtectedInstances>,
}

/// What an instance refresh does with instances that are protected from scale-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProtectedInstances {
    Refresh,
    Ignore,
    Wait,
}
