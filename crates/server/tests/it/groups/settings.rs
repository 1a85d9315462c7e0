use serde_json::{Value, json};

use super::{Hosts, column};
use crate::aws::Aws;

fn mixed(distribution: Value) -> Value {
    let overrides = json!([{"InstanceType": "m5.large"}, {"InstanceType": "m5a.large"}]);
    let template = json!({"LaunchTemplateSpecification": {"LaunchTemplateName": "hosts"}, "Overrides": overrides});
    json!({"MixedInstancesPolicy": {"LaunchTemplate": template, "InstancesDistribution": distribution}})
}

#[test]
fn a_group_returns_what_was_sent_and_the_defaults_of_aws() {
    let group = Hosts::new(json!({"MinSize": 1, "PlacementGroup": "rack", "HealthCheckGracePeriod": 300})).group();
    let expected = json!({
        "DesiredCapacity": 1, "PlacementGroup": "rack", "HealthCheckGracePeriod": 300, "DefaultCooldown": 300,
        "HealthCheckType": "EC2", "TerminationPolicies": ["Default"], "NewInstancesProtectedFromScaleIn": false,
        "CreatedTime": 1_767_571_200, "DefaultInstanceWarmup": null, "WarmPoolConfiguration": null,
    });
    expected.as_object().unwrap().iter().for_each(|(member, value)| assert_eq!(&group[member], value, "{member}"));
    assert!(group["AutoScalingGroupARN"].as_str().unwrap().ends_with(":autoScalingGroupName/hosts"));
    assert_eq!(
        group["LaunchTemplate"]["LaunchTemplateId"],
        group["Instances"][0]["LaunchTemplate"]["LaunchTemplateId"]
    );
}

#[test]
fn an_update_leaves_alone_what_it_omits() {
    let mut hosts =
        Hosts::new(mixed(json!({"OnDemandBaseCapacity": 2, "SpotInstancePools": 3, "SpotMaxPrice": "0.5"})));
    let change = json!({"SpotAllocationStrategy": "capacity-optimized", "SpotMaxPrice": ""});
    hosts.call(
        "UpdateAutoScalingGroup",
        json!({"MinSize": 3, "MixedInstancesPolicy": {"InstancesDistribution": change}}),
    );
    let group = hosts.group();
    let expected = json!({
        "OnDemandAllocationStrategy": "prioritized", "OnDemandBaseCapacity": 2,
        "OnDemandPercentageAboveBaseCapacity": 100, "SpotAllocationStrategy": "capacity-optimized",
    });
    assert_eq!(group["MixedInstancesPolicy"]["InstancesDistribution"], expected);
    let overrides = &group["MixedInstancesPolicy"]["LaunchTemplate"]["Overrides"];
    assert_eq!(column(overrides, "/InstanceType"), ["m5.large", "m5a.large"]);
    assert_eq!([&group["MaxSize"], &group["DesiredCapacity"]], [10, 3]);
}

#[test]
fn a_template_and_a_mixed_policy_replace_each_other() {
    let mut hosts = Hosts::of(0);
    hosts.call("UpdateAutoScalingGroup", mixed(json!({})));
    assert!(hosts.group()["LaunchTemplate"].is_null());
    let id = hosts.0.template("other");
    hosts.call("UpdateAutoScalingGroup", json!({"LaunchTemplate": {"LaunchTemplateId": id}, "DesiredCapacity": 1}));
    hosts.wait(5);
    assert!(hosts.group()["MixedInstancesPolicy"].is_null());
    assert_eq!(hosts.instances("/LaunchTemplate/LaunchTemplateName"), ["other"]);
}

#[test]
fn subnets_decide_the_zones() {
    let mut hosts = Hosts::of(0);
    let subnets = hosts.0.call("ec2:DescribeSubnets", json!({}))["Subnets"].take();
    hosts.call("UpdateAutoScalingGroup", json!({"VPCZoneIdentifier": subnets[1]["SubnetId"]}));
    assert_eq!(hosts.group()["AvailabilityZones"], json!([subnets[1]["AvailabilityZone"]]));
    let other = json!({"AvailabilityZones": [subnets[2]["AvailabilityZone"]]});
    assert!(hosts.refusal("UpdateAutoScalingGroup", other).contains("do not match"));
}

