//! Attribute-based instance type selection: what is asked for. The catalog does the matching.

mod pattern;
mod values;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Dialect, Limit, Violation};

pub use pattern::TypePattern;
pub use values::*;

const MOST_PATTERNS: usize = 400;

/// An inclusive range. An omitted bound is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bounds<T> {
    #[serde(default)]
    pub min: Option<T>,
    #[serde(default)]
    pub max: Option<T>,
}

impl<T: Copy + PartialOrd> Bounds<T> {
    pub fn at_least(min: T) -> Self {
        Self { min: Some(min), max: None }
    }

    pub fn between(min: T, max: T) -> Self {
        Self { min: Some(min), max: Some(max) }
    }

    pub fn contains(&self, value: T) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }
}

impl<T: PartialEq + fmt::Display> fmt::Display for Bounds<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.min, &self.max) {
            (Some(min), Some(max)) if min == max => write!(f, "exactly {min}"),
            (Some(min), Some(max)) => write!(f, "{min} to {max}"),
            (Some(min), None) => write!(f, "at least {min}"),
            (None, Some(max)) => write!(f, "at most {max}"),
            (None, None) => f.write_str("any"),
        }
    }
}

/// Fields combine with AND, and the values of a list with OR. An empty list is no filter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InstanceRequirements {
    /// The number of vCPUs. Its `min` is required.
    pub vcpu_count: Bounds<u32>,
    /// Memory, in MiB. Its `min` is required.
    pub memory_mib: Bounds<u32>,
    /// GiB of memory for each vCPU.
    pub memory_gib_per_vcpu: Option<Bounds<f64>>,
    pub cpu_manufacturers: Vec<CpuManufacturer>,
    pub instance_generations: Vec<Generation>,
    /// Excluded if omitted.
    pub bare_metal: Option<Inclusion>,
    /// The T families. Excluded if omitted.
    pub burstable_performance: Option<Inclusion>,
    pub require_hibernate_support: Option<bool>,
    pub require_encryption_in_transit: Option<bool>,
    /// How many network interfaces a type allows.
    pub network_interface_count: Option<Bounds<u32>>,
    pub network_bandwidth_gbps: Option<Bounds<f64>>,
    pub baseline_ebs_bandwidth_mbps: Option<Bounds<u32>>,
    /// Instance storage. Included if omitted.
    pub local_storage: Option<Inclusion>,
    pub local_storage_types: Vec<LocalStorageType>,
    pub total_local_storage_gb: Option<Bounds<f64>>,
    pub accelerator_types: Vec<AcceleratorType>,
    /// GPUs and other accelerators. A `max` of 0 excludes them.
    pub accelerator_count: Option<Bounds<u32>>,
    pub accelerator_manufacturers: Vec<AcceleratorManufacturer>,
    pub accelerator_names: Vec<AcceleratorName>,
    pub accelerator_total_memory_mib: Option<Bounds<u32>>,
    /// Patterns that narrow the choice. Not together with an excluded list.
    #[schemars(length(max = MOST_PATTERNS))]
    pub allowed_instance_types: Vec<TypePattern>,
    /// Patterns of types to leave out.
    #[schemars(length(max = MOST_PATTERNS))]
    pub excluded_instance_types: Vec<TypePattern>,
    pub baseline_performance_factors: Option<BaselinePerformanceFactors>,
    /// Leaves out types that cost this much more than the cheapest, On-Demand.
    pub on_demand_max_price_percentage_over_lowest_price: Option<u32>,
    /// Leaves out types whose Spot price is this much above the cheapest.
    pub spot_max_price_percentage_over_lowest_price: Option<u32>,
    /// Leaves out types whose Spot price is above this share of the cheapest type's On-Demand price.
    pub max_spot_price_as_percentage_of_optimal_on_demand_price: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BaselinePerformanceFactors {
    pub cpu: Option<CpuPerformanceFactor>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CpuPerformanceFactor {
    pub references: Vec<PerformanceReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PerformanceReference {
    /// Such as `c6i`.
    pub instance_family: Option<String>,
}

impl InstanceRequirements {
    /// Requirements of size alone.
    pub fn new(vcpu_count: Bounds<u32>, memory_mib: Bounds<u32>) -> Self {
        Self { vcpu_count, memory_mib, ..Self::default() }
    }

    pub fn bare_metal(&self) -> Inclusion {
        self.bare_metal.unwrap_or(Inclusion::Excluded)
    }

    pub fn burstable_performance(&self) -> Inclusion {
        self.burstable_performance.unwrap_or(Inclusion::Excluded)
    }

    pub fn local_storage(&self) -> Inclusion {
        self.local_storage.unwrap_or(Inclusion::Included)
    }

    pub fn limits_on_demand_price(&self) -> bool {
        self.on_demand_max_price_percentage_over_lowest_price.is_some()
    }

    pub fn limits_spot_price(&self) -> bool {
        self.spot_max_price_percentage_over_lowest_price.is_some()
            || self.max_spot_price_as_percentage_of_optimal_on_demand_price.is_some()
    }

    /// The family whose CPU is the slowest acceptable.
    pub fn baseline_family(&self) -> Option<&str> {
        self.baseline_references().first()?.instance_family.as_deref()
    }

    fn baseline_references(&self) -> &[PerformanceReference] {
        let cpu = self.baseline_performance_factors.as_ref().and_then(|factors| factors.cpu.as_ref());
        cpu.map_or(&[], |cpu| &cpu.references)
    }

    /// What Auto Scaling, EC2 and ECS all refuse.
    pub fn validate(&self) -> Vec<Violation> {
        let mut found = self.validate_ranges();
        found.extend(validate_patterns("allowed_instance_types", &self.allowed_instance_types));
        found.extend(validate_patterns("excluded_instance_types", &self.excluded_instance_types));
        if !self.allowed_instance_types.is_empty() && !self.excluded_instance_types.is_empty() {
            found.push(Violation::new(
                "excluded_instance_types",
                "You can specify either AllowedInstanceTypes or ExcludedInstanceTypes, but not both",
                "remove one of the two lists",
            ));
        }
        if self.spot_max_price_percentage_over_lowest_price.is_some()
            && self.max_spot_price_as_percentage_of_optimal_on_demand_price.is_some()
        {
            found.push(Violation::new(
                "max_spot_price_as_percentage_of_optimal_on_demand_price",
                "SpotMaxPricePercentageOverLowestPrice and MaxSpotPriceAsPercentageOfOptimalOnDemandPrice are both set",
                "remove one of the two",
            ));
        }
        if self.baseline_references().len() > 1 {
            let path = "baseline_performance_factors.cpu.references";
            found.push(Violation::new(path, "only one instance family can be the baseline", "keep one reference"));
        }
        found
    }

    /// What a Managed Instances provider refuses, as ECS takes less than EC2 does.
    pub fn validate_for_ecs(&self) -> Vec<Violation> {
        let interfaces = self.network_interface_count.unwrap_or_default();
        let mut found = self.validate();
        found.extend(at_least_one([
            ("vcpu_count.max", self.vcpu_count.max),
            ("memory_mib.max", self.memory_mib.max),
            ("network_interface_count.min", interfaces.min),
            ("network_interface_count.max", interfaces.max),
        ]));
        let only_for_ec2 = [
            ("cpu_manufacturers", "apple", self.cpu_manufacturers.contains(&CpuManufacturer::Apple)),
            ("accelerator_types", "media", self.accelerator_types.contains(&AcceleratorType::Media)),
        ];
        found.extend(only_for_ec2.into_iter().filter(|(.., is_asked)| *is_asked).map(|(path, value, _)| {
            Violation::new(path, format!("a Managed Instances provider cannot ask for `{value}`"), "remove it")
        }));
        found
    }

    /// What the tool that deploys a file of this dialect refuses, though AWS would not.
    pub fn validate_as_written(&self, dialect: Dialect) -> Vec<Violation> {
        let floors = [
            ("vcpu_count.min", self.vcpu_count.min),
            ("memory_mib.min", self.memory_mib.min),
            ("network_interface_count.min", self.network_interface_count.and_then(|count| count.min)),
        ];
        let reworded = |violation: Violation| Violation {
            message: violation.message.replace("AWS takes", "Terraform and Unobin take"),
            ..violation
        };
        at_least_one(floors).filter(|_| dialect.is_stricter_than_aws()).map(reworded).collect()
    }

    fn validate_ranges(&self) -> Vec<Violation> {
        let required = [("vcpu_count", "VCpuCount", self.vcpu_count), ("memory_mib", "MemoryMiB", self.memory_mib)];
        let missing = required.into_iter().filter(|(.., bounds)| bounds.min.is_none()).map(|(path, field, _)| {
            Violation::new(
                path,
                format!("instance requirements need {field} with a Min"),
                "a Min of 1 lets any size through",
            )
        });
        let ranges = [
            validate_range("vcpu_count", "VCpuCount", Some(self.vcpu_count)),
            validate_range("memory_mib", "MemoryMiB", Some(self.memory_mib)),
            validate_range("memory_gib_per_vcpu", "MemoryGiBPerVCpu", self.memory_gib_per_vcpu),
            validate_range("network_interface_count", "NetworkInterfaceCount", self.network_interface_count),
            validate_range("network_bandwidth_gbps", "NetworkBandwidthGbps", self.network_bandwidth_gbps),
            validate_range("baseline_ebs_bandwidth_mbps", "BaselineEbsBandwidthMbps", self.baseline_ebs_bandwidth_mbps),
            validate_range("total_local_storage_gb", "TotalLocalStorageGB", self.total_local_storage_gb),
            validate_range("accelerator_count", "AcceleratorCount", self.accelerator_count),
            validate_range(
                "accelerator_total_memory_mib",
                "AcceleratorTotalMemoryMiB",
                self.accelerator_total_memory_mib,
            ),
        ];
        missing.chain(ranges.into_iter().flatten()).collect()
    }
}

fn at_least_one<const N: usize>(fields: [(&str, Option<u32>); N]) -> impl Iterator<Item = Violation> {
    fields.into_iter().filter_map(|(path, value)| Limit::at_least(1).admit(path, value?))
}

fn validate_range<T: Copy + Into<f64>>(path: &str, field: &str, bounds: Option<Bounds<T>>) -> Option<Violation> {
    let (min, max) = (bounds?.min.map(Into::into), bounds?.max.map(Into::into));
    if let Some(bound) = [min, max].into_iter().flatten().find(|bound: &f64| !bound.is_finite() || *bound < 0.0) {
        return Some(Violation::new(path, format!("{field} has a bound of {bound}"), "use a number of at least 0"));
    }
    let (min, max) = min.zip(max).filter(|(min, max)| min > max)?;
    let message = format!(
        "Invalid instance requirements. The Min value ({min}) in {field} must be less or equal to the Max value ({max})"
    );
    Some(Violation::new(path, message, "lower the Min, or raise or remove the Max"))
}

fn validate_patterns(path: &str, patterns: &[TypePattern]) -> Vec<Violation> {
    let too_many = (patterns.len() > MOST_PATTERNS).then(|| {
        let message = format!("the list has {} patterns, and AWS takes {MOST_PATTERNS}", patterns.len());
        Violation::new(path, message, "cover several types with one wildcard, as in `m5.*`")
    });
    let malformed = patterns
        .iter()
        .enumerate()
        .filter_map(|(index, pattern)| Some(pattern.validate()?.within(&format!("{path}.{index}"))));
    too_many.into_iter().chain(malformed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_size() -> InstanceRequirements {
        InstanceRequirements::new(Bounds::at_least(0), Bounds::at_least(0))
    }

    fn faulty_paths(requirements: &InstanceRequirements) -> Vec<String> {
        requirements.validate().into_iter().map(|violation| violation.path).collect()
    }

    #[test]
    fn only_the_two_minimum_sizes_are_required() {
        assert_eq!(faulty_paths(&InstanceRequirements::default()), ["vcpu_count", "memory_mib"]);
        assert_eq!(any_size().validate(), []);
    }

    #[test]
    fn a_minimum_above_the_maximum_is_refused_in_the_words_of_aws() {
        let requirements = InstanceRequirements { vcpu_count: Bounds::between(8, 4), ..any_size() };
        assert_eq!(
            requirements.validate()[0].message,
            "Invalid instance requirements. The Min value (8) in VCpuCount must be less or equal to the Max value (4)"
        );
    }

    #[test]
    fn every_fault_is_reported_at_its_field() {
        let requirements = InstanceRequirements {
            network_bandwidth_gbps: Some(Bounds::at_least(-1.0)),
            allowed_instance_types: vec!["m5.*".into(), "m5 large".into()],
            excluded_instance_types: vec!["c5.*".into(); 401],
            spot_max_price_percentage_over_lowest_price: Some(10),
            max_spot_price_as_percentage_of_optimal_on_demand_price: Some(50),
            ..any_size()
        };
        let expected = [
            "network_bandwidth_gbps",
            "allowed_instance_types.1",
            "excluded_instance_types",
            "excluded_instance_types",
            "max_spot_price_as_percentage_of_optimal_on_demand_price",
        ];
        assert_eq!(faulty_paths(&requirements), expected);
    }
}
