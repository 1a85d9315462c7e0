//! Snapshots built by hand, for tests.

use plimsoll_model::ecs::Preference;
use plimsoll_model::{Purchase, Rate, Resources, Time};

use crate::{
    Action, Instance, InstanceKey, Kind, KindId, Offer, OfferId, Plan, Service, ServiceKey, Snapshot, Status, Task,
    Waiting, ZoneId,
};

/// Whole vCPUs and GiB.
pub fn size(vcpus: u32, gib: u32) -> Resources {
    Resources::new(vcpus * 1024, gib * 1024)
}

impl Snapshot {
    /// An empty On-Demand group in three zones, with types given by name, room and dollars an hour.
    pub fn selling(offers: &[(&str, Resources, f64)]) -> Self {
        let offer = |&(name, room, dollars): &(&str, Resources, f64)| Offer {
            instance_type: name.into(),
            room,
            rates: vec![Some(Rate::from_dollars(dollars)); 3],
        };
        let zones = ["us-east-1a", "us-east-1b", "us-east-1c"].map(Into::into).into();
        Self {
            max_size: 1000,
            ..Self::empty(Time::ZERO, Purchase::OnDemand, zones, offers.iter().map(offer).collect())
        }
    }

    pub fn offer_named(&self, name: &str) -> OfferId {
        OfferId(self.offers.iter().position(|offer| offer.instance_type.as_str() == name).unwrap())
    }

    pub fn add_standalone(&mut self, size: Resources) -> KindId {
        self.kinds.push(Kind { size, ..Kind::default() });
        KindId(self.kinds.len() - 1)
    }

    /// A service at full strength, with ECS's default 100 and 200 percent.
    pub fn add_service(&mut self, size: Resources, desired: u32, preferences: &[Preference]) -> KindId {
        self.kinds.push(Kind { size, service: Some(ServiceKey(self.services.len())), ..Kind::default() });
        self.services.push(Service {
            desired,
            running: desired,
            minimum_healthy: desired,
            maximum_tasks: 2 * desired,
            preferences: preferences.to_vec(),
            ..Service::default()
        });
        KindId(self.kinds.len() - 1)
    }

    pub fn queue(&mut self, kind: KindId, count: u32) {
        self.waiting.entry(kind).or_insert(Waiting { count: 0, since: self.now }).count += count;
    }

    /// An active instance.
    pub fn add_instance(&mut self, name: &str, zone: usize, tasks: &[KindId]) -> InstanceKey {
        let key = self.launch(self.offer_named(name), ZoneId(zone));
        self.instance_mut(key).status = Status::Active;
        self.set_tasks(key, tasks);
        key
    }

    pub fn instance_mut(&mut self, key: InstanceKey) -> &mut Instance {
        let position = self.position(key).unwrap();
        &mut self.instances[position]
    }

    pub fn set_tasks(&mut self, key: InstanceKey, kinds: &[KindId]) {
        let now = self.now;
        let free = self[self.instance(key).unwrap().offer].room - kinds.iter().map(|&kind| self[kind].size).sum();
        let task = |&kind| Task { kind, placed: now, is_stopping: false, protected_until: Time::ZERO };
        let instance = self.instance_mut(key);
        (instance.tasks, instance.free, instance.changed) = (kinds.iter().map(task).collect(), free, now);
    }

    /// Shows a plan's actions as accepted. No instance registers and no task moves.
    pub fn accept(&mut self, plan: &Plan) {
        for &(action, _) in &plan.actions {
            match action {
                Action::Launch { offer, zone, count } => (0..count).for_each(|_| _ = self.launch(offer, zone)),
                Action::Drain(key) => self.instance_mut(key).status = Status::Draining,
                Action::Activate(key) => self.instance_mut(key).status = Status::Active,
                Action::Remove(key) | Action::Abandon(key) => self.instance_mut(key).status = Status::Leaving,
                Action::Refrain => {}
            }
        }
    }

    fn launch(&mut self, offer: OfferId, zone: ZoneId) -> InstanceKey {
        let key = InstanceKey(self.instances.last().map_or(0, |instance| instance.key.0 + 1));
        self.instances.push(Instance {
            key,
            offer,
            zone,
            rate: self[offer].rates[zone.0].unwrap(),
            status: Status::Starting,
            launched: self.now,
            changed: self.now,
            free: self[offer].room,
            tasks: Vec::new(),
            has_warning: false,
        });
        key
    }
}
