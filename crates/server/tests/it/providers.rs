//! Capacity providers of both kinds, through their whole life.

use plimsoll_cloud::{Cloud, Settings};
use plimsoll_model::Seconds;
use plimsoll_server::Account;
use plimsoll_server::api::fit::overlay;
use serde_json::{Value, json};

use crate::aws::Aws;

const CREATE: &str = "ecs:CreateCapacityProvider";
const UPDATE: &str = "ecs:UpdateCapacityProvider";
const DELETE: &str = "ecs:DeleteCapacityProvider";
const DESCRIBE: &str = "ecs:DescribeCapacityProviders";
const PUT: &str = "ecs:PutClusterCapacityProviders";
const ROLE: &str = "arn:aws:iam::123456789012:role/infrastructure";
const INVALID: &str = "InvalidParameterException";
const CLIENT: &str = "ClientException";
const READY: Seconds = Seconds::minutes(5);

/// The code of a call that is refused, which must have changed nothing.
#[track_caller]
pub fn refusal(aws: &mut Aws, action: &str, input: Value) -> String {
    let before = serde_json::to_value(aws.0.cloud.save()).expect("the state is JSON");
    aws.0.records.take_changed().for_each(drop);
    let fault = aws.try_call(action, input).expect_err(action);
    assert_eq!(aws.0.records.take_changed().count(), 0);
    assert!(serde_json::to_value(aws.0.cloud.save()).is_ok_and(|after| after == before));
    fault.code.to_string()
}

/// The provider `hosts` with managed scaling, and the cluster `default` that uses it.
pub fn with_group() -> Aws {
    let mut aws = Aws::new();
    add_group(&mut aws);
    aws
}

fn add_group(aws: &mut Aws) {
    let block = json!({"autoScalingGroupArn": aws.group("hosts", json!({})), "managedScaling": {"status": "ENABLED"}});
    aws.call(CREATE, json!({"name": "hosts", "autoScalingGroupProvider": block}));
    aws.call("ecs:CreateCluster", json!({}));
    aws.call(PUT, attaching(&["hosts"]));
}

pub fn attaching(providers: &[&str]) -> Value {
    let strategy = Vec::from_iter(providers.first().map(|name| json!({"capacityProvider": name, "weight": 1})));
    json!({"cluster": "default", "capacityProviders": providers, "defaultCapacityProviderStrategy": strategy})
}

pub fn define(aws: &mut Aws) -> Value {
    let containers = json!([{"name": "app", "image": "app", "cpu": 1536, "memory": 1024}]);
    let request = json!({"family": "app", "networkMode": "host", "containerDefinitions": containers});
    aws.call("ecs:RegisterTaskDefinition", request)["taskDefinition"]["taskDefinitionArn"].take()
}

fn on_hosts() -> Value {
    json!({"taskDefinition": "app", "capacityProviderStrategy": [{"capacityProvider": "hosts", "weight": 1}]})
}

/// Returns the task's ARN.
pub fn run(aws: &mut Aws) -> Value {
    define(aws);
    aws.call("ecs:RunTask", on_hosts())["tasks"][0]["taskArn"].take()
}

fn only(kind: &str) -> Value {
    json!({"vCpuCount": {"min": 2}, "memoryMiB": {"min": 1024}, "allowedInstanceTypes": [kind]})
}

/// The request for a Managed Instances provider `hosts`, in the cluster `default`, which this creates.
fn managed(aws: &mut Aws, changes: Value) -> Value {
    aws.call("ecs:CreateCluster", json!({}));
    let subnet = aws.call("ec2:DescribeSubnets", json!({}))["Subnets"][0]["SubnetId"].take();
    let template = json!({
        "ec2InstanceProfileArn": "arn:aws:iam::123456789012:instance-profile/hosts",
        "networkConfiguration": {"subnets": [subnet]},
        "instanceRequirements": only("m6a.large"),
    });
    let mut block = json!({"infrastructureRoleArn": ROLE, "instanceLaunchTemplate": template});
    overlay(&mut block, changes);
    json!({"name": "hosts", "cluster": "default", "managedInstancesProvider": block})
}

fn with_managed(changes: Value) -> Aws {
    let mut aws = Aws::new();
    let request = managed(&mut aws, changes);
    aws.call(CREATE, request);
    aws
}