#[test]
fn bad_settings_are_refused_in_the_words_of_aws() {
    let mut hosts = Hosts::of(0);
    let again = json!({"MinSize": 0, "MaxSize": 1, "LaunchTemplate": {"LaunchTemplateName": "hosts"}, "AvailabilityZones": ["us-east-1a"]});
    let (update, resize) = ("UpdateAutoScalingGroup", "SetDesiredCapacity");
    for (operation, input, start) in [
        ("CreateAutoScalingGroup", again, "AlreadyExists: AutoScalingGroup by this name already exists"),
        (update, json!({"MinSize": 11, "Context": "x"}), "ValidationError: Max bound, 10, must be greater"),
        (update, json!({"DesiredCapacity": 11}), "ValidationError: Desired capacity:11 must be between"),
        (update, json!({"MaxSize": i64::MAX}), "ValidationError"),
        (update, json!({"MinSize": -1}), "ValidationError"),
        (update, json!({"LaunchTemplate": {}}), "ValidationError"),
        (update, json!({"MixedInstancesPolicy": {}}), "ValidationError"),
        (update, json!({"VPCZoneIdentifier": "subnet-none"}), "ValidationError"),
        (resize, json!({"DesiredCapacity": -1}), "ValidationError: New SetDesiredCapacity value -1 is negative."),
        (resize, json!({"DesiredCapacity": 11}), "ValidationError: New SetDesiredCapacity value 11 is above max"),
        ("SuspendProcesses", json!({"ScalingProcesses": ["Lunch"]}), "ValidationError"),
        ("EnableMetricsCollection", json!({"Granularity": "1Minute", "Metrics": ["Size"]}), "ValidationError"),
    ] {
        let refusal = hosts.refusal(operation, input);
        assert!(refusal.starts_with(start), "{refusal}");
    }
}

#[test]
fn a_group_with_instances_goes_only_by_force_and_without_deletion_protection() {
    let mut hosts = Hosts::new(json!({"MinSize": 1, "DeletionProtection": "prevent-force-deletion"}));
    assert!(hosts.refusal("DeleteAutoScalingGroup", json!({})).starts_with("ResourceInUse"));
    assert!(hosts.refusal("DeleteAutoScalingGroup", json!({"ForceDelete": true})).contains("deletion protection"));
    hosts.call("UpdateAutoScalingGroup", json!({"DeletionProtection": "none"}));
    hosts.call("DeleteAutoScalingGroup", json!({"ForceDelete": true}));
    assert!(hosts.group().is_null());
    assert_eq!(hosts.0.0.cloud.live_instances().len(), 0);
    assert!(hosts.refusal("DescribeWarmPool", json!({})).contains("not found"));
}

#[test]
fn a_cooldown_holds_back_only_those_who_honour_it() {
    let mut hosts = Hosts::of(0);
    hosts.call("SetDesiredCapacity", json!({"DesiredCapacity": 1, "HonorCooldown": true}));
    hosts.wait(4);
    let honouring = json!({"DesiredCapacity": 2, "HonorCooldown": true});
    assert!(hosts.refusal("SetDesiredCapacity", honouring.clone()).starts_with("ScalingActivityInProgress"));
    hosts.call("SetDesiredCapacity", json!({"DesiredCapacity": 1}));
    hosts.wait(2);
    hosts.call("SetDesiredCapacity", honouring);
}

#[test]
fn a_suspended_launch_waits_to_be_resumed() {
    let mut hosts = Hosts::of(0);
    hosts.call("SuspendProcesses", json!({"ScalingProcesses": ["Launch"]}));
    hosts.call("UpdateAutoScalingGroup", json!({"DesiredCapacity": 1}));
    hosts.wait(5);
    assert_eq!(column(&hosts.group()["SuspendedProcesses"], "/ProcessName"), ["Launch"]);
    assert_eq!(hosts.ids().len(), 0);
    hosts.call("ResumeProcesses", json!({}));
    assert_eq!(hosts.ids().len(), 1);
}

#[test]
fn tags_are_set_filtered_paged_and_deleted() {
    let mut hosts = Hosts::new(json!({"Tags": [{"Key": "team", "Value": "web"}]}));
    hosts.0.group("hosts-2", json!({}));
    let tag =
        |group: &str, key: &str| json!({"ResourceId": group, "Key": key, "Value": "", "PropagateAtLaunch": false});
    hosts.call("CreateOrUpdateTags", json!({"Tags": [tag("hosts-2", "a"), tag("hosts", "b"), tag("hosts-2", "c")]}));
    assert_eq!(hosts.paged("DescribeTags", "Tags", "/Key"), ["b", "team", "a", "c"]);
    let found = hosts.call("DescribeAutoScalingGroups", json!({"Filters": [{"Name": "tag:team", "Values": ["web"]}]}));
    assert_eq!(column(&found["AutoScalingGroups"], "/AutoScalingGroupName"), ["hosts"]);
    let found = hosts.call("DescribeTags", json!({"Filters": [{"Name": "propagate-at-launch", "Values": ["true"]}]}));
    assert_eq!(column(&found["Tags"], "/Key"), ["team"]);

    let many = Vec::from_iter((0..49).map(|number| tag("hosts", &number.to_string())));
    assert!(hosts.refusal("CreateOrUpdateTags", json!({"Tags": many})).starts_with("LimitExceeded"));
    hosts.call("DeleteTags", json!({"Tags": [{"ResourceId": "hosts", "Key": "team"}]}));
    assert_eq!(column(&hosts.group()["Tags"], "/Key"), ["b"]);
}

