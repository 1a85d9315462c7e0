//! An m5.large has 2,048 CPU units and costs $0.096 an hour in us-east-1, by AWS's price list.

use serde_json::{Value, json};

use crate::harness::{CLUSTER, Fleet, Outcome, World, texts};

const HOURLY: f64 = 0.096;

fn started(fleet: Fleet) -> World {
    let world = World::start("");
    world.cluster(fleet);
    world
}

fn inspect(world: &World) -> Value {
    world.run("inspect --cluster demo --format json").json()
}

fn items<'a>(result: &'a Value, list: &str) -> &'a [Value] {
    result[list].as_array().unwrap()
}

#[track_caller]
fn assert_costs(usd: &Value, instances: f64) {
    assert!(usd.as_f64().is_some_and(|usd| (usd - instances * HOURLY).abs() < 1e-9), "{usd}");
}

/// Four instances, each left with one task of a quarter of its CPU.
fn thinned_out(world: World) -> World {
    world.cluster(Fleet { max_size: 4, ..Fleet::default() });
    world.service("filler", 1536, 512, 4);
    world.pass(1200);
    world.service("web", 512, 512, 4);
    world.pass(300);
    world.scale("filler", 0);
    world.pass(600);
    assert!(world.hosts().iter().all(|host| host["runningTasksCount"] == 1));
    world
}

#[test]
fn half_empty_instances_could_be_repacked_without_leaving_a_zone_and_nothing_is_written() {
    let world = thinned_out(World::start(""));
    let result = inspect(&world);
    assert_costs(&result["usd_per_hour"], 4.0);
    // All four tasks would fit on one instance, but the service spreads over two zones.
    assert_costs(&result["savings_usd_per_hour"], 2.0);
    assert_eq!(result["providers"][0]["reservation"], 100);
    assert_eq!(result["providers"][0]["next"]["action"], "none");
    assert!(items(&result, "instances").iter().all(|instance| instance["why"] == "It runs 1 task of web."));
    let staying = Vec::from_iter(items(&result, "instances").iter().filter(|it| it["could_go"] == false));
    assert_ne!(staying[0]["zone"], staying[1]["zone"]);

    let outcome = world.run("inspect --cluster demo");
    insta::assert_snapshot!(outcome.text());
    assert_eq!(world.writes(), [""; 0]);
}

#[test]
fn assist_saves_what_was_promised() {
    let Some(world) = World::with_table("").map(thinned_out) else { return };
    let before = inspect(&world);
    let controller = world.spawn(&world.controller("assist"));
    world.pass(1200);
    world.stop(controller).text();
    assert_costs(&before["savings_usd_per_hour"], 4.0 - world.hosts().len() as f64);
    assert_eq!((world.hosts().len(), world.running("web")), (2, 4));
}

#[test]
fn protected_and_exempt_tasks_hold_their_instances() {
    let world = thinned_out(World::start(""));
    world.tasks().iter().skip(1).for_each(|task| world.protect(task["taskArn"].as_str().unwrap()));
    let result = inspect(&world);
    assert_costs(&result["savings_usd_per_hour"], 1.0);
    let held = items(&result, "instances").iter().filter(|it| it["held_by"][0]["type"] == "protected_task");
    assert_eq!(held.count(), 3);

    let service = format!("arn:aws:ecs:us-east-1:123456789012:service/{CLUSTER}/web");
    world.ecs("TagResource", json!({"resourceArn": service, "tags": [{"key": "plimsoll:exempt", "value": "true"}]}));
    let result = inspect(&world);
    assert_costs(&result["savings_usd_per_hour"], 0.0);
    let is_exempt = |instance| items(instance, "held_by").iter().any(|holder| holder["type"] == "exempt");
    assert!(items(&result, "instances").iter().all(is_exempt));
}