fn managed_update(changes: Value) -> Value {
    let mut block = json!({"infrastructureRoleArn": ROLE, "instanceLaunchTemplate": {}});
    overlay(&mut block, changes);
    json!({"name": "hosts", "cluster": "default", "managedInstancesProvider": block})
}

fn target(percent: i64) -> Value {
    json!({"name": "hosts", "autoScalingGroupProvider": {"managedScaling": {"targetCapacity": percent}}})
}

fn described(aws: &mut Aws) -> Value {
    aws.call(DESCRIBE, json!({"capacityProviders": ["hosts"], "include": ["TAGS"]}))["capacityProviders"][0].take()
}

fn statuses(provider: &Value) -> [&str; 2] {
    ["status", "updateStatus"].map(|member| provider[member].as_str().unwrap_or_default())
}

fn live_types(aws: &Aws) -> Vec<&str> {
    aws.0.cloud.live_instances().map(|(_, instance)| instance.instance_type.as_str()).collect()
}

/// Every change takes a minute.
fn slow() -> Aws {
    let mut settings = Settings::default();
    settings.assumptions.ecs.provider_change = Seconds::MINUTE;
    settings.assumptions.ecs.attachment_change = Seconds::MINUTE;
    settings.assumptions.managed_instances.provider_creation = Seconds::MINUTE;
    Aws(Account::new(Cloud::new(Aws::new().0.cloud.catalog().clone(), settings), Default::default()))
}

pub fn restart(aws: &mut Aws) {
    let stored = serde_json::to_string(&aws.0.cloud.save()).expect("the state is JSON");
    let state = serde_json::from_str(&stored).expect("the state can be read back");
    aws.0.cloud = Cloud::restore(aws.0.cloud.catalog().clone(), state);
}

#[test]
fn a_provider_with_a_group_is_active_at_once_with_the_documented_defaults() {
    let mut aws = Aws::new();
    let group = aws.group("hosts", json!({}));
    let request = json!({"name": "hosts", "autoScalingGroupProvider": {"autoScalingGroupArn": "hosts"}});
    let expected = json!({
        "capacityProviderArn": "arn:aws:ecs:us-east-1:123456789012:capacity-provider/hosts",
        "name": "hosts", "status": "ACTIVE", "type": "EC2_AUTOSCALING", "tags": [],
        "autoScalingGroupProvider": {
            "autoScalingGroupArn": group, "managedTerminationProtection": "DISABLED", "managedDraining": "ENABLED",
            "managedScaling": {
                "status": "DISABLED", "targetCapacity": 100, "instanceWarmupPeriod": 300,
                "minimumScalingStepSize": 1, "maximumScalingStepSize": 10000,
            },
        },
    });
    assert_eq!(aws.call(CREATE, request)["capacityProvider"], expected);
    assert_eq!(described(&mut aws), expected);
}

#[test]
fn a_provider_with_a_group_is_refused_as_on_aws() {
    let mut aws = with_group();
    aws.group("free", json!({}));
    let block = |block| json!({"autoScalingGroupProvider": block});
    for (changes, code) in [
        (json!({"name": "FARGATE"}), CLIENT),
        (json!({"name": "ECS-hosts"}), CLIENT),
        (json!({"name": "a b"}), CLIENT),
        (json!({"name": ""}), CLIENT),
        (json!({"name": "hosts"}), CLIENT),
        (json!({"cluster": "default"}), INVALID),
        (json!({"autoScalingGroupProvider": null}), INVALID),
        (json!({"tags": [{"key": "AWS:mine"}]}), INVALID),
        (block(json!({"autoScalingGroupArn": "hosts"})), CLIENT),
        (block(json!({"autoScalingGroupArn": "absent"})), CLIENT),
        (block(json!({"autoScalingGroupArn": "arn:free"})), INVALID),
        (block(json!({"managedScaling": {"targetCapacity": 101}})), INVALID),
        (block(json!({"managedScaling": {"instanceWarmupPeriod": -1}})), INVALID),
        (block(json!({"managedTerminationProtection": "ENABLED"})), INVALID),
    ] {
        let mut request = json!({"name": "new", "autoScalingGroupProvider": {"autoScalingGroupArn": "free"}});
        overlay(&mut request, changes.clone());
        assert_eq!(refusal(&mut aws, CREATE, request), code, "{changes}");
    }
}

