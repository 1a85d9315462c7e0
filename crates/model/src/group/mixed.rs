//! Groups of several instance types and both purchase options.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TemplateSpecification;
use super::template::price;
use crate::requirements::InstanceRequirements;
use crate::{Rate, TypeName};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MixedInstancesPolicy {
    pub launch_template: MixedLaunchTemplate,
    #[serde(default)]
    pub instances_distribution: InstancesDistribution,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MixedLaunchTemplate {
    pub launch_template_specification: TemplateSpecification,
    #[serde(default)]
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Override {
    pub instance_type: Option<TypeName>,
    pub instance_requirements: Option<InstanceRequirements>,
    pub weighted_capacity: Option<u32>,
    pub launch_template_specification: Option<TemplateSpecification>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InstancesDistribution {
    /// The capacity that is On-Demand before any is Spot; 0 if omitted.
    pub on_demand_base_capacity: Option<u32>,
    /// The On-Demand share of the rest; 100 if omitted.
    pub on_demand_percentage_above_base_capacity: Option<u32>,
    pub on_demand_allocation_strategy: Option<OnDemandStrategy>,
    pub spot_allocation_strategy: Option<SpotStrategy>,
    /// How many of the cheapest pools `lowest-price` spreads over; 2 if omitted.
    pub spot_instance_pools: Option<u32>,
    /// In dollars a unit hour; empty means unset.
    pub spot_max_price: Option<String>,
}

/// A capacity, divided by purchase option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Split {
    pub on_demand: u32,
    pub spot: u32,
}

impl InstancesDistribution {
    pub fn base(&self) -> u32 {
        self.on_demand_base_capacity.unwrap_or(0)
    }

    pub fn on_demand_percentage(&self) -> u32 {
        self.on_demand_percentage_above_base_capacity.unwrap_or(100)
    }

    pub fn on_demand_strategy(&self, by_attributes: bool) -> OnDemandStrategy {
        let default = if by_attributes { OnDemandStrategy::LowestPrice } else { OnDemandStrategy::Prioritized };
        self.on_demand_allocation_strategy.unwrap_or(default)
    }

    pub fn spot_strategy(&self) -> SpotStrategy {
        self.spot_allocation_strategy.unwrap_or(SpotStrategy::LowestPrice)
    }

    pub fn spot_pools(&self) -> u32 {
        self.spot_instance_pools.unwrap_or(2)
    }

    pub fn max_price(&self) -> Option<Rate> {
        price(self.spot_max_price.as_deref()?)
    }

    pub fn uses_on_demand(&self) -> bool {
        self.base() > 0 || self.on_demand_percentage() > 0
    }

    pub fn uses_spot(&self) -> bool {
        self.on_demand_percentage() < 100
    }

    /// The base is filled first, and any fraction above it goes to On-Demand.
    pub fn split(&self, capacity: u32) -> Split {
        let above_base = u64::from(capacity.saturating_sub(self.base()));
        let spot = (above_base * u64::from(100_u32.saturating_sub(self.on_demand_percentage())) / 100) as u32;
        Split { on_demand: capacity - spot, spot }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OnDemandStrategy {
    Prioritized,
    LowestPrice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SpotStrategy {
    LowestPrice,
    CapacityOptimized,
    CapacityOptimizedPrioritized,
    PriceCapacityOptimized,
}

impl fmt::Display for SpotStrategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
