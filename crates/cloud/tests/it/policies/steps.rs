//! Simple and step policies of groups.

use plimsoll_model::group::{Fault, FaultKind};
use plimsoll_model::scaling::ComparisonOperator::*;

use super::*;

const CHANGE: &str = "ChangeInCapacity";
const PERCENT: &str = "PercentChangeInCapacity";

/// Sets off all of `policies` in the same minute.
fn invoke(rig: &mut Rig, policies: &[Value]) -> u32 {
    for (index, policy) in policies.iter().enumerate() {
        rig.policy(&index.to_string(), policy.clone());
        rig.alarm(&index.to_string(), GreaterThanThreshold);
    }
    rig.depth(60.0);
    rig.after(1)
}

fn weighted(desired: u32, max: u32, weights: &[(&str, u32)]) -> Rig {
    let overrides: Vec<_> =
        weights.iter().map(|(name, weight)| json!({"instance_type": name, "weighted_capacity": weight})).collect();
    let template = json!({"launch_template_specification": {"launch_template_name": "hosts"}, "overrides": overrides});
    let fields = json!({"min_size": 0, "desired_capacity": desired, "max_size": max, "mixed_instances_policy": {"launch_template": template}});
    Rig::group_with(fields, Settings::default())
}

/// The two policies of the guide's example.
fn guide_example(desired: u32) -> Rig {
    let mut rig = Rig::group(0, desired, 100);
    let out = steps(&[(Some(0), Some(10), 0), (Some(10), Some(20), 10), (Some(20), None, 30)]);
    let back = steps(&[(Some(-10), Some(0), 0), (Some(-20), Some(-10), -10), (None, Some(-20), -30)]);
    for (name, steps, operator) in
        [("out", out, GreaterThanOrEqualToThreshold), ("in", back, LessThanOrEqualToThreshold)]
    {
        rig.policy(name, json!({"policy_type": "StepScaling", "adjustment_type": PERCENT, "step_adjustments": steps}));
        rig.alarm(name, operator);
    }
    rig
}

#[test]
fn adjustments_round_as_the_guide_says() {
    for (case, current, policy, expected) in [
        ("adjust-change", 3, simple(CHANGE, 5), 8),
        ("adjust-exact", 3, simple("ExactCapacity", 5), 5),
        ("adjust-percent", 10, simple(PERCENT, 10), 11),
        ("adjust-min-magnitude", 4, merged(simple(PERCENT, 25), json!({"min_adjustment_magnitude": 2})), 6),
        ("percent-round-12.7", 127, simple(PERCENT, 10), 127 + 12),
        ("percent-round-0.67", 67, simple(PERCENT, 1), 67 + 1),
        ("percent-round-minus-0.58", 58, simple(PERCENT, -1), 58 - 1),
        ("percent-round-minus-6.67", 29, simple(PERCENT, -23), 29 - 6),
    ] {
        assert_eq!(invoke(&mut Rig::group(0, current, 200), &[policy]), expected, "{case}");
    }
}

#[test]
fn a_policy_stays_within_the_bounds() {
    assert_eq!(invoke(&mut Rig::group(0, 2, 3), &[simple(CHANGE, 3)]), 3, "clamp-max");
    assert_eq!(invoke(&mut Rig::group(2, 3, 9), &[simple(CHANGE, -2)]), 2, "clamp-min");
}

#[test]
fn a_heavy_instance_can_pass_the_maximum_that_bounds_the_policy() {
    let mut rig = weighted(10, 12, &[("m5.large", 1), ("c5.2xlarge", 4), ("r5.2xlarge", 6)]);
    let types = read(json!(["m5.*", "c5.*"]));
    rig.cloud.inject_fault(Fault { types, ..Fault::new(FaultKind::NoCapacity) }).unwrap();
    invoke(&mut rig, &[simple(CHANGE, 5)]);
    assert_eq!((rig.after(10), rig.hosts().capacity()), (12, 16), "clamp-max-weighted");
}

#[test]
fn a_decrement_smaller_than_the_overshoot_does_nothing() {
    let mut rig = weighted(30, 40, &[("m5.2xlarge", 4)]);
    assert_eq!(rig.hosts().capacity(), 32);
    assert_eq!(invoke(&mut rig, &[simple(CHANGE, -1)]), 30, "weight-small-decrement");
    assert_eq!(rig.holds(), [Hold::Covered]);
}

#[test]
fn of_two_policies_the_larger_capacity_wins() {
    assert_eq!(invoke(&mut Rig::group(0, 4, 9), &[simple(CHANGE, 1), simple(CHANGE, 2)]), 6, "two-policies-out");
    assert_eq!(invoke(&mut Rig::group(0, 8, 9), &[simple(CHANGE, -3), simple(PERCENT, -25)]), 6, "two-policies-in");
}

#[test]
fn a_simple_policy_waits_for_its_activity_and_then_its_cooldown() {
    let mut rig = Rig::group(0, 1, 9);
    assert_eq!(invoke(&mut rig, &[merged(simple(CHANGE, 1), json!({"cooldown": 600}))]), 2);
    assert_eq!(rig.after(10), 2);
    assert!(matches!(rig.holds().last(), Some(Hold::Cooldown { .. })));
    assert_eq!(rig.after(4), 3);
}

#[test]
fn steps_follow_the_guides_example() {
    for (case, capacity, metric, expected) in
        [("step-1", 10, 60.0, 11), ("step-2", 11, 70.0, 14), ("step-3", 14, 40.0, 13), ("step-4", 13, 30.0, 10)]
    {
        let mut rig = guide_example(capacity);
        rig.depth(metric);
        assert_eq!(rig.after(1), expected, "{case}");
    }
}

#[test]
fn while_an_instance_warms_up_only_a_worse_breach_adds_more() {
    let mut rig = guide_example(10);
    for (case, metric, expected) in [("step-1", 60.0, 11), ("step-warming-1", 62.0, 11), ("step-warming-2", 70.0, 13)] {
        rig.depth(metric);
        assert_eq!(rig.after(2), expected, "{case}");
    }
}

#[test]
fn a_step_includes_the_bound_nearer_the_threshold() {
    let above = steps(&[(Some(0), Some(10), 1), (Some(10), None, 2)]);
    let below = steps(&[(Some(-10), Some(0), -1), (None, Some(-10), -2)]);
    for (case, steps, operator, values) in [
        ("step-bounds-above", above, GreaterThanOrEqualToThreshold, [(49.9, 5), (50.0, 6), (59.9, 6), (60.0, 7)]),
        ("step-bounds-below", below, LessThanOrEqualToThreshold, [(50.1, 5), (50.0, 4), (40.1, 4), (40.0, 3)]),
    ] {
        for (metric, expected) in values {
            let mut rig = Rig::group(0, 5, 9);
            rig.policy(
                "p",
                json!({"policy_type": "StepScaling", "adjustment_type": CHANGE, "step_adjustments": steps}),
            );
            rig.alarm("p", operator);
            rig.depth(metric);
            assert_eq!(rig.after(1), expected, "{case} at {metric}");
        }
    }
}
