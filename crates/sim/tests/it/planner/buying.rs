//! Scaling out, and headroom.

use plimsoll_model::Seconds;
use plimsoll_sim::Policy;

use super::{Stack, run};

#[test]
fn one_task_from_zero_gets_one_instance_at_the_next_tick() {
    let record = run("workload: [{run: job, task: {cpu: 256, memory: 512}, at: 5m, lasts: 10m}]");
    assert_eq!(record.types_bought(), ["m5.large"]);
    assert!(record.run.wait.max <= Seconds(5 + 1 + 41 + 13), "{}", record.run.wait.max);
}

#[test]
fn room_that_is_on_its_way_is_not_bought_again() {
    let arriving =
        |at| run(&format!("workload: [{{run: job, task: {{cpu: 512, memory: 512}}, at: {at}, lasts: 10m}}]"));
    assert_eq!(arriving("[0s, 10s, 20s, 30s]").run.instances.len(), 1);
    assert_eq!(arriving("[0s, 10s, 20s, 25s, 30s]").run.instances.len(), 2);
}

#[test]
fn the_type_follows_the_shape_of_the_tasks() {
    for (task, cheapest) in [("cpu: 2048, memory: 2048", "c5.large"), ("cpu: 256, memory: 12000", "r5.large")] {
        let record = run(&format!(
            "plimsoll: {{types: [c5.large, m5.large, r5.large, m5.xlarge]}}\n\
             workload: [{{run: job, task: {{{task}}}, lasts: 10m}}]"
        ));
        assert_eq!(record.types_bought(), [cheapest]);
    }
}

#[test]
fn a_service_is_bought_for_in_the_zone_that_its_constraint_names() {
    let record = Stack::of("m5.large").in_three_zones().run(
        "workload: [{service: web, task: {cpu: 2048, memory: 512}, desired: 2,\n  \
         constraints: [{type: memberOf, expression: 'attribute:ecs.availability-zone == us-east-1c'}]}]",
    );
    let zones: Vec<_> = record.run.instances.iter().map(|instance| instance.zone.as_str()).collect();
    assert_eq!(zones, ["us-east-1c"; 2]);
}

#[test]
fn a_task_too_large_for_the_group_starts_on_a_type_that_may_be_bought() {
    let scenario = "duration: 3h\nplimsoll: {types: [m5.large, m5.xlarge]}\n\
                    faults: [{kind: no_capacity, lasts: 40m}]\n\
                    workload: [{run: big, task: {cpu: 4096, memory: 512}, lasts: 10m}]";
    // The shortage outlasts the queue's 30 minutes, so the task has to be submitted again.
    let record = run(scenario);
    assert_eq!((record.run.tasks.started, record.types_bought()), (1, vec!["m5.xlarge"]));
    for policy in [Policy::Ecs, Policy::PlimsollAssist] {
        assert!(Stack::of("m5.large").under(policy, scenario).run.never_started[0].impossible, "{policy}");
    }
}

#[test]
fn a_service_that_waits_for_a_larger_type_is_not_called_impossible() {
    let record = run("duration: 10m\nplimsoll: {types: [m5.xlarge]}\nfaults: [{kind: no_capacity}]\n\
                      workload: [{service: big, task: {cpu: 4096, memory: 512}}]");
    assert!(!record.run.never_started[0].impossible);
}

#[test]
fn nothing_is_bought_for_a_task_that_fits_no_allowed_type() {
    let record = Stack::of("m5.4xlarge").run(
        "plimsoll: {types: [m5.large, m5.xlarge]}\nworkload: [{run: big, task: {cpu: 8192, memory: 512}, lasts: 1m}]",
    );
    assert_eq!((record.run.instances.len(), record.because("controller_refrain", "fits_no_type").len()), (0, 1));
    assert_eq!(record.run.never_started[0].lacked, "it needs 8192 CPU units, and m5.xlarge registers 4096");
}

