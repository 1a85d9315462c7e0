//! Fargate at $0.04048 a vCPU and $0.004445 a GiB. A task is billed from 20 s after its launch, and runs 13 s later.

use plimsoll_model::ecs::NetworkMode;
use plimsoll_model::{Errors, Level, Purchase, Seconds, Usd};
use plimsoll_sim::{BlockerKind, Policy, Run, simulate};

use crate::driver::{cluster, is_near, scenario_on};

/// 1 vCPU and 2 GiB, for a second.
const SECOND: f64 = (0.04048 + 2.0 * 0.004_445) / 3600.0;

const ONLY_FARGATE: &str = r"
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {CapacityProviders: [FARGATE, FARGATE_SPOT]}}
";

const API: &str = r"
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Cpu: 1024
      Memory: 2048
      NetworkMode: awsvpc
      ContainerDefinitions: [{Name: api, Image: api}]
  Api:
    Type: AWS::ECS::Service
    Properties: {ServiceName: api, Cluster: !Ref Cluster, TaskDefinition: !Ref Task, DesiredCount: 2, LaunchType: FARGATE}
";

fn under(policy: Policy, stack: &str, scenario: &str) -> Result<Run, Errors> {
    simulate(&scenario_on(stack, scenario)?, policy, &mut ())
}

fn api(scenario: &str) -> Run {
    under(Policy::Ecs, &format!("{ONLY_FARGATE}{API}"), scenario).unwrap()
}

fn moved(scenario: &str) -> Run {
    under(Policy::Fargate, &cluster(), scenario).unwrap()
}

#[test]
fn a_stack_of_nothing_but_fargate_services_is_priced_and_has_no_floor() {
    let run = api("duration: 1h");
    assert!(is_near(run.cost, 2.0 * 3580.0 * SECOND), "{}", run.cost.dollars());
    assert_eq!((run.bill.fargate, run.bill.own_fargate, run.floor), (run.cost, run.cost, Usd::ZERO));
    assert_eq!((run.tasks.started, run.wait.max, run.instances.len()), (2, Seconds(33), 0));
}

#[test]
fn a_deployment_pays_for_old_and_new_tasks_while_they_overlap() {
    // The new tasks are billed for 13 s of starting and 40 s until healthy, and the old ones take 5 s to stop.
    let run = api("duration: 1h\nworkload: [{service: api, deploy: [30m]}]");
    assert!(is_near(run.cost, 2.0 * (3580.0 + 58.0) * SECOND), "{}", run.cost.dollars());
}

#[test]
fn service_auto_scaling_adds_fargate_tasks() {
    let scaling = "auto_scaling: {min: 2, max: 6, requests_per_task: 100}, load: {0s: {requests_per_minute: 5000}}";
    let run = api(&format!("duration: 1h\nworkload: [{{service: api, {scaling}}}]"));
    assert_eq!(run.services[0].running_at_end, 6);
    assert!((5.5..6.0).contains(&(run.cost.dollars() / (3600.0 * SECOND))));
}

#[test]
fn a_strategy_splits_tasks_with_fargate_spot_which_no_savings_plan_covers() {
    let strategy = "[{capacity_provider: FARGATE, base: 1}, {capacity_provider: FARGATE_SPOT, weight: 1}]";
    let run = api(&format!(
        "duration: 1h\npricing: {{savings_plan: {{usd_per_hour: 1, discount_percent: 20}}}}\n\
         workload: [{{service: api, desired: {{0s: 4, 30m: 2}}, strategy: {strategy}}}]"
    ));
    assert!(is_near(run.cost_by_purchase[&Purchase::OnDemand], 3580.0 * SECOND));
    assert!(is_near(run.cost_by_purchase[&Purchase::Spot], 0.3 * (3580.0 + 2.0 * 1785.0) * SECOND));
    assert!(is_near(run.bill.savings_plan.unwrap().covered, 3580.0 * SECOND));
    assert!(run.notes.iter().any(|note| note.level == Level::Assumption && note.message.contains("70% less")));
}

#[test]
fn arm_tasks_cost_less_and_a_larger_disk_costs_more() {
    let more = "Cpu: 1024\n      RuntimePlatform: {CpuArchitecture: ARM64}\n      EphemeralStorage: {SizeInGiB: 120}";
    let run =
        under(Policy::Ecs, &format!("{ONLY_FARGATE}{}", API.replace("Cpu: 1024", more)), "duration: 3620s").unwrap();
    assert!(is_near(run.cost, 2.0 * (0.03238 + 2.0 * 0.00356)) && is_near(run.bill.storage, 2.0 * 100.0 * 0.000_111));
}

#[test]
fn a_fargate_service_that_fits_no_size_is_refused() {
    let errors = under(Policy::Ecs, &format!("{ONLY_FARGATE}{}", API.replace("2048", "200 GB")), "").unwrap_err();
    assert!(errors.0[0].level == Level::Refused && errors.0[0].message.contains("largest size"), "{errors}");
}

