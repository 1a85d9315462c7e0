use plimsoll_model::scaling::{Load, Scalable};
use plimsoll_server::api::request::read;

use super::*;

const PUT: &str = "autoscaling:PutScalingPolicy";
const SCHEDULE: &str = "autoscaling:PutScheduledUpdateGroupAction";

fn hosts(members: Value) -> Value {
    with(json!({"AutoScalingGroupName": "hosts"}), members)
}

fn with_group() -> Aws {
    let mut aws = Aws::new();
    aws.group("hosts", json!({}));
    aws
}

fn add_three(name: &str) -> Value {
    let steps = json!([{"MetricIntervalLowerBound": 0.0, "ScalingAdjustment": 3}]);
    hosts(
        json!({"PolicyName": name, "PolicyType": "StepScaling", "AdjustmentType": "ChangeInCapacity", "StepAdjustments": steps}),
    )
}

fn policies(aws: &mut Aws, filter: Value) -> Value {
    aws.call("autoscaling:DescribePolicies", filter)["ScalingPolicies"].take()
}

fn actions(aws: &mut Aws, filter: Value) -> Value {
    aws.call("autoscaling:DescribeScheduledActions", filter)["ScheduledUpdateGroupActions"].take()
}

#[test]
fn an_alarm_drives_a_step_policy() {
    let mut aws = with_group();
    let arn = aws.call(PUT, add_three("out"))["PolicyARN"].take();
    aws.call("monitoring:PutMetricAlarm", with(deep_queue("deep"), json!({"AlarmActions": [arn]})));
    let load = Load { metrics: [("Depth".to_owned(), 11.0)].into(), ..Load::default() };
    aws.0.cloud.set_load(&Scalable::Group("hosts".into()), load).unwrap();
    minutes(&mut aws, 1);
    assert_eq!(aws.described_group("hosts")["DesiredCapacity"], 3);
    assert_eq!(aws.call("monitoring:DescribeAlarms", json!({}))["MetricAlarms"][0]["StateValue"], "ALARM");
    let alarm = json!({"AlarmName": "deep", "AlarmARN": "arn:aws:cloudwatch:us-east-1:123456789012:alarm:deep"});
    let added = json!({"PolicyARN": arn, "Alarms": [alarm], "Enabled": true, "MetricAggregationType": "Average"});
    assert_eq!(policies(&mut aws, json!({"PolicyNames": [arn]})), json!([with(add_three("out"), added)]));
}

#[test]
fn a_stacks_policy_is_described_like_one_that_was_put() {
    let metric = json!({"MetricName": "Depth", "Namespace": "Jobs", "Statistic": "Sum"});
    let tracking = json!({"TargetValue": 40.0, "CustomizedMetricSpecification": metric});
    let request = hosts(
        json!({"PolicyName": "even", "PolicyType": "TargetTrackingScaling", "TargetTrackingConfiguration": tracking}),
    );
    let (mut called, mut deployed) = (with_group(), with_group());
    let alarms = called.call(PUT, request.clone())["Alarms"].take();
    deployed.0.cloud.put_scaling_policy(read(&request).unwrap()).unwrap();
    assert_eq!(policies(&mut deployed, json!({})), policies(&mut called, json!({})));
    let found = called.call("monitoring:DescribeAlarms", json!({"AlarmNames": column(&alarms, "AlarmName")}));
    assert_eq!(column(&found["MetricAlarms"], "Threshold"), json!([40.0, 28.0]));
}

#[test]
fn the_policy_of_managed_scaling_is_listed_and_left_to_ecs() {
    let mut aws = managed();
    let policy = policies(&mut aws, hosts(json!({"PolicyTypes": ["TargetTrackingScaling"]})))[0].take();
    assert!(policy["PolicyName"].as_str().unwrap().starts_with("ECSManagedAutoScalingPolicy-"));
    assert_eq!(policy["TargetTrackingConfiguration"]["TargetValue"], 100.0);
    assert_eq!(policy["EstimatedInstanceWarmup"], 300);
    assert_eq!(
        refusal(&mut aws, "autoscaling:DeletePolicy", json!({"PolicyName": policy["PolicyARN"]})),
        "ValidationError"
    );
    assert_eq!(policies(&mut aws, json!({"PolicyTypes": ["StepScaling"]})), json!([]));
}

