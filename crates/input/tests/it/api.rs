//! The AWS CLI's files, and documents on their own. The fields are those of botocore's models.

use plimsoll_input::{Parameters, document, find_stacks, load_stack, read_stack};
use plimsoll_model::group::Process;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Architecture, Errors, Level};
use proptest::prelude::*;
use serde_json::{Value, json};

const ECS: &str = "arn:aws:ecs:eu-west-1:111122223333";
const SCALING: &str = "arn:aws:autoscaling:eu-west-1:111122223333";
const NOW: &str = "2026-01-05T08:00:00+00:00";

fn read(documents: &[Value]) -> Result<Stack, Errors> {
    let parse =
        |(index, value): (usize, &Value)| document::parse(&format!("{index}.json"), &value.to_string()).unwrap();
    read_stack(&documents.iter().enumerate().map(parse).collect::<Vec<_>>(), &Parameters::new(), None)
}

fn messages(stack: &Stack) -> Vec<&str> {
    stack.notes.iter().map(|note| &*note.message).collect()
}

fn says(stack: &Stack, words: &str) -> bool {
    messages(stack).iter().any(|message| message.contains(words))
}

fn version(number: u32, is_default: bool, instance_type: &str) -> Value {
    // The user data is `echo ECS_CLUSTER=shop`.
    json!({"LaunchTemplateId": "lt-0a", "LaunchTemplateName": "hosts", "VersionNumber": number, "CreateTime": NOW,
        "DefaultVersion": is_default,
        "LaunchTemplateData": {"InstanceType": instance_type, "ImageId": "ami-0a", "UserData": "ZWNobyBFQ1NfQ0xVU1RFUj1zaG9w"}})
}

fn definition(revision: u32, memory: u32, status: &str) -> Value {
    json!({"taskDefinition": {"taskDefinitionArn": format!("{ECS}:task-definition/web:{revision}"), "family": "web",
        "revision": revision, "status": status, "compatibilities": ["EC2"], "volumes": [], "registeredAt": NOW,
        "containerDefinitions": [{"name": "web", "image": "nginx", "cpu": 256, "memory": memory, "volumesFrom": []}]},
        "tags": []})
}

fn group(name: &str, version: &str) -> Value {
    json!({"AutoScalingGroupName": name, "AutoScalingGroupARN": format!("{SCALING}:autoScalingGroup:1:autoScalingGroupName/{name}"),
        "LaunchTemplate": {"LaunchTemplateId": "lt-0a", "LaunchTemplateName": "hosts", "Version": version},
        "MinSize": 0, "MaxSize": 9, "DesiredCapacity": 2, "DefaultCooldown": 300, "CreatedTime": NOW,
        "AvailabilityZones": ["eu-west-1b"], "VPCZoneIdentifier": "subnet-0000000b", "HealthCheckType": "EC2",
        "Instances": [{"InstanceId": "i-0a"}], "TerminationPolicies": ["Default"], "WarmPoolSize": 1,
        "SuspendedProcesses": [{"ProcessName": "AZRebalance", "SuspensionReason": "User suspended"}],
        "WarmPoolConfiguration": {"MinSize": 1, "PoolState": "Stopped"},
        "InstanceLifecyclePolicy": {"RetentionTriggers": {"TerminateHookAbandon": "terminate"}},
        "Tags": [{"ResourceId": name, "Key": "AmazonECSManaged", "Value": "", "PropagateAtLaunch": true}]})
}

