//! The cheapest fleet that can be found for a list of tasks, and a proof of how much cheaper one could be.
//!
//! A handful of tasks are packed exactly. More get a greedy fleet, which patterns from the cutting-stock LP and the
//! repacking of a few instances at a time then try to beat. Floating point only steers the search: whether a task
//! fits, what a fleet costs and the lower bound are all worked out in integers.

mod exact;
mod fluid;
mod greedy;
mod knapsack;
mod patterns;
mod problem;
mod regroup;
mod simplex;
#[cfg(test)]
mod tests;

use plimsoll_model::ecs::Shape;
use plimsoll_model::{Rate, Resources};

use self::problem::{Fleet, Lot, Problem};

/// The effort of a search that takes a few seconds at worst. A step is about one multiplication and addition.
pub const DEFAULT_STEPS: u64 = 2_000_000_000;

/// The greedy search is quadratic in the kinds of task, so more than this many are packed in parts.
const KINDS_IN_A_PART: usize = 1000;
/// The search ends when the fleet is within one part in this many of the bound.
const CLOSE_ENOUGH: u64 = 1000;

/// An instance type that may be bought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// What it registers, less what daemons take.
    pub room: Resources,
    pub rate: Rate,
}

/// Some tasks that are alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// Its architecture is not looked at: `barred` has to say what that rules out.
    pub shape: Shape,
    pub count: u32,
    /// No two of them share an instance.
    pub is_distinct: bool,
    /// The indexes of the candidates that they cannot run on. Sorted.
    pub barred: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packing {
    /// In the order of their candidates.
    pub instances: Vec<Packed>,
    pub rate: Rate,
    /// No fleet of the candidates holds the tasks for less. It equals `rate` where this fleet is proven the cheapest.
    pub lower_bound: Rate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    pub candidate: usize,
    /// The index of a demand, and how many of its tasks are here. Sorted.
    pub tasks: Vec<(usize, u32)>,
}

/// The indexes of the demands whose tasks fit no candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfits(pub Vec<usize>);

/// Packs every task. With fewer `steps` the fleet may be dearer and the bound lower, but both still hold.
///
/// The counts of all the demands must add up to a `u32`.
pub fn pack(candidates: &[Candidate], demands: &[Demand], steps: u64) -> Result<Packing, Misfits> {
    let (problem, tasks) = Problem::new(candidates, demands)?;
    let mut steps = Steps(steps);
    let (fleet, lower_bound) = match exact::cheapest(&problem, &tasks, steps.0 / 8, &mut steps) {
        Some(fleet) => (fleet.clone(), fleet.rate),
        None => search(&problem, &tasks, &mut steps),
    };
    Ok(Packing { instances: problem.instances(&fleet, demands), rate: fleet.rate, lower_bound })
}

/// A good fleet, and a lower bound.
fn search(problem: &Problem, tasks: &[Lot], steps: &mut Steps) -> (Fleet, Rate) {
    let parts = tasks.len().div_ceil(KINDS_IN_A_PART);
    let mut fleet = Fleet::default();
    for first in 0..parts {
        let part: Vec<Lot> = tasks.iter().copied().skip(first).step_by(parts).collect();
        fleet.absorb(greedy::fleet(problem, &part, steps));
    }
    let mut bound = problem.round_up(fluid::lower_bound(problem, tasks));
    regroup::improve(problem, &mut fleet, bound, &mut steps.split_off(8));
    let mut last_steps = steps.split_off(8);
    if !is_close(fleet.rate, bound) {
        patterns::improve(problem, tasks, &mut fleet, &mut bound, steps);
        regroup::improve(problem, &mut fleet, bound, &mut last_steps);
    }
    (fleet, bound)
}

fn is_close(rate: Rate, bound: Rate) -> bool {
    rate - bound <= bound.scaled(1, CLOSE_ENOUGH)
}

/// The effort that is left.
struct Steps(u64);

impl Steps {
    fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps as u64);
    }

    fn are_spent(&self) -> bool {
        self.0 == 0
    }

    /// Sets aside one of `parts` equal parts.
    fn split_off(&mut self, parts: u64) -> Self {
        let part = self.0 / parts;
        self.0 -= part;
        Self(part)
    }
}

/// Farley's bound. Give the tasks any values that sum to `total`: if no instance of a type can hold more value than
/// is paired with its rate in `most`, then no fleet buys value for less than the best of those bargains.
fn farley(total: u128, most: impl Iterator<Item = (Rate, u128)>) -> Rate {
    let costs = most.filter_map(|(rate, value)| total.saturating_mul(rate.nanos() as u128).checked_div(value));
    Rate::from_nanos(costs.min().unwrap_or(0).try_into().unwrap_or(i64::MAX))
}
