//! Karpenter's scheduling simulation, on which both buying and consolidating rest.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use plimsoll_model::Time;

use super::node::{Market, Node};
use super::spread::{Census, Zones};
use crate::{Bin, Instance, KindId, ServiceKey, Snapshot, Status};

/// Tasks of one kind that need a place.
#[derive(Clone, Copy, Debug)]
pub struct Pending {
    pub kind: KindId,
    pub count: u32,
    pub since: Time,
    /// They are on the instances that the move being tried would take away.
    pub is_evicted: bool,
}

/// An instance that exists or is starting.
#[derive(Clone, Debug)]
pub struct Host<'a> {
    pub instance: &'a Instance,
    bin: Bin,
    pub takes_evicted: bool,
    pub is_nominated: bool,
}

#[derive(Clone)]
pub struct Schedule<'a> {
    market: &'a Market<'a>,
    /// The ready ones first.
    pub hosts: Vec<Host<'a>>,
    pub census: Census,
    pub nodes: Vec<Node>,
    /// A move that needs more new nodes than this is of no interest, so the simulation stops short.
    pub max_nodes: usize,
    pub left_over: Vec<Pending>,
}

/// Where tasks of one kind may still go. Room only shrinks, so what has refused one task is not asked again.
struct Search {
    first_host: usize,
    /// Each planned node's tasks and position.
    nodes: BTreeSet<(u32, usize)>,
    allowed: Zones,
    spread: Option<ServiceKey>,
}

impl<'a> Schedule<'a> {
    pub fn new(market: &'a Market<'a>, instances: impl Iterator<Item = &'a Instance>, census: Census) -> Self {
        let host = |instance: &'a Instance| Host {
            instance,
            bin: Bin::of(market.snapshot, instance),
            takes_evicted: instance.status == Status::Active,
            is_nominated: false,
        };
        let mut hosts: Vec<_> = instances.map(host).collect();
        hosts.sort_by_key(|host| host.instance.status != Status::Active);
        Self { market, hosts, census, nodes: Vec::new(), max_nodes: usize::MAX, left_over: Vec::new() }
    }

    /// Places the largest tasks first: by CPU, then by memory, then the oldest.
    pub fn place_all(&mut self, mut batch: Vec<Pending>) {
        let snapshot = self.snapshot();
        batch.sort_by_key(|tasks| {
            let size = snapshot[tasks.kind].size;
            (Reverse((size.cpu, size.memory_mib)), tasks.since)
        });
        for tasks in batch {
            let kind = &snapshot[tasks.kind];
            let mut search = Search {
                first_host: 0,
                nodes: self.nodes.iter().enumerate().map(|(position, node)| (node.tasks, position)).collect(),
                allowed: Zones::allowed(snapshot, kind),
                spread: kind.service.filter(|&service| snapshot[service].spreads_over_zones()),
            };
            let placed = (0..tasks.count).take_while(|_| self.place(tasks, &mut search)).count() as u32;
            if placed < tasks.count {
                self.left_over.push(Pending { count: tasks.count - placed, ..tasks });
            }
            if self.nodes.len() > self.max_nodes {
                return;
            }
        }
    }

    fn place(&mut self, task: Pending, search: &mut Search) -> bool {
        let all = search.allowed;
        let Some(service) = search.spread else {
            return self.on_host(task, search, all) || self.on_node(task, search, all) || self.open(task, search, all);
        };
        let emptiest = self.census.emptiest(service, all);
        let may_skew = self.census.is_in_two_zones(service);
        self.on_host(task, search, emptiest)
            || (may_skew && self.on_host(task, search, all))
            || self.on_node(task, search, emptiest)
            || (may_skew && task.is_evicted && self.on_node(task, search, all))
            || self.open(task, search, emptiest)
            // As Karpenter drops a preference that nothing can meet.
            || self.on_host(task, search, all)
            || self.on_node(task, search, all)
            || self.open(task, search, all)
    }

    fn on_host(&mut self, task: Pending, search: &mut Search, zones: Zones) -> bool {
        let snapshot = self.snapshot();
        let kind = &snapshot[task.kind];
        let has_room = |host: &Host<'_>| {
            host.bin.room_for(snapshot, Some(task.kind), kind) > 0 && (host.takes_evicted || !task.is_evicted)
        };
        search.first_host += self.hosts[search.first_host..].iter().take_while(|host| !has_room(host)).count();
        let mut hosts = self.hosts[search.first_host..].iter_mut();
        let Some(host) = hosts.find(|host| zones.contains(host.bin.zone) && has_room(host)) else { return false };
        host.bin.add(Some(task.kind), kind, 1);
        host.is_nominated = true;
        if let Some(service) = search.spread {
            *self.census.count(service, host.bin.zone) += 1;
        }
        true
    }

    /// Tries the nodes with the fewest tasks first.
    fn on_node(&mut self, task: Pending, search: &mut Search, zones: Zones) -> bool {
        while let Some(&entry) = search.nodes.iter().find(|(_, at)| self.nodes[*at].zones & zones != Zones::NONE) {
            search.nodes.remove(&entry);
            if self.add_to_node(entry.1, task, search, zones) {
                return true;
            }
        }
        false
    }

    fn open(&mut self, task: Pending, search: &mut Search, zones: Zones) -> bool {
        let Some(node) = self.market.open(task.kind, zones) else { return false };
        self.nodes.push(node);
        self.add_to_node(self.nodes.len() - 1, task, search, zones)
    }

    /// A task that is spread ties the node to one zone.
    fn add_to_node(&mut self, position: usize, task: Pending, search: &mut Search, zones: Zones) -> bool {
        let node = &mut self.nodes[position];
        let is_added = match search.spread {
            None => node.try_add(self.market, task.kind, zones),
            Some(service) => {
                let zone =
                    (node.zones & zones).iter().find(|&it| node.try_add(self.market, task.kind, Zones::only(it)));
                zone.inspect(|&zone| *self.census.count(service, zone) += 1).is_some()
            }
        };
        search.nodes.extend(is_added.then_some((node.tasks, position)));
        is_added
    }

    fn snapshot(&self) -> &'a Snapshot {
        self.market.snapshot
    }
}
