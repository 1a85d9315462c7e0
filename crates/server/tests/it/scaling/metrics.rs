use super::*;

const STATISTICS: &str = "monitoring:GetMetricStatistics";
const DATA: &str = "monitoring:GetMetricData";

/// The first hour, by the minute.
fn statistics(changes: Value) -> Value {
    let hour = json!({"StartTime": START, "EndTime": START + 3600, "Period": 60, "Statistics": ["Average"]});
    with(with(reservation(), hour), changes)
}

fn datapoints(aws: &mut Aws, changes: Value) -> Value {
    aws.call(STATISTICS, statistics(changes))["Datapoints"].take()
}

fn query(id: &str, stat: &str) -> Value {
    json!({"Id": id, "MetricStat": {"Metric": reservation(), "Period": 60, "Stat": stat}})
}

fn data(queries: Value, changes: Value) -> Value {
    with(json!({"MetricDataQueries": queries, "StartTime": START, "EndTime": START + 3600}), changes)
}

/// Its metric is 100 for three minutes and 200 for two, since the group may not grow.
fn stuck() -> Aws {
    let mut aws = managed();
    aws.call("autoscaling:SuspendProcesses", json!({"AutoScalingGroupName": "hosts"}));
    minutes(&mut aws, 2);
    run_tasks(&mut aws, 1);
    minutes(&mut aws, 2);
    aws
}

#[test]
fn one_task_takes_the_reservation_to_200_then_to_50_and_back_to_100() {
    let mut aws = managed();
    run_tasks(&mut aws, 1);
    minutes(&mut aws, 40);
    let datapoints = datapoints(&mut aws, json!({}));
    assert_eq!(column(&datapoints, "Timestamp"), Value::from_iter((0..=40).map(|minute| START + 60 * minute)));
    let values: Vec<f64> = serde_json::from_value(column(&datapoints, "Average")).unwrap();
    assert_eq!((values[0], values[1], values[40]), (100.0, 200.0, 100.0));
    assert_eq!(values.iter().filter(|&&value| value == 50.0).count(), 15);
}

#[test]
fn the_reservation_is_not_rounded() {
    let mut aws = managed();
    let three = json!({"AutoScalingGroupName": "hosts", "MinSize": 3, "MaxSize": 3});
    aws.call("autoscaling:UpdateAutoScalingGroup", three);
    minutes(&mut aws, 10);
    run_tasks(&mut aws, 4);
    minutes(&mut aws, 2);
    assert_eq!(datapoints(&mut aws, json!({}))[12]["Average"], 400.0 / 3.0);
}

#[test]
fn a_period_sums_up_its_minutes() {
    let mut aws = stuck();
    let all = json!({"Period": 300, "Statistics": ["Average", "Minimum", "Maximum", "Sum", "SampleCount"]});
    let expected = json!({
        "Timestamp": START, "Unit": "Percent",
        "Average": 140.0, "Minimum": 100.0, "Maximum": 200.0, "Sum": 700.0, "SampleCount": 5.0,
    });
    assert_eq!(datapoints(&mut aws, all), json!([expected]));
    let ranks = json!({"Period": 300, "Statistics": null, "ExtendedStatistics": ["p50", "p90"]});
    assert_eq!(datapoints(&mut aws, ranks)[0]["ExtendedStatistics"], json!({"p50": 100.0, "p90": 200.0}));
}

#[test]
fn periods_count_from_the_minute_of_the_start_and_leave_out_the_end() {
    let window = json!({"StartTime": START + 94, "EndTime": START + 240, "Period": 120, "Statistics": ["Sum"]});
    let found = datapoints(&mut stuck(), window);
    assert_eq!(column(&found, "Timestamp"), json!([START + 60, START + 180]));
    assert_eq!(column(&found, "Sum"), json!([200.0, 200.0]));
}

#[test]
fn another_unit_or_fewer_dimensions_name_another_metric() {
    let mut aws = stuck();
    assert_eq!(datapoints(&mut aws, json!({"Unit": "Bytes"})), json!([]));
    assert_eq!(datapoints(&mut aws, json!({"Dimensions": [{"Name": "ClusterName", "Value": "default"}]})), json!([]));
}

#[test]
fn an_idle_month_stores_nothing_and_is_kept_only_in_coarser_periods() {
    let mut aws = managed();
    minutes(&mut aws, 10);
    aws.0.records.take_changed().for_each(drop);
    aws.wait(Seconds::DAY * 30);
    assert_eq!(aws.0.records.take_changed().count(), 0);
    let mut counts = |period: i64| {
        column(&datapoints(&mut aws, json!({"Period": period, "Statistics": ["SampleCount"]})), "SampleCount")
    };
    assert_eq!((counts(60), counts(1800)), (json!([]), json!([30.0, 30.0])));
    aws.wait(Seconds::DAY * 430);
    assert_eq!(datapoints(&mut aws, json!({"Period": 3600})), json!([]));
}

