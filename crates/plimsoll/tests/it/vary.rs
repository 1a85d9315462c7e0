//! `plimsoll simulate --vary`. A varied run is held against the run of a stack that was edited by hand.

use serde_json::{Value, json};

use crate::{Outcome, plimsoll};

const CLUSTER: &str = include_str!("../../../../examples/stacks/cluster.yaml");
const SPOT_CLUSTER: &str = include_str!("../../../../examples/stacks/spot-cluster.yaml");
const MANAGED: &str = include_str!("../../../../examples/terraform/main.tf");
const TWO_GROUPS: &str = r#"
variable "subnets" {}
variable "size" {}
resource "aws_ecs_cluster" "main" { name = "shop" }
resource "aws_launch_template" "hosts" {
  instance_type = "m5.large"
  user_data     = base64encode("echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config")
}
resource "aws_autoscaling_group" "a" {
  min_size            = 0
  max_size            = var.size
  vpc_zone_identifier = var.subnets
  launch_template { id = aws_launch_template.hosts.id }
}
resource "aws_autoscaling_group" "b" {
  min_size            = 1
  max_size            = 9
  vpc_zone_identifier = var.subnets
  launch_template { name = aws_launch_template.hosts.name }
}
resource "aws_ecs_capacity_provider" "p" {
  for_each = { a = aws_autoscaling_group.a.arn, b = aws_autoscaling_group.b.arn }
  name     = each.key
  auto_scaling_group_provider {
    auto_scaling_group_arn = each.value
    managed_scaling { status = "ENABLED" }
  }
}
resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = ["a", "b"]
  default_capacity_provider_strategy {
    capacity_provider = "a"
    weight            = 1
  }
  default_capacity_provider_strategy {
    capacity_provider = "b"
    weight            = 2
  }
}
"#;
const PLAIN_TEMPLATE: &str = "LaunchTemplate:
        LaunchTemplateId: !Ref Template
        Version: !GetAtt Template.LatestVersionNumber";
const WORK: &str = "
workload:
  - {service: app, task: {cpu: 512, memory: 1024}, desired: {0s: 3, 4m: 14, 10m: 5}}
  - {run: jobs.v2, task: {cpu: 256, memory: 512}, at: 12m, count: 4, lasts: 20m}
";

fn simulate(stack: &str, scenario: &str, arguments: &str) -> Outcome {
    let name = if stack.contains("resource \"") { "main.tf" } else { "stack.yaml" };
    plimsoll(&format!("simulate s.yaml {name} {arguments}"), &[(name, stack), ("s.yaml", scenario)])
}

/// All that a result says, but for what the run is called and where its notes are.
fn result(stack: &str, scenario: &str, arguments: &str) -> Value {
    let result = simulate(stack, scenario, &format!("--format json --policy ecs --duration 35m {arguments}")).json();
    let mut run = result["runs"][0].clone();
    run.as_object_mut().unwrap().retain(|key, _| key != "label" && key != "settings");
    let mut notes = Vec::from_iter(["assumptions", "warnings", "notes"].iter().flat_map(|level| {
        result[level].as_array().unwrap().iter().map(|note| note["message"].as_str().unwrap().to_owned())
    }));
    notes.sort();
    json!({"notes": notes, "run": run})
}