#[test]
fn an_update_is_answered_with_the_old_values_and_keeps_what_it_leaves_out() {
    let mut aws = with_group();
    let reply = aws.call(UPDATE, target(80))["capacityProvider"].take();
    assert_eq!(statuses(&reply), ["ACTIVE", "UPDATE_IN_PROGRESS"]);
    assert_eq!(reply["autoScalingGroupProvider"]["managedScaling"]["targetCapacity"], 100);

    let provider = described(&mut aws);
    assert_eq!(statuses(&provider), ["ACTIVE", "UPDATE_COMPLETE"]);
    let scaling = &provider["autoScalingGroupProvider"]["managedScaling"];
    assert_eq!((&scaling["targetCapacity"], &scaling["status"]), (&json!(80), &json!("ENABLED")));
    assert_eq!(refusal(&mut aws, UPDATE, target(0)), INVALID);
    assert_eq!(refusal(&mut aws, UPDATE, json!({"name": "hosts"})), INVALID);
    assert_eq!(refusal(&mut aws, UPDATE, managed_update(json!({}))), CLIENT);
}

#[test]
fn changing_only_tags_leaves_the_update_status_alone() {
    let mut aws = with_group();
    let (arn, tags) = (described(&mut aws)["capacityProviderArn"].take(), json!([{"key": "team", "value": "blue"}]));
    aws.call("ecs:TagResource", json!({"resourceArn": arn, "tags": tags}));
    let provider = described(&mut aws);
    assert_eq!((statuses(&provider), &provider["tags"]), (["ACTIVE", ""], &tags));
    assert_eq!(aws.call(DESCRIBE, json!({"capacityProviders": [arn]}))["capacityProviders"][0]["tags"], json!([]));
}

#[test]
fn deleting_an_attached_provider_succeeds_as_a_call_and_fails_as_a_deletion() {
    let mut aws = with_group();
    let reply = aws.call(DELETE, json!({"capacityProvider": "hosts"}))["capacityProvider"].take();
    assert_eq!(statuses(&reply), ["ACTIVE", "DELETE_FAILED"]);
    assert!(reply["updateStatusReason"].as_str().unwrap().contains("cluster: default"));
    assert_eq!(described(&mut aws), reply);
    for name in ["FARGATE", "FARGATE_SPOT", "absent"] {
        assert_eq!(refusal(&mut aws, DELETE, json!({"capacityProvider": name})), CLIENT);
    }
}

#[test]
fn a_deleted_provider_leaves_its_group_alone_and_free_for_another() {
    let mut aws = with_group();
    let task = run(&mut aws);
    aws.wait(READY);
    assert_eq!(refusal(&mut aws, PUT, attaching(&[])), "ResourceInUseException");
    aws.call("ecs:StopTask", json!({"task": task}));
    aws.call(PUT, attaching(&[]));
    let reply = aws.call(DELETE, json!({"capacityProvider": "hosts"}));
    assert_eq!(statuses(&reply["capacityProvider"]), ["DEPROVISIONING", "DELETE_IN_PROGRESS"]);
    restart(&mut aws);
    assert_eq!(statuses(&described(&mut aws)), ["INACTIVE", "DELETE_COMPLETE"]);
    let hooks = aws.call("autoscaling:DescribeLifecycleHooks", json!({"AutoScalingGroupName": "hosts"}));
    assert_eq!(hooks["LifecycleHooks"], json!([]));

    aws.wait(Seconds::hours(2));
    assert_eq!(live_types(&aws).len(), 2);
    assert_eq!(aws.call(DESCRIBE, json!({"capacityProviders": ["hosts"]}))["failures"][0]["reason"], "MISSING");
    aws.call(CREATE, json!({"name": "hosts", "autoScalingGroupProvider": {"autoScalingGroupArn": "hosts"}}));
}

