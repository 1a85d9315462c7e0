//! The checks of a world that is moved to Managed Instances.

use plimsoll_model::{Seconds, Usd};
use plimsoll_sim::Policy;
use serde_json::json;

use super::checks::{self, Verdict, require};
use super::dice::Dice;
use super::stays::Stay;
use super::world::{BUSY_S, DURATION, Kind, Protection, World, read};
use crate::record::Record;

/// The world without its groups' rules, and with a scale-in delay and impairments of its own.
pub fn moved(world: &World) -> World {
    let (mut world, dice) = (world.clone(), &mut Dice::new(world.scenario.seed));
    world.hosts.iter_mut().for_each(|hosts| (hosts.min, hosts.protection) = (0, Protection::Busy));
    world.scenario.assumptions.managed_instances.scale_in_after = Seconds(dice.pick(&[0, 30, 300, 3600]));
    for _ in 0..dice.within(0..=2) {
        let fault = json!({"kind": "impaired_instance", "at": dice.within(0..=BUSY_S), "count": dice.within(1..=4)});
        world.scenario.faults.push(read(fault));
    }
    world
}

pub fn audit(world: &World, record: &Record, stays: &[Stay]) -> Verdict {
    checks::ALL.iter().try_for_each(|check| check(world, record, stays))?;
    let run = &record.run;
    if world.scenario.seed.is_multiple_of(5) {
        require!(Some(run.floor) == world.run(Policy::Ecs)?.map(|ecs| ecs.run.floor), "its floor is not that of ecs");
    }
    require!(run.instances.iter().all(|it| it.group.is_none() && it.provider.is_some()), "a group is left");
    require!((run.fee > Usd::ZERO) != run.instances.is_empty(), "the fee is {}", run.fee);
    for line in record.lines("managed_instances").filter(|line| line.event["reason"]["type"] == "consolidate") {
        for stay in stays.iter().filter(|stay| matches!(stay.workload.kind, Kind::Standalone { .. })) {
            let is_there = stay.placed < line.time && stay.stopped.is_none_or(|stopped| stopped > line.time);
            let is_named = line.event["reason"]["instances"].as_array().unwrap().contains(&json!(stay.instance.id));
            require!(!(is_there && is_named), "at {} s, a standalone task's instance is consolidated", line.time);
        }
    }
    let is_late = |time: u64| time > DURATION.0 * 3 / 4;
    for instance in run.instances.iter().filter(|_| world.is_roomy) {
        require!(!is_late(instance.launched.0), "it does not come to rest: {} is launched late", instance.id);
        require!(instance.terminated.is_some() || instance.tasks_at_end > 0, "{} stays idle", instance.id);
    }
    Ok(())
}
