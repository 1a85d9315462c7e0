//! The driver's own rules, on a stack of m5.large: 2048 CPU units, 7680 MiB and $0.096 an hour.

use std::fs;

use plimsoll_cloud::{Cloud, Event};
use plimsoll_input::{Overrides, load};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Errors, Level, Seconds, Time, Usd};
use plimsoll_sim::{Observer, Policy, Run, simulate};

const GROUP: &str = r"
Parameters:
  Min: {Type: Number, Default: 0}
  Max: {Type: Number, Default: 100}
  Scaling: {Type: String, Default: ENABLED}
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {InstanceType: m5.large, UserData: {'Fn::Base64': 'USER_DATA'}}
  Workers:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: !Ref Min
      MaxSize: !Ref Max
      AvailabilityZones: [us-east-1a]
      NewInstancesProtectedFromScaleIn: false
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: '1'}
";

const ECS: &str = r"
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: main, CapacityProviders: [!Ref Provider]}}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: hosts
      AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Workers, ManagedScaling: {Status: !Ref Scaling}}
";

pub fn simulate_on(stack: &str, scenario: &str, observer: &mut impl Observer) -> Result<Run, Errors> {
    simulate(&scenario_on(stack, scenario)?, Policy::Ecs, observer)
}

pub fn scenario_on(stack: &str, scenario: &str) -> Result<Scenario, Errors> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("stack.yaml"), stack).unwrap();
    fs::write(folder.path().join("s.yaml"), format!("stack: stack.yaml\n{scenario}")).unwrap();
    load(&[folder.path().join("s.yaml")], &Overrides::default())
}

pub fn cluster() -> String {
    GROUP.replace("USER_DATA", "echo ECS_CLUSTER=main >> /etc/ecs/ecs.config") + ECS
}

fn run(scenario: &str) -> Run {
    simulate_on(&cluster(), scenario, &mut ()).unwrap()
}

pub fn is_near(found: Usd, dollars: f64) -> bool {
    (found.dollars() - dollars).abs() < 1e-6
}

#[test]
fn one_task_starts_two_instances_and_the_run_ends_once_both_are_gone() {
    let run = run("workload: [{run: job, task: {cpu: 1024, memory: 512}, at: 5m, lasts: 30m}]");
    assert_eq!((run.tasks.submitted, run.tasks.started, run.instances.len()), (1, 1, 2));
    let mut reservations: Vec<_> = run.providers[0].timeline.iter().filter_map(|row| row.reservation).collect();
    reservations.dedup();
    assert_eq!(reservations[..2], [100, 200]);
    let last_end = run.instances.iter().map(|instance| instance.terminated.unwrap()).max().unwrap();
    assert!((last_end..=last_end + Seconds::minutes(2)).contains(&(Time::ZERO + run.duration)));
    assert_eq!(run.cost, run.instances.iter().map(|instance| instance.cost).sum());
    assert_eq!(run.instances.iter().map(|instance| instance.tasks_run).sum::<u32>(), 1);
    assert!(is_near(run.floor, 0.096 / 2.0 / 2.0), "half an instance for half an hour, and not {}", run.floor);
}

#[test]
fn the_floor_follows_the_desired_count_and_the_scarcer_resource() {
    let run = run(
        "duration: 2h\nworkload: [{service: web, task: {cpu: 256, memory: 3840}, desired: {0s: 2, 1h: 6}, deploy: 90m}]",
    );
    assert!(is_near(run.floor, 0.096 * (1.0 + 3.0)), "{}", run.floor);
    assert!(run.cost > run.floor);
    assert_eq!((run.duration, run.tasks.started, run.tasks.moved), (Seconds::hours(2), 12, 0));
    assert_eq!((run.services[0].desired_at_end, run.services[0].running_at_end), (6, 6));
}

#[test]
fn a_service_is_below_its_desired_count_for_as_long_as_its_task_waits() {
    let run = run("duration: 1h\nworkload: [{service: web, task: {cpu: 256, memory: 512}, desired: {10m: 1}}]");
    assert!(run.wait.max > Seconds::MINUTE);
    assert_eq!(run.services[0].below_desired, run.wait.max);
}

#[test]
fn tasks_beyond_the_queue_or_its_time_out_are_submitted_again_and_wait_from_their_arrival() {
    let run = run("parameters: {Max: 1}\nassumptions: {ecs: {queue_limit: 2}}\n\
                   workload: [{run: job, task: {cpu: 2048, memory: 512}, count: 5, lasts: 40m}]");
    assert_eq!((run.tasks.submitted, run.tasks.started, run.tasks.never_started), (5, 5, 0));
    assert!((Seconds::minutes(160)..Seconds::minutes(170)).contains(&run.wait.max), "{}", run.wait.max);
}

#[test]
fn without_managed_scaling_a_task_waits_for_room_to_come_free() {
    let run = run("parameters: {Min: 1, Scaling: DISABLED}\n\
                   workload: [{run: job, task: {cpu: 2048, memory: 512}, count: 3, lasts: 10m}]");
    assert_eq!((run.tasks.started, run.instances.len()), (3, 1));
    assert!((Seconds::minutes(20)..Seconds::minutes(25)).contains(&run.wait.max), "{}", run.wait.max);
}

#[test]
fn an_interrupted_task_runs_again_and_counts_once() {
    let run = run("parameters: {Max: 1}\nfaults: [{kind: failed_instance, at: 20m}]\n\
                   workload: [{run: job, task: {cpu: 256, memory: 512}, lasts: 30m}]");
    assert_eq!((run.tasks.submitted, run.tasks.started, run.tasks.interrupted), (1, 1, 1));
    assert!(run.instances[1].busy >= Seconds::minutes(30));
}

