//! Terraform's forms of one stack, from the command line.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use plimsoll_testkit::shared;
use serde_json::Value;

use crate::{Outcome, plimsoll};

fn modules() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../input/tests/fixtures/modules")
}

/// What `simulate` runs, without the ids of instances, which follow from names that Terraform generates.
fn fleet(folder: &Path, files: &[&str]) -> Value {
    let mut command = cargo_bin_cmd!("plimsoll");
    command.current_dir(folder).args(["simulate", "--policy", "ecs", "--format", "json"]).args(files);
    let mut instances = Outcome::of(&mut command).json()["runs"][0]["instances"].take();
    assert!(!instances.as_array().unwrap().is_empty());
    instances.as_array_mut().unwrap().iter_mut().for_each(|instance| drop(instance["id"].take()));
    instances
}

#[test]
fn source_plan_and_state_simulate_to_the_same_fleet() {
    let Some(folder) = shared("inputs/terraform") else { return };
    let source = fleet(&folder, &["main.tf"]);
    assert_eq!(source, fleet(&folder, &["plan.json"]));
    assert_eq!(source, fleet(&folder, &["state.json"]));
}

#[test]
fn nested_modules_simulate_to_the_same_fleet_as_their_plan() {
    let source = fleet(&modules(), &["."]);
    assert!(source[0]["zone"].as_str().unwrap().starts_with("eu-west-1"));
    assert_eq!(source, fleet(&modules(), &["plan.json"]));
    assert_eq!(source, fleet(&modules(), &["plan.json", "."]));
}

#[test]
fn no_line_of_a_plan_is_quoted_as_it_may_hold_secrets() {
    let plan = fs::read_to_string(modules().join("plan.json")).unwrap();
    let plan = plan.replace(r#""max_size":6,"#, r#""max_size":"many","secret":"hunter2","#);
    let outcome = plimsoll("simulate plan.json", &[("plan.json", &plan)]);
    outcome.fails(1, &["plan.json:1:", "`max_size`"]);
    assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
}
