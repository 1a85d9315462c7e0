//! When alarms go off.

use plimsoll_cloud::policies::GapCause;
use plimsoll_model::group::Process;
use plimsoll_model::scaling::ComparisonOperator::*;
use plimsoll_model::scaling::{MissingData, Statistic};

use super::*;

/// An empty group that its alarm sets to 1.
fn switch(change: impl FnOnce(Alarm) -> Alarm) -> Rig {
    let mut rig = Rig::group(0, 0, 9);
    rig.policy("on", simple("ExactCapacity", 1));
    rig.cloud.put_metric_alarm(change(rig.alarm_for("on", GreaterThanThreshold))).unwrap();
    rig
}

/// The minute, from 1, in which the alarm first goes off.
fn goes_off(mut rig: Rig, samples: &[f64]) -> Option<usize> {
    let is_on = |sample: &f64| {
        rig.depth(*sample);
        rig.after(1) == 1
    };
    samples.iter().position(is_on).map(|index| index + 1)
}

#[test]
fn an_alarm_needs_its_datapoints_within_its_periods() {
    let of_three =
        |datapoints| switch(|alarm| Alarm { evaluation_periods: 3, datapoints_to_alarm: datapoints, ..alarm });
    let samples = [60.0, 0.0, 0.0, 60.0, 50.0, 60.0, 60.0, 60.0];
    assert_eq!(goes_off(of_three(Some(2)), &samples), Some(6));
    assert_eq!(goes_off(of_three(None), &samples), Some(8));
}

#[test]
fn a_long_period_slides_by_the_minute_under_its_statistic() {
    let samples = [0.0, 0.0, 0.0, 30.0, 30.0, 60.0, 55.0, 70.0, 70.0];
    for (statistic, minute) in
        [(Statistic::Sum, 5), (Statistic::Maximum, 6), (Statistic::Average, 8), (Statistic::Minimum, 8)]
    {
        let rig = switch(|alarm| Alarm { period: Some(Seconds(180)), statistic: Some(statistic), ..alarm });
        assert_eq!(goes_off(rig, &samples), Some(minute), "{statistic:?}");
    }
}

#[test]
fn an_empty_group_reports_no_cpu_which_an_alarm_may_treat_as_a_breach() {
    for (treatment, expected) in [(None, 0), (Some(MissingData::NotBreaching), 0), (Some(MissingData::Breaching), 1)] {
        let metric_name = Some("CPUUtilization".to_owned());
        let mut rig = switch(|alarm| Alarm { metric_name, treat_missing_data: treatment, ..alarm });
        rig.load(json!({"vcpus": 8}));
        assert_eq!(rig.after(2), expected, "{treatment:?}");
    }
}

#[test]
fn an_alarm_that_is_still_in_breach_acts_when_notifications_resume() {
    let mut rig = switch(|alarm| alarm);
    rig.cloud.suspend_processes(rig.hosts_id(), &[Process::AlarmNotification]).unwrap();
    rig.depth(60.0);
    assert_eq!(rig.after(60), 0);
    assert_eq!(rig.holds(), [Hold::Suspended]);
    rig.cloud.resume_processes(rig.hosts_id(), &[Process::AlarmNotification]).unwrap();
    assert_eq!(rig.after(1), 1);
}

#[test]
fn a_deleted_alarm_or_policy_acts_no_more() {
    let mut rig = switch(|alarm| alarm);
    rig.cloud.delete_alarms(&["on"]);
    assert_eq!(rig.cloud.scaling_gaps()[0].cause, GapCause::NoAlarm { policy: "on".to_owned() });
    assert_eq!(goes_off(rig, &[60.0; 3]), None);

    let mut rig = switch(|alarm| alarm);
    let policy = PolicyRef { target: rig.target.clone(), name: "on".to_owned() };
    rig.cloud.delete_scaling_policy(&policy).unwrap();
    assert!(rig.cloud.delete_scaling_policy(&policy).is_err());
    assert_eq!(goes_off(rig, &[60.0; 3]), None);
}

#[test]
fn an_alarm_that_aws_would_refuse_is_refused_with_every_cause() {
    let mut rig = Rig::group(0, 0, 1);
    let alarm = Alarm { period: Some(Seconds(0)), threshold: None, ..rig.alarm_for("on", LessThanThreshold) };
    let error = rig.cloud.put_metric_alarm(alarm).unwrap_err();
    assert_eq!(error.violations.iter().map(|violation| &violation.path).collect::<Vec<_>>(), ["threshold", "period"]);
}
