//! `run` against `serve`, beside managed scaling alone and beside what `simulate` predicts.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::harness::{Outcome, World};

pub const STACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/live/savings.yaml");
/// When the service's desired count changes, and to what.
const DESIRED: [(u64, u32); 3] = [(0, 4), (300, 24), (900, 6)];
const DURATION_S: u64 = 2400;
/// On-Demand in us-east-1.
const USD_PER_HOUR: [(&str, f64); 3] = [("m5.large", 0.096), ("c5.large", 0.085), ("c5.xlarge", 0.17)];

/// The cost of the workload on `serve`, under a controller if one is given.
fn cost(world: &World, controller: Option<&str>) -> f64 {
    let controller = controller.map(|arguments| world.spawn(arguments));
    world.service("web", 512, 768, DESIRED[0].1);
    for (at, count) in &DESIRED[1..] {
        world.pass(at - world.now());
        world.scale("web", *count);
    }
    world.pass(DURATION_S - world.now());
    let events = world.events();
    assert_eq!(world.running("web"), 6);
    assert_no_stop_below_desired(&events);
    controller.map(|controller| world.stop(controller).lines());
    assert!(world.suspended().is_empty());
    bill(&events)
}

/// The service's minimum is the default, 100%.
fn assert_no_stop_below_desired(events: &[Value]) {
    let mut running = BTreeSet::new();
    for event in events {
        let (task, at) = (event["task"].to_string(), event["t_s"].as_u64().unwrap());
        if event["kind"] == "task_running" {
            running.insert(task);
        } else if event["kind"] == "task_stopping" && running.remove(&task) {
            let (_, desired) = DESIRED.iter().rfind(|(since, _)| *since <= at).unwrap();
            assert!(running.len() >= *desired as usize, "{} of {desired} tasks run after {event}", running.len());
        }
    }
}

fn bill(events: &[Value]) -> f64 {
    let (mut prices, mut costs) = (BTreeMap::new(), BTreeMap::new());
    for event in events {
        let (instance, at) = (event["instance"].to_string(), event["t_s"].as_u64().unwrap());
        match event["kind"].as_str().unwrap() {
            "instance_launched" => {
                prices.insert(instance, USD_PER_HOUR.iter().find(|it| event["type"] == it.0).unwrap().1)
            }
            "instance_running" => costs.insert(instance.clone(), prices[&instance] * (DURATION_S - at) as f64 / 3600.0),
            "instance_terminated" => costs.insert(instance, event["cost_usd"].as_f64().unwrap()),
            _ => None,
        };
    }
    costs.values().sum()
}

fn predicted(world: &World, policy: &str, flags: &str) -> f64 {
    let desired = DESIRED.map(|(at, count)| format!("{at}s: {count}")).join(", ");
    let service = format!("{{service: web, task: {{cpu: 512, memory: 768}}, desired: {{{desired}}}}}");
    world.write("scenario.yaml", &format!("stack: [{STACK}]\nduration: {DURATION_S}s\nworkload: [{service}]\n"));
    let result =
        Outcome::of(&mut world.command(&format!("simulate scenario.yaml --format json --policy {policy} {flags}")));
    result.json()["runs"][0]["cost_usd"].as_f64().unwrap()
}

fn saves_what_was_predicted(mode: &str, policy: &str, flags: &str) {
    let Some(world) = World::with_table(STACK) else { return };
    let (alone, predicted) = (cost(&World::start(STACK), None), predicted(&world, policy, flags));
    let controlled = cost(&world, Some(&format!("{} {flags}", world.controller(mode))));
    println!("managed scaling ${alone:.4}, {mode} ${controlled:.4}, predicted ${predicted:.4}");
    assert!(controlled < alone);
    assert!((controlled / predicted - 1.0).abs() <= 0.05);
    let writes = world.writes();
    assert!(!writes.contains(&"ecs:StopTask".to_owned()));
    assert_eq!(writes.contains(&"autoscaling:LaunchInstances".to_owned()), mode == "own");
}

#[test]
fn assist_is_cheaper_than_managed_scaling_and_within_five_percent_of_the_simulation() {
    saves_what_was_predicted("assist", "plimsoll-assist", "");
}

#[test]
fn own_is_cheaper_than_managed_scaling_and_within_five_percent_of_the_simulation() {
    saves_what_was_predicted("own", "plimsoll", "--types m5.large,c5.large,c5.xlarge");
}
