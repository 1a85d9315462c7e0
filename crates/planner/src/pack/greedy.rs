//! A fleet built one load at a time, each the one that takes most off the fluid cost of the rest for its price.

use std::array::from_fn;

use super::Steps;
use super::fluid::Fluid;
use super::problem::{DIMENSIONS, Fleet, Load, Lot, Problem, amounts, copies_among, merged, take};

/// What it takes to try a kind on a type, and a type in the fluid program.
const STEPS_A_KIND: usize = 40;
const STEPS_A_TYPE: usize = 200;
/// One load is repeated for at most this share of what is left, as prices change with the mix that remains.
const LARGEST_BITE: f64 = 0.25;
/// A dearer type has to be a better bargain by more than rounding.
const MARGIN: f64 = 1e-6;

pub fn fleet(problem: &Problem, tasks: &[Lot], steps: &mut Steps) -> Fleet {
    let mut left = tasks.to_vec();
    let mut fleet = Fleet::default();
    let mut finished: Option<Fleet> = None;
    while let Some((load, copies)) = best_load(problem, &left, steps) {
        // One instance for all that is left may beat better bargains with a poor last one.
        if let Some(of_type) = problem.cheapest_for(&left)
            && finished.as_ref().is_none_or(|other| fleet.rate + problem.types[of_type].rate < other.rate)
        {
            finished.insert(fleet.clone()).add(problem, Load { of_type, lots: left.clone() }, 1);
        }
        take(&mut left, &load.lots, copies);
        fleet.add(problem, load, copies);
    }
    finished.filter(|other| other.rate < fleet.rate).unwrap_or(fleet)
}

/// The next load and how many of it to buy; `None` when no task is left.
fn best_load(problem: &Problem, left: &[Lot], steps: &mut Steps) -> Option<(Load, u32)> {
    steps.spend(problem.types.len() * (left.len() * STEPS_A_KIND + STEPS_A_TYPE));
    let total = problem.total(left);
    let fluid = Fluid::of(problem, total);
    let loads = (0..problem.types.len()).map(|of_type| Load { of_type, lots: fill(problem, of_type, left) });
    let price = |load: &Load| problem.types[load.of_type].rate.dollars();
    let hope = |load: Load| (fluid.worth(problem.total(&load.lots)) / price(&load), load);
    let mut loads: Vec<(f64, Load)> = loads.filter(|load| !load.lots.is_empty()).map(hope).collect();
    loads.sort_by_key(|(hope, _)| -(hope / MARGIN).round() as i64);

    let mut best: Option<(f64, Load, u32)> = None;
    for (hope, load) in loads {
        // The fluid cost is convex, so no load takes more off it than its worth at today's prices.
        let to_beat = best.as_ref().map_or(f64::MIN, |(bargain, ..)| bargain + MARGIN);
        if hope <= to_beat {
            break;
        }
        steps.spend(problem.types.len() * STEPS_A_TYPE);
        let bite = (fluid.dollars * LARGEST_BITE / price(&load)) as u32;
        let copies = copies_among(&load.lots, left).min(bite.max(1));
        let taken = problem.total(&load.lots);
        let rest = Fluid::of(problem, from_fn(|d| total[d] - taken[d] * u64::from(copies)));
        let bargain = (fluid.dollars - rest.dollars) / (price(&load) * f64::from(copies));
        if best.is_none() || bargain > to_beat {
            best = Some((bargain, load, copies));
        }
    }
    best.map(|(_, load, copies)| (load, copies))
}

/// Fills an instance evenly: next comes the largest task that leans on the resource of which most is free.
fn fill(problem: &Problem, of_type: usize, tasks: &[Lot]) -> Vec<Lot> {
    let mut space = problem.empty(of_type);
    let scale = amounts(space.free).map(|room| 1.0 / room.max(1) as f64);
    let by_share = |amounts: [u64; DIMENSIONS]| {
        move |&a: &usize, &b: &usize| (amounts[a] as f64 * scale[a]).total_cmp(&(amounts[b] as f64 * scale[b]))
    };
    let mut stacks: [Vec<Lot>; DIMENSIONS] = Default::default();
    for &lot in tasks.iter().rev().filter(|lot| space.size(lot.kind).fits_in(space.free)) {
        let leans_on = (0..DIMENSIONS).max_by(by_share(amounts(space.size(lot.kind))));
        stacks[leans_on.unwrap_or(0)].push(lot);
    }
    let mut lots = Vec::new();
    while let Some(freest) = (0..DIMENSIONS).filter(|&d| !stacks[d].is_empty()).max_by(by_share(amounts(space.free))) {
        let stack = &mut stacks[freest];
        while stack.pop_if(|lot| lot.count == 0 || space.room_for(lot.kind) == 0).is_some() {}
        if let Some(largest) = stack.last_mut() {
            // Small tasks go in by the handful.
            let lot = Lot { count: (space.room_for(largest.kind) / 8).clamp(1, largest.count), ..*largest };
            largest.count -= lot.count;
            space.add(lot);
            lots.push(lot);
        }
    }
    merged(lots)
}
