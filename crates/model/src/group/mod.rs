//! Auto Scaling groups and what they launch.

mod fault;
mod lifecycle;
mod mixed;
mod refresh;
mod reservation;
mod template;
mod validate;

use std::fmt;

pub use fault::{Fault, FaultKind};
pub use lifecycle::{
    HookResult, InstanceMaintenancePolicy, InstanceRefresh, InstanceReusePolicy, LifecycleHook, PoolState,
    ProtectedInstances, RefreshPreferences, Transition, WarmPool,
};
pub use mixed::{
    InstancesDistribution, MixedInstancesPolicy, MixedLaunchTemplate, OnDemandStrategy, Override, Split, SpotStrategy,
};
pub use refresh::{DesiredConfiguration, RefreshRequest, RefreshStrategy, RollingPreferences};
pub use reservation::*;
use serde::{Deserialize, Serialize};
pub use template::{
    AgentSettings, BlockDevice, Ebs, LaunchTemplate, MarketOptions, MarketType, SpotOptions, TemplateSpecification,
    VolumeType,
};

use crate::{GroupName, Seconds, TemplateName, Unmodelled, Zone};

/// An Auto Scaling group. Sizes are in capacity units, which are instances unless the group weighs them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub auto_scaling_group_name: GroupName,
    pub min_size: u32,
    pub max_size: u32,
    #[serde(default)]
    pub desired_capacity: Option<u32>,
    #[serde(default)]
    pub desired_capacity_type: Option<CapacityType>,
    #[serde(default)]
    pub launch_template: Option<TemplateSpecification>,
    #[serde(default)]
    pub launch_configuration_name: Option<TemplateName>,
    #[serde(default)]
    pub mixed_instances_policy: Option<MixedInstancesPolicy>,
    /// Where a file gives subnets, their zones.
    #[serde(default)]
    pub availability_zones: Vec<Zone>,
    #[serde(default)]
    pub availability_zone_distribution: Option<ZoneDistribution>,
    #[serde(default)]
    pub default_cooldown: Option<Seconds>,
    /// In seconds; -1 means unset.
    #[serde(default)]
    pub default_instance_warmup: Option<i32>,
    #[serde(default)]
    pub health_check_grace_period: Option<Seconds>,
    #[serde(default)]
    pub deletion_protection: Option<DeletionProtection>,
    #[serde(default)]
    pub termination_policies: Vec<String>,
    #[serde(default)]
    pub new_instances_protected_from_scale_in: bool,
    #[serde(default)]
    pub capacity_rebalance: bool,
    #[serde(default)]
    pub capacity_reservation_specification: ReservationSpecification,
    #[serde(default)]
    pub max_instance_lifetime: Option<Seconds>,
    #[serde(default)]
    pub instance_maintenance_policy: Option<InstanceMaintenancePolicy>,
    #[serde(default)]
    pub lifecycle_hook_specification_list: Vec<LifecycleHook>,
    /// AWS sets this with a call of its own, as it does `suspended_processes`.
    #[serde(default)]
    pub warm_pool: Option<WarmPool>,
    #[serde(default)]
    pub suspended_processes: Vec<Process>,
    #[serde(default)]
    pub tags: Vec<GroupTag>,
    /// The refresh that its stack starts when the launch settings change.
    #[serde(default)]
    pub instance_refresh: Option<InstanceRefresh>,
    /// Its stack keeps it, or has code that may delete it by force.
    #[serde(default)]
    pub has_own_deletion: bool,
    #[serde(default)]
    pub unmodelled: Unmodelled,
}

impl Group {
    /// The size that the group is created with.
    pub fn initial_capacity(&self) -> u32 {
        self.desired_capacity.unwrap_or(self.min_size)
    }

    pub fn cooldown(&self) -> Seconds {
        self.default_cooldown.unwrap_or(Seconds(300))
    }

    pub fn instance_warmup(&self) -> Option<Seconds> {
        self.default_instance_warmup.and_then(|seconds| seconds.try_into().ok()).map(Seconds)
    }

