use std::fs;
use std::path::PathBuf;

use plimsoll_input::{Overrides, load};
use plimsoll_model::scenario::{Change, Scenario, ServiceChange};
use plimsoll_model::{Errors, Level, Rate, Resources, Seconds, Time};

const STACK: &str = r"
Parameters:
  Size: {Type: String, Default: m5.large}
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: main, CapacityProviders: [!Ref Provider]}}
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {InstanceType: !Ref Size, UserData: {'Fn::Base64': 'echo ECS_CLUSTER=main >> /etc/ecs/ecs.config'}}
  Workers:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      {MinSize: 0, MaxSize: 9, AvailabilityZones: [us-east-1a], LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: '1'}}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties: {Name: hosts, AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Workers}}
  Definition:
    Type: AWS::ECS::TaskDefinition
    Properties: {Family: api, ContainerDefinitions: [{Name: api, Cpu: 128, Memory: 300}]}
  ApiService:
    Type: AWS::ECS::Service
    Properties: {ServiceName: api, Cluster: !Ref Cluster, TaskDefinition: !Ref Definition, DesiredCount: 3}
";

const SPOT: &str = r#"{"SpotPriceHistory": [
{"AvailabilityZone": "us-east-1a", "InstanceType": "m5.large", "ProductDescription": "Linux/UNIX", "SpotPrice": "0.05", "Timestamp": "2026-03-02T01:00:00+00:00"},
{"AvailabilityZone": "us-east-1a", "InstanceType": "m5.large", "ProductDescription": "Windows", "SpotPrice": "0.9", "Timestamp": "2026-03-02T00:30:00+00:00"},
{"AvailabilityZone": "us-east-1a", "InstanceType": "m5.large", "ProductDescription": "Linux/UNIX", "SpotPrice": "0.03", "Timestamp": "2026-03-01T20:00:00.000Z"},
{"AvailabilityZone": "us-east-1a", "InstanceType": "m5.large", "ProductDescription": "Linux/UNIX", "SpotPrice": "0.04", "Timestamp": "2026-03-01T09:00:00+00:00"}]}"#;

