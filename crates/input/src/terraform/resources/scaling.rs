//! Scaling policies, schedules and alarms.

use super::fields::Fields;
use super::links::Links;
use super::{map, zero};
use crate::document::{Entry, Node, Value};
use crate::stack::Kind;

pub fn group_policy(policy: &mut Fields) {
    policy.rename("name", "policy_name");
    policy.rename("step_adjustment", "step_adjustments");
    policy.unset_if("cooldown", "0");
    if policy.text("policy_type").is_some_and(|kind| kind != "SimpleScaling") {
        policy.unset_if("scaling_adjustment", "0");
    }
    policy.within("target_tracking_configuration.customized_metric_specification", &mut |metric| {
        metric.rename("metric_dimension", "dimensions");
    });
}

/// A size that is left out is zero, and only -1 leaves the group's own as it is.
pub fn group_schedule(schedule: &mut Fields) {
    for size in ["min_size", "max_size", "desired_capacity"] {
        schedule.default(size, zero());
        schedule.unset_if(size, "-1");
    }
}

pub fn service_policy(policy: &mut Fields) {
    policy.rename("name", "policy_name");
    policy.default("policy_type", Value::text("StepScaling"));
    policy.within("step_scaling_policy_configuration", &mut |steps| {
        steps.rename("step_adjustment", "step_adjustments");
        steps.default("cooldown", zero());
    });
    // AWS's default is 300 seconds, but the provider always sends both.
    policy.within("target_tracking_scaling_policy_configuration", &mut |tracking| {
        tracking.default("scale_in_cooldown", zero());
        tracking.default("scale_out_cooldown", zero());
    });
}

pub fn service_schedule(schedule: &mut Fields) {
    schedule.rename("name", "scheduled_action_name");
    schedule.take("resource_id");
}

pub fn alarm(alarm: &mut Fields, links: &Links) {
    for actions in ["alarm_actions", "ok_actions", "insufficient_data_actions"] {
        links.follow(alarm, actions, Kind::GroupPolicy);
        links.follow(alarm, actions, Kind::ServicePolicy);
    }
    dimensions(alarm, links);
    alarm.within("metric_query", &mut |query| {
        // Unlike AWS, the provider returns no query's data unless it is told to.
        query.default("return_data", Value::Plain("false".into()));
        query.within("metric", &mut |metric| {
            dimensions(metric, links);
            metric.nest("metric", &["metric_name", "namespace", "dimensions"].map(|key| (key, key)));
        });
        query.rename("metric", "metric_stat");
    });
    alarm.rename("metric_query", "metrics");
}

fn dimensions(metric: &mut Fields, links: &Links) {
    metric.within("dimensions", &mut |named| {
        links.follow(named, "AutoScalingGroupName", Kind::Group);
        links.follow(named, "CapacityProviderName", Kind::Provider);
        links.follow(named, "ClusterName", Kind::Cluster);
    });
    metric.change("dimensions", pairs);
}

/// From a map to a list of names and values.
fn pairs(dimensions: &Node) -> Value {
    let pair = |Entry { key, position, node }: &Entry| {
        map(position, [("name", node.with(Value::Text(key.clone()))), ("value", node.clone())])
    };
    match &dimensions.value {
        Value::Map(entries) => Value::List(entries.iter().map(pair).collect()),
        other => other.clone(),
    }
}
