//! Everything that can remove a type from a selection.

use std::fmt;

macro_rules! requirements {
    (fields { $($field:ident = $path:literal,)* } others { $($other:ident = $words:literal, $help:literal;)* }) => {
        /// A field of `InstanceRequirements`, under AWS's name, or a condition from outside them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
        pub enum Requirement {
            $($field,)*
            $($other,)*
        }

        impl Requirement {
            /// The model's name of the field; empty for a condition that is no field.
            pub fn path(self) -> &'static str {
                match self {
                    $(Self::$field => $path,)*
                    $(Self::$other => "",)*
                }
            }

            pub(super) fn help(self) -> String {
                match self {
                    $(Self::$other => $help.to_owned(),)*
                    Self::BareMetal | Self::BurstablePerformance => format!("set {self} to `included`"),
                    _ => format!("loosen {self}, or one of the other requirements"),
                }
            }
        }

        impl fmt::Display for Requirement {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$field => stringify!($field),)*
                    $(Self::$other => $words,)*
                })
            }
        }
    };
}

requirements! {
    fields {
        AllowedInstanceTypes = "allowed_instance_types",
        ExcludedInstanceTypes = "excluded_instance_types",
        VCpuCount = "vcpu_count",
        MemoryMiB = "memory_mib",
        MemoryGiBPerVCpu = "memory_gib_per_vcpu",
        CpuManufacturers = "cpu_manufacturers",
        InstanceGenerations = "instance_generations",
        BaselinePerformanceFactors = "baseline_performance_factors",
        RequireHibernateSupport = "require_hibernate_support",
        RequireEncryptionInTransit = "require_encryption_in_transit",
        NetworkInterfaceCount = "network_interface_count",
        NetworkBandwidthGbps = "network_bandwidth_gbps",
        BaselineEbsBandwidthMbps = "baseline_ebs_bandwidth_mbps",
        LocalStorage = "local_storage",
        LocalStorageTypes = "local_storage_types",
        TotalLocalStorageGB = "total_local_storage_gb",
        AcceleratorTypes = "accelerator_types",
        AcceleratorCount = "accelerator_count",
        AcceleratorManufacturers = "accelerator_manufacturers",
        AcceleratorNames = "accelerator_names",
        AcceleratorTotalMemoryMiB = "accelerator_total_memory_mib",
        BareMetal = "bare_metal",
        BurstablePerformance = "burstable_performance",
        OnDemandMaxPricePercentageOverLowestPrice = "on_demand_max_price_percentage_over_lowest_price",
        SpotMaxPricePercentageOverLowestPrice = "spot_max_price_percentage_over_lowest_price",
        MaxSpotPriceAsPercentageOfOptimalOnDemandPrice = "max_spot_price_as_percentage_of_optimal_on_demand_price",
    }
    others {
        Types = "the list of types", "list more types";
        Architecture = "the image's architecture", "use an image and instance types of one architecture";
        DefaultChoice = "the default choice of Managed Instances", "give the provider instance requirements";
        ManagedInstances = "what Managed Instances supports", "allow larger or newer types";
        Zones = "the zone", "add a subnet in another zone, or allow more types";
        Purchase = "the purchase option", "allow more types, or give their prices in a scenario";
    }
}
