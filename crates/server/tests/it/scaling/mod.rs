//! Metrics, alarms, scaling policies and scheduled actions.

mod alarms;
mod groups;
mod metrics;
mod services;

use plimsoll_model::Seconds;
use plimsoll_server::api::fit::overlay;
use plimsoll_server::api::is_foreign;
use plimsoll_wire::Service;
use serde_json::{Value, json};

use crate::aws::Aws;

/// 2026-01-05T00:00:00Z, when every account begins.
const START: i64 = 1_767_571_200;
const DAY: i64 = 86_400;

fn with(mut base: Value, changes: Value) -> Value {
    overlay(&mut base, changes);
    base
}

/// One member of each item of a list.
fn column(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

fn minutes(aws: &mut Aws, count: u64) {
    aws.wait(Seconds::minutes(count));
}

#[track_caller]
fn refusal(aws: &mut Aws, action: &str, input: Value) -> String {
    aws.try_call(action, input).expect_err(action).code.to_string()
}

fn is_forwarded(aws: &Aws, action: &str, input: Value) -> bool {
    let (service, name) = action.split_once(':').unwrap();
    is_foreign(&aws.0, Service::named(service).unwrap().operation(name).unwrap(), &input)
}

/// The items of each page.
fn pages(aws: &mut Aws, action: &str, mut input: Value, member: &str) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let mut reply = aws.call(action, input.clone());
        pages.push(reply[member].take());
        input["NextToken"] = reply["NextToken"].take();
        if input["NextToken"].is_null() {
            return pages;
        }
    }
}

/// The cluster `default`, whose provider `hosts` manages an empty group of the same name.
fn managed() -> Aws {
    let mut aws = Aws::new();
    let group = aws.group("hosts", json!({"NewInstancesProtectedFromScaleIn": true}));
    let settings = json!({
        "autoScalingGroupArn": group,
        "managedScaling": {"status": "ENABLED"},
        "managedTerminationProtection": "ENABLED",
    });
    aws.call("ecs:CreateCapacityProvider", json!({"name": "hosts", "autoScalingGroupProvider": settings}));
    aws.call("ecs:CreateCluster", json!({"clusterName": "default", "capacityProviders": ["hosts"]}));
    aws
}

/// Tasks of which an m5.large holds one.
fn run_tasks(aws: &mut Aws, count: u32) {
    let container = json!({"name": "job", "image": "job", "cpu": 1536, "memory": 512});
    aws.call("ecs:RegisterTaskDefinition", json!({"family": "job", "containerDefinitions": [container]}));
    let strategy = json!([{"capacityProvider": "hosts", "weight": 1}]);
    aws.call("ecs:RunTask", json!({"taskDefinition": "job", "count": count, "capacityProviderStrategy": strategy}));
}

fn detach(aws: &mut Aws) {
    let request = json!({"cluster": "default", "capacityProviders": [], "defaultCapacityProviderStrategy": []});
    aws.call("ecs:PutClusterCapacityProviders", request);
}

fn reservation() -> Value {
    json!({
        "Namespace": "AWS/ECS/ManagedScaling",
        "MetricName": "CapacityProviderReservation",
        "Dimensions": [{"Name": "ClusterName", "Value": "default"}, {"Name": "CapacityProviderName", "Value": "hosts"}],
    })
}

/// An alarm that goes off after one minute of a queue deeper than 10.
fn deep_queue(name: &str) -> Value {
    json!({
        "AlarmName": name, "Namespace": "Jobs", "MetricName": "Depth", "Statistic": "Maximum", "Period": 60,
        "EvaluationPeriods": 1, "Threshold": 10.0, "ComparisonOperator": "GreaterThanThreshold",
    })
}
