//! What it means when a plan does not know an argument.

use crate::stack::Kind;

/// Arguments that the provider fills in when they are not set. A plan has them as unknown in either case.
const FILLED_IN: &str = "arn arn_without_revision availability_zone_distribution availability_zone_rebalancing \
    availability_zones capacity_option_type capacity_reservation_preference capacity_reservation_specification cluster \
    default_cooldown default_result deployment_configuration desired_capacity driver ebs_block_device end_time id \
    instance_warmup_period instances_distribution iops launch_template launch_template_name launch_type managed_draining \
    managed_scaling managed_termination_protection maximum_scaling_step_size metric_aggregation_type \
    minimum_scaling_step_size mixed_instances_policy name network_mode on_demand_allocation_strategy \
    on_demand_base_capacity on_demand_percentage_above_base_capacity recurrence root_block_device \
    spot_allocation_strategy spot_instance_pools start_time status strategy suspended_state tags_all target_capacity \
    throughput time_zone version volume_size volume_type vpc_zone_identifier";

pub fn is_filled_in(type_name: &str, key: &str) -> bool {
    FILLED_IN.split(' ').any(|other| other == key)
        || type_name == "aws_autoscaling_schedule" && matches!(key, "min_size" | "max_size")
}

/// An argument that refers to other resources.
#[derive(Clone, Copy)]
pub struct Link {
    pub kinds: &'static [Kind],
    /// What a message calls its target.
    pub noun: &'static str,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// One resource, without which no result would be worth having.
    Essential,
    /// One resource, for which a stated default will do.
    Helpful,
    Several,
}

/// `parent` is the block that has `key`, or the resource's type.
pub fn link(parent: &str, key: &str) -> Option<Link> {
    use Need::{Essential, Helpful, Several};
    let (kinds, noun, need): (&[Kind], _, _) = match (parent, key) {
        (_, "auto_scaling_group_arn" | "autoscaling_group_name" | "AutoScalingGroupName") => {
            (&[Kind::Group], "group", Essential)
        }
        ("launch_template", "id" | "name") | (_, "launch_template_id" | "launch_template_name") => {
            (&[Kind::LaunchTemplate], "launch template", Essential)
        }
        (_, "launch_configuration") => (&[Kind::LaunchConfiguration], "launch configuration", Essential),
        (_, "cluster" | "cluster_name" | "ClusterName") => (&[Kind::Cluster], "cluster", Essential),
        (_, "capacity_provider" | "CapacityProviderName") => (&[Kind::Provider], "capacity provider", Essential),
        (_, "capacity_providers") => (&[Kind::Provider], "capacity providers", Several),
        (_, "task_definition") => (&[Kind::TaskDefinition], "task definition", Essential),
        ("aws_appautoscaling_target", "resource_id") => (&[Kind::Service], "service", Essential),
        (_, "resource_id") => (&[Kind::ScalableTarget, Kind::Service], "service", Essential),
        (_, "target_group_arn") => (&[Kind::TargetGroup], "target group", Helpful),
        (_, "subnets" | "vpc_zone_identifier") => (&[Kind::Subnet], "subnets", Several),
        (_, "alarm_actions" | "ok_actions" | "insufficient_data_actions") => {
            (&[Kind::GroupPolicy, Kind::ServicePolicy], "actions", Several)
        }
        _ => return None,
    };
    Some(Link { kinds, noun, need })
}
