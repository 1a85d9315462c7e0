//! Which active instances have room, indexed so that placing a task does not look at all of them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use plimsoll_model::{Resources, Zone};

use super::{ClusterId, Host, ProviderId};
use crate::Luck;
use crate::ec2::InstanceId;

/// Blocks split at twice this, which keeps an update within a few cache lines.
const BLOCK: usize = 16;

/// The order in which a search meets instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    LeastCpu,
    LeastMemory,
    /// Unrelated to how full an instance is.
    Shuffled,
}

impl Order {
    fn key(self, instance: InstanceId, free: Resources) -> u64 {
        let major = match self {
            Self::LeastCpu => free.cpu,
            Self::LeastMemory => free.memory_mib,
            Self::Shuffled => Luck::new(instance.0.into()).rank() as u32,
        };
        u64::from(major) << 32 | u64::from(instance.0)
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: u64,
    free: Resources,
}

impl Entry {
    fn instance(&self) -> InstanceId {
        InstanceId(self.key as u32)
    }
}

/// A sorted run of instances, with the most that any of them has of each resource.
#[derive(Clone, Debug)]
struct Block {
    entries: Vec<Entry>,
    last: u64,
    most: Resources,
}

impl Block {
    fn of(entries: Vec<Entry>) -> Self {
        let mut block = Self { entries, last: 0, most: Resources::ZERO };
        block.summarise();
        block
    }

    fn summarise(&mut self) {
        self.last = self.entries.last().map_or(0, |entry| entry.key);
        self.most = self.entries.iter().fold(Resources::ZERO, |most, entry| most.greatest(entry.free));
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sorted {
    order: Order,
    blocks: Vec<Block>,
}

impl Sorted {
    fn insert(&mut self, instance: InstanceId, free: Resources) {
        let entry = Entry { key: self.order.key(instance, free), free };
        let Some(last) = self.blocks.len().checked_sub(1) else { return self.blocks.push(Block::of(vec![entry])) };
        let at = self.blocks.partition_point(|block| block.last < entry.key).min(last);
        let block = &mut self.blocks[at];
        block.entries.insert(block.entries.partition_point(|other| other.key < entry.key), entry);
        (block.last, block.most) = (block.last.max(entry.key), block.most.greatest(free));
        if block.entries.len() >= 2 * BLOCK {
            let upper = Block::of(block.entries.split_off(BLOCK));
            block.summarise();
            self.blocks.insert(at + 1, upper);
        }
    }

    fn remove(&mut self, instance: InstanceId, free: Resources) {
        let key = self.order.key(instance, free);
        let at = self.blocks.partition_point(|block| block.last < key);
        let block = &mut self.blocks[at];
        block.entries.remove(block.entries.partition_point(|entry| entry.key < key));
        block.summarise();
        if block.entries.is_empty() {
            self.blocks.remove(at);
        }
    }

    /// Visits the instances that `size` fits, in order, until told to stop. A shuffled search starts where `draw` says.
    pub fn search(&self, size: Resources, draw: u64, mut visit: impl FnMut(InstanceId, Resources) -> ControlFlow<()>) {
        let mut scan = |from: u64, to: u64| {
            let blocks = &self.blocks[self.blocks.partition_point(|block| block.last < from)..];
            let entries = blocks.iter().filter(|block| size.fits_in(block.most)).flat_map(|block| &block.entries);
            let mut fitting = entries.take_while(|e| e.key < to).filter(|e| e.key >= from && size.fits_in(e.free));
            fitting.try_for_each(|entry| visit(entry.instance(), entry.free))
        };
        let start = match self.order {
            Order::Shuffled => self.nth_key(draw),
            order => order.key(InstanceId(0), size),
        };
        if scan(start, u64::MAX).is_continue() && self.order == Order::Shuffled {
            let _ = scan(0, start);
        }
    }

    fn nth_key(&self, draw: u64) -> u64 {
        let count: usize = self.blocks.iter().map(|block| block.entries.len()).sum();
        let nth = draw.checked_rem(count as u64).unwrap_or(0) as usize;
        self.blocks.iter().flat_map(|block| &block.entries).nth(nth).map_or(0, |entry| entry.key)
    }
}

/// The active instances of one provider in one zone.
#[derive(Clone, Debug)]
pub(super) struct Pool {
    /// Never empty. The orders other than the first are added when a task first asks for them.
    orders: Vec<Sorted>,
}

impl Default for Pool {
    fn default() -> Self {
        Self { orders: vec![Sorted { order: Order::LeastCpu, blocks: Vec::new() }] }
    }
}

impl Pool {
    fn prepare(&mut self, order: Order) {
        if self.orders.iter().all(|sorted| sorted.order != order) {
            let mut sorted = Sorted { order, blocks: Vec::new() };
            self.instances().for_each(|(instance, free)| sorted.insert(instance, free));
            self.orders.push(sorted);
        }
    }

    /// Falls back on the first order if `order` was not prepared.
    pub fn by(&self, order: Order) -> &Sorted {
        self.orders.iter().find(|sorted| sorted.order == order).unwrap_or(&self.orders[0])
    }

    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, Resources)> {
        self.orders[0].blocks.iter().flat_map(|block| &block.entries).map(|entry| (entry.instance(), entry.free))
    }

    pub fn is_empty(&self) -> bool {
        self.orders[0].blocks.is_empty()
    }

    /// The most that any instance has left of each resource; `None` without instances.
    pub fn most(&self) -> Option<Resources> {
        self.orders[0].blocks.iter().map(|block| block.most).reduce(Resources::greatest)
    }
}

/// The instances that a task may use: those of one provider, or with a launch type all of the cluster's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    pub cluster: ClusterId,
    pub provider: Option<ProviderId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Room {
    pools: BTreeMap<(ClusterId, Option<ProviderId>), BTreeMap<Zone, Pool>>,
}

impl Room {
    pub fn add(&mut self, id: InstanceId, host: &Host) {
        if host.drain.is_none() {
            self.pool_of(host).orders.iter_mut().for_each(|sorted| sorted.insert(id, host.free));
        }
    }

