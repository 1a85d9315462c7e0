//! What users saw on AWS. Where the model's figure differs from theirs, `docs/fidelity.md` has both.

use super::*;

/// re:Post, "ECS: Understanding of CapacityProviderReservation". The type and the task's size are chosen here.
#[test]
fn one_task_starts_two_instances_and_the_spare_is_paid_for_about_15_minutes() {
    let mut rig = Rig::ready(Hosts::managed(0));
    rig.run(one_of(4), 1);
    assert_eq!(values(rig.wait(3600).metrics()), [100, 200, 50, 100]);
    assert_eq!((values(rig.sizes()), rig.loads()), (vec![2, 1], vec![1]));
    let spare = rig.cloud.instance(InstanceId(1)).unwrap();
    assert_eq!((spare.terminated.unwrap() - spare.first_billed.unwrap()).0 / 60, 15);

    let mut rig = Rig::ready(Hosts::managed(0).at_most(1));
    rig.run(one_of(4), 1);
    assert_eq!((values(rig.wait(3600).metrics()), values(rig.sizes())), (vec![100, 200, 100], vec![1]));
}

/// ecsworkshop, 2020. The task is taken to be a service's.
#[test]
fn one_task_at_target_80_settles_at_two_instances() {
    let mut rig = Rig::new(Hosts::managed(0).of("t3.small").at_most(10).target(80).unprotected());
    rig.serve(sized(256, 512), replicas(1));
    assert_eq!(sorted(rig.wait(7200).loads()), [0, 1]);
    assert_eq!(rig.cloud.next_timer(), None);
}

/// `cpr-target-90-empty`, from containers-roadmap issue 653.
#[test]
fn an_empty_cluster_below_target_100_starts_and_removes_instances_for_ever() {
    let mut rig = Rig::new(Hosts::managed(0).target(90));
    assert_eq!(rig.wait(0).metrics(), [(0, 100)]);
    assert_eq!(values(rig.wait(3600).sizes())[..9], [2, 1, 0, 2, 1, 0, 2, 1, 0]);
    assert_eq!(Rig::new(Hosts::managed(0)).wait(3600).sizes(), []);
}

/// ec2-spot-workshops, 2020 and 2021. m5.large stands for the `.large` types, and the service grows after 10 minutes.
#[test]
fn the_spot_workshop_splits_4_and_6_and_then_doubles_its_spot_group() {
    let mut rig = Rig::within(steady(), [Hosts::managed(0).named("od"), Hosts::managed(0).named("spot").spot()]);
    let capacity_provider_strategy = strategy(&[("od", 2, 1), ("spot", 0, 3)]);
    let web = rig.serve(sized(420, 1680), Service { capacity_provider_strategy, ..packed(10) });
    assert_eq!(values(rig.wait(60).metrics()), [100, 100, 200, 200]);
    assert_eq!((rig.wait(540).running(web), rig.by_provider()), (10, vec![4, 6]));

    let alarm = rig.mark() + 60;
    let changes = rig.scale(web, 22).wait(300).log("desired_capacity_changed");
    let [(at, change)] = &changes[..] else { panic!("{changes:?}") };
    assert_eq!(
        (*at, change["group"].as_str(), &change["from"], &change["to"]),
        (alarm, Some("spot"), &2.into(), &4.into())
    );
    // Seen: 13 and 38 s after the alarm.
    assert_eq!(rig.times("instance_launched"), [alarm + 3; 2]);
    assert_eq!((rig.running(web), rig.by_provider()), (22, vec![7, 15]));
}

/// containers-roadmap issue 1150. Here two tasks fit an instance, and the service grows from 28 to 52.
#[test]
fn a_group_goes_from_14_to_26_in_one_step() {
    let mut rig = Rig::new(Hosts::managed(14));
    let web = rig.wait(59).serve(one_of(2), replicas(28));
    assert_eq!(values(rig.wait(READY).scale(web, 52).wait(3600).sizes()), [26]);
}

/// `scale-in-benchmark-50` and `scale-in-benchmark-5`. Three tasks fit an instance; binpack is chosen here.
#[test]
fn scaling_in_from_334_instances_to_34_is_faster_than_aws_measured() {
    // AWS measured 10 and 80 minutes. Taking 50% off 334, rounded down, reaches 34 in 4 steps, and 5% in 51.
    for (step_percent, steps) in [(50, 4), (5, 51)] {
        let mut settings = steady();
        settings.assumptions.ecs.scale_in_step_percent = step_percent;
        let mut rig = Rig::within(settings, [Hosts::managed(334).of("c5.xlarge")]);
        let web = rig.wait(59).serve(sized(1365, 2048), packed(1000));
        rig.wait(READY).mark();
        let times = rig.scale(web, 100).wait(3 * 3600).times("desired_capacity_changed");
        assert_eq!((rig.live().len(), times.len(), times[steps - 1] - times[0]), (34, steps, 60 * (steps as u64 - 1)));
    }
}

/// `eni-c5-large` and `eni-c5-large-trunking`; amazon-ecs-agent issue 2448.
#[test]
fn a_c5_large_holds_two_awsvpc_tasks_or_ten_with_trunking() {
    for (trunking, room) in [(false, 2), (true, 10)] {
        let mut rig = Rig::new(Hosts::fixed(1).of("c5.large"));
        rig.cloud.put_trunking_setting(trunking);
        let task = TaskDefinition { network_mode: NetworkMode::Awsvpc, ..sized(64, 64) };
        assert_eq!(rig.wait(READY).run(task.clone(), room).failures, []);
        assert_eq!(rig.run(task, 1).failures[0].code(), "RESOURCE:ENI");
    }
}

/// aws-sdk-ruby issue 3047.
#[test]
fn after_500_waiting_tasks_run_task_raises_an_error() {
    let mut rig = Rig::new(Hosts::managed(0));
    let request = rig.request(one_of(4), 10);
    (0..50).for_each(|_| assert_eq!(rig.cloud.run_task(&request).unwrap().tasks.len(), 10));
    let error = rig.cloud.run_task(&request).unwrap_err();
    assert!(error.code == ErrorCode::Client && error.to_string().contains("provisioning capacity limit exceeded"));
    assert_eq!(rig.wait(120).times("queue_has_room").len(), 1);
    assert_eq!(rig.cloud.run_task(&request).unwrap().tasks.len(), 8);
}

/// ecsworkshop, 2020. A second instance with room is chosen here.
#[test]
fn drained_tasks_outlive_their_replacements_start_by_the_deregistration_delay() {
    let mut rig = Rig::ready(Hosts::fixed(2));
    let web = rig.serve(one_of(4), Service { deregistration_delay: Some(Seconds(90)), ..packed(3) });
    let start = rig.wait(120).mark();
    assert_eq!(rig.drain(0, true).wait(600).times("task_running"), [start + 13; 3]);
    // Seen: 90 s.
    assert_eq!(rig.times("task_stopped"), [start + 13 + 90 + 5; 3]);
    assert_eq!((rig.running(web), rig.loads()), (3, vec![0, 3]));
}