#[test]
fn a_provider_that_leaves_its_cluster_stops_publishing_and_is_listed_for_two_weeks() {
    let mut aws = managed();
    aws.wait(Seconds(150));
    detach(&mut aws);
    minutes(&mut aws, 300);
    assert_eq!(column(&datapoints(&mut aws, json!({})), "Timestamp"), json!([START, START + 60, START + 120]));
    let listed =
        |aws: &mut Aws, filter| aws.call("monitoring:ListMetrics", filter)["Metrics"].as_array().unwrap().len();
    assert_eq!(listed(&mut aws, json!({"Dimensions": [{"Name": "ClusterName"}]})), 1);
    assert_eq!(listed(&mut aws, json!({"Dimensions": [{"Name": "ClusterName", "Value": "other"}]})), 0);
    assert_eq!(listed(&mut aws, json!({"RecentlyActive": "PT3H"})), 0);
    aws.wait(Seconds::DAY * 14);
    assert_eq!(listed(&mut aws, json!({})), 0);
}

#[test]
fn metric_data_comes_newest_first_unless_asked_otherwise() {
    let mut aws = stuck();
    let queries = json!([query("m", "Average"), with(query("hidden", "Sum"), json!({"ReturnData": false}))]);
    let mut values = |changes| column(&aws.call(DATA, data(queries.clone(), changes))["MetricDataResults"], "Values");
    assert_eq!(values(json!({})), json!([[200.0, 200.0, 100.0, 100.0, 100.0]]));
    assert_eq!(values(json!({"ScanBy": "TimestampAscending"})), json!([[100.0, 100.0, 100.0, 200.0, 200.0]]));
}

#[test]
fn pages_of_metric_data_hold_each_datapoint_once() {
    let request = data(json!([query("a", "Maximum"), query("b", "SampleCount")]), json!({"MaxDatapoints": 4}));
    let pages = pages(&mut stuck(), DATA, request, "MetricDataResults");
    let each = |member| Value::from_iter(pages.iter().map(|page| column(page, member)));
    assert_eq!(each("Values"), json!([[[200.0, 200.0, 100.0, 100.0], []], [[100.0], [1.0, 1.0, 1.0]], [[1.0, 1.0]]]));
    assert_eq!(each("StatusCode"), json!([["PartialData", "PartialData"], ["Complete", "PartialData"], ["Complete"]]));
}

#[test]
fn bad_requests_for_metrics_are_refused() {
    let mut aws = stuck();
    for (changes, code) in [
        (json!({"Period": 90}), "InvalidParameterValue"),
        (json!({"Period": 0}), "InvalidParameterValue"),
        (json!({"EndTime": START}), "InvalidParameterValue"),
        (json!({"EndTime": START + DAY + 60}), "InvalidParameterCombination"),
        (json!({"Statistics": []}), "InvalidParameterCombination"),
        (json!({"Statistics": [], "ExtendedStatistics": ["p101"]}), "InvalidParameterValue"),
    ] {
        assert_eq!(refusal(&mut aws, STATISTICS, statistics(changes.clone())), code, "{changes}");
    }
    for queries in [json!([]), json!([query("M", "Sum")]), json!([query("m", "Sum"), query("m", "Sum")])] {
        assert_eq!(refusal(&mut aws, DATA, data(queries, json!({}))), "ValidationError");
    }
    let math = data(json!([query("m", "Sum"), {"Id": "e", "Expression": "m * 2"}]), json!({}));
    assert!(aws.try_call(DATA, math).unwrap_err().message.contains("metric math"));
}

#[test]
fn the_widest_range_of_time_is_answered() {
    let hourly = with(query("m", "Sum"), json!({"MetricStat": {"Period": 3600}}));
    let reply = stuck().call(DATA, data(json!([hourly]), json!({"StartTime": -1e300, "EndTime": 1e300})));
    assert_eq!(reply["MetricDataResults"][0]["Values"], json!([700.0]));
}

#[test]
fn only_other_namespaces_are_forwarded() {
    let aws = Aws::new();
    assert!(is_forwarded(&aws, STATISTICS, statistics(json!({"Namespace": "Jobs"}))));
    assert!(!is_forwarded(&aws, STATISTICS, statistics(json!({}))));
    assert!(!is_forwarded(&aws, DATA, data(json!([query("m", "Sum")]), json!({}))));
}

#[test]
fn a_group_publishes_its_sizes_while_they_are_switched_on() {
    let mut aws = Aws::new();
    aws.group("hosts", json!({}));
    aws.wait(Seconds(90));
    let hosts = json!({"AutoScalingGroupName": "hosts", "Granularity": "1Minute", "DesiredCapacity": 2});
    aws.call("autoscaling:EnableMetricsCollection", hosts.clone());
    minutes(&mut aws, 1);
    aws.call("autoscaling:SetDesiredCapacity", hosts.clone());
    minutes(&mut aws, 5);
    aws.call("autoscaling:DisableMetricsCollection", hosts);
    minutes(&mut aws, 5);
    let mut values = |name: &str| {
        let dimensions = json!([{"Name": "AutoScalingGroupName", "Value": "hosts"}]);
        let metric = json!({"Namespace": "AWS/AutoScaling", "MetricName": name, "Dimensions": dimensions});
        column(&datapoints(&mut aws, metric), "Average")
    };
    assert_eq!(values("GroupDesiredCapacity"), json!([0.0, 2.0, 2.0, 2.0, 2.0, 2.0]));
    let in_service = values("GroupInServiceInstances");
    assert_eq!((&in_service[0], &in_service[5]), (&json!(0.0), &json!(2.0)));
}
