//! Leaves out the values by which Terraform says that an argument is not set.

use crate::document::{Entry, Node, Value};

/// The blocks that may be given several times. Any other is a map in AWS's API.
const REPEATED: &[&str] = &[
    "block_device_mappings",
    "capacity_provider_strategy",
    "container_definitions",
    "default_capacity_provider_strategy",
    "dimensions",
    "ebs_block_device",
    "initial_lifecycle_hook",
    "load_balancer",
    "metric_dimension",
    "metric_query",
    "metrics",
    "ordered_placement_strategy",
    "override",
    "placement_constraints",
    "setting",
    "step_adjustment",
    "tag",
    "volume",
];

/// Numbers that the provider does not send when they are zero, and that state holds as zero when they were not sent.
const UNSET_AT_ZERO: &[&str] = &[
    "core_count",
    "datapoints_to_alarm",
    "default_instance_warmup",
    "estimated_instance_warmup",
    "heartbeat_timeout",
    "iops",
    "max_instance_lifetime",
    "max_spot_price_as_percentage_of_optimal_on_demand_price",
    "min_adjustment_magnitude",
    "on_demand_max_price_percentage_over_lowest_price",
    "period",
    "spot_instance_pools",
    "spot_max_price_percentage_over_lowest_price",
    "storage_size_gib",
    "threads_per_core",
    "throughput",
    "volume_size",
];

/// Maps whose keys and values are the user's own, and text that is read later.
const VERBATIM: &[&str] = &["container_definitions", "tags", "tags_all"];

/// `block` without its unset arguments, and with each block that there is one of as a map.
pub fn without_unset(block: &Node) -> Node {
    block.with(match &block.value {
        Value::Map(entries) => Value::Map(entries.iter().filter_map(argument).collect()),
        Value::List(items) => Value::List(items.iter().filter(|item| !item.is_null()).map(without_unset).collect()),
        value => value.clone(),
    })
}

fn argument(entry: &Entry) -> Option<Entry> {
    let key = &*entry.key;
    let node = if VERBATIM.contains(&key) { entry.node.clone() } else { without_unset(&entry.node) };
    let node = match (&node.value, node.as_str()) {
        (Value::Null, _) | (_, Some("")) => return None,
        (_, Some("0")) if UNSET_AT_ZERO.contains(&key) => return None,
        (Value::List(items), _) => match &**items {
            [] => return None,
            [only] if matches!(only.value, Value::Map(_)) && !REPEATED.contains(&key) => only.clone(),
            _ => node,
        },
        _ => node,
    };
    Some(Entry { node, ..entry.clone() })
}
