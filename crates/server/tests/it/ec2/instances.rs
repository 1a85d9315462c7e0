use plimsoll_model::Seconds;
use plimsoll_server::api::ec2::network::record_subnet;
use serde_json::{Value, json};

use super::{all_pages, code, column, filter};
use crate::aws::Aws;

const SETTLED: Seconds = Seconds(600);

fn described(aws: &mut Aws, request: Value) -> Value {
    column(&aws.call("ec2:DescribeInstances", request)["Reservations"], "/Instances/0")
}

fn tag<'a>(instance: &'a Value, key: &str) -> Option<&'a str> {
    instance["Tags"].as_array()?.iter().find(|tag| tag["Key"] == key)?["Value"].as_str()
}

#[test]
fn an_instance_has_its_groups_subnet_and_tags_over_those_of_its_template() {
    let mut aws = Aws::new();
    record_subnet(&mut aws.0, "subnet-0abc1234", "us-east-1b", "vpc-0abc1234");
    let tags = json!([{"Key": "Name", "Value": "template"}, {"Key": "os", "Value": "linux"}]);
    let data = json!({
        "InstanceType": "m5.large", "InstanceMarketOptions": {"MarketType": "spot"},
        "TagSpecifications": [{"ResourceType": "instance", "Tags": tags}],
    });
    aws.call("ec2:CreateLaunchTemplate", json!({"LaunchTemplateName": "hosts", "LaunchTemplateData": data}));
    let tags = json!([
        {"Key": "Name", "Value": "group", "PropagateAtLaunch": true},
        {"Key": "own", "Value": "x", "PropagateAtLaunch": false},
    ]);
    aws.group("hosts", json!({"MinSize": 1, "VPCZoneIdentifier": "subnet-0abc1234", "Tags": tags}));
    aws.group("other", json!({"MinSize": 1}));
    aws.wait(SETTLED);

    let found = described(&mut aws, filter("tag:aws:autoscaling:groupName", &["hosts"]));
    assert_eq!(column(&found, "/State"), json!([{"Code": 16, "Name": "running"}]));
    let instance = &found[0];
    assert_eq!(["Name", "os", "own"].map(|key| tag(instance, key)), [Some("group"), Some("linux"), None]);
    assert_eq!([&instance["SubnetId"], &instance["VpcId"]], ["subnet-0abc1234", "vpc-0abc1234"]);
    assert_eq!(column(&described(&mut aws, json!({})), "/InstanceLifecycle"), json!(["spot", null]));
}

#[test]
fn a_terminated_instance_is_replaced_by_its_group_and_vanishes_after_an_hour() {
    let mut aws = Aws::new();
    aws.group("hosts", json!({"MinSize": 1, "NewInstancesProtectedFromScaleIn": true}));
    aws.wait(SETTLED);
    let id = described(&mut aws, json!({}))[0]["InstanceId"].take();
    let reply = aws.call("ec2:TerminateInstances", json!({"InstanceIds": [id]}));
    assert_eq!(reply["TerminatingInstances"][0]["PreviousState"]["Name"], "running");

    aws.wait(Seconds(3599));
    assert_eq!(column(&described(&mut aws, json!({})), "/State/Name"), json!(["terminated", "running"]));
    aws.wait(Seconds(1));
    assert_eq!(code(&mut aws, "ec2:DescribeInstances", json!({"InstanceIds": [id]})), "InvalidInstanceID.NotFound");
    assert_eq!(column(&described(&mut aws, json!({})), "/State/Name"), json!(["running"]));
    assert_eq!(aws.call("ec2:DescribeTags", filter("resource-id", &[id.as_str().unwrap()]))["Tags"], json!([]));
}

#[test]
fn one_bad_id_spares_the_other_instances() {
    let mut aws = Aws::new();
    aws.group("hosts", json!({"MinSize": 1}));
    aws.wait(SETTLED);
    let id = described(&mut aws, json!({}))[0]["InstanceId"].take();
    for (bad, expected) in [("i-0123456789abcdef0", "InvalidInstanceID.NotFound"), ("é", "InvalidInstanceID.Malformed")]
    {
        assert_eq!(code(&mut aws, "ec2:TerminateInstances", json!({"InstanceIds": [id, bad]})), expected);
    }
    assert_eq!(column(&described(&mut aws, json!({})), "/State/Name"), json!(["running"]));
}

