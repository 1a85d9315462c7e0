//! The most valuable load of one instance, by branch and bound in integers.
//!
//! Any weights of the resources blend them into one, and the fractional knapsack over that blend is worth at least as
//! much as any load. It prunes the search, and stands in for the answer where the search is cut short.

use std::array::from_fn;

use super::Steps;
use super::problem::{DIMENSIONS, Lot, Problem, Space, amounts, merged};

/// How many blends are tried for the tightest.
const BLENDS: usize = 6;
/// What the whole of an instance weighs, about.
const FULL_WEIGHT: f64 = (1_u64 << 40) as f64;
const STEPS_A_NODE: usize = 40;
const STEPS_TO_SORT_A_KIND: usize = 80;

pub struct Found {
    /// The best load found that is worth more than was asked; empty if none was.
    pub lots: Vec<Lot>,
    /// No load is worth more.
    pub most: u128,
    pub is_exact: bool,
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
    let blend = Blend::tightest(items.collect(), amounts(space.free), floor, steps);
    let mut search = Search { blend: &blend, space, chosen: Vec::new(), best: Vec::new(), record: floor, nodes };
    search.extend(0, 0, blend.capacity);
    steps.spend((tasks.0.len() + nodes - search.nodes) * STEPS_A_NODE);
    let is_exact = search.nodes > 0;
    let most = if is_exact { search.record } else { blend.most(0, blend.capacity).max(search.record) };
    Found { lots: merged(search.best), most, is_exact }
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
}

impl Blend {
    /// Moves weight toward the resources that the fractional load overdraws.
    fn tightest(items: Vec<Item>, room: [u64; DIMENSIONS], floor: u128, steps: &mut Steps) -> Self {
        let mut shares = [1.0; DIMENSIONS];
        let mut best = Self::new(items, room, shares);
        let mut used = best.used();
        for _ in 1..BLENDS {
            steps.spend(best.items.len() * STEPS_TO_SORT_A_KIND);
            if best.most(0, best.capacity) <= floor {
                break;
            }
            shares = from_fn(|d| shares[d] * (used[d] / room[d].max(1) as f64).clamp(0.1, 2.0));
            let blend = Self::new(best.items.clone(), room, shares);
            used = blend.used();
            if blend.most(0, blend.capacity) < best.most(0, best.capacity) {
                best = blend;
            }
        }
        best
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
        Self { items, before, capacity: weigh(room) }
    }

    /// The value of the fractional load of the items from `first` on, rounded down as that of any load is whole.
    fn most(&self, first: usize, capacity: u64) -> u128 {
        let reach = self.before[first].0 + capacity;
        let split = first + self.before[first + 1..].partition_point(|&(weight, _)| weight <= reach);
        let spare = u128::from(reach - self.before[split].0);
        let fraction = self.items.get(split).map_or(0, |item| spare * u128::from(item.value) / u128::from(item.weight));
        self.before[split].1 - self.before[first].1 + fraction
    }

    /// What the fractional load takes of each resource.
    fn used(&self) -> [f64; DIMENSIONS] {
        self.items.iter().zip(&self.before).fold([0.0; DIMENSIONS], |sum, (item, &(before, _))| {
            let fitting = self.capacity.saturating_sub(before) as f64 / item.weight.max(1) as f64;
            from_fn(|d| sum[d] + item.size[d] as f64 * fitting.min(item.lot.count.into()))
        })
    }
}

struct Search<'a> {
    blend: &'a Blend,
    space: Space<'a>,
    chosen: Vec<Lot>,
    best: Vec<Lot>,
    record: u128,
    /// How many more may be looked at.
    nodes: usize,
}

impl Search<'_> {
    /// Tries every way to add items from `first` on to a load of `value` that has `capacity` to spare.
    fn extend(&mut self, first: usize, value: u128, capacity: u64) {
        if value > self.record {
            self.record = value;
            self.best.clone_from(&self.chosen);
        }
        for (index, item) in self.blend.items.iter().enumerate().skip(first) {
            self.nodes = self.nodes.saturating_sub(1);
            if self.nodes == 0 || value + self.blend.most(index, capacity) <= self.record {
                return;
            }
            for count in (1..=item.lot.count.min(self.space.room_for(item.lot.kind))).rev() {
                let lot = Lot { count, ..item.lot };
                let value = value + u128::from(item.value) * u128::from(count);
                let capacity = capacity - item.weight * u64::from(count);
                // With fewer of the best item left, the bound only falls.
                if self.nodes == 0 || value + self.blend.most(index + 1, capacity) <= self.record {
                    break;
                }
                self.nodes -= 1;
                self.space.add(lot);
                self.chosen.push(lot);
                self.extend(index + 1, value, capacity);
                self.chosen.pop();
                self.space.remove(lot);
            }
        }
    }
}
