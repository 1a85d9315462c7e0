//! What is searched, and what is not.

use serde_json::json;

use super::{CLUSTER, GROWING, SPOT_CLUSTER, run, searched, tune};
use crate::plimsoll;

fn types(task: &str, flags: &str) -> Vec<String> {
    let scenario = format!("\nduration: 20m\nworkload: [{{service: web, task: {task}, desired: {{0s: 12}}}}]");
    let tuning = tune(CLUSTER, &scenario, &format!("--runs 1 {flags}"));
    searched(&tuning, "hosts.instance-type").into_iter().skip(1).map(str::to_owned).collect()
}

#[test]
fn types_hold_the_tasks_and_are_neither_burstable_nor_arm_unless_allowed() {
    let task = "{cpu: 1024, memory: 9000}";
    let is_arm = |name: &String| name.as_bytes()[2] == b'g';
    let plain = types(task, "");
    assert!(plain.contains(&"r6a.large".to_owned()), "{plain:?}");
    assert!(!plain.iter().any(|name| name.starts_with('t') || is_arm(name) || name == "m6a.large"), "{plain:?}");
    assert!(types(task, "--allow-other-architecture").iter().any(is_arm));
    assert!(!types("{cpu: 1024, memory: 9000, architecture: x86_64}", "--allow-other-architecture").iter().any(is_arm));
    assert_eq!(types(task, "--types t3.large,t3.xlarge,t4g.xlarge --parameter MaxSize=20"), ["t3.xlarge"]);
}

#[test]
fn a_gpu_group_keeps_its_model_of_gpu() {
    let found =
        types("{cpu: 1024, memory: 2048, gpu: 1}", "--parameter InstanceType=g5.4xlarge --parameter MaxSize=20");
    assert!(found.contains(&"g5.xlarge".to_owned()) && found.iter().all(|name| name.starts_with("g5.")), "{found:?}");
}

#[test]
fn awsvpc_tasks_count_their_interfaces() {
    // A c6a.large has two interfaces for tasks, and a c6a.xlarge three.
    let found =
        types("{cpu: 128, memory: 128, network_mode: awsvpc}", "--types c6a.large,c6a.xlarge --parameter MaxSize=5");
    assert_eq!(found, ["c6a.xlarge"]);
}

#[test]
fn a_move_to_arm_runs_its_tasks_and_says_what_it_needs() {
    let tuning = tune(CLUSTER, GROWING, "--runs 24 --types m6g.* --allow-other-architecture");
    assert!(tuning["best"]["settings"]["hosts.instance-type"].as_str().unwrap().starts_with("m6g."));
    assert!(tuning["caveats"].to_string().contains("are built for arm64"), "{}", tuning["caveats"]);
}

#[test]
fn spot_is_searched_only_where_the_stack_has_it_or_it_is_allowed() {
    let is_searched = |stack, flags| !searched(&tune(stack, GROWING, flags), "hosts.on-demand-percentage").is_empty();
    let cases = [(CLUSTER, "--runs 1"), (CLUSTER, "--runs 1 --allow-spot"), (SPOT_CLUSTER, "--runs 1")];
    assert_eq!(cases.map(|(stack, flags)| is_searched(stack, flags)), [false, true, true]);
}

#[test]
fn the_weights_of_a_spot_provider_follow_the_faults() {
    let providers = "CapacityProviders: [!Ref Provider, Cheap]
  SpotGroup:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 0
      MaxSize: 10
      AvailabilityZones: [us-east-1a, us-east-1b]
      MixedInstancesPolicy:
        InstancesDistribution: {OnDemandPercentageAboveBaseCapacity: 0}
        LaunchTemplate:
          LaunchTemplateSpecification: {LaunchTemplateId: !Ref Template, Version: '1'}
  Cheap:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: Cheap
      AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref SpotGroup, ManagedScaling: {Status: ENABLED}}
";
    let stack = format!("{}{providers}", &CLUSTER[..CLUSTER.find("CapacityProviders: [").unwrap()]);
    let scenario = "
duration: 2h
workload:
  - service: web
    task: {cpu: 2048, memory: 2048}
    desired: {0s: 8}
    strategy: [{capacity_provider: hosts, weight: 1}, {capacity_provider: Cheap, weight: 1}]
";
    let kept = "--keep instance-type,min-size,target-capacity,warmup,max-step,placement,on-demand-percentage,on-demand-base,spot-strategy";
    let best = |scenario: &str, flags| tune(&stack, scenario, &format!("{kept} {flags}"))["best"]["settings"].clone();
    assert_eq!(best(scenario, "--max-wait 10m"), json!({"web.strategy": "hosts:0+Cheap:1"}));
    let shortage = format!("{scenario}faults: [{{kind: spot_interruption, at: 45m, lasts: 30m}}]");
    assert_eq!(best(&shortage, "--max-wait 1h --max-below-desired 10m"), json!({"web.strategy": "hosts:1+Cheap:0"}));
}

