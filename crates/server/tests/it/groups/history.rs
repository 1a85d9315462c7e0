use plimsoll_model::Seconds;
use serde_json::{Value, json};

use super::{Hosts, column};

fn activities(hosts: &mut Hosts, request: Value) -> Value {
    hosts.call("DescribeScalingActivities", request)["Activities"].take()
}

#[test]
fn activities_come_newest_first_with_their_causes_and_failures() {
    let mut hosts = Hosts::of(2);
    hosts.run_out_of_capacity(Seconds::HOUR);
    hosts.call("SetDesiredCapacity", json!({"DesiredCapacity": 3}));
    hosts.wait(5);
    let statuses = hosts.paged("DescribeScalingActivities", "Activities", "/StatusCode");
    assert_eq!(statuses, ["Failed", "Successful", "Successful"]);
    let failed = activities(&mut hosts, json!({"Filters": [{"Name": "Status", "Values": ["Failed"]}]}));
    let message = "We currently do not have sufficient m5.large capacity in the Availability Zone you requested \
                   (us-east-1a). Launching EC2 instance failed.";
    assert_eq!(column(&failed, "/StatusMessage"), [message]);
    let cause = "At 2026-01-05T00:10:00Z: A request changed the desired capacity from 2 to 3.";
    assert!(failed[0]["Cause"].as_str().unwrap().starts_with(cause));
    assert_eq!(activities(&mut hosts, json!({"ActivityIds": [failed[0]["ActivityId"], "none"]})), failed);
    let recent = json!({"Filters": [{"Name": "StartTimeLowerBound", "Values": ["2026-01-05T00:05:00Z"]}]});
    assert_eq!(activities(&mut hosts, recent), failed);
}

#[test]
fn a_deleted_group_keeps_its_activities_for_six_weeks_and_apart_from_its_namesake() {
    let mut hosts = Hosts::of(1);
    hosts.call("DeleteAutoScalingGroup", json!({"ForceDelete": true}));
    hosts.0.group("hosts", json!({}));
    assert_eq!(activities(&mut hosts, json!({})), json!([]));
    hosts.wait(41 * 24 * 60);
    let kept = activities(&mut hosts, json!({"IncludeDeletedGroups": true}));
    assert_eq!(column(&kept, "/AutoScalingGroupState"), ["Deleted"; 2]);
    assert_eq!(column(&kept, "/StatusCode"), ["Successful"; 2]);
    hosts.wait(2 * 24 * 60);
    assert_eq!(activities(&mut hosts, json!({"IncludeDeletedGroups": true})), json!([]));
}
