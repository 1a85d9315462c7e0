//! `plimsoll simulate` for a pull request: the stack before and after, gates and Markdown.
//!
//! An m5.large costs $0.096 an hour, and an m5.xlarge twice that.

use serde_json::{Value, json};

use crate::{Outcome, plimsoll};

const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");
/// One instance for ten hours, and a task that finds it ready.
const STEADY: &str = "
stack: [new.yaml]
parameters: {MinSize: 1, MaxSize: 1}
duration: 10h
workload: [{service: web, task: {cpu: 512, memory: 1024}, desired: {0s: 0, 10m: 1}}]
";

fn simulate(scenario: &str, arguments: &str) -> Outcome {
    let old = CLUSTER.replace("Default: m5.large", "Default: m5.xlarge");
    let new = CLUSTER.replace("Parameters:", "Parameters:\n  Added: {Type: String, Default: a}");
    let earlier = "stack: [old.yaml]\nparameters: {MinSize: 2, MaxSize: 2}\nduration: 1m";
    let files = [("s.yaml", scenario), ("old.yaml", &old), ("new.yaml", &new), ("earlier.yaml", earlier)];
    plimsoll(&format!("simulate s.yaml {arguments}"), &files)
}

fn cents(run: &Value) -> f64 {
    (run["cost_usd"].as_f64().unwrap() * 100.0).round()
}

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn the_earlier_stack_takes_the_place_of_the_one_that_the_scenario_names() {
    let result = simulate(STEADY, "--before old.yaml --parameter Added=b --format json").json();
    let runs = Vec::from_iter(result["runs"].as_array().unwrap().iter().map(|run| (run["stack"].clone(), cents(run))));
    assert_eq!(runs, [(json!("before"), 192.0), (json!("after"), 96.0)]);
    assert!((result["runs"][1]["saving_usd"].as_f64().unwrap() - 0.96).abs() < 0.005);
}

#[test]
fn an_earlier_scenario_gives_its_stack_and_parameters_and_nothing_else() {
    let before = &simulate(STEADY, "--before earlier.yaml --format json").json()["runs"][0];
    assert_eq!((cents(before), &before["tasks"]["started"]), (384.0, &json!(1)));
}

#[test]
fn an_error_in_the_earlier_stack_says_so_and_no_output_replaces_it() {
    simulate(STEADY, "--before gone.yaml").fails(2, &["the stack before", "gone.yaml"]);
    simulate(STEADY, "--before old.yaml --events old.yaml").fails(2, &["old.yaml"]);
}

#[test]
fn a_gate_judges_the_stack_after_the_change_and_the_result_is_printed_anyway() {
    assert_eq!(simulate(STEADY, "--before old.yaml --max-cost 0.97 --max-wait 1m").status, 0);
    let failed = simulate(STEADY, "--before old.yaml --max-cost 0.95 --max-wait 1m --format json");
    assert_eq!(failed.status, 1);
    assert!(failed.stderr.contains("the cost, $0.96, is above --max-cost $0.95"), "{}", failed.stderr);
    let result: Value = failed.stdout.parse().unwrap();
    let verdicts = result["gates"].as_array().unwrap().iter().map(|it| json!([it["gate"], it["run"], it["passed"]]));
    assert_eq!(Value::from_iter(verdicts), json!([["max-cost", 1, false], ["max-wait", 1, true]]));
}

#[test]
fn a_wait_at_the_limit_passes_and_one_above_it_fails() {
    let p95 = simulate(STEADY, "--policy ecs --format json").json()["runs"][0]["wait_s"]["p95"].as_u64().unwrap();
    let status = |limit| simulate(STEADY, &format!("--policy ecs --max-wait {limit}s")).status;
    assert_eq!([status(p95), status(p95 - 1)], [0, 1]);
}

#[test]
fn a_task_that_never_started_fails_any_limit_on_waits() {
    let failed = simulate(&STEADY.replace("10m: 1", "10m: 5"), "--policy ecs --duration 20m --max-wait 1d");
    assert_eq!(failed.status, 1);
    assert!(failed.stderr.contains("1 task had not started"), "{}", failed.stderr);
}

#[test]
fn no_saving_is_claimed_for_work_that_was_not_done() {
    // The image cannot run on an m6g.large. And no m5.large holds a task of 9 GiB, be there one or none.
    let too_large = STEADY.replace("memory: 1024", "memory: 9216");
    for (scenario, arguments) in [
        (STEADY, "--vary hosts.instance-type=m5.large,m6g.large --duration 1h"),
        (&too_large, "--vary hosts.min-size=1,0 --duration 1h"),
    ] {
        let runs = &simulate(scenario, &format!("{arguments} --format json")).json()["runs"];
        assert!(cents(&runs[1]) < cents(&runs[0]), "{arguments}");
        assert_eq!(runs[1]["saving_usd"], Value::Null);
        let text = words(&simulate(scenario, arguments).stdout);
        assert!(text.contains("$0.00 none* - -") && !text.contains(" saves "), "{text}");
    }
}

#[test]
fn no_saving_is_claimed_against_a_workload_that_was_only_assumed() {
    let files = [("old.yaml", CLUSTER), ("main.tf", include_str!("../../../../examples/terraform/main.tf"))];
    let runs = &plimsoll("simulate main.tf --before old.yaml --format json", &files).json()["runs"];
    assert!(cents(&runs[1]) < cents(&runs[0]));
    assert_eq!(runs[1]["saving_usd"], Value::Null);
}

#[test]
fn the_comment_opens_with_the_change_and_its_table() {
    let comment = simulate(STEADY, "--before old.yaml --max-cost 0.5 --format markdown").stdout;
    let (answer, folded) = comment.split_once("<details>").unwrap();
    // $0.096 an hour for 730 hours is $70.08, less the seconds before the launch. Both stacks pay $0.033 for their volume.
    let change = r"The change lowers the bill from \$1.95 to \$0.99: by \$70.0";
    for phrase in [change, r"| before | \$1.92 |", r"| after | \$0.96 |", "- FAILED by the stack after"] {
        assert!(answer.contains(phrase), "no `{phrase}` in:\n{comment}");
    }
    assert!(folded.contains("assumed us-east-1") && folded.ends_with("</details>\n"));
}

#[test]
fn a_name_made_of_markup_stays_text_in_a_comment() {
    let scenario =
        "stack: [new.yaml]\nworkload: [{run: '<img/src>|[a](b)', task: {cpu: 256, memory: 9216}, lasts: 1m}]";
    let comment = simulate(scenario, "--vary <img/src>|[a](b).placement=random --format markdown").stdout;
    assert_eq!(comment.matches("img/src").count(), comment.matches(r"\<img/src\>\|\[a\](b)").count(), "{comment}");
    assert!(comment.matches("img/src").count() > 1);
}
