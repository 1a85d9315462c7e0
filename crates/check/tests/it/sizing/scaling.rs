//! Groups that have other sizes than their tasks need.

use plimsoll_check::Severity;
use plimsoll_model::Seconds;

use super::*;

const TARGET: &str = "target-keeps-idle-instances";
const COLD_START: &str = "cold-start-launches-two";
const DRAIN: &str = "drain-cannot-finish";
const WEIGHTS: &str = "weights-with-managed-scaling";

fn target_finding(shop: Shop) -> Finding {
    shop.fires(TARGET, ["TargetCapacity", "target_capacity"], ["`TargetCapacity: 100`", "`target_capacity = 100`"])
}

#[test]
fn a_target_below_100_costs_its_spare_instances() {
    for (target, dollars, severity) in [(90, "$70.08", Severity::Note), (50, "$210.24", Severity::Warning)] {
        let finding = target_finding(Shop { target, ..SOUND });
        assert_eq!(finding.severity, severity);
        assert_saves(&finding, dollars, &Shop { target, ..SOUND }.run("duration: 3h"), &SOUND.run("duration: 3h"));
    }
    SOUND.is_silent(TARGET);
}

#[test]
fn spares_cost_nothing_that_the_size_of_the_group_rules_out_or_pays_for_anyway() {
    Shop { target: 50, sizes: (3, 3), ..SOUND }.is_silent(TARGET);
    assert_eq!(target_finding(Shop { target: 90, sizes: (10, 20), ..SOUND }).monthly_cost, None);
    cloudformation(&SOUND.edited("TargetCapacity: 100", "TargetCapacity: !Ref Open")).is_silent(TARGET);
}

#[test]
fn an_idle_group_with_a_target_below_100_never_rests_at_zero() {
    let before = Shop { target: 90, sizes: (0, 20), desired: 0, ..SOUND };
    let finding = target_finding(before);
    assert_says(&finding, "it launches 2 again");
    assert_eq!(finding.severity, Severity::Warning);
    before.is_silent(COLD_START);
    // The service wakes after the run, so that no workload is assumed for the stack.
    let launched = |shop: Shop| shop.run("duration: 2h\nworkload: [{service: Web, desired: {2h: 1}}]").instances.len();
    assert!(launched(before) >= 10, "{}", launched(before));
    assert_eq!(launched(Shop { target: 100, ..before }), 0);
}

#[test]
fn one_task_in_an_empty_group_starts_a_second_instance_for_a_quarter_of_an_hour() {
    let before = Shop { sizes: (0, 2), desired: 1, ..SOUND };
    let finding =
        before.fires(COLD_START, ["MinSize", "min_size"], ["`MinSize: 1` to keep one at $70.08", "`max_size = 1`"]);
    assert_says(&finding, "$0.02 each time");
    assert_eq!(finding.monthly_cost, None);
    let run = before.run("duration: 1h");
    let spare = Vec::from_iter(run.instances.iter().filter(|instance| instance.tasks_run == 0));
    assert!(spare.len() == 1 && (0.024..0.032).contains(&spare[0].cost.dollars()), "{spare:?}");
    for sizes in [(0, 1), (1, 2)] {
        Shop { sizes, ..before }.is_silent(COLD_START);
        assert_eq!(Shop { sizes, ..before }.run("duration: 1h").instances.len(), 1);
    }
    Shop { desired: 5, ..before }.is_silent(COLD_START);
}

#[test]
fn bounds_that_round_to_the_count_hold_a_draining_instance_for_48_hours() {
    let before = Shop { desired: 1, percents: (50, 150), ..SOUND };
    let lines = ["MaximumPercent", "deployment_maximum_percent"];
    let finding = before.fires(DRAIN, lines, ["`MinimumHealthyPercent: 0`", "`deployment_maximum_percent = 200`"]);
    assert_says(&finding, "is held for 48 hours");
    // The instance is replaced once it is a day old.
    let hours_held = |shop: Shop| {
        let template = shop.edited("NewInstancesProtectedFromScaleIn: true", "MaxInstanceLifetime: 86400");
        let run = simulate(&template.replace("Protection: ENABLED", "Protection: DISABLED"), "duration: 4d");
        run.instances[0].terminated.expect("an end").0 / Seconds::HOUR.0 - 24
    };
    let (starting, stopping) = (Shop { percents: (50, 200), ..before }, Shop { percents: (0, 150), ..before });
    assert_eq!([before, starting, stopping].map(hours_held), [48, 0, 0]);
    [starting, stopping, Shop { desired: 2, ..before }].into_iter().for_each(|shop| shop.is_silent(DRAIN));
}

#[test]
fn a_drain_sticks_on_managed_instances_too_and_fargate_has_none() {
    let shop = Shop { percents: (100, 100), memory: 1024, mode: "awsvpc", ..SOUND };
    assert_says(cloudformation(&managed(shop)).fires(DRAIN, "MaximumPercent"), "7 days");
    let strategy = "CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]";
    cloudformation(&shop.edited(strategy, "LaunchType: FARGATE")).is_silent(DRAIN);
    cloudformation(&shop.edited("DesiredCount: 12", "DesiredCount: !Ref Open")).is_silent(DRAIN);
}

#[test]
fn weights_turn_a_request_for_instances_into_too_few() {
    let before = Shop { weight: 4, ..SOUND };
    let keys = ["WeightedCapacity", "weighted_capacity"];
    before.fires(WEIGHTS, keys, keys);
    SOUND.is_silent(WEIGHTS);
    let unscaled = before.edited("ENABLED", "DISABLED");
    cloudformation(&unscaled).is_silent(WEIGHTS);
    assert_eq!((before.running(), SOUND.running()), (4, 12));
}
