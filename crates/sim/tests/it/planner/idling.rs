//! Letting idle instances go.

use super::{Stack, run};
use crate::record::Record;

/// A job of a minute, every `period_s` seconds.
fn periodic(settings: &str, period_s: u32, times: u32) -> Record {
    let at: Vec<_> = (0..times).map(|nth| format!("{}s", nth * period_s)).collect();
    run(&format!(
        "plimsoll: {{{settings}}}\nworkload: [{{run: job, task: {{cpu: 2048, memory: 512}}, at: [{}], lasts: 1m}}]",
        at.join(", ")
    ))
}

fn last_timeout_s(record: &Record) -> u64 {
    record.last("controller_remove").event["reason"]["timeout_s"].as_u64().unwrap()
}

#[test]
fn with_no_history_an_idle_instance_goes_within_two_minutes_whatever_the_wait_price() {
    for settings in ["", "wait_price: 0", "wait_price: 1000"] {
        let record = periodic(settings, 0, 1);
        let idle_s = record.first("controller_remove").time - record.first("task_stopped").time;
        assert!((30..=120 + 5).contains(&idle_s) && record.left().count() == 0, "{settings}: {idle_s}");
    }
}

#[test]
fn it_learns_not_to_wait_for_work_that_comes_hourly() {
    assert_eq!(last_timeout_s(&periodic("", 3600, 12)), 0);
}

#[test]
fn it_learns_to_bridge_gaps_that_are_longer_than_two_minutes_where_waits_are_dear() {
    let record = periodic("wait_price: 10", 300, 30);
    let is_late = |launched_s: u64| launched_s > 15 * 300;
    assert!(!record.run.instances.iter().any(|instance| is_late(instance.launched.0)));
    assert!((121..300).contains(&last_timeout_s(&record)), "{}", last_timeout_s(&record));
}

#[test]
fn a_higher_wait_price_buys_shorter_waits() {
    let [thrifty, eager] = ["wait_price: 0", "wait_price: 10"].map(|settings| periodic(settings, 300, 30).run);
    assert!(thrifty.cost < eager.cost && thrifty.wait.mean > eager.wait.mean);
}

#[test]
fn the_minimum_of_the_group_is_kept_and_named() {
    let record = Stack::of("m5.large")
        .group("MinSize", 2)
        .run("duration: 1h\nworkload: [{run: job, task: {cpu: 2048, memory: 512}, count: 5, lasts: 5m}]");
    assert_eq!(record.reasons_kept(), ["at_minimum"; 2]);
}

#[test]
fn every_instance_that_is_left_has_a_reason_whenever_the_run_ends() {
    let mut reasons = std::collections::BTreeSet::new();
    for end_s in (10..1200).step_by(20) {
        let record = run(&format!(
            "duration: {end_s}s\nworkload:\n\
             - {{service: web, task: {{cpu: 1024, memory: 512}}, desired: 2}}\n\
             - {{run: job, task: {{cpu: 2048, memory: 512}}, count: 2, lasts: 3m}}"
        ));
        let explained: Vec<_> = record.lines("controller_keep").map(|line| line.text("instance")).collect();
        assert_eq!(explained, record.left().map(|instance| instance.id.as_str()).collect::<Vec<_>>());
        reasons.extend(record.reasons_kept().into_iter().map(str::to_owned));
    }
    for reason in ["starting", "standalone_task", "idle", "too_young", "worth_keeping"] {
        assert!(reasons.contains(reason), "{reason} is not among {reasons:?}");
    }
}

#[test]
fn an_instance_that_someone_else_drains_is_left_to_them() {
    let record = run("duration: 1h\nworkload:\n- {service: web, task: {cpu: 2048, memory: 512}}\n\
                      - {group: hosts, drain: {10m: 1}}");
    assert_eq!(record.reasons_kept(), ["drained_by_others", "worth_keeping"]);
}

#[test]
fn instances_that_never_join_are_removed_after_ten_minutes_and_buying_pauses() {
    let record = run("duration: 45m\nassumptions: {ec2: {boot: 1h, boot_spread: 1}}\n\
                      workload: [{service: web, task: {cpu: 256, memory: 512}}]");
    assert_eq!((record.run.instances.len(), record.because("controller_remove", "never_registered").len()), (2, 2));
}

#[test]
fn an_instance_that_never_joins_is_not_removed_over_and_over_at_the_minimum() {
    let record = Stack::of("m5.large").group("MinSize", 1).run(
        "duration: 45m\nassumptions: {ec2: {boot: 1h, boot_spread: 1}}\n\
         workload: [{service: web, task: {cpu: 256, memory: 512}}]",
    );
    assert!(record.lines("controller_remove").count() <= 2, "{}", record.lines("controller_remove").count());
}
