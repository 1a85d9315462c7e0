use plimsoll_model::group::{CapacityType, OnDemandStrategy, SpotStrategy, ZoneDistribution, ZoneStrategy};
use plimsoll_model::requirements::{Bounds, InstanceRequirements};

use super::*;

#[test]
fn the_base_is_filled_first_and_the_percentage_divides_the_rest() {
    // `split-1-size-10` to `split-5-size-40`
    let table = [
        (10, 50, [[10, 0], [15, 5], [20, 10], [25, 15]]),
        (0, 0, [[0, 10], [0, 20], [0, 30], [0, 40]]),
        (0, 60, [[6, 4], [12, 8], [18, 12], [24, 16]]),
        (0, 100, [[10, 0], [20, 0], [30, 0], [40, 0]]),
        (12, 0, [[10, 0], [12, 8], [12, 18], [12, 28]]),
    ];
    for (base, percentage, expected) in table {
        let mut fleet = Fleet::new(mixed(0, listed(&["m5.large"]), shares(base, percentage)));
        for step in [0, 1, 2, 3, 2, 1, 0] {
            let size = 10 * (step as u32 + 1);
            assert_eq!(fleet.resize(size).wait(60).by_purchase(), expected[step], "{base}, {percentage}%, {size}");
        }
    }
}

#[test]
fn a_fraction_goes_to_on_demand() {
    assert_eq!(Fleet::new(mixed(3, listed(&["m5.large"]), shares(0, 10))).wait(60).by_purchase(), [1, 2]);
}

#[test]
fn lowest_price_spreads_over_the_cheapest_pools_of_each_zone() {
    // `spot-pools-per-zone`
    let prices = [("m5.large", 0.04), ("c5.large", 0.02), ("r5.large", 0.05), ("m5a.large", 0.03)];
    let group = Group { availability_zones: zones("abcd"), ..all_spot(16, &prices.map(|(name, _)| name)) };
    let mut fleet = Fleet::within(cloud_with(spot_prices(&prices), steady()), group);
    fleet.wait(60);
    for zone in zones("abcd") {
        let in_pool = |(name, _): (&str, _)| fleet.count(|it| it.zone == zone && it.instance_type.as_str() == name);
        assert_eq!(prices.map(in_pool), [0, 2, 0, 2]);
    }
}

#[test]
fn prioritized_moves_down_the_list_as_types_run_out() {
    // `on-demand-prioritized`
    let mut fleet = Fleet::new(mixed(1, listed(&["c5.large", "c4.large", "c3.large"]), shares(0, 100)));
    fleet.wait(60).inject(fault(FaultKind::NoCapacity, &["c5.*"])).resize(2);
    fleet.wait(60).inject(fault(FaultKind::NoCapacity, &["c4.*"])).resize(3);
    assert_eq!(fleet.wait(60).types(), ["c5.large", "c4.large", "c3.large"]);
    assert_eq!(
        fleet.log("instance_launched")[1].1,
        "The group had 1 of a desired 2. In its emptiest zone it took the first listed type that was available. \
         c5.large in us-east-1a has no capacity."
    );
}

#[test]
fn a_new_strategy_governs_new_launches_and_replaces_nothing() {
    let mut fleet = Fleet::new(mixed(1, listed(&["r5.large", "c5.large"]), shares(0, 100)));
    let cheapest = Some(OnDemandStrategy::LowestPrice);
    fleet.wait(60).remix(|policy| policy.instances_distribution.on_demand_allocation_strategy = cheapest);
    fleet.resize(2).wait(60).remix(|policy| policy.launch_template.overrides = listed(&["m5.large"]));
    assert_eq!(fleet.resize(3).wait(3600).types(), ["r5.large", "c5.large", "m5.large"]);
}

#[test]
fn each_spot_strategy_weighs_price_depth_and_order_in_its_own_way() {
    // Name, price, and the share interrupted in a month, which sets the depth.
    let pools =
        [("c5.large", 0.01, 0.30), ("m5.large", 0.04, 0.02), ("r5.large", 0.05, 0.01), ("m5a.large", 0.03, 0.03)];
    let mut catalog = spot_prices(&pools.map(|(name, price, _)| (name, price)));
    pools.iter().for_each(|&(name, _, share)| catalog.set_interruption_share(name.into(), share).unwrap());
    let catalog = Arc::new(catalog);
    for (strategy, expected) in [
        (SpotStrategy::LowestPrice, "c5.large"),
        (SpotStrategy::CapacityOptimized, "r5.large"),
        (SpotStrategy::CapacityOptimizedPrioritized, "m5.large"),
        (SpotStrategy::PriceCapacityOptimized, "m5a.large"),
    ] {
        let distribution = InstancesDistribution { spot_allocation_strategy: Some(strategy), ..shares(0, 0) };
        let group = mixed(1, listed(&pools.map(|(name, ..)| name)), distribution);
        assert_eq!(Fleet::within(cloud_with(catalog.clone(), steady()), group).wait(60).types(), [expected]);
    }
}

#[test]
fn prices_and_the_maximum_price_are_per_unit() {
    // `unit-price-c5.2xlarge` to `unit-price-c5.24xlarge`: type, weight, Spot price, and the price a unit to 3 places.
    let table = [
        ("c5.2xlarge", 2, 0.180, 0.090),
        ("c5.4xlarge", 4, 0.341, 0.085),
        ("c5.12xlarge", 12, 0.779, 0.065),
        ("c5.18xlarge", 18, 1.207, 0.067),
        ("c5.24xlarge", 24, 1.555, 0.065),
    ];
    let catalog = Arc::new(spot_prices(&table.map(|(name, _, price, _)| (name, price))));
    for (name, weight, _, unit_price) in table {
        for (max, launched) in [(unit_price + 0.0005, 1), (unit_price - 0.0005, 0)] {
            let distribution = InstancesDistribution { spot_max_price: Some(f64::to_string(&max)), ..shares(0, 0) };
            let group = mixed(1, weighted(&[(name, weight)]), distribution);
            assert_eq!(Fleet::within(cloud_with(catalog.clone(), steady()), group).wait(60).live().len(), launched);
        }
    }
    let group = mixed(48, weighted(&table.map(|(name, weight, ..)| (name, weight))), shares(0, 0));
    let mut fleet = Fleet::within(cloud_with(catalog, steady()), group);
    assert_eq!(fleet.wait(60).types(), ["c5.24xlarge", "c5.12xlarge", "c5.12xlarge"]);
}

