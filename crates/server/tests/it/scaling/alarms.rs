use super::*;

const PUT: &str = "monitoring:PutMetricAlarm";
const DESCRIBE: &str = "monitoring:DescribeAlarms";

fn listed(aws: &mut Aws, filter: Value, member: &str) -> Value {
    column(&aws.call(DESCRIBE, filter)["MetricAlarms"], member)
}

fn states(aws: &mut Aws) -> Value {
    listed(aws, json!({}), "StateValue")
}

#[test]
fn managed_scaling_has_two_alarms_and_scales_as_they_go_off() {
    let mut aws = managed();
    assert_eq!(listed(&mut aws, json!({}), "EvaluationPeriods"), json!([1, 15]));
    assert_eq!(listed(&mut aws, json!({}), "Threshold"), json!([100.0, 100.0]));
    run_tasks(&mut aws, 1);
    let mut changes = Vec::new();
    for _ in 0..30 {
        minutes(&mut aws, 1);
        changes.push(json!([states(&mut aws), aws.described_group("hosts")["DesiredCapacity"]]));
    }
    changes.dedup();
    let (quiet, high, low) = (["OK", "OK"], ["ALARM", "OK"], ["OK", "ALARM"]);
    assert_eq!(json!(changes), json!([[high, 2], [quiet, 2], [low, 1], [quiet, 1]]));
}

#[test]
fn the_alarms_of_managed_scaling_go_only_with_it() {
    let mut aws = managed();
    let names = listed(&mut aws, json!({"AlarmNamePrefix": "TargetTracking-hosts-Alarm"}), "AlarmName");
    assert_eq!(refusal(&mut aws, "monitoring:DeleteAlarms", json!({"AlarmNames": names})), "ValidationError");
    detach(&mut aws);
    assert_eq!(states(&mut aws), json!([]));
}

#[test]
fn an_alarm_is_returned_as_it_was_put() {
    let mut aws = Aws::new();
    let more = json!({"AlarmDescription": "Deep", "OKActions": ["arn:aws:sns:us-east-1:1:ops"], "Unit": "Count"});
    let request = with(deep_queue("deep"), more);
    aws.call(PUT, request.clone());
    let mut alarm = aws.call(DESCRIBE, json!({"AlarmNames": ["deep", "absent"]}))["MetricAlarms"][0].take();
    alarm.as_object_mut().unwrap().remove("StateReason");
    let defaults = json!({
        "AlarmArn": "arn:aws:cloudwatch:us-east-1:123456789012:alarm:deep", "AlarmConfigurationUpdatedTimestamp": START,
        "ActionsEnabled": true, "AlarmActions": [], "InsufficientDataActions": [], "Dimensions": [],
        "StateValue": "INSUFFICIENT_DATA",
    });
    assert_eq!(alarm, with(defaults, request));
    assert_eq!(refusal(&mut aws, PUT, with(deep_queue("deep"), json!({"Period": 45}))), "ValidationError");
    assert_eq!(listed(&mut aws, json!({}), "AlarmDescription"), json!(["Deep"]));
}

#[test]
fn an_alarm_on_the_reservation_needs_its_datapoints() {
    let mut aws = managed();
    aws.call("autoscaling:SuspendProcesses", json!({"AutoScalingGroupName": "hosts"}));
    let three_minutes = json!({"Threshold": 100, "EvaluationPeriods": 3});
    aws.call(PUT, with(with(deep_queue("short"), reservation()), three_minutes));
    run_tasks(&mut aws, 1);
    for expected in ["INSUFFICIENT_DATA", "OK", "OK", "ALARM"] {
        assert_eq!(listed(&mut aws, json!({"AlarmNames": ["short"]}), "StateValue"), json!([expected]));
        minutes(&mut aws, 1);
    }
}

#[test]
fn an_alarm_without_data_is_in_the_state_that_it_asks_for() {
    let mut aws = Aws::new();
    for treatment in ["breaching", "ignore", "missing", "notBreaching"] {
        aws.call(PUT, with(deep_queue(treatment), json!({"TreatMissingData": treatment})));
    }
    minutes(&mut aws, 1);
    assert_eq!(states(&mut aws), json!(["ALARM", "INSUFFICIENT_DATA", "INSUFFICIENT_DATA", "OK"]));
    assert_eq!(listed(&mut aws, json!({"StateValue": "OK"}), "AlarmName"), json!(["notBreaching"]));
}

#[test]
fn alarms_are_paged_by_name_whoever_keeps_them() {
    let mut aws = managed();
    for name in ["b", "A", "ab"] {
        aws.call(PUT, deep_queue(name));
    }
    let pages = pages(&mut aws, DESCRIBE, json!({"MaxRecords": 2}), "MetricAlarms");
    let metrics = Value::from_iter(pages.iter().map(|page| column(page, "Namespace")));
    assert_eq!(metrics, json!([["Jobs", "AWS/ECS/ManagedScaling"], ["AWS/ECS/ManagedScaling", "Jobs"], ["Jobs"]]));
    assert_eq!(listed(&mut aws, json!({"AlarmNamePrefix": "a"}), "AlarmName"), json!(["ab"]));
    assert_eq!(listed(&mut aws, json!({"ActionPrefix": "arn:aws:autoscaling"}), "Period"), json!([60, 60]));
}

#[test]
fn an_alarms_tags_outlast_an_update_and_go_with_it() {
    let mut aws = Aws::new();
    let tag = |key: &str| json!({"Key": key, "Value": "x"});
    let alarm = json!({"ResourceARN": "arn:aws:cloudwatch:us-east-1:123456789012:alarm:deep"});
    aws.call(PUT, with(deep_queue("deep"), json!({"Tags": [tag("a"), tag("b")]})));
    aws.call(PUT, with(deep_queue("deep"), json!({"Tags": [tag("ignored")]})));
    aws.call("monitoring:TagResource", with(alarm.clone(), json!({"Tags": [tag("c")]})));
    aws.call("monitoring:UntagResource", with(alarm.clone(), json!({"TagKeys": ["a"]})));
    assert_eq!(aws.call("monitoring:ListTagsForResource", alarm.clone())["Tags"], json!([tag("b"), tag("c")]));
    aws.call("monitoring:DeleteAlarms", json!({"AlarmNames": ["deep", "absent"]}));
    assert_eq!(refusal(&mut aws, "monitoring:ListTagsForResource", alarm.clone()), "ResourceNotFoundException");
    aws.call(PUT, deep_queue("deep"));
    assert_eq!(aws.call("monitoring:ListTagsForResource", alarm)["Tags"], json!([]));
}
