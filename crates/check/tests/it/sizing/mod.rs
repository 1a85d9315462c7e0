//! The rules about size and cost, on one stack that is written as CloudFormation and as Terraform.
//!
//! An m5.large registers 2048 CPU units and 7680 MiB, and costs $0.096 an hour: $70.08 a month.

mod density;
mod fit;
mod real;
mod scaling;

use std::fs;

use plimsoll_check::Finding;
use plimsoll_input::Overrides;
use plimsoll_sim::{Policy, Run};

use crate::support::{cloudformation, terraform};

const X86_IMAGE: &str = "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id";
const ARM_IMAGE: &str = "/aws/service/ecs/optimized-ami/amazon-linux-2023/arm64/recommended/image_id";

#[derive(Clone, Copy)]
struct Shop {
    image: &'static str,
    types: &'static [&'static str],
    weight: u32,
    reserved_memory: u32,
    sizes: (u32, u32),
    target: u32,
    cpu: u32,
    memory: u32,
    mode: &'static str,
    architecture: &'static str,
    desired: u32,
    /// The type and the field of its placement strategy.
    placement: (&'static str, &'static str),
    percents: (u32, u32),
}

/// No rule about size or cost has anything to say of this.
const SOUND: Shop = Shop {
    image: X86_IMAGE,
    types: &["m5.large"],
    weight: 1,
    reserved_memory: 0,
    sizes: (1, 20),
    target: 100,
    cpu: 512,
    memory: 1000,
    mode: "bridge",
    architecture: "X86_64",
    desired: 12,
    placement: ("binpack", "memory"),
    percents: (100, 200),
};

impl Shop {
    fn yaml(self) -> String {
        let Self { image, weight, reserved_memory, target, cpu, memory, mode, architecture, desired, .. } = self;
        let Self { sizes: (min, max), placement: (kind, field), percents: (healthy, most), .. } = self;
        let entry = |name| format!("\n          - {{InstanceType: {name}, WeightedCapacity: {weight}}}");
        let overrides = String::from_iter(self.types.iter().map(entry));
        format!(
            "
Parameters: {{Open: {{Type: String}}}}
Resources:
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: 'resolve:ssm:{image}'
        UserData:
          Fn::Base64: |
            echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config
            echo ECS_RESERVED_MEMORY={reserved_memory} >> /etc/ecs/ecs.config
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: {min}
      MaxSize: {max}
      AvailabilityZones: [us-east-1a]
      NewInstancesProtectedFromScaleIn: true
      MixedInstancesPolicy:
        LaunchTemplate:
          LaunchTemplateSpecification: {{LaunchTemplateId: !Ref Template, Version: 1}}
          Overrides:{overrides}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: hosts
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Hosts
        ManagedTerminationProtection: ENABLED
        ManagedScaling:
          Status: ENABLED
          TargetCapacity: {target}
  Cluster: {{Type: AWS::ECS::Cluster, Properties: {{ClusterName: shop, CapacityProviders: [!Ref Provider]}}}}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Cpu: {cpu}
      Memory: {memory}
      NetworkMode: {mode}
      RuntimePlatform: {{CpuArchitecture: {architecture}}}
      ContainerDefinitions: [{{Name: web}}]
  Web:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      DesiredCount: {desired}
      CapacityProviderStrategy: [{{CapacityProvider: !Ref Provider, Weight: 1}}]
      PlacementStrategies: [{{Type: {kind}, Field: {field}}}]
      DeploymentConfiguration: {{MinimumHealthyPercent: {healthy}, MaximumPercent: {most}}}
"
        )
    }

    fn hcl(self) -> String {
        let Self { image, weight, reserved_memory, target, cpu, memory, mode, architecture, desired, .. } = self;
        let Self { sizes: (min, max), placement: (kind, field), percents: (healthy, most), .. } = self;
        let entry = |name| format!("override {{\ninstance_type = \"{name}\"\nweighted_capacity = {weight}\n}}\n");
        let overrides = String::from_iter(self.types.iter().map(entry));
        format!(
            r#"
resource "aws_launch_template" "hosts" {{
  image_id  = "resolve:ssm:{image}"
  user_data = base64encode("echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config\necho ECS_RESERVED_MEMORY={reserved_memory} >> /etc/ecs/ecs.config")
}}
resource "aws_autoscaling_group" "hosts" {{
  min_size              = {min}
  max_size              = {max}
  availability_zones    = ["us-east-1a"]
  protect_from_scale_in = true
  mixed_instances_policy {{
    launch_template {{
      launch_template_specification {{ launch_template_id = aws_launch_template.hosts.id }}
      {overrides}
    }}
  }}
}}
resource "aws_ecs_capacity_provider" "hosts" {{
  name = "hosts"
  auto_scaling_group_provider {{
    auto_scaling_group_arn = aws_autoscaling_group.hosts.arn
    managed_scaling {{
      status          = "ENABLED"
      target_capacity = {target}
    }}
  }}
}}
resource "aws_ecs_cluster" "shop" {{ name = "shop" }}
resource "aws_ecs_cluster_capacity_providers" "shop" {{
  cluster_name       = aws_ecs_cluster.shop.name
  capacity_providers = [aws_ecs_capacity_provider.hosts.name]
}}
resource "aws_ecs_task_definition" "web" {{
  family = "web"
  cpu = {cpu}
  memory = {memory}
  network_mode = "{mode}"
  runtime_platform {{ cpu_architecture = "{architecture}" }}
  container_definitions = jsonencode([{{ name = "web" }}])
}}
resource "aws_ecs_service" "web" {{
  name            = "web"
  cluster         = aws_ecs_cluster.shop.id
  task_definition = aws_ecs_task_definition.web.arn
  desired_count   = {desired}
  deployment_minimum_healthy_percent = {healthy}
  deployment_maximum_percent         = {most}
  capacity_provider_strategy {{
    capacity_provider = aws_ecs_capacity_provider.hosts.name
    weight            = 1
  }}
  ordered_placement_strategy {{
    type  = "{kind}"
    field = "{field}"
  }}
}}
"#
        )
    }