/// Loads `text` below a first line that names the stack.
fn load_with(text: &str, overrides: impl FnOnce(PathBuf) -> Overrides) -> Result<Scenario, Errors> {
    let folder = tempfile::tempdir().unwrap();
    let scenario = format!("stack: stack.yaml\n{text}");
    let trace = |rows: usize| format!("arrival_s,duration_s,cpu,memory_mib\n{}", "0,60,256,512\n".repeat(rows));
    let files = [
        ("s.yaml", &*scenario),
        ("stack.yaml", STACK),
        ("spot.json", SPOT),
        ("one.csv", &trace(1)),
        ("two.csv", &trace(2)),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    load(&[folder.path().join("stack.yaml"), folder.path().join("s.yaml")], &overrides(folder.path().to_owned()))
}

fn scenario(text: &str) -> Scenario {
    load_with(text, |_| Overrides::default()).unwrap()
}

#[test]
fn a_service_with_a_task_joins_the_stack_on_its_only_provider() {
    let scenario = scenario(
        "workload:\n- {service: web, task: {cpu: 0.5 vCPU, memory: 1 GB}, desired: {1h: 2, 0s: 4, 10m: 12}, deploy: 30m}",
    );
    let (service, definition) = (&scenario.stack.services[1], &scenario.stack.task_definitions[1]);
    assert_eq!((service.desired_count, definition.shape().size), (Some(4), Resources::new(512, 1024)));
    assert_eq!(service.capacity_provider_strategy[0].capacity_provider.as_str(), "hosts");
    let steps: Vec<_> = scenario.steps.iter().map(|step| (step.at.0, step.change.clone())).collect();
    let web = |change| Change::Service("main".into(), "web".into(), change);
    let expected =
        [(600, ServiceChange::Desired(12)), (1800, ServiceChange::Deploy), (3600, ServiceChange::Desired(2))];
    assert_eq!(steps, expected.map(|(at, change)| (at, web(change))));
}

#[test]
fn entries_without_a_task_use_what_the_stack_declares() {
    let scenario =
        scenario("workload:\n- {service: ApiService, desired: 7}\n- {run: api, at: [1m, 2m], count: 3, lasts: 5m}");
    assert_eq!((scenario.stack.services.len(), scenario.stack.services[0].desired_count), (1, Some(7)));
    let tasks = &scenario.batches[0].tasks;
    assert_eq!((tasks.tasks().len(), tasks.sizes()), (6, &[Resources::new(128, 300)][..]));
}

#[test]
fn flags_count_for_more_than_the_scenario() {
    let text =
        "duration: 2h\nseed: 1\nparameters: {Size: c5.large}\nworkload: [{trace: one.csv, placement: {type: random}}]";
    let scenario = load_with(text, |folder| Overrides {
        parameters: [("Size".to_owned(), "r5.large".to_owned())].into(),
        seed: Some(2),
        duration: Some(Seconds(90)),
        trace: Some(folder.join("two.csv")),
        ..Overrides::default()
    });
    let Scenario { stack, seed, duration, batches, .. } = scenario.unwrap();
    assert_eq!((seed, duration), (2, Some(Seconds(90))));
    assert_eq!(stack.launch_templates[0].instance_type, Some("r5.large".into()));
    assert_eq!((batches.len(), batches[0].tasks.tasks().len(), batches[0].placement_strategy.len()), (1, 2, 1));
}

#[test]
fn a_spot_history_opens_with_the_last_linux_price_before_the_start() {
    let scenario = scenario("start: 2026-03-02\npricing: {spot_history: spot.json}");
    let prices: Vec<_> = scenario.spot_prices.iter().map(|&(_, _, time, rate)| (time, rate)).collect();
    assert_eq!(prices, [(Time(0), Rate::from_dollars(0.03)), (Time(3600), Rate::from_dollars(0.05))]);
}

#[test]
fn a_mistake_is_named_with_its_line_and_a_fix() {
    let cases = [
        ("durration: 2h", 2, "did you mean `duration`?"),
        ("duration: 0s", 2, "give 1s to 3650d"),
        ("start: tomorrow", 2, "write it as `2026-03-02`"),
        ("assumptions:\n  ecs: {task_strat: 1s}", 3, "did you mean `task_start`?"),
        ("workload:\n- servise: api", 3, "did you mean `service`?"),
        ("workload:\n- service: api\n  desird: 2", 4, "did you mean `desired`?"),
        ("workload:\n- service: apl", 3, "did you mean `api`?"),
        ("workload:\n- service: api\n  desired: {1m: 2, 60s: 3}", 4, "correct the value"),
        ("workload:\n- service: api\n  task: {cpu: 1, memory: 9}", 3, "give this one another name"),
        ("workload:\n- service: api\n  strategy:\n  - {capacity_provider: host}", 5, "did you mean `hosts`?"),
        ("workload:\n- service: api\n  cluster: mian", 4, "did you mean `main`?"),
        ("workload:\n- service: api\n  daemon: true\n  desired: 2", 5, "remove `desired`"),
        ("workload:\n- group: Wrokers", 3, "did you mean `Workers`?"),
        ("workload:\n- {run: job, task: {cpu: 1, memory: 9}}", 3, "add `lasts`"),
        ("workload:\n- trace: three.csv", 3, "give the path from the scenario's own folder"),
    ];
    for (text, line, help) in cases {
        let errors = load_with(text, |_| Overrides::default()).unwrap_err().0;
        let [error] = &errors[..] else { panic!("{text}: {errors:?}") };
        assert_eq!((error.level, error.position.as_ref().map(|at| at.line)), (Level::Unusable, Some(line)), "{error}");
        assert!(error.help.as_ref().is_some_and(|given| given.contains(help)), "{error:?}");
    }
}
