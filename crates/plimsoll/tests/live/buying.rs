//! Launches that do not go as planned.

use serde_json::json;

use crate::custody::{count, started, world};
use crate::harness::{Fleet, World, texts};

#[test]
fn a_launch_whose_replies_are_lost_is_finished_by_a_successor_with_the_same_token() {
    let Some(world) = world() else { return };
    let first = started(&world, "own");
    world.spoil(json!({"kind": "lost_reply", "actions": ["autoscaling:LaunchInstances"]}));
    world.service("web", 512, 1024, 1);
    world.pass(25);
    drop(first);
    world.mend();
    let second = started(&world, "own");
    world.pass(80);
    assert_eq!(count(&second.lines(), "launch_repeated"), 1, "{}", second.stdout());
    assert_eq!(world.instance_types(), ["m5.large"]);
}

#[test]
fn a_group_of_both_purchase_options_is_steered_and_raised() {
    let Some(world) = world() else { return };
    let share = "MixedInstancesPolicy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity=50";
    world.on_group("UpdateAutoScalingGroup", share);
    let before = world.group_settings();
    let _controller = started(&world, "own");
    world.service("web", 512, 1024, 1);
    world.pass(60);
    assert_eq!(world.instance_types(), ["m5.large"]);
    assert_eq!(texts(&world.group(), "DesiredCapacity"), ["1"]);
    assert_eq!(world.group_settings()[..4], before[..4]);
}

#[test]
fn a_refused_launch_falls_back_to_a_raise_unless_an_earlier_attempt_went_through() {
    for lost_replies in [0, 1] {
        let Some(world) = world() else { return };
        let before = world.group_settings();
        let controller = started(&world, "own");
        world.spoil(json!({"kind": "lost_reply", "actions": ["autoscaling:LaunchInstances"], "times": lost_replies}));
        world.spoil(json!({"kind": "denied", "actions": ["autoscaling:LaunchInstances"]}));
        world.service("web", 512, 1024, 1);
        world.pass(60);
        assert_eq!(world.instance_types(), ["m5.large"], "{}", controller.stdout());
        assert_eq!(count(&controller.lines(), "fell_back"), 1);
        let raises =
            world.calls().into_iter().filter(|it| it.action.ends_with("SetDesiredCapacity") && it.outcome == "ok");
        assert_eq!(raises.count(), 1 - lost_replies);
        assert_eq!(world.group_settings()[..4], before[..4]);
    }
}

#[test]
fn a_raise_that_finds_no_capacity_is_taken_back_and_another_type_is_tried() {
    let Some(world) = world() else { return };
    let before = world.group_settings();
    let controller = started(&world, "own");
    world.spoil(json!({"kind": "denied", "actions": ["autoscaling:LaunchInstances"]}));
    world.post("faults", json!({"kind": "no_capacity", "types": ["m5.large"]})).json();
    world.service("web", 512, 1024, 1);
    assert!(world.passes_until(180, || world.instance_types() == ["m5.xlarge"]), "{}", controller.stdout());
    world.pass(15);
    assert_eq!(texts(&world.group(), "DesiredCapacity"), ["1"]);
    assert_eq!(count(&controller.lines(), "launch_refused"), 1, "{}", controller.stdout());
    assert_eq!(world.group_settings()[..4], before[..4]);
}

#[test]
fn a_quota_error_pauses_every_pool_for_three_minutes() {
    let Some(world) = World::assuming("{ec2: {instance_quota: 1}}") else { return };
    world.on_group("UpdateAutoScalingGroup", "DesiredCapacity=1");
    world.pass(120);
    world.service("web", 2048, 1024, 2);
    let controller = world.spawn(&format!("{} --types m5.large,c5.large", world.controller("own")));
    world.pass(210);
    let refusals = Vec::from_iter(controller.lines().into_iter().filter(|line| line["kind"] == "launch_refused"));
    let [first, second] = &refusals[..] else { panic!("{}", controller.stdout()) };
    assert_eq!(first["codes"], json!(["InstanceLimitExceeded"]));
    assert!(second["t_s"].as_u64().unwrap() - first["t_s"].as_u64().unwrap() >= 180);
    assert_eq!(texts(&world.group(), "DesiredCapacity"), ["1"]);
}

#[test]
fn a_narrowing_that_shows_just_after_it_was_undone_is_taken_for_an_edit_only_if_it_lasts() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    world.service("web", 512, 1024, 1);
    assert!(world.passes_until(30, || world.instance_types() == ["m5.large"]));
    world.pass(3);
    world.on_group("UpdateAutoScalingGroup", &Fleet::default().mixed_policy());
    world.pass(15);
    assert_eq!(count(&controller.lines(), "group_edited"), 0, "{}", controller.stdout());
    world.pass(25);
    assert_eq!(count(&controller.lines(), "group_edited"), 1, "{}", controller.stdout());
}

#[test]
fn a_type_of_a_family_that_the_group_gains_later_can_be_bought() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    world.on_group(
        "UpdateAutoScalingGroup",
        &Fleet { types: &["r6i.large", "r6i.xlarge"], ..Fleet::default() }.source(),
    );
    world.service("web", 512, 1024, 1);
    assert!(world.passes_until(40, || world.instance_types() == ["r6i.large"]), "{}", controller.stdout());
}

#[test]
fn a_raise_is_not_taken_back_on_a_read_that_does_not_show_its_instance_yet() {
    for is_stopped in [false, true] {
        let Some(world) = world() else { return };
        let controller = started(&world, "own");
        world.spoil(json!({"kind": "denied", "actions": ["autoscaling:LaunchInstances"]}));
        // The group has not begun to launch, or its reads have not caught up.
        world.on_group("SuspendProcesses", "ScalingProcesses.member.1=Launch");
        world.service("web", 512, 1024, 1);
        assert!(
            world.passes_until(40, || texts(&world.group(), "DesiredCapacity") == ["1"]),
            "{}",
            controller.stdout()
        );
        if is_stopped {
            world.stop(controller).text();
        }
        for _ in 0..10 {
            world.pass(10);
            assert_ne!(texts(&world.group(), "DesiredCapacity"), ["0"]);
        }
        assert_eq!(world.writes().iter().filter(|it| it.ends_with("SetDesiredCapacity")).count(), 2, "with the probe");
    }
}

#[test]
fn a_group_whose_own_types_could_not_be_restored_is_not_taken() {
    let Some(world) = world() else { return };
    // The first is the probe, which names no template.
    world.spoil(json!({"kind": "denied", "actions": ["autoscaling:UpdateAutoScalingGroup"], "after": 1}));
    let controller = started(&world, "own");
    assert_eq!((count(&controller.lines(), "took_over"), world.suspended()), (0, vec![]), "{}", controller.stdout());
    assert!(controller.stdout().contains("UpdateAutoScalingGroup"));
}
