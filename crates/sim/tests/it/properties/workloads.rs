//! Random services, daemons and standalone tasks.

use plimsoll_model::ecs::{NetworkMode, Service};
use plimsoll_model::scenario::{Batch, BatchDefinition, Change, ServiceChange, TaskOptions};
use plimsoll_model::{Declared, Resources, Seconds};
use serde_json::{Value, json};

use super::dice::Dice;
use super::world::{BUSY_S, CLUSTER, Kind, Workload, World, ZONES, read};

pub fn add(world: &mut World, dice: &mut Dice) {
    let index = world.workloads.len() as u32;
    let mut workload = Workload {
        name: format!("work{index}"),
        size: Resources::new(32, 64 + index),
        kind: Kind::Daemon,
        host_port: None,
        is_distinct: true,
        zone: None,
        providers: Vec::new(),
        fits: true,
    };
    if dice.chance(15) {
        let service =
            read(json!({"service_name": workload.name, "cluster": CLUSTER, "task_definition": workload.name}));
        let service =
            Service { scheduling_strategy: read(json!("DAEMON")), launch_type: read(json!("EC2")), ..service };
        declare(world, &workload, service);
    } else {
        shape(&mut workload, world, dice);
        workload.kind =
            if dice.chance(55) { service(world, &workload, dice) } else { standalone(world, &workload, dice) };
    }
    world.workloads.push(workload);
}

fn shape(workload: &mut Workload, world: &World, dice: &mut Dice) {
    let hosts = dice.some(&world.hosts);
    workload.providers = hosts.iter().map(|hosts| hosts.name.clone()).collect();
    workload.fits = dice.chance(90);
    workload.size.cpu = dice.pick(&[0, 128, 256, 512, 1024, 1536]);
    workload.size.memory_mib +=
        dice.pick(if workload.fits { &[128, 512, 1024, 2048] } else { &[6000, 14_000, 900_000] });
    workload.size.gpu = u32::from(hosts.iter().all(|hosts| hosts.has_gpus) && dice.chance(70));
    workload.is_distinct = dice.chance(15);
    match dice.within(1..=10) {
        1..=2 => workload.host_port = Some(dice.pick(&[80, 8080])),
        3..=4 => workload.size.interfaces = 1,
        5 => (workload.zone, workload.fits) = (Some(dice.pick(&ZONES)), false),
        _ => {}
    }
    // With the EC2 launch type, nothing scales for a task.
    if dice.chance(8) {
        (workload.providers, workload.fits) = (Vec::new(), false);
    }
}

fn options(workload: &Workload) -> TaskOptions {
    let network_mode = (workload.size.interfaces > 0).then_some(NetworkMode::Awsvpc);
    TaskOptions { network_mode, host_ports: Vec::from_iter(workload.host_port), architecture: None }
}

fn reserved(workload: &Workload) -> Resources {
    Resources { interfaces: 0, ..workload.size }
}

fn declare(world: &mut World, workload: &Workload, service: Service) {
    let definition = options(workload).definition(workload.name.as_str().into(), reserved(workload));
    world.scenario.stack.task_definitions.push(Declared::assumed(&workload.name, definition));
    world.scenario.stack.services.push(Declared::assumed(&workload.name, service));
}

fn service(world: &mut World, workload: &Workload, dice: &mut Dice) -> Kind {
    let mut desired = dice.within(0..=8);
    let (least, most) = dice.pick(&[(100, 200), (100, 200), (50, 100), (0, 100), (50, 150)]);
    let service = json!({
        "service_name": workload.name,
        "cluster": CLUSTER,
        "task_definition": workload.name,
        "desired_count": desired,
        "launch_type": workload.providers.is_empty().then_some("EC2"),
        "capacity_provider_strategy": strategy(workload, dice),
        "placement_strategy": placement(dice),
        "placement_constraints": constraints(workload, dice),
        "deployment_configuration": {"minimum_healthy_percent": least, "maximum_percent": most},
        "deregistration_delay": dice.pick(&[None, Some(30), Some(300)]),
    });
    declare(world, workload, read(service));
    let mut at = 0;
    for _ in 0..dice.within(0..=4) {
        at += dice.within(1..=BUSY_S / 4);
        let change = match dice.within(1..=10) {
            1..=3 => ServiceChange::Deploy,
            4 => ServiceChange::Protect { count: dice.pick(&[None, Some(1)]), lasts: Seconds::minutes(30) },
            _ => {
                desired = dice.within(0..=15);
                ServiceChange::Desired(desired)
            }
        };
        world.change(at, Change::Service(CLUSTER.into(), workload.name.as_str().into(), change));
    }
    Kind::Service { desired_at_end: desired, minimum_healthy_percent: least }
}

fn standalone(world: &mut World, workload: &Workload, dice: &mut Dice) -> Kind {
    let (count, lasts, spread) = (dice.within(1..=20), dice.within(1..=1800), dice.pick(&[0, 600, BUSY_S / 2]));
    let first = dice.within(0..=BUSY_S / 2);
    let batch = Batch {
        cluster: CLUSTER.into(),
        definition: BatchDefinition::Sized(options(workload)),
        strategy: read(strategy(workload, dice)),
        placement_strategy: read(placement(dice)),
        placement_constraints: read(constraints(workload, dice)),
        tasks: (0..count).map(|_| (first + dice.within(0..=spread), lasts, reserved(workload))).collect(),
    };
    world.scenario.batches.push(Declared::assumed(&workload.name, batch));
    Kind::Standalone { count, lasts }
}

fn strategy(workload: &Workload, dice: &mut Dice) -> Value {
    let item = |(index, name)| {
        let base = if index == 0 { dice.pick(&[0, 0, 2]) } else { 0 };
        json!({"capacity_provider": name, "base": base, "weight": dice.within(1..=3)})
    };
    workload.providers.iter().enumerate().map(item).collect()
}

fn placement(dice: &mut Dice) -> Value {
    let zones = json!({"type": "spread", "field": "attribute:ecs.availability-zone"});
    dice.pick(&[
        json!([]),
        json!([{"type": "random"}]),
        json!([{"type": "binpack", "field": "cpu"}]),
        json!([zones, {"type": "binpack", "field": "memory"}]),
        json!([zones, {"type": "spread", "field": "instanceId"}]),
    ])
}

fn constraints(workload: &Workload, dice: &mut Dice) -> Value {
    let member_of = |expression: String| json!({"type": "memberOf", "expression": expression});
    let distinct = workload.is_distinct.then(|| json!({"type": "distinctInstance"}));
    let zone = workload.zone.map(|zone| member_of(format!("attribute:ecs.availability-zone == {zone}")));
    let pool = dice.chance(15).then(|| member_of("attribute:pool == shared".to_owned()));
    [distinct, zone, pool].into_iter().flatten().collect()
}
