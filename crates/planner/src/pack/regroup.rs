//! Packs the tasks of a few instances anew, and keeps the result where it is cheaper.

use plimsoll_model::Rate;

use super::fluid::Fluid;
use super::problem::{Fleet, Load, Lot, Problem, merged};
use super::{Steps, exact, greedy, is_close};

/// How many of the most wasteful loads are tried with each other.
const LOADS: usize = 24;
/// The most that one exact repacking may take.
const EXACT_STEPS: u64 = 400_000;

/// The best fleet that is quick to find, and whether it is the cheapest.
pub fn quickly(problem: &Problem, tasks: &[Lot], steps: &mut Steps) -> (Fleet, bool) {
    match exact::cheapest(problem, tasks, EXACT_STEPS, steps) {
        Some(fleet) => (fleet, true),
        None => (greedy::fleet(problem, tasks, steps), false),
    }
}

pub fn improve(problem: &Problem, fleet: &mut Fleet, bound: Rate, steps: &mut Steps) {
    loop {
        let before = fleet.rate;
        let loads = most_wasteful(problem, fleet);
        let pairs = (0..loads.len()).flat_map(|last| (0..=last).map(move |first| vec![first, last]));
        let worst_few = (3..=loads.len()).map(|count| (0..count).collect());
        for group in pairs.chain(worst_few) {
            if steps.are_spent() || is_close(fleet.rate, bound) {
                return;
            }
            repack(problem, fleet, &group.into_iter().map(|at| &loads[at]).collect::<Vec<_>>(), steps);
        }
        if fleet.rate == before {
            return;
        }
    }
}

fn most_wasteful(problem: &Problem, fleet: &Fleet) -> Vec<Load> {
    let times = |(load, &copies): (&Load, &u32)| {
        load.lots.iter().map(|lot| Lot { count: lot.count * copies, ..*lot }).collect::<Vec<_>>()
    };
    let fluid = Fluid::of(problem, problem.total(&fleet.copies.iter().flat_map(times).collect::<Vec<_>>()));
    let waste = |load: &Load| problem.types[load.of_type].rate.dollars() - fluid.worth(problem.total(&load.lots));
    let mut loads: Vec<(f64, &Load)> = fleet.copies.keys().map(|load| (waste(load), load)).collect();
    loads.sort_by(|a, b| b.0.total_cmp(&a.0));
    loads.into_iter().take(LOADS).map(|(_, load)| load.clone()).collect()
}

/// Replaces the instances of `group`, as often as the fleet has them all.
fn repack(problem: &Problem, fleet: &mut Fleet, group: &[&Load], steps: &mut Steps) {
    let owned = |load: &Load| fleet.copies.get(load).copied().unwrap_or(0);
    let times = group.chunk_by(|a, b| a == b).map(|alike| owned(alike[0]) / alike.len() as u32).min().unwrap_or(0);
    if times == 0 {
        return;
    }
    let tasks = merged(group.iter().flat_map(|load| load.lots.iter().copied()).collect());
    let (repacked, _) = quickly(problem, &tasks, steps);
    if repacked.rate < group.iter().map(|load| problem.types[load.of_type].rate).sum() {
        group.iter().for_each(|load| fleet.remove(problem, load, times));
        repacked.copies.into_iter().for_each(|(load, copies)| fleet.add(problem, load, copies * times));
    }
}
