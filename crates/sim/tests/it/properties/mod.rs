//! Random stacks, workloads and faults, run under every policy and past an independent checker.
//!
//! `PLIMSOLL_SEEDS=0..5000` tries more worlds. `PLIMSOLL_SEEDS=17` replays one, and prints it with its events.

mod checks;
mod control;
pub mod dice;
mod doctored;
mod fargate;
mod hosts;
mod managed;
mod money;
mod reach;
mod stays;
mod workloads;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;
use std::thread;

use plimsoll_sim::Policy;

use self::world::World;

const SEEDS: Range<u64> = 0..60;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("PLIMSOLL_SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("PLIMSOLL_SEEDS is a seed, or a range such as 0..5000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(start, end)| number(start)..number(end))
}

/// Returns whether the policy applies to the world.
fn audit(world: &World, policy: Policy) -> Result<bool, String> {
    let moved = (policy == Policy::ManagedInstances).then(|| managed::moved(world));
    let world = moved.as_ref().unwrap_or(world);
    let record = world.run(policy)?;
    if policy == Policy::Fargate {
        return fargate::audit(world, record.as_ref()).map(|()| record.is_some());
    }
    let Some(record) = record else { return Ok(false) };
    if seeds().count() == 1 {
        println!("Under {policy}: {world:?}");
        record.print();
    }
    let stays = record.stays(world)?;
    if moved.is_some() {
        return managed::audit(world, &record, &stays).map(|()| true);
    }
    checks::ALL.iter().chain(&control::ALL).try_for_each(|check| check(world, &record, &stays)).map(|()| true)
}

/// Prints each failure, and returns how many worlds fail and to how many the policy applies.
fn audit_all(policy: Policy) -> (usize, usize) {
    let (mut failures, mut audited) = (0, 0);
    for seed in seeds() {
        let verdict = catch_unwind(|| audit(&World::generate(seed), policy));
        match verdict.unwrap_or_else(|_| Err("it panicked".to_owned())) {
            Ok(applies) => audited += usize::from(applies),
            Err(fault) => {
                println!("PLIMSOLL_SEEDS={seed}, under {policy}: {fault}");
                failures += 1;
            }
        }
    }
    (failures, audited)
}

#[test]
fn every_policy_applies_to_half_the_worlds_and_every_run_passes_the_checker() {
    let worlds = seeds().count();
    // A replay goes one policy at a time, so that the logs do not mingle.
    let outcomes = match worlds {
        1 => Policy::ALL.map(audit_all),
        _ => thread::scope(|scope| {
            Policy::ALL.map(|policy| scope.spawn(move || audit_all(policy))).map(|thread| thread.join().unwrap())
        }),
    };
    for (policy, (failures, audited)) in Policy::ALL.into_iter().zip(outcomes) {
        assert_eq!(failures, 0, "some runs under {policy} fail");
        assert!(worlds < 50 || audited * 2 >= worlds, "{policy} applies to {audited} of {worlds} worlds");
    }
}

#[test]
fn the_same_seed_gives_the_same_events_and_another_seed_does_not() {
    let mut differs = seeds().count() < 50;
    for seed in seeds().step_by(15) {
        for policy in Policy::ALL {
            let mut world = World::generate(seed);
            let first = world.run(policy);
            assert!(first == world.run(policy), "PLIMSOLL_SEEDS={seed}, under {policy}");
            world.scenario.seed += 1;
            differs = differs || first != world.run(policy);
        }
    }
    assert!(differs);
}

#[test]
fn the_planner_buys_two_instances_for_tasks_that_can_never_be_placed_and_no_more() {
    let mut has_bought = seeds().count() < 50;
    for seed in seeds() {
        let world = World::unplaceable(seed);
        let Some(record) = world.run(Policy::Plimsoll).unwrap() else { continue };
        let bought: u64 =
            record.because("controller_launch", "tasks_waiting").iter().map(|it| it.number("count")).sum();
        assert!(bought <= 2 && record.run.tasks.started == 0, "PLIMSOLL_SEEDS={seed}: it buys {bought}");
        has_bought |= bought == 2;
    }
    assert!(has_bought);
}
