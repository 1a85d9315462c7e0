//! The resource types that bear on capacity.

use plimsoll_model::Diagnostic;

use super::Block;
use crate::document::Node;
use crate::stack::Kind;

/// What a resource type is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Whole(Kind),
    /// A part of a group.
    GroupTag,
    /// A part of a scalable target.
    ServiceSchedule,
    /// It may hold or use capacity. The phrase says what leaving it out means.
    NotModelled(&'static str),
    /// An EventBridge target or schedule, which may start tasks.
    Trigger,
}

pub fn role(type_name: &str) -> Option<Role> {
    use Role::{GroupTag, NotModelled, ServiceSchedule, Trigger, Whole};
    Some(match type_name.strip_prefix("aws_")? {
        "appautoscaling_policy" => Whole(Kind::ServicePolicy),
        "appautoscaling_scheduled_action" => ServiceSchedule,
        "appautoscaling_target" => Whole(Kind::ScalableTarget),
        "autoscaling_group" => Whole(Kind::Group),
        "autoscaling_group_tag" => GroupTag,
        "autoscaling_lifecycle_hook" => Whole(Kind::LifecycleHook),
        "autoscaling_policy" => Whole(Kind::GroupPolicy),
        "autoscaling_schedule" => Whole(Kind::ScheduledAction),
        "cloudwatch_event_target" | "scheduler_schedule" => Trigger,
        "cloudwatch_metric_alarm" => Whole(Kind::Alarm),
        "ec2_capacity_reservation" => {
            NotModelled("a capacity reservation, which counts only under a scenario's `capacity_reservations`")
        }
        "ec2_fleet" => NotModelled("an EC2 Fleet, whose instances are left out"),
        "ecs_account_setting_default" => Whole(Kind::Trunking),
        "ecs_capacity_provider" => Whole(Kind::Provider),
        "ecs_cluster" => Whole(Kind::Cluster),
        "ecs_cluster_capacity_providers" => Whole(Kind::Association),
        "ecs_service" => Whole(Kind::Service),
        "ecs_task_definition" => Whole(Kind::TaskDefinition),
        "ecs_task_set" => NotModelled("a task set, whose tasks are left out"),
        "instance" | "spot_instance_request" => NotModelled("an instance outside any group, which is left out"),
        "launch_configuration" => Whole(Kind::LaunchConfiguration),
        "launch_template" => Whole(Kind::LaunchTemplate),
        "lb_target_group" | "alb_target_group" => Whole(Kind::TargetGroup),
        "spot_fleet_request" => NotModelled("a Spot Fleet, whose instances are left out"),
        "subnet" | "default_subnet" => Whole(Kind::Subnet),
        _ => return None,
    })
}

/// Whether [`resources`](super::resources) needs the managed resources of this type.
pub fn bears_on_capacity(type_name: &str) -> bool {
    role(type_name).is_some()
}

/// The argument that names a resource. `None` where its address does.
pub fn name_argument(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Trunking | Kind::Subnet | Kind::TargetGroup | Kind::WarmPool | Kind::Association => None,
        Kind::ScalableTarget => None,
        Kind::Alarm => Some("alarm_name"),
        Kind::ScheduledAction => Some("scheduled_action_name"),
        Kind::TaskDefinition => Some("family"),
        _ => Some("name"),
    }
}

/// What there is to say about a resource that is not read.
pub fn remark(Block { address, type_name, attributes, .. }: &Block) -> Option<Diagnostic> {
    let has = |block: &Node, key| block.get(key).is_some_and(|inner| !inner.items().is_empty());
    let targets = attributes.get("target").map_or(&[][..], Node::items);
    let remark = match role(type_name)? {
        Role::NotModelled(what) => Diagnostic::warning(format!("`{address}` is {what}")),
        Role::Trigger if has(attributes, "ecs_target") || targets.iter().any(|to| has(to, "ecs_parameters")) => {
            Diagnostic::warning(format!("`{address}` starts ECS tasks, which are left out"))
                .help("add them to a scenario's `workload`")
        }
        _ => return None,
    };
    Some(remark.at(&attributes.position))
}
