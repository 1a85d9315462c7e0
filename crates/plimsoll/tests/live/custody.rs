//! Taking a group, holding it and giving it back.

use serde_json::{Value, json};

use crate::harness::served::{Client, signed};
use crate::harness::{CLUSTER, Fleet, GROUP, Process, World, eventually, texts};

const BOTH: [&str; 2] = ["AZRebalance", "AlarmNotification"];
const NONE: [&str; 0] = [];

pub fn world() -> Option<World> {
    let world = World::with_table("")?;
    world.cluster(Fleet { types: &["m5.xlarge", "m5.large"], ..Fleet::default() });
    Some(world)
}

pub fn started(world: &World, mode: &str) -> Process {
    let controller = world.spawn(&format!("{} --listen 0", world.controller(mode)));
    world.pass(20);
    controller
}

fn suspended(world: &World) -> Vec<String> {
    let mut processes = world.suspended();
    processes.sort();
    processes
}

pub fn count(lines: &[Value], kind: &str) -> usize {
    lines.iter().filter(|line| line["kind"] == kind).count()
}

fn dynamodb(world: &World, operation: &str, mut request: Value) -> Value {
    request["TableName"] = json!(world.table());
    let target = format!("X-Amz-Target: DynamoDB_20120810.{operation}\r\nContent-Type: application/x-amz-json-1.0\r\n");
    world.send("POST /", &(signed("test", "us-east-1", "dynamodb") + &target), &request.to_string()).json()
}

fn item(world: &World) -> Value {
    dynamodb(world, "GetItem", json!({"Key": {"group": {"S": GROUP}}}))["Item"].take()
}

fn hand_back(world: &World) -> String {
    format!("run --cluster {CLUSTER} --hand-back --table {}", world.table())
}

#[test]
fn the_ledger_and_the_timer_come_before_the_suspension_and_sigterm_resumes_only_what_was_suspended() {
    let Some(world) = world() else { return };
    world.on_group("SuspendProcesses", "ScalingProcesses.member.1=AZRebalance");
    let before = world.group_settings();
    let controller = started(&world, "own");
    assert_eq!(suspended(&world), BOTH);
    let made =
        world.calls().into_iter().filter(|call| call.is_write() && ["ok", "forwarded"].contains(&&*call.outcome));
    let made = Vec::from_iter(made.map(|call| call.action));
    let suspension = made.iter().position(|action| action == "autoscaling:SuspendProcesses").unwrap();
    let (write, arm) = ("dynamodb:UpdateItem", "scheduler:CreateSchedule");
    assert_eq!(made[suspension - 5..suspension], [write, "autoscaling:UpdateAutoScalingGroup", write, arm, arm]);

    assert_eq!(count(&world.stop(controller).lines(), "handed_back"), 1);
    assert_eq!(world.group_settings(), before);
    // A timer that was left armed would undo this.
    world.on_group("SuspendProcesses", "ScalingProcesses.member.1=AlarmNotification");
    world.pass(300);
    assert_eq!(suspended(&world), BOTH);
}

#[test]
fn of_two_copies_one_acts_and_the_other_follows_a_minute_after_its_death_with_no_gap() {
    let Some(world) = world() else { return };
    let (first, second) = (started(&world, "own"), started(&world, "own"));
    world.pass(90);
    let holder = item(&world)["holder"].clone();
    assert!(holder["S"].as_str().unwrap().contains(&format!("/{}/", first.id())));
    drop(first);
    world.pass(40);
    assert_eq!(item(&world)["holder"], holder);
    world.pass(260);
    assert_eq!(count(&second.lines(), "inherited"), 1);
    assert_eq!(suspended(&world), BOTH);
    assert!(!world.calls().iter().any(|call| call.action.ends_with("ResumeProcesses") && call.outcome == "ok"));
    world.stop(second).text();
    assert_eq!(world.suspended(), NONE);
}

#[test]
fn the_timer_gives_back_a_group_that_was_left_narrowed() {
    let Some(world) = world() else { return };
    let before = world.group_settings();
    let controller = started(&world, "own");
    world.spoil(json!({"kind": "denied", "actions": ["autoscaling:UpdateAutoScalingGroup"], "after": 1}));
    world.service("web", 512, 1024, 1);
    world.pass(20);
    drop(controller);
    assert!(!world.group_settings().concat().contains("m5.xlarge"));
    world.pass(180);
    assert_eq!(world.group_settings(), before);
}

#[test]
fn a_copy_that_lives_but_cannot_read_does_not_push_the_timer_on() {
    let Some(world) = world() else { return };
    let _controller = started(&world, "own");
    world.pass(200);
    assert_eq!(suspended(&world), BOTH);
    world.spoil(json!({"kind": "denied", "actions": ["ecs:ListTasks"]}));
    world.pass(185);
    assert_eq!(world.suspended(), NONE);
}

