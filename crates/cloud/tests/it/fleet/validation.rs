use plimsoll_model::group::{MarketOptions, MarketType, SpotStrategy, WarmPool};
use plimsoll_model::requirements::{Bounds, InstanceRequirements};
use plimsoll_model::{Architecture, Violation};

use super::*;

fn refusal(group: Group) -> Violation {
    let mut cloud = cloud_with(CATALOG.clone(), steady());
    let mut violations = cloud.create_auto_scaling_group(group).unwrap_err().violations;
    assert_eq!((cloud.groups().count(), violations.len()), (0, 1), "{violations:?}");
    violations.remove(0)
}

fn distributed(distribution: InstancesDistribution) -> Group {
    mixed(1, listed(&["m5.large"]), distribution)
}

#[test]
fn a_group_that_aws_would_refuse_is_refused_in_its_words() {
    let partly_weighted = [weighted(&[("m5.large", 1)]), listed(&["c5.large"])].concat();
    let too_many = Vec::from_iter(CATALOG.types().iter().take(41).map(|known| known.name.as_str()));
    for (group, words) in [
        (Group { min_size: 3, max_size: 2, ..plain(2) }, "Max bound, 2, must be greater than or equal to min bound, 3"),
        (
            Group { max_size: 2, ..plain(5) },
            "Desired capacity:5 must be between the specified min size:0 and max size:2",
        ),
        (Group { launch_template: None, ..plain(1) }, "Valid requests must contain either LaunchTemplate"),
        (Group { availability_zones: vec![], ..plain(1) }, "At least one Availability Zone or VPC Subnet is required."),
        (Group { max_instance_lifetime: Some(Seconds::HOUR), ..plain(1) }, "between 86400 and 31536000 seconds"),
        (distributed(shares(0, 101)), "Member must have value less than or equal to 100"),
        (all_spot(1, &["m5.large", "m5.large"]), "try again: [m5.large]"),
        (all_spot(1, &too_many), "The number of LaunchTemplateOverrides must be fewer than 40."),
        (mixed(1, partly_weighted, shares(0, 100)), "Not all instance types have a defined WeightedCapacity"),
    ] {
        let message = refusal(group).message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn known_mistakes_carry_their_rule_and_field() {
    let strategy = Some(SpotStrategy::CapacityOptimized);
    let pools =
        InstancesDistribution { spot_instance_pools: Some(3), spot_allocation_strategy: strategy, ..shares(0, 0) };
    let violation = refusal(distributed(pools));
    assert_eq!(violation.rule, "spot-pools-need-lowest-price");
    assert_eq!(violation.path, "mixed_instances_policy.instances_distribution.spot_instance_pools");

    let warm_pool = Some(WarmPool::default());
    assert_eq!(refusal(Group { warm_pool, ..distributed(shares(0, 50)) }).rule, "warm-pool-with-spot");

    let impossible = Some(InstanceRequirements::new(Bounds::between(2, 2), Bounds::at_least(9_000_000)));
    let overrides = vec![Override { instance_requirements: impossible, ..Override::default() }];
    assert_eq!(refusal(mixed(1, overrides, shares(0, 100))).rule, "no-matching-instance-type");
}

#[test]
fn a_spot_template_launches_spot_in_a_plain_group_and_is_refused_in_a_mixed_one() {
    let spot = Some(MarketOptions { market_type: Some(MarketType::Spot), spot_options: None });
    let mut cloud = Cloud::new(CATALOG.clone(), steady());
    cloud.create_launch_template(LaunchTemplate { instance_market_options: spot, ..template() }).unwrap();
    let error = cloud.create_auto_scaling_group(distributed(shares(0, 0))).unwrap_err();
    assert_eq!(error.violations[0].rule, "spot-template-in-mixed-group");
    assert_eq!(Fleet::within(cloud, plain(2)).wait(60).by_purchase(), [0, 2]);
}

#[test]
fn an_unknown_type_gets_the_nearest_match() {
    let violation = refusal(all_spot(1, &["c5.large", "m5.lrage"]));
    assert_eq!(violation.path, "mixed_instances_policy.launch_template.overrides.1.instance_type");
    assert!(violation.help.contains("`m5.large`"), "{}", violation.help);
}

#[test]
fn a_type_without_a_price_is_never_launched_for_free() {
    let unpriced = CATALOG.types().iter().find(|known| known.on_demand.is_none()).unwrap().name.clone();
    let violation = refusal(mixed(1, listed(&[unpriced.as_str()]), shares(0, 100)));
    assert_eq!(violation.rule, Violation::NOT_IN_CATALOG);
    assert!(violation.message.contains(unpriced.as_str()));

    let mut fleet = Fleet::new(mixed(1, listed(&[unpriced.as_str(), "m5.large"]), shares(0, 100)));
    assert_eq!(fleet.wait(60).types(), ["m5.large"]);
    assert_eq!(fleet.group().unpriced_types(), [unpriced]);
}

#[test]
fn launches_fail_on_an_image_of_another_architecture() {
    let mut cloud = Cloud::new(CATALOG.clone(), steady());
    cloud
        .create_launch_template(LaunchTemplate { image_architecture: Some(Architecture::Arm64), ..template() })
        .unwrap();
    let why = "The group is short of 1 On-Demand: m5.large in us-east-1a cannot run the arm64 image.";
    assert_eq!(Fleet::within(cloud, plain(1)).wait(600).log("launch_failed"), [(0, why.to_owned())]);
}

#[test]
fn an_absurd_size_stops_at_the_quota() {
    let mut settings = steady();
    settings.assumptions.ec2.instance_quota = 30;
    let group = Group { max_size: 2_147_483_647, ..plain(2_147_483_647) };
    assert_eq!(Fleet::within(cloud_with(CATALOG.clone(), settings), group).wait(600).live().len(), 30);
}

#[test]
fn a_requested_size_must_be_in_bounds_and_new_bounds_move_the_size() {
    let mut fleet = Fleet::new(Group { min_size: 1, max_size: 4, ..plain(2) });
    let error = fleet.cloud.set_desired_capacity(fleet.id, 5).unwrap_err();
    assert_eq!(
        error.violations[0].message,
        "New SetDesiredCapacity value 5 is above max value 4 for the AutoScalingGroup."
    );
    assert_eq!(fleet.amend(|group| group.min_size = 3).group().desired, 3);
}

#[test]
fn a_fault_that_could_strike_nothing_is_refused() {
    let mut cloud = cloud_with(CATALOG.clone(), steady());
    let misspelt = Fault { zones: zones("z"), ..fault(FaultKind::PriceSpike, &["m55.*"]) };
    let violations = cloud.inject_fault(misspelt).unwrap_err().violations;
    assert_eq!(Vec::from_iter(violations.iter().map(|it| it.path.as_str())), ["factor", "types.0", "zones.0"]);
}
