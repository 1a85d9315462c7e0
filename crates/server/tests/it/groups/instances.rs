use plimsoll_model::Seconds;
use serde_json::json;

use super::{Hosts, column};

#[test]
fn a_group_scales_in_when_protection_is_lifted() {
    let mut hosts = Hosts::new(json!({"DesiredCapacity": 2, "NewInstancesProtectedFromScaleIn": true}));
    hosts.call("UpdateAutoScalingGroup", json!({"MinSize": 0, "MaxSize": 0, "DesiredCapacity": 0}));
    hosts.wait(10);
    assert_eq!(hosts.call("DescribeScalingActivities", json!({}))["Activities"][0]["StatusCode"], "Cancelled");
    let ids = hosts.ids();
    assert_eq!(ids.len(), 2);
    hosts.call("SetInstanceProtection", json!({"InstanceIds": ids, "ProtectedFromScaleIn": false}));
    hosts.call("DeleteAutoScalingGroup", json!({}));
}

#[test]
fn the_instances_of_all_groups_come_in_pages() {
    let mut hosts = Hosts::of(2);
    hosts.0.group("another", json!({"DesiredCapacity": 3}));
    hosts.wait(5);
    let owners = hosts.paged("DescribeAutoScalingInstances", "AutoScalingInstances", "/AutoScalingGroupName");
    assert_eq!(owners, ["hosts", "hosts", "another", "another", "another"]);
    let ids = json!({"InstanceIds": [hosts.ids()[1], "i-none"]});
    let found = hosts.call("DescribeAutoScalingInstances", ids);
    assert_eq!(column(&found["AutoScalingInstances"], "/HealthStatus"), ["HEALTHY"]);
    assert!(hosts.refusal("DescribeAutoScalingInstances", json!({"NextToken": "x"})).starts_with("InvalidNextToken"));
}

#[test]
fn unhealthy_instances_go_one_at_a_time_once_their_grace_has_passed() {
    let mut hosts = Hosts::new(json!({"DesiredCapacity": 3, "HealthCheckGracePeriod": 900}));
    let old = hosts.ids();
    let mark = |id| json!({"InstanceId": id, "HealthStatus": "Unhealthy"});
    hosts.call("SetInstanceHealth", mark(&old[0]));
    assert_eq!(hosts.instances("/HealthStatus"), ["Healthy"; 3]);
    hosts.wait(10);
    old[..2].iter().for_each(|id| _ = hosts.call("SetInstanceHealth", mark(id)));
    assert_eq!(hosts.instances("/HealthStatus"), ["Unhealthy", "Healthy", "Healthy"]);
    hosts.wait(10);
    assert_eq!((&hosts.ids()[0], hosts.ids().len()), (&old[2], 3));
}

#[test]
fn a_termination_lowers_the_desired_capacity_only_down_to_the_minimum() {
    let mut hosts = Hosts::new(json!({"MinSize": 1, "DesiredCapacity": 3}));
    let (ids, terminate) = (hosts.ids(), "TerminateInstanceInAutoScalingGroup");
    let all = json!({"InstanceIds": ids, "ShouldDecrementDesiredCapacity": true});
    assert!(hosts.refusal(terminate, all).contains("min size"));
    let reply = hosts.call(terminate, json!({"InstanceId": ids[0], "ShouldDecrementDesiredCapacity": true}));
    assert_eq!(reply["Activity"]["Description"], format!("Terminating EC2 instance: {}", ids[0].as_str().unwrap()));
    let reply = hosts.call(terminate, json!({"InstanceIds": ids[1..], "ShouldDecrementDesiredCapacity": false}));
    assert_eq!(column(&reply["Activities"], "/StatusCode"), ["Successful"; 2]);
    hosts.wait(5);
    assert_eq!(hosts.instances("/LifecycleState"), ["InService"; 2]);
}

