//! `plimsoll tune`, held against what `simulate` gives.

mod answers;
mod fairness;
mod promise;
mod search;
mod space;

use serde_json::Value;

use crate::{Outcome, plimsoll};

const CLUSTER: &str = include_str!("../../../../../examples/stacks/cluster.yaml");
const SPOT_CLUSTER: &str = include_str!("../../../../../examples/stacks/spot-cluster.yaml");

const GROWING: &str = "
duration: 2h
workload:
  - service: web
    task: {cpu: 1024, memory: 2048}
    desired: {0s: 4, 40m: 10, 1h20m: 6}
";

fn run(command: &str, stack: &str, scenario: &str, flags: &str) -> Outcome {
    let scenario = format!("stack: [stack.yaml]{scenario}");
    plimsoll(&format!("{command} scenario.yaml {flags}"), &[("stack.yaml", stack), ("scenario.yaml", &scenario)])
}

/// Whether or not a setting is within the limits.
#[track_caller]
fn tune(stack: &str, scenario: &str, flags: &str) -> Value {
    let outcome = run("tune", stack, scenario, &format!("{flags} --format json"));
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr))
}

/// The runs of `simulate` with these flags.
#[track_caller]
fn simulate(stack: &str, scenario: &str, flags: &str) -> Vec<Value> {
    run("simulate", stack, scenario, &format!("{flags} --format json")).json()["runs"].as_array().unwrap().clone()
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The values that were searched for a setting; none if it was left alone.
fn searched<'a>(tuning: &'a Value, name: &str) -> Vec<&'a str> {
    let knob = tuning["searched"].as_array().unwrap().iter().find(|knob| knob["name"] == name);
    knob.into_iter().flat_map(|knob| knob["values"].as_array().unwrap()).map(|it| it.as_str().unwrap()).collect()
}
