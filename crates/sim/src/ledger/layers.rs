//! Peels a bill in layers, from the instances that were paid for down to the work that was wanted.
//!
//! Each layer is priced as the floor is, by the cheapest fractional fleet that covers it. A part of the breakdown is the
//! difference between two layers, so the parts leave no gap. An event changes a few sums, and touches one instance.

use plimsoll_cloud::ec2::{self, InstanceId};
use plimsoll_cloud::ecs::{self, Task, TaskId};
use plimsoll_cloud::{Cloud, Event, Id};
use plimsoll_model::{Purchase, Rate, Resources, Seconds, Time, Usd};
use rustc_hash::FxHashSet;

use super::fleet::registered;
use crate::floor::{Accrual, UnitPrices};
use crate::{Amount, Breakdown, Part, Run};

pub struct Layers {
    prices: UnitPrices,
    now: Time,
    hosts: Vec<Host>,
    /// The standalone tasks that are in `wanted`.
    running: FxHashSet<TaskId>,
    /// These four are at On-Demand prices.
    idle: Spend,
    outside: Spend,
    busy: Spend,
    spot: Spend,
    /// What the busy instances register.
    room: Layer,
    /// What is reserved on them.
    reserved: Layer,
    /// The same, daemons aside.
    placed: Layer,
    /// The running tasks, up to each service's desired count.
    wanted: Layer,
}

#[derive(Default)]
struct Spend {
    rate: Rate,
    total: Accrual,
}

#[derive(Default)]
struct Layer {
    amount: Amount,
    /// The amount that `spend` has the rate for.
    priced: Amount,
    spend: Spend,
}

/// An instance, or a task on Fargate.
#[derive(Clone, Copy, Default)]
struct Host {
    stage: Stage,
    on_demand: Rate,
    is_spot: bool,
    room: Resources,
    daemons: Resources,
    placed: Resources,
    tasks: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unbilled,
    Booting,
    Joined,
    Outside,
}

impl Layers {
    pub fn new(prices: UnitPrices) -> Self {
        let (now, hosts, running, idle, outside, busy, spot, room, reserved, placed, wanted) = Default::default();
        Self { prices, now, hosts, running, idle, outside, busy, spot, room, reserved, placed, wanted }
    }

    pub fn advance_to(&mut self, time: Time) {
        let elapsed = time - std::mem::replace(&mut self.now, time);
        if elapsed == Seconds::ZERO {
            return;
        }
        for layer in [&mut self.room, &mut self.reserved, &mut self.placed, &mut self.wanted] {
            if layer.priced != layer.amount {
                (layer.priced, layer.spend.rate) = (layer.amount, self.prices.rate(layer.amount));
            }
            layer.spend.total.add(layer.spend.rate, elapsed);
        }
        for spend in [&mut self.idle, &mut self.outside, &mut self.busy, &mut self.spot] {
            spend.total.add(spend.rate, elapsed);
        }
    }

    pub fn record_instance(&mut self, event: &Event, cloud: &Cloud) {
        match *event {
            Event::Ec2(ec2::Event::InstanceRunning { instance: id }) => {
                let Some(instance) = cloud.instance(id) else { return };
                let is_spot = instance.purchase == Purchase::Spot;
                let listed = || cloud.catalog().get(instance.instance_type.as_str())?.on_demand_rate();
                let on_demand = is_spot.then(listed).flatten().unwrap_or(instance.rate);
                let room = registered(cloud, instance);
                self.change(id, |host| *host = Host { stage: Stage::Booting, on_demand, is_spot, room, ..*host });
            }
            Event::Ec2(ec2::Event::InstanceStopped { instance } | ec2::Event::InstanceTerminated { instance, .. }) => {
                self.change(instance, |host| host.stage = Stage::Unbilled);
            }
            Event::Ecs(ecs::Event::InstanceRegistered { instance, .. }) => self.booted(instance, Stage::Joined),
            Event::Ecs(ecs::Event::InstanceNeverJoins { instance, .. }) => self.booted(instance, Stage::Outside),
            _ => {}
        }
    }