#[test]
fn pages_give_each_instance_once() {
    let mut aws = Aws::new();
    aws.group("hosts", json!({"MinSize": 18, "MaxSize": 18}));
    aws.wait(SETTLED);
    let paged = all_pages(&mut aws, "ec2:DescribeInstances", json!({"MaxResults": 5}), "Reservations");
    assert_eq!(paged.len(), 18);
    assert_eq!(column(&paged.into(), "/Instances/0"), described(&mut aws, json!({})));
    assert_eq!(code(&mut aws, "ec2:DescribeInstances", json!({"NextToken": "x"})), "InvalidPaginationToken");
}

#[test]
fn a_group_launches_nothing_from_a_deleted_template_nor_from_its_namesake_until_it_is_told_to() {
    let mut aws = Aws::new();
    aws.group("hosts", json!({"MinSize": 1}));
    aws.wait(SETTLED);
    aws.call("ec2:DeleteLaunchTemplate", json!({"LaunchTemplateName": "hosts"}));
    let id = aws.template("hosts");
    aws.call("autoscaling:UpdateAutoScalingGroup", json!({"AutoScalingGroupName": "hosts", "MinSize": 2}));
    aws.wait(SETTLED);
    assert_eq!(aws.0.cloud.live_instances().len(), 1);
    assert_eq!(aws.described_group("hosts")["LaunchTemplate"]["LaunchTemplateName"], "hosts");

    let request = json!({"AutoScalingGroupName": "hosts", "LaunchTemplate": {"LaunchTemplateId": id}});
    aws.call("autoscaling:UpdateAutoScalingGroup", request);
    aws.wait(SETTLED);
    assert_eq!(aws.0.cloud.live_instances().len(), 2);
}

#[test]
fn managed_instances_and_their_template_are_shown_but_left_to_ecs() {
    let mut aws = Aws::new();
    let subnet = aws.call("ec2:DescribeSubnets", json!({}))["Subnets"][1]["SubnetId"].take();
    aws.call("ecs:CreateCluster", json!({"clusterName": "shop"}));
    let settings = json!({
        "infrastructureRoleArn": "arn:aws:iam::123456789012:role/infrastructure",
        "instanceLaunchTemplate": {
            "ec2InstanceProfileArn": "arn:aws:iam::123456789012:instance-profile/hosts",
            "networkConfiguration": {"subnets": [subnet], "securityGroups": ["sg-0abc1234"]},
        },
    });
    aws.call(
        "ecs:CreateCapacityProvider",
        json!({"name": "hosts", "cluster": "shop", "managedInstancesProvider": settings}),
    );
    let definition = json!({
        "family": "job", "networkMode": "host", "cpu": "1024", "memory": "2048",
        "requiresCompatibilities": ["MANAGED_INSTANCES"], "containerDefinitions": [{"name": "job", "image": "job"}],
    });
    aws.call("ecs:RegisterTaskDefinition", definition);
    aws.wait(SETTLED);
    let strategy = json!([{"capacityProvider": "hosts", "weight": 1}]);
    aws.call("ecs:RunTask", json!({"cluster": "shop", "taskDefinition": "job", "capacityProviderStrategy": strategy}));
    aws.wait(SETTLED);

    let instance = described(&mut aws, filter("operator.managed", &["true"]))[0].take();
    assert_eq!((tag(&instance, "aws:ecs:clusterName"), &instance["SubnetId"]), (Some("shop"), &subnet));
    let request = json!({"InstanceIds": [instance["InstanceId"]]});
    assert_eq!(code(&mut aws, "ec2:TerminateInstances", request), "OperationNotPermitted");
    let request = json!({"LaunchTemplateId": tag(&instance, "aws:ec2launchtemplate:id")});
    assert_eq!(code(&mut aws, "ec2:DeleteLaunchTemplate", request), "OperationNotPermitted");
}
