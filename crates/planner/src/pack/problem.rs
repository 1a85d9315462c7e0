//! The tasks and types with nothing said twice, and the one test of fit that every search uses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::{Rate, Resources};

use super::{Candidate, Demand, Misfits, Packed};

pub const DIMENSIONS: usize = 4;

pub fn amounts(size: Resources) -> [u64; DIMENSIONS] {
    [size.cpu, size.memory_mib, size.gpu, size.interfaces].map(u64::from)
}

pub struct Problem<'a> {
    /// Cheapest first, without those that another beats in every way.
    pub types: Vec<Type>,
    /// The hardest to place first.
    kinds: Vec<Kind<'a>>,
}

#[derive(Clone, Copy)]
pub struct Type {
    pub room: Resources,
    pub rate: Rate,
    candidate: usize,
}

/// Demands whose tasks can stand in for each other.
struct Kind<'a> {
    like: &'a Demand,
    demands: Vec<usize>,
    count: u32,
}

/// Some tasks of a kind. A list of lots is sorted, and has no kind twice and no count of 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lot {
    pub kind: usize,
    pub count: u32,
}

/// An instance and its tasks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Load {
    pub of_type: usize,
    pub lots: Vec<Lot>,
}

#[derive(Clone, Debug, Default)]
pub struct Fleet {
    pub copies: BTreeMap<Load, u32>,
    pub rate: Rate,
}

impl<'a> Problem<'a> {
    /// The problem, and all its tasks.
    pub fn new(candidates: &[Candidate], demands: &'a [Demand]) -> Result<(Self, Vec<Lot>), Misfits> {
        let kinds = kinds(demands);
        let problem = Self { types: worthwhile(candidates, &kinds), kinds };
        let misfits =
            (0..problem.kinds.len()).filter(|&kind| problem.cheapest_for(&[Lot { kind, count: 1 }]).is_none());
        let misfits: BTreeSet<usize> = misfits.flat_map(|kind| problem.kinds[kind].demands.clone()).collect();
        if !misfits.is_empty() {
            return Err(Misfits(misfits.into_iter().collect()));
        }
        let tasks = problem.kinds.iter().enumerate().map(|(kind, all)| Lot { kind, count: all.count }).collect();
        Ok((problem, tasks))
    }

    /// The least that the tasks reserve.
    pub fn total(&self, lots: &[Lot]) -> [u64; DIMENSIONS] {
        lots.iter().fold([0; DIMENSIONS], |sum, lot| {
            let size = amounts(self.kinds[lot.kind].like.shape.size);
            std::array::from_fn(|d| sum[d] + size[d] * u64::from(lot.count))
        })
    }

    pub fn empty(&self, of_type: usize) -> Space<'_> {
        let of_type = self.types[of_type];
        Space { kinds: &self.kinds, of_type, free: of_type.room, solitary: Vec::new() }
    }

    /// The cheapest type of which one instance holds all these tasks.
    pub fn cheapest_for(&self, lots: &[Lot]) -> Option<usize> {
        let total = self.total(lots);
        (0..self.types.len()).find(|&of_type| {
            let is_large_enough = amounts(self.types[of_type].room).into_iter().zip(total).all(|(has, sum)| has >= sum);
            is_large_enough && self.empty(of_type).takes(lots)
        })
    }

    /// A fleet's rate is a sum of the types' rates, and so a multiple of whatever divides them all.
    pub fn round_up(&self, bound: Rate) -> Rate {
        let unit = self.types.iter().fold(0, |unit, each| gcd(unit, each.rate.nanos() as u64));
        (bound.nanos() as u64).checked_next_multiple_of(unit).map_or(bound, |nanos| Rate::from_nanos(nanos as i64))
    }

    /// Deals the tasks of each kind's demands out to the instances.
    pub fn instances(&self, fleet: &Fleet, demands: &[Demand]) -> Vec<Packed> {
        let each_task = |&index: &usize| std::iter::repeat_n(index, demands[index].count as usize);
        let mut queues: Vec<_> = self.kinds.iter().map(|kind| kind.demands.iter().flat_map(each_task)).collect();
        let mut loads: Vec<_> = fleet.copies.iter().collect();
        loads.sort_by_key(|(load, _)| self.types[load.of_type].candidate);
        let each_instance = loads.into_iter().flat_map(|(load, &copies)| std::iter::repeat_n(load, copies as usize));
        let packed = each_instance.map(|load| {
            let mut tasks = BTreeMap::new();
            for lot in &load.lots {
                let dealt = queues[lot.kind].by_ref().take(lot.count as usize);
                dealt.for_each(|demand| *tasks.entry(demand).or_default() += 1);
            }
            Packed { candidate: self.types[load.of_type].candidate, tasks: tasks.into_iter().collect() }
        });
        packed.collect()
    }
}

fn kinds(demands: &[Demand]) -> Vec<Kind<'_>> {
    let mut alike = BTreeMap::new();
    for (index, like) in demands.iter().enumerate().filter(|(_, demand)| demand.count > 0) {
        let key = (&like.shape, &like.barred, like.is_distinct.then_some(index));
        let kind = alike.entry(key).or_insert(Kind { like, demands: Vec::new(), count: 0 });
        kind.demands.push(index);
        kind.count += like.count;
    }
    let mut kinds: Vec<Kind> = alike.into_values().collect();
    let largest = amounts(kinds.iter().map(|kind| kind.like.shape.size).fold(Resources::ZERO, Resources::greatest));
    kinds.sort_by_cached_key(|kind| {
        let shares =
            amounts(kind.like.shape.size).into_iter().zip(largest).map(|(own, most)| (own << 20) / most.max(1));
        Reverse((kind.is_solitary(), shares.sum::<u64>()))
    });
    kinds
}