#[test]
fn launches_go_on_until_the_weights_reach_the_desired_capacity() {
    for (case, desired, weight, instances, overshoot) in [
        ("weight-overshoot-guide", 5, 12, 1, 7),
        ("weight-overshoot-api", 2, 5, 1, 3),
        ("fleet-weight-r3.xlarge", 10, 2, 5, 0),
        ("fleet-weight-r3.8xlarge", 10, 8, 2, 6),
        ("fleet-weight-r3.2xlarge", 24, 6, 4, 0),
        ("fleet-weight-c3.xlarge", 24, 5, 5, 1),
        ("fleet-weight-c3.2xlarge", 30, 8, 4, 2),
    ] {
        let mut fleet = Fleet::new(mixed(desired, weighted(&[("m5.large", weight)]), shares(0, 100)));
        let group = fleet.wait(600).group();
        assert_eq!((group.in_service(), group.capacity() - desired), (instances, overshoot), "{case}");
    }
}

#[test]
fn a_heavy_launch_may_pass_the_maximum_size_and_stay() {
    // `clamp-max-weighted`
    let group = mixed(10, weighted(&[("m5.large", 1), ("m5.xlarge", 4), ("m5.2xlarge", 6)]), shares(0, 100));
    let mut fleet = Fleet::new(Group { max_size: 12, ..group });
    fleet.wait(60).inject(fault(FaultKind::NoCapacity, &["m5.large", "m5.xlarge"])).resize(12);
    assert_eq!(fleet.wait(3600).group().capacity(), 16);
}

#[test]
fn new_weights_apply_to_running_instances() {
    let mut fleet = Fleet::new(mixed(4, weighted(&[("m5.large", 1)]), shares(0, 100)));
    fleet.wait(60).remix(|policy| policy.launch_template.overrides = weighted(&[("m5.large", 2)]));
    assert_eq!(fleet.wait(60).live().len(), 2);
}

fn by_attributes(desired: u32, vcpus: Bounds<u32>, allowed: &str) -> Group {
    let mut requirements = InstanceRequirements::new(vcpus, Bounds::at_least(1024));
    requirements.allowed_instance_types = vec![allowed.into()];
    mixed(desired, vec![Override { instance_requirements: Some(requirements), ..Override::default() }], shares(0, 100))
}

#[test]
fn the_desired_capacity_can_be_in_vcpus() {
    // `capacity-type-vcpu`
    let group = by_attributes(10, Bounds::between(2, 2), "m5.*");
    let mut fleet = Fleet::new(Group { desired_capacity_type: Some(CapacityType::Vcpu), ..group });
    assert_eq!(fleet.wait(60).types(), ["m5.large"; 5]);
}

#[test]
fn price_protection_keeps_dearer_matches_out_even_in_a_shortage() {
    let mut fleet = Fleet::new(by_attributes(1, Bounds::between(2, 8), "m5.*"));
    assert_eq!(fleet.cloud.group_types(fleet.id), ["m5.large".into()]);
    assert!(fleet.inject(fault(FaultKind::NoCapacity, &["m5.large"])).wait(600).live().is_empty());
}

#[test]
fn a_zone_without_capacity_gives_way_unless_balance_comes_first() {
    for (strategy, expected) in [(ZoneStrategy::BalancedBestEffort, [0, 4]), (ZoneStrategy::BalancedOnly, [0, 1])] {
        let availability_zone_distribution = Some(ZoneDistribution { capacity_distribution_strategy: Some(strategy) });
        let mut fleet =
            Fleet::new(Group { availability_zones: zones("ab"), availability_zone_distribution, ..plain(4) });
        fleet.inject(Fault { zones: zones("a"), ..Fault::new(FaultKind::NoCapacity) });
        assert_eq!(fleet.wait(600).by_zone("ab"), expected);
    }
}

#[test]
fn launch_instances_buys_the_steered_type_in_the_chosen_zone() {
    let mut fleet =
        Fleet::new(Group { availability_zones: zones("ab"), ..mixed(0, listed(&["m5.large"]), shares(0, 100)) });
    fleet.cloud.suspend_processes(fleet.id, &[plimsoll_model::group::Process::AzRebalance]).unwrap();
    fleet.remix(|policy| policy.launch_template.overrides = listed(&["c5.xlarge"]));
    let launched = fleet.cloud.launch_instances(fleet.id, 3, zones("b").first()).unwrap();
    fleet.remix(|policy| policy.launch_template.overrides = listed(&["m5.large"])).wait(3600);
    assert_eq!((launched.instances.len(), fleet.group().desired), (3, 3));
    assert_eq!((fleet.types(), fleet.by_zone("ab")), (vec!["c5.xlarge"; 3], vec![0, 3]));

    fleet.inject(Fault::new(FaultKind::NoCapacity));
    let refused = fleet.cloud.launch_instances(fleet.id, 1, zones("a").first()).unwrap();
    assert_eq!(refused.errors[0].to_string(), "m5.large in us-east-1a has no capacity");
    assert_eq!(fleet.group().desired, 3);
}