#[test]
fn a_copy_cut_off_from_the_table_buys_nothing_and_does_not_count_as_acting() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    let port = controller.lines()[0]["listens_on"].as_str().unwrap().replace("127.0.0.1:", "");
    let is_acting = |value| {
        let metrics = Client(port.parse().unwrap()).send("GET /metrics", "", "");
        metrics.is(200, &[&format!(r#"plimsoll_acting{{provider="hosts"}} {value}"#)]);
    };
    world.spoil(json!({"kind": "denied", "actions": ["dynamodb:*"]}));
    world.service("web", 512, 1024, 1);
    world.pass(60);
    assert_eq!(world.instance_types(), NONE);
    is_acting(0);
    world.mend();
    world.pass(30);
    is_acting(1);
    assert_eq!(world.instance_types(), ["m5.large"]);
}

#[test]
fn no_running_copy_suspends_again_what_someone_resumed_but_a_new_one_does() {
    let Some(world) = world() else { return };
    let _copies = [started(&world, "own"), started(&world, "own")];
    world.on_group("ResumeProcesses", "ScalingProcesses.member.1=AlarmNotification");
    world.pass(150);
    assert_eq!(world.suspended(), NONE);
    let _third = started(&world, "own");
    assert_eq!(suspended(&world), BOTH);
}

#[test]
fn an_edit_of_the_group_outlasts_launches_and_the_hand_back() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    let policy = "MixedInstancesPolicy.LaunchTemplate";
    let template = format!("{policy}.LaunchTemplateSpecification.LaunchTemplateName=hosts");
    let types =
        format!("{policy}.Overrides.member.1.InstanceType=c5.xlarge&{policy}.Overrides.member.2.InstanceType=c5.large");
    world.on_group("UpdateAutoScalingGroup", &format!("MaxSize=7&{template}&{types}"));
    let edited = world.group_settings().concat();
    world.pass(20);
    world.service("web", 512, 1024, 1);
    world.pass(30);
    assert_eq!(world.instance_types(), ["c5.large"]);
    assert_eq!(count(&world.stop(controller).lines(), "group_edited"), 1);
    let without_processes = |settings: &str| settings.split("ProcessName").next().unwrap().to_owned();
    assert_eq!(without_processes(&world.group_settings().concat()), without_processes(&edited));
}

#[test]
fn a_hand_back_by_hand_retires_running_copies_and_can_be_repeated() {
    let Some(world) = world() else { return };
    let before = world.group_settings();
    let _copies = [started(&world, "own"), started(&world, "own")];
    assert_eq!(count(&world.run(&hand_back(&world)).lines(), "handed_back"), 1);
    world.pass(90);
    assert_eq!(world.group_settings(), before);
    assert_eq!(count(&world.run(&hand_back(&world)).lines(), "nothing_held"), 1);
}

#[test]
fn a_hand_back_by_hand_undoes_the_drains_of_a_dead_copy_and_no_others() {
    let Some(world) = world() else { return };
    world.on_group("UpdateAutoScalingGroup", "DesiredCapacity=2");
    world.pass(120);
    world.set_status(&world.hosts()[0], "DRAINING");
    let controller = started(&world, "assist");
    world.spoil(json!({"kind": "denied", "actions": ["autoscaling:Terminate*"]}));
    assert!(world.passes_until(600, || world.statuses() == ["DRAINING"; 2]), "{}", controller.stdout());
    drop(controller);
    world.mend();
    world.run(&hand_back(&world)).text();
    assert_eq!(world.statuses(), ["DRAINING", "ACTIVE"]);
    assert_eq!(world.suspended(), NONE);
    assert!(!world.calls().iter().any(|call| call.action.starts_with("scheduler:")));
}

/// Denying every write from some point on, and then killing the copy, leaves what a death at that point would.
#[test]
fn a_death_after_any_write_of_a_purchase_leaves_one_instance_and_the_groups_own_settings() {
    for writes in 0.. {
        let Some(world) = world() else { return };
        let before = world.group_settings();
        let first = started(&world, "own");
        world.spoil(json!({"kind": "denied", "writes": true, "after": writes}));
        world.service("web", 512, 1024, 1);
        world.pass(20);
        drop(first);
        let was_finished = world.instance_types().len() == 1 && world.group_settings()[..4] == before[..4];
        world.mend();
        let second = started(&world, "own");
        world.pass(80);
        assert_eq!(world.instance_types(), ["m5.large"], "after {writes} writes:\n{}", second.stdout());
        world.stop(second).text();
        assert_eq!(world.group_settings(), before, "after {writes} writes");
        if was_finished {
            return assert!(writes > 4, "a purchase takes more writes than {writes}");
        }
        assert!(writes < 20, "the purchase never finishes");
    }
}

#[test]
fn a_group_that_cannot_be_managed_is_refused_with_the_reason_before_any_write() {
    let scheduled =
        ("PutScheduledUpdateGroupAction", "ScheduledActionName=n&Recurrence=0+9+*+*+*&MinSize=1", "scheduled actions");
    for (action, form, reason) in [("PutWarmPool", "MinSize=0", "a warm pool"), scheduled] {
        let Some(world) = World::with_table("") else { return };
        world.cluster(Fleet::default());
        world.on_group(action, form);
        world.run(&world.controller("assist")).fails(1, &["`hosts`", reason]);
        assert_eq!(world.writes(), NONE);
    }
}

#[test]
fn missing_permissions_are_all_named_and_the_probes_change_nothing() {
    let Some(world) = world() else { return };
    world.on_group("UpdateAutoScalingGroup", "DesiredCapacity=1");
    world.pass(120);
    let before = texts(&world.group(), "AutoScalingGroups");
    let denied = ["autoscaling:ResumeProcesses", "dynamodb:UpdateItem", "scheduler:CreateSchedule"];
    world.spoil(json!({"kind": "denied", "actions": denied}));
    world.run(&world.controller("own")).fails(2, &denied);
    assert_eq!(texts(&world.group(), "AutoScalingGroups"), before);
    assert_eq!(item(&world), Value::Null);
}

#[test]
fn an_item_of_a_newer_format_is_refused_and_left_as_it_is() {
    let Some(world) = world() else { return };
    let newer = json!({"group": {"S": GROUP}, "format_version": {"N": "2"}, "holder": {"S": ""}});
    dynamodb(&world, "PutItem", json!({"Item": newer}));
    for command in [world.controller("own"), hand_back(&world)] {
        world.run(&command).fails(1, &["format version 2"]);
    }
    assert_eq!(item(&world), newer);
    assert_eq!(world.writes(), NONE);
}

/// Tables in the field hold the like of this file. Never edit it: a change of format gets a new version.
#[test]
fn an_item_of_version_1_is_enough_to_hand_back_by() {
    let Some(world) = world() else { return };
    let before = world.group_settings();
    world.on_group("UpdateAutoScalingGroup", &Fleet { types: &["m5.large"], ..Fleet::default() }.mixed_policy());
    world.on_group(
        "SuspendProcesses",
        "ScalingProcesses.member.1=AZRebalance&ScalingProcesses.member.2=AlarmNotification",
    );
    dynamodb(&world, "PutItem", json!({"Item": serde_json::from_str::<Value>(include_str!("lease-1.json")).unwrap()}));
    world.run(&hand_back(&world)).text();
    assert_eq!(world.group_settings(), before);
    assert_eq!((&item(&world)["ledger"]["S"], &item(&world)["halts"]["N"]), (&json!("null"), &json!("3")));
}

#[test]
fn a_read_without_the_group_does_not_pass_for_its_deletion() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    world.spoil(json!({"kind": "partial_read", "actions": ["autoscaling:*"]}));
    world.stop(controller).text();
    assert_eq!(world.suspended(), NONE);
}

