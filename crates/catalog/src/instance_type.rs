//! One instance type, as one region offers it.

use std::fmt;

use plimsoll_model::requirements::{AcceleratorType, CpuManufacturer, Generation, LocalStorageType};
use plimsoll_model::{Architecture, CPU_UNITS_PER_VCPU, Rate, Resources, TypeName};
use serde::Serialize;

use crate::registration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstanceType {
    pub name: TypeName,
    pub vcpus: u32,
    /// The nominal size. Tasks have only `registered_memory_mib` to share.
    pub memory_mib: u32,
    pub registered_memory_mib: u32,
    pub registered_memory_source: MemorySource,
    /// The GPUs that tasks can reserve. A fraction of a GPU counts as one.
    pub gpus: u32,
    pub architecture: Architecture,
    /// For Linux on shared hardware. `None` if the price is unknown.
    pub on_demand: Option<Price>,
    pub cpu_manufacturer: CpuManufacturer,
    pub generation: Generation,
    pub is_bare_metal: bool,
    pub is_burstable: bool,
    pub is_sold_as_spot: bool,
    pub can_hibernate: bool,
    pub encrypts_in_transit: bool,
    /// The most that can be attached, the instance's own included.
    pub network_interfaces: u32,
    /// The baseline, over all network cards.
    pub network_mbps: u32,
    /// The baseline; 0 for a type that cannot be EBS-optimised.
    pub ebs_mbps: u32,
    pub local_storage: Option<LocalStorage>,
    pub accelerator: Option<Accelerator>,
    pub runs_on_xen: bool,
    /// The last letters of the zones that offer it.
    pub(crate) zone_letters: &'static str,
}

impl InstanceType {
    /// Such as `m5`.
    pub fn family(&self) -> &str {
        family_of(self.name.as_str())
    }

    pub fn is_mac(&self) -> bool {
        self.family().starts_with("mac")
    }

    pub fn on_demand_rate(&self) -> Option<Rate> {
        self.on_demand.map(|price| price.rate)
    }

    /// What an instance offers to tasks, with the account setting `awsvpcTrunking` on or off.
    pub fn registers(&self, trunking: bool) -> Resources {
        let trunked = if trunking { registration::trunked_interfaces(self) } else { None };
        Resources {
            cpu: self.vcpus * CPU_UNITS_PER_VCPU,
            memory_mib: self.registered_memory_mib,
            gpu: self.gpus,
            interfaces: self.network_interfaces.saturating_sub(1).max(trunked.unwrap_or(0)),
        }
    }

    /// The generation of a C, M or R type, such as 5 for `m5.large`; `None` for every other type.
    pub fn cmr_generation(&self) -> Option<u32> {
        self.name.as_str().strip_prefix(['c', 'm', 'r'])?.chars().next()?.to_digit(10)
    }
}

pub(crate) fn family_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(family, _)| family)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    pub rate: Rate,
    pub source: PriceSource,
    /// The month of the data behind it, such as `2025-03`. `None` for a price that the user gave.
    pub date: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PriceSource {
    /// By the user.
    Given,
    /// From AWS's Price List API.
    Fetched,
    /// In a copy of AWS's price list.
    Listed,
    /// From another size of the family in the same region.
    Scaled,
    /// From another region or from a reserved price, in the proportions of a similar family.
    Estimated,
}

impl fmt::Display for PriceSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Given => "given",
            Self::Fetched => "fetched",
            Self::Listed => "listed",
            Self::Scaled => "scaled",
            Self::Estimated => "estimated",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MemorySource {
    /// By the user.
    Given,
    /// In the ECS Developer Guide.
    Documented,
    /// Reported from a real instance.
    Observed,
    /// A share of the nominal size.
    Assumed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalStorage {
    pub kind: LocalStorageType,
    pub total_gb: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accelerator {
    pub kind: AcceleratorType,
    /// Spelled as in requirements, though these cannot ask for every manufacturer and name.
    pub manufacturer: &'static str,
    pub name: &'static str,
    /// Whole devices, so 0 for a fraction of a GPU.
    pub count: u32,
    pub total_memory_mib: u32,
}
