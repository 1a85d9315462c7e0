//! Consolidation.

use std::collections::BTreeSet;

use plimsoll_model::Seconds;

use super::{Stack, run};
use crate::record::Record;

/// `filler` leaves each of `count` instances with one task of `web`, a quarter of its CPU, from the 20th minute.
fn stranded(count: u32, settings: &str, web: &str) -> String {
    let starts: Vec<_> = (0..count).map(|nth| format!("{}s: {}", nth * 70, nth + 1)).collect();
    let starts = starts.join(", ");
    format!(
        "duration: 2h\nplimsoll: {{{settings}}}\nworkload:\n\
         - {{service: filler, task: {{cpu: 1536, memory: 512}}, desired: {{{starts}, 20m: 0}}}}\n\
         - {{service: web, task: {{cpu: 512, memory: 512}}, desired: {{{starts}}}, {web}}}\n"
    )
}

/// How many instances each move took away and added.
fn moves(record: &Record) -> Vec<[u64; 2]> {
    let mut drains = record.because("controller_drain", "consolidation");
    drains.dedup_by_key(|line| line.time);
    drains.iter().map(|line| ["removed", "added"].map(|key| line.event["reason"][key].as_u64().unwrap())).collect()
}

const SHRINKING: &str = "duration: 2h\nplimsoll: {types: [m5.large, m5.2xlarge]}\n\
                         faults: [{kind: no_capacity, types: [m5.large], lasts: 10m}]\n";

#[test]
fn an_instance_whose_tasks_fit_elsewhere_is_removed() {
    let record = run(&stranded(2, "", ""));
    assert_eq!((moves(&record), record.types_left(), record.run.tasks.moved), (vec![[1, 0]], vec!["m5.large"], 1));
}

#[test]
fn an_oversized_instance_is_replaced_and_the_replacement_runs_first() {
    let record = run(&format!("{SHRINKING}workload: [{{service: web, task: {{cpu: 1024, memory: 512}}}}]"));
    assert_eq!((record.types_bought(), record.types_left()), (vec!["m5.2xlarge", "m5.large"], vec!["m5.large"]));
    assert!(record.last("instance_registered").time <= record.first("controller_drain").time);
    assert!(record.last("task_running").time <= record.first("task_stopping").time);
    assert_eq!(record.run.services[0].below_desired, record.run.wait.max);
}

#[test]
fn a_large_instance_is_split_into_smaller_ones_that_cost_less() {
    let record = run(&format!("{SHRINKING}workload: [{{service: web, task: {{cpu: 2048, memory: 512}}, desired: 2}}]"));
    assert_eq!((moves(&record), record.types_left()), (vec![[1, 2]], vec!["m5.large"; 2]));
}

#[test]
fn small_instances_are_merged_into_a_larger_one_that_costs_less() {
    let record =
        run("duration: 2h\nplimsoll: {types: [m5.large, m5.xlarge]}\npricing: {on_demand: {m5.xlarge: 0.12}}\n\
                      workload: [{service: web, task: {cpu: 2048, memory: 512}, desired: {0s: 1, 2m: 2}}]");
    assert_eq!((moves(&record), record.types_left()), (vec![[2, 1]], vec!["m5.xlarge"]));
}

#[test]
fn a_move_that_saves_next_to_nothing_is_not_made() {
    let record =
        run("duration: 2h\nplimsoll: {types: [m5.large, m5a.large]}\npricing: {on_demand: {m5a.large: 0.095}}\n\
                      faults: [{kind: no_capacity, types: [m5a.large], lasts: 10m}]\n\
                      workload: [{service: web, task: {cpu: 2048, memory: 512}}]");
    assert_eq!((record.types_bought(), record.reasons_kept()), (vec!["m5.large"], vec!["worth_keeping"]));
}

#[test]
fn no_more_instances_drain_at_once_than_the_budget_allows() {
    let most = |percent| {
        let record = run(&stranded(12, &format!("disruption_percent: {percent}"), ""));
        let (mut draining, mut most) = (BTreeSet::new(), 0);
        for line in &record.log {
            match line.text("kind") {
                "controller_drain" => drop(draining.insert(line.text("instance"))),
                "controller_remove" => drop(draining.remove(line.text("instance"))),
                _ => {}
            }
            most = most.max(draining.len());
        }
        (most, record.left().count())
    };
    assert_eq!([0, 5, 25].map(most), [(0, 12), (1, 3), (3, 3)]);
}

