//! One capacity provider, as AWS's APIs show it.

use std::collections::BTreeMap;
use std::ops::Index;

use plimsoll_model::ecs::{Port, Preference};
use plimsoll_model::{Purchase, Rate, Resources, ServiceName, Time, TypeName, Zone};
use serde::Serialize;

macro_rules! positions {
    ($($(#[$doc:meta])* $name:ident: $field:ident -> $item:ty,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(pub usize);

        impl Index<$name> for Snapshot {
            type Output = $item;
            fn index(&self, id: $name) -> &$item {
                &self.$field[id.0]
            }
        }
    )*};
}

positions! {
    OfferId: offers -> Offer,
    ZoneId: zones -> Zone,
    KindId: kinds -> Kind,
    ServiceKey: services -> Service,
}

/// The number that whoever keeps the snapshot gave to an instance. Later instances have higher ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct InstanceKey(pub u32);

/// Kept up to date, not rebuilt. Its lists only grow, so that positions in them stay valid from one plan to the next.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub now: Time,
    pub purchase: Purchase,
    /// The group's bounds, in instances.
    pub min_size: u32,
    pub max_size: u32,
    /// Managed scaling's target.
    pub target_percent: u32,
    pub zones: Vec<Zone>,
    pub offers: Vec<Offer>,
    pub kinds: Vec<Kind>,
    pub services: Vec<Service>,
    /// In key order. A launch is here from the moment that it is accepted, and a removal until it is carried out.
    pub instances: Vec<Instance>,
    /// The tasks in `PROVISIONING`.
    pub waiting: BTreeMap<KindId, Waiting>,
    /// The cluster's queue is at its limit, so there may be demand that cannot be seen.
    pub is_queue_full: bool,
    /// When each pool last refused a launch or took an instance back.
    pub failures: BTreeMap<(OfferId, ZoneId), Time>,
}

/// An instance type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub instance_type: TypeName,
    /// What it registers, less what daemons take.
    pub room: Resources,
    /// For each zone, its price with its volumes; `None` where it may not be bought.
    pub rates: Vec<Option<Rate>>,
}

/// Tasks that are alike for placement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kind {
    pub size: Resources,
    /// `None` for standalone tasks.
    pub service: Option<ServiceKey>,
    /// Fixed host ports.
    pub ports: Vec<Port>,
    /// No two share an instance, by `distinctInstance` or by taking all its GPUs.
    pub is_distinct: bool,
    /// Types and zones that its architecture, subnets or readable constraints rule out. Sorted.
    pub barred_offers: Vec<OfferId>,
    pub barred_zones: Vec<ZoneId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiting {
    pub count: u32,
    /// When the oldest of them was created.
    pub since: Time,
}

/// A replica service.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Service {
    pub name: ServiceName,
    pub desired: u32,
    pub running: u32,
    /// Tasks for this provider that it needs and that a full queue keeps it from creating, and their kind.
    pub unqueued: Option<(KindId, u32)>,
    pub is_deploying: bool,
    pub minimum_healthy: u32,
    pub maximum_tasks: u32,
    /// Its placement strategies, or ECS's default ones.
    pub preferences: Vec<Preference>,
    /// ECS moves its tasks to any zone that has room and two fewer of them than another.
    pub rebalances_zones: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Launched, or about to be, and not yet registered.
    Starting,
    Active,
    Draining,
    /// A removal is under way, or its group is terminating it.
    Leaving,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    pub key: InstanceKey,
    pub offer: OfferId,
    pub zone: ZoneId,
    pub rate: Rate,
    pub status: Status,
    pub launched: Time,
    /// When it registered or a task last came to it or left it.
    pub changed: Time,
    /// Its offer's room, less `tasks`.
    pub free: Resources,
    /// Those that hold room on it, stopping ones included and daemons left out.
    pub tasks: Vec<Task>,
    /// EC2 has given notice that it will take it back.
    pub has_warning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    pub kind: KindId,
    pub placed: Time,
    pub is_stopping: bool,
    pub protected_until: Time,
}

impl Snapshot {
    /// A group that may buy `offers`, and has no instance, no task and no room to grow yet.
    pub fn empty(now: Time, purchase: Purchase, zones: Vec<Zone>, offers: Vec<Offer>) -> Self {
        Self {
            now,
            purchase,
            min_size: 0,
            max_size: 0,
            target_percent: 100,
            zones,
            offers,
            kinds: Vec::new(),
            services: Vec::new(),
            instances: Vec::new(),
            waiting: BTreeMap::new(),
            is_queue_full: false,
            failures: BTreeMap::new(),
        }
    }

    pub fn instance(&self, key: InstanceKey) -> Option<&Instance> {
        Some(&self.instances[self.position(key)?])
    }

    pub fn position(&self, key: InstanceKey) -> Option<usize> {
        self.instances.binary_search_by_key(&key, |instance| instance.key).ok()
    }

    /// Of the resource that its tasks reserve the most of.
    pub fn used_percent(&self, instance: &Instance) -> u32 {
        let room = self[instance.offer].room;
        let used = room - instance.free;
        let percent = |used: u32, room: u32| (u64::from(used) * 100 / u64::from(room.max(1))) as u32;
        percent(used.cpu, room.cpu).max(percent(used.memory_mib, room.memory_mib)).max(percent(used.gpu, room.gpu))
    }

    /// What forbids moving an instance's tasks by draining it, if anything does.
    pub fn hold_on(&self, instance: &Instance) -> Option<Hold> {
        instance.tasks.iter().filter(|task| !task.is_stopping).find_map(|task| {
            let Some(key) = self[task.kind].service else { return Some(Hold::StandaloneTask) };
            let service = &self[key];
            let holds = [
                (task.protected_until > self.now, Hold::ProtectedTask),
                (service.is_deploying, Hold::Deployment),
                (service.running < service.desired, Hold::BelowStrength),
                (service.maximum_tasks <= service.minimum_healthy, Hold::NoRoomToReplace),
                (service.desired <= 1 && service.minimum_healthy == 0, Hold::LastTask),
            ];
            holds.into_iter().find_map(|(applies, hold)| applies.then_some(hold))
        })
    }
}

impl Offer {
    /// Its price in the cheapest zone where it may be bought.
    pub fn lowest_rate(&self) -> Option<Rate> {
        self.rates.iter().flatten().copied().min()
    }
}

impl Kind {
    pub fn allows(&self, offer: OfferId, zone: ZoneId) -> bool {
        self.barred_offers.binary_search(&offer).is_err() && !self.barred_zones.contains(&zone)
    }

    /// Whether an instance takes at most one.
    pub fn is_solitary(&self) -> bool {
        self.is_distinct || !self.ports.is_empty()
    }

    pub fn shares_a_port_with(&self, other: &Self) -> bool {
        self.ports.iter().any(|port| other.ports.contains(port))
    }
}

impl Service {
    pub fn spreads_over_zones(&self) -> bool {
        self.preferences.first() == Some(&Preference::SpreadZones)
    }
}

/// Why no controller may drain an instance to move its tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    StandaloneTask,
    ProtectedTask,
    Deployment,
    BelowStrength,
    NoRoomToReplace,
    LastTask,
}