    pub fn remove(&mut self, id: InstanceId, host: &Host) {
        if host.drain.is_none() {
            self.pool_of(host).orders.iter_mut().for_each(|sorted| sorted.remove(id, host.free));
        }
    }

    /// Notes that an instance that had `before` now has `host.free`.
    pub fn update(&mut self, id: InstanceId, host: &Host, before: Resources) {
        if host.drain.is_none() {
            for sorted in &mut self.pool_of(host).orders {
                sorted.remove(id, before);
                sorted.insert(id, host.free);
            }
        }
    }

    pub fn prepare(&mut self, scope: Scope, order: Order) {
        let pools = self.pools.range_mut(scope.keys()).flat_map(|(_, zones)| zones.values_mut());
        pools.for_each(|pool| pool.prepare(order));
    }

    pub fn pools(&self, scope: Scope) -> impl Iterator<Item = (&Zone, &Pool)> {
        self.pools.range(scope.keys()).flat_map(|(_, zones)| zones)
    }

    fn pool_of(&mut self, host: &Host) -> &mut Pool {
        self.pools.entry((host.cluster, host.provider)).or_default().entry(host.zone.clone()).or_default()
    }
}

impl Scope {
    fn keys(self) -> std::ops::RangeInclusive<(ClusterId, Option<ProviderId>)> {
        (self.cluster, self.provider)..=(self.cluster, self.provider.or(Some(ProviderId(u32::MAX))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_a_scan_of_every_instance_finds() {
        let mut draws = Luck::new(1).stream();
        let mut draw = || Resources::new(draws.within(0..=64) as u32, draws.within(0..=64) as u32);
        for order in [Order::LeastCpu, Order::LeastMemory, Order::Shuffled] {
            let mut sorted = Sorted { order, blocks: Vec::new() };
            let mut plain = BTreeMap::new();
            for step in 0..1500_u32 {
                let (instance, free, size) = (InstanceId(step * 7 % 200), draw(), draw());
                plain.insert(instance, free).inspect(|before| sorted.remove(instance, *before));
                sorted.insert(instance, free);

                let mut found = Vec::new();
                sorted.search(size, step.into(), |instance, free| {
                    found.push((order.key(instance, free), instance));
                    ControlFlow::Continue(())
                });
                assert!(order == Order::Shuffled || found.is_sorted());
                let mut found: Vec<_> = found.into_iter().map(|(_, instance)| instance).collect();
                found.sort();
                let fitting = plain.iter().filter(|(_, free)| size.fits_in(**free));
                assert_eq!(found, fitting.map(|(instance, _)| *instance).collect::<Vec<_>>());
            }
        }
    }
}