#[test]
fn the_forecast_for_one_task_on_an_empty_group_comes_true() {
    let world = started(Fleet::default());
    world.run_task("report", 256, 512);
    let result = inspect(&world);
    // AWS's guide: with no instances the metric is 200, and two are launched.
    assert_eq!(result["providers"][0]["reservation"], 200);
    assert_eq!(result["providers"][0]["next"]["desired"], 2);
    assert_eq!(result["waiting"][0]["lacks"], "no_instances");
    assert_eq!(result["savings_usd_per_hour"], Value::Null);

    world.pass(300);
    let result = inspect(&world);
    let (provider, instances) = (&result["providers"][0], items(&result, "instances"));
    assert_eq!((&provider["reservation"], &provider["next"]["action"]), (&json!(50), &json!("scale_in")));
    assert_eq!(provider["next"]["desired"], 1);
    let with = |tasks: u32| instances.iter().find(|instance| instance["tasks"] == tasks).unwrap();
    assert_eq!(with(1)["held_by"][0]["type"], "standalone_task");
    assert!(with(0)["why"].as_str().unwrap().contains("15 minutes"));
    assert_eq!((&with(0)["could_go"], &with(1)["could_go"]), (&json!(true), &json!(false)));

    world.pass(1200);
    assert_eq!(world.hosts().len(), 1);
}

#[test]
fn a_minimum_size_and_a_target_below_100_keep_empty_instances() {
    let fleets = [
        (Fleet { min_size: 2, ..Fleet::default() }, "minimum size is 2", "at_minimum"),
        (Fleet { target_capacity: 50, ..Fleet::default() }, "target of 50", "spare"),
    ];
    for (fleet, phrase, holder) in fleets {
        let world = started(fleet);
        world.service("web", 512, 512, 1);
        world.pass(3600);
        let result = inspect(&world);
        let empty = items(&result, "instances").iter().find(|instance| instance["tasks"] == 0).unwrap();
        assert!(empty["why"].as_str().unwrap().contains(phrase), "{empty}");
        assert_eq!(empty["held_by"][0]["type"], holder);
        assert_costs(&result["savings_usd_per_hour"], 0.0);
    }
}

#[test]
fn each_waiting_task_is_told_what_it_lacks() {
    let world = started(Fleet { min_size: 1, max_size: 1, ..Fleet::default() });
    world.pass(300);
    let run = |family: &str, mut definition: Value, container: Value, count: u32| {
        definition["family"] = json!(family);
        definition["containerDefinitions"] = json!([{"name": "main", "image": "example", "memory": 64}]);
        for (key, value) in container.as_object().unwrap() {
            definition["containerDefinitions"][0][key] = value.clone();
        }
        world.ecs("RegisterTaskDefinition", definition);
        world.ecs("RunTask", json!({"cluster": CLUSTER, "taskDefinition": family, "count": count}));
    };
    run("cpu", json!({}), json!({"cpu": 1500}), 2);
    run("memory", json!({}), json!({"memory": 9000}), 1);
    run("ports", json!({}), json!({"portMappings": [{"containerPort": 80, "hostPort": 80}]}), 2);
    let constraint = json!({"type": "memberOf", "expression": "attribute:ecs.instance-type == c5.large"});
    run("member_of", json!({"placementConstraints": [constraint]}), json!({}), 1);
    world.pass(120);

    let result = inspect(&world);
    assert_eq!(items(&result, "waiting").len(), 4);
    for task in items(&result, "waiting") {
        assert_eq!(task["definition"], format!("{}:1", task["lacks"].as_str().unwrap()));
        assert_eq!(task["why"].as_str().unwrap().contains("launches nothing"), task["lacks"] == "memory");
    }
    assert!(result["providers"][0]["next"]["why"].as_str().unwrap().contains("maximum is 1"));
}

#[test]
fn spot_instances_cost_what_ec2_quotes() {
    let world = started(Fleet { is_spot: true, min_size: 1, ..Fleet::default() });
    world.pass(300);
    let result = inspect(&world);
    let zone = result["instances"][0]["zone"].as_str().unwrap();
    let quote = world.ec2("DescribeSpotPriceHistory", &format!("InstanceType.1=m5.large&AvailabilityZone={zone}"));
    assert_eq!(result["usd_per_hour"].as_f64(), texts(&quote, "spotPrice")[0].parse().ok());
    assert!(items(&result, "findings").iter().any(|finding| finding["rule"] == "few-spot-pools"), "{result}");
}

