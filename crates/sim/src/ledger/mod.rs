//! Keeps account of a run, from the cloud's events and from what the driver asks for.

mod costs;
mod fleet;
mod layers;
mod own_fargate;
mod services;
mod unstarted;
mod waits;

use plimsoll_cloud::ecs::{self, Drain, Purpose, ServiceId, Stop, Task, TaskId, TaskState};
use plimsoll_cloud::{Cloud, Event, ec2};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Purchase, Resources, Seconds, Time, Usd};
use plimsoll_planner::Mode;

pub use self::costs::Costs;
pub use self::own_fargate::OwnFargate;
pub use self::unstarted::Hindrance;
use self::{fleet::Fleet, layers::Layers, services::Services, unstarted::Unstarted, waits::WaitCounts};
use crate::bill::{self, Till};
use crate::explain::Explainer;
use crate::floor::Floor;
use crate::meter::Meter;
use crate::{Amount, Breakdown, Levels, Policy, Run, TaskCounts};

pub struct Ledger {
    /// The accounts keep a time that is this far behind the cloud's, and so stands at 0 while the fleet settles.
    settle: Seconds,
    /// The time of the accounts.
    now: Time,
    costs: Costs,
    tasks: TaskCounts,
    waits: WaitCounts,
    unstarted: Unstarted,
    services: Services,
    fleet: Fleet,
    meter: Meter,
    floor: Floor,
    layers: Layers,
    own_fargate: OwnFargate,
    till: Till,
    pub explainer: Explainer,
    /// What controllers may launch, which decides whether a task could ever start.
    pub steered: Vec<ecs::Host>,
}

impl Ledger {
    pub fn new(cloud: &Cloud, floor: Floor, own_fargate: OwnFargate, scenario: &Scenario, mode: Option<Mode>) -> Self {
        let (now, costs, tasks, waits, unstarted, services, meter) = Default::default();
        Self {
            settle: scenario.settle,
            now,
            costs,
            tasks,
            waits,
            unstarted,
            services,
            fleet: Fleet::new(cloud),
            meter,
            layers: Layers::new(floor.prices.clone()),
            floor,
            own_fargate,
            till: Till::new(&scenario.pricing, scenario.settle),
            explainer: Explainer::new(mode, scenario.settle),
            steered: Vec::new(),
        }
    }

    pub fn begin_second(&mut self, now: Time) {
        self.now = now - self.settle;
        self.meter.advance_to(self.now);
        self.layers.advance_to(self.now);
    }

    /// Forgets what was charged and counted so far. The tasks that run count as started, without a wait.
    pub fn end_settling(&mut self, cloud: &Cloud) {
        let running = cloud.tasks().filter(|(_, task)| task.state == TaskState::Running && !task.is_daemon());
        self.tasks = TaskCounts { started: running.count() as u64, ..TaskCounts::default() };
        (self.costs, self.waits) = (Costs::from_now(cloud), WaitCounts::default());
        self.fleet.end_settling();
        self.explainer.end_settling();
    }

    /// A standalone task has arrived.
    pub fn ask(&mut self, batch: usize, size: Resources, lasts: Seconds) {
        self.meter.demand += size.into();
        if !self.own_fargate.has_batch(batch) {
            self.floor.add_task(self.now, size, lasts);
        }
    }

    /// ECS has taken these standalone tasks.
    pub fn submitted(&mut self, batch: usize, tasks: &[TaskId]) {
        if self.own_fargate.has_batch(batch) {
            tasks.iter().for_each(|&task| self.till.count_as_own_fargate(task));
        }
    }

    /// A standalone task is done, or given up.
    pub fn release(&mut self, size: Resources) {
        self.meter.demand -= size.into();
    }

    /// A task has started for the first time. `wait` is `None` where it does not count.
    pub fn started(&mut self, wait: Option<Seconds>) {
        self.tasks.started += 1;
        wait.into_iter().for_each(|wait| self.waits.add(wait.min(self.now.elapsed())));
    }

    pub fn never_started(&mut self, workload: &str, size: Resources, hindrance: Hindrance, count: u64) {
        self.tasks.never_started += count;
        self.unstarted.add(workload, size, hindrance, count);
    }