#[test]
fn two_instances_are_bought_for_a_task_that_ecs_will_not_place_however_short_the_idle_timeout() {
    // Ten lone jobs first teach it that an idle instance is not worth keeping.
    let record = run("workload:\n\
        - {run: lone, task: {cpu: 256, memory: 256}, at: [0h, 1h, 2h, 3h, 4h, 5h, 6h, 7h, 8h, 9h], lasts: 2m}\n\
        - {run: odd, task: {cpu: 256, memory: 512}, at: 10h, lasts: 1m,\n   \
           constraints: [{type: memberOf, expression: 'attribute:pool == other'}]}");
    assert_eq!((record.run.instances.len(), record.because("controller_refrain", "never_placed").len()), (10 + 2, 1));
}

#[test]
fn the_maximum_of_the_group_is_kept_and_named() {
    let record = Stack::of("m5.large")
        .group("MaxSize", 2)
        .run("workload: [{run: job, task: {cpu: 2048, memory: 512}, count: 4, lasts: 10m}]");
    assert_eq!((record.run.instances.len(), record.run.tasks.started), (2, 4));
    assert_eq!(record.first("controller_refrain").reason(), "at_maximum");
}

#[test]
fn at_its_maximum_a_group_trades_an_idle_instance_for_the_type_that_is_needed() {
    let record = Stack::of("m5.large").group("MaxSize", 1).run(
        "plimsoll: {types: [m5.large, m5.xlarge]}\nworkload:\n\
         - {run: small, task: {cpu: 256, memory: 512}, lasts: 1m}\n\
         - {run: big, task: {cpu: 4096, memory: 512}, at: 2m, lasts: 1m}",
    );
    assert_eq!(record.types_bought(), ["m5.large", "m5.xlarge"]);
    assert!(record.run.wait.max < Seconds(90), "{}", record.run.wait.max);
}

#[test]
fn what_daemons_take_of_an_instance_is_allowed_for() {
    let record = run("workload:\n- {service: agent, task: {cpu: 256, memory: 256}, daemon: true}\n\
                      - {run: job, task: {cpu: 1024, memory: 512}, count: 4, at: 1m, lasts: 10m}");
    assert_eq!((record.first("controller_launch").number("count"), record.run.instances.len()), (4, 4));
    assert_eq!(record.left().count(), 0, "an instance with only a daemon is idle");
}

#[test]
fn headroom_is_bought_ahead_kept_and_made_good_once_it_is_used() {
    let record = run("duration: 2h\nplimsoll: {headroom: [{count: 4, cpu: 1024, memory: 1024}]}\n\
                      workload: [{run: job, task: {cpu: 1024, memory: 1024}, count: 4, at: 1h, lasts: 10m}]");
    assert_eq!((record.run.wait.max, record.run.instances.len()), (Seconds(13), 4));
    assert_eq!(record.reasons_kept(), ["headroom"; 2]);
}

#[test]
fn headroom_shares_an_instance_that_is_bought_for_a_task() {
    let record = run("duration: 1h\nplimsoll: {headroom: [{count: 1, cpu: 1024, memory: 1024}]}\n\
                      workload: [{service: web, task: {cpu: 1024, memory: 1024}}]");
    assert_eq!(record.run.instances.len(), 1);
}

#[test]
fn launches_and_removals_keep_to_two_calls_a_second() {
    let record = run("workload: [{run: job, task: {cpu: 2048, memory: 512}, count: 150, lasts: 5m}]");
    let launched = record.because("desired_capacity_changed", "launch_instances");
    assert_eq!(launched.iter().map(|line| line.number("to")).collect::<Vec<_>>(), [100, 150]);
    let removed = record.because("instance_terminating", "requested");
    assert!(removed.len() == 150 && removed.windows(3).all(|three| three[0].time < three[2].time));
    assert!(removed[0].time >= record.first("controller_remove").time + 5, "there is no second read");
}
