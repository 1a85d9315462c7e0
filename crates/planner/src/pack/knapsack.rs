//! The most valuable load of one instance, by branch and bound in integers.
//!
//! Any weights of the resources blend them into one, and the fractional knapsack over that blend is worth at least as
//! much as any load. It prunes the search, and stands in for the answer where the search is cut short.

use std::array::from_fn;
use std::collections::BTreeMap;

use super::Steps;
use super::problem::{DIMENSIONS, Lot, Problem, Space, amounts, find, merged};
use super::simplex::{Column, Row, Simplex};

/// The most blends that are tried for the tightest.
const BLENDS: usize = 12;
/// What the whole of an instance weighs, about.
const FULL_WEIGHT: f64 = (1_u64 << 40) as f64;
const STEPS_A_NODE: usize = 40;
const STEPS_TO_SORT_A_KIND: usize = 80;

pub struct Found {
    /// The best load found that is worth more than was asked; empty if none was.
    pub lots: Vec<Lot>,
    /// No load is worth more.
    pub most: u128,
}

/// Looks at up to `nodes` loads for the best that is worth more than `floor`. `values` are of one task of each lot.
pub fn best(
    problem: &Problem,
    of_type: usize,
    tasks: (&[Lot], &[u64]),
    floor: u128,
    nodes: usize,
    steps: &mut Steps,
) -> Found {
    let space = problem.empty(of_type);
    let item = |(lot, &value): (&Lot, &u64)| {
        let lot = Lot { count: lot.count.min(space.room_for(lot.kind)), ..*lot };
        Item { lot, value, size: amounts(space.size(lot.kind)), weight: 0 }
    };
    let items = tasks.0.iter().zip(tasks.1).map(item).filter(|item| item.lot.count > 0 && item.value > 0);
    let items: Vec<Item> = items.collect();
    let (blend, core) = Blend::tightest(items.clone(), amounts(space.free), floor, steps);
    let mut search = Search { space, chosen: Vec::new(), best: Vec::new(), record: floor, nodes: 0 };
    if blend.most(0, blend.capacity) > floor {
        search.around(&core, items, nodes / 2, steps);
    }
    search.nodes = nodes;
    search.extend(&blend, 0, 0, blend.capacity);
    steps.spend((tasks.0.len() + nodes - search.nodes) * STEPS_A_NODE);
    let is_exact = search.nodes > 0;
    let most = if is_exact { search.record } else { blend.most(0, blend.capacity).max(search.record) };
    Found { lots: merged(search.best), most }
}

#[derive(Clone)]
struct Item {
    lot: Lot,
    value: u64,
    size: [u64; DIMENSIONS],
    weight: u64,
}

struct Blend {
    /// The most value for their weight first.
    items: Vec<Item>,
    /// The weight and value of all the tasks before each item, and of all.
    before: Vec<(u64, u128)>,
    capacity: u64,
    /// The share of each resource that its fractional load takes.
    used: [f64; DIMENSIONS],
}

impl Blend {
    /// The tightest blend, and the bulk of the best fractional load that fits every resource.
    ///
    /// Each blend is the one by which the fractional loads of all before it are most overweight. When none is left,
    /// a mix of those loads fits.
    fn tightest(items: Vec<Item>, room: [u64; DIMENSIONS], floor: u128, steps: &mut Steps) -> (Self, Vec<Lot>) {
        let mut blends = vec![Self::new(items, room, [1.0; DIMENSIONS])];
        let mut mix = vec![1.0];
        while let Some(last) = blends.last().filter(|last| blends.len() < BLENDS && last.most(0, last.capacity) > floor)
        {
            steps.spend((last.items.len() + 2 * blends.len()) * STEPS_TO_SORT_A_KIND);
            // The least weights that bring every load up to 1. The instance then weighs their sum.
            let rows: Vec<Row> = blends.iter().map(|_| Row { demand: 1.0, amount: 1.0, cost: 2.0 }).collect();
            let mut program = Simplex::new(&rows);
            let entries = |d: usize| blends.iter().map(|blend| blend.used[d]).enumerate().collect();
            let weights: [usize; DIMENSIONS] = from_fn(|d| program.add(Column { cost: 1.0, entries: entries(d) }));
            program.solve(&mut Steps(100_000));
            mix = program.prices().iter().map(|price| price / program.cost().max(1.0)).collect();
            if program.cost() >= 1.0 - 1e-5 {
                break;
            }
            blends.push(Self::new(last.items.clone(), room, weights.map(|column| program.level(column))));
        }
        let mut counts = BTreeMap::<usize, f64>::new();
        for (blend, share) in blends.iter().zip(mix).filter(|(_, share)| *share > 0.0) {
            blend.load().for_each(|(item, count)| *counts.entry(item.lot.kind).or_default() += share * count);
        }
        // Some of each is left out, for the search to fill the corners with.
        let core =
            counts.into_iter().map(|(kind, count)| Lot { kind, count: (count - (count / 2.0).min(1.5) + 0.51) as u32 });
        let tightest = (0..blends.len()).min_by_key(|&at| blends[at].most(0, blends[at].capacity)).unwrap_or(0);
        (blends.swap_remove(tightest), core.collect())
    }

