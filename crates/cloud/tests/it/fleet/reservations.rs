//! Capacity reservations: their bill, and how groups use them.

use plimsoll_model::group::{CapacityReservation, GroupReservationPreference as Preference, MatchCriteria};

use super::*;

fn reservation(instance_type: &str, count: u32) -> CapacityReservation {
    CapacityReservation::new(instance_type.into(), "us-east-1a".into(), count)
}

/// The group is in the reservation's zone, and its instances are billed from their launch.
fn holding(reservation: CapacityReservation, group: Group) -> Fleet {
    let mut settings = steady();
    settings.assumptions.ec2.pending = Seconds::ZERO;
    let mut cloud = cloud_with(CATALOG.clone(), settings);
    cloud.create_capacity_reservation(reservation).unwrap();
    Fleet::within(cloud, Group { availability_zones: zones("a"), ..group })
}

fn of_type(instance_type: &str, desired: u32) -> Group {
    mixed(desired, listed(&[instance_type]), shares(0, 100))
}

/// The hours that are billed for instances and for empty slots, at the $0.096 of an m5.large.
fn billed_hours(fleet: &Fleet) -> [f64; 2] {
    let instances = fleet.cloud.instances().map(|(id, _)| fleet.cost(id.0)).sum();
    [instances, fleet.cloud.unused_reservation_cost().dollars()].map(|usd: f64| (usd / 0.096 * 1e4).round() / 1e4)
}

/// `reservation-partly-used`
#[test]
fn a_slot_is_billed_once_whether_or_not_it_is_used() {
    assert_eq!(billed_hours(holding(reservation("m5.large", 20), of_type("m5.large", 15)).wait(3600)), [15.0, 5.0]);
}

/// `reservation-partial-hour`
#[test]
fn a_reservation_is_billed_by_the_second_until_it_ends() {
    let ending = CapacityReservation { lasts: Some(Seconds(87_300)), ..reservation("m5.large", 1) };
    assert_eq!(billed_hours(holding(ending, of_type("m5.large", 0)).wait(200_000)), [0.0, 24.25]);
}

/// `reservation-timeline`
#[test]
fn an_instance_may_outlast_its_reservation() {
    let ending = CapacityReservation { lasts: Some(Seconds::hours(5)), ..reservation("m5.large", 1) };
    assert_eq!(billed_hours(holding(ending, of_type("m5.large", 0)).wait(3600).resize(1).wait(5 * 3600)), [5.0, 1.0]);
}

#[test]
fn an_open_reservation_takes_an_instance_that_already_runs_and_a_targeted_one_does_not() {
    for (instance_match_criteria, unused) in [(MatchCriteria::Open, 0.0), (MatchCriteria::Targeted, 1.0)] {
        let late = CapacityReservation { at: Time(3600), instance_match_criteria, ..reservation("m5.large", 1) };
        assert_eq!(billed_hours(holding(late, of_type("m5.large", 1)).wait(7200)), [2.0, unused]);
    }
}

#[test]
fn a_groups_preference_decides_whether_it_seeks_requires_or_shuns_reservations() {
    let cases = [
        (Preference::CapacityReservationsOnly, "m5.large", [2, 2]),
        (Preference::CapacityReservationsFirst, "m5.large", [2, 3]),
        (Preference::Default, "m5.large", [0, 3]),
        (Preference::Default, "c5.large", [2, 3]),
        (Preference::None, "c5.large", [0, 3]),
    ];
    for (preference, reserved_type, expected) in cases {
        let mut group = mixed(3, listed(&["c5.large", "m5.large"]), shares(0, 100));
        group.capacity_reservation_specification.capacity_reservation_preference = preference;
        let mut fleet = holding(reservation(reserved_type, 2), group);
        let reserved = fleet.wait(600).count(|instance| instance.purchase == Purchase::Reserved);
        assert_eq!([reserved, fleet.live().len()], expected, "{preference:?}");
    }
}

#[test]
fn a_reserved_launch_succeeds_in_a_shortage() {
    let mut fleet = holding(reservation("m5.large", 2), of_type("m5.large", 0));
    assert_eq!(fleet.inject(Fault::new(FaultKind::NoCapacity)).resize(3).wait(600).live().len(), 2);
}

#[test]
fn zone_balance_counts_for_more_than_a_reservation_that_is_only_preferred() {
    let mut fleet = holding(reservation("m5.large", 3), of_type("m5.large", 0));
    fleet.amend(|group| {
        group.availability_zones = zones("ab");
        group.capacity_reservation_specification.capacity_reservation_preference =
            Preference::CapacityReservationsFirst;
    });
    assert_eq!(fleet.resize(3).wait(86_400).by_zone("ab"), [2, 1]);
    assert_eq!(fleet.live(), [0, 1, 2]);
}
