//! ECS's task definitions, services, tasks and container instances.

mod container_instances;
mod definitions;
mod services;
mod tasks;

use plimsoll_model::Seconds;
use plimsoll_server::api::fit::overlay;
use serde_json::{Value, json};

use crate::aws::Aws;

const ARN: &str = "arn:aws:ecs:us-east-1:123456789012";
/// Long enough for instances to register, and for tasks to start and turn healthy or to stop.
const SETTLING: Seconds = Seconds::minutes(10);

/// The cluster `default` with this many m5.large, and a family `web` that takes a quarter of one's CPU.
fn cluster_of(size: u32) -> Aws {
    let mut aws = Aws::new();
    aws.call("ecs:CreateCluster", json!({}));
    aws.group("hosts", json!({"DesiredCapacity": size}));
    register(&mut aws, "web");
    aws.wait(SETTLING);
    aws
}

fn register(aws: &mut Aws, family: &str) -> Value {
    let container = json!({"name": "app", "image": "nginx", "cpu": 512, "memory": 256});
    aws.call("ecs:RegisterTaskDefinition", json!({"family": family, "containerDefinitions": [container]}))
}

fn with(mut request: Value, changes: Value) -> Value {
    overlay(&mut request, changes);
    request
}

fn run(aws: &mut Aws, changes: Value) -> Value {
    aws.call("ecs:RunTask", with(json!({"taskDefinition": "web"}), changes))
}

fn serve(aws: &mut Aws, changes: Value) -> Value {
    let request = with(json!({"serviceName": "web", "taskDefinition": "web", "desiredCount": 2}), changes);
    aws.call("ecs:CreateService", request)["service"].take()
}

fn task_arns(aws: &mut Aws, filters: Value) -> Vec<Value> {
    items(aws.call("ecs:ListTasks", filters)["taskArns"].take())
}

fn task(aws: &mut Aws, arn: &Value) -> Value {
    aws.call("ecs:DescribeTasks", json!({"tasks": [arn], "include": ["TAGS"]}))["tasks"][0].take()
}

fn items(list: Value) -> Vec<Value> {
    serde_json::from_value(list).expect("it is a list")
}

/// Every item of a listing, read two at a time.
fn all_pages(aws: &mut Aws, action: &str, member: &str, filters: Value) -> Vec<Value> {
    let (mut request, mut all) = (with(filters, json!({"maxResults": 2})), Vec::new());
    loop {
        let mut page = aws.call(action, request.clone());
        all.extend(items(page[member].take()));
        let Some(token) = page.get("nextToken") else { return all };
        request["nextToken"] = token.clone();
    }
}

#[track_caller]
fn refusal(aws: &mut Aws, action: &str, request: Value) -> String {
    aws.try_call(action, request).expect_err(action).code.into_owned()
}

/// `value` has at least the members of `wanted`.
#[track_caller]
fn assert_has(value: &Value, wanted: Value) {
    assert_eq!(with(value.clone(), wanted), *value);
}