#[test]
fn providers_are_described_ten_at_a_time_and_by_cluster() {
    let mut aws = with_group();
    for name in (0..9).map(|number| format!("p{number}")) {
        let group = aws.group(&format!("group-{name}"), json!({}));
        aws.call(CREATE, json!({"name": name, "autoScalingGroupProvider": {"autoScalingGroupArn": group}}));
    }
    let names = |reply: &Value| -> Value {
        reply["capacityProviders"].as_array().unwrap().iter().map(|provider| provider["name"].clone()).collect()
    };
    let first = aws.call(DESCRIBE, json!({}));
    assert_eq!(names(&first), json!(["FARGATE", "FARGATE_SPOT", "hosts", "p0", "p1", "p2", "p3", "p4", "p5", "p6"]));
    let second = aws.call(DESCRIBE, json!({"nextToken": first["nextToken"]}));
    assert_eq!((names(&second), second.get("nextToken")), (json!(["p7", "p8"]), None));
    assert_eq!(refusal(&mut aws, DESCRIBE, json!({"maxResults": 11})), INVALID);

    aws.call(PUT, attaching(&["p3", "FARGATE"]));
    assert_eq!(names(&aws.call(DESCRIBE, json!({"cluster": "default"}))), json!(["FARGATE", "p3"]));
    assert_eq!(refusal(&mut aws, DESCRIBE, json!({"cluster": "absent"})), "ClusterNotFoundException");
}

#[test]
fn a_managed_instances_provider_returns_what_it_was_given() {
    let mut aws = Aws::new();
    let storage = json!({"storageSizeGiB": 40, "iops": 4000});
    let request = managed(&mut aws, json!({"instanceLaunchTemplate": {"storageConfiguration": storage}}));
    let reply = aws.call(CREATE, request.clone());
    assert_eq!(statuses(&reply["capacityProvider"]), ["PROVISIONING", "CREATE_IN_PROGRESS"]);

    let (provider, mut expected) = (described(&mut aws), request["managedInstancesProvider"].clone());
    expected["instanceLaunchTemplate"]["capacityOptionType"] = "ON_DEMAND".into();
    expected["instanceLaunchTemplate"]["instanceMetadataTagsPropagation"] = true.into();
    expected["autoRepairConfiguration"] = json!({"actionsStatus": "ENABLED"});
    assert_eq!((statuses(&provider), &provider["cluster"]), (["ACTIVE", "CREATE_COMPLETE"], &json!("default")));
    assert_eq!(provider["managedInstancesProvider"], expected);
}

#[test]
fn a_managed_instances_provider_is_refused_as_on_aws() {
    let mut aws = Aws::new();
    let template = |template| json!({"managedInstancesProvider": {"instanceLaunchTemplate": template}});
    let tags = Vec::from_iter((0..46).map(|key| json!({"key": key.to_string()})));
    for (changes, code) in [
        (json!({"cluster": null}), INVALID),
        (json!({"cluster": "absent"}), "ClusterNotFoundException"),
        (json!({"tags": tags}), INVALID),
        (json!({"managedInstancesProvider": {"infrastructureRoleArn": "role"}}), INVALID),
        (template(json!({"networkConfiguration": {"subnets": []}})), INVALID),
        (template(json!({"networkConfiguration": {"securityGroups": ["sg-1"]}})), INVALID),
        (template(json!({"instanceRequirements": only("t3.nano")})), CLIENT),
    ] {
        let mut request = managed(&mut aws, json!({}));
        overlay(&mut request, changes.clone());
        assert_eq!(refusal(&mut aws, CREATE, request), code, "{changes}");
    }
}

#[test]
fn new_launch_settings_reach_only_new_instances() {
    let mut aws = with_managed(json!({"instanceLaunchTemplate": {"instanceRequirements": {"vCpuCount": {"max": 2}}}}));
    run(&mut aws);
    aws.wait(Seconds(10));
    let requirements = |provider: &Value| {
        provider["managedInstancesProvider"]["instanceLaunchTemplate"]["instanceRequirements"].clone()
    };
    let before = requirements(&described(&mut aws));
    let change = managed_update(json!({"instanceLaunchTemplate": {"instanceRequirements": only("c6a.xlarge")}}));
    assert_eq!(requirements(&aws.call(UPDATE, change)["capacityProvider"]), before);
    assert_eq!(requirements(&described(&mut aws)), only("c6a.xlarge"));
    run(&mut aws);
    aws.wait(READY);
    assert_eq!(live_types(&aws), ["m6a.large", "c6a.xlarge"]);
}

