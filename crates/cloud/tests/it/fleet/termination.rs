use plimsoll_model::group::{Process, TemplateSpecification};

use super::*;

/// Instances 0, 1 and 2, launched at 0, 10 and 50 minutes. At the end they are 5, 55 and 15 minutes into an hour.
fn staggered(policies: &[&str]) -> Fleet {
    let termination_policies = policies.iter().map(|&policy| policy.to_owned()).collect();
    let mut fleet = Fleet::new(Group { termination_policies, ..plain(1) });
    fleet.wait(600).resize(2).wait(2400).resize(3).wait(900);
    fleet
}

#[test]
fn termination_policies_choose_by_age() {
    for (policy, kept) in [("OldestInstance", [1, 2]), ("NewestInstance", [0, 1]), ("Default", [0, 2])] {
        assert_eq!(staggered(&[policy]).resize(2).wait(0).live(), kept, "{policy}");
    }
}

#[test]
fn the_fuller_zone_loses_an_instance_whatever_the_policy() {
    // `terminate-fuller-zone`
    let policies = vec!["OldestInstance".to_owned()];
    let mut fleet = Fleet::new(Group { availability_zones: zones("b"), termination_policies: policies, ..plain(1) });
    fleet.wait(60).amend(|group| group.availability_zones = zones("ab")).resize(3);
    assert_eq!(fleet.wait(60).by_zone("ab"), [2, 1]);
    assert_eq!(fleet.resize(2).wait(60).by_zone("ab"), [1, 1]);
    assert!(fleet.live().contains(&0));
}

#[test]
fn by_default_an_old_template_version_goes_first() {
    let latest = TemplateSpecification { version: Some("$Latest".into()), .."hosts".into() };
    let mut fleet = Fleet::new(Group { launch_template: Some(latest), ..plain(1) });
    fleet.wait(600);
    fleet
        .cloud
        .create_launch_template_version(LaunchTemplate { instance_type: Some("c5.large".into()), ..template() })
        .unwrap();
    // The newer instance is now the nearer to its next hour.
    assert_eq!(fleet.resize(2).wait(3100).resize(1).wait(0).types(), ["c5.large"]);
}

#[test]
fn by_default_a_mixed_group_first_drops_what_its_strategy_likes_least() {
    let mut fleet = Fleet::new(mixed(1, listed(&["m5.large", "c5.large"]), shares(0, 100)));
    fleet.wait(600).inject(fault(FaultKind::NoCapacity, &["m5.large"])).resize(2);
    assert_eq!(fleet.wait(60).resize(1).wait(0).types(), ["m5.large"]);
}

#[test]
fn a_group_runs_above_its_desired_capacity_until_protection_is_lifted() {
    let mut fleet = Fleet::new(Group { new_instances_protected_from_scale_in: true, ..plain(3) });
    assert_eq!(fleet.wait(60).resize(1).wait(3600).live(), [0, 1, 2]);
    let why = "The group has 3 for a desired 1, but all remaining instances are protected from scale-in.";
    assert_eq!(fleet.log("scale_in_blocked"), [(60, why.to_owned())]);
    assert_eq!(fleet.cloud.next_timer(), None);
    assert_eq!(fleet.protect(&[1], false).wait(0).live(), [0, 2]);
}

#[test]
fn scale_in_never_leaves_less_than_the_desired_capacity() {
    // `weight-small-decrement`
    let mut fleet = Fleet::new(mixed(30, weighted(&[("m5.large", 8)]), shares(0, 100)));
    assert_eq!(fleet.wait(60).resize(29).wait(600).group().capacity(), 32);
    assert_eq!(fleet.resize(24).wait(600).group().capacity(), 24);
}

#[test]
fn suspended_processes_hold_the_size_until_they_resume() {
    for (process, desired) in [(Process::Launch, 3), (Process::Terminate, 1)] {
        let mut fleet = Fleet::new(plain(2));
        fleet.wait(60).cloud.suspend_processes(GroupId(0), &[process]).unwrap();
        assert_eq!(fleet.resize(desired).wait(600).live().len(), 2);
        assert_eq!([fleet.times("scale_out_blocked"), fleet.times("scale_in_blocked")].concat(), [60]);
        fleet.cloud.resume_processes(fleet.id, &[]).unwrap();
        assert_eq!(fleet.wait(60).live().len(), desired as usize);
    }
}

#[test]
fn a_named_instance_is_terminated_despite_protection_and_replaced_unless_the_size_drops() {
    for (decrement, live) in [(true, vec![1]), (false, vec![1, 2])] {
        let mut fleet = Fleet::new(Group { new_instances_protected_from_scale_in: true, ..plain(2) });
        fleet.wait(60).cloud.terminate_instance_in_auto_scaling_group(InstanceId(0), decrement).unwrap();
        assert_eq!(fleet.wait(60).live(), live);
    }
}

#[test]
fn only_a_forced_deletion_takes_a_group_with_instances() {
    let hooks = vec![hook("drain", Transition::Terminating)];
    let mut fleet = Fleet::new(Group { lifecycle_hook_specification_list: hooks, ..plain(2) });
    assert!(fleet.wait(60).cloud.delete_auto_scaling_group(GroupId(0), false).is_err());
    fleet.cloud.delete_auto_scaling_group(fleet.id, true).unwrap();
    assert!(fleet.wait(0).live().is_empty());
    assert_eq!(fleet.cloud.group_id("hosts"), None);
}
