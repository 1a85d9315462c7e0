use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::json;
use tempfile::TempDir;

use crate::Outcome;

const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");
const WEB: &str = "
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions: [{Name: web, Image: web, Cpu: 512, Memory: 1024}]
  Web:
    Type: AWS::ECS::Service
    DependsOn: Association
    Properties:
      ServiceName: 'null'
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: 3
      AvailabilityZoneRebalancing: DISABLED
";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn run(folder: &Path, arguments: &[&str]) -> Outcome {
    Outcome::of(cargo_bin_cmd!("plimsoll").args(arguments).current_dir(folder).env("NO_COLOR", "1"))
}

fn simulated(folder: &Path, scenario: &str) -> serde_json::Value {
    run(folder, &["simulate", scenario, "--policy", "ecs", "--format", "json"]).json()["runs"][0].take()
}

fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| extensions.iter().any(|wanted| path.extension().is_some_and(|it| it == *wanted))).collect()
}

#[test]
fn every_example_is_built_in_and_gives_what_the_repositorys_gives() {
    let (here, examples) = (folder(&[]), plimsoll_testkit::root().join("examples"));
    let scenarios = files_in(&examples, &["yaml"]);
    assert!(scenarios.len() >= 5);
    for path in scenarios {
        let (name, file) = (path.file_stem().unwrap().to_str().unwrap(), path.file_name().unwrap().to_str().unwrap());
        run(here.path(), &["init", "--example", name, "--save", file, "--format", "json"]).json();
        assert_eq!(simulated(here.path(), file)["instances"], simulated(&examples, file)["instances"], "{name}");
    }
}

#[test]
fn a_stacks_service_gets_a_peak_and_a_deployment() {
    let here = folder(&[("infra/it's: [odd].yaml", &format!("{CLUSTER}{WEB}")), ("plans/.keep", "")]);
    let arguments =
        ["init", "infra/it's: [odd].yaml", "--parameter", "InstanceType=c5.large", "--save", "plans/a b.yaml"];
    assert!(run(here.path(), &arguments).stdout.contains("\n  plimsoll simulate 'plans/a b.yaml'\n"));

    let elsewhere = folder(&[]);
    let moved = elsewhere.path().join("moved");
    fs::rename(here.path(), &moved).unwrap();
    let result = simulated(&moved, "plans/a b.yaml");
    // Three at the start, three more at the peak, and three for the deployment.
    assert_eq!(result["tasks"]["started"], 9);
    assert_eq!(result["instances"][0]["type"], "c5.large");
}

#[test]
fn a_stack_without_services_gets_one_and_its_comments_work_once_uncommented() {
    let here =
        folder(&[("cluster.yaml", CLUSTER), ("jobs.csv", "arrival_s,duration_s,cpu,memory_mib\n0,60,128,128\n")]);
    let result = run(here.path(), &["init", "cluster.yaml", "--format", "json"]).json();
    assert_eq!(result, json!({"scenario": "scenario.yaml", "files": ["scenario.yaml"]}));
    let plain = simulated(here.path(), "scenario.yaml");
    assert_eq!(plain["tasks"]["never_started"], 0);

    let text = fs::read_to_string(here.path().join("scenario.yaml")).unwrap();
    fs::write(here.path().join("more.yaml"), text.replace("#  -", "  -").replace("#faults", "faults")).unwrap();
    let submitted = |run: &serde_json::Value| run["tasks"]["submitted"].as_u64().unwrap();
    assert!(submitted(&simulated(here.path(), "more.yaml")) >= submitted(&plain) + 11);
}

#[test]
fn every_real_stack_gets_a_scenario_that_launches_something() {
    let Some(inputs) = plimsoll_testkit::shared("inputs") else { return };
    let kinds = [("cloudformation", &["yaml", "yml", "json"][..]), ("cdk", &["json"]), ("terraform", &["tf", "json"])];
    let stacks = Vec::from_iter(kinds.iter().flat_map(|(kind, extensions)| files_in(&inputs.join(kind), extensions)));
    assert!(stacks.len() >= 18);
    for stack in stacks {
        let here = folder(&[]);
        run(here.path(), &["init", stack.to_str().unwrap(), "--format", "json"]).json();
        assert!(simulated(here.path(), "scenario.yaml")["cost_usd"].as_f64().unwrap() > 0.0, "{}", stack.display());
    }
}

#[test]
fn no_file_is_replaced_and_none_is_written_if_one_would_be() {
    let here = folder(&[("example-cluster.yaml", "mine"), ("cluster.yaml", CLUSTER), ("old.yaml", "duration: 1h")]);
    run(here.path(), &["init"]).fails(2, &["example-cluster.yaml is there already", "--save"]);
    run(here.path(), &["init", "cluster.yaml", "--save", "old.yaml"]).fails(2, &["old.yaml is there already"]);
    run(here.path(), &["init", "cluster.yaml", "old.yaml"]).fails(2, &["a scenario already"]);
    assert_eq!(fs::read_to_string(here.path().join("example-cluster.yaml")).unwrap(), "mine");
    assert_eq!(fs::read_dir(here.path()).unwrap().count(), 3);
}
