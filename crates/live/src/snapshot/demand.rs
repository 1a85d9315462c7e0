//! The snapshot's kinds, queue and services.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_cloud::ecs::Placement;
use plimsoll_model::ServiceName;
use plimsoll_model::ecs::{self, Preference, Shape};
use plimsoll_planner::{Kind, KindId, Service, ServiceKey, Waiting};

use super::Mirror;
use crate::view::{self, DefinitionId, Phase, View};

/// What makes tasks alike for placement.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sort {
    definition: DefinitionId,
    service: Option<ServiceName>,
    shape: Arc<Shape>,
}

impl Mirror {
    pub(super) fn kind_of(&mut self, view: &View, task: &view::Task) -> KindId {
        let (definition, service, shape) = (task.definition.clone(), task.service.clone(), Arc::clone(&task.shape));
        self.intern(view, Sort { definition, service, shape })
    }

    /// Works out again where each kind that is still in use can go.
    pub(super) fn review_kinds(&mut self, view: &View) {
        for (sort, id) in self.kinds.clone() {
            if view.definitions.contains_key(&sort.definition) {
                self.snapshot.kinds[id.0] = self.describe(view, &sort);
            }
        }
    }

    /// A kind that takes no room, of a service that has no name.
    pub(super) fn exemption(&mut self) -> KindId {
        let service = Some(self.service_key(&ServiceName::default()));
        *self.exemption.get_or_insert_with(|| {
            self.snapshot.kinds.push(Kind { service, ..Kind::default() });
            KindId(self.snapshot.kinds.len() - 1)
        })
    }

    pub(super) fn read_queue(&mut self, view: &View) {
        self.snapshot.waiting.clear();
        let mut queued = 0;
        for task in view.tasks.values().filter(|task| task.phase == Phase::Waiting) {
            queued += 1;
            if task.provider.as_ref() == Some(&self.provider) {
                let kind = self.kind_of(view, task);
                let waiting = self.snapshot.waiting.entry(kind).or_insert(Waiting { count: 0, since: task.created });
                *waiting = Waiting { count: waiting.count + 1, since: waiting.since.min(task.created) };
            }
        }
        self.snapshot.is_queue_full = queued >= self.market.queue_limit();
    }

    pub(super) fn read_services(&mut self, view: &View) {
        // A crashing service also lacks tasks, so a shortfall is believed only behind a full queue.
        let owed = if self.snapshot.is_queue_full { self.owed(view) } else { BTreeMap::new() };
        for seen in &mut self.snapshot.services {
            let Some(service) = view.services.get(&seen.name) else {
                // With no bounds to replace its tasks within, nothing of it is moved.
                *seen = Service { name: seen.name.clone(), ..Service::default() };
                continue;
            };
            *seen = Service {
                name: seen.name.clone(),
                desired: service.desired,
                running: service.running,
                unqueued: owed.get(&seen.name).copied(),
                is_deploying: service.is_deploying,
                minimum_healthy: service.settings.minimum_healthy(service.desired),
                maximum_tasks: service.settings.maximum_tasks(service.desired),
                preferences: preferences(&service.settings),
                rebalances_zones: service.settings.rebalances_zones(),
            };
        }
    }

    /// The tasks that each service wants of this provider and has not created, split by its strategy's weights.
    pub fn owed(&mut self, view: &View) -> BTreeMap<ServiceName, (KindId, u32)> {
        let (created, mut owed) = (view.tasks_created(), BTreeMap::new());
        for (name, service) in &view.services {
            let lacking = service.desired.saturating_sub(created.get(name).copied().unwrap_or(0));
            let (count, definition) = (self.share(view, &service.settings, lacking), &service.settings.task_definition);
            let definition = DefinitionId::from(definition.as_str());
            if let Some(shape) = view.definitions.get(&definition).filter(|_| count > 0).map(|it| Arc::clone(&it.shape))
            {
                let kind = self.intern(view, Sort { definition, service: Some(name.clone()), shape });
                owed.insert(name.clone(), (kind, count));
            }
        }
        owed
    }

    fn share(&self, view: &View, service: &ecs::Service, tasks: u32) -> u32 {
        if service.is_daemon() || service.launch_type.is_some() {
            return 0;
        }
        let own = &service.capacity_provider_strategy;
        let items = || if own.is_empty() { &view.cluster.default_capacity_provider_strategy } else { own }.iter();
        let ours: u32 = items().filter(|item| item.capacity_provider == self.provider).map(|item| item.weight).sum();
        tasks.saturating_mul(ours) / items().map(|item| item.weight).sum::<u32>().max(1)
    }

    fn intern(&mut self, view: &View, sort: Sort) -> KindId {
        if let Some(&known) = self.kinds.get(&sort) {
            return known;
        }
        let (kind, id) = (self.describe(view, &sort), KindId(self.snapshot.kinds.len()));
        self.snapshot.kinds.push(kind);
        self.kinds.insert(sort, id);
        id
    }

    fn describe(&mut self, view: &View, Sort { definition, service, shape }: &Sort) -> Kind {
        let settings = service.as_ref().and_then(|name| view.services.get(name)).map(|service| &service.settings);
        let placement = Placement {
            constraints: settings.map(|settings| settings.placement_constraints.clone()).unwrap_or_default(),
            zones: settings.map(|settings| settings.zones.clone()).unwrap_or_default(),
            shape: Some(Shape::clone(shape)),
            ..Placement::default()
        };
        let by_shape =
            || Kind { size: shape.size, ports: shape.ports.clone(), is_distinct: shape.all_gpus, ..Kind::default() };
        let kind = self.market.kind(view, definition, &placement).unwrap_or_else(by_shape);
        Kind { service: service.as_ref().map(|name| self.service_key(name)), ..kind }
    }

    fn service_key(&mut self, name: &ServiceName) -> ServiceKey {
        let services = &mut self.snapshot.services;
        ServiceKey(services.iter().position(|service| service.name == *name).unwrap_or_else(|| {
            services.push(Service { name: name.clone(), ..Service::default() });
            services.len() - 1
        }))
    }
}

fn preferences(service: &ecs::Service) -> Vec<Preference> {
    match service.placement_strategy.as_slice() {
        [] => vec![Preference::SpreadZones, Preference::SpreadInstances],
        strategies => strategies.iter().filter_map(|strategy| strategy.preference().ok()).collect(),
    }
}
