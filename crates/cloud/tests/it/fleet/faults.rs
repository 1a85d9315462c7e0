use plimsoll_model::group::Process;

use super::*;

#[test]
fn a_spot_shortage_is_reported_once_and_never_met_with_on_demand() {
    let mut fleet = Fleet::new(mixed(4, listed(&["m5.large"]), shares(1, 0)));
    let shortage =
        Fault { purchase: Some(Purchase::Spot), lasts: Some(Seconds(1790)), ..Fault::new(FaultKind::NoCapacity) };
    assert_eq!(fleet.inject(shortage).wait(1799).by_purchase(), [1, 0]);
    let why =
        "The group is short of 3 Spot: m5.large in us-east-1a has no capacity. A group never falls back to On-Demand.";
    assert_eq!(fleet.log("launch_failed"), [(0, why.to_owned())]);
    assert_eq!(fleet.wait(1).by_purchase(), [1, 3]);
}

#[test]
fn a_spike_above_the_maximum_price_moves_the_group_to_another_pool() {
    let catalog = spot_prices(&[("m5.large", 0.03), ("c5.large", 0.04)]);
    let mut fleet = Fleet::within(cloud_with(catalog, steady()), all_spot(1, &["m5.large", "c5.large"]));
    fleet.wait(600).inject(Fault { factor: Some(4.0), ..fault(FaultKind::PriceSpike, &["m5.*"]) });
    assert_eq!(fleet.wait(600).types(), ["c5.large"]);
    assert_eq!(fleet.instance(0).terminated, Some(Time(720)));
}

#[test]
fn no_hook_or_protection_delays_an_interruption() {
    let hooks = vec![hook("drain", Transition::Terminating)];
    let group = all_spot(1, &["m5.large"]);
    let mut fleet = Fleet::new(Group {
        lifecycle_hook_specification_list: hooks,
        new_instances_protected_from_scale_in: true,
        ..group
    });
    fleet.wait(600).inject(Fault::new(FaultKind::SpotInterruption));
    assert_eq!(fleet.wait(600).instance(0).terminated, Some(Time(720)));
}

#[test]
fn a_failed_instance_is_replaced_after_its_health_check_unless_that_is_suspended() {
    for (suspended_processes, launches) in [(vec![], vec![0, 0, 660]), (vec![Process::ReplaceUnhealthy], vec![0, 0])] {
        let mut fleet = Fleet::new(Group { availability_zones: zones("ab"), suspended_processes, ..plain(2) });
        fleet.inject(Fault { at: Time(600), zones: zones("b"), ..Fault::new(FaultKind::FailedInstance) });
        assert_eq!(fleet.wait(3600).times("instance_launched"), launches);
        assert_eq!(fleet.instance(1).terminated, Some(Time(600)));
    }
}

/// The notices that a Spot group of this size gets, in a pool that loses a fifth of its instances a month.
fn notices(size: u32, months: u64) -> Vec<u64> {
    let mut catalog = Catalog::clone(&CATALOG);
    catalog.set_interruption_share("m5.large".into(), 0.2).unwrap();
    let mut fleet = Fleet::within(cloud_with(catalog, Settings::default()), all_spot(size, &["m5.large"]));
    let events = fleet.wait(months * 720 * 3600).events.iter();
    let notices =
        events.filter(|(_, event)| matches!(event, Event::Ec2(plimsoll_cloud::ec2::Event::SpotNotice { .. })));
    notices.map(|(at, _)| at.0).collect()
}

#[test]
fn interruptions_come_at_the_catalogs_rate() {
    // -ln(1 - 0.2) for each of 4 instances and 4,000 months is 3,570.
    let count = notices(4, 4000).len();
    assert!((3300..=3850).contains(&count), "{count}");
}

#[test]
fn interruptions_come_in_clusters_that_a_group_of_any_size_meets() {
    let (few, many) = (notices(3, 24), notices(40, 24));
    assert!(!few.is_empty());
    assert!(few.iter().all(|at| many.iter().filter(|other| other.abs_diff(*at) <= 180).count() >= 10));
}
