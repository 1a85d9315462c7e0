//! Random stacks, workloads and faults, run under every policy and past an independent checker.
//!
//! `PLIMSOLL_SEEDS=0..5000` tries more worlds. `PLIMSOLL_SEEDS=17` replays one, and prints it with its events.

mod checks;
mod dice;
mod doctored;
mod fargate;
mod hosts;
mod managed;
mod money;
mod reach;
mod record;
mod workloads;
mod world;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use plimsoll_sim::Policy;

use self::checks::Verdict;
use self::record::Record;
use self::world::World;

const SEEDS: Range<u64> = 0..100;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("PLIMSOLL_SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("PLIMSOLL_SEEDS is a seed, or a range such as 0..5000");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(start, end)| number(start)..number(end))
}

fn audit(world: &World, policy: Policy, is_replay: bool) -> Verdict {
    if policy == Policy::Fargate {
        return fargate::audit(world);
    }
    let moved = (policy == Policy::ManagedInstances).then(|| managed::moved(world));
    let world = moved.as_ref().unwrap_or(world);
    let record = Record::of(world, policy)?;
    if is_replay {
        println!("{world:?}");
        record.log.iter().for_each(|line| println!("{:>6} {}", line.time, line.event));
    }
    let stays = record.stays(world)?;
    if moved.is_some() {
        return managed::audit(world, &record, &stays);
    }
    checks::ALL.iter().try_for_each(|check| check(world, &record, &stays))
}

#[test]
fn every_run_passes_the_checker() {
    let mut failures = 0;
    for seed in seeds() {
        let world = World::generate(seed);
        for policy in Policy::ALL {
            let verdict = catch_unwind(AssertUnwindSafe(|| audit(&world, policy, seeds().count() == 1)));
            if let Err(fault) = verdict.unwrap_or_else(|_| Err("it panicked".to_owned())) {
                println!("PLIMSOLL_SEEDS={seed}, under {policy}: {fault}");
                failures += 1;
            }
        }
    }
    assert_eq!(failures, 0, "some runs fail");
}

#[test]
fn the_same_seed_gives_the_same_events_and_another_seed_does_not() {
    let mut differs = seeds().count() < 50;
    for seed in seeds().step_by(5) {
        for policy in Policy::ALL {
            let mut world = World::generate(seed);
            let first = Record::of(&world, policy);
            assert!(first == Record::of(&world, policy), "PLIMSOLL_SEEDS={seed}, under {policy}");
            world.scenario.seed += 1;
            differs = differs || first != Record::of(&world, policy);
        }
    }
    assert!(differs);
}
