//! Spot Instances, and pools that fail.

use std::collections::BTreeMap;

use plimsoll_model::{Purchase, Seconds};
use serde_json::json;

use super::Stack;

fn spot() -> Stack {
    let types = json!([{"InstanceType": "m5.large"}, {"InstanceType": "m5a.large"}, {"InstanceType": "m6i.large"}]);
    Stack::of("m5.large").in_three_zones().mixed(0, types)
}

fn jobs(count: u32, faults: &str) -> String {
    format!(
        "faults: [{faults}]\nworkload: [{{run: job, task: {{cpu: 2048, memory: 512}}, count: {count}, lasts: 20m}}]"
    )
}

#[test]
fn no_pool_gets_more_than_half_of_a_spot_fleet() {
    let record = spot().run(&jobs(18, ""));
    let mut pools = BTreeMap::new();
    for instance in &record.run.instances {
        assert_eq!(instance.purchase, Purchase::Spot);
        *pools.entry((&instance.instance_type, &instance.zone)).or_insert(0) += 1;
    }
    assert!(record.run.instances.len() == 18 && pools.values().all(|&count| count <= 9), "{pools:?}");
}

#[test]
fn a_warning_brings_one_replacement_from_another_pool_before_the_instance_goes() {
    let service = "{service: web, task: {cpu: 2048, memory: 512}}";
    for work in [service, "{run: job, task: {cpu: 2048, memory: 512}, lasts: 20m}"] {
        let record =
            spot().run(&format!("duration: 1h\nfaults: [{{kind: spot_interruption, at: 10m}}]\nworkload: [{work}]"));
        let [lost, replacement] = &record.run.instances[..] else { panic!("{:?}", record.types_bought()) };
        assert!((&lost.instance_type, &lost.zone) != (&replacement.instance_type, &replacement.zone));
        assert!(replacement.launched.0 <= 600 + 15, "{}", replacement.launched);
        assert!(work != service || record.run.services[0].below_desired == record.run.wait.max);
    }
}

#[test]
fn a_warning_brings_only_one_replacement_without_managed_draining_too() {
    let record = spot().provider("ManagedDraining", "DISABLED").run(&jobs(1, "{kind: spot_interruption, at: 10m}"));
    assert_eq!((record.run.instances.len(), record.run.tasks.interrupted), (2, 1));
}

#[test]
fn a_fleet_that_is_warned_all_at_once_is_given_up_at_two_calls_a_second() {
    let record = spot().run(&jobs(40, "{kind: spot_interruption, at: 10m}"));
    let removed = record.because("instance_terminating", "requested");
    assert!(removed.len() >= 40 && removed.windows(3).all(|three| three[0].time < three[2].time));
}

#[test]
fn a_pool_that_refuses_a_launch_is_left_alone_for_three_minutes() {
    let record = Stack::of("m5.large").run(&jobs(1, "{kind: no_capacity, lasts: 10m}"));
    let tries: Vec<_> = record.lines("controller_launch").map(|line| line.time).collect();
    assert!(tries.len() == 5 && tries.windows(2).all(|two| (180..=190).contains(&(two[1] - two[0]))), "{tries:?}");
    assert_eq!(record.run.tasks.started, 1);
}

#[test]
fn the_next_cheapest_pool_is_tried_at_once() {
    let scenario = jobs(1, "{kind: no_capacity, types: [c5.large]}") + "\nplimsoll: {types: [c5.large, m5.large]}";
    let record = Stack::of("m5.large").run(&scenario);
    assert_eq!((record.first("controller_launch").text("type"), record.types_bought()), ("c5.large", vec!["m5.large"]));
    assert!(record.run.wait.max < Seconds(70), "{}", record.run.wait.max);
}
