//! `plimsoll simulate`, run as a user would.

use std::fs;

use assert_cmd::Command;
use plimsoll_testkit::{root, shared};
use serde_json::Value;
use tempfile::TempDir;

use crate::Outcome;

const CLUSTER: &str = "examples/stacks/cluster.yaml";
const SPOT_CLUSTER: &str = "examples/stacks/spot-cluster.yaml";
const ONE_TASK: &str = "examples/one-task.yaml";

fn simulate(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
    command.current_dir(root()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").arg("simulate").args(args);
    command
}

fn text(args: &[&str]) -> String {
    let outcome = Outcome::of(&mut simulate(args));
    assert_eq!(outcome.status, 0, "{args:?}: {}", outcome.stderr);
    outcome.stdout
}

fn run(args: &[&str]) -> Value {
    Outcome::of(simulate(args).args(["--policy", "ecs", "--format", "json"])).json()["runs"][0].take()
}

fn rows(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn explanation<'a>(run: &'a Value, kind: &str) -> Option<&'a Value> {
    rows(&run["explanations"]).iter().find(|explanation| explanation["kind"] == kind)
}

#[track_caller]
fn fails(args: &[&str], status: i32, phrases: &[&str]) {
    Outcome::of(&mut simulate(args)).fails(status, phrases);
}