#[test]
fn a_daemon_is_no_work_and_network_interfaces_are_counted() {
    let world = started(Fleet { min_size: 1, max_size: 1, ..Fleet::default() });
    world.definition("agent", 128, 128);
    let daemon = json!({
        "cluster": CLUSTER, "serviceName": "agent", "taskDefinition": "agent", "schedulingStrategy": "DAEMON",
        "launchType": "EC2",
    });
    world.ecs("CreateService", daemon);
    world.pass(300);
    let result = inspect(&world);
    assert_eq!([&result["providers"][0]["reservation"], &result["instances"][0]["tasks"]], [0, 0]);

    let containers = json!([{"name": "main", "image": "example", "memory": 64}]);
    let definition = json!({"family": "api", "networkMode": "awsvpc", "containerDefinitions": containers});
    world.ecs("RegisterTaskDefinition", definition);
    let network =
        json!({"awsvpcConfiguration": {"subnets": texts(&world.ec2("DescribeSubnets", ""), "subnetId")[..2]}});
    world.ecs(
        "RunTask",
        json!({"cluster": CLUSTER, "taskDefinition": "api", "count": 3, "networkConfiguration": network}),
    );
    world.pass(120);
    // An m5.large has three interfaces, and keeps one for itself.
    let result = inspect(&world);
    assert_eq!((items(&result, "waiting").len(), &result["waiting"][0]["lacks"]), (1, &json!("interfaces")));
}

#[test]
fn a_managed_instance_costs_its_fee_too_and_is_left_to_ecs() {
    let world = World::start("");
    world.ecs("CreateCluster", json!({"clusterName": CLUSTER}));
    let template = json!({
        "ec2InstanceProfileArn": "arn:aws:iam::123456789012:instance-profile/hosts",
        "networkConfiguration": {"subnets": texts(&world.ec2("DescribeSubnets", ""), "subnetId")[..1]},
        "instanceRequirements": {
            "vCpuCount": {"min": 1}, "memoryMiB": {"min": 1}, "allowedInstanceTypes": ["m5.large"],
        },
    });
    let role = "arn:aws:iam::123456789012:role/infrastructure";
    let settings = json!({"infrastructureRoleArn": role, "instanceLaunchTemplate": template});
    world.ecs(
        "CreateCapacityProvider",
        json!({"name": "own", "cluster": CLUSTER, "managedInstancesProvider": settings}),
    );
    let definition = json!({
        "family": "web", "networkMode": "host", "cpu": "512", "memory": "1024",
        "requiresCompatibilities": ["MANAGED_INSTANCES"],
        "containerDefinitions": [{"name": "main", "image": "example"}],
    });
    world.ecs("RegisterTaskDefinition", definition);
    let strategy = json!([{"capacityProvider": "own", "weight": 1}]);
    let service = json!({
        "cluster": CLUSTER, "serviceName": "web", "taskDefinition": "web", "desiredCount": 1,
        "capacityProviderStrategy": strategy,
    });
    world.pass(60);
    world.ecs("CreateService", service);
    world.pass(600);

    let result = world.run("inspect --cluster demo --format json --save demo.yaml").json();
    // The fee is 12% of the On-Demand price.
    assert_costs(&result["usd_per_hour"], 1.12);
    assert_costs(&result["savings_usd_per_hour"], 0.0);
    assert_eq!([&result["instances"][0]["provider"], &result["providers"][0]["next"]["action"]], ["own", "unknown"]);
    let simulated = Outcome::of(&mut world.command("simulate demo.yaml --policy ecs --format json")).json();
    assert_eq!(simulated["runs"][0]["tasks"]["started"], 1);
}