/// The candidates that no other matches in room, price and the tasks that it may run.
fn worthwhile(candidates: &[Candidate], kinds: &[Kind]) -> Vec<Type> {
    let bars: BTreeSet<&Vec<usize>> = kinds.iter().map(|kind| &kind.like.barred).collect();
    let needed: Resources = kinds.iter().map(|kind| kind.like.shape.size.times(kind.count)).sum();
    let outdoes = |one: &Type, other: &Type| {
        let is_barred = |bar: &[usize], each: &Type| bar.binary_search(&each.candidate).is_ok();
        other.room.least(needed).fits_in(one.room)
            && bars.iter().all(|bar| is_barred(bar, other) || !is_barred(bar, one))
    };
    let all =
        candidates.iter().enumerate().map(|(candidate, &Candidate { room, rate })| Type { room, rate, candidate });
    let mut all: Vec<Type> = all.collect();
    all.sort_by_key(|each| (each.rate, Reverse(each.room)));
    let mut kept = Vec::new();
    for each in all {
        if !kept.iter().any(|cheaper| outdoes(cheaper, &each)) {
            kept.push(each);
        }
    }
    kept
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Kind<'_> {
    fn is_solitary(&self) -> bool {
        self.like.is_distinct || !self.like.shape.ports.is_empty()
    }

    fn shares_a_port_with(&self, other: &Self) -> bool {
        self.like.shape.ports.iter().any(|port| other.like.shape.ports.contains(port))
    }
}

/// An instance that is being filled.
pub struct Space<'a> {
    kinds: &'a [Kind<'a>],
    of_type: Type,
    pub free: Resources,
    /// The kinds on it that exclude others.
    solitary: Vec<usize>,
}

impl Space<'_> {
    /// What a task reserves here.
    #[inline]
    pub fn size(&self, kind: usize) -> Resources {
        self.kinds[kind].like.shape.size_on(self.of_type.room)
    }

    /// How many more tasks of a kind it takes.
    #[inline]
    pub fn room_for(&self, kind: usize) -> u32 {
        let (own, size) = (&self.kinds[kind], self.size(kind));
        if !size.fits_in(self.free) || own.like.barred.binary_search(&self.of_type.candidate).is_ok() {
            0
        } else if own.is_solitary() {
            self.solitary.iter().all(|&other| other != kind && !own.shares_a_port_with(&self.kinds[other])).into()
        } else {
            size.copies_in(self.free)
        }
    }

    pub fn add(&mut self, lot: Lot) {
        self.free -= self.size(lot.kind).times(lot.count);
        self.solitary.extend(self.kinds[lot.kind].is_solitary().then_some(lot.kind));
    }

    pub fn remove(&mut self, lot: Lot) {
        self.free += self.size(lot.kind).times(lot.count);
        self.solitary.retain(|&kind| kind != lot.kind);
    }

    fn takes(mut self, lots: &[Lot]) -> bool {
        lots.iter().all(|&lot| {
            let fits = lot.count <= self.room_for(lot.kind);
            self.add(lot);
            fits
        })
    }
}

impl Fleet {
    pub fn add(&mut self, problem: &Problem, load: Load, copies: u32) {
        self.rate += problem.types[load.of_type].rate.scaled(copies.into(), 1);
        *self.copies.entry(load).or_default() += copies;
    }

    pub fn remove(&mut self, problem: &Problem, load: &Load, copies: u32) {
        self.rate -= problem.types[load.of_type].rate.scaled(copies.into(), 1);
        match self.copies.get_mut(load) {
            Some(count) if *count > copies => *count -= copies,
            _ => drop(self.copies.remove(load)),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.rate += other.rate;
        other.copies.into_iter().for_each(|(load, copies)| *self.copies.entry(load).or_default() += copies);
    }
}

/// Where `kind` is in a list of lots.
pub fn find(lots: &[Lot], kind: usize) -> Option<usize> {
    lots.binary_search_by_key(&kind, |lot| lot.kind).ok()
}

/// Any lots, as a list.
pub fn merged(mut lots: Vec<Lot>) -> Vec<Lot> {
    lots.retain(|lot| lot.count > 0);
    lots.sort_unstable();
    let sum = |alike: &[Lot]| Lot { kind: alike[0].kind, count: alike.iter().map(|lot| lot.count).sum() };
    lots.chunk_by(|a, b| a.kind == b.kind).map(sum).collect()
}

/// How many times `tasks` has all of `lots`.
pub fn copies_among(lots: &[Lot], tasks: &[Lot]) -> u32 {
    lots.iter().map(|lot| find(tasks, lot.kind).map_or(0, |at| tasks[at].count / lot.count)).min().unwrap_or(0)
}

/// Takes `lots` out of `tasks`, `copies` times.
pub fn take(tasks: &mut Vec<Lot>, lots: &[Lot], copies: u32) {
    for lot in lots {
        if let Some(at) = find(tasks, lot.kind) {
            tasks[at].count -= lot.count * copies;
        }
    }
    tasks.retain(|lot| lot.count > 0);
}
