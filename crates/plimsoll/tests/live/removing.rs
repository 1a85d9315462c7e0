//! Drains and removals that meet something unexpected.

use serde_json::{Value, json};

use crate::harness::{CLUSTER, GROUP, Process, World, texts};

fn withheld(controller: &Process, reason: &str) -> bool {
    controller.lines().iter().any(|line| line["kind"] == "withheld" && line["reason"]["type"] == reason)
}

fn draining(world: &World) -> Option<Value> {
    world.hosts().into_iter().find(|host| host["status"] == "DRAINING")
}

/// A controller that has just begun to move a task, whose replacement takes a while to start.
fn mid_move(world: &World) -> (Process, Value) {
    world.a_thin_fleet();
    let controller = world.spawn(&format!("{} --once", world.controller("assist")));
    assert!((0..60).any(|_| (world.pass(1), draining(world)).1.is_some()), "{}", controller.stdout());
    (controller, draining(world).unwrap())
}

#[test]
fn a_task_that_takes_protection_during_a_move_keeps_running() {
    let Some(world) = World::with_table("") else { return };
    let (controller, host) = mid_move(&world);
    let task = world.tasks().into_iter().find(|task| task["containerInstanceArn"] == host["containerInstanceArn"]);
    let task = task.unwrap()["taskArn"].take();
    world.protect(task.as_str().unwrap());
    world.pass(120);
    let described = world.ecs("DescribeTasks", json!({"cluster": CLUSTER, "tasks": [task]}));
    assert_eq!(described["tasks"][0]["desiredStatus"], "RUNNING", "{}", controller.stdout());
    assert!(withheld(&controller, "became_protected"), "{}", controller.stdout());
}

#[test]
fn a_copy_that_can_no_longer_read_undoes_its_drains_after_ten_minutes() {
    let Some(world) = World::with_table("") else { return };
    let (controller, _) = mid_move(&world);
    world.spoil(json!({"kind": "denied", "actions": ["ecs:Describe*", "autoscaling:DescribePolicies"]}));
    world.pass(590);
    assert!(draining(&world).is_some());
    world.pass(30);
    assert_eq!(draining(&world), None, "{}", controller.stdout());
}

#[test]
fn a_drain_that_someone_undid_is_forgotten_so_that_their_own_is_left_alone() {
    let Some(world) = World::with_table("") else { return };
    let (controller, host) = mid_move(&world);
    world.set_status(&host, "ACTIVE");
    world.ecs("UpdateService", json!({"cluster": CLUSTER, "service": "web", "desiredCount": 8}));
    assert!(world.passes_until(330, || withheld(&controller, "unplanned")), "{}", controller.stdout());
    world.set_status(&host, "DRAINING");
    world.stop(controller).text();
    assert_eq!(draining(&world).unwrap()["ec2InstanceId"], host["ec2InstanceId"]);
}

#[test]
fn a_hand_back_on_a_read_without_the_group_keeps_its_drains_on_record() {
    let Some(world) = World::with_table("") else { return };
    let (controller, _) = mid_move(&world);
    world.spoil(json!({"kind": "partial_read", "actions": ["autoscaling:*"]}));
    world.stop(controller).fails(1, &["shows no group"]);
    world.mend();
    world.run(&format!("run --cluster {CLUSTER} --hand-back --table {}", world.table())).text();
    assert_eq!(draining(&world), None);
}

#[test]
fn nothing_is_drained_or_removed_while_terminate_is_suspended() {
    let Some(world) = World::with_table("") else { return };
    world.one_task_on_two_instances();
    world.on_group("SuspendProcesses", "ScalingProcesses.member.1=Terminate");
    let outcome = world.run(&format!("{} --once", world.controller("assist")));
    assert!(outcome.text().contains("terminate_suspended"));
    assert_eq!((world.statuses(), world.suspended()), (vec!["ACTIVE".to_owned(); 2], vec!["Terminate".to_owned()]));
}

