use plimsoll_model::scaling::{Load, Scalable};

use super::*;

const RESOURCE: &str = "service/default/web";

fn action(operation: &str) -> String {
    format!("application-autoscaling:{operation}")
}

fn web(members: Value) -> Value {
    with(
        json!({"ServiceNamespace": "ecs", "ResourceId": RESOURCE, "ScalableDimension": "ecs:service:DesiredCount"}),
        members,
    )
}

fn call(aws: &mut Aws, operation: &str, members: Value) -> Value {
    aws.call(&action(operation), web(members))
}

fn listed(aws: &mut Aws, things: &str) -> Value {
    aws.call(&action(&format!("Describe{things}")), json!({"ServiceNamespace": "ecs"}))[things].take()
}

fn create_service(aws: &mut Aws) {
    let strategy = json!([{"capacityProvider": "hosts", "weight": 1}]);
    let service =
        json!({"serviceName": "web", "taskDefinition": "web", "desiredCount": 0, "capacityProviderStrategy": strategy});
    aws.call("ecs:CreateService", service);
}

/// A service whose tasks have a quarter of a vCPU each, registered for 2 to 6 of them.
fn registered() -> Aws {
    let mut aws = managed();
    let container = json!({"name": "web", "image": "web", "cpu": 256, "memory": 512});
    aws.call("ecs:RegisterTaskDefinition", json!({"family": "web", "containerDefinitions": [container]}));
    create_service(&mut aws);
    call(&mut aws, "RegisterScalableTarget", json!({"MinCapacity": 2, "MaxCapacity": 6, "Tags": {"a": "1"}}));
    aws
}

fn desired(aws: &mut Aws) -> Value {
    aws.call("ecs:DescribeServices", json!({"services": ["web"]}))["services"][0]["desiredCount"].take()
}

fn half_busy() -> Value {
    let metric = json!({"PredefinedMetricType": "ECSServiceAverageCPUUtilization"});
    let tracking = json!({"TargetValue": 50.0, "PredefinedMetricSpecification": metric, "ScaleOutCooldown": 60});
    json!({"PolicyName": "cpu", "PolicyType": "TargetTrackingScaling", "TargetTrackingScalingPolicyConfiguration": tracking})
}

#[test]
fn registering_moves_a_service_inside_its_bounds_and_an_update_keeps_the_rest() {
    let mut aws = registered();
    assert_eq!(desired(&mut aws), 2);
    minutes(&mut aws, 1);
    call(&mut aws, "RegisterScalableTarget", json!({"SuspendedState": {"ScheduledScalingSuspended": true}}));
    call(
        &mut aws,
        "RegisterScalableTarget",
        json!({"MaxCapacity": 9, "SuspendedState": {"DynamicScalingInSuspended": true}}),
    );
    let target = listed(&mut aws, "ScalableTargets")[0].take();
    let suspended = json!({"DynamicScalingInSuspended": true, "DynamicScalingOutSuspended": false, "ScheduledScalingSuspended": true});
    let expected = web(json!({"MinCapacity": 2, "MaxCapacity": 9, "CreationTime": START, "SuspendedState": suspended}));
    assert_eq!(with(target.clone(), expected), target);
}

#[test]
fn target_tracking_scales_a_service_up_to_its_maximum_and_says_so() {
    let mut aws = registered();
    let links = call(&mut aws, "PutScalingPolicy", half_busy());
    let expected = with(with(web(half_busy()), links), json!({"CreationTime": START}));
    assert_eq!(listed(&mut aws, "ScalingPolicies"), json!([expected]));
    minutes(&mut aws, 10);
    // One vCPU at 50% would take eight tasks.
    let load = Load { vcpus: Some(1.0), ..Load::default() };
    aws.0.cloud.set_load(&Scalable::from_resource_id(RESOURCE).unwrap(), load).unwrap();
    minutes(&mut aws, 30);
    assert_eq!(desired(&mut aws), 6);
    let alarms = aws.call("monitoring:DescribeAlarms", json!({"AlarmNamePrefix": "TargetTracking-service/"}));
    assert_eq!(column(&alarms["MetricAlarms"], "StateValue"), json!(["ALARM", "OK"]));
    assert_eq!(listed(&mut aws, "ScalingActivities")[0]["Description"], "Setting desired count to 6.");
    let all = call(&mut aws, "DescribeScalingActivities", json!({"IncludeNotScaledActivities": true}));
    assert_eq!(
        all["ScalingActivities"][0]["NotScaledReasons"],
        json!([{"Code": "AlreadyAtMaxCapacity", "MaxCapacity": 6}])
    );
    call(&mut aws, "DeleteScalingPolicy", half_busy());
    assert_eq!(refusal(&mut aws, &action("DeleteScalingPolicy"), web(half_busy())), "ObjectNotFoundException");
}

