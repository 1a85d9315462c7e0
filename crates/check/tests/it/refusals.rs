//! What AWS refuses. Each fault is a small change to a sound stack, which is its near miss.

use plimsoll_check::Severity;

use crate::support::{Checked, checked, cloudformation, terraform};

const TEMPLATE: &str = "
Parameters: {Open: {Type: String}}
Resources:
  Template: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-1}}}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 1
      MaxSize: 4
      AvailabilityZones: [us-east-1a]
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification: {LaunchTemplateId: !Ref Template, Version: 1}
          Overrides: [{InstanceRequirements: {VCpuCount: {Min: 2, Max: 2}, MemoryMiB: {Min: 4096}}}]
        InstancesDistribution: {SpotAllocationStrategy: lowest-price, SpotInstancePools: 3, OnDemandPercentageAboveBaseCapacity: 100}
  Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Group}}
  Provider: {Type: AWS::ECS::CapacityProvider, Properties: {Name: my-ecs, AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Group}}}
  Second: {Type: AWS::ECS::CapacityProvider, Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: other}}}
  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      CapacityProviders: [!Ref Provider, !Ref Second, FARGATE]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 1}]
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: web
      CapacityProviderStrategy: [{CapacityProvider: !Ref Provider, Weight: 2}, {CapacityProvider: !Ref Second, Base: 1}]
  Agent: {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Cluster, TaskDefinition: agent, SchedulingStrategy: DAEMON, LaunchType: EC2}}
";

const MODULE: &str = r#"
resource "aws_launch_template" "hosts" {
  image_id = "ami-1"
}
resource "aws_autoscaling_group" "hosts" {
  min_size = 1
  max_size = 4
  availability_zones = ["us-east-1a"]
  warm_pool { min_size = 1 }
  mixed_instances_policy {
    launch_template {
      launch_template_specification { launch_template_id = aws_launch_template.hosts.id }
      override {
        instance_requirements {
          vcpu_count { min = 2 }
          memory_mib { min = 4096 }
        }
      }
    }
    instances_distribution {
      spot_allocation_strategy = "lowest-price"
      spot_instance_pools = 3
      on_demand_percentage_above_base_capacity = 100
    }
  }
}
resource "aws_ecs_capacity_provider" "first" {
  name = "my-ecs"
  auto_scaling_group_provider { auto_scaling_group_arn = aws_autoscaling_group.hosts.arn }
}
resource "aws_ecs_capacity_provider" "second" {
  name = "second"
  auto_scaling_group_provider { auto_scaling_group_arn = "other" }
}
resource "aws_ecs_cluster" "main" { name = "main" }
resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name = "main"
  capacity_providers = [aws_ecs_capacity_provider.first.name, "second", "FARGATE"]
  default_capacity_provider_strategy {
    capacity_provider = "second"
    weight = 1
  }
}
resource "aws_ecs_service" "web" {
  name = "web"
  cluster = "main"
  task_definition = "web"
  capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.first.name
    weight = 2
  }
  capacity_provider_strategy { capacity_provider = "second" }
}
resource "aws_ecs_service" "agent" {
  name = "agent"
  cluster = "main"
  task_definition = "agent"
  scheduling_strategy = "DAEMON"
  launch_type = "EC2"
}
"#;

/// A rule, and the text to replace and its replacement in the template and in the module.
type Fault = (&'static str, [&'static str; 2], [&'static str; 2]);

const FAULTS: [Fault; 10] = [
    ("daemon-with-strategy", [", LaunchType: EC2", ""], ["launch_type = \"EC2\"", ""]),
    ("group-shared-by-providers", ["Arn: other", "Arn: !Ref Group"], ["\"other\"", "aws_autoscaling_group.hosts.arn"]),
    ("invalid-strategy", ["Weight: 2", "Weight: 0"], ["weight = 2", "weight = 0"]),
    (
        "launch-type-with-strategy",
        ["Definition: web", "Definition: web\n      LaunchType: EC2"],
        ["definition = \"web\"", "definition = \"web\"\n  launch_type = \"EC2\""],
    ),
    ("mixed-provider-kinds", ["!Ref Second, Base", "FARGATE, Base"], ["\"second\" }", "\"FARGATE\" }"]),
    ("no-matching-instance-type", ["Min: 4096", "Min: 99999999"], ["4096", "99999999"]),
    ("reserved-provider-name", ["my-ecs", "ECS-mine"], ["my-ecs", "ECS-mine"]),
    ("spot-pools-need-lowest-price", ["lowest-price", "capacity-optimized"], ["lowest-price", "capacity-optimized"]),
    (
        "spot-template-in-mixed-group",
        ["ami-1", "ami-1, InstanceMarketOptions: {MarketType: spot}"],
        ["\"ami-1\"", "\"ami-1\"\n  instance_market_options { market_type = \"spot\" }"],
    ),
    ("warm-pool-with-spot", ["Capacity: 100", "Capacity: 99"], ["capacity = 100", "capacity = 99"]),
];

fn errors(checked: &Checked) -> Vec<&str> {
    let errors = checked.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut rules: Vec<_> = errors.map(|finding| finding.rule).collect();
    rules.sort_unstable();
    rules
}

fn with(faults: &[Fault]) -> [Checked; 2] {
    let template = faults.iter().fold(TEMPLATE.to_owned(), |text, (_, [old, new], _)| text.replace(old, new));
    let module = faults.iter().fold(MODULE.to_owned(), |text, (_, _, [old, new])| text.replace(old, new));
    [cloudformation(&template), terraform(&module)]
}

#[test]
fn the_near_misses_give_no_error() {
    with(&[]).iter().for_each(|checked| assert!(errors(checked).is_empty(), "{:#?}", checked.findings));
}

#[test]
fn each_fault_gives_one_error() {
    for fault in FAULTS {
        with(&[fault]).iter().for_each(|checked| assert_eq!(errors(checked), [fault.0], "{:#?}", checked.findings));
    }
}

#[test]
fn all_faults_are_found_in_one_pass() {
    for checked in with(&FAULTS) {
        assert_eq!(errors(&checked), FAULTS.map(|(rule, ..)| rule), "{:#?}", checked.findings);
    }
}

#[test]
fn a_name_that_is_made_from_a_reserved_stack_name_is_refused() {
    let named = |name: &str| checked("stack.yaml", TEMPLATE, &[("AWS::StackName".into(), name.into())].into());
    named("ecs-prod").fires("reserved-provider-name", "Second:");
    named("prod-ecs").is_silent("reserved-provider-name");
}

#[test]
fn a_value_that_the_stack_leaves_open_gives_no_error() {
    for (old, new) in [("Weight: 2", "Weight: !Ref Open"), ("LaunchType: EC2", "LaunchType: !Ref Open")] {
        let checked = cloudformation(&TEMPLATE.replace(old, new));
        assert!(errors(&checked).is_empty(), "{:#?}", checked.findings);
    }
}