fn account() -> Vec<Value> {
    let service = |name: &str, status: &str| {
        json!({"serviceArn": format!("{ECS}:service/shop/{name}"), "serviceName": name, "status": status,
            "clusterArn": format!("{ECS}:cluster/shop"), "desiredCount": 3, "runningCount": 3, "events": [],
            "taskDefinition": format!("{ECS}:task-definition/web:2"), "deploymentController": {"type": "ECS"},
            "capacityProviderStrategy": [{"capacityProvider": "hosts", "weight": 1, "base": 0}],
            "deploymentConfiguration": {"deploymentCircuitBreaker": {"enable": false}, "strategy": "ROLLING"}})
    };
    let step = format!("{SCALING}:scalingPolicy:1:autoScalingGroupName/g:policyName/up");
    let alarm = |name: &str, action: &str| {
        json!({"AlarmName": name, "AlarmArn": "arn", "AlarmActions": [action], "MetricName": "CPUUtilization",
            "Namespace": "AWS/EC2", "Statistic": "Average", "Period": 60, "EvaluationPeriods": 1, "Threshold": 80.0,
            "ComparisonOperator": "GreaterThanThreshold"})
    };
    let hook = |name: &str| {
        json!({"LifecycleHookName": name, "AutoScalingGroupName": "g", "GlobalTimeout": 172_800,
            "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING"})
    };
    let target = json!({"ServiceNamespace": "ecs", "ResourceId": "service/shop/web", "ScalableDimension": "ecs:service:DesiredCount"});
    let of_target = |fields: Value| {
        Value::from_iter(target.as_object().unwrap().clone().into_iter().chain(fields.as_object().unwrap().clone()))
    };
    vec![
        json!({"capacityProviders": [
            {"capacityProviderArn": format!("{ECS}:capacity-provider/FARGATE"), "name": "FARGATE", "status": "ACTIVE"},
            {"capacityProviderArn": format!("{ECS}:capacity-provider/old"), "name": "old", "status": "INACTIVE"},
            {"capacityProviderArn": format!("{ECS}:capacity-provider/hosts"), "name": "hosts", "status": "ACTIVE", "tags": [],
                "autoScalingGroupProvider": {"autoScalingGroupArn": group("g", "")["AutoScalingGroupARN"],
                    "managedScaling": {"status": "ENABLED", "targetCapacity": 90}}}], "failures": []}),
        json!({"clusters": [{"clusterArn": format!("{ECS}:cluster/shop"), "clusterName": "shop", "status": "ACTIVE",
            "capacityProviders": ["FARGATE", "hosts"], "defaultCapacityProviderStrategy": []}], "failures": []}),
        json!({"services": [service("web", "ACTIVE"), service("gone", "INACTIVE")], "failures": []}),
        definition(3, 700, "ACTIVE"),
        definition(2, 600, "INACTIVE"),
        definition(1, 500, "INACTIVE"),
        json!({"AutoScalingGroups": [group("g", "$Default")]}),
        json!({"LaunchTemplateVersions": [version(3, false, "r5.large"), version(2, true, "c5.large")]}),
        json!({"Subnets": [{"SubnetId": "subnet-0000000b", "AvailabilityZone": "eu-west-1b"}]}),
        json!({"ScalingPolicies": [
            {"AutoScalingGroupName": "g", "PolicyName": "ECSManagedAutoScalingPolicy-1", "PolicyType": "TargetTrackingScaling"},
            {"AutoScalingGroupName": "g", "PolicyName": "up", "PolicyARN": step, "PolicyType": "SimpleScaling",
                "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": 1, "StepAdjustments": [], "Alarms": []}]}),
        json!({"MetricAlarms": [alarm("busy", &step), alarm("TargetTracking-g-AlarmHigh", &step)], "CompositeAlarms": []}),
        json!({"LifecycleHooks": [hook("ecs-managed-draining-termination-hook"), hook("own")]}),
        json!({"WarmPoolConfiguration": {"MinSize": 1, "PoolState": "Stopped"}, "Instances": []}),
        json!({"ScheduledUpdateGroupActions": [{"AutoScalingGroupName": "g", "ScheduledActionName": "night", "Time": NOW,
            "StartTime": NOW, "Recurrence": "0 8 * * *", "MinSize": 1}]}),
        json!({"ScalableTargets": [of_target(json!({"MinCapacity": 1, "MaxCapacity": 8}))]}),
        json!({"ScalingPolicies": [of_target(json!({"PolicyName": "cpu", "PolicyType": "TargetTrackingScaling",
            "TargetTrackingScalingPolicyConfiguration": {"TargetValue": 60.0,
                "PredefinedMetricSpecification": {"PredefinedMetricType": "ECSServiceAverageCPUUtilization"}}}))]}),
        json!({"ScheduledActions": [of_target(json!({"ScheduledActionName": "day", "Schedule": "rate(1 day)",
            "StartTime": 1_767_600_000.0, "ScalableTargetAction": {"MinCapacity": 4}}))]}),
        json!({"settings": [{"name": "awsvpcTrunking", "value": "enabled", "principalArn": "arn:aws:iam::111122223333:root"}]}),
    ]
}