/// Each edit replaces text of the stack or of [`WORK`].
#[track_caller]
fn assert_as_edited(stack: &str, settings: &str, edits: &[(&str, &str)]) {
    let edit = |text: &str| edits.iter().fold(text.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
    let arguments = Vec::from_iter(settings.split(' ').map(|setting| format!("--vary {setting}"))).join(" ");
    let varied = result(stack, WORK, &arguments);
    assert_eq!(varied, result(&edit(stack), &edit(WORK), ""), "{settings}");
    assert_ne!(varied["run"], result(stack, WORK, "")["run"], "{settings} should matter");
}

fn mixed(overrides: &str, distribution: &str) -> String {
    let template = "LaunchTemplateSpecification: {LaunchTemplateId: !Ref Template}";
    format!("MixedInstancesPolicy: {{LaunchTemplate: {{{template}, Overrides: [{overrides}]}}, {distribution}}}")
}

#[test]
fn a_providers_name_reaches_its_own_settings_and_its_groups_and_templates() {
    let edits = [
        ("TargetCapacity: !Ref TargetCapacity", "TargetCapacity: 70\n          InstanceWarmupPeriod: 60"),
        ("MinSize: !Ref MinSize", "MinSize: 2"),
        ("InstanceType: !Ref InstanceType", "InstanceType: c5.xlarge"),
    ];
    assert_as_edited(
        CLUSTER,
        "hosts.target-capacity=70 hosts.warmup=1m hosts.min-size=2 hosts.instance-type=c5.xlarge",
        &edits,
    );
    let in_aws_words = "Provider.ManagedScaling.TargetCapacity=70 hosts.instance_warmup_period=60 Group.minSize=2 \
                        Template.InstanceType=c5.xlarge";
    assert_as_edited(CLUSTER, in_aws_words, &edits);
}

#[test]
fn a_distribution_or_a_list_of_types_makes_a_plain_group_a_mixed_one() {
    let spot = "InstancesDistribution: {OnDemandPercentageAboveBaseCapacity: 25}";
    assert_as_edited(CLUSTER, "hosts.on-demand-percentage=25", &[(PLAIN_TEMPLATE, &mixed("", spot))]);
    let both = mixed("{InstanceType: c5.large}, {InstanceType: m5a.large}", spot);
    let settings = "hosts.instance-type=c5.large+m5a.large hosts.on-demand-percentage=25";
    assert_as_edited(CLUSTER, settings, &[(PLAIN_TEMPLATE, &both)]);
}

#[test]
fn one_type_replaces_the_overrides_of_a_mixed_group() {
    let others = "\n            - InstanceType: m5a.large\n            - InstanceType: m6i.large";
    let edits = [(others, ""), ("- InstanceType: m5.large", "- InstanceType: r5.large")];
    assert_as_edited(SPOT_CLUSTER, "hosts.instance-type=r5.large", &edits);
}

#[test]
fn a_weighted_group_needs_the_weight_of_a_new_type() {
    let stack = CLUSTER.replace(PLAIN_TEMPLATE, &mixed("{InstanceType: m5.large, WeightedCapacity: 2}", ""));
    simulate(&stack, WORK, "--vary hosts.instance-type=m5.xlarge").fails(2, &["`m5.xlarge` has no weight"]);
    let edit = ("{InstanceType: m5.large,", "{InstanceType: m5.xlarge, WeightedCapacity: 4}, {InstanceType: m5.large,");
    assert_as_edited(&stack, "hosts.instance-type=m5.xlarge:4+m5.large", &[edit]);
}

#[test]
fn a_type_that_was_assumed_is_assumed_no_longer() {
    let open = CLUSTER.replace("{Type: String, Default: m5.large}", "{Type: String}");
    assert_as_edited(&open, "hosts.instance-type=r5.xlarge", &[("!Ref InstanceType", "r5.xlarge")]);
}

#[test]
fn the_assumed_architecture_follows_the_requirements() {
    let asked = "InstanceRequirements: {VCpuCount: {Min: 2}, MemoryMiB: {Min: 4096}, AllowedInstanceTypes: [m5.large]}";
    let stack = CLUSTER.replace("!Ref Image", "ami-0123").replace(PLAIN_TEMPLATE, &mixed(&format!("{{{asked}}}"), ""));
    assert_as_edited(&stack, "hosts.allowed-instance-types=m6g.large", &[("[m5.large]", "[m6g.large]")]);
    assert_as_edited(&stack, "hosts.instance-type=m6g.large", &[(asked, "InstanceType: m6g.large")]);
}

#[test]
fn a_group_that_shares_its_launch_template_changes_type_alone() {
    let own = r#"mixed_instances_policy {
    launch_template {
      launch_template_specification { launch_template_id = aws_launch_template.hosts.id }
      override { instance_type = "c5.xlarge" }
    }
  }"#;
    let edit = ("launch_template { id = aws_launch_template.hosts.id }", own);
    assert_as_edited(TWO_GROUPS, "a.instance-type=c5.xlarge", &[edit]);
    simulate(TWO_GROUPS, WORK, "--vary a.architecture=arm64").fails(2, &["hosts.architecture`?"]);
}

#[test]
fn assumed_zones_follow_a_type_that_few_zones_offer() {
    assert_as_edited(
        TWO_GROUPS,
        "aws_launch_template.hosts.instance-type=trn1.2xlarge",
        &[("m5.large", "trn1.2xlarge")],
    );
}

#[test]
fn a_size_that_only_a_deployment_knows_follows_the_others_or_is_given() {
    assert_as_edited(
        TWO_GROUPS,
        "aws_autoscaling_group.a.min-size=12",
        &[("min_size            = 0", "min_size = 12")],
    );
    assert_as_edited(TWO_GROUPS, "a.max-size=1", &[("= var.size", "= 1")]);
}