#[test]
fn a_schedule_sets_the_bounds_and_its_activities_last_six_weeks() {
    let mut aws = registered();
    let bounds = json!({"MinCapacity": 4});
    let morning =
        json!({"ScheduledActionName": "up", "Schedule": "at(2026-01-05T01:00:00)", "ScalableTargetAction": bounds});
    call(&mut aws, "PutScheduledAction", morning);
    minutes(&mut aws, 63);
    assert_eq!(desired(&mut aws), 4);
    let pages =
        pages(&mut aws, &action("DescribeScalingActivities"), web(json!({"MaxResults": 2})), "ScalingActivities");
    assert_eq!(
        column(&pages[0], "Cause"),
        json!(["minimum capacity was set to 4", "scheduled action name up was triggered"])
    );
    assert_eq!(column(&pages[1], "Description"), json!(["Setting desired count to 2."]));
    aws.wait(Seconds::DAY * 43);
    assert_eq!(listed(&mut aws, "ScalingActivities"), json!([]));
}

#[test]
fn an_update_of_a_schedule_keeps_all_but_its_start_and_end() {
    let mut aws = registered();
    let up = json!({"ScheduledActionName": "up", "Timezone": "Asia/Tokyo", "ScalableTargetAction": {"MinCapacity": 4}});
    call(
        &mut aws,
        "PutScheduledAction",
        with(up.clone(), json!({"Schedule": "rate(2 hours)", "EndTime": START + DAY})),
    );
    assert_eq!(listed(&mut aws, "ScheduledActions")[0]["EndTime"], START + DAY);
    call(&mut aws, "PutScheduledAction", json!({"ScheduledActionName": "up", "Schedule": "rate(3 hours)"}));
    let found = listed(&mut aws, "ScheduledActions")[0].take();
    assert_eq!(with(found.clone(), with(up.clone(), json!({"Schedule": "rate(3 hours)", "EndTime": null}))), found);
    call(&mut aws, "DeleteScheduledAction", up);
    assert_eq!(listed(&mut aws, "ScheduledActions"), json!([]));
}

#[test]
fn a_target_takes_its_policies_and_tags_with_it() {
    let mut aws = registered();
    call(&mut aws, "PutScalingPolicy", half_busy());
    let target = json!({"ResourceARN": listed(&mut aws, "ScalableTargets")[0]["ScalableTargetARN"]});
    aws.call(&action("TagResource"), with(target.clone(), json!({"Tags": {"b": "2"}})));
    aws.call(&action("UntagResource"), with(target.clone(), json!({"TagKeys": ["a"]})));
    let many = with(target.clone(), json!({"Tags": Value::from_iter((0..50).map(|key| (key.to_string(), "")))}));
    assert_eq!(refusal(&mut aws, &action("TagResource"), many), "TooManyTagsException");
    assert_eq!(aws.call(&action("ListTagsForResource"), target.clone())["Tags"], json!({"b": "2"}));
    call(&mut aws, "DeregisterScalableTarget", json!({}));
    assert_eq!(listed(&mut aws, "ScalingPolicies"), json!([]));
    assert_eq!(refusal(&mut aws, &action("ListTagsForResource"), target), "ResourceNotFoundException");
    assert_eq!(refusal(&mut aws, &action("PutScalingPolicy"), web(half_busy())), "ObjectNotFoundException");
}

#[test]
fn deleting_a_service_deregisters_it() {
    let mut aws = registered();
    aws.call("ecs:DeleteService", json!({"service": "web", "force": true}));
    assert_eq!(listed(&mut aws, "ScalableTargets"), json!([]));
    minutes(&mut aws, 10);
    create_service(&mut aws);
    let arn =
        call(&mut aws, "RegisterScalableTarget", json!({"MinCapacity": 0, "MaxCapacity": 1}))["ScalableTargetARN"]
            .take();
    assert_eq!(aws.call(&action("ListTagsForResource"), json!({"ResourceARN": arn}))["Tags"], json!({}));
}

#[test]
fn only_a_service_that_exists_can_be_registered_and_other_namespaces_are_forwarded() {
    let (mut aws, register) = (registered(), action("RegisterScalableTarget"));
    let table = json!({"ServiceNamespace": "dynamodb", "ResourceId": "table/jobs"});
    for bad in [
        json!({"ResourceId": "service/default/absent"}),
        json!({"MaxCapacity": 0}),
        json!({"MinCapacity": -1}),
        table.clone(),
    ] {
        let request = web(with(json!({"MinCapacity": 1, "MaxCapacity": 2}), bad));
        assert_eq!(refusal(&mut aws, &register, request), "ValidationException");
    }
    assert!(is_forwarded(&aws, &register, table));
    assert!(!is_forwarded(&aws, &register, web(json!({}))));
}
