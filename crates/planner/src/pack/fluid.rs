//! What tasks would cost if they could be poured into fractions of instances: a linear program over the resources.

use std::array::from_fn;

use plimsoll_model::Rate;

use super::problem::{DIMENSIONS, Lot, Problem, amounts};
use super::simplex::{Column, Row, Simplex};
use super::{Steps, farley};

/// Far more than four rows need.
const STEPS: u64 = 1_000_000;
/// Prices of a unit become whole numbers of this many to the dollar.
const GRAINS_PER_DOLLAR: f64 = 1e14;

pub struct Fluid {
    pub dollars: f64,
    /// For a unit of each resource, in dollars an hour.
    prices: [f64; DIMENSIONS],
}

impl Fluid {
    pub fn of(problem: &Problem, total: [u64; DIMENSIONS]) -> Self {
        Self::over(&rooms(problem, [u64::MAX; DIMENSIONS]), total)
    }

    /// What a small part of the total adds to its cost.
    pub fn worth(&self, part: [u64; DIMENSIONS]) -> f64 {
        self.prices.iter().zip(part).map(|(price, amount)| price * amount as f64).sum()
    }

    fn over(types: &[(Rate, [u64; DIMENSIONS])], total: [u64; DIMENSIONS]) -> Self {
        // Each row counts in the type that has most of its resource, so that all are of a like scale.
        let units: [(f64, f64); DIMENSIONS] = from_fn(|d| {
            let largest = types.iter().filter(|(_, room)| room[d] > 0 && total[d] > 0).max_by_key(|(_, room)| room[d]);
            largest.map_or((1.0, 0.0), |(rate, room)| (room[d] as f64, rate.dollars()))
        });
        let row = |d: usize| Row { demand: total[d] as f64 / units[d].0, amount: 1.0, cost: units[d].1 };
        let mut program = Simplex::new(&from_fn::<_, DIMENSIONS, _>(row));
        for (rate, room) in types {
            let entries = (0..DIMENSIONS).filter(|&d| total[d] > 0).map(|d| (d, room[d] as f64 / units[d].0));
            program.add(Column { cost: rate.dollars(), entries: entries.collect() });
        }
        program.solve(&mut Steps(STEPS));
        Self { dollars: program.cost(), prices: from_fn(|d| program.prices()[d].max(0.0) / units[d].0) }
    }
}

/// No fleet costs less than the fluid one, or than the instance that its most awkward task needs.
pub fn lower_bound(problem: &Problem, tasks: &[Lot]) -> Rate {
    let total = problem.total(tasks);
    let types = rooms(problem, total);
    let prices = Fluid::over(&types, total).prices.map(|price| u128::from((price * GRAINS_PER_DOLLAR) as u64));
    let value = |amounts: [u64; DIMENSIONS]| (0..DIMENSIONS).map(|d| prices[d] * u128::from(amounts[d])).sum();
    let poured = farley(value(total), types.iter().map(|&(rate, room)| (rate, value(room))));
    let holders = tasks.iter().filter_map(|&lot| problem.cheapest_for(&[Lot { count: 1, ..lot }]));
    holders.map(|holder| problem.types[holder].rate).fold(poured, Rate::max)
}

/// Each type's rate and room, of which no more than `most` is of use.
fn rooms(problem: &Problem, most: [u64; DIMENSIONS]) -> Vec<(Rate, [u64; DIMENSIONS])> {
    problem.types.iter().map(|each| (each.rate, from_fn(|d| amounts(each.room)[d].min(most[d])))).collect()
}