#[test]
fn strategies_and_placement_can_be_varied_for_a_cluster_a_service_and_a_run() {
    assert_as_edited(TWO_GROUPS, "shop.b.weight=7", &[("weight            = 2", "weight = 7")]);
    let strategy = "strategy: [{capacity_provider: a, weight: 1, base: 6}, {capacity_provider: b, weight: 3}]";
    assert_as_edited(TWO_GROUPS, "app.strategy=a:1:6+b:3", &[("service: app", &format!("service: app, {strategy}"))]);
    let packed = "placement: [{type: spread, field: 'attribute:ecs.availability-zone'}, {type: binpack, field: cpu}]";
    let edits = [("desired:", &*format!("{packed}, desired:")), ("at:", "placement: [{type: random}], at:")];
    assert_as_edited(CLUSTER, "app.placement=spread:zone+binpack:cpu jobs.v2.placement=random", &edits);
}

#[test]
fn managed_instances_have_their_own_settings() {
    let edits = [
        ("scale_in_after = 120", "scale_in_after = 600"),
        ("min = 2", "min = 4"),
        ("instance_launch_template {", "instance_launch_template {\n capacity_option_type = \"SPOT\""),
    ];
    let settings = "shop-managed.scale-in-after=10m shop-managed.VCpuCount.Min=4 shop-managed.capacity-option=spot";
    assert_as_edited(MANAGED, settings, &edits);
}

#[test]
fn every_combination_runs_for_as_long_as_the_slowest_and_is_named_in_the_log() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let vary = "--vary hosts.min-size=0,10,10 --vary hosts.warmup=0,10m";
    let result = simulate(CLUSTER, WORK, &format!("{vary} --format json --events {}", log.path().display())).json();
    let events = std::fs::read_to_string(log.path()).unwrap();
    let events = Vec::from_iter(events.lines().map(|line| line.parse::<Value>().unwrap()));
    let runs = result["runs"].as_array().unwrap();
    let wanted = [("0", "0"), ("0", "600"), ("10", "0"), ("10", "600")];
    assert_eq!(runs.len(), wanted.len());
    for (run, (size, warmup)) in runs.iter().zip(wanted) {
        assert_eq!(run["settings"], json!({"hosts.min-size": size, "hosts.warmup": warmup}));
        assert_eq!((&run["policy"], &run["duration_s"]), (&json!("ecs"), &runs[0]["duration_s"]));
        let placed = events.iter().filter(|it| it["settings"] == run["settings"] && it["kind"] == "task_placed");
        assert!(placed.count() as u64 >= run["tasks"]["started"].as_u64().unwrap());
    }
    let alone = simulate(CLUSTER, WORK, "--vary hosts.min-size=0 --vary hosts.warmup=0 --format json").json();
    assert!(alone["runs"][0]["duration_s"].as_u64() < runs[0]["duration_s"].as_u64());
}

#[test]
fn a_stack_without_tasks_gets_one_assumed_workload_whatever_its_type() {
    let files = [("stack.yaml", CLUSTER)];
    let result =
        plimsoll("simulate stack.yaml --vary hosts.instance-type=m5.4xlarge,m5.large --format json", &files).json();
    let notes = result["assumptions"].as_array().unwrap().iter().map(|note| note["message"].as_str().unwrap());
    let workloads = Vec::from_iter(notes.filter(|note| note.contains("a service is assumed")));
    // A quarter of an m5.large, so the twelve tasks fit on the two m5.4xlarge that a cold start launches.
    assert!(matches!(workloads[..], [only] if only.contains("512 CPU units and 1920 MiB")), "{workloads:?}");
    assert_eq!(result["runs"][0]["instances"].as_array().unwrap().len(), 2);
    assert_eq!(result["runs"][0]["tasks"]["never_started"], 0);
}

#[test]
fn a_wrong_name_is_unusable_and_a_wrong_value_is_refused() {
    let fails =
        |vary: &str, status, phrase| simulate(CLUSTER, WORK, &format!("--vary {vary}")).fails(status, &[phrase]);
    fails("host.warmup=1", 2, "did you mean `hosts`?");
    fails("hosts.target-capcity=1", 2, "`hosts.target-capacity`");
    fails("hosts.weight=1", 2, "`Cluster.hosts.weight`");
    fails("hosts.scale-in-after=1", 2, "has no setting");
    fails("hosts.warmup=1,", 2, "a value is missing");
    fails("hosts.warmup=1 --vary Provider.InstanceWarmupPeriod=2", 2, "set the same thing");
    fails("hosts.warmup=1,2,3,4,5,6,7,8,9 --vary hosts.min-size=1,2,3,4,5,6,7,8", 2, "72 combinations");
    fails("hosts.target-capacity=80,101", 1, "AWS takes 1 to 100");
    fails("hosts.min-size=11", 1, "Max bound, 10");
    fails("hosts.managed-scaling=disabled", 1, "protection needs managed scaling");
    fails("jobs.v2.placement=binpack:disk", 1, "binpack cannot use `disk`");
}
