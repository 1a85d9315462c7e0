//! An account with something in every table and on every shelf, caught with work under way.

use plimsoll_model::group::CapacityReservation;
use plimsoll_model::scaling::Scalable;
use plimsoll_server::api::ec2::network;

use super::*;

#[derive(Debug)]
pub enum Step {
    Call(&'static str, Value),
    Wait(u64),
    Other(fn(&mut Aws)),
}
use Step::*;

impl Step {
    pub fn take(&self, aws: &mut Aws) -> Value {
        match self {
            Call(action, input) => return aws.call(action, input.clone()),
            Wait(seconds) => aws.wait(Seconds(*seconds)),
            Other(act) => act(aws),
        }
        aws.0.settle();
        Value::Null
    }
}

pub fn account() -> Aws {
    let mut aws = Aws::new();
    history().iter().for_each(|step| _ = step.take(&mut aws));
    aws
}

pub fn history() -> Vec<Step> {
    [groups(), providers(), tasks(), policies(), upsets()].into_iter().flatten().collect()
}

/// `echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config`, as a script.
const JOIN_SHOP: &str = "IyEvYmluL2Jhc2gKZWNobyBFQ1NfQ0xVU1RFUj1zaG9wID4+IC9ldGMvZWNzL2Vjcy5jb25maWcK";
const ROLE: &str = "arn:aws:iam::123456789012:role/ecs";

#[rustfmt::skip]
fn groups() -> Vec<Step> {
    let tags = json!([{"Key": "team", "Value": "shop"}]);
    vec![
        Other(|aws| network::record_subnet(&mut aws.0, "subnet-0000000b", "us-east-1b", "vpc-0000000b")),
        Call("ec2:CreateLaunchTemplate", json!({"LaunchTemplateName": "hosts", "ClientToken": "template",
            "LaunchTemplateData": {"InstanceType": "m5.large", "UserData": JOIN_SHOP},
            "TagSpecifications": [{"ResourceType": "launch-template", "Tags": tags}]})),
        Call("autoscaling:CreateAutoScalingGroup", json!({"AutoScalingGroupName": "hosts", "MinSize": 0, "MaxSize": 20,
            "LaunchTemplate": {"LaunchTemplateName": "hosts"}, "VPCZoneIdentifier": "subnet-0000000b", "Tags": tags})),
        Other(|aws| _ = aws.template("spare")),
        Other(|aws| _ = aws.group("spare", json!({"MinSize": 2, "MixedInstancesPolicy": {
            "LaunchTemplate": {"LaunchTemplateSpecification": {"LaunchTemplateName": "spare"},
                "Overrides": [{"InstanceType": "c5.large"}, {"InstanceType": "c6i.large"}]},
            "InstancesDistribution": {"OnDemandBaseCapacity": 1, "OnDemandPercentageAboveBaseCapacity": 0}}}))),
        Other(|aws| _ = aws.group("warm", json!({"MinSize": 1}))),
        Call("autoscaling:PutWarmPool", json!({"AutoScalingGroupName": "warm", "MaxGroupPreparedCapacity": 2})),
        Call("autoscaling:PutLifecycleHook", json!({"AutoScalingGroupName": "spare", "LifecycleHookName": "farewell",
            "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING", "HeartbeatTimeout": 600})),
        Other(|aws| _ = aws.group("steered", json!({}))),
        Other(|aws| {
            let reservation = CapacityReservation::new("m5.large".into(), "us-east-1a".into(), 1);
            aws.0.cloud.create_capacity_reservation(reservation).unwrap();
        }),
    ]
}

#[rustfmt::skip]
fn providers() -> Vec<Step> {
    vec![
        Call("ecs:PutAccountSetting", json!({"name": "containerInsights", "value": "enabled"})),
        Call("ecs:CreateCapacityProvider", json!({"name": "hosts", "autoScalingGroupProvider":
            {"autoScalingGroupArn": "hosts", "managedScaling": {"status": "ENABLED"}}})),
        Call("ecs:CreateCluster", json!({"clusterName": "shop", "tags": [{"key": "team", "value": "shop"}],
            "configuration": {"executeCommandConfiguration": {"logging": "NONE"}},
            "capacityProviders": ["hosts", "FARGATE"],
            "defaultCapacityProviderStrategy": [{"capacityProvider": "hosts", "weight": 1}]})),
        Call("ecs:CreateCapacityProvider", json!({"name": "managed", "cluster": "shop", "managedInstancesProvider": {
            "infrastructureRoleArn": ROLE, "instanceLaunchTemplate": {
                "ec2InstanceProfileArn": "arn:aws:iam::123456789012:instance-profile/ecsInstanceRole",
                "networkConfiguration": {"subnets": ["subnet-0000000b"], "securityGroups": ["sg-0000000b"]},
                "instanceRequirements": {"vCpuCount": {"min": 2, "max": 2}, "memoryMiB": {"min": 4096},
                    "allowedInstanceTypes": ["c6a.large", "m6a.large"]}}}})),
        Wait(30),
    ]
}

#[rustfmt::skip]
fn tasks() -> Vec<Step> {
    let containers = json!([{"name": "app", "image": "shop:1", "cpu": 512, "memory": 512}]);
    let network = json!({"awsvpcConfiguration": {"subnets": ["subnet-0000000b"]}});
    let on = |provider| json!([{"capacityProvider": provider, "weight": 1}]);
    vec![
        Call("ecs:RegisterTaskDefinition", json!({"family": "web", "containerDefinitions": containers})),
        Call("ecs:RegisterTaskDefinition", json!({"family": "job", "containerDefinitions": containers, "cpu": "512",
            "memory": "1024", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE", "MANAGED_INSTANCES"]})),
        Call("ecs:CreateService", json!({"cluster": "shop", "serviceName": "web", "taskDefinition": "web",
            "desiredCount": 3, "clientToken": "web"})),
        Call("ecs:CreateService", json!({"cluster": "shop", "serviceName": "queue", "taskDefinition": "job",
            "desiredCount": 1, "capacityProviderStrategy": on("managed"), "networkConfiguration": network})),
        Call("ecs:RunTask", json!({"cluster": "shop", "taskDefinition": "job", "startedBy": "nightly",
            "capacityProviderStrategy": on("FARGATE"), "networkConfiguration": network, "clientToken": "job",
            "overrides": {"containerOverrides": [{"name": "app", "command": ["report"]}]}})),
        Call("ecs:CreateCluster", json!({"clusterName": "bare"})),
        Call("ecs:CreateService", json!({"cluster": "bare", "serviceName": "stuck", "taskDefinition": "web",
            "desiredCount": 4, "launchType": "EC2"})),
        Wait(100),
        Wait(1400),
    ]
}

#[rustfmt::skip]
fn policies() -> Vec<Step> {
    let on_queue = |mut input: Value| {
        let target = json!({"ServiceNamespace": "ecs", "ResourceId": "service/shop/queue",
            "ScalableDimension": "ecs:service:DesiredCount"});
        plimsoll_server::api::fit::overlay(&mut input, target);
        input
    };
    vec![
        Call("application-autoscaling:RegisterScalableTarget", on_queue(json!({"MinCapacity": 1, "MaxCapacity": 3,
            "Tags": {"team": "shop"}}))),
        Call("application-autoscaling:PutScalingPolicy", on_queue(json!({"PolicyName": "cpu",
            "PolicyType": "TargetTrackingScaling", "TargetTrackingScalingPolicyConfiguration": {"TargetValue": 50.0,
                "PredefinedMetricSpecification": {"PredefinedMetricType": "ECSServiceAverageCPUUtilization"}}}))),
        Call("application-autoscaling:PutScheduledAction", on_queue(json!({"ScheduledActionName": "soon",
            "Schedule": "at(2026-01-05T00:26:00)", "ScalableTargetAction": {"MinCapacity": 2}}))),
        Call("application-autoscaling:PutScheduledAction", on_queue(json!({"ScheduledActionName": "daily",
            "Schedule": "cron(0 8 * * ? *)", "ScalableTargetAction": {"MinCapacity": 1}}))),
        Call("autoscaling:PutScalingPolicy", json!({"AutoScalingGroupName": "spare", "PolicyName": "grow",
            "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1})),
        Call("autoscaling:PutScheduledUpdateGroupAction", json!({"AutoScalingGroupName": "spare",
            "ScheduledActionName": "morning", "Recurrence": "0 8 * * *", "MinSize": 3})),
        Call("scheduler:CreateSchedule", json!({"Name": "widen", "ScheduleExpression": "at(2026-01-05T02:00:00)",
            "ClientToken": "widen", "FlexibleTimeWindow": {"Mode": "OFF"}, "Target": {"RoleArn": ROLE,
                "Arn": "arn:aws:scheduler:::aws-sdk:autoscaling:updateAutoScalingGroup",
                "Input": r#"{"AutoScalingGroupName": "hosts", "MaxSize": 25}"#}})),
        Call("monitoring:PutMetricAlarm", json!({"AlarmName": "busy", "Namespace": "AWS/EC2",
            "MetricName": "CPUUtilization", "Dimensions": [{"Name": "AutoScalingGroupName", "Value": "spare"}],
            "Statistic": "Average", "Period": 60, "EvaluationPeriods": 2, "Threshold": 80.0,
            "ComparisonOperator": "GreaterThanThreshold"})),
        Other(|aws| {
            let queue = Scalable::Service { cluster: "shop".into(), name: "queue".into() };
            aws.0.cloud.set_load(&queue, serde_json::from_value(json!({"vcpus": 0.4})).unwrap()).unwrap();
        }),
        Wait(200),
    ]
}

#[rustfmt::skip]
fn upsets() -> Vec<Step> {
    vec![
        Other(|aws| {
            let fault = json!({"kind": "spot_interruption", "types": ["c*"], "lasts": 600});
            aws.0.cloud.inject_fault(serde_json::from_value(fault).unwrap()).unwrap();
        }),
        Other(|aws| {
            let task = aws.call("ecs:ListTasks", json!({"cluster": "shop", "serviceName": "web"}))["taskArns"][0].take();
            aws.call("ecs:StopTask", json!({"cluster": "shop", "task": task, "reason": "it hung"}));
        }),
        Wait(150),
        Call("autoscaling:LaunchInstances", json!({"AutoScalingGroupName": "steered", "RequestedCapacity": 1,
            "ClientToken": "launch"})),
        Call("autoscaling:StartInstanceRefresh", json!({"AutoScalingGroupName": "warm"})),
        Call("autoscaling:SetDesiredCapacity", json!({"AutoScalingGroupName": "spare", "DesiredCapacity": 3})),
        Call("ecs:UpdateService", json!({"cluster": "shop", "service": "web", "desiredCount": 6,
            "forceNewDeployment": true})),
        Wait(5),
    ]
}

/// What is done to the account afterwards.
pub fn sequel() -> Vec<Step> {
    vec![
        Call("ecs:UpdateService", json!({"cluster": "shop", "service": "web", "desiredCount": 9})),
        Call("ecs:DeleteService", json!({"cluster": "shop", "service": "queue", "force": true})),
        Call("autoscaling:DeleteAutoScalingGroup", json!({"AutoScalingGroupName": "spare", "ForceDelete": true})),
        Wait(90),
        Wait(600),
        Wait(7200),
    ]
}

/// Reads back what the history put there.
pub fn assert_is_found(aws: &mut Aws) {
    let namespace = json!({"ServiceNamespace": "ecs"});
    for (action, input, expected) in [
        ("ec2:DescribeLaunchTemplates", json!({}), "team"),
        ("ec2:DescribeLaunchTemplateVersions", json!({"LaunchTemplateName": "hosts"}), JOIN_SHOP),
        ("ec2:DescribeInstances", json!({}), "subnet-0000000b"),
        ("autoscaling:DescribeAutoScalingGroups", json!({}), "c6i.large"),
        ("autoscaling:DescribeScalingActivities", json!({}), "Launching a new EC2 instance"),
        ("autoscaling:DescribeLifecycleHooks", json!({"AutoScalingGroupName": "spare"}), "farewell"),
        ("autoscaling:DescribeInstanceRefreshes", json!({"AutoScalingGroupName": "warm"}), "InstanceRefreshId"),
        ("autoscaling:DescribePolicies", json!({}), "grow"),
        ("autoscaling:DescribeScheduledActions", json!({}), "morning"),
        ("application-autoscaling:DescribeScalableTargets", namespace.clone(), "service/shop/queue"),
        ("application-autoscaling:DescribeScalingPolicies", namespace.clone(), "ECSServiceAverageCPUUtilization"),
        ("application-autoscaling:DescribeScheduledActions", namespace.clone(), "daily"),
        ("application-autoscaling:DescribeScalingActivities", namespace, "service/shop/queue"),
        ("scheduler:GetSchedule", json!({"Name": "widen"}), "at(2026-01-05T02:00:00)"),
        ("monitoring:DescribeAlarms", json!({}), "busy"),
        ("ecs:ListAccountSettings", json!({}), "containerInsights"),
        ("ecs:DescribeClusters", json!({"clusters": ["shop"], "include": ["TAGS", "CONFIGURATIONS"]}), "NONE"),
        ("ecs:DescribeCapacityProviders", json!({"cluster": "shop"}), ROLE),
        ("ecs:DescribeTaskDefinition", json!({"taskDefinition": "web"}), "shop:1"),
        ("ecs:DescribeServices", json!({"cluster": "shop", "services": ["web"]}), r#""desiredCount":6"#),
        ("ecs:ListContainerInstances", json!({"cluster": "shop"}), "container-instance/shop/"),
    ] {
        let reply = aws.call(action, input).to_string();
        assert!(reply.contains(expected), "{action} lacks {expected}: {reply}");
    }
    for (filter, expected) in [(("startedBy", "nightly"), "FARGATE"), (("desiredStatus", "STOPPED"), "it hung")] {
        let tasks = aws.call("ecs:ListTasks", json!({"cluster": "shop", filter.0: filter.1}))["taskArns"].take();
        let reply = aws.call("ecs:DescribeTasks", json!({"cluster": "shop", "tasks": tasks})).to_string();
        assert!(reply.contains(expected), "{reply}");
    }
}
