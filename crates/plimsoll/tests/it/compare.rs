//! `plimsoll simulate` with several policies. The examples' m5.large has 2048 CPU units and 7680 MiB, at $0.096 an hour.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{Outcome, plimsoll};

const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");
const SPOT_CLUSTER: &str = include_str!("../../../../examples/stacks/spot-cluster.yaml");
const DAEMON: &str = "
  Agent:
    Type: AWS::ECS::TaskDefinition
    Properties: {ContainerDefinitions: [{Name: agent, Image: agent, Cpu: 256, Memory: 128}]}
  Agents:
    Type: AWS::ECS::Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Agent, SchedulingStrategy: DAEMON, LaunchType: EC2}
";
/// No duration, and a service that outlives the rest.
const SHRINKING: &str =
    "workload: [{service: web, task: {cpu: 1024, memory: 1024}, desired: {0s: 8, 50m: 3}, deploy: [20m]}]";

fn simulate(stack: &str, scenario: &str, arguments: &str) -> Outcome {
    plimsoll(&format!("simulate s.yaml stack.yaml {arguments}"), &[("stack.yaml", stack), ("s.yaml", scenario)])
}

fn runs(stack: &str, scenario: &str, arguments: &str) -> Vec<Value> {
    simulate(stack, scenario, &format!("--format json {arguments}")).json()["runs"].as_array().unwrap().clone()
}

/// The runs, and their event log.
fn logged(scenario: &str, arguments: &str) -> (Vec<Value>, Vec<Value>) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let runs = runs(CLUSTER, scenario, &format!("{arguments} --events {}", log.path().display()));
    (runs, std::fs::read_to_string(log.path()).unwrap().lines().map(|line| line.parse().unwrap()).collect())
}

fn words(outcome: &Outcome) -> String {
    Vec::from_iter(outcome.stdout.split_whitespace()).join(" ")
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() <= tolerance, "{found} against {expected}");
}

#[test]
fn by_default_every_policy_covers_the_time_of_the_slowest_with_one_floor() {
    let all = runs(CLUSTER, SHRINKING, "");
    let names = Vec::from_iter(all.iter().map(|run| run["policy"].as_str().unwrap()));
    assert_eq!(names, ["ecs", "plimsoll-assist", "plimsoll", "managed-instances", "fargate"]);
    let alone = |name| runs(CLUSTER, SHRINKING, &format!("--policy {name}"))[0]["duration_s"].as_u64().unwrap();
    let ends = BTreeSet::from_iter(names.iter().map(alone));
    assert!(ends.len() > 1);
    for run in &all {
        let end = *ends.last().unwrap();
        assert_eq!(run["duration_s"], end);
        assert_near(&run["floor_usd"], 0.048 * (8.0 * 3000.0 + 3.0 * (end - 3000) as f64) / 3600.0, 1e-8);
    }
}

#[test]
fn the_log_has_each_policys_events_as_if_it_had_run_alone_for_that_time() {
    let (all, log) = logged(SHRINKING, "--policy plimsoll,ecs,plimsoll");
    assert_eq!(all.len(), 2);
    for run in all {
        let (policy, duration) = (run["policy"].as_str().unwrap(), &run["duration_s"]);
        let own = Vec::from_iter(log.iter().filter(|event| event["policy"] == policy).cloned());
        assert!(own.is_sorted_by_key(|event| event["t_s"].as_u64()));
        assert!(own == logged(SHRINKING, &format!("--policy {policy} --duration {duration}s")).1, "{policy}");
    }
}

#[test]
fn a_policy_that_cannot_apply_is_left_out_unless_it_is_named() {
    let unscaled = CLUSTER.replace("ENABLED", "DISABLED");
    let result = simulate(&unscaled, SHRINKING, "--format json").json();
    assert_eq!(result["left_out"][1]["policy"], "plimsoll");
    assert!(words(&simulate(&unscaled, SHRINKING, "")).contains("plimsoll is left out: the provider `hosts` has"));
    simulate(&unscaled, SHRINKING, "--policy ecs,plimsoll").fails(2, &["managed scaling off"]);
    simulate(CLUSTER, SHRINKING, "--types nothing.*").fails(2, &["nothing.*"]);
}

#[test]
fn a_comparison_of_minutes_warns_that_it_is_mostly_start_up() {
    let warns = |arguments| simulate(CLUSTER, SHRINKING, arguments).stdout.contains("mostly start-up");
    assert!(warns("--duration 5m") && !warns("--duration 1h"));
}

#[test]
fn a_steady_fleet_breaks_down_as_worked_out_on_paper() {
    let scenario = "duration: 100h
pricing: {on_demand: {m5a.large: 0.08}, registered_memory: {m5a.large: 7680}}
workload: [{service: web, task: {cpu: 1024, memory: 512}}]";
    let run = &runs(&format!("{CLUSTER}{DAEMON}"), scenario, "--policy ecs --parameter MinSize=3 --types m5a.large")[0];
    // Two instances are empty. The third costs $0.016 more than the best type, of whose $0.08 the task takes a half and
    // the daemon an eighth.
    assert_near(&run["floor_usd"], 4.0, 1e-8);
    for (part, usd) in [("idle", 19.2), ("mix", 1.6), ("daemons", 1.0), ("stranded", 3.0), ("booting", 0.0)] {
        assert_near(&run["above_floor_usd"][part], usd, 0.01);
    }
}