#[test]
fn a_hook_holds_an_instance_until_it_is_answered() {
    let hook = json!({"LifecycleHookName": "drain", "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING", "NotificationMetadata": "note"});
    let mut hosts = Hosts::new(json!({"DesiredCapacity": 1, "LifecycleHookSpecificationList": [hook]}));
    hosts.call("PutLifecycleHook", json!({"LifecycleHookName": "drain", "HeartbeatTimeout": 300}));
    let hook = hosts.call("DescribeLifecycleHooks", json!({}))["LifecycleHooks"][0].take();
    let found = ["NotificationMetadata", "GlobalTimeout", "DefaultResult"].map(|member| &hook[member]);
    assert_eq!(json!(found), json!(["note", 30_000, "ABANDON"]));

    let id = hosts.ids().remove(0);
    let ending = json!({"InstanceId": id, "ShouldDecrementDesiredCapacity": true});
    assert_eq!(
        hosts.call("TerminateInstanceInAutoScalingGroup", ending)["Activity"]["StatusCode"],
        "MidLifecycleAction"
    );
    let action = json!({"LifecycleHookName": "drain", "InstanceId": id, "LifecycleActionResult": "CONTINUE"});
    hosts.call("RecordLifecycleActionHeartbeat", action.clone());
    assert_eq!(hosts.instances("/LifecycleState"), ["Terminating:Wait"]);
    hosts.call("CompleteLifecycleAction", action.clone());
    assert_eq!(hosts.paged("DescribeScalingActivities", "Activities", "/StatusCode"), ["Successful"; 2]);
    assert!(hosts.refusal("CompleteLifecycleAction", action).contains("No active Lifecycle Action"));
    hosts.call("DeleteLifecycleHook", json!({"LifecycleHookName": "drain"}));
    assert_eq!(hosts.call("DescribeLifecycleHooks", json!({}))["LifecycleHooks"], json!([]));
}

#[test]
fn a_warm_pool_is_listed_apart_and_deleted_by_force() {
    let mut hosts = Hosts::of(1);
    hosts.call("PutWarmPool", json!({"MaxGroupPreparedCapacity": 4}));
    hosts.call("PutWarmPool", json!({"MinSize": 1}));
    hosts.wait(10);
    assert_eq!(hosts.paged("DescribeWarmPool", "Instances", "/LifecycleState"), ["Warmed:Stopped"; 3]);
    let expected = json!({"MaxGroupPreparedCapacity": 4, "MinSize": 1, "PoolState": "Stopped"});
    assert_eq!((hosts.group()["WarmPoolConfiguration"].take(), hosts.ids().len()), (expected, 1));
    assert!(hosts.refusal("DeleteWarmPool", json!({})).starts_with("ResourceInUse"));
    hosts.call("DeleteWarmPool", json!({"ForceDelete": true}));
    assert_eq!(hosts.0.0.cloud.live_instances().len(), 1);
    assert!(hosts.call("DescribeWarmPool", json!({}))["WarmPoolConfiguration"].is_null());
}

#[test]
fn a_client_token_launches_once_in_eight_hours() {
    let mut hosts = Hosts::new(json!({"AvailabilityZones": ["us-east-1a", "us-east-1b"]}));
    let request = |units| json!({"RequestedCapacity": units, "ClientToken": "t", "AvailabilityZones": ["us-east-1b"]});
    assert!(hosts.refusal("LaunchInstances", json!({"RequestedCapacity": 1, "ClientToken": "t"})).contains("Zone"));
    assert!(hosts.refusal("LaunchInstances", request(11)).contains("maximum size"));
    hosts.call("SuspendProcesses", json!({"ScalingProcesses": ["AZRebalance"]}));
    let reply = hosts.call("LaunchInstances", request(2));
    assert_eq!(reply["Instances"][0]["InstanceIds"], json!(hosts.ids()));
    assert_eq!(hosts.call("LaunchInstances", request(2)), reply);
    assert_eq!(hosts.instances("/AvailabilityZone"), ["us-east-1b"; 2]);
    assert!(hosts.refusal("LaunchInstances", request(3)).starts_with("IdempotentParameterMismatch"));
    hosts.wait(8 * 60);
    hosts.call("LaunchInstances", request(3));
    assert_eq!(hosts.group()["DesiredCapacity"], 5);
}

#[test]
fn a_launch_without_capacity_names_the_pool_and_is_retried_only_on_request() {
    let mut hosts = Hosts::of(0);
    hosts.run_out_of_capacity(Seconds::MINUTE * 5);
    let reply = hosts.call("LaunchInstances", json!({"RequestedCapacity": 2, "ClientToken": "a"}));
    let found = ["ErrorCode", "InstanceType", "AvailabilityZone"].map(|member| &reply["Errors"][0][member]);
    assert_eq!(found, ["InsufficientInstanceCapacity", "m5.large", "us-east-1a"]);
    assert_eq!(hosts.group()["DesiredCapacity"], 0);
    let retried =
        json!({"RequestedCapacity": 2, "ClientToken": "b", "RetryStrategy": "retry-with-group-configuration"});
    hosts.call("LaunchInstances", retried);
    hosts.wait(15);
    assert_eq!(hosts.instances("/LifecycleState"), ["InService"; 2]);
}