    /// The rule's one finding in the template, once both forms have it. For each form, `lines` has words of the line
    /// that it points at, and `changes` words of its help.
    #[track_caller]
    fn fires(self, rule: &str, lines: [&str; 2], changes: [&str; 2]) -> Finding {
        let (template, module) = (cloudformation(&self.yaml()), terraform(&self.hcl()));
        let found = [template.fires(rule, lines[0]), module.fires(rule, lines[1])];
        for (finding, change) in found.iter().zip(changes) {
            assert!(finding.help.contains(change), "{finding:#?}");
        }
        assert_eq!((found[0].severity, found[0].monthly_cost), (found[1].severity, found[1].monthly_cost));
        found[0].clone()
    }

    #[track_caller]
    fn is_silent(self, rule: &str) {
        cloudformation(&self.yaml()).is_silent(rule);
        terraform(&self.hcl()).is_silent(rule);
    }

    /// Its template, with `from` replaced.
    #[track_caller]
    fn edited(self, from: &str, to: &str) -> String {
        assert!(self.yaml().contains(from), "{from}");
        self.yaml().replace(from, to)
    }

    fn run(self, scenario: &str) -> Run {
        simulate(&self.yaml(), scenario)
    }

    /// How many tasks run after three hours.
    fn running(self) -> u32 {
        self.run("duration: 3h").services[0].running_at_end
    }
}

fn simulate(template: &str, scenario: &str) -> Run {
    simulate_file("stack.yaml", template, scenario)
}

fn simulate_file(name: &str, text: &str, scenario: &str) -> Run {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("scenario.yaml");
    fs::write(folder.path().join(name), text).expect("a file");
    fs::write(&path, format!("stack: {name}\n{scenario}")).expect("a file");
    let scenario = plimsoll_input::load(&[path], &Overrides::default()).unwrap_or_else(|errors| panic!("{errors}"));
    plimsoll_sim::simulate(&scenario, Policy::Ecs, &mut ()).unwrap_or_else(|errors| panic!("{errors}"))
}

fn instances_left(run: &Run) -> usize {
    run.instances.iter().filter(|instance| instance.terminated.is_none()).count()
}

/// Asserts that a finding's monthly cost is `dollars`, and is what `before` spends more than `after` once at rest.
#[track_caller]
fn assert_saves(finding: &Finding, dollars: &str, before: &Run, after: &Run) {
    let simulated = (before.rate_at_end - after.rate_at_end).over(plimsoll_model::Seconds::MONTH);
    assert_eq!((finding.monthly_cost, simulated.to_string().as_str()), (Some(simulated), dollars));
}

#[track_caller]
fn assert_says(finding: &Finding, words: &str) {
    assert!(finding.message.contains(words), "{finding:#?}");
}

/// The stack on Managed Instances, whose types have 2 vCPUs and 8 GiB.
fn managed(shop: Shop) -> String {
    let template = Shop { mode: "awsvpc", ..shop }.yaml().replace(", CapacityProviders: [!Ref Provider]", "");
    let rest = template.lines().skip_while(|line| !line.starts_with("  Cluster:"));
    let rest = Vec::from_iter(rest.filter(|line| !line.contains("PlacementStrategies"))).join("\n");
    format!(
        "
Resources:
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: hosts
      ClusterName: !Ref Cluster
      ManagedInstancesProvider:
        InfrastructureRoleArn: arn:aws:iam::123456789012:role/ecs
        InstanceLaunchTemplate:
          Ec2InstanceProfileArn: arn:aws:iam::123456789012:instance-profile/ecs
          NetworkConfiguration: {{Subnets: [subnet-01234567], SecurityGroups: [sg-01234567]}}
          InstanceRequirements:
            VCpuCount: {{Min: 2, Max: 2}}
            MemoryMiB: {{Min: 8192, Max: 8192}}
            AllowedInstanceTypes: ['m5.*']
{}",
        rest.replace("      NetworkMode:", "      RequiresCompatibilities: [MANAGED_INSTANCES]\n      NetworkMode:")
    )
}

/// To be added to a template: a daemon of 700 MiB that holds port 8125.
const DAEMON: &str = "
  Agent:
    Type: AWS::ECS::TaskDefinition
    Properties: {ContainerDefinitions: [{Name: agent, Memory: 700, PortMappings: [{ContainerPort: 8125, HostPort: 8125}]}]}
  Agents:
    Type: AWS::ECS::Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Agent, SchedulingStrategy: DAEMON, LaunchType: EC2}
";
