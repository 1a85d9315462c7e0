//! What keeps managed scaling from doing its job.

use plimsoll_check::Severity::{Note, Warning};

use super::*;

const FLAG: &str = "protection-without-group-flag";
const BYPASS: &str = "launch-type-bypasses-scaling";
const TAG: &str = "missing-managed-tag";
const PINNED: &str = "desired-capacity-pinned";
const OMITS: &str = "service-omits-default-strategy";

const EC2: Edit = (STRATEGY, "LaunchType: EC2");
const DESIRED: Edit = ("MaxSize: 10", "MaxSize: 10\n      DesiredCapacity: 1");
const POLICY: Edit = (
    "",
    "  Cpu:
    Type: AWS::AutoScaling::ScalingPolicy
    Properties:
      AutoScalingGroupName: !Ref Hosts
      PolicyType: TargetTrackingScaling
      TargetTrackingConfiguration:
        TargetValue: 50
        PredefinedMetricSpecification: {PredefinedMetricType: ASGAverageCPUUtilization}",
);

#[test]
fn protection_needs_the_groups_flag() {
    advises(template(&[PROTECTION]).fires(FLAG, "FromScaleIn"), Warning, "`NewInstancesProtectedFromScaleIn: true`");
    template(&[PROTECTION, GROUP_FLAG]).is_silent(FLAG);
    template(&[PROTECTION, ("FromScaleIn: false", "FromScaleIn: !Ref Open")]).is_silent(FLAG);
}

#[test]
fn in_terraform_protection_needs_the_groups_flag() {
    let checked = module(&[("protect_from_scale_in = true", "")]);
    advises(checked.fires(FLAG, "aws_autoscaling_group"), Warning, "`protect_from_scale_in = true`");
}

#[test]
fn a_service_with_the_ec2_launch_type_gets_only_the_instance_that_is_there() {
    advises(template(&[EC2]).fires(BYPASS, "LaunchType"), Warning, "`CapacityProviderStrategy` that names `Provider`");
    assert_eq!((running_at_end(&[EC2], ""), running_at_end(&[], "")), (2, 6));
}

#[test]
fn so_does_one_without_a_strategy_in_a_cluster_without_a_default() {
    let (bare, default) = ((STRATEGY, ""), ("CapacityProviderStrategy: []", STRATEGY));
    template(&[bare]).fires(BYPASS, "Web:");
    template(&[bare, default]).is_silent(BYPASS);
    assert_eq!((running_at_end(&[bare], ""), running_at_end(&[bare, default], "")), (2, 6));
}

#[test]
fn the_ec2_launch_type_is_fine_for_a_daemon_and_where_managed_scaling_is_not_relied_on() {
    template(&[EC2, ("DesiredCount: 6", "SchedulingStrategy: DAEMON")]).is_silent(BYPASS);
    template(&[EC2, UNSCALED]).is_silent(BYPASS);
    template(&[EC2, ("MinSize: 1", "MinSize: 10")]).is_silent(BYPASS);
    assert_eq!(template(&[EC2, POLICY]).fires(BYPASS, "LaunchType").severity, Note);
}

#[test]
fn in_terraform_the_ec2_launch_type_is_one_finding() {
    let checked = module(&[(HCL_STRATEGY, "launch_type = \"EC2\"")]);
    advises(checked.fires(BYPASS, "launch_type"), Warning, "`weight = 1`");
    checked.is_silent(OMITS);
}

#[test]
fn in_terraform_a_scaled_group_must_declare_or_ignore_the_managed_tag() {
    let other = ("AmazonECSManaged", "Name");
    advises(module(&[other]).fires(TAG, "aws_autoscaling_group"), Warning, "`key = \"AmazonECSManaged\"`");
    module(&[other, (HCL_GROUP, "max_size = 10\nlifecycle { ignore_changes = [tag] }")]).is_silent(TAG);
    module(&[("\"AmazonECSManaged\"", "var.key"), ("", "variable \"key\" {}")]).is_silent(TAG);
}

