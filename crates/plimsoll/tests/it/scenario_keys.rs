//! A scenario's keys, from the file to the result. The examples' m5.large has 2048 CPU units and 7680 MiB.

use serde_json::Value;

use crate::plimsoll;

const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");
const SHRINKING: &str = "service: web, task: {cpu: 512, memory: 1024}, desired: {0s: 2, 10m: 20, 1h: 3}";

fn result(keys: &str, workload: &[&str], arguments: &str) -> Value {
    let scenario = format!("duration: 2h\n{keys}\nworkload: [{{{}}}]", workload.join("}, {"));
    let files = [("stack.yaml", CLUSTER), ("s.yaml", scenario.as_str())];
    plimsoll(&format!("simulate s.yaml stack.yaml --format json {arguments}"), &files).json()
}

fn instances(result: &Value) -> &[Value] {
    result["runs"][0]["instances"].as_array().unwrap()
}

fn left_at_end(result: &Value) -> usize {
    instances(result).iter().filter(|instance| instance["terminated_s"].is_null()).count()
}

#[track_caller]
fn assert_warns_once(result: &Value, phrase: &str) {
    let warnings = result["warnings"].as_array().unwrap();
    assert!(matches!(&warnings[..], [only] if only["message"].as_str().unwrap().contains(phrase)), "{warnings:?}");
}

#[test]
fn a_daemon_takes_its_share_of_each_instance_beside_a_default_strategy() {
    let web = "service: web, task: {cpu: 512, memory: 512}, desired: 12";
    let daemon = "service: agent, task: {cpu: 512, memory: 512}, daemon: true";
    // Three tasks fit beside the daemon, in place of four.
    assert_eq!(left_at_end(&result("", &[web, daemon], "--policy ecs")), 4);
}

#[test]
fn trunking_lifts_the_limit_of_two_awsvpc_tasks_on_an_m5_large() {
    let web = "service: web, task: {cpu: 256, memory: 512, network_mode: awsvpc}, desired: 12";
    let left = ["false", "true"].map(|it| left_at_end(&result(&format!("eni_trunking: {it}"), &[web], "--policy ecs")));
    assert_eq!(left, [6, 2]);
}

#[test]
fn distinct_instance_gives_each_task_its_own() {
    let web = "service: web, task: {cpu: 256, memory: 512}, desired: 4, constraints: [{type: distinctInstance}]";
    assert_eq!(left_at_end(&result("", &[web], "--policy ecs")), 4);
}

#[test]
fn protected_tasks_outlast_a_lower_desired_count() {
    let web = format!("{SHRINKING}, protect: [{{at: 30m, count: 7}}]");
    assert_eq!(result("", &[&web], "--policy ecs")["runs"][0]["services"][0]["running_at_end"], 7);
}

#[test]
fn auto_scaling_follows_the_load() {
    let api = "service: api, task: {cpu: 1024, memory: 2048}, auto_scaling: {min: 2, max: 20, cpu_percent: 50}, \
               load: {0s: {vcpus: 4}}";
    let result = result("", &[api], "--policy ecs");
    assert_eq!(result["runs"][0]["services"][0]["running_at_end"], 8);
    assert_eq!(result["warnings"], serde_json::json!([]));
}

#[test]
fn a_load_that_nothing_scales_on_gets_a_warning() {
    let api = "service: api, task: {cpu: 512, memory: 512}, load: {0s: {vcpus: 4}, 1h: {vcpus: 8}}";
    assert_warns_once(&result("", &[api], ""), "service api has a load and no auto scaling");
}

#[test]
fn tasks_that_all_arrive_after_the_end_get_a_warning() {
    let late = "run: report, task: {cpu: 512, memory: 512}, at: 5h, lasts: 1m";
    assert_warns_once(&result("", &[late], ""), "`report` runs: the first arrives at 5h, and the run ends at 2h");
}

#[test]
fn headroom_that_fits_no_type_gets_a_warning() {
    let headroom = "plimsoll: {headroom: [{count: 1, cpu: 4096, memory: 512}, {count: 1, cpu: 512, memory: 512}]}";
    assert_warns_once(&result(headroom, &[SHRINKING], "--policy plimsoll"), "a task of 4096 CPU units");
}

#[test]
fn the_planner_does_not_keep_draining_what_it_buys_for_headroom() {
    let headroom = "plimsoll: {headroom: [{count: 4, cpu: 1024, memory: 2048}]}";
    let result = result(headroom, &[SHRINKING], "--policy plimsoll --duration 1h");
    // One move at most, of an instance that holds four tasks.
    assert!(result["runs"][0]["tasks"]["moved"].as_u64().unwrap() <= 4, "{}", result["runs"][0]["tasks"]);
}

#[test]
fn a_task_that_fits_no_type_does_not_hold_consolidation_up() {
    let huge = "service: huge, task: {cpu: 8192, memory: 1024}";
    // Three small tasks are left, which keep two zones.
    assert_eq!(left_at_end(&result("", &[SHRINKING, huge], "--policy plimsoll")), 2);
}

#[test]
fn a_group_of_accelerators_is_not_compared_with_instances_that_have_none() {
    let web = "service: web, task: {cpu: 512, memory: 512}";
    let result = result("", &[web], "--policy managed-instances --parameter InstanceType=inf2.xlarge");
    assert_eq!(Vec::from_iter(instances(&result).iter().map(|instance| &instance["type"])), ["inf2.xlarge"]);
}

#[test]
fn instances_bought_for_tasks_of_another_architecture_are_not_blamed_on_slow_scale_in() {
    let web = "service: web, task: {cpu: 256, memory: 512, architecture: arm64}, desired: 5";
    let result = result("", &[web], "--policy ecs");
    let kinds = Vec::from_iter(result["runs"][0]["explanations"].as_array().unwrap().iter().map(|it| &it["kind"]));
    assert!(kinds.iter().any(|kind| *kind == "idle_beside_waiting"), "{kinds:?}");
    assert!(kinds.iter().all(|kind| *kind != "idle_until_alarm"), "{kinds:?}");
}
