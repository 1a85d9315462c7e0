//! Pasting the change gives the cost that was promised.

use serde_json::Value;

use super::{CLUSTER, GROWING, SPOT_CLUSTER, number, simulate, tune};

/// The stack and the scenario, with each edit made as the text tells a user to.
fn pasted(stack: &str, scenario: &str, tuning: &Value) -> [String; 2] {
    assert_eq!(tuning["change"]["fragments"], serde_json::json!([]));
    // The first line of the scenario's file names the stack, and ends where `scenario` begins.
    [("stack.yaml", stack), ("scenario.yaml", scenario)].map(|(file, text)| {
        let mut text = text.to_owned();
        for edit in tuning["change"]["edits"].as_array().unwrap().iter().rev().filter(|edit| edit["file"] == file) {
            let (old, new) = (edit["old"].as_str().unwrap(), edit["new"].as_str().unwrap());
            let start: usize = text.split_inclusive('\n').take(number(&edit["line"]) as usize - 1).map(str::len).sum();
            assert!(text[start..].starts_with(old), "{edit}");
            text.replace_range(start..start + old.len(), new);
        }
        text
    })
}

/// `shared` are flags that both commands take.
#[track_caller]
fn keeps_its_promise(stack: &str, scenario: &str, shared: &str, own: &str) -> (Value, [String; 2]) {
    let tuning = tune(stack, scenario, &format!("--runs 24 {shared} {own}"));
    assert_eq!(tuning["verdict"], "change");
    let changed = pasted(stack, scenario, &tuning);
    for (name, stack, scenario) in [("current", stack, scenario), ("best", &changed[0], &changed[1])] {
        let run = &simulate(stack, scenario, shared)[0];
        assert_eq!((&run["cost_usd"], &run["wait_s"]), (&tuning[name]["cost_usd"], &tuning[name]["wait_s"]), "{name}");
    }
    (tuning, changed)
}

#[test]
fn with_a_duration_the_policies_cost_what_was_said_too() {
    let (tuning, [stack, scenario]) = keeps_its_promise(CLUSTER, GROWING, "--seed 7 --parameter MaxSize=20", "");
    let runs = simulate(&stack, &scenario, "--seed 7 --parameter MaxSize=20 --policy plimsoll-assist,plimsoll");
    let bills =
        |runs: &[Value]| Vec::from_iter(runs.iter().map(|run| (run["policy"].clone(), run["billed_usd"].clone())));
    assert_eq!(bills(tuning["policies"].as_array().unwrap()), bills(&runs));
}

#[test]
fn without_a_duration_both_the_plain_run_and_the_compared_one_can_be_repeated() {
    let (tuning, [stack, scenario]) =
        keeps_its_promise(CLUSTER, &GROWING.replace("duration: 2h", "settle: 30m"), "", "");
    let compared = &tuning["best"]["compared"];
    let run = &simulate(&stack, &scenario, &format!("--policy ecs --duration {}s", compared["duration_s"]))[0];
    assert_eq!((&run["cost_usd"], &run["billed_usd"]), (&compared["cost_usd"], &compared["billed_usd"]));
}

#[test]
fn standalone_tasks_that_run_to_their_end() {
    let jobs = "\nworkload:\n  - run: job\n    task: {cpu: 1024, memory: 1024}\n    count: 12\n    lasts: 40m\n";
    keeps_its_promise(CLUSTER, jobs, "--types c6a.*", "--max-wait 10m");
}

#[test]
fn a_distribution_and_a_list_of_types() {
    keeps_its_promise(SPOT_CLUSTER, GROWING, "", "");
}

#[test]
fn a_group_that_takes_up_spot() {
    let (tuning, [stack, _]) = keeps_its_promise(CLUSTER, GROWING, "", "--allow-spot");
    assert!(stack.contains("SpotAllocationStrategy: price-capacity-optimized"), "{}", tuning["best"]);
}

#[test]
fn the_patch_has_a_path_that_git_takes_for_a_stack_outside_the_scenarios_folder() {
    let scenario = format!("stack: [../infra/stack.yaml]{GROWING}");
    let files = [("capacity/day.yaml", scenario.as_str()), ("infra/stack.yaml", CLUSTER)];
    let tuning = crate::plimsoll("tune ./capacity/day.yaml --only --vary hosts.min-size=1 --format json", &files);
    assert!(tuning.stdout.contains(r"--- infra/stack.yaml\n+++ infra/stack.yaml\n"), "{}", tuning.stdout);
}