    pub fn lifetime(&self) -> Option<Seconds> {
        self.max_instance_lifetime.filter(|lifetime| *lifetime > Seconds::ZERO)
    }

    pub fn capacity_type(&self) -> CapacityType {
        self.desired_capacity_type.unwrap_or_default()
    }

    /// The launch template of the group or of its mixed instances policy.
    pub fn template(&self) -> Option<&TemplateSpecification> {
        let mixed = self.mixed_instances_policy.as_ref();
        mixed.map(|mixed| &mixed.launch_template.launch_template_specification).or(self.launch_template.as_ref())
    }

    /// The name of the launch template or launch configuration.
    pub fn template_name(&self) -> Option<&TemplateName> {
        self.template().map(|template| &template.launch_template_name).or(self.launch_configuration_name.as_ref())
    }

    /// Every place where it names a launch template or launch configuration.
    pub fn template_names_mut(&mut self) -> impl Iterator<Item = &mut TemplateName> {
        let mixed = self.mixed_instances_policy.iter_mut().flat_map(|mixed| {
            let MixedLaunchTemplate { launch_template_specification, overrides } = &mut mixed.launch_template;
            let of_overrides = overrides.iter_mut().filter_map(|entry| entry.launch_template_specification.as_mut());
            of_overrides.chain([launch_template_specification])
        });
        let templates = mixed.chain(&mut self.launch_template).map(|template| &mut template.launch_template_name);
        templates.chain(&mut self.launch_configuration_name)
    }

    pub fn overrides(&self) -> &[Override] {
        self.mixed_instances_policy.as_ref().map_or(&[], |mixed| &mixed.launch_template.overrides)
    }

    pub fn distribution(&self) -> Option<&InstancesDistribution> {
        self.mixed_instances_policy.as_ref().map(|mixed| &mixed.instances_distribution)
    }

    /// Whether a capacity unit is anything other than an instance.
    pub fn is_weighted(&self) -> bool {
        self.capacity_type() != CapacityType::Units
            || self.overrides().iter().any(|entry| entry.weighted_capacity.is_some_and(|weight| weight != 1))
    }

    /// Whether a zone without capacity keeps being tried, instead of giving way to the others.
    pub fn is_balanced_only(&self) -> bool {
        let strategy = self.availability_zone_distribution.and_then(|zones| zones.capacity_distribution_strategy);
        strategy == Some(ZoneStrategy::BalancedOnly)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupTag {
    pub key: String,
    pub value: String,
    pub propagate_at_launch: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CapacityType {
    #[default]
    Units,
    Vcpu,
    MemoryMib,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ZoneDistribution {
    pub capacity_distribution_strategy: Option<ZoneStrategy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ZoneStrategy {
    BalancedBestEffort,
    BalancedOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeletionProtection {
    None,
    PreventForceDeletion,
    PreventAllDeletion,
}

/// Something that a group does by itself, and that can be suspended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Process {
    Launch,
    Terminate,
    AddToLoadBalancer,
    AlarmNotification,
    #[serde(rename = "AZRebalance")]
    AzRebalance,
    HealthCheck,
    InstanceRefresh,
    ReplaceUnhealthy,
    ScheduledActions,
}

impl Process {
    pub const ALL: [Self; 9] = [
        Self::Launch,
        Self::Terminate,
        Self::AddToLoadBalancer,
        Self::AlarmNotification,
        Self::AzRebalance,
        Self::HealthCheck,
        Self::InstanceRefresh,
        Self::ReplaceUnhealthy,
        Self::ScheduledActions,
    ];
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An entry of `termination_policies` other than the ARN of a Lambda function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TerminationPolicy {
    Default,
    AllocationStrategy,
    OldestLaunchTemplate,
    OldestLaunchConfiguration,
    ClosestToNextInstanceHour,
    NewestInstance,
    OldestInstance,
}

impl TerminationPolicy {
    pub fn named(name: &str) -> Option<Self> {
        Self::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name)).ok()
    }
}

impl fmt::Display for TerminationPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