#[test]
fn an_instance_whose_tags_cannot_be_read_is_not_removed() {
    let Some(world) = World::with_table("") else { return };
    world.one_task_on_two_instances();
    for id in texts(&world.group(), "InstanceId") {
        world.ec2("CreateTags", &format!("ResourceId.1={id}&Tag.1.Key=plimsoll:exempt&Tag.1.Value=true"));
    }
    world.spoil(json!({"kind": "partial_read", "actions": ["ec2:DescribeInstances"]}));
    let controller = world.spawn(&format!("{} --once", world.controller("assist")));
    world.pass(30);
    assert!(withheld(&controller, "may_be_exempt"), "{}", controller.stdout());
    assert_eq!(world.statuses(), ["ACTIVE"; 2]);
}

/// As after a `terraform apply` that sets the desired capacity of a group whose instances are protected.
#[test]
fn an_idle_instance_beyond_the_desired_capacity_goes_without_lowering_it() {
    let Some(world) = World::with_table("") else { return };
    world.one_task_on_two_instances();
    world.on_group("UpdateAutoScalingGroup", "MinSize=1&DesiredCapacity=1");
    assert_eq!(world.instance_types().len(), 2);
    let outcome = world.run(&format!("{} --once --stop-after 1m", world.controller("assist")));
    assert!(outcome.text().contains(r#""kind":"terminated""#), "{}", outcome.stdout);
    assert_eq!((texts(&world.group(), "DesiredCapacity"), world.running("web")), (vec!["1".to_owned()], 1));
}

#[test]
fn an_instance_that_never_joins_is_removed() {
    let Some(world) = World::assuming("{ec2: {boot: 1h, boot_spread: 1}}") else { return };
    world.on_group("UpdateAutoScalingGroup", "DesiredCapacity=1");
    world.pass(570);
    let controller = world.spawn(&world.controller("own"));
    assert!(
        world.passes_until(90, || controller.stdout().contains(r#""kind":"terminated""#)),
        "{}",
        controller.stdout()
    );
    assert_eq!(texts(&world.group(), "DesiredCapacity"), ["0"]);
}

#[test]
fn a_member_that_a_new_template_sent_to_another_cluster_is_left_alone() {
    let Some(world) = crate::custody::world() else { return };
    world.service("web", 512, 1024, 1);
    let controller = crate::custody::started(&world, "own");
    assert!(world.passes_until(120, || world.running("web") == 1));
    // Without user data an instance joins the cluster `default`.
    world.ecs("CreateCluster", json!({}));
    world.ec2("CreateLaunchTemplateVersion", "LaunchTemplateName=hosts&LaunchTemplateData.InstanceType=m5.large");
    let second = "LaunchTemplate.LaunchTemplateName=hosts&LaunchTemplate.Version=2&DesiredCapacity=2";
    world.on_group("UpdateAutoScalingGroup", second);
    world.pass(120);
    let task =
        world.ecs("RunTask", json!({"taskDefinition": "web", "launchType": "EC2"}))["tasks"][0]["taskArn"].take();
    world.pass(660);
    let described = world.ecs("DescribeTasks", json!({"tasks": [task]}));
    assert_eq!(described["tasks"][0]["lastStatus"], "RUNNING", "{}", controller.stdout());
    assert_eq!(texts(&world.group(), "LifecycleState"), ["InService"; 2], "{}", controller.stdout());
}

#[test]
fn a_group_that_has_lost_its_provider_can_be_handed_back_by_its_name() {
    let Some(world) = crate::custody::world() else { return };
    drop(crate::custody::started(&world, "assist"));
    let none = json!({"cluster": CLUSTER, "capacityProviders": [], "defaultCapacityProviderStrategy": []});
    world.ecs("PutClusterCapacityProviders", none);
    assert_eq!(world.suspended(), ["AZRebalance"]);
    world.run(&format!("run --cluster {CLUSTER} --hand-back --group {GROUP} --table {}", world.table())).text();
    assert!(world.suspended().is_empty());
}