#[test]
fn the_descriptions_of_an_account_make_a_whole_stack_with_nothing_to_remark() {
    let stack = read(&account()).unwrap();
    assert_eq!(messages(&stack), [""; 0]);
    assert_eq!((stack.region.as_str(), stack.eni_trunking), ("eu-west-1", true));
    let ([provider], [group], [service]) = (&stack.providers[..], &stack.groups[..], &stack.services[..]) else {
        panic!("{stack:?}")
    };
    assert_eq!(provider.auto_scaling_group_provider.as_ref().unwrap().group(), group.auto_scaling_group_name);
    assert_eq!(stack.launch_template("hosts").unwrap().instance_type, Some("c5.large".into()));
    assert_eq!((&group.suspended_processes[..], group.warm_pool.unwrap().min_size), (&[Process::AzRebalance][..], 1));
    assert_eq!(
        (group.lifecycle_hook_specification_list.len(), stack.group_policies.len(), stack.alarms.len()),
        (1, 1, 1)
    );
    assert_eq!((service.cluster.as_str(), stack.service_policies.len()), ("shop", 1));
    assert_eq!(stack.scheduled_actions[0].start_time, None);
    assert_eq!(stack.scalable_targets[0].scheduled_actions[0].start_time.as_deref(), Some("2026-01-05T08:00:00Z"));

    // The stack counts its own revisions from 1.
    let memory: Vec<_> = stack.task_definitions.iter().map(|it| it.container_definitions[0].memory.unwrap()).collect();
    assert_eq!((&memory[..], &*service.task_definition), (&[600, 700][..], "web:1"));
}

#[test]
fn pages_in_a_list_and_repeated_replies_give_the_same_resources() {
    let stack = read(&[Value::from([account(), account()].concat())]).unwrap();
    assert_eq!((stack.providers.len(), stack.groups.len(), stack.task_definitions.len()), (1, 1, 2));
}

#[test]
fn each_group_gets_the_version_of_the_template_that_it_asks_for() {
    let versions = json!({"LaunchTemplateVersions": [version(3, false, "r5.large"), version(2, true, "c5.large")]});
    let groups = json!([group("a", "$Latest"), group("b", "$Default"), group("c", "2"), group("d", "1")]);
    let stack = read(&[groups, versions]).unwrap();
    let type_of = |name| {
        let template = stack.launch_template(stack.group(name).unwrap().template_name().unwrap().as_str());
        template.unwrap().instance_type.clone().unwrap().to_string()
    };
    assert_eq!(["a", "b", "c", "d"].map(type_of), ["r5.large", "c5.large", "c5.large", "r5.large"]);
    assert!(says(&stack, "version 1 of `hosts` is not in the stack: assumed version 3"));
}

#[test]
fn requests_make_a_stack_too() {
    let stack = read(&[
        json!({"LaunchTemplateName": "t", "SourceVersion": "1", "LaunchTemplateData": {"InstanceType": "c5.large"}}),
        json!({"LaunchTemplateName": "t", "LaunchTemplateData": {"InstanceType": "m5.large", "ImageId": "ami-0a"}}),
        json!({"LaunchConfigurationName": "old", "InstanceType": "t3.small", "UserData": "echo ECS_CLUSTER=shop"}),
        json!({"AutoScalingGroupName": "g", "MinSize": 0, "MaxSize": 4, "AvailabilityZones": ["us-east-1a"],
            "LaunchTemplate": {"LaunchTemplateName": "t", "Version": "$Latest"}}),
        json!({"AutoScalingGroupName": "g", "MinSize": 2}),
        json!({"name": "hosts", "autoScalingGroupProvider": {"autoScalingGroupArn": "g"}}),
        json!({"clusterName": "shop"}),
        json!({"cluster": "shop", "capacityProviders": [format!("{ECS}:capacity-provider/hosts")], "defaultCapacityProviderStrategy": []}),
        json!({"family": "web", "containerDefinitions": [{"name": "web", "memory": 300}]}),
        json!({"cluster": "shop", "serviceName": "web", "taskDefinition": "web:12", "desiredCount": 2}),
    ])
    .unwrap();
    let template = stack.launch_template("t").unwrap();
    assert_eq!(
        (template.instance_type.clone(), template.image_id.as_deref()),
        (Some("c5.large".into()), Some("ami-0a"))
    );
    assert_eq!(stack.launch_template("old").unwrap().agent.cluster, Some("shop".into()));
    assert_eq!(stack.groups[0].warm_pool.unwrap().min_size, 2);
    assert_eq!(stack.cluster("shop").unwrap().capacity_providers, ["hosts".into()]);
    assert_eq!((stack.task_definitions.len(), &*stack.services[0].task_definition), (1, "web:1"));
}

