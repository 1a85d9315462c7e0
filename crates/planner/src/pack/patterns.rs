//! Gilmore and Gomory's linear program, whose columns are loads: a lower bound, and fleets that round its solution.

use plimsoll_model::Rate;

use super::fluid::Fluid;
use super::problem::{Fleet, Load, Lot, Problem, copies_among, find, merged, take};
use super::simplex::{Column, Row, Simplex};
use super::{Steps, farley, is_close, knapsack, regroup};

/// A pivot takes the square of the kinds in steps. With more kinds than this, too few would fit in a search.
const MOST_KINDS: usize = 600;
/// How far a knapsack is searched at first, and how much further each time that this finds no load.
const FIRST_NODES: usize = 1000;
const MORE_NODES: usize = 8;
const MOST_NODES: usize = 1_000_000;
/// A load is worth a column if its value beats its price by one part in this many.
const GAIN: u64 = 1_000_000;
/// How much of the way to the program's prices each search for loads goes.
const STRIDE: f64 = 0.5;
/// The program counts as solved when the bound reaches this share of its cost.
const SETTLED: f64 = 0.9998;
/// What the solution may fall short of a whole number by.
const ROUNDING: f64 = 1e-4;

/// Raises `bound` and lowers the rate of `fleet`, as far as `steps` go.
///
/// Each round buys the whole instances of the solution and tries a quick fleet for the rest, which the next round
/// then solves.
pub fn improve(problem: &Problem, tasks: &[Lot], fleet: &mut Fleet, bound: &mut Rate, steps: &mut Steps) {
    let mut left = tasks.to_vec();
    let mut bought = Fleet::default();
    let mut known: Vec<Load> = fleet.copies.keys().cloned().collect();
    while left.len() <= MOST_KINDS && !steps.are_spent() && !is_close(fleet.rate, *bound) {
        let is_first = bought.copies.is_empty();
        let mut allowance = steps.split_off(if is_first { 2 } else { 8 });
        let (mix, least) =
            solve(problem, &left, &known, if is_first { MOST_NODES } else { FIRST_NODES }, &mut allowance);
        steps.0 += allowance.0;
        if is_first {
            *bound = problem.round_up(least).max(*bound);
        }
        if bought.rate + least >= fleet.rate || !buy(problem, &mix, &mut left, &mut bought) {
            return;
        }
        let (mut whole, is_exact) = regroup::quickly(problem, &left, steps);
        known = mix.into_iter().map(|(load, _)| load).chain(whole.copies.keys().cloned()).collect();
        whole.absorb(bought.clone());
        if whole.rate < fleet.rate {
            *fleet = whole;
        }
        if is_exact {
            return;
        }
    }
}

/// Buys the whole instances of a mix or, if it has none, the one that it has most of. Says whether it bought any.
fn buy(problem: &Problem, mix: &[(Load, f64)], left: &mut Vec<Lot>, bought: &mut Fleet) -> bool {
    let mut has_bought = false;
    for (load, level) in mix {
        let wanted = ((level + ROUNDING) as u32).max((!has_bought).into());
        let copies = copies_among(&load.lots, left).min(wanted);
        if copies > 0 {
            take(left, &load.lots, copies);
            bought.add(problem, load.clone(), copies);
            has_bought = true;
        }
    }
    has_bought
}

