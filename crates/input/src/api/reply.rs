//! Turns the description of a resource into the request that would make it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use plimsoll_model::ecs::CapacityProvider;

use super::edit::{each, remove, rename, set, text};
use super::item::Item;
use crate::document::{Node, Value};
use crate::stack::Kind;

/// `None` for what is gone, and for what AWS makes by itself and the model does too.
pub fn as_request(mut item: Item) -> Option<Item> {
    let name = item.name().and_then(Node::as_str).unwrap_or_default();
    let status = text(&item.node, "status").filter(|_| item.is_reply);
    let is_left_out = match item.kind {
        Kind::Provider if item.is_reply && CapacityProvider::is_fargate(&name.into()) => true,
        Kind::Provider | Kind::Cluster | Kind::Service => {
            matches!(status, Some("INACTIVE" | "DEPROVISIONING" | "DRAINING" | "FAILED"))
        }
        Kind::Group | Kind::WarmPool => status.is_some_and(is_deleting),
        Kind::GroupPolicy => name.starts_with("ECSManagedAutoScalingPolicy"),
        Kind::LifecycleHook => name == "ecs-managed-draining-termination-hook",
        Kind::Alarm => name.starts_with("TargetTracking-"),
        Kind::Trunking => name != "awsvpcTrunking" || text(&item.node, "value") != Some("enabled"),
        _ => false,
    };
    let node = &mut item.node;
    match (item.kind, item.is_reply) {
        (Kind::Group, true) => group(node),
        (Kind::Service, true) => service(node),
        (Kind::ScheduledAction, is_reply) => schedule(node, is_reply),
        // The CLI and boto3 encode this one themselves.
        (Kind::LaunchConfiguration, false) => each(node, "user_data", &mut |script| {
            script.value = Value::text(BASE64_STANDARD.encode(script.as_str().unwrap_or_default()));
        }),
        _ => {}
    }
    (!is_left_out).then_some(item)
}

fn is_deleting(status: &str) -> bool {
    matches!(status, "Delete in progress" | "PendingDelete")
}

fn group(node: &mut Node) {
    remove(node, "instances");
    each(node, "suspended_processes", &mut |process| {
        *process = process.field("process_name").unwrap_or(process).clone();
    });
    if !text(node, "warm_pool_configuration.status").is_some_and(is_deleting) {
        rename(node, "warm_pool_configuration", "WarmPool");
    }
    if text(node, "instance_lifecycle_policy.retention_triggers.terminate_hook_abandon") != Some("retain") {
        remove(node, "instance_lifecycle_policy");
    }
    each(node, "mixed_instances_policy.instances_distribution", &mut |distribution| {
        if text(distribution, "spot_allocation_strategy").is_some_and(|strategy| strategy != "lowest-price") {
            remove(distribution, "spot_instance_pools");
        }
    });
}

fn service(node: &mut Node) {
    rename(node, "cluster_arn", "cluster");
    ["deployments", "events"].into_iter().for_each(|field| remove(node, field));
    // ECS reports how many tasks a daemon has, and takes no such number.
    if text(node, "scheduling_strategy") == Some("DAEMON") {
        remove(node, "desired_count");
    }
}

fn schedule(node: &mut Node, is_reply: bool) {
    // Auto Scaling reports the next run of a recurring action as its start.
    if is_reply && node.entry("recurrence").is_some() {
        remove(node, "start_time");
    }
    // Version 1 of the CLI prints some times as Unix time.
    for field in ["start_time", "end_time"] {
        let seconds = text(node, field).and_then(|time| time.parse::<f64>().ok());
        if let Some(time) = seconds.and_then(|seconds| Timestamp::from_second(seconds as i64).ok()) {
            set(node, field, Value::text(time.to_string()));
        }
    }
}