#[test]
fn a_new_scale_in_delay_reaches_the_instances_that_are_there() {
    let after = |seconds: i64| json!({"infrastructureOptimization": {"scaleInAfter": seconds}});
    let mut aws = with_managed(after(-1));
    let task = run(&mut aws);
    aws.wait(READY);
    aws.call("ecs:StopTask", json!({"task": task}));
    aws.wait(Seconds::HOUR);
    assert_eq!(live_types(&aws).len(), 1);
    aws.call(UPDATE, managed_update(after(60)));
    assert_eq!(live_types(&aws).len(), 0);
}

#[test]
fn deleting_a_managed_instances_provider_ends_its_instances_and_frees_its_cluster() {
    let mut aws = with_managed(json!({}));
    aws.call(PUT, attaching(&["hosts"]));
    define(&mut aws);
    aws.call("ecs:CreateService", json!({"serviceName": "web", "taskDefinition": "app", "desiredCount": 1}));
    run(&mut aws);
    aws.wait(READY);
    let by_arn = json!({"capacityProvider": described(&mut aws)["capacityProviderArn"]});
    assert_eq!(refusal(&mut aws, DELETE, by_arn.clone()), CLIENT);
    aws.call("ecs:DeleteService", json!({"service": "web", "force": true}));
    assert_eq!(refusal(&mut aws, DELETE, json!({"capacityProvider": "hosts"})), CLIENT);
    assert_eq!(refusal(&mut aws, "ecs:DeleteCluster", json!({"cluster": "default"})), CLIENT);
    run(&mut aws);
    aws.wait(Seconds(10));
    (0..3).for_each(|_| drop(run(&mut aws)));

    aws.call(DELETE, by_arn);
    assert_eq!(statuses(&described(&mut aws)), ["INACTIVE", "DELETE_COMPLETE"]);
    assert_eq!(refusal(&mut aws, "ecs:RunTask", on_hosts()), INVALID);
    aws.call("ecs:DeleteCluster", json!({"cluster": "default"}));
    aws.wait(Seconds::hours(30 * 24));
    assert_eq!(live_types(&aws).len(), 0);
    let again = managed(&mut aws, json!({}));
    aws.call(CREATE, again);
}

#[test]
fn with_delays_a_managed_instances_provider_cannot_be_used_at_once() {
    let mut aws = slow();
    let request = managed(&mut aws, json!({}));
    aws.call(CREATE, request);
    define(&mut aws);
    assert_eq!(refusal(&mut aws, "ecs:RunTask", on_hosts()), INVALID);
    assert_eq!(refusal(&mut aws, PUT, attaching(&["hosts"])), INVALID);
    restart(&mut aws);
    aws.wait(Seconds::MINUTE);
    aws.call(PUT, attaching(&["hosts"]));
}

#[test]
fn with_delays_a_change_in_progress_holds_off_others_and_can_fail() {
    let mut aws = slow();
    add_group(&mut aws);
    assert_eq!(refusal(&mut aws, PUT, attaching(&[])), "UpdateInProgressException");
    aws.call(UPDATE, json!({"name": "hosts", "autoScalingGroupProvider": {"managedScaling": {"status": "DISABLED"}}}));
    aws.wait(Seconds(59));
    assert_eq!(statuses(&described(&mut aws)), ["ACTIVE", "UPDATE_IN_PROGRESS"]);
    assert_eq!(refusal(&mut aws, DELETE, json!({"capacityProvider": "hosts"})), "UpdateInProgressException");
    aws.wait(Seconds(1));
    assert_eq!(statuses(&described(&mut aws)), ["ACTIVE", "UPDATE_COMPLETE"]);

    aws.call(UPDATE, json!({"name": "hosts", "autoScalingGroupProvider": {"managedScaling": {"status": "ENABLED"}}}));
    aws.call("ecs:CreateCluster", json!({"clusterName": "second", "capacityProviders": ["hosts"]}));
    aws.wait(Seconds::MINUTE);
    let provider = described(&mut aws);
    assert_eq!(statuses(&provider), ["ACTIVE", "UPDATE_FAILED"]);
    assert!(provider["updateStatusReason"].as_str().unwrap().contains("several clusters"));
}