#[test]
fn moved_tasks_are_rounded_up_and_pay_for_a_minute_at_least() {
    let run = moved(
        "workload:\n- {run: short, task: {cpu: 600, memory: 100}, lasts: 10s}\n\
         - {run: long, task: {cpu: 1024, memory: 1500}, at: 5m, lasts: 1h}",
    );
    assert!(is_near(run.cost, (60.0 + 3613.0) * SECOND), "{}", run.cost.dollars());
    assert_eq!((run.instances.len(), run.bill.own_fargate, run.bill.storage), (0, Usd::ZERO, Usd::ZERO));
}

#[test]
fn a_burst_has_no_queue_to_fill_and_waits_only_for_the_launch_quota() {
    let run = moved("workload: [{run: job, task: {cpu: 1024, memory: 2048}, count: 2100, lasts: 10m}]");
    assert_eq!((run.tasks.started, run.wait.max), (2100, Seconds(2000 / 20 + 33)));
    assert!((run.cost.dollars() - 2100.0 * 613.0 * SECOND).abs() < 1e-4);
}

#[test]
fn the_floor_is_the_same_after_the_move_and_leaves_out_the_stacks_own_fargate_tasks() {
    let scenario = "duration: 1h\nworkload: [{service: web, task: {cpu: 1024, memory: 2048}, desired: 4}]";
    for policy in [Policy::Ecs, Policy::Fargate] {
        let run = under(policy, &(cluster() + API), scenario).unwrap();
        assert!(is_near(run.floor, 2.0 * 0.096) && is_near(run.bill.own_fargate, 2.0 * 3580.0 * SECOND), "{policy}");
    }
}

#[test]
fn tasks_from_arm_instances_move_to_arm() {
    let scenario = "workload: [{run: job, task: {cpu: 1024, memory: 2048}, lasts: 3587s}]";
    let run = under(Policy::Fargate, &cluster().replace("m5.large", "m6g.large"), scenario).unwrap();
    assert!(is_near(run.cost, 0.03238 + 2.0 * 0.00356));
}

#[test]
fn an_assumed_workload_moves_too() {
    let [before, after] =
        [Policy::Ecs, Policy::Fargate].map(|policy| under(policy, &cluster(), "duration: 1h").unwrap());
    assert_eq!((after.tasks.started, after.floor), (4 * 3, before.floor));
    assert!(after.instances.is_empty() && after.blockers.is_empty() && after.cost > Usd::ZERO);
}

#[test]
fn the_policy_does_not_apply_to_a_gpu_task_a_huge_one_or_a_stack_that_has_moved() {
    let job = |task| under(Policy::Fargate, &cluster(), &format!("workload: [{{run: job, task: {task}, lasts: 1m}}]"));
    let device = "Image: api, LinuxParameters: {Devices: [{HostPath: /dev/neuron0}]}";
    let with_device = cluster() + &API.replace("FARGATE", "EC2").replace("Image: api", device);
    let results = [
        (under(Policy::Fargate, &with_device, ""), "needs a device"),
        (job("{cpu: 256, memory: 512, gpu: 1}"), "`job` cannot run on Fargate: the task needs a GPU"),
        (job("{cpu: 32768, memory: 512}"), "largest size"),
        (under(Policy::Fargate, &format!("{ONLY_FARGATE}{API}"), ""), "nothing to move"),
    ];
    for (result, reason) in results {
        let error = result.unwrap_err().0.remove(0);
        assert!(error.rule == Some(Policy::INAPPLICABLE) && error.message.contains(reason), "{error:?}");
    }
}

#[test]
fn what_would_block_the_move_is_listed_and_daemons_cost_nothing() {
    let on_ec2 = API
        .replace("FARGATE", "EC2, PlacementConstraints: [{Type: distinctInstance}]")
        .replace("Image: api}]", "Image: api, Privileged: true}]\n      Volumes: [{Name: v, Host: {SourcePath: /var}}]")
        .replace("awsvpc", "host");
    let scenario =
        "duration: 1h\nworkload: [{service: logs, task: {cpu: 128, memory: 128}, daemon: true, launch_type: EC2}]";
    let run = under(Policy::Fargate, &(cluster() + &on_ec2), scenario).unwrap();
    let found: Vec<_> = run.blockers.iter().map(|blocker| (blocker.workload.as_str(), blocker.kind)).collect();
    let expected = [
        ("api", BlockerKind::NetworkMode { mode: NetworkMode::Host }),
        ("api", BlockerKind::PlacementConstraint),
        ("api", BlockerKind::Privileged),
        ("api", BlockerKind::HostVolume),
        ("logs", BlockerKind::Daemon),
    ];
    assert_eq!(found, expected);
    assert!(is_near(run.cost, 2.0 * 3580.0 * SECOND));
}
