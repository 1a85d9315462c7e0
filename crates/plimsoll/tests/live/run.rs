//! `plimsoll run`: observing, its limits, and what it shows an operator.

use serde_json::{Value, json};

use crate::harness::served::Client;
use crate::harness::{CLUSTER, Fleet, Outcome, World, texts};

fn of_kind<'a>(lines: &'a [Value], kind: &str) -> Vec<&'a Value> {
    lines.iter().filter(|line| line["kind"] == kind).collect()
}

fn has(lines: &[Value], kind: &str, reason: &str) -> bool {
    of_kind(lines, kind).iter().any(|line| line["reason"]["type"] == reason)
}

#[test]
fn observing_writes_nothing_and_says_each_thing_once() {
    let world = World::start("");
    world.one_task_on_two_instances();
    let lines = world.run("run --cluster demo --stop-after 5m").lines();
    let removals = of_kind(&lines, "controller_remove");
    assert_eq!(removals.len(), 1, "{lines:#?}");
    assert_eq!((&removals[0]["mode"], &removals[0]["reason"]["type"]), (&json!("observe"), &json!("idle")));
    let idle = world.hosts().into_iter().find(|host| host["runningTasksCount"] == 0).unwrap();
    assert_eq!(removals[0]["instance"], idle["ec2InstanceId"]);
    assert!(lines.iter().all(|line| line["why"].is_string() && line["time"].is_string()));
    assert!(world.calls().len() > 100);
    assert_eq!(world.writes(), [""; 0]);
}

#[test]
fn an_instance_that_only_waits_for_another_move_is_not_said_to_be_worth_keeping() {
    let world = World::start("");
    world.a_thin_fleet();
    let lines = world.run("run --cluster demo --once").lines();
    assert_eq!(of_kind(&lines, "controller_drain").len(), 1, "{lines:#?}");
    assert!(
        has(&lines, "controller_keep", "awaits_turn") && !has(&lines, "controller_keep", "worth_keeping"),
        "{lines:#?}"
    );
}

#[test]
fn a_recorded_workload_can_be_simulated() {
    let world = World::start("");
    world.one_task_on_two_instances();
    let observer = world.spawn("run --cluster demo --record seen.yaml");
    world.pass(30);
    world.scale("web", 3);
    let task = world.run_task("report", 256, 512);
    world.pass(120);
    world.post("end-task", json!({"task": task})).json();
    world.pass(60);
    assert_eq!(of_kind(&world.stop(observer).lines(), "recorded")[0]["tasks"], 4);
    assert_eq!(world.writes(), [""; 0]);
    let simulate = format!("simulate seen.yaml {} --policy ecs --format json", crate::savings::STACK);
    assert_eq!(Outcome::of(&mut world.command(&simulate)).json()["runs"][0]["tasks"]["never_started"], 0);
    let saved = |name| std::fs::read_to_string(world.folder().join(name)).unwrap();
    assert!(saved("seen.yaml").contains("desired: {0s: 1, 30s: 3}"), "{}", saved("seen.yaml"));
    assert!(saved("seen.tasks.csv").ends_with(",256,512,0\n"));
}

