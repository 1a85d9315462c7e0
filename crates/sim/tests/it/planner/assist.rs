//! Beside managed scaling.

use plimsoll_sim::Policy;

use super::Stack;

const BURST: &str = "duration: 3h\nplimsoll: {types: ['c5.*large']}\n\
                     workload: [{service: web, task: {cpu: 2048, memory: 512}, desired: {0s: 12, 1h: 4}}]";

#[test]
fn assist_launches_nothing_and_removes_sooner_than_managed_scaling() {
    let [ecs, assist] = [Policy::Ecs, Policy::PlimsollAssist].map(|policy| Stack::of("m5.large").under(policy, BURST));
    assert_eq!((assist.lines("controller_launch").count(), assist.types_left()), (0, vec!["m5.large"; 4]));
    assert!(assist.run.cost < ecs.run.cost && assist.run.wait == ecs.run.wait);
    assert!(assist.last("instance_terminating").time < 3600 + 180);
}

#[test]
fn assist_keeps_the_spares_of_a_target_and_so_managed_scaling_does_not_buy_them_back() {
    for (target, spares) in [(50, 4), (80, 1), (90, 1)] {
        let stack = Stack::of("m5.large").target(target);
        let record = stack.under(Policy::PlimsollAssist, BURST);
        assert_eq!(record.reasons_kept().iter().filter(|&&reason| reason == "spare").count(), spares, "{target}");
        assert!(record.last("instance_launched").time < 3600, "{target}");
    }
}

#[test]
fn assist_moves_tasks_only_into_room_that_is_there() {
    let record = Stack::of("m5.2xlarge").under(
        Policy::PlimsollAssist,
        "duration: 2h\nplimsoll: {types: [m5.large]}\n\
         workload: [{service: web, task: {cpu: 1024, memory: 512}, desired: {0s: 16, 30m: 2},\n  \
         placement: [{type: spread, field: instanceId}]}]",
    );
    assert_eq!((record.types_left(), record.run.tasks.moved), (vec!["m5.2xlarge"], 1));
    assert!(record.last("instance_launched").time < 1800);
}

#[test]
fn assist_does_not_move_tasks_onto_a_spare_that_it_would_have_to_keep() {
    let stack = Stack::of("m5.large").target(50);
    let scenario = "duration: 2h\nworkload: [{service: web, task: {cpu: 256, memory: 512}}]";
    assert_eq!(stack.under(Policy::PlimsollAssist, scenario).run.tasks.moved, 0);
}