#[test]
fn the_parts_agree_with_a_replay_of_the_log_second_by_second() {
    let (all, log) = logged(SHRINKING, "--policy ecs,plimsoll-assist,plimsoll");
    for run in all {
        let mut events = log.iter().filter(|event| event["policy"] == run["policy"]).peekable();
        // Whether each billed instance has joined, and each placed task's instance and whether it runs.
        let (mut instances, mut tasks) = (BTreeMap::new(), BTreeMap::new());
        // In seconds of one task, which is half an instance.
        let mut halves = BTreeMap::<_, i64>::new();
        for second in 0..run["duration_s"].as_u64().unwrap() {
            while let Some(event) = events.next_if(|event| event["t_s"] == second) {
                let [kind, instance] = ["kind", "instance"].map(|key| event[key].as_str().unwrap_or(""));
                let task = event["task"].as_u64();
                match kind {
                    "instance_running" | "instance_registered" => {
                        _ = instances.insert(instance, kind != "instance_running")
                    }
                    "instance_terminated" => _ = instances.remove(instance),
                    "task_placed" => _ = tasks.insert(task, (instance, false)),
                    "task_running" | "task_stopping" => {
                        _ = tasks.entry(task).and_modify(|it| it.1 = kind == "task_running")
                    }
                    "task_stopped" => _ = tasks.remove(&task),
                    _ => {}
                }
            }
            let busy = BTreeSet::from_iter(tasks.values().map(|(instance, _)| instance)).len() as i64;
            let joined = instances.values().filter(|has_joined| **has_joined).count() as i64;
            let (placed, desired) = (tasks.len() as i64, if second < 3000 { 8 } else { 3 });
            let serving = desired.min(tasks.values().filter(|(_, runs)| *runs).count() as i64);
            let parts = [
                ("booting", 2 * (instances.len() as i64 - joined)),
                ("idle", 2 * (joined - busy)),
                ("stranded", 2 * busy - placed),
                ("overlap", placed - serving),
                ("undone", serving - desired),
            ];
            parts.into_iter().for_each(|(part, amount)| *halves.entry(part).or_default() += amount);
        }
        for (part, halves) in halves {
            assert_ne!(halves, 0, "{part}");
            assert_near(&run["above_floor_usd"][part], halves as f64 * 0.048 / 3600.0, 1e-7);
        }
    }
}

#[test]
fn every_policys_parts_add_up_and_spot_and_the_fee_are_their_own() {
    for run in runs(SPOT_CLUSTER, SHRINKING, "") {
        let (parts, number) = (run["above_floor_usd"].as_object().unwrap(), |value: &Value| value.as_f64().unwrap());
        assert_near(&run["cost_usd"], number(&run["floor_usd"]) + parts.values().map(number).sum::<f64>(), 1e-12);
        assert_eq!(parts["fee"], run["fee_usd"]);
        assert_eq!(number(&parts["spot"]) < 0.0, run["cost_by_purchase_usd"].get("spot").is_some());
        assert!((0.0..0.05 * number(&run["floor_usd"])).contains(&number(&parts["booting"])), "{parts:?}");
    }
}

#[test]
fn no_other_policy_is_told_managed_scalings_story() {
    let own = ["awaited_launch", "booting", "idle_until_removed", "half_empty", "stranded", "deployments"];
    for run in runs(CLUSTER, SHRINKING, "--policy plimsoll,plimsoll-assist --parameter TargetCapacity=80") {
        let explanations = run["explanations"].as_array().unwrap();
        assert!(!explanations.is_empty());
        for explanation in explanations {
            let [kind, why] = ["kind", "why"].map(|key| explanation[key].as_str().unwrap());
            assert!(!why.contains("15 minutes") && !why.contains("never repacks"), "{why}");
            assert!(run["policy"] != "plimsoll" || own.contains(&kind), "{why}");
        }
    }
}

#[test]
fn the_types_to_try_give_the_floor_that_was_promised() {
    let scenario = format!("duration: 1h\n{SHRINKING}");
    let answer = words(&simulate(CLUSTER, &scenario, ""));
    assert!(
        answer.contains("--types 'c6a.*,m6a.*,r6a.*'") && answer.contains("To Fargate: web uses bridge"),
        "{answer}"
    );
    let promised = simulate(CLUSTER, &scenario, "--policy ecs --format json").json()["wider_types"].take();
    let tried = simulate(CLUSTER, &scenario, "--policy ecs --format json --types c6a.*,m6a.*,r6a.*").json();
    assert_eq!((&tried["runs"][0]["floor_usd"], &tried["wider_types"]), (&promised["floor_usd"], &Value::Null));
    // c6a.large is $0.0765 an hour, and a task takes half of it.
    assert_near(&promised["floor_usd"], 0.0765 / 2.0 * (8.0 * 50.0 + 3.0 * 10.0) / 60.0, 1e-6);
    assert!(
        !simulate(CLUSTER, &scenario, "--policy ecs --parameter InstanceType=c6a.large").stdout.contains("--types")
    );
}
