use plimsoll_model::Seconds;
use serde_json::{Value, json};

use super::Hosts;

const TEMPLATE: &str = "/LaunchTemplate/LaunchTemplateName";

impl Hosts {
    fn start_refresh(&mut self, preferences: Value) {
        self.call("StartInstanceRefresh", json!({"Preferences": preferences}));
    }

    fn refresh(&mut self) -> Value {
        self.call("DescribeInstanceRefreshes", json!({}))["InstanceRefreshes"][0].take()
    }

    /// The fewest instances in service and the most in all, looking every second until the refresh ends.
    fn watch_refresh(&mut self) -> (u32, u32) {
        let (mut fewest, mut most) = (u32::MAX, 0);
        for _ in 0..20_000 {
            let (_, group) = self.0.0.cloud.groups().next().unwrap();
            (fewest, most) = (fewest.min(group.in_service()), most.max(group.capacity()));
            if group.refresh().unwrap().ended.is_some() {
                break;
            }
            self.0.wait(Seconds(1));
        }
        (fewest, most)
    }

    fn survivors(&mut self, old: &[Value]) -> usize {
        self.ids().iter().filter(|id| old.contains(id)).count()
    }

    /// Four instances of version 1 of `hosts`, which have begun to give way to the template `next`.
    fn moving_to_next(preferences: Value) -> Self {
        let pinned = json!({"LaunchTemplateName": "hosts", "Version": "1"});
        let mut hosts = Self::new(json!({"DesiredCapacity": 4, "LaunchTemplate": pinned}));
        let desired = json!({"LaunchTemplate": {"LaunchTemplateId": hosts.0.template("next")}});
        hosts.call("StartInstanceRefresh", json!({"DesiredConfiguration": desired, "Preferences": preferences}));
        hosts
    }
}

#[test]
fn a_refresh_replaces_every_instance_within_its_healthy_percentages() {
    for (desired, preferences, bounds) in [
        (10, json!({}), (9, 10)),
        (10, json!({"MinHealthyPercentage": 50}), (5, 10)),
        (10, json!({"MinHealthyPercentage": 100, "MaxHealthyPercentage": 120, "InstanceWarmup": 60}), (10, 12)),
        (10, json!({"MinHealthyPercentage": 100}), (10, 11)),
        (1, json!({}), (0, 1)),
    ] {
        let mut hosts = Hosts::of(desired);
        let old = hosts.ids();
        hosts.start_refresh(preferences.clone());
        assert_eq!(hosts.watch_refresh(), bounds, "{preferences}");
        let refresh = hosts.refresh();
        assert_eq!((&refresh["Status"], &refresh["PercentageComplete"]), (&json!("Successful"), &json!(100)));
        assert_eq!((hosts.survivors(&old), hosts.ids().len()), (0, desired as usize));
    }
}

#[test]
fn protected_instances_are_waited_for_ignored_or_replaced() {
    for (choice, status, survivors) in
        [("Wait", "Failed", 1), ("Ignore", "Successful", 1), ("Refresh", "Successful", 0)]
    {
        let mut hosts = Hosts::of(2);
        let old = hosts.ids();
        hosts.call("SetInstanceProtection", json!({"InstanceIds": [old[0]], "ProtectedFromScaleIn": true}));
        hosts.start_refresh(json!({"ScaleInProtectedInstances": choice}));
        hosts.wait(59);
        assert_eq!(hosts.refresh()["Status"] == "InProgress", choice == "Wait");
        hosts.wait(10);
        assert_eq!((hosts.refresh()["Status"].take(), hosts.survivors(&old)), (json!(status), survivors));
    }
}

