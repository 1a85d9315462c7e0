//! Target tracking for groups.

use super::*;

fn track(rig: &mut Rig, name: &str, configuration: Value) {
    rig.policy(name, json!({"policy_type": "TargetTrackingScaling", "target_tracking_configuration": configuration}));
}

fn on_cpu(desired: u32, target: f64, vcpus: f64) -> Rig {
    let mut rig = Rig::group(1, desired, 50);
    track(&mut rig, "cpu", tracking("ASGAverageCPUUtilization", target));
    rig.load(json!({"vcpus": vcpus}));
    rig
}

#[test]
fn capacity_follows_the_metric_and_rounds_up() {
    for (case, capacity, metric, minutes, expected) in [
        ("tracking-sqs-backlog", 10, 150.0, 3, 15),
        ("tracking-from-zero", 0, 200.0, 3, 2),
        ("tracking-round-add-1.5", 10, 115.0, 3, 12),
        ("tracking-round-remove-1.5", 3, 50.0, 15, 2),
        ("tracking-round-remove-0.5", 1, 50.0, 15, 1),
        ("a true zero", 2, 0.0, 15, 0),
    ] {
        let mut rig = Rig::group(0, capacity, 50);
        track(&mut rig, "backlog", tracking_depth(100.0));
        rig.depth(metric);
        assert_eq!([rig.after(minutes - 1), rig.after(1)], [capacity, expected], "{case}");
    }
}

#[test]
fn the_alarms_are_those_that_users_saw() {
    assert_eq!(on_cpu(1, 40.0, 0.0).tracking_alarms(), [(40.0, 3), (28.0, 15)], "alarms-cpu-40");
    assert_eq!(on_cpu(1, 50.0, 0.0).tracking_alarms(), [(50.0, 3), (35.0, 15)], "alarms-cpu-50-a");

    let mut settings = Settings::default();
    settings.assumptions.scaling_policies.group_low_alarm_percent = 75;
    let fields = json!({"min_size": 0, "max_size": 1, "launch_template": {"launch_template_name": "hosts"}});
    let mut rig = Rig::group_with(fields, settings);
    track(&mut rig, "cpu", tracking("ASGAverageCPUUtilization", 50.0));
    assert_eq!(rig.tracking_alarms(), [(50.0, 3), (37.5, 15)], "alarms-cpu-50-b");
}

#[test]
fn saturated_instances_hide_the_load_so_the_group_grows_in_rounds() {
    // 12 busy vCPUs at 50% need 12 instances, and a metric of at most 100 only ever asks for twice as many.
    let mut rig = on_cpu(2, 50.0, 12.0);
    rig.after(60);
    let scaled = |event| if let PolicyEvent::PolicyScaled(decision) = event { Some(decision.to) } else { None };
    assert_eq!(rig.events().into_iter().filter_map(scaled).collect::<Vec<_>>(), [4, 8, 12]);
}

#[test]
fn a_decision_gives_its_numbers() {
    let mut rig = on_cpu(4, 50.0, 6.0);
    rig.after(3);
    assert_eq!(
        rig.events().last().and_then(PolicyEvent::why).unwrap(),
        "CPUUtilization is 75 against a target of 50; from a capacity of 4, policy cpu asks for 6, \
         so group hosts goes from 4 to 6."
    );
}

#[test]
fn an_instance_that_is_warming_up_blocks_scale_in() {
    let mut rig = Rig::group(0, 2, 9);
    let policy = json!({"policy_type": "TargetTrackingScaling", "estimated_instance_warmup": 1800});
    rig.policy("backlog", merged(policy, json!({"target_tracking_configuration": tracking_depth(100.0)})));
    rig.depth(200.0);
    assert_eq!(rig.after(3), 4);
    rig.depth(0.0);
    assert_eq!(rig.after(29), 4);
    assert_eq!(rig.holds(), [Hold::WarmingUp { capacity: 2 }]);
    assert_eq!(rig.after(5), 0);
}

#[test]
fn scale_in_needs_every_policy_that_may_scale_in() {
    let mut rig = on_cpu(10, 50.0, 2.0);
    track(&mut rig, "backlog", tracking_depth(100.0));
    rig.depth(90.0);
    assert_eq!(rig.after(60), 10);
    assert_eq!(rig.holds(), [Hold::OtherPolicy { policy: "backlog".to_owned() }]);
    track(&mut rig, "backlog", merged(tracking_depth(100.0), json!({"disable_scale_in": true})));
    assert_eq!(rig.after(1), 2);
}

#[test]
fn a_settled_group_sets_no_timers_and_wakes_for_a_new_load() {
    let mut rig = on_cpu(2, 50.0, 3.0);
    assert_eq!(rig.after(60), 3);
    assert_eq!(rig.cloud.next_timer(), None);
    rig.load(json!({"vcpus": 1}));
    assert_eq!([rig.after(14), rig.after(1)], [3, 1]);
}

#[test]
fn a_restored_cloud_decides_as_the_original_does() {
    let mut rig = on_cpu(2, 50.0, 12.0);
    rig.after(5);
    rig.events();
    let mut copy = Rig { cloud: crate::disk::Disk::of(&mut rig.cloud).restore(&rig.cloud), target: rig.target.clone() };
    for rig in [&mut rig, &mut copy] {
        rig.after(60);
        rig.load(json!({"vcpus": 1}));
        assert_eq!(rig.after(60), 1);
    }
    assert_eq!(rig.events(), copy.events());
}

#[test]
fn a_metric_without_a_load_is_reported_and_scales_nothing() {
    let mut rig = Rig::group(0, 4, 9);
    track(&mut rig, "cpu", tracking("ASGAverageCPUUtilization", 50.0));
    rig.depth(1.0);
    assert_eq!(rig.after(60), 4);
    let gaps: Vec<_> = rig.cloud.scaling_gaps().iter().map(ToString::to_string).collect();
    assert_eq!(
        gaps,
        ["group hosts scales on CPUUtilization, and no load was given for it, so the cost leaves that scaling out"]
    );
    rig.load(json!({"vcpus": 1}));
    assert_eq!(rig.cloud.scaling_gaps(), []);
}
