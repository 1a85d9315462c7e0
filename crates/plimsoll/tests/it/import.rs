//! `plimsoll import`, and the replay of what it saves.

use std::collections::BTreeMap;
use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use plimsoll_cloud::ecs::{Event as Ecs, Stop};
use plimsoll_cloud::{Cloud, Event, Id};
use plimsoll_model::Time;
use plimsoll_model::scenario::{Change, Scenario};
use plimsoll_sim::{Observer, Policy};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Outcome;

const STACK: &str = include_str!("../../../../examples/stacks/cluster.yaml");
/// 2 March 2026, 08:00 UTC.
const EPOCH: u64 = 1_772_438_400;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().chain(&[("stack.yaml", STACK)]).for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(cargo_bin_cmd!("plimsoll").args(arguments.split(' ')).current_dir(&self.0).env("NO_COLOR", "1"))
    }

    fn load(&self, name: &str) -> Scenario {
        plimsoll_input::load(&[name, "stack.yaml"].map(|name| self.0.path().join(name)), &Default::default()).unwrap()
    }
}

/// Writes a run down as EventBridge would.
#[derive(Default)]
struct Bridge {
    lines: Vec<String>,
    details: BTreeMap<usize, Value>,
}

impl Observer for Bridge {
    fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        let (id, status, field, stop) = match *event {
            Event::Ecs(Ecs::TaskQueued { task, .. }) => (task, "PROVISIONING", "updatedAt", None),
            Event::Ecs(Ecs::TaskPlaced { task, .. }) => (task, "PENDING", "updatedAt", None),
            Event::Ecs(Ecs::TaskRunning { task, .. }) => (task, "RUNNING", "startedAt", None),
            Event::Ecs(Ecs::TaskStopping { task, reason }) => (task, "STOPPING", "stoppingAt", Some(reason)),
            Event::Ecs(Ecs::TaskStopped { task, reason }) => (task, "STOPPED", "stoppedAt", Some(reason)),
            _ => return,
        };
        let (task, id) = (cloud.task(id).unwrap(), id.index());
        let service = task.service.map(|id| format!("service:{}", cloud.service(id).unwrap().spec.service_name));
        let detail = self.details.entry(id).or_insert_with(|| {
            json!({
                "taskArn": format!("arn:aws:ecs:us-east-1:111122223333:task/prod/{id}"), "version": 0,
                "group": service.unwrap_or("family:job".into()), "startedBy": format!("ecs-svc/{}", task.deployment),
                "cpu": task.size.cpu.to_string(), "memory": task.size.memory_mib.to_string(),
                "createdAt": EPOCH + task.created.0,
            })
        });
        detail["version"] = json!(detail["version"].as_u64().unwrap() + 1);
        detail["lastStatus"] = json!(status);
        [field, "updatedAt"].into_iter().for_each(|field| detail[field] = json!(EPOCH + time.0));
        if let Some(stop) = stop {
            let has_failed = stop == Stop::Exited || stop.is_interruption();
            detail["stoppedReason"] = json!(if has_failed { "Host EC2 terminated" } else { "Scaling activity" });
        }
        self.lines.push(json!({"detail-type": "ECS Task State Change", "detail": detail}).to_string());
    }
}

#[test]
fn a_simulated_run_written_out_as_events_replays_to_the_same_workload() {
    let original = "
duration: 5h
workload:
  - {service: web, task: {cpu: 512, memory: 1024}, desired: {1m: 3, 30m: 8, 90m: 4, 4h: 1}, deploy: [1h]}
  - service: api
    task: {cpu: 256, memory: 512}
    desired: {5m: 4, 3h: 6}
    deploy: [2h]
    minimum_healthy_percent: 50
    maximum_percent: 100
  - {run: job, task: {cpu: 1024, memory: 2048}, at: [10m, 45m], count: 3, lasts: 7m}
faults: [{kind: failed_instance, at: 150m}]";
    let folder = Folder::with(&[("original.yaml", original)]);
    let (original, mut bridge) = (folder.load("original.yaml"), Bridge::default());
    assert!(plimsoll_sim::simulate(&original, Policy::Ecs, &mut bridge).unwrap().tasks.interrupted > 0);
    let mut lines: Vec<_> = bridge.lines.iter().chain(bridge.lines.iter().step_by(3)).zip(0_u32..).collect();
    lines.sort_by_key(|(_, index)| index.wrapping_mul(2_654_435_761));
    folder.write("events.json", &String::from_iter(lines.iter().map(|(line, _)| format!("{line}\n"))));

    let result = folder.run("import events.json --save replay.yaml --format json").json();
    assert_eq!([&result["services"], &result["tasks"]], [2, bridge.details.len()]);
    let replay = folder.load("replay.yaml");
    let (before, after) = (&original.batches[0].tasks, &replay.batches[0].tasks);
    assert_eq!(before, after);
    assert_eq!(replay.steps.len(), original.steps.len(), "{}", folder.read("replay.yaml"));
    for (before, after) in original.steps.iter().zip(&replay.steps) {
        assert!(matches!(before.change, Change::Service(..)) && before.change == after.change, "{after:?}");
        // Events show when the scheduler acted, which is a moment after it was told to.
        assert!(after.at.0.abs_diff(before.at.0) <= 15, "{before:?} {after:?}");
    }
}