#[test]
fn the_group_takes_on_a_desired_configuration_only_after_checkpoints_and_baking() {
    let mut hosts = Hosts::moving_to_next(json!({"CheckpointPercentages": [50, 100], "BakeTime": 3600}));
    hosts.wait(55);
    assert_eq!(hosts.instances(TEMPLATE), ["hosts", "hosts", "next", "next"]);
    assert_eq!(hosts.refresh()["PercentageComplete"], 50);
    let change = json!({"LaunchTemplate": {"LaunchTemplateName": "next"}});
    assert!(hosts.refusal("UpdateAutoScalingGroup", change).contains("refresh"));
    hosts.wait(30);
    assert_eq!(hosts.refresh()["Status"], "Baking");
    assert_eq!(hosts.group().pointer(TEMPLATE).unwrap(), "hosts");
    hosts.wait(60);
    assert_eq!(hosts.group().pointer(TEMPLATE).unwrap(), "next");

    let matching = hosts.ids();
    hosts.start_refresh(json!({"SkipMatching": true}));
    assert_eq!(hosts.paged("DescribeInstanceRefreshes", "InstanceRefreshes", "/Status"), ["Successful"; 2]);
    assert_eq!(hosts.ids(), matching);
}

#[test]
fn a_rollback_replaces_only_the_replacements() {
    let mut hosts = Hosts::moving_to_next(json!({"CheckpointPercentages": [50, 100]}));
    hosts.wait(30);
    let midway = hosts.ids();
    hosts.call("RollbackInstanceRefresh", json!({}));
    hosts.wait(30);
    assert_eq!(hosts.refresh()["Status"], "RollbackSuccessful");
    assert_eq!(hosts.instances(TEMPLATE), ["hosts"; 4]);
    assert_eq!(hosts.survivors(&midway), 2);
}

#[test]
fn a_refresh_without_capacity_gives_up_after_an_hour() {
    for (rolls_back, status) in [(false, "Failed"), (true, "RollbackSuccessful")] {
        let mut hosts = Hosts::moving_to_next(json!({"AutoRollback": rolls_back, "InstanceWarmup": 60}));
        hosts.run_out_of_capacity(Seconds::MINUTE * 80);
        hosts.wait(59);
        assert_eq!(hosts.refresh()["Status"], "InProgress");
        hosts.wait(60);
        assert_eq!((hosts.refresh()["Status"].take(), hosts.ids().len()), (json!(status), 4));
    }
}

#[test]
fn a_cancelled_refresh_lets_its_batch_arrive_and_begins_no_other() {
    let mut hosts = Hosts::of(3);
    let old = hosts.ids();
    assert!(hosts.refusal("CancelInstanceRefresh", json!({})).starts_with("ActiveInstanceRefreshNotFound"));
    let unordered = json!({"Preferences": {"CheckpointPercentages": [50, 20]}});
    assert!(hosts.refusal("StartInstanceRefresh", unordered).contains("ascending"));
    hosts.start_refresh(json!({}));
    assert!(hosts.refusal("StartInstanceRefresh", json!({})).starts_with("InstanceRefreshInProgress"));
    assert!(hosts.refusal("RollbackInstanceRefresh", json!({})).starts_with("IrreversibleInstanceRefresh"));
    assert_eq!(
        hosts.call("CancelInstanceRefresh", json!({}))["InstanceRefreshId"],
        hosts.refresh()["InstanceRefreshId"]
    );
    assert_eq!(hosts.refresh()["Status"], "Cancelling");
    hosts.wait(30);
    assert_eq!((hosts.refresh()["Status"].take(), hosts.survivors(&old)), (json!("Cancelled"), 2));
}

#[test]
fn a_suspended_refresh_waits_and_then_reaches_the_warm_pool() {
    let mut hosts = Hosts::of(2);
    hosts.call("PutWarmPool", json!({"MaxGroupPreparedCapacity": 4}));
    hosts.call("SuspendProcesses", json!({"ScalingProcesses": ["InstanceRefresh"]}));
    hosts.wait(10);
    let live = |hosts: &Hosts| Vec::from_iter(hosts.0.0.cloud.live_instances().map(|(id, _)| id));
    let old = live(&hosts);
    hosts.start_refresh(json!({}));
    hosts.wait(120);
    assert_eq!(live(&hosts), old);
    hosts.call("ResumeProcesses", json!({}));
    hosts.wait(60);
    assert_eq!(hosts.refresh()["Status"], "Successful");
    assert_eq!(live(&hosts).iter().filter(|id| !old.contains(id)).count(), 4);
    assert_eq!(live(&hosts).len(), 4);
}
