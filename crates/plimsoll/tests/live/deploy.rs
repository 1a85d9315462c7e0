//! The CloudFormation template in deploy/.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;

use crate::harness::{CLUSTER, ENVIRONMENT, Fleet, Outcome, World, installed};

const TEMPLATE: &str = include_str!("../../../../deploy/plimsoll.yaml");

/// The lines of one resource.
fn resource(name: &str) -> impl Iterator<Item = &'static str> {
    let (_, rest) = TEMPLATE.split_once(&format!("\n  {name}:\n")).unwrap();
    rest.lines().take_while(|line| line.starts_with("    ")).map(str::trim)
}

/// The actions in the policies of a role, which are the entries such as `- ecs:ListTasks`.
fn allowed(role: &str) -> BTreeSet<String> {
    let policies =
        resource(role).find_map(|line| line.strip_prefix("ManagedPolicyArns: [")?.strip_suffix(']')).unwrap();
    let lines = policies.split(", ").flat_map(|policy| resource(policy.trim_start_matches("!Ref ")));
    let entries = lines.filter_map(|line| line.strip_prefix("- "));
    entries.filter(|entry| entry.contains(':') && !entry.contains(' ')).map(str::to_owned).collect()
}

/// What a controller calls while a service grows and shrinks, and as it stops.
fn calls_of(world: &World, arguments: &str) -> BTreeSet<String> {
    world.cluster(Fleet { types: &["m5.xlarge", "m5.large"], ..Fleet::default() });
    let controller = world.spawn(arguments);
    world.service("web", 512, 1024, 2);
    world.pass(330);
    world.scale("web", 0);
    world.pass(420);
    world.stop(controller).text();
    world.calls().into_iter().map(|call| call.action.replace("monitoring:", "cloudwatch:")).collect()
}

#[track_caller]
fn assert_within(calls: &BTreeSet<String>, role: &str) {
    assert!(calls.contains("ecs:GetTaskProtection"), "the run was too idle to show much: {calls:?}");
    assert_eq!(calls - &allowed(role), BTreeSet::new(), "{role} lacks these");
}

#[test]
fn cfn_lint_passes_the_template() {
    let Some(program) = installed("cfn-lint") else { return };
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/plimsoll.yaml");
    assert_eq!(Outcome::of(Command::new(program).arg(path).env_clear().envs(ENVIRONMENT)).text(), "");
}

#[test]
fn observe_calls_only_what_its_role_allows_and_that_role_only_reads() {
    let world = World::start("");
    assert_within(&calls_of(&world, &format!("run --cluster {CLUSTER}")), "ObserveRole");
    let is_read = |action: &String| [":Describe", ":Get", ":List"].iter().any(|verb| action.contains(verb));
    assert!(allowed("ObserveRole").iter().all(is_read));
}

#[test]
fn assist_calls_only_what_its_role_allows_and_needs_every_write_in_it() {
    let Some(world) = World::with_table("") else { return };
    let calls = calls_of(&world, &world.controller("assist"));
    assert_within(&calls, "AssistRole");
    assert_eq!(&(&allowed("AssistRole") - &allowed("ObserveRole")) - &calls, BTreeSet::new());
}

#[test]
fn own_calls_only_what_its_role_allows_and_needs_every_write_in_it() {
    let Some(world) = World::with_table("") else { return };
    let calls = calls_of(&world, &world.controller("own"));
    assert_within(&calls, "OwnRole");
    // AWS checks these on the caller's behalf.
    let implied = ["ec2:CreateFleet", "ec2:CreateTags", "ec2:RunInstances", "iam:PassRole", "ssm:GetParameters"];
    assert_eq!(json!(&(&allowed("OwnRole") - &allowed("ObserveRole")) - &calls), json!(implied));
}

/// From AWS's service authorization reference: actions, a part of the ARN that each is authorised on, and the condition
/// keys that a policy here may use with it. Any other action is a read that takes no resource and no key.
const REFERENCE: [(&str, &str, &str); 12] = [
    ("ecs:DescribeClusters ecs:ListContainerInstances", ":cluster/${Cluster}", ""),
    ("ecs:DescribeContainerInstances ecs:UpdateContainerInstancesState", ":container-instance/", "ecs:cluster"),
    ("ecs:DescribeServices", ":service/", "ecs:cluster"),
    ("ecs:DescribeTasks ecs:GetTaskProtection", ":task/", "ecs:cluster"),
    ("ecs:ListServices ecs:ListTasks", ANY, "ecs:cluster"),
    (
        "autoscaling:LaunchInstances autoscaling:ResumeProcesses autoscaling:SetDesiredCapacity \
         autoscaling:SuspendProcesses autoscaling:TerminateInstanceInAutoScalingGroup autoscaling:UpdateAutoScalingGroup",
        ":autoScalingGroup:*:autoScalingGroupName/${Group}",
        "",
    ),
    ("dynamodb:GetItem dynamodb:UpdateItem", "Table.Arn", ""),
    ("scheduler:CreateSchedule scheduler:DeleteSchedule scheduler:UpdateSchedule", ":schedule/${Timers}/*", ""),
    ("iam:PassRole", "Role", "iam:PassedToService"),
    ("ssm:GetParameters", ":parameter/", ""),
    ("ec2:CreateTags", ANY, "ec2:CreateAction"),
    // Each of these is authorised on many kinds of resource at once.
    ("ec2:CreateFleet ec2:RunInstances", "", "ec2:LaunchTemplate"),
];
const ANY: &str = r#"Resource: "*""#;

#[test]
fn each_action_has_a_resource_and_conditions_that_aws_supports_and_no_write_is_unscoped() {
    let policies = ["ReadPolicy", "RemovePolicy", "SteerPolicy", "LaunchPolicy"].into_iter().flat_map(resource);
    let text = Vec::from_iter(policies.filter(|line| !line.starts_with('#'))).join("\n");
    for statement in text.split("- Effect: Allow").skip(1) {
        let scope = statement.split("\nType: AWS::IAM").next().unwrap();
        let (scope, conditions) = scope.split_once("\nCondition:\n").unwrap_or((scope, ""));
        let keys = Vec::from_iter(conditions.lines().filter_map(|line| Some(line.split_once(": ")?.0)));
        let actions = scope.lines().filter_map(|line| line.strip_prefix("- ")).filter(|it| !it.starts_with('!'));
        for action in actions {
            let row = REFERENCE.iter().find(|(actions, ..)| actions.split(' ').any(|known| known == action));
            let &(_, arn, key) = row.unwrap_or(&("", ANY, ""));
            assert!(scope.contains(arn) && keys.iter().all(|used| *used == key), "{action} in {statement}");
            let is_read = [":Describe", ":Get", ":List"].iter().any(|verb| action.contains(verb));
            let is_wide = scope.contains(ANY) || scope.contains(":container-instance/*");
            assert!(is_read || !is_wide || !keys.is_empty(), "{action} is allowed on anything");
        }
    }
}

#[test]
fn the_timers_role_allows_both_of_its_calls_and_no_role_may_stop_a_task() {
    let timer = allowed("TimerRole");
    assert!(timer.contains("autoscaling:ResumeProcesses") && timer.contains("autoscaling:UpdateAutoScalingGroup"));
    assert!(!allowed("OwnRole").iter().any(|action| action == "ecs:StopTask" || action.contains('*')));
}