/// The cheapest mix of loads that was found, the most used first, and a lower bound on every fleet for `tasks`.
fn solve(
    problem: &Problem,
    tasks: &[Lot],
    known: &[Load],
    most_nodes: usize,
    steps: &mut Steps,
) -> (Vec<(Load, f64)>, Rate) {
    let mut program = Simplex::new(&tasks.iter().map(|&lot| row(problem, lot)).collect::<Vec<_>>());
    for load in known {
        program.add(column(problem, tasks, load));
    }
    let fluid = Fluid::of(problem, problem.total(tasks));
    let alone = |&lot: &Lot| fluid.worth(problem.total(&[Lot { count: 1, ..lot }]));
    let mut proven: Vec<f64> = tasks.iter().map(alone).collect();
    let (mut bound, mut nodes, mut anchor) = (Rate::ZERO, FIRST_NODES, proven.clone());
    // The program's own prices swing wildly. Loads are sought on the way to them from `anchor`, prices at which no
    // load was found to be a bargain. Those of `proven` are known to have none.
    while !steps.are_spent() && nodes <= most_nodes {
        program.solve(steps);
        let cost = program.cost();
        let prices: Vec<f64> =
            anchor.iter().zip(program.prices()).map(|(from, to)| from + STRIDE * (to.max(0.0) - from)).collect();
        let (bargains, least) = bargains(problem, tasks, &prices, nodes, steps);
        let total: f64 = tasks.iter().zip(&prices).map(|(lot, price)| f64::from(lot.count) * price).sum();
        if least > bound {
            (bound, proven) = (least, prices.iter().map(|price| price * least.dollars() / total).collect());
        }
        if bound.dollars() >= cost * SETTLED {
            break;
        }
        let columns = bargains.iter().map(|load| column(problem, tasks, load));
        let columns: Vec<Column> = columns.filter(|column| program.gain(column) > column.cost / GAIN as f64).collect();
        let has_found = !columns.is_empty();
        for column in columns {
            program.add(column);
        }
        if !has_found {
            // With no gap left to close, only a deeper search can find more loads or prove that there are none.
            (nodes, anchor) = if total >= cost * (1.0 + SETTLED) / 2.0 {
                (nodes * MORE_NODES, proven.clone())
            } else {
                (nodes, prices)
            };
        }
    }
    let mut mix: Vec<_> =
        program.mix().filter_map(|(used, level)| Some((load(problem, tasks, used)?, level))).collect();
    mix.sort_by(|a, b| b.1.total_cmp(&a.1));
    (mix, bound)
}

/// The loads that are worth more than they cost at these prices of tasks, and the lower bound that the prices prove.
fn bargains(problem: &Problem, tasks: &[Lot], prices: &[f64], nodes: usize, steps: &mut Steps) -> (Vec<Load>, Rate) {
    let values: Vec<u64> = prices.iter().map(|&price| Rate::from_dollars(price).nanos().max(0) as u64).collect();
    let (mut loads, mut most) = (Vec::new(), Vec::new());
    for (of_type, each) in problem.types.iter().enumerate() {
        let floor = (each.rate + each.rate.scaled(1, GAIN)).nanos() as u128;
        let nodes = if steps.are_spent() {
            0
        } else if loads.is_empty() {
            nodes
        } else {
            FIRST_NODES
        };
        let found = knapsack::best(problem, of_type, (tasks, &values), floor, nodes, steps);
        most.push((each.rate, found.most));
        loads.extend((!found.lots.is_empty()).then_some(Load { of_type, lots: found.lots }));
    }
    let total = tasks.iter().zip(&values).map(|(lot, &value)| u128::from(lot.count) * u128::from(value)).sum();
    (loads, farley(total, most.into_iter()))
}

/// A kind's row, first covered by the type that holds tasks of that kind alone for least.
fn row(problem: &Problem, lot: Lot) -> Row {
    let alone = problem.types.iter().enumerate().map(|(of_type, each)| {
        (f64::from(problem.empty(of_type).room_for(lot.kind).min(lot.count)), each.rate.dollars())
    });
    let (amount, cost) = alone.max_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1))).unwrap_or((1.0, 0.0));
    Row { demand: lot.count.into(), amount, cost }
}

/// What a load covers of `tasks`.
fn column(problem: &Problem, tasks: &[Lot], load: &Load) -> Column {
    let entry = |lot: &Lot| find(tasks, lot.kind).map(|row| (row, f64::from(lot.count.min(tasks[row].count))));
    Column { cost: problem.types[load.of_type].rate.dollars(), entries: load.lots.iter().filter_map(entry).collect() }
}

/// The tasks of a column, on the cheapest type that holds them.
fn load(problem: &Problem, tasks: &[Lot], column: &Column) -> Option<Load> {
    let lots = merged(column.entries.iter().map(|&(row, count)| Lot { count: count as u32, ..tasks[row] }).collect());
    Some(Load { of_type: problem.cheapest_for(&lots)?, lots })
}