    fn new(mut items: Vec<Item>, room: [u64; DIMENSIONS], shares: [f64; DIMENSIONS]) -> Self {
        let is_used: [bool; DIMENSIONS] = from_fn(|d| items.iter().any(|item| item.size[d] > 0));
        let sum: f64 = shares.iter().sum();
        let unit = |d: usize| if is_used[d] { (FULL_WEIGHT * shares[d] / sum / room[d] as f64) as u64 } else { 0 };
        let units: [u64; DIMENSIONS] = from_fn(unit);
        let weigh = |size: [u64; DIMENSIONS]| (0..DIMENSIONS).map(|d| units[d] * size[d]).sum();
        items.iter_mut().for_each(|item| item.weight = weigh(item.size));
        let cross = |a: &Item, b: &Item| u128::from(a.value) * u128::from(b.weight);
        items.sort_by(|a, b| cross(b, a).cmp(&cross(a, b)));
        let mut before = vec![(0, 0)];
        for Item { lot, weight, value, .. } in &items {
            let (weights, values) = before[before.len() - 1];
            before.push((weights + weight * u64::from(lot.count), values + u128::from(*value) * u128::from(lot.count)));
        }
        let mut blend = Self { items, before, capacity: weigh(room), used: [0.0; DIMENSIONS] };
        let share = |d: usize| {
            blend.load().map(|(item, count)| item.size[d] as f64 * count).sum::<f64>() / room[d].max(1) as f64
        };
        blend.used = from_fn(share);
        blend
    }

    /// The value of the fractional load of the items from `first` on, rounded down as that of any load is whole.
    fn most(&self, first: usize, capacity: u64) -> u128 {
        let reach = self.before[first].0 + capacity;
        let split = first + self.before[first + 1..].partition_point(|&(weight, _)| weight <= reach);
        let spare = u128::from(reach - self.before[split].0);
        let fraction = self.items.get(split).map_or(0, |item| spare * u128::from(item.value) / u128::from(item.weight));
        self.before[split].1 - self.before[first].1 + fraction
    }

    /// How many of each item the fractional load has.
    fn load(&self) -> impl Iterator<Item = (&Item, f64)> {
        let taken = self.items.iter().zip(&self.before).take_while(|(_, (before, _))| *before <= self.capacity);
        taken.map(|(item, (before, _))| {
            let fitting = (self.capacity - before) as f64 / item.weight.max(1) as f64;
            (item, fitting.min(item.lot.count.into()))
        })
    }
}

struct Search<'a> {
    space: Space<'a>,
    chosen: Vec<Lot>,
    best: Vec<Lot>,
    record: u128,
    /// How many more may be looked at.
    nodes: usize,
}

impl Search<'_> {
    /// Tries only the loads that have `core`, which finds a good one sooner.
    fn around(&mut self, core: &[Lot], mut items: Vec<Item>, nodes: usize, steps: &mut Steps) {
        let mut value = 0;
        for item in &mut items {
            let wanted = find(core, item.lot.kind).map_or(0, |at| core[at].count.min(item.lot.count));
            let lot = Lot { count: wanted.min(self.space.room_for(item.lot.kind)), ..item.lot };
            if lot.count > 0 {
                self.space.add(lot);
                self.chosen.push(lot);
                item.lot.count -= lot.count;
                value += u128::from(item.value) * u128::from(lot.count);
            }
        }
        items.iter_mut().for_each(|item| item.lot.count = item.lot.count.min(self.space.room_for(item.lot.kind)));
        items.retain(|item| item.lot.count > 0);
        let (rest, _) = Blend::tightest(items, amounts(self.space.free), self.record.saturating_sub(value), steps);
        self.nodes = nodes;
        self.extend(&rest, 0, value, rest.capacity);
        self.chosen.drain(..).for_each(|lot| self.space.remove(lot));
        steps.spend((nodes - self.nodes) * STEPS_A_NODE);
    }

    /// Tries every way to add items from `first` on to a load of `value` that has `capacity` to spare.
    fn extend(&mut self, blend: &Blend, first: usize, value: u128, capacity: u64) {
        if value > self.record {
            self.record = value;
            self.best.clone_from(&self.chosen);
        }
        for (index, item) in blend.items.iter().enumerate().skip(first) {
            self.nodes = self.nodes.saturating_sub(1);
            if self.nodes == 0 || value + blend.most(index, capacity) <= self.record {
                return;
            }
            for count in (1..=item.lot.count.min(self.space.room_for(item.lot.kind))).rev() {
                let lot = Lot { count, ..item.lot };
                let value = value + u128::from(item.value) * u128::from(count);
                let capacity = capacity - item.weight * u64::from(count);
                // With fewer of the best item left, the bound only falls.
                if self.nodes == 0 || value + blend.most(index + 1, capacity) <= self.record {
                    break;
                }
                self.nodes -= 1;
                self.space.add(lot);
                self.chosen.push(lot);
                self.extend(blend, index + 1, value, capacity);
                self.chosen.pop();
                self.space.remove(lot);
            }
        }
    }
}