#[test]
fn metrics_and_health_are_served_on_loopback() {
    let world = World::start("");
    world.one_task_on_two_instances();
    let observer = world.spawn("run --cluster demo --listen 0");
    world.pass(20);
    let address = observer.lines()[0]["listens_on"].as_str().unwrap().to_owned();
    let client = Client(address.strip_prefix("127.0.0.1:").unwrap().parse().unwrap());
    let instances = r#"plimsoll_instances{provider="hosts",status="active"} 2"#;
    client.send("GET /metrics", "", "").is(200, &[instances, r#"plimsoll_acting{provider="hosts"} 0"#]);
    client.send("GET /health", "", "").is(200, &["ok"]);
    world.spoil(json!({"kind": "denied", "actions": ["ecs:*"]}));
    world.pass(330);
    client.send("GET /health", "", "").is(503, &["failing"]);
    assert_eq!(of_kind(&observer.lines(), "failed").len(), 1, "{}", observer.stdout());
}

#[test]
fn once_removes_an_idle_instance_and_hands_back() {
    let Some(world) = World::with_table("") else { return };
    world.one_task_on_two_instances();
    let lines = world.run(&format!("{} --once", world.controller("assist"))).lines();
    assert_eq!((of_kind(&lines, "terminated").len(), of_kind(&lines, "handed_back").len()), (1, 1), "{lines:#?}");
    assert_eq!(texts(&world.group(), "DesiredCapacity"), ["1"]);
    assert_eq!((world.running("web"), world.suspended().len()), (1, 0));
}

#[test]
fn an_exempt_instance_stays_though_it_is_idle() {
    let Some(world) = World::with_table("") else { return };
    world.one_task_on_two_instances();
    for id in texts(&world.group(), "InstanceId") {
        world.ec2("CreateTags", &format!("ResourceId.1={id}&Tag.1.Key=plimsoll:exempt&Tag.1.Value=true"));
    }
    let lines = world.run(&format!("{} --once", world.controller("assist"))).lines();
    assert_eq!(of_kind(&lines, "exempt").len(), 2, "{lines:#?}");
    assert_eq!(texts(&world.group(), "DesiredCapacity"), ["2"]);
}

#[test]
fn the_tasks_of_an_exempt_service_are_not_moved() {
    let Some(world) = World::with_table("") else { return };
    world.a_thin_fleet();
    let described = world.ecs("DescribeServices", json!({"cluster": CLUSTER, "services": ["web"]}));
    let drains = |value| {
        let tags = json!([{"key": "plimsoll:exempt", "value": value}]);
        world.ecs("TagResource", json!({"resourceArn": described["services"][0]["serviceArn"], "tags": tags}));
        let lines = world.run(&format!("{} --once", world.controller("assist"))).lines();
        of_kind(&lines, "controller_drain").len()
    };
    assert_eq!(drains("true"), 0);
    assert!(drains("false") > 0);
}

#[test]
fn no_more_instances_drain_at_once_than_the_cap() {
    let Some(world) = World::with_table("") else { return };
    world.a_thin_fleet();
    let flags = "--once --disruption-percent 100 --max-draining 1";
    let lines = world.run(&format!("{} {flags}", world.controller("assist"))).lines();
    assert!(has(&lines, "withheld", "drain_cap"), "{lines:#?}");
    let kinds = ["instance_draining", "task_stopped"];
    let course = world.events().into_iter().filter_map(|event| kinds.into_iter().find(|kind| event["kind"] == *kind));
    assert_eq!(Vec::from_iter(course), kinds.repeat(2));
}

#[test]
fn the_spend_cap_stops_launches_and_is_no_reason_to_hand_back() {
    let Some(world) = World::with_table("") else { return };
    world.cluster(Fleet::default());
    world.service("web", 1024, 1024, 10);
    // An m5.large is $0.096 an hour, and holds two of these tasks.
    let lines = world.run(&format!("{} --max-usd-per-hour 0.25 --stop-after 9m", world.controller("own"))).lines();
    assert_eq!((of_kind(&lines, "launched").len(), world.running("web")), (2, 4), "{lines:#?}");
    assert!(has(&lines, "withheld", "spend_cap") && of_kind(&lines, "giving_up").is_empty(), "{lines:#?}");
}

#[test]
fn own_hands_back_when_a_task_has_waited_for_eight_minutes() {
    let Some(world) = World::with_table("") else { return };
    world.cluster(Fleet::default());
    world.post("faults", json!({"kind": "no_capacity"})).json();
    world.service("web", 512, 1024, 1);
    let controller = world.spawn(&world.controller("own"));
    world.pass(470);
    assert_eq!(world.suspended().len(), 2);
    world.pass(40);
    assert!(has(&controller.lines(), "giving_up", "queued_too_long"), "{}", controller.stdout());
    assert!(world.suspended().is_empty());
}

#[test]
fn own_hands_back_when_a_service_lacks_room_and_ecs_queues_nothing() {
    let Some(world) = World::assuming("{ecs: {queue_limit: 0}}") else { return };
    world.service("web", 512, 1024, 1);
    let controller = world.spawn(&world.controller("own"));
    world.pass(170);
    assert_eq!(world.suspended().len(), 2, "{}", controller.stdout());
    world.pass(40);
    assert!(has(&controller.lines(), "giving_up", "not_queued"), "{}", controller.stdout());
    assert!(world.suspended().is_empty());
}

#[test]
fn own_hands_back_when_a_second_instance_does_not_join() {
    let Some(world) = World::assuming("{ec2: {boot: 1h, boot_spread: 1}}") else { return };
    world.on_group("UpdateAutoScalingGroup", "DesiredCapacity=1");
    world.pass(90);
    world.on_group("UpdateAutoScalingGroup", "DesiredCapacity=2");
    world.pass(480);
    let controller = world.spawn(&world.controller("own"));
    world.pass(90);
    let removed = of_kind(&controller.lines(), "terminated").len();
    assert_eq!((removed, world.suspended().len()), (1, 2), "{}", controller.stdout());
    world.pass(90);
    assert!(has(&controller.lines(), "giving_up", "instances_do_not_join"), "{}", controller.stdout());
    assert!(world.suspended().is_empty());
}

#[test]
fn unusable_arguments_are_named() {
    let world = World::start("");
    world.cluster(Fleet::default());
    for (arguments, phrase) in [
        ("--mode assist", "--table"),
        ("--mode own --table t", "--timer-role"),
        ("--hand-back", "--table"),
        ("--mode assist --table t --types m5.*", "launches nothing"),
        ("--provider other", "choose from hosts"),
        ("--types nothing.large", "nothing.large"),
        ("--wait-price 1e9", "--wait-price"),
        ("--headroom 4", "COUNT:CPU:MEMORY"),
        ("--max-usd-per-hour NaN", "dollars"),
        ("--record no/such/file.yaml", "no such folder"),
    ] {
        world.run(&format!("run --cluster demo {arguments}")).fails(2, &[phrase]);
    }
    assert_eq!(world.writes(), [""; 0]);
}