#[test]
fn an_instance_is_not_consolidated_before_the_minimum_age() {
    let drained_s = run(&stranded(2, "minimum_age: 1h", "")).first("controller_drain").time;
    assert!((3600..3900).contains(&drained_s), "{drained_s}");
    assert_eq!(run(&stranded(2, "minimum_age: 3h", "")).reasons_kept(), ["too_young"; 2]);
}

#[test]
fn a_move_that_sticks_is_undone_after_fifteen_minutes_and_not_tried_again_at_once() {
    let slow = "assumptions: {ecs: {task_healthy: 18m}}\nduration: 1h\nplimsoll: {types: [m5.large, m5.2xlarge]}\n\
                faults: [{kind: no_capacity, types: [m5.large], lasts: 20m}]\n\
                workload: [{service: web, task: {cpu: 1024, memory: 512}}]";
    let record = run(slow);
    let (drain, undo) = (record.first("controller_drain"), record.first("controller_activate"));
    assert_eq!((undo.reason(), undo.text("instance")), ("move_stuck", drain.text("instance")));
    assert!(undo.time <= drain.time + Seconds::minutes(15).0);
    assert_eq!(
        record.lines("controller_drain").filter(|line| line.text("instance") == drain.text("instance")).count(),
        1
    );
    assert_eq!(record.run.services[0].below_desired, record.run.wait.max);
}

#[test]
fn each_hold_keeps_an_instance_that_would_otherwise_be_replaced() {
    let web = |keys: &str| format!("{{service: web, task: {{cpu: 256, memory: 512}}, {keys}}}");
    let holds = [
        ("standalone_task", format!("{}, {{run: job, task: {{cpu: 256, memory: 256}}, lasts: 3h}}", web(""))),
        ("protected_task", web("protect: [{at: 2m, lasts: 3h}]")),
        ("no_room_to_replace", web("maximum_percent: 100")),
        ("last_task", web("minimum_healthy_percent: 0")),
    ];
    for (hold, workload) in holds {
        let record = run(&format!("{SHRINKING}workload: [{workload}]"));
        assert_eq!((record.types_bought(), record.reasons_kept()), (vec!["m5.2xlarge"], vec![hold]));
    }
}

#[test]
fn a_service_that_is_deploying_or_below_strength_is_left_alone() {
    let slow = "assumptions: {ecs: {task_start: 50m}}\nplimsoll: {types: [m5.large, m5.2xlarge]}\n\
                faults: [{kind: no_capacity, types: [m5.large], lasts: 70m}]\nduration: 100m";
    for (hold, keys) in [("deployment", "deploy: [60m]"), ("below_strength", "desired: {0s: 1, 60m: 2}")] {
        let record = run(&format!("{slow}\nworkload: [{{service: web, task: {{cpu: 256, memory: 512}}, {keys}}}]"));
        assert_eq!((record.types_bought(), record.reasons_kept()), (vec!["m5.2xlarge"], vec![hold]));
    }
}

#[test]
fn an_instance_is_replaced_once_its_protection_lapses() {
    let record = run(&format!(
        "{SHRINKING}workload: [{{service: web, task: {{cpu: 256, memory: 512}}, protect: [{{at: 2m, lasts: 1h}}]}}]"
    ));
    assert!(record.first("controller_drain").time >= 62 * 60);
    assert_eq!(record.types_left(), ["m5.large"]);
}

#[test]
fn a_service_that_spreads_gets_two_zones_and_keeps_them_though_one_instance_would_hold_it() {
    let record = Stack::of("m5.large")
        .in_three_zones()
        .run("duration: 3h\nworkload: [{service: web, task: {cpu: 256, memory: 512}, desired: 4}]");
    let used = record.left().filter(|instance| instance.tasks_at_end > 0);
    assert_eq!(used.map(|instance| &instance.zone).collect::<BTreeSet<_>>().len(), 2);
}

#[test]
fn a_spread_service_that_shrinks_is_consolidated_to_two_zones_and_no_fewer() {
    let record = Stack::of("m5.large")
        .in_three_zones()
        .run("duration: 3h\nworkload: [{service: web, task: {cpu: 512, memory: 512}, desired: {0s: 12, 30m: 3}}]");
    assert_eq!((record.left().count(), record.left().map(|it| &it.zone).collect::<BTreeSet<_>>().len()), (2, 2));
}