#[test]
fn policies_are_paged_across_groups_and_go_with_their_group() {
    let mut aws = with_group();
    aws.group("more", json!({}));
    for (group, name) in [("more", "a"), ("hosts", "c"), ("hosts", "b"), ("more", "d"), ("hosts", "e")] {
        aws.call(PUT, with(add_three(name), json!({"AutoScalingGroupName": group})));
    }
    let pages = pages(&mut aws, "autoscaling:DescribePolicies", json!({"MaxRecords": 2}), "ScalingPolicies");
    let names = Value::from_iter(pages.iter().map(|page| column(page, "PolicyName")));
    assert_eq!(names, json!([["b", "c"], ["e", "a"], ["d"]]));
    aws.call("autoscaling:DeletePolicy", json!({"PolicyName": pages[2][0]["PolicyARN"]}));
    aws.call("autoscaling:DeleteAutoScalingGroup", hosts(json!({})));
    minutes(&mut aws, 5);
    aws.group("hosts", json!({}));
    assert_eq!(column(&policies(&mut aws, json!({})), "PolicyName"), json!(["a"]));
}

#[test]
fn a_refused_policy_leaves_the_old_one() {
    let mut aws = with_group();
    aws.call(PUT, add_three("out"));
    let before = policies(&mut aws, json!({}));
    for bad in [json!({"StepAdjustments": []}), json!({"PolicyType": "Magic"}), json!({"Cooldown": -1})] {
        assert_eq!(refusal(&mut aws, PUT, with(add_three("out"), bad)), "ValidationError");
    }
    assert_eq!(policies(&mut aws, json!({})), before);
}

#[test]
fn an_action_runs_once_and_is_gone() {
    let mut aws = with_group();
    aws.call(SCHEDULE, hosts(json!({"ScheduledActionName": "up", "StartTime": START + 600, "DesiredCapacity": 4})));
    assert_eq!(column(&actions(&mut aws, json!({"EndTime": START + 600})), "StartTime"), json!([START + 600]));
    assert_eq!(actions(&mut aws, json!({"StartTime": START + 601})), json!([]));
    minutes(&mut aws, 13);
    assert_eq!(aws.described_group("hosts")["DesiredCapacity"], 4);
    assert_eq!(actions(&mut aws, json!({})), json!([]));
}

#[test]
fn a_recurring_action_shows_its_next_run_until_it_is_deleted() {
    let mut aws = with_group();
    let action =
        hosts(json!({"ScheduledActionName": "day", "Recurrence": "0 9 * * *", "TimeZone": "Asia/Dubai", "MinSize": 1}));
    aws.call(SCHEDULE, action.clone());
    aws.wait(Seconds::DAY);
    let found = actions(&mut aws, json!({"ScheduledActionNames": ["day"]}))[0].take();
    assert_eq!(found["StartTime"], START + DAY + 5 * 3600);
    assert_eq!(with(found.clone(), action.clone()), found);
    aws.call("autoscaling:DeleteScheduledAction", action.clone());
    assert_eq!(refusal(&mut aws, "autoscaling:DeleteScheduledAction", action), "ValidationError");
}

#[test]
fn a_start_time_must_lie_ahead_and_be_free() {
    let mut aws = with_group();
    let at = |name: &str, time: f64| hosts(json!({"ScheduledActionName": name, "StartTime": time, "MaxSize": 5}));
    let soon = (START + 60) as f64;
    aws.call(SCHEDULE, at("first", soon));
    aws.call(SCHEDULE, at("first", soon));
    for (time, code) in [(soon, "AlreadyExists"), (soon - 61.0, "ValidationError"), (1e300, "ValidationError")] {
        assert_eq!(refusal(&mut aws, SCHEDULE, at("second", time)), code);
    }
}
