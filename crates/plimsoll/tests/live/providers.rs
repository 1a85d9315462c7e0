//! A cluster with several providers.

use serde_json::json;

use crate::harness::{CLUSTER, Fleet, GROUP, PROVIDER, World, texts};

const OTHER: &str = "other-group";

fn add_group(world: &World) {
    let source = Fleet { types: &["c5.xlarge", "c5.large"], ..Fleet::default() }.source();
    let rest = "MinSize=0&MaxSize=9&NewInstancesProtectedFromScaleIn=true&AvailabilityZones.member.1=us-east-1a";
    world.auto_scaling("CreateAutoScalingGroup", &format!("AutoScalingGroupName={OTHER}&{rest}&{source}"));
}

fn add_provider(world: &World, name: &str) {
    let settings = json!({"autoScalingGroupArn": OTHER, "managedScaling": {"status": "ENABLED"}});
    world.ecs("CreateCapacityProvider", json!({"name": name, "autoScalingGroupProvider": settings}));
}

fn use_providers(world: &World, names: &[&str]) {
    let request = json!({"cluster": CLUSTER, "capacityProviders": names, "defaultCapacityProviderStrategy": []});
    world.ecs("PutClusterCapacityProviders", request);
}

/// The types of a group's instances, and how many processes it has suspended.
fn state(world: &World, group: &str) -> (String, usize) {
    let group = world.auto_scaling("DescribeAutoScalingGroups", &format!("AutoScalingGroupNames.member.1={group}"));
    (texts(&texts(&group, "Instances").concat(), "InstanceType").join(" "), texts(&group, "ProcessName").len())
}

fn two_providers() -> Option<World> {
    let world = World::with_table("")?;
    world.cluster(Fleet::default());
    add_group(&world);
    add_provider(&world, "other");
    use_providers(&world, &[PROVIDER, "other"]);
    Some(world)
}

#[test]
fn each_provider_buys_for_its_own_tasks_and_is_handed_back_on_its_own() {
    let Some(world) = two_providers() else { return };
    let controller = world.spawn(&world.controller("own"));
    world.pass(20);
    world.definition("web", 512, 512);
    let strategy = [PROVIDER, "other"].map(|name| json!({"capacityProvider": name, "weight": 1}));
    let service = json!({"cluster": CLUSTER, "serviceName": "web", "taskDefinition": "web", "desiredCount": 2,
        "capacityProviderStrategy": strategy});
    world.ecs("CreateService", service);
    assert!(world.passes_until(180, || world.running("web") == 2), "{}", controller.stdout());
    assert_eq!([GROUP, OTHER].map(|it| state(&world, it)), [("m5.large".to_owned(), 2), ("c5.large".to_owned(), 2)]);

    world.on_group("ResumeProcesses", "ScalingProcesses.member.1=AlarmNotification");
    // Longer than the other's timer would last by itself.
    world.pass(200);
    assert_eq!([GROUP, OTHER].map(|it| state(&world, it).1), [0, 2], "{}", controller.stdout());
    world.stop(controller).text();
    assert_eq!(state(&world, OTHER).1, 0);
}

#[test]
fn a_provider_that_cannot_be_managed_stops_the_start_unless_it_is_left_out() {
    let Some(world) = two_providers() else { return };
    let action = "ScheduledActionName=n&Recurrence=0+9+*+*+*&MinSize=1";
    world.auto_scaling("PutScheduledUpdateGroupAction", &format!("AutoScalingGroupName={OTHER}&{action}"));
    world.run(&world.controller("own")).fails(1, &["`other`", "scheduled actions"]);
    assert_eq!(state(&world, GROUP).1, 0);
    let _controller = world.spawn(&format!("{} --provider {PROVIDER}", world.controller("own")));
    world.pass(20);
    assert_eq!([GROUP, OTHER].map(|it| state(&world, it).1), [2, 0]);
}

#[test]
fn a_provider_that_is_made_again_on_another_group_has_its_old_one_handed_back_and_the_new_one_left_alone() {
    let Some(world) = World::with_table("") else { return };
    world.cluster(Fleet::default());
    let controller = world.spawn(&world.controller("own"));
    world.pass(20);
    add_group(&world);
    use_providers(&world, &[]);
    world.ecs("DeleteCapacityProvider", json!({"capacityProvider": PROVIDER}));
    add_provider(&world, PROVIDER);
    use_providers(&world, &[PROVIDER]);
    world.definition("job", 512, 512);
    let strategy = json!([{"capacityProvider": PROVIDER, "weight": 1}]);
    world.ecs("RunTask", json!({"cluster": CLUSTER, "taskDefinition": "job", "capacityProviderStrategy": strategy}));
    world.pass(70);
    assert_eq!(state(&world, GROUP), (String::new(), 0), "{}", controller.stdout());
    assert!(controller.stdout().contains("no longer has the group"), "{}", controller.stdout());
}
