//! The routes under `/_plimsoll/`.

use serde_json::{Value, json};

use super::served::{Served, ecs_target, signed};
use crate::plimsoll;

const STACK: &str = include_str!("../../../../../examples/stacks/cluster.yaml");

pub fn definition() -> Value {
    json!({"family": "job", "containerDefinitions": [{"name": "job", "image": "job", "cpu": 256, "memory": 512}]})
}

fn with_scenario(scenario: &str) -> Served {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scenario.yaml"), scenario).unwrap();
    std::fs::write(folder.path().join("stack.yaml"), STACK).unwrap();
    Served::spawn(Served::command("--speed 0 scenario.yaml").current_dir(&folder))
}

/// Runs a task in the example's cluster, and gives a way to read its status.
fn run_task(server: &Served) -> (Value, impl Fn() -> Value) {
    let cluster = server.ecs("ListClusters", json!({}))["clusterArns"][0].take();
    server.ecs("RegisterTaskDefinition", definition());
    let task =
        server.ecs("RunTask", json!({"cluster": cluster, "taskDefinition": "job"}))["tasks"][0]["taskArn"].take();
    let request = json!({"cluster": cluster, "tasks": [task]});
    (task, move || server.ecs("DescribeTasks", request.clone())["tasks"][0]["lastStatus"].take())
}

#[test]
fn the_events_are_those_that_simulate_writes_for_the_same_scenario() {
    let scenario = "stack: [stack.yaml]\nseed: 7\nduration: 30m\nassumptions: {ecs: {task_start: 45s}}
faults: [{kind: failed_instance, at: 10m}]
workload: [{service: web, task: {cpu: 1024, memory: 1024}, desired: {0s: 5}}]";
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("events.jsonl");
    let arguments = format!("simulate scenario.yaml --policy ecs --format json --events {}", file.display());
    plimsoll(&arguments, &[("scenario.yaml", scenario), ("stack.yaml", STACK)]).json();
    let simulated = std::fs::read_to_string(file).unwrap();
    let simulated: Vec<Value> = simulated.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(simulated.iter().any(|event| event["kind"] == "fault_began" && event["instances"] == 1));

    let server = with_scenario(scenario);
    server.advance(1800);
    let (mut served, mut page) = (Vec::new(), json!({"cursor": 0, "more": true}));
    while page["more"] == true {
        page = server.get(&format!("events?limit=7&after={}", page["cursor"]));
        served.extend(page["events"].as_array().unwrap().clone());
    }
    assert_eq!(served, simulated);
}

#[test]
fn a_task_waits_out_an_injected_shortage_and_then_can_be_ended() {
    let server = Served::start("examples/stacks/cluster.yaml");
    server.advance(86_400);
    server.post("faults", json!({"kind": "no_capacity", "lasts": "10m"})).json();
    let (task, status) = run_task(&server);
    server.advance(590);
    assert_eq!(status(), "PROVISIONING");
    server.post("end-task", json!({"task": task})).is(409, &["PROVISIONING"]);
    server.advance(900);
    assert_eq!(status(), "RUNNING");
    server.post("end-task", json!({"task": task})).json();
    server.advance(60);
    assert_eq!(status(), "STOPPED");
    server.post("end-task", json!({"task": "absent"})).is(404, &["absent"]);
}

#[test]
fn a_load_scales_a_service_that_tracks_it() {
    let server = with_scenario(
        "stack: [stack.yaml]
workload:
  - {service: web, task: {cpu: 1024, memory: 512}, desired: {0s: 1}, auto_scaling: {min: 1, max: 4, cpu_percent: 50}}",
    );
    let cluster = server.ecs("ListClusters", json!({}))["clusterArns"][0].take();
    let cluster = cluster.as_str().unwrap().rsplit('/').next().unwrap();
    server.post("load", json!({"cluster": cluster, "service": "web", "load": {"vcpus": 1.5}})).json();
    server.advance(3600);
    // 1.5 busy vCPUs are half of three tasks' worth.
    assert_eq!(
        server.ecs("DescribeServices", json!({"cluster": cluster, "services": ["web"]}))["services"][0]["desiredCount"],
        3
    );
    server.post("load", json!({"service": "absent", "load": {"vcpus": 1}})).is(400, &["absent"]);
}

#[test]
fn a_scenario_needs_no_stack() {
    assert_eq!(with_scenario("start: 2027-03-02\nassumptions: {}").get("health")["time"], "2027-03-02T00:00:00Z");
}

#[test]
fn mistakes_in_a_route_are_named() {
    let server = Served::start("");
    server.post("faults", json!({"kind": "no_capacity", "zone": ["us-east-1a"]})).is(400, &["zones"]);
    server.post("faults", json!({"kind": "no_capacity", "zones": ["mars-1a"]})).is(400, &["mars-1a"]);
    server.send("POST /_plimsoll/clock", "", "{").is(400, &["error"]);
    server.send("POST /_plimsoll/clock", "", "").is(400, &["error"]);
    server.send("GET /_plimsoll/reset", "", "").is(405, &["allow: POST"]);
    server.send("GET /_plimsoll/events?limit=0", "", "").is(400, &["limit"]);
    server.send("GET /_plimsoll/absent", "", "").is(404, &["health"]);
}

#[test]
fn the_log_of_calls_tells_who_did_what_until_a_reset() {
    let server = Served::start("");
    server.ecs("CreateCluster", json!({}));
    server.advance(5);
    server.send("POST /", &(ecs_target("DeleteCluster") + &signed("a\"b", "us-east-1", "ecs")), r#"{"cluster": "x"}"#);
    let expected = json!([
        {"t_s": 0, "service": "ecs", "operation": "CreateCluster", "access_key": "test", "outcome": "ok", "status": 200},
        {"t_s": 5, "service": "ecs", "operation": "DeleteCluster", "access_key": "a\"b",
         "outcome": "ClusterNotFoundException", "status": 400},
    ]);
    assert_eq!(server.get("calls"), json!({"calls": expected, "cursor": 2, "more": false, "missed": 0}));
    assert_eq!(server.send("POST /_plimsoll/reset", "", "").json()["t_s"], 0);
    assert_eq!(server.get("calls")["calls"], json!([]));
    assert_eq!(server.ecs("ListClusters", json!({}))["clusterArns"], json!([]));
}