fn write(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

/// A run of `workload` on the examples' cluster.
fn run_of(workload: &str, parameters: &[&str]) -> Value {
    let folder = TempDir::new().unwrap();
    let scenario = write(&folder, "scenario.yaml", workload);
    let parameters = parameters.iter().flat_map(|parameter| ["--parameter", parameter]);
    run(&Vec::from_iter([scenario.as_str(), CLUSTER].into_iter().chain(parameters)))
}

/// A run of `workload` on a stack of the examples in which one text replaces another.
fn run_on_edited(stack: &str, (from, to): (&str, &str), workload: &str, args: &[&str]) -> Value {
    let (folder, stack) = (TempDir::new().unwrap(), fs::read_to_string(root().join(stack)).unwrap());
    assert!(stack.contains(from));
    let files = [write(&folder, "scenario.yaml", workload), write(&folder, "stack.yaml", &stack.replace(from, to))];
    run(&[&[files[0].as_str(), &files[1]], args].concat())
}

fn assert_reads_well(answer: &str) {
    assert!(answer.contains("simulated") && answer.contains("A month"), "{answer}");
    assert!(answer.lines().count() <= 150 && !answer.contains('\u{1b}'), "{answer}");
    assert_eq!(answer.lines().find(|line| line.chars().count() > 100), None);
}

/// As reported in "ECS: Understanding of CapacityProviderReservation" on re:Post.
#[test]
fn one_task_starts_two_instances_and_the_spare_is_paid_for_about_15_minutes() {
    let run = run(&[ONE_TASK]);
    let timeline = rows(&run["providers"][0]["timeline"]);
    let mut metric: Vec<_> = timeline.iter().filter_map(|row| row["reservation"].as_u64()).collect();
    metric.dedup();
    assert_eq!(metric, [100, 200, 50, 100]);

    let spares: Vec<_> = rows(&run["instances"]).iter().filter(|instance| instance["tasks_run"] == 0).collect();
    assert_eq!((rows(&run["instances"]).len(), spares.len()), (2, 1));
    let life = spares[0]["terminated_s"].as_u64().unwrap() - spares[0]["launched_s"].as_u64().unwrap();
    assert!((15 * 60..20 * 60).contains(&life), "{life}");
    assert_eq!(explanation(&run, "cold_start").unwrap()["cost_usd"], spares[0]["cost_usd"]);
}

#[test]
fn a_maximum_of_one_leaves_no_spare() {
    let run = run(&[ONE_TASK, "--parameter", "MaxSize=1"]);
    assert_eq!(rows(&run["instances"]).len(), 1);
    assert_eq!(explanation(&run, "cold_start").unwrap()["never_used"], 0);
    assert_eq!(explanation(&run, "max_size"), None);
}

#[test]
fn the_first_example_reads_as_a_whole() {
    insta::assert_snapshot!(text(&[ONE_TASK]));
}

#[test]
fn each_example_explains_what_it_is_about() {
    let examples: [(&[&str], &str); 6] = [
        (&[ONE_TASK], "cold_start"),
        (&["examples/services.yaml"], "not_repacked"),
        (&["examples/spare-capacity.yaml"], "idle_for_target"),
        (&["examples/spot-shortage.yaml"], "launches_failed"),
        (&["examples/deployment.yaml"], "deployments"),
        (&["examples/deployment.yaml", "--parameter", "MaxSize=4"], "deployment_stuck"),
    ];
    for (args, kind) in examples {
        let (run, answer) = (run(args), text(args));
        assert_reads_well(&answer);
        let why = explanation(&run, kind).unwrap_or_else(|| panic!("{args:?} lacks {kind}"))["why"].as_str().unwrap();
        assert!(Vec::from_iter(answer.split_whitespace()).join(" ").contains(why), "{answer}");
        let explained: f64 = rows(&run["explanations"]).iter().map(|one| one["cost_usd"].as_f64().unwrap()).sum();
        assert!(explained <= run["cost_usd"].as_f64().unwrap());
    }
}

#[test]
fn each_cause_is_named_in_a_run_that_has_it_and_not_in_one_that_does_not() {
    let tasks =
        |size: &str, count: u32| format!("workload: [{{run: job, task: {{{size}}}, count: {count}, lasts: 1h}}]");
    let whole = |count| tasks("cpu: 2048, memory: 7000", count);
    let shrinking =
        "duration: 2h\nworkload: [{service: web, task: {cpu: 512, memory: 512}, desired: {0s: 16, 30m: 4}}]";
    let cases = [
        ("max_size", whole(3), "MaxSize=2"),
        ("timed_out", whole(3), "MaxSize=2"),
        ("queue_full", whole(600), "MaxSize=1000"),
        ("first_boot", whole(1), "MinSize=1"),
        ("scale_out", whole(2), "MinSize=1"),
        ("warm_up", whole(6), "MaxSize=10"),
        ("idle_until_alarm", whole(2), "MaxSize=10"),
        ("idle_at_min_size", whole(1), "MinSize=3"),
        ("flapping", format!("duration: 3h\n{}", whole(1)), "TargetCapacity=90"),
        ("never_started", tasks("cpu: 256, memory: 99000", 1), "MaxSize=10"),
        ("stranded", tasks("cpu: 256, memory: 7000", 2), "MaxSize=10"),
        ("stranded", tasks("cpu: 128, memory: 128, network_mode: awsvpc", 4), "MaxSize=10"),
        ("not_repacked", shrinking.to_owned(), "MaxSize=10"),
        ("lost", format!("faults: [{{kind: failed_instance, at: 30m}}]\n{}", whole(2)), "MaxSize=10"),
    ];
    let uneventful = run_of(&format!("duration: 50m\n{}", whole(2)), &[]);
    for (kind, workload, parameter) in cases {
        let run = run_of(&workload, &[parameter]);
        assert!(explanation(&run, kind).is_some(), "{kind}: {}", run["explanations"]);
        assert_eq!(explanation(&uneventful, kind), None);
    }
}

#[test]
fn instances_that_a_minimum_keeps_empty_are_priced_at_the_list_price() {
    let idle = "duration: 10h\nworkload: [{service: web, task: {cpu: 256, memory: 512}, desired: 1}]";
    let run = run_of(idle, &["MinSize=3"]);
    // Two m5.large at $0.096 for ten hours, less the minutes in which they boot.
    let cost = explanation(&run, "idle_at_min_size").unwrap()["cost_usd"].as_f64().unwrap();
    assert!((1.90..=1.92).contains(&cost), "{cost}");
}

#[test]
fn instances_that_join_the_wrong_cluster_account_for_their_whole_bill() {
    let run = run_on_edited(CLUSTER, ("=${Cluster}", "=typo"), "duration: 1h", &["--parameter", "MinSize=2"]);
    let never_joined = explanation(&run, "never_joined").unwrap();
    assert_eq!((&never_joined["cluster"], &never_joined["cost_usd"]), (&"typo".into(), &run["cost_usd"]));
}

#[test]
fn a_task_that_fits_only_the_larger_type_is_said_to_scale_nothing() {
    let workload = "duration: 20m\nworkload: [{run: job, task: {cpu: 4096, memory: 512}, lasts: 1h}]";
    let run = run_on_edited(SPOT_CLUSTER, ("m6i.large", "m6i.xlarge"), workload, &[]);
    assert!(rows(&run["instances"]).is_empty());
    assert!(explanation(&run, "too_large").unwrap()["held_s"].as_u64().unwrap() >= 19 * 60);
}

#[test]
fn an_instance_that_an_oversized_task_keeps_from_scale_in_is_put_down_to_that_task() {
    let small = "{run: small, task: {cpu: 256, memory: 512}, lasts: 1m}";
    let huge = "{service: huge, task: {cpu: 256, memory: 99000}, desired: {0s: 0, 10m: 1}}";
    let run = run_of(&format!("duration: 10h\nworkload: [{small}, {huge}]"), &["MaxSize=1"]);
    // One m5.large at $0.096, from the eleventh minute to the tenth hour.
    let cost = explanation(&run, "too_large").unwrap()["cost_usd"].as_f64().unwrap();
    assert!((0.93..0.95).contains(&cost), "{cost}");
}

#[test]
fn a_group_without_managed_scaling_is_said_to_leave_instances_empty() {
    let workload =
        "duration: 1h\nworkload: [{group: hosts, desired: 3}, {service: web, task: {cpu: 256, memory: 512}}]";
    let run = run_on_edited(CLUSTER, ("ENABLED", "DISABLED"), workload, &[]);
    let idle = explanation(&run, "idle_unmanaged").unwrap()["idle_s"].as_u64().unwrap();
    assert!((2 * 3300..2 * 3600).contains(&idle), "{idle}");
}

#[test]
fn a_deployment_that_its_percentages_hold_is_not_blamed_on_room() {
    // 150% of one task rounds down to one, so the new task may not start before the old one stops.
    let service = "{service: web, task: {cpu: 256, memory: 512}, maximum_percent: 150, deploy: [30m]}";
    let run = run_of(&format!("duration: 35m\nworkload: [{service}]"), &[]);
    assert_eq!(explanation(&run, "deployment_stuck").unwrap()["limits"]["maximum_tasks"], 1);
}

#[test]
fn waiting_through_a_shortage_is_put_down_to_the_failed_launches() {
    let tasks = "workload: [{run: job, task: {cpu: 256, memory: 512}, count: 5, lasts: 1h}]";
    let run = run_of(&format!("duration: 20m\nfaults: [{{kind: no_capacity}}]\n{tasks}"), &[]);
    let failed = explanation(&run, "launches_failed").unwrap();
    let short = failed["short_s"].as_u64().unwrap();
    assert!((17 * 60..20 * 60).contains(&short) && failed["wait_s"] == 5 * short, "{failed}");
}

#[test]
fn the_causes_of_waiting_add_up_to_the_time_that_tasks_spent_in_the_queue() {
    let run = run(&["examples/spot-shortage.yaml"]);
    let number = |value: &Value, key: &str| value[key].as_u64().unwrap();
    let queued = |pair: &[Value]| number(&pair[0], "waiting") * (number(&pair[1], "t_s") - number(&pair[0], "t_s"));
    let queued: u64 = rows(&run["providers"][0]["timeline"]).windows(2).map(queued).sum();
    let explained: u64 = rows(&run["explanations"]).iter().map(|one| number(one, "wait_s")).sum();
    // A cause under 1% is left out.
    assert!(explained <= queued && explained * 100 >= queued * 98, "{explained} of {queued}");
}

#[test]
fn waiting_outside_a_full_queue_is_put_down_to_the_queue() {
    let tasks = "workload: [{run: job, task: {cpu: 256, memory: 512}, count: 520, lasts: 1h}]";
    let run = run_of(&format!("duration: 10m\n{tasks}"), &["MaxSize=0"]);
    let full = explanation(&run, "queue_full").unwrap();
    assert_eq!((&full["full_s"], &full["wait_s"]), (&600.into(), &(20 * 600).into()));
}

#[test]
fn waiting_without_managed_scaling_is_put_down_to_its_absence() {
    let tasks = "workload: [{run: job, task: {cpu: 2048, memory: 512}, at: 5m, count: 3, lasts: 1h}]";
    let workload = format!("duration: 15m\n{tasks}");
    let run = run_on_edited(CLUSTER, ("ENABLED", "DISABLED"), &workload, &["--parameter", "MinSize=1"]);
    assert_eq!(explanation(&run, "no_room").unwrap()["wait_s"], 2 * 600);
}

#[test]
fn the_replacements_of_interrupted_tasks_count_among_the_waits() {
    assert!(run(&["examples/spot-shortage.yaml"])["wait_s"]["max"].as_u64().unwrap() >= 30 * 60);
}

#[test]
fn a_run_of_minutes_gives_a_month_of_its_fleet_and_not_of_its_mean() {
    let answer = text(&[ONE_TASK, "--duration", "10m"]);
    // Two m5.large at $0.096 for 730 hours.
    assert!(answer.contains("A month    $140.16 for the fleet") && !answer.contains("extrapolated"), "{answer}");
}

#[test]
fn an_assumed_workload_is_stated_beside_the_cost() {
    let answer = text(&[CLUSTER]);
    let below_cost = answer.lines().skip_while(|line| !line.starts_with("Cost")).nth(1).unwrap();
    assert!(below_cost.contains("Assumed: the stack runs no task"), "{answer}");
}

#[test]
fn a_type_that_the_catalog_has_no_figures_for_is_unusable_and_not_refused() {
    fails(&[ONE_TASK, "--parameter", "InstanceType=a1.large"], 2, &["a1.large", "cluster.yaml:"]);
}

#[test]
fn a_price_that_is_known_to_be_stale_gets_a_warning() {
    let warnings = |parameter| Outcome::of(&mut simulate(&[ONE_TASK, "--parameter", parameter])).stderr;
    assert!(warnings("InstanceType=p4d.24xlarge").contains("the prices of p4d"));
    assert_eq!(warnings("InstanceType=m5.large"), "");
}

#[test]
fn a_service_that_scales_on_no_load_is_flagged_beside_the_cost() {
    let folder = TempDir::new().unwrap();
    let service = "{service: web, task: {cpu: 256, memory: 512}, auto_scaling: {min: 1, max: 9, cpu_percent: 50}}";
    let scenario = write(&folder, "scenario.yaml", &format!("workload: [{service}]"));
    let answer = text(&[&scenario, CLUSTER]);
    let below_cost = answer.lines().skip_while(|line| !line.starts_with("Cost")).nth(1).unwrap();
    assert!(below_cost.contains("Warning") && below_cost.contains("web"), "{answer}");
}

#[test]
fn public_templates_run_as_they_are() {
    for folder in ["inputs/cloudformation", "inputs/cdk"].into_iter().filter_map(shared) {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension != "md")).collect();
        assert!(!paths.is_empty());
        for path in paths.iter().map(|path| path.to_str().unwrap()) {
            assert_reads_well(&text(&[path, "--duration", "1h"]));
            assert!(run(&[path])["cost_usd"].as_f64().unwrap() > 0.0, "{path}");
        }
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_and_another_seed_does_not() {
    let folder = TempDir::new().unwrap();
    let events = write(&folder, "events.jsonl", "");
    let outputs = |seed| {
        let result = text(&["examples/spot-shortage.yaml", "--format", "json", "--seed", seed, "--events", &events]);
        (result, fs::read(&events).unwrap())
    };
    assert!(outputs("7") == outputs("7") && outputs("7") != outputs("8"));
}

#[test]
fn the_event_log_is_enough_to_audit_where_tasks_ran() {
    let folder = TempDir::new().unwrap();
    let path = write(&folder, "events.jsonl", "");
    let run = run(&["examples/deployment.yaml", "--events", &path]);
    let log = fs::read_to_string(path).unwrap();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.is_sorted_by_key(|event| event["t_s"].as_u64().unwrap()));
    assert!(events.iter().all(|event| event["policy"] == "ecs" && event["kind"].is_string()));

    let of_kind = |kind: &'static str| events.iter().filter(move |event| event["kind"] == kind);
    assert!(of_kind("instance_launched").all(|event| event["why"].is_string()));
    for instance in rows(&run["instances"]) {
        let placed = of_kind("task_placed").filter(|event| event["instance"] == instance["id"]);
        let left = placed.filter(|event| of_kind("task_stopped").all(|stopped| stopped["task"] != event["task"]));
        assert_eq!(instance["tasks_at_end"], left.count());
    }
    assert_eq!(of_kind("task_placed").filter(|event| event["cpu"] == 1024 && event["gpu"] == 0).count(), 16);
}

