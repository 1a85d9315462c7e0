use plimsoll_model::group::{InstanceMaintenancePolicy, Process};

use super::*;

/// The least capacity in service and the most in all, second by second.
fn extremes(fleet: &mut Fleet, seconds: u64) -> (u32, u32) {
    let sizes = Vec::from_iter((0..seconds).map(|_| {
        let group = fleet.wait(1).group();
        (group.in_service_capacity(), group.capacity())
    }));
    (sizes.iter().map(|size| size.0).min().unwrap(), sizes.iter().map(|size| size.1).max().unwrap())
}

#[test]
fn a_new_zone_is_filled_by_launching_first_within_a_tenth_over_the_maximum() {
    let mut fleet = Fleet::new(Group { max_size: 20, ..plain(20) });
    fleet.wait(60).amend(|group| group.availability_zones = zones("ab"));
    assert_eq!(extremes(&mut fleet, 600), (20, 22));
    assert_eq!(fleet.by_zone("ab"), [10, 10]);
    assert_eq!(fleet.cloud.instances().count(), 30);
}

#[test]
fn a_removed_zone_is_emptied() {
    let mut fleet = Fleet::new(Group { availability_zones: zones("ab"), ..plain(2) });
    assert_eq!(fleet.wait(60).amend(|group| group.availability_zones = zones("a")).wait(60).by_zone("ab"), [2, 0]);
}

#[test]
fn zones_are_rebalanced_when_capacity_returns_unless_instances_are_protected() {
    for (is_protected, expected) in [(false, [2, 2]), (true, [0, 4])] {
        let group =
            Group { availability_zones: zones("ab"), new_instances_protected_from_scale_in: is_protected, ..plain(4) };
        let mut fleet = Fleet::new(group);
        fleet.inject(Fault { zones: zones("a"), lasts: Some(Seconds(600)), ..Fault::new(FaultKind::NoCapacity) });
        assert_eq!(fleet.wait(599).by_zone("ab"), [0, 4]);
        assert_eq!(fleet.wait(60).by_zone("ab"), expected);
    }
}

#[test]
fn with_terminate_suspended_rebalancing_leaves_the_group_over_its_maximum() {
    let mut fleet = Fleet::new(Group { max_size: 20, suspended_processes: vec![Process::Terminate], ..plain(20) });
    assert_eq!(fleet.wait(60).amend(|group| group.availability_zones = zones("ab")).wait(600).live().len(), 22);
}

#[test]
fn a_new_mix_replaces_running_instances_new_ones_first() {
    let mut fleet = Fleet::new(Group { max_size: 10, ..mixed(10, listed(&["m5.large"]), shares(0, 100)) });
    fleet.wait(60).remix(|policy| policy.instances_distribution = shares(2, 25));
    assert_eq!(extremes(&mut fleet, 600), (10, 11));
    assert_eq!(fleet.by_purchase(), [4, 6]);
}

#[test]
fn a_rise_in_size_during_a_held_up_replacement_stays_within_a_tenth_over_the_maximum() {
    let mut fleet = Fleet::new(Group { max_size: 10, ..mixed(4, listed(&["m5.large"]), shares(0, 100)) });
    fleet.wait(60).inject(Fault { lasts: Some(Seconds(600)), ..Fault::new(FaultKind::NoCapacity) });
    fleet.remix(|policy| policy.instances_distribution = shares(0, 0)).wait(60).resize(10);
    assert_eq!(extremes(&mut fleet, 1800), (4, 11));
    assert_eq!(fleet.by_purchase(), [0, 10]);
}

fn aged(size: u32, instance_maintenance_policy: Option<InstanceMaintenancePolicy>) -> Fleet {
    let mut fleet =
        Fleet::new(Group { max_instance_lifetime: Some(Seconds::DAY), instance_maintenance_policy, ..plain(size) });
    fleet.wait(86_399);
    fleet
}

#[test]
fn old_instances_are_terminated_first_a_tenth_at_a_time() {
    let mut fleet = aged(20, None);
    fleet.protect(&[7], true);
    assert_eq!(extremes(&mut fleet, 600), (18, 20));
    assert_eq!(fleet.live(), Vec::from_iter([7].into_iter().chain(20..39)));
}

#[test]
fn a_maintenance_policy_sets_the_bounds_of_a_replacement() {
    let policy = InstanceMaintenancePolicy { min_healthy_percentage: Some(90), max_healthy_percentage: Some(120) };
    // `maintenance-group`, and the figures of `maintenance-warm-pool`
    for (size, least, most) in [(100, 90, 120), (10, 9, 12)] {
        let mut fleet = aged(size, Some(policy));
        assert_eq!(extremes(&mut fleet, 600), (least, most));
        assert_eq!(fleet.live(), Vec::from_iter(size..2 * size));
    }
}

#[test]
fn capacity_rebalancing_launches_on_the_warning_and_without_it_the_group_waits_for_a_health_check() {
    for (capacity_rebalance, launched) in [(true, 600), (false, 600 + 120 + 60)] {
        let mut fleet = Fleet::new(Group { capacity_rebalance, ..all_spot(1, &["m5.large"]) });
        fleet.wait(600).inject(Fault::new(FaultKind::SpotInterruption)).wait(600);
        assert_eq!((fleet.live(), fleet.instance(1).launched), (vec![1], Time(launched)));
    }
}

#[test]
fn protection_blocks_only_the_terminating_half_of_capacity_rebalancing() {
    let group =
        Group { capacity_rebalance: true, new_instances_protected_from_scale_in: true, ..all_spot(1, &["m5.large"]) };
    let mut fleet = Fleet::new(group);
    assert_eq!(fleet.wait(600).inject(Fault::new(FaultKind::SpotInterruption)).wait(119).live(), [0, 1]);
    assert_eq!(fleet.wait(600).live(), [1]);
}