#[test]
fn a_desired_capacity_in_the_stack_takes_instances_from_running_tasks() {
    advises(template(&[DESIRED]).fires(PINNED, "DesiredCapacity"), Warning, "remove `DesiredCapacity`");
    // An update sends the group's sizes as the stack has them.
    let moved = |sizes: &str| {
        let tasks = simulated(&[], &format!("workload: [{{group: Hosts, {sizes}}}]")).tasks;
        tasks.moved + tasks.interrupted
    };
    assert!(moved("max_size: {30m: 10}, desired: {30m: 1}") >= 4);
    assert_eq!(moved("max_size: {30m: 10}"), 0);
}

#[test]
fn a_desired_capacity_is_fine_where_managed_scaling_sets_none() {
    template(&[DESIRED, UNSCALED]).is_silent(PINNED);
    template(&[DESIRED, ("MaxSize: 10", "MaxSize: 1")]).is_silent(PINNED);
}

#[test]
fn a_policy_of_the_groups_own_buys_instances_that_no_task_needs() {
    template(&[POLICY]).fires(PINNED, "Cpu:");
    template(&[POLICY, UNSCALED]).is_silent(PINNED);
    let at_end = |edits| {
        let run = simulated(edits, "workload: [{group: Hosts, load: {0s: {vcpus: 5}}}]");
        run.instances.iter().filter(|instance| instance.terminated.is_none()).count()
    };
    // 5 busy vCPUs are half of 5 instances.
    assert!(at_end(&[POLICY]) >= 5 && at_end(&[]) == 3);
}

#[test]
fn a_schedule_should_set_the_minimum() {
    let schedule = |size: &str| {
        let action = format!(
            "  Morning:
    Type: AWS::AutoScaling::ScheduledAction
    Properties: {{AutoScalingGroupName: !Ref Hosts, Recurrence: 0 8 * * *, {size}: 5}}"
        );
        template(&[("", &action)])
    };
    advises(schedule("DesiredCapacity").fires(PINNED, "Recurrence"), Note, "`MinSize`");
    schedule("MinSize").is_silent(PINNED);
}

#[test]
fn in_terraform_a_desired_capacity_must_be_ignored() {
    advises(module_with("desired_capacity = 2").fires(PINNED, "desired_capacity"), Warning, "ignore_changes");
    module_with("desired_capacity = 2\nlifecycle { ignore_changes = [desired_capacity] }").is_silent(PINNED);
    module_with("desired_capacity = 2\nlifecycle { ignore_changes = all }").is_silent(PINNED);
}

#[test]
fn in_terraform_a_service_must_repeat_or_ignore_the_default_strategy() {
    let advice = "block for `aws_ecs_capacity_provider.hosts` with `weight = 1`";
    advises(module(&[(HCL_STRATEGY, "")]).fires(OMITS, "aws_ecs_service"), Warning, advice);
    module(&[(HCL_STRATEGY, "lifecycle { ignore_changes = [capacity_provider_strategy] }")]).is_silent(OMITS);
}

#[test]
fn cloudformation_may_rely_on_the_default_strategy() {
    template(&[(STRATEGY, ""), ("CapacityProviderStrategy: []", STRATEGY)]).is_silent(OMITS);
}

#[test]
fn a_plan_or_a_state_does_not_show_what_terraform_ignores() {
    let Some(folder) = plimsoll_testkit::shared("inputs/terraform") else { return };
    for file in ["plan.json", "state.json"] {
        let text = fs::read_to_string(folder.join(file)).unwrap();
        let check = |text: &str| crate::support::checked(file, text, &Default::default());
        for rule in [TAG, PINNED, OMITS, BYPASS, FLAG] {
            check(&text).is_silent(rule);
        }
        assert_eq!(check(&text.replace("AmazonECSManaged", "Team")).fires(TAG, "").severity, Note, "{file}");
    }
}

#[test]
fn an_association_that_cannot_be_evaluated_is_not_taken_for_missing() {
    const NAME: &str = "cluster_name       = aws_ecs_cluster.shop.name";
    let counted = |count: &str| {
        module(&[(NAME, &format!("{NAME}\ncount = {count}")), ("", "variable \"copies\" { type = number }")])
    };
    counted("0").fires("invalid-strategy", "hosts");
    counted("var.copies").is_silent("invalid-strategy");
}