#[test]
fn a_failed_run_leaves_the_event_file_as_it_was() {
    let folder = TempDir::new().unwrap();
    let events = write(&folder, "events.jsonl", "earlier");
    fails(&[ONE_TASK, "--parameter", "MinSize=99", "--events", &events], 1, &["99"]);
    assert_eq!(fs::read_to_string(events).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn events_go_neither_over_an_input_nor_into_a_missing_folder() {
    let folder = TempDir::new().unwrap();
    let stack = write(&folder, "stack.yaml", &fs::read_to_string(root().join(CLUSTER)).unwrap());
    let scenario = write(&folder, "scenario.yaml", "stack: [stack.yaml]");
    fails(&[&scenario, "--events", &stack], 2, &["is an input"]);
    let trace = write(&folder, "jobs.csv", "arrival_s,duration_s,cpu,memory_mib\n0,60,256,512\n");
    fails(&[&scenario, "--trace", &trace, "--events", &trace], 2, &["is an input"]);
    fails(&[&scenario, "--events", &scenario], 2, &["is an input"]);
    fails(&[&scenario, "--events", "no/such/folder"], 2, &["cannot write no/such/folder"]);
}

#[test]
fn a_stack_that_aws_would_refuse_exits_1_with_its_line() {
    let phrases =
        ["examples/stacks/cluster.yaml:50:", "TargetCapacity: !Ref", "101", "help: use a whole number from 1 to 100"];
    fails(&[ONE_TASK, "--parameter", "TargetCapacity=101", "--format", "json"], 1, &phrases);
}

#[test]
fn unusable_input_exits_2_and_names_the_cause() {
    let folder = TempDir::new().unwrap();
    let typo = write(&folder, "typo.yaml", "stack: [stack.yaml]\nduraton: 1h\n");
    let broken = write(&folder, "broken.yaml", "Resources:\n  Group: [\n");
    let empty = write(&folder, "empty.yaml", "");
    let cases: [(&[&str], &[&str]); 6] = [
        (&[&typo], &["typo.yaml:2:", "duraton: 1h", "`duration`"]),
        (&[&broken], &["broken.yaml:", "help:"]),
        (&[&empty], &["empty.yaml", "help:"]),
        (&["absent.yaml"], &["absent.yaml", "no such file"]),
        (&[ONE_TASK, "--policy", "magic"], &["magic", "ecs"]),
        (&[ONE_TASK, "--duration", "1.5h"], &["1h30m"]),
    ];
    for (args, parts) in cases {
        fails(args, 2, parts);
    }
}

#[test]
fn an_unknown_instance_type_gets_the_nearest_match() {
    let output = simulate(&[ONE_TASK, "--parameter", "InstanceType=m5.lrage"]).assert().failure().get_output().clone();
    assert!(String::from_utf8_lossy(&output.stderr).contains("`m5.large`"));
}

#[test]
fn colour_can_be_forced_into_a_pipe_and_no_color_wins() {
    let has_colour = |command: &mut Command| command.output().unwrap().stdout.contains(&0x1b);
    assert!(has_colour(simulate(&[ONE_TASK]).env("CLICOLOR_FORCE", "1")));
    assert!(!has_colour(simulate(&[ONE_TASK]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}