fn metric(label: &str, values: &[u32]) -> Value {
    let times: Vec<_> = (0..values.len() as u64).map(|index| EPOCH + 1800 * index).collect();
    json!({"Id": "m", "Label": label, "Timestamps": times, "Values": values})
}

fn listed(group: &str, id: u32) -> Value {
    json!({
        "taskArn": format!("task/{group}{id}"), "lastStatus": "RUNNING", "group": group, "cpu": "1024", "memory": "1024",
        "createdAt": EPOCH - 9000, "startedAt": EPOCH - 8900,
        "overrides": {"containerOverrides": [{"environment": [{"name": "TOKEN", "value": "hunter2"}]}]},
    })
}

#[test]
fn a_replay_starts_settled_and_is_held_against_the_real_counts() {
    let series = [metric("web DesiredTaskCount", &[4; 4]), metric("GroupInServiceInstances", &[2, 2, 2, 6])];
    let (metrics, tasks) = (json!({"MetricDataResults": series}), json!({"tasks": [listed("service:web", 1)]}));
    let folder = Folder::with(&[("metrics.json", &metrics.to_string()), ("tasks.json", &tasks.to_string())]);
    assert_eq!(folder.run("import metrics.json tasks.json --save s.yaml --format json").json()["gaps"], json!([]));
    assert!(!folder.read("s.yaml").contains("hunter2"));

    let result = folder.run("simulate s.yaml stack.yaml --format json").json();
    for run in result["runs"].as_array().unwrap() {
        assert_eq!([&run["duration_s"], &run["wait_s"]["max"], &run["tasks"]["started"]], [7200, 0, 4]);
        assert_eq!(run["above_floor_usd"]["booting"].as_f64().unwrap().abs().max(1e-6), 1e-6, "{}", run["policy"]);
    }
    // Four tasks of 1 vCPU fill two instances of 2, for two hours.
    let run = &result["runs"][0];
    let two_hours = 2.0 * 2.0 * run["instances"][0]["usd_per_hour"].as_f64().unwrap();
    assert!((run["cost_usd"].as_f64().unwrap() - two_hours).abs() < 1e-6, "{run:#}");
    let real = &run["real"][0];
    let figures = ["real_mean", "simulated_mean", "mean_absolute_error", "max_absolute_error"].map(|key| &real[key]);
    assert_eq!(figures, [3.0, 2.0, 1.0, 4.0]);
    let text = folder.run("simulate s.yaml stack.yaml --policy ecs").stdout;
    assert!(text.contains("3.0 real, 2.0 simulated. The error is 1.0 on average (33%), and 4.0 at most"), "{text}");
}

#[test]
fn settling_delays_nothing_that_the_scenario_asks_for() {
    let scenario = "
settle: 1h
duration: 1h
workload: [{run: job, task: {cpu: 256, memory: 512}, at: [0s, 20m], lasts: 30m}]";
    let result = Folder::with(&[("s.yaml", scenario)]).run("simulate s.yaml stack.yaml --format json").json();
    let rows = result["runs"][0]["providers"][0]["timeline"].as_array().unwrap();
    let mut running: Vec<_> = rows.iter().map(|row| ["t_s", "running"].map(|key| row[key].as_u64().unwrap())).collect();
    running.dedup_by_key(|row| row[1]);
    // The second takes 13 s to start, and the first has started already.
    assert_eq!(running, [[0, 1], [1200, 2], [1800, 1], [3013, 0]]);
}

#[test]
fn recorded_services_meet_those_of_the_stack_and_daemons_are_not_doubled() {
    let services = "
Resources:
  Small: {Type: 'AWS::ECS::TaskDefinition', Properties: {ContainerDefinitions: [{Name: a, Image: a, Memory: 64}]}}
  Web: {Type: 'AWS::ECS::Service', Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Small, DesiredCount: 9}}
  Logs:
    Type: AWS::ECS::Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Small, SchedulingStrategy: DAEMON, LaunchType: EC2}
";
    let groups = ["service:prod-Web-A1B2C3D4E5F6", "service:Logs", "service:new\": [x"];
    let tasks = json!({"tasks": Vec::from_iter(groups.iter().flat_map(|group| [1, 2].map(|id| listed(group, id))))});
    let folder = Folder::with(&[("tasks.json", &tasks.to_string())]);
    folder.write("stack.yaml", &STACK.replacen("\nResources:\n", services, 1));
    folder.run("import tasks.json --save s.yaml --format json").json();
    let services = folder.load("s.yaml").stack.services;
    let mut found: Vec<_> = services.iter().map(|it| (it.id.as_str(), it.is_daemon(), it.desired_count)).collect();
    found.sort_unstable();
    assert_eq!(found, [("Logs", true, None), ("Web", false, Some(2)), ("new\": [x", false, Some(2))]);
}

#[test]
fn no_input_is_overwritten_and_a_failure_leaves_no_file() {
    let tasks = json!({"tasks": [listed("family:job", 1)]}).to_string();
    let folder = Folder::with(&[("s.tasks.csv", &tasks), ("tasks.json", &tasks)]);
    folder.run("import s.tasks.csv --save s.yaml").fails(2, &["would be overwritten"]);
    folder.run("import tasks.json --save ./tasks.json").fails(2, &["would be overwritten"]);
    folder.run("import stack.yaml --save s.yaml").fails(2, &["stack.yaml"]);
    assert_eq!((fs::read_dir(&folder.0).unwrap().count(), folder.read("tasks.json")), (3, tasks));
}