#[test]
fn what_a_reply_lacks_is_said() {
    let mut documents = account();
    documents[2]["failures"] = json!([{"arn": "api", "reason": "MISSING"}]);
    documents[6]["NextToken"] = json!("abc");
    documents.remove(4);
    let stack = read(&documents).unwrap();
    for words in ["could not describe `api`", "one page of several", "`web:2` is not in the stack: assumed `web:3`"] {
        assert!(says(&stack, words), "{:?}", messages(&stack));
    }
}

#[test]
fn requirements_and_a_distribution_on_their_own_become_one_group_under_a_provider() {
    let requirements = json!({"ArchitectureTypes": ["arm64"], "InstanceRequirements": {"VCpuCount": {"Min": 2}, "MemoryMiB": {"Min": 1}}});
    let stack = read(&[requirements, json!({"on-demand-percentage-above-base-capacity": 25})]).unwrap();
    let ([group], [_provider]) = (&stack.groups[..], &stack.providers[..]) else { panic!("{stack:?}") };
    assert_eq!((group.distribution().unwrap().on_demand_percentage(), group.overrides().len()), (25, 1));
    assert_eq!(stack.launch_templates[0].image_architecture, Some(Architecture::Arm64));
    assert!(says(&stack, "0 to 100 instances, and a provider") && !group.origin.is_certain("max_size"));
}

#[test]
fn a_misspelt_key_of_a_document_on_its_own_is_reported_once() {
    for (document, meant) in [
        (json!({"SpotInstancePools": 2, "OnDemandBaseCapcity": 1}), "OnDemandBaseCapacity"),
        (json!({"vcpu_count": {"min": 1, "mx": 2}, "memory_mib": {"min": 1}}), "max"),
        (
            json!({"name": "a", "autoScalingGroupProvider": {"autoScalingGroupArn": "g", "managedDrain": "ENABLED"}}),
            "managedDraining",
        ),
    ] {
        let errors = read(&[document]).unwrap_err().0;
        assert!(matches!(&errors[..], [only] if only.help == Some(format!("did you mean `{meant}`?"))), "{errors:?}");
    }
}

#[test]
fn unobins_language_gets_the_yaml_form() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("factory.ub");
    std::fs::write(
        &path,
        "factory: {\n  resources: {\n    p: aws.ecs-capacity-provider {\n      name: 'p'\n    }\n  }\n}\n",
    )
    .unwrap();
    let error = load_stack(&[&path], &Parameters::new(), None).unwrap_err().0.remove(0);
    assert_eq!((error.level, error.position.unwrap().line), (Level::Unusable, 3));

    std::fs::write(&path, error.help.unwrap().split_once("\n\n").unwrap().1).unwrap();
    assert_eq!(plimsoll_input::load_provider(&path).unwrap().provider.name.as_str(), "hosts");
}

#[test]
fn a_folders_replies_are_one_stack_and_other_tools_files_are_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let others = [
        json!({"services": {"web": {"image": "nginx"}}}),
        json!({"name": "app"}),
        json!({"clusterName": "k8s", "replicas": 2}),
        json!({"settings": [{"name": "a", "value": "b"}]}),
    ];
    for (index, document) in account().iter().chain(&others).enumerate() {
        std::fs::write(folder.path().join(format!("{index}.json")), document.to_string()).unwrap();
    }
    let stacks = find_stacks(&[folder.path().to_owned()], &Parameters::new(), None).unwrap();
    assert!(matches!(&stacks[..], [only] if only.errors.is_empty() && only.files.len() == account().len()));
}

fn places(value: &Value, path: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| places(value, format!("{path}/{key}"), found)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| places(item, format!("{path}/{at}"), found))
        }
        _ => {}
    }
    found.push(path);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn mutated_replies_give_a_stack_or_errors(changes in prop::collection::vec((any::<prop::sample::Index>(), 0..7_usize), 1..6)) {
        let mut root = Value::from(account());
        let mut all = Vec::new();
        places(&root, String::new(), &mut all);
        for (place, choice) in changes {
            let values = [json!(null), json!(-1), json!(1e300), json!(""), json!([]), json!({}), json!([[{"a": 1}]])];
            root.pointer_mut(place.get::<String>(&all)).into_iter().for_each(|value| *value = values[choice].clone());
        }
        if let Err(errors) = read(&[root]) {
            prop_assert!(!errors.0.is_empty() && errors.0.iter().all(|error| error.is_error()));
        }
    }
}

#[test]
fn a_description_without_its_name_is_refused_with_that_cause() {
    let errors = read(&[json!({"clusters": [{"clusterArn": format!("{ECS}:cluster/shop")}]})]).unwrap_err();
    assert!(errors.0[0].message.contains("lacks its name"), "{errors}");
}