#[test]
fn a_partial_read_gives_no_metric_and_no_saving() {
    let world = thinned_out(World::start(""));
    world.spoil(json!({"kind": "partial_read", "actions": ["ecs:ListTasks", "ecs:DescribeTasks"]}));
    let result = inspect(&world);
    assert_eq!([&result["savings_usd_per_hour"], &result["providers"][0]["reservation"]], [&Value::Null; 2]);
    assert!(result["notes"][0].as_str().unwrap().contains("in doubt"));
}

#[test]
fn the_saved_scenario_runs_and_holds_no_secret() {
    let world = started(Fleet::default());
    // `#!/bin/bash`, `export TOKEN=hush`, and lines that add ECS_CLUSTER=demo, ECS_ENGINE_AUTH_DATA=hush and
    // ECS_RESERVED_MEMORY=256 to /etc/ecs/ecs.config.
    let script = "IyEvYmluL2Jhc2gKZXhwb3J0IFRPS0VOPWh1c2gKZWNobyBFQ1NfQ0xVU1RFUj1kZW1vID4%2BIC9ldGMvZWNzL2Vj\
                  cy5jb25maWcKZWNobyBFQ1NfRU5HSU5FX0FVVEhfREFUQT1odXNoID4%2BIC9ldGMvZWNzL2Vjcy5jb25maWcKZWNo\
                  byBFQ1NfUkVTRVJWRURfTUVNT1JZPTI1NiA%2BPiAvZXRjL2Vjcy9lY3MuY29uZmlnCg%3D%3D";
    let version = format!("LaunchTemplateName=hosts&SourceVersion=1&LaunchTemplateData.UserData={script}");
    world.ec2("CreateLaunchTemplateVersion", &version);
    world.on_group("UpdateAutoScalingGroup", "LaunchTemplate.LaunchTemplateName=hosts&LaunchTemplate.Version=2");
    let container = json!({
        "name": "main", "image": "example", "cpu": 512, "memory": 512, "command": ["--key", "hush"],
        "environment": [{"name": "PASSWORD", "value": "hush"}], "dockerLabels": {"key": "hush"},
        "secrets": [{"name": "KEY", "valueFrom": "arn:aws:ssm:us-east-1:123456789012:parameter/hush"}],
        "logConfiguration": {"logDriver": "splunk", "options": {"splunk-token": "hush"}},
    });
    world.ecs("RegisterTaskDefinition", json!({"family": "web", "containerDefinitions": [container]}));
    let tags = json!([{"key": "key", "value": "hush"}]);
    let service =
        json!({"cluster": CLUSTER, "serviceName": "web", "taskDefinition": "web", "desiredCount": 3, "tags": tags});
    world.ecs("CreateService", service);
    world.run_task("report", 256, 512);
    world.pass(600);

    let result = world.run("inspect --cluster demo --save demo.yaml --format json").json();
    assert_eq!(result["files"], json!(["demo.stack.json", "demo.yaml"]));
    let read = |name: &Value| std::fs::read_to_string(world.folder().join(name.as_str().unwrap())).unwrap();
    let saved = String::from_iter(items(&result, "files").iter().map(read));
    assert!(!saved.contains("hush"), "{saved}");
    let stack = plimsoll_input::load(&[world.folder().join("demo.yaml")], &Default::default()).unwrap().stack;
    assert_eq!(stack.launch_templates[0].agent.reserved_memory_mib, 256);
    // Base64 spells a word in one of three ways, by where it starts.
    assert!(!["aHVza", "h1c2", "odXNo"].iter().any(|spelling| saved.contains(spelling)), "{saved}");

    let run = Outcome::of(&mut world.command("simulate demo.yaml --policy ecs --format json")).json()["runs"][0].take();
    let tasks: u64 = items(&run, "instances").iter().map(|it| it["tasks_at_end"].as_u64().unwrap()).sum();
    assert_eq!((tasks, &run["instances"][0]["type"]), (4, &json!("m5.large")), "{run}");
    assert_eq!(world.writes(), [""; 0]);
}

#[test]
fn an_unknown_cluster_is_named() {
    World::start("").run("inspect --cluster shop").fails(2, &["shop"]);
}