#[test]
fn a_pinned_value_stays_even_if_it_is_dearer_and_a_kept_one_is_not_searched() {
    let tuning = tune(
        CLUSTER,
        GROWING,
        "--runs 12 --vary hosts.target-capacity=50 --keep instance-type,hosts.min-size --max-wait 1h",
    );
    assert_eq!(tuning["best"]["settings"]["hosts.target-capacity"], "50");
    let is_searched = |name| !searched(&tuning, name).is_empty();
    assert_eq!(["hosts.instance-type", "hosts.min-size", "hosts.warmup"].map(is_searched), [false, false, true]);
    run("tune", CLUSTER, GROWING, "--keep warmpu").fails(2, &["`warmpu` is not among", "did you mean `warmup`?"]);
}

#[test]
fn a_value_that_aws_would_refuse_is_never_recommended() {
    let outcome = run("tune", CLUSTER, GROWING, "--only --vary hosts.target-capacity=100,101");
    assert!(
        outcome.stdout.starts_with("Keep the current") && outcome.stderr.contains("AWS takes 1 to 100"),
        "{}",
        outcome.stderr
    );
    run("tune", CLUSTER, GROWING, "--only --vary hosts.target-capacity=101").fails(1, &["AWS takes 1 to 100"]);
}

#[test]
fn managed_instances_have_their_delay_searched_and_a_shorter_one_saves() {
    let provider = include_str!("../../../../../examples/documents/managed-provider.yaml");
    let tuning = plimsoll("tune provider.yaml --format json", &[("provider.yaml", provider)]).json();
    assert_eq!(tuning["best"]["settings"], json!({"hosts.scale-in-after": "0"}));
}

#[test]
fn a_group_without_a_provider_gets_the_cheapest_type_that_holds_its_tasks() {
    let stack = CLUSTER[..CLUSTER.find("  Provider:").unwrap()].to_owned();
    let scenario = "
duration: 1h
parameters: {MinSize: 2, InstanceType: m5.4xlarge}
workload: [{service: web, task: {cpu: 1024, memory: 1024}, desired: {0s: 7}}]";
    let tuning = tune(&stack, scenario, "--types c6a.*,m6a.* --max-wait 3m");
    assert_eq!(tuning["best"]["settings"], json!({"Group.instance-type": "c6a.xlarge"}));
}

#[test]
fn an_assumed_workload_chooses_no_type() {
    let outcome = plimsoll("tune stack.yaml --runs 2 --format json", &[("stack.yaml", CLUSTER)]);
    assert!(searched(&outcome.json(), "hosts.instance-type").is_empty());
    assert!(outcome.stderr.contains("keeps its instance types"), "{}", outcome.stderr);
}

#[test]
fn the_placement_of_a_trace_that_no_scenario_names_is_only_suggested() {
    let files = [("stack.yaml", CLUSTER), ("jobs.csv", "arrival_s,duration_s,cpu,memory_mib\n0,600,512,1024\n")];
    let outcome = plimsoll("tune stack.yaml --trace jobs.csv --runs 1 --format json", &files);
    assert!(searched(&outcome.json(), "jobs.placement").is_empty());
    assert!(outcome.stderr.contains("jobs.placement=unset,binpack:cpu"), "{}", outcome.stderr);
}

#[test]
fn values_that_are_all_dearer_than_the_current_one_lose_to_it() {
    let tuning = tune(CLUSTER, GROWING, "--only --vary hosts.target-capacity=50,70");
    assert_eq!([&tuning["verdict"], &tuning["combinations"], &tuning["runs"]], [&json!("keep"), &json!(2), &json!(2)]);
    let pinned = tune(CLUSTER, GROWING, "--only --vary hosts.target-capacity=50");
    assert_eq!([&pinned["verdict"], &pinned["confirmation"]["holds"]], [&json!("change"), &json!(true)]);
}

#[test]
fn spot_is_still_tried_where_the_user_has_a_say_in_its_strategy() {
    for flag in ["--keep spot-strategy", "--vary hosts.spot-strategy=capacity-optimized"] {
        let tuning = tune(CLUSTER, GROWING, &format!("--runs 1 --allow-spot {flag}"));
        assert!(searched(&tuning, "hosts.on-demand-percentage").contains(&"0"), "{flag}");
    }
}

#[test]
fn a_spread_over_zones_stays_wherever_it_stood_among_the_spreads() {
    let placement = r#"[{type: spread, field: instanceId}, {type: spread, field: "attribute:ecs.availability-zone"}]"#;
    let scenario = format!("{GROWING}    zone_rebalancing: false\n    placement: {placement}\n");
    let tuning = tune(CLUSTER, &scenario, "--keep instance-type,target-capacity,warmup,min-step,max-step,min-size");
    assert!(
        tuning["best"]["settings"]["web.placement"].as_str().unwrap().starts_with("spread:zone+binpack"),
        "{tuning}"
    );
}