#[test]
fn a_task_that_no_instance_could_hold_is_explained_and_holds_up_no_other() {
    for parameters in ["{}", "{Min: 1, Scaling: DISABLED}"] {
        let run = run(&format!(
            "parameters: {parameters}\nworkload:\n- {{run: big, task: {{cpu: 256, memory: 8192}}, count: 2, lasts: 1m}}\n\
             - {{run: small, task: {{cpu: 256, memory: 512}}, at: 1m, lasts: 1m}}"
        ));
        assert_eq!((run.tasks.submitted, run.tasks.started, run.tasks.never_started), (3, 1, 2));
        let [never] = &run.never_started[..] else { panic!("{:?}", run.never_started) };
        assert!(never.impossible && never.workload == "big" && never.lacked.contains("7680"), "{never:?}");
    }
}

#[test]
fn a_run_ends_though_capacity_never_comes() {
    let run = run("faults: [{kind: no_capacity}]\nworkload: [{run: job, task: {cpu: 256, memory: 512}, lasts: 1m}]");
    assert_eq!((run.duration, run.tasks.never_started, run.cost), (Seconds::HOUR, 1, Usd::ZERO));
    assert!(!run.never_started[0].impossible);
}

#[test]
fn a_task_on_a_drained_instance_is_moved_and_its_replacement_has_no_wait() {
    let run =
        run("parameters: {Min: 2}\nworkload:\n- {service: web, task: {cpu: 256, memory: 512}, desired: {10m: 2}}\n\
                   - {group: hosts, drain: {20m: 1}}");
    assert_eq!((run.tasks.started, run.tasks.moved, run.tasks.interrupted), (3, 1, 0));
}

#[test]
fn a_stack_that_would_run_nothing_gets_a_workload_and_says_so() {
    for parameters in ["{}", "{Max: 1}", "{Min: 1, Scaling: DISABLED}"] {
        let run = run(&format!("parameters: {parameters}"));
        assert!(run.tasks.started > 0 && run.tasks.never_started == 0, "{parameters}: {:?}", run.tasks);
        assert!(run.notes.iter().any(|note| note.level == Level::Assumption && note.message.contains("runs no task")));
    }
}

#[test]
fn a_group_without_ecs_follows_its_sizes() {
    let stack = GROUP.replace("USER_DATA", "true");
    let scenario =
        "duration: 1h\npricing: {on_demand: {m5.large: 1}}\nworkload: [{group: Workers, desired: {0s: 2, 30m: 1}}]";
    let run = simulate_on(&stack, scenario, &mut ()).unwrap();
    assert_eq!((run.instances.len(), run.tasks.submitted, run.groups[0].timeline.last().unwrap().instances), (2, 0, 1));
    assert!((1.45..1.55).contains(&run.cost.dollars()), "{}", run.cost);
}

#[test]
fn a_step_that_aws_would_refuse_is_reported_at_its_line() {
    let errors = simulate_on(&cluster(), "workload:\n- group: hosts\n  desired:\n    5m: 101", &mut ()).unwrap_err();
    assert_eq!((errors.0[0].level, errors.0[0].position.as_ref().unwrap().line), (Level::Refused, 5));
}

#[test]
fn the_same_seed_gives_the_same_events_in_time_order() {
    #[derive(Debug, Default, PartialEq)]
    struct Log(Vec<(Time, Event)>);
    impl Observer for Log {
        fn event(&mut self, time: Time, event: &Event, _: &Cloud) {
            self.0.push((time, event.clone()));
        }
    }
    let logged = |seed: u64| {
        let scenario =
            format!("seed: {seed}\nworkload: [{{run: job, task: {{cpu: 512, memory: 512}}, count: 40, lasts: 9m}}]");
        let mut log = Log::default();
        (simulate_on(&cluster(), &scenario, &mut log).unwrap(), log)
    };
    assert_eq!(logged(1), logged(1));
    assert_ne!(logged(1), logged(2));
    assert!(logged(1).1.0.is_sorted_by_key(|(time, _)| *time));
}

#[test]
fn a_task_whose_instance_fails_as_it_ends_is_not_run_again() {
    let job = "workload: [{run: job, task: {cpu: 2048, memory: 512}, lasts: 10m}]";
    let end = run(job).wait.max.0 + 600;
    let attempts = |at: u64| {
        let run = run(&format!("{job}\nfaults: [{{kind: failed_instance, count: 2, at: {at}s}}]"));
        run.instances.iter().map(|instance| instance.tasks_run).sum::<u32>()
    };
    assert_eq!([end - 1, end].map(attempts), [2, 1]);
}

#[test]
fn the_benchmark_scenarios_run_as_they_are_and_finish_their_traces() {
    let Some(folder) = plimsoll_testkit::shared("bench") else { return };
    for (name, rows) in [("batch", Some(89_468)), ("gpu", Some(7254)), ("hpc", Some(68_648)), ("services", None)] {
        let scenario = load(&[folder.join(format!("{name}.yaml"))], &Overrides::default()).unwrap();
        let run = simulate(&scenario, Policy::Ecs, &mut ()).unwrap();
        assert!(rows.is_none_or(|rows| (run.tasks.submitted, run.tasks.started) == (rows, rows)), "{:?}", run.tasks);
        assert!(Usd::ZERO < run.floor && run.floor < run.cost, "{name}: {} against {}", run.floor, run.cost);
    }
}