    /// For every task but those that the stack itself runs on Fargate.
    pub fn record_task(&mut self, event: &ecs::Event, task: &Task) {
        match *event {
            ecs::Event::TaskPlaced { instance, .. } => self.change(instance, |host| host.take(task)),
            ecs::Event::TaskRunning { task: id, .. } => {
                self.count_on_fargate(task, true);
                if task.service.is_none() && !task.is_daemon() && self.running.insert(id) {
                    self.wanted.amount += task.size.into();
                }
            }
            ecs::Event::TaskStopping { task: id, .. } => self.stop_wanting(id, task),
            ecs::Event::TaskStopped { task: id, .. } => {
                self.stop_wanting(id, task);
                self.count_on_fargate(task, false);
                task.instance.into_iter().for_each(|instance| self.change(instance, |host| host.release(task)));
            }
            _ => {}
        }
    }

    /// A service has `to` running tasks that it wants, and had `from`.
    pub fn serve(&mut self, size: Resources, from: u32, to: u32) {
        self.wanted.amount += Amount::from(size) * to.into();
        self.wanted.amount -= Amount::from(size) * from.into();
    }

    pub fn finish(self, run: &Run) -> Breakdown {
        let [room, reserved, placed, wanted] =
            [self.room, self.reserved, self.placed, self.wanted].map(|layer| layer.spend.total.usd());
        let [idle, outside, busy, spot] = [self.idle, self.outside, self.busy, self.spot].map(|it| it.total.usd());
        let on_spot = run.instances.iter().filter(|instance| instance.purchase == Purchase::Spot);
        let parts = [
            (Part::Idle, idle),
            (Part::Outside, outside),
            (Part::Mix, busy - room),
            (Part::Stranded, room - reserved),
            (Part::Daemons, reserved - placed),
            (Part::Overlap, placed - wanted),
            (Part::Spot, on_spot.map(|instance| instance.cost).sum::<Usd>() - spot),
            (Part::Fee, run.fee),
            (Part::UnusedReservations, run.unused_reservations),
            (Part::OwnFargate, run.bill.own_fargate),
        ];
        let mut breakdown = Breakdown::default();
        parts.into_iter().for_each(|(part, amount)| breakdown.add(part, amount));
        breakdown.add_work(wanted - run.floor);
        // What is left was billed for capacity that could not run a task yet.
        breakdown.add(Part::Booting, run.cost - run.floor - breakdown.total());
        breakdown
    }

    fn stop_wanting(&mut self, id: TaskId, task: &Task) {
        if task.service.is_none() && self.running.remove(&id) {
            self.wanted.amount -= task.size.into();
        }
    }

    fn count_on_fargate(&mut self, task: &Task, is_added: bool) {
        let Some(fargate) = task.fargate.filter(|_| task.started.is_some()) else { return };
        let mut host =
            Host { stage: Stage::Joined, on_demand: fargate.rate, room: fargate.size.into(), ..Host::default() };
        host.take(task);
        self.count(host, is_added);
    }

    fn booted(&mut self, id: InstanceId, stage: Stage) {
        self.change(id, |host| host.stage = if host.stage == Stage::Unbilled { Stage::Unbilled } else { stage });
    }

    fn change(&mut self, id: InstanceId, change: impl FnOnce(&mut Host)) {
        if self.hosts.len() <= id.index() {
            self.hosts.resize(id.index() + 1, Host::default());
        }
        let before = self.hosts[id.index()];
        change(&mut self.hosts[id.index()]);
        self.count(self.hosts[id.index()], true);
        self.count(before, false);
    }

    fn count(&mut self, host: Host, is_added: bool) {
        let rate = if is_added { host.on_demand } else { Rate::ZERO - host.on_demand };
        match host.stage {
            Stage::Unbilled => return,
            _ if host.tasks > 0 => {
                self.busy.rate += rate;
                let layers = [&mut self.room, &mut self.reserved, &mut self.placed];
                for (layer, size) in layers.into_iter().zip([host.room, host.placed + host.daemons, host.placed]) {
                    if is_added { layer.amount += size.into() } else { layer.amount -= size.into() }
                }
            }
            Stage::Booting => {}
            Stage::Joined => self.idle.rate += rate,
            Stage::Outside => self.outside.rate += rate,
        }
        if host.is_spot {
            self.spot.rate += rate;
        }
    }
}

impl Host {
    fn take(&mut self, task: &Task) {
        *if task.is_daemon() { &mut self.daemons } else { &mut self.placed } += task.size;
        self.tasks += u32::from(!task.is_daemon());
    }

    fn release(&mut self, task: &Task) {
        *if task.is_daemon() { &mut self.daemons } else { &mut self.placed } -= task.size;
        self.tasks -= u32::from(!task.is_daemon());
    }
}
