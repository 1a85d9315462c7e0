//! What user data must tell the agent.

use plimsoll_check::Severity::{Note, Warning};

use super::*;

const JOIN: &str = "instances-never-join";
const WARM: &str = "warm-pool-without-check";

const SCRIPT: &str = "'echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config'";
const NO_NAME: Edit = (SCRIPT, "'yum update -y'");
const OWN_IMAGE: Edit =
    ("resolve:ssm:/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id", "ami-0a1");
const POOL: Edit = ("", "  Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Hosts}}");

#[test]
fn instances_that_join_another_cluster_are_billed_and_run_nothing() {
    let typo = ("=${Cluster}", "=shpo");
    let checked = template(&[typo]);
    let finding = checked.fires(JOIN, "UserData");
    advises(finding, Warning, "`ECS_CLUSTER=shop`");
    // One m5.large at $0.096 for 730 hours.
    assert!((finding.monthly_cost.unwrap().dollars() - 70.08).abs() < 0.005);
    let run = simulated(&[typo], "");
    assert!(run.tasks.started == 0 && run.cost.dollars() > 0.09);
}

#[test]
fn user_data_that_names_no_cluster_is_only_noted_if_the_image_might() {
    advises(template(&[NO_NAME]).fires(JOIN, "UserData"), Warning, "`ECS_CLUSTER=shop`");
    assert_eq!(template(&[NO_NAME, OWN_IMAGE]).fires(JOIN, "UserData").severity, Note);
    template(&[NO_NAME, ("ClusterName: shop", "ClusterName: default")]).is_silent(JOIN);
}

#[test]
fn a_generated_name_must_be_passed_by_reference() {
    let checked = template(&[("{ClusterName: shop}", "{}"), ("=${Cluster}", "=shop")]);
    advises(checked.fires(JOIN, "UserData"), Warning, "a reference to the name of `Cluster`");
}

#[test]
fn bottlerocket_gets_the_change_in_toml() {
    let toml = |name: &str| template(&[(SCRIPT, &format!(r#""[settings.ecs]\ncluster = '{name}'""#))]);
    advises(toml("shpo").fires(JOIN, "UserData"), Warning, "`cluster = \"shop\"` under `[settings.ecs]`");
    toml("shop").is_silent(JOIN);
}

#[test]
fn user_data_that_may_name_the_cluster_unseen_is_left_alone() {
    for script in
        ["'curl https://example.com/join | sh'", "'echo ECS_CLUSTER=$NAME'", "'echo ECS_CLUSTER=${Open}'", "'${Open}'"]
    {
        template(&[(SCRIPT, script)]).is_silent(JOIN);
    }
    template(&[("=${Cluster}", "=shop"), ("ClusterName: shop", "ClusterName: !Ref Open")]).is_silent(JOIN);
}

#[test]
fn a_group_that_is_not_for_ecs_joins_nothing_and_needs_no_check() {
    let others = "  Plain: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {InstanceType: t3.micro}}}
  Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Bastion}}
  Bastion:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {MinSize: 1, MaxSize: 2, AvailabilityZones: [us-east-1a], LaunchTemplate: {LaunchTemplateId: !Ref Plain, Version: 1}}";
    assert_eq!(template(&[("", others)]).findings, []);
}

#[test]
fn in_terraform_user_data_must_name_the_cluster() {
    let checked = module(&[("=${aws_ecs_cluster.shop.name}", "=shpo")]);
    advises(checked.fires(JOIN, "user_data"), Warning, "`ECS_CLUSTER=shop`");
}

#[test]
fn without_the_check_tasks_are_lost_on_instances_that_go_into_the_warm_pool() {
    let check = ("'echo ", "'echo ECS_WARM_POOLS_CHECK=true >> /etc/ecs/ecs.config; echo ");
    advises(template(&[POOL]).fires(WARM, "UserData"), Warning, "`ECS_WARM_POOLS_CHECK=true`");
    template(&[POOL, check]).is_silent(WARM);
    template(&[POOL, ("'echo ", "'sh /opt/setup; echo ")]).is_silent(WARM);
    assert!(simulated(&[POOL], "").tasks.interrupted > 0);
    assert_eq!(simulated(&[POOL, check], "").tasks.interrupted, 0);
}

#[test]
fn in_terraform_a_warm_pool_needs_the_check() {
    let pool = (HCL_GROUP, "max_size = 10\nwarm_pool { min_size = 1 }");
    module(&[pool]).fires(WARM, "user_data");
    module(&[pool, ("\"echo ", "\"echo ECS_WARM_POOLS_CHECK=true >> /etc/ecs/ecs.config; echo ")]).is_silent(WARM);
}

#[test]
fn groups_that_share_a_launch_template_get_one_finding_with_the_cost_of_all() {
    let second = "  More:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {MinSize: 2, MaxSize: 2, AvailabilityZones: [us-east-1a], LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: 1}}";
    let cost = template(&[NO_NAME, ("", second)]).fires(JOIN, "UserData").monthly_cost.unwrap();
    assert!((cost.dollars() - 3.0 * 70.08).abs() < 0.005);
}