#[test]
fn a_group_that_was_deleted_leaves_nothing_to_hand_back() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    world.on_group("DeleteAutoScalingGroup", "ForceDelete=true");
    world.pass(20);
    world.stop(controller).text();
    assert_eq!(item(&world)["ledger"]["S"], "null");
}

#[test]
fn a_read_without_the_provider_retires_nobody() {
    let Some(world) = world() else { return };
    let controller = started(&world, "assist");
    world.spoil(json!({"kind": "partial_read", "actions": ["ecs:DescribeCapacityProviders"]}));
    world.pass(70);
    world.mend();
    world.pass(20);
    assert_eq!(world.suspended(), ["AZRebalance"], "{}", controller.stdout());
}

#[test]
fn a_running_copy_writes_a_deleted_item_again_and_still_resumes_what_it_suspended() {
    let Some(world) = world() else { return };
    let controller = started(&world, "own");
    dynamodb(&world, "DeleteItem", json!({"Key": {"group": {"S": GROUP}}}));
    world.pass(40);
    world.stop(controller).text();
    assert_eq!(world.suspended(), NONE);
}

#[test]
fn managed_scaling_that_was_suspended_already_is_pointed_out_and_stays_so() {
    let Some(world) = world() else { return };
    world.on_group("SuspendProcesses", "ScalingProcesses.member.1=AlarmNotification");
    assert_eq!(count(&world.stop(started(&world, "own")).lines(), "already_suspended"), 1);
    assert_eq!(world.suspended(), ["AlarmNotification"]);
}

#[test]
fn once_leaves_a_living_holder_alone_and_clears_up_after_a_dead_one() {
    let Some(world) = world() else { return };
    let (holder, once) = (started(&world, "assist"), format!("{} --once", world.controller("assist")));
    assert_eq!(count(&world.run(&once).lines(), "handed_back"), 0);
    drop(holder);
    assert_eq!(count(&world.run(&once).lines(), "handed_back"), 1);
    assert_eq!(world.suspended(), NONE);
}

#[test]
fn a_signal_during_the_start_ends_it_cleanly() {
    let Some(world) = world() else { return };
    world.spoil(json!({"kind": "held", "actions": ["ecs:ListTasks"], "times": 1}));
    let controller = world.spawn(&world.controller("own"));
    eventually("the first read is held", || world.get("call-faults")["faults"][0]["struck"] == 1);
    assert_eq!(world.stop(controller).text(), "");
    assert_eq!(world.writes(), NONE);
}
