//! Nothing wins by doing less.

use serde_json::{Value, json};

use super::{CLUSTER, GROWING, SPOT_CLUSTER, number, simulate, tune};

/// `simulate` finds the second of the two values cheaper, and `tune` keeps the first, which is the stack's.
#[track_caller]
fn is_cheaper_and_loses(stack: &str, scenario: &str, vary: &str, flags: &str) -> Value {
    let runs = simulate(stack, scenario, &format!("--vary {vary}"));
    assert!(number(&runs[1]["billed_usd"]) < 0.97 * number(&runs[0]["billed_usd"]));
    let tuning = tune(stack, scenario, &format!("--only --vary {vary} {flags}"));
    assert_eq!((&tuning["verdict"], &tuning["best"]["settings"]), (&json!("keep"), &json!({})));
    assert_eq!(tuning["frontier"].as_array().unwrap().len(), 1);
    runs[1].clone()
}

#[test]
fn a_setting_that_leaves_tasks_unstarted_loses() {
    let loser = is_cheaper_and_loses(CLUSTER, GROWING, "hosts.max-size=10,2", "--max-wait 1d");
    assert!(number(&loser["tasks"]["never_started"]) > 0.0);
}

#[test]
fn a_setting_under_which_the_run_ends_before_its_tasks_do_loses() {
    let jobs = "\nduration: 1h\nworkload: [{run: job, task: {cpu: 2048, memory: 1024}, count: 9, lasts: 45m}]";
    let loser = is_cheaper_and_loses(CLUSTER, jobs, "hosts.max-step=10000,1", "--max-wait 1h");
    assert_eq!(loser["tasks"]["never_started"], 0);
}

#[test]
fn a_setting_that_loses_more_of_a_service_to_a_shortage_of_spot_wins_only_within_a_given_limit() {
    let scenario = "
duration: 2h
workload: [{service: web, task: {cpu: 1024, memory: 2048}, desired: {0s: 6}}]
faults: [{kind: spot_interruption, at: 45m, lasts: 30m}]";
    let vary = "hosts.on-demand-base=1,0";
    is_cheaper_and_loses(SPOT_CLUSTER, scenario, vary, "");
    let verdict = |limit| {
        tune(SPOT_CLUSTER, scenario, &format!("--only --vary {vary} --max-below-desired {limit}"))["verdict"].clone()
    };
    assert_eq!([verdict("1h"), verdict("20m")], ["change", "unmet"]);
}

#[test]
fn a_setting_does_not_win_by_coming_to_rest_sooner() {
    // With a minimum of 4 the fleet is at rest as soon as the task runs, long before the second of two instances goes.
    let scenario = "\nworkload: [{service: web, task: {cpu: 512, memory: 1024}, desired: {0s: 0, 1m: 1}}]";
    let alone = |flags| number(&simulate(CLUSTER, scenario, &format!("--policy ecs {flags}"))[0]["cost_usd"]);
    assert!(alone("--parameter MinSize=4") < alone(""));
    assert_eq!(tune(CLUSTER, scenario, "--only --vary hosts.min-size=0,4")["verdict"], "keep");
}

#[test]
fn storage_counts_so_that_fewer_larger_instances_win() {
    // Two of the one cost as much as one of the other, but each instance has a volume.
    let scenario = "
duration: 2h
settle: 1h
pricing: {on_demand: {m5.large: 0.1, m5.xlarge: 0.202}}
assumptions: {ec2: {root_volume_gib: 500}}
workload: [{service: web, task: {cpu: 2048, memory: 1024}, desired: {0s: 8}}]";
    let tuning = tune(CLUSTER, scenario, "--only --vary hosts.instance-type=m5.large,m5.xlarge");
    assert_eq!(tuning["best"]["settings"], json!({"hosts.instance-type": "m5.xlarge"}));
    assert!(number(&tuning["best"]["cost_usd"]) > number(&tuning["current"]["cost_usd"]));
}

#[test]
fn a_setting_that_meets_the_wait_only_by_luck_is_passed_over() {
    let scenario =
        "\nduration: 40m\nworkload: [{service: web, task: {cpu: 512, memory: 1024}, desired: {0s: 0, 5m: 1}}]";
    let wait =
        |seed: u64| number(&simulate(CLUSTER, scenario, &format!("--policy ecs --seed {seed}"))[0]["wait_s"]["p95"]);
    let (lucky, others) = (wait(0), Vec::from_iter((1..=6).map(wait)));
    let flags = |sizes| format!("--max-wait {lucky}s --only --vary hosts.min-size={sizes}");

    let tuning = tune(CLUSTER, scenario, &flags("0,3"));
    assert_eq!(
        (&tuning["best"]["settings"], &tuning["confirmation"]["holds"]),
        (&json!({"hosts.min-size": "3"}), &json!(true))
    );
    let failed = &tuning["passed_over"][0]["confirmation"];
    assert_eq!(failed["failures"].as_array().unwrap().len(), others.iter().filter(|wait| **wait > lucky).count());
    assert_eq!(number(&failed["changed"]["p95_wait_s"]["max"]), others.iter().copied().fold(0.0, f64::max));

    assert_eq!(tuning["confirmation"]["seeds"], json!([7, 8, 9, 10, 11, 12]), "a failure steers the search");

    let outcome = super::run("tune", CLUSTER, scenario, &flags("0"));
    let text = outcome.stdout;
    assert_eq!((outcome.status, &tune(CLUSTER, scenario, &flags("0"))["verdict"]), (1, &json!("unconfirmed")));
    assert!(text.starts_with("The current settings are the best found, and do not hold on other seeds."), "{text}");
}

#[test]
fn the_many_tasks_of_one_service_do_not_hide_that_another_starves() {
    let scenario = "
duration: 1d
parameters: {InstanceType: m5.xlarge, MaxSize: 6}
workload:
  - service: web
    task: {cpu: 256, memory: 512}
    desired: {0s: 42, 12h: 8}
    deploy: [1h, 2h, 3h, 4h, 5h, 6h, 7h, 8h, 13h]
    minimum_healthy_percent: 50
    maximum_percent: 100
    placement: [{type: binpack, field: cpu}]
  - {service: db, task: {cpu: 2048, memory: 2048}, desired: {0s: 0, 9h: 1}}";
    let loser = is_cheaper_and_loses(CLUSTER, scenario, "hosts.max-size=6,3", "--max-wait 10m");
    assert!(number(&loser["wait_s"]["p95"]) < 600.0 && number(&loser["wait_s"]["max"]) > 7200.0);
    assert_eq!(loser["tasks"]["never_started"], 0);
}