    pub fn record(&mut self, event: &Event, cloud: &Cloud) {
        self.explainer.event(cloud.now(), event, cloud);
        self.layers.record_instance(event, cloud);
        match *event {
            Event::Ec2(ec2::Event::InstanceRunning { instance }) => {
                self.meter.capacity += self.fleet.set_billed(cloud, instance, true).into();
            }
            Event::Ec2(ec2::Event::InstanceStopped { instance } | ec2::Event::InstanceTerminated { instance, .. }) => {
                self.meter.capacity -= self.fleet.set_billed(cloud, instance, false).into();
            }
            Event::Ecs(
                ecs::Event::DesiredCountChanged { ref cluster, ref service, .. }
                | ecs::Event::PlacementFailed { ref cluster, ref service, .. },
            ) => cloud.service_id(cluster, service).into_iter().for_each(|id| self.services.touch(id)),
            Event::Ecs(
                ref event @ (ecs::Event::TaskPlaced { task, .. }
                | ecs::Event::FargateTaskLaunched { task, .. }
                | ecs::Event::TaskRunning { task, .. }
                | ecs::Event::TaskStopping { task, .. }
                | ecs::Event::TaskStopped { task, .. }),
            ) => cloud.task(task).into_iter().for_each(|found| self.record_task(event, task, found, cloud)),
            _ => {}
        }
        self.till.record(event, cloud);
    }

    pub fn end_second(&mut self, cloud: &Cloud) {
        self.fleet.sample(cloud, self.now);
        self.till.charge_empty_slots(cloud);
        while let Some(id) = self.services.take_touched() {
            let Some(service) = cloud.service(id) else { continue };
            let (size, (before, after)) = (service.task_size(), self.services.update(id, service, self.now));
            let is_in_floor = !service.spec.is_daemon() && !self.own_fargate.has_service(service);
            if is_in_floor {
                self.layers.serve(size, before.serving, after.serving);
            }
            if before.desired == after.desired {
                continue;
            }
            if is_in_floor {
                self.floor.resize(self.now, size, before.desired, after.desired);
            }
            self.meter.demand += Amount::from(size) * after.desired.into();
            self.meter.demand -= Amount::from(size) * before.desired.into();
            if let Some((refused, lack)) = before.refused {
                let fewer = refused.saturating_sub(after.refused.map_or(0, |(refused, _)| refused));
                let withdrawn = fewer.min(before.desired.saturating_sub(after.desired));
                self.service_never_started(cloud, id, Hindrance::Withdrawn(lack), withdrawn.into());
            }
        }
    }

    pub fn levels(&self, standalone_refused: u64) -> Levels {
        let Meter { demand, reserved, capacity, .. } = self.meter;
        Levels { demand, reserved, capacity, refused: standalone_refused + self.services.refused }
    }

    pub fn finish(mut self, cloud: &Cloud, policy: Policy, mut notes: Vec<Diagnostic>) -> Run {
        for (id, service) in cloud.services().filter(|(_, service)| !service.spec.is_daemon()) {
            for task in service.tasks.iter().filter_map(|&task| cloud.task(task)) {
                self.service_never_started(cloud, id, Hindrance::of(task), (task.state < TaskState::Running).into());
            }
            self.service_never_started(cloud, id, Hindrance::Waiting(service.lack), service.owed.len() as u64);
        }
        let (instances, groups, providers) = self.fleet.finish(cloud, &self.costs, self.settle);
        let mut cost_by_purchase = self.till.close(cloud);
        let has_fargate_spot = cost_by_purchase.contains_key(&Purchase::Spot);
        instances.iter().for_each(|instance| *cost_by_purchase.entry(instance.purchase).or_default() += instance.cost);
        let unused_reservations = self.costs.unused_reservations(cloud);
        if unused_reservations > Usd::ZERO {
            *cost_by_purchase.entry(Purchase::Reserved).or_default() += unused_reservations;
        }
        let fee = self.costs.fees(cloud);
        let (usage, series) = self.meter.finish(self.now);
        let (cost, never_started) = (cost_by_purchase.values().copied().sum::<Usd>() + fee, self.unstarted.finish());
        let submitted = self.tasks.started + self.tasks.never_started;
        let bill = self.till.total(cost, self.now);
        notes.extend(bill::assumptions(&bill, has_fargate_spot, cloud));
        let (floor, wider_types) = self.floor.total(self.now);
        let run = Run {
            policy,
            variant: crate::Variant::default(),
            duration: self.now.elapsed(),
            settle: self.settle,
            real: Vec::new(),
            cost,
            fee,
            unused_reservations,
            cost_by_purchase,
            bill,
            blockers: Vec::new(),
            rate_at_end: fleet::rate(cloud) + bill::fargate_rate(cloud),
            floor,
            above_floor: Breakdown::default(),
            wider_types,
            tasks: TaskCounts { submitted, ..self.tasks },
            wait: self.waits.summary(),
            usage,
            instances,
            providers,
            groups,
            services: self.services.finish(cloud, self.now),
            explanations: self.explainer.finish(cloud, &self.costs, cost, submitted, &never_started),
            never_started,
            series,
            notes,
        };
        Run { above_floor: self.layers.finish(&run), ..run }
    }