#[test]
fn a_provider_tags_its_group_and_outlives_it() {
    let mut hosts = Hosts::of(1);
    let settings = json!({
        "autoScalingGroupArn": hosts.group()["AutoScalingGroupARN"],
        "managedScaling": {"status": "ENABLED"},
    });
    hosts.0.call("ecs:CreateCapacityProvider", json!({"name": "hosts", "autoScalingGroupProvider": settings}));
    hosts.0.call("ecs:CreateCluster", json!({"clusterName": "default", "capacityProviders": ["hosts"]}));
    hosts.call("UpdateAutoScalingGroup", json!({"MaxSize": 5}));
    assert_eq!(column(&hosts.group()["Tags"], "/Key"), ["AmazonECSManaged"]);
    let hooks = hosts.call("DescribeLifecycleHooks", json!({}));
    assert_eq!(column(&hooks["LifecycleHooks"], "/LifecycleHookName"), ["ecs-managed-draining-termination-hook"]);

    hosts.call("DeleteAutoScalingGroup", json!({"ForceDelete": true}));
    hosts.wait(30);
    hosts.0.group("hosts", json!({"DesiredCapacity": 1}));
    hosts.wait(30);
    assert_eq!((hosts.ids().len(), &hosts.group()["Tags"]), (1, &json!([])));
}

#[test]
fn metrics_collection_is_remembered() {
    let mut hosts = Hosts::of(0);
    hosts.call(
        "EnableMetricsCollection",
        json!({"Granularity": "1Minute", "Metrics": ["GroupMinSize", "GroupMaxSize"]}),
    );
    hosts.call("DisableMetricsCollection", json!({"Metrics": ["GroupMinSize"]}));
    assert_eq!(hosts.group()["EnabledMetrics"], json!([{"Metric": "GroupMaxSize", "Granularity": "1Minute"}]));
}

#[test]
fn load_balancers_and_traffic_sources_are_one_list() {
    let targets = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/1";
    let lattice = "arn:aws:vpc-lattice:us-east-1:123456789012:targetgroup/tg-1";
    let lists = json!({"LoadBalancerNames": ["old"], "TargetGroupARNs": [targets], "TrafficSources": [{"Identifier": lattice}]});
    let (mut hosts, kinds) = (Hosts::of(0), ["LoadBalancers", "LoadBalancerTargetGroups", "TrafficSources"]);
    kinds.iter().for_each(|kind| _ = hosts.call(&format!("Attach{kind}"), lists.clone()));
    assert_eq!(hosts.group()["TargetGroupARNs"], json!([targets]));
    assert_eq!(kinds.map(|kind| hosts.paged(&format!("Describe{kind}"), kind, "/State").len()), [1, 1, 3]);
    kinds.iter().for_each(|kind| _ = hosts.call(&format!("Detach{kind}"), lists.clone()));
    assert_eq!(hosts.group()["TrafficSources"], json!([]));
}

#[test]
fn a_group_that_no_request_made_is_described_and_updated_from_its_model() {
    let mut hosts = Hosts(Aws::new());
    hosts.0.template("hosts");
    let requirements = json!({"VCpuCount": {"Min": 2, "Max": 4}, "MemoryMiB": {"Min": 4096}});
    let mut spec = mixed(json!({}));
    spec["MixedInstancesPolicy"]["LaunchTemplate"]["Overrides"] = json!([{"InstanceRequirements": requirements}]);
    let rest = json!({"AutoScalingGroupName": "hosts", "MinSize": 0, "MaxSize": 4, "AvailabilityZones": ["us-east-1b"], "HealthCheckType": "ELB"});
    plimsoll_server::api::fit::overlay(&mut spec, rest);
    hosts.0.0.cloud.create_auto_scaling_group(plimsoll_server::api::request::read(&spec).unwrap()).unwrap();
    let mut expected = hosts.group();
    let policy = &expected["MixedInstancesPolicy"];
    assert_eq!(
        policy["LaunchTemplate"]["Overrides"][0]["InstanceRequirements"]["VCpuCount"],
        requirements["VCpuCount"]
    );
    assert_eq!(policy["InstancesDistribution"]["OnDemandAllocationStrategy"], "lowest-price");
    assert_eq!(expected["HealthCheckType"], "ELB");
    hosts.call("UpdateAutoScalingGroup", json!({"MaxSize": 5}));
    expected["MaxSize"] = 5.into();
    assert_eq!(hosts.group(), expected);
}
