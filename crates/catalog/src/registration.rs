//! What an instance registers with ECS, which EC2's description of its type does not say.

use plimsoll_model::Architecture;

use crate::{InstanceType, MemorySource};

/// The share of its nominal memory that a type with no known figure is assumed to register.
pub const DEFAULT_REGISTERED_PERCENT: u32 = 93;

/// The memory that Linux leaves to tasks. Of two reports for one type, this is the later.
pub(crate) fn memory(name: &str, nominal_mib: u32) -> (u32, MemorySource) {
    use MemorySource::{Assumed, Documented, Observed};

    match name {
        "c4.large" => (3768, Documented),
        "c4.4xlarge" => (30_158, Documented),
        "m4.large" => (7985, Documented),
        "c5.large" => (3704, Observed),
        "c5.xlarge" => (7624, Observed),
        "c5.4xlarge" => (31_142, Observed),
        "g4dn.xlarge" => (15_731, Observed),
        "m5.large" => (7680, Observed),
        "m5.xlarge" => (15_576, Observed),
        "m5.4xlarge" => (62_950, Observed),
        "m5.24xlarge" => (378_652, Observed),
        "r4.large" => (15_292, Observed),
        "t2.micro" => (993, Observed),
        "t2.medium" => (3952, Observed),
        "t3.micro" => (940, Observed),
        "t3.small" => (1901, Observed),
        "t3.medium" => (3884, Observed),
        _ => (percent_of(nominal_mib, DEFAULT_REGISTERED_PERCENT), Assumed),
    }
}

/// Rounded down. The largest types would overflow 32 bits on the way.
pub(crate) fn percent_of(mib: u32, percent: u32) -> u32 {
    (u64::from(mib) * u64::from(percent) / 100) as u32
}

// The ECS Developer Guide of 2023 names these as unsupported, and has no limit for them in its tables.
const FAMILIES_WITHOUT_TRUNKING: [&str; 11] =
    ["c5n", "d3", "d3en", "g4dn", "i3", "i3en", "inf1", "m5dn", "mac1", "r5n", "z1d"];
const TYPES_WITHOUT_TRUNKING: [&str; 9] = [
    "c5.metal",
    "c5a.8xlarge",
    "c5ad.8xlarge",
    "c5d.metal",
    "m5.metal",
    "p3dn.24xlarge",
    "r5.8xlarge",
    "r5.metal",
    "r5d.metal",
];

/// How many `awsvpc` tasks fit with a trunk interface, by a rule of size; `None` if the type cannot have one.
pub(crate) fn trunked_interfaces(instance_type: &InstanceType) -> Option<u32> {
    let is_unsupported = instance_type.is_burstable
        || instance_type.runs_on_xen
        || FAMILIES_WITHOUT_TRUNKING.contains(&instance_type.family())
        || TYPES_WITHOUT_TRUNKING.contains(&instance_type.name.as_str());
    let is_dense = instance_type.architecture == Architecture::X86_64 && instance_type.cmr_generation() >= Some(6);
    (!is_unsupported).then_some(match instance_type.vcpus {
        ..=1 => 4,
        2..=3 => 10,
        4..=7 => 20,
        8..=15 => 40,
        32..=47 if is_dense => 90,
        48..=63 if is_dense => 120,
        16..=63 => 60,
        64.. => 120,
    })
}
