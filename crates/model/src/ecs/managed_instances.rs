//! The kind of capacity provider whose instances ECS chooses and runs itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Switch;
use crate::group::Claim;
use crate::requirements::InstanceRequirements;
use crate::{Limit, Purchase, Seconds, Violation, Zone};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ManagedInstancesProvider {
    /// The role with which ECS launches and ends instances.
    pub infrastructure_role_arn: String,
    /// What ECS may launch, and where.
    pub instance_launch_template: InstanceLaunchTemplate,
    /// Whether ECS replaces impaired instances.
    #[serde(default)]
    pub auto_repair_configuration: AutoRepair,
    /// When ECS removes idle and under-used instances.
    #[serde(default)]
    pub infrastructure_optimization: InfrastructureOptimization,
    /// Whether instances get the provider's tags.
    #[serde(default)]
    pub propagate_tags: Option<PropagateTags>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstanceLaunchTemplate {
    /// The profile that instances run with.
    pub ec2_instance_profile_arn: String,
    /// Where instances launch.
    pub network_configuration: InstanceNetwork,
    /// How instances are bought.
    #[serde(default)]
    pub capacity_option_type: CapacityOption,
    /// Which reservations `RESERVED` draws on.
    #[serde(default)]
    pub capacity_reservations: Option<ReservationRequest>,
    /// CloudWatch's level of detail.
    #[serde(default)]
    pub monitoring: Option<Monitoring>,
    /// Whether instances use FIPS-validated cryptography.
    #[serde(default)]
    pub fips_enabled: Option<bool>,
    /// Whether an instance can read its tags from its metadata.
    #[serde(default)]
    pub instance_metadata_tags_propagation: Option<bool>,
    /// Whether tasks use instance storage.
    #[serde(default)]
    pub local_storage_configuration: Option<LocalStorageConfiguration>,
    /// Each instance's data volume.
    #[serde(default)]
    pub storage_configuration: Option<StorageConfiguration>,
    /// The types that ECS may choose from.
    #[serde(default)]
    pub instance_requirements: Option<InstanceRequirements>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InstanceNetwork {
    /// The ids of at least one subnet.
    pub subnets: Vec<String>,
    /// The ids of security groups.
    pub security_groups: Vec<String>,
    /// The zones of `subnets`, which the reader works out.
    #[schemars(skip)]
    pub zones: Vec<Zone>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AutoRepair {
    pub actions_status: Option<Switch>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InfrastructureOptimization {
    /// Seconds; -1 turns scale-in off.
    pub scale_in_after: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReservationRequest {
    /// A resource group of capacity reservations.
    pub reservation_group_arn: Option<String>,
    pub reservation_preference: Option<ReservationPreference>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LocalStorageConfiguration {
    pub use_local_storage: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StorageConfiguration {
    /// In GiB; 80 if omitted.
    pub storage_size_gib: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CapacityOption {
    #[default]
    OnDemand,
    Spot,
    Reserved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReservationPreference {
    ReservationsOnly,
    ReservationsFirst,
    ReservationsExcluded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PropagateTags {
    CapacityProvider,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Monitoring {
    Basic,
    Detailed,
}

impl ManagedInstancesProvider {
    /// The age at which an instance begins to drain, to be replaced by a patched one.
    pub const PATCHING_AGE: Seconds = Seconds::hours(14 * 24);
    /// How long after it begins to drain an instance is ended, whatever still runs on it.
    pub const DRAINING_LIMIT: Seconds = Seconds::hours(7 * 24);

    pub fn validate(&self) -> Vec<Violation> {
        let delay = self.infrastructure_optimization.scale_in_after;
        let delay = delay.and_then(|s| Limit::check("infrastructure_optimization.scale_in_after", s));
        let template = self.instance_launch_template.validate().into_iter();
        delay.into_iter().chain(template.map(|v| v.within("instance_launch_template"))).collect()
    }
}

impl InstanceLaunchTemplate {
    const DEFAULT_STORAGE_GIB: u32 = 80;

    /// The size of each instance's data volume.
    pub fn storage_size_gib(&self) -> u32 {
        self.storage_configuration.and_then(|storage| storage.storage_size_gib).unwrap_or(Self::DEFAULT_STORAGE_GIB)
    }

    /// The ways in which it buys instances, in the order in which it tries them.
    pub fn purchases(&self) -> &'static [Purchase] {
        match (self.capacity_option_type, self.reservation_preference()) {
            (CapacityOption::Spot, _) => &[Purchase::Spot],
            (CapacityOption::OnDemand, _) | (_, ReservationPreference::ReservationsExcluded) => &[Purchase::OnDemand],
            (_, ReservationPreference::ReservationsFirst) => &[Purchase::Reserved, Purchase::OnDemand],
            (_, ReservationPreference::ReservationsOnly) => &[Purchase::Reserved],
        }
    }

    pub fn claim(&self) -> Claim {
        if self.reservation_preference() == ReservationPreference::ReservationsExcluded {
            return Claim::None;
        }
        Claim::of(self.capacity_reservations.as_ref().and_then(|request| request.reservation_group_arn.clone()))
    }

    /// AWS states no default. This is the one that neither fails nor leaves a reservation idle.
    fn reservation_preference(&self) -> ReservationPreference {
        let given = self.capacity_reservations.as_ref().and_then(|request| request.reservation_preference);
        given.unwrap_or(ReservationPreference::ReservationsFirst)
    }

    fn validate(&self) -> Vec<Violation> {
        let requirements = self.instance_requirements.iter().flat_map(InstanceRequirements::validate_for_ecs);
        let mut violations: Vec<_> = requirements.map(|v| v.within("instance_requirements")).collect();
        if self.network_configuration.subnets.is_empty() && self.network_configuration.zones.is_empty() {
            let help = "list at least one subnet";
            violations.push(Violation::new("network_configuration.subnets", "the provider has no subnet", help));
        }
        violations.extend(Limit::check("storage_configuration.storage_size_gib", self.storage_size_gib()));
        violations
    }
}