    fn record_task(&mut self, event: &ecs::Event, id: TaskId, task: &Task, cloud: &Cloud) {
        if !self.till.is_own_fargate(id) {
            self.layers.record_task(event, task);
        }
        match event {
            ecs::Event::TaskPlaced { .. } => self.meter.reserved += task.size.into(),
            ecs::Event::TaskStopped { .. } if task.instance.is_some() => self.meter.reserved -= task.size.into(),
            _ => self.record_fargate(event, task, cloud),
        }
        if task.is_daemon() {
            return;
        }
        task.service.into_iter().for_each(|id| self.services.touch(id));
        match (event, task.instance, task.service) {
            (ecs::Event::TaskPlaced { .. }, Some(instance), _) => self.fleet.add_task(instance, self.now),
            (&ecs::Event::TaskRunning { waited_s, .. }, _, Some(_)) => {
                self.started((task.request.purpose != Purpose::Move).then_some(waited_s));
            }
            (ecs::Event::TaskStopping { reason: Stop::Drained, .. }, Some(instance), Some(_)) => {
                let is_spot_notice = cloud.host(instance).is_some_and(|host| host.drain == Some(Drain::SpotNotice));
                *if is_spot_notice { &mut self.tasks.interrupted } else { &mut self.tasks.moved } += 1;
            }
            (ecs::Event::TaskStopped { reason, .. }, Some(instance), _) => {
                self.fleet.remove_task(instance, self.now);
                self.tasks.interrupted += u64::from(reason.is_interruption());
            }
            (ecs::Event::TaskStopped { reason: Stop::ScaleIn, .. }, None, Some(service)) => {
                task.lack
                    .into_iter()
                    .for_each(|lack| self.service_never_started(cloud, service, Hindrance::Withdrawn(lack), 1));
            }
            _ => {}
        }
    }

    /// A task on Fargate is its own capacity.
    fn record_fargate(&mut self, event: &ecs::Event, task: &Task, cloud: &Cloud) {
        let Some(capacity) = task.fargate.map(|fargate| Amount::from(Resources::from(fargate.size))) else { return };
        match *event {
            ecs::Event::FargateTaskLaunched { task: id, .. } => {
                self.meter.capacity += capacity;
                self.meter.reserved += task.size.into();
                if task.service.and_then(|id| cloud.service(id)).is_some_and(|it| self.own_fargate.has_service(it)) {
                    self.till.count_as_own_fargate(id);
                }
            }
            ecs::Event::TaskStopped { .. } => {
                self.meter.capacity -= capacity;
                self.meter.reserved -= task.size.into();
            }
            _ => {}
        }
    }

    fn service_never_started(&mut self, cloud: &Cloud, id: ServiceId, hindrance: Hindrance, count: u64) {
        let Some(service) = cloud.service(id).filter(|_| count > 0) else { return };
        let misfit = cloud.service_misfit(id, &self.steered);
        let hindrance = misfit.as_ref().map_or(hindrance, Hindrance::Impossible);
        self.never_started(service.spec.service_name.as_str(), service.task_size(), hindrance, count);
    }
}
