//! What a bill has besides instances: Fargate, storage and discounts.

mod notes;
mod plan;

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_catalog::{PriceSource, Tariff};
use plimsoll_cloud::ec2::{self, Instance, InstanceId};
use plimsoll_cloud::ecs::{self, FargateTask, TaskId};
use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::scenario::Pricing;
use plimsoll_model::{Purchase, Rate, Seconds, Time, Usd};

pub use self::notes::assumptions;
use self::plan::Plan;
pub use self::plan::PlanOutcome;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bill {
    /// The part of the run's cost that is the CPU and memory of Fargate tasks.
    pub fargate: Usd,
    /// The part of `fargate` for work that the stack itself runs there, which the floor leaves out.
    pub own_fargate: Usd,
    /// EBS volumes, and what Fargate tasks have past their free storage.
    pub storage: Usd,
    /// The run's cost plus `storage`.
    pub list: Usd,
    pub savings_plan: Option<PlanOutcome>,
    /// What the scenario's discount takes off all that the plan did not cover.
    pub discount: Usd,
    pub billed: Usd,
    /// `None` if nothing was charged at them.
    pub ebs_prices: Option<Provenance>,
    pub fargate_prices: Option<Provenance>,
}

impl Bill {
    /// What AWS charges for and no figure here includes.
    pub const LEFT_OUT: [&str; 8] = [
        "data transfer",
        "load balancers",
        "NAT gateways",
        "public IPv4 addresses",
        "logs and metrics",
        "licences",
        "support",
        "tax",
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provenance {
    pub source: PriceSource,
    /// A month, such as `2025-03`; `None` for prices that the scenario gave.
    pub date: Option<&'static str>,
}

impl Provenance {
    fn of(tariff: &Tariff) -> Self {
        Self { source: tariff.source(), date: (tariff.source() != PriceSource::Given).then_some(tariff.date()) }
    }
}

/// Collects the charges of a run.
pub struct Till {
    bill: Bill,
    /// Nothing is charged for this much of the cloud's time.
    settle: Seconds,
    fargate_by_purchase: BTreeMap<Purchase, Usd>,
    discount_percent: f64,
    plan: Option<Plan>,
    /// When each running instance that the plan can cover was started.
    started: BTreeMap<InstanceId, Time>,
    own_fargate_tasks: BTreeSet<TaskId>,
    /// What the empty slots of capacity reservations had cost when that was last looked at.
    empty_slots: (Time, Usd),
}

impl Till {
    pub fn new(pricing: &Pricing, settle: Seconds) -> Self {
        let (bill, fargate_by_purchase, started, own_fargate_tasks, empty_slots) = Default::default();
        let (discount_percent, plan) = (pricing.discount_percent, pricing.savings_plan.map(Plan::new));
        Self { bill, settle, fargate_by_purchase, discount_percent, plan, started, own_fargate_tasks, empty_slots }
    }

    /// The task is one that the stack itself runs on Fargate.
    pub fn count_as_own_fargate(&mut self, task: TaskId) {
        self.own_fargate_tasks.insert(task);
    }

    /// Until the task's stop is recorded.
    pub fn is_own_fargate(&self, task: TaskId) -> bool {
        self.own_fargate_tasks.contains(&task)
    }

    pub fn record(&mut self, event: &Event, cloud: &Cloud) {
        match *event {
            Event::Ec2(ec2::Event::InstanceRunning { instance }) if self.plan.is_some() => {
                let is_coverable = cloud.instance(instance).is_some_and(|instance| instance.purchase != Purchase::Spot);
                self.started.extend(is_coverable.then_some((instance, cloud.now())));
            }
            Event::Ec2(ec2::Event::InstanceStopped { instance } | ec2::Event::InstanceTerminated { instance, .. }) => {
                self.charge_instance(instance, cloud);
            }
            Event::Ecs(ecs::Event::TaskStopped { task: id, .. }) => {
                let fargate = cloud.task(id).and_then(|task| task.fargate);
                fargate.into_iter().for_each(|fargate| self.charge_fargate(id, fargate, cloud.now()));
            }
            _ => {}
        }
    }

    /// The plan covers empty slots as it does instances. Their cost is spread over the time since the last call.
    pub fn charge_empty_slots(&mut self, cloud: &Cloud) {
        let Some(plan) = &mut self.plan else { return };
        let ((since, before), now, cost) = (self.empty_slots, cloud.now(), cloud.unused_reservation_cost());
        if cost > before && now.elapsed() > self.settle {
            plan.charge((cost - before).per(now - since), since - self.settle, now - self.settle, now - since);
        }
        self.empty_slots = (now, cost);
    }

    /// Charges what still runs, and returns the cost of Fargate for each purchase option.
    pub fn close(&mut self, cloud: &Cloud) -> BTreeMap<Purchase, Usd> {
        for (id, task) in cloud.tasks().filter(|(_, task)| task.stopped.is_none()) {
            task.fargate.into_iter().for_each(|fargate| self.charge_fargate(id, fargate, cloud.now()));
        }
        for (id, instance) in cloud.instances() {
            self.charge_instance(id, cloud);
            self.bill.storage += volumes(instance, cloud, self.settle);
            self.bill.ebs_prices = Some(Provenance::of(&cloud.catalog().ebs));
        }
        let has_fargate = !self.fargate_by_purchase.is_empty();
        self.bill.fargate_prices = has_fargate.then(|| Provenance::of(&cloud.catalog().fargate));
        std::mem::take(&mut self.fargate_by_purchase)
    }

    /// The bill of a closed run that came to `cost` by `end`.
    pub fn total(self, cost: Usd, end: Time) -> Bill {
        let (list, savings_plan) = (cost + self.bill.storage, self.plan.map(|plan| plan.settle(end)));
        let PlanOutcome { commitment, covered, .. } = savings_plan.unwrap_or_default();
        let uncovered = (list - covered).max(Usd::ZERO);
        let discount = percent_of(uncovered, self.discount_percent);
        Bill { list, savings_plan, discount, billed: commitment + uncovered - discount, ..self.bill }
    }

    fn charge_instance(&mut self, id: InstanceId, cloud: &Cloud) {
        if let (Some(start), Some(plan), Some(instance)) =
            (self.started.remove(&id), &mut self.plan, cloud.instance(id))
        {
            let (billed, settle) = (billed(start, cloud.now(), self.settle), self.settle);
            plan.charge(instance.rate, start - settle, cloud.now() - settle, billed);
        }
    }

    fn charge_fargate(&mut self, id: TaskId, task: FargateTask, end: Time) {
        let billed = task.billed_until(end).min(billed(task.billed_from, end, self.settle));
        let cost = task.rate.over(billed);
        *self.fargate_by_purchase.entry(task.purchase).or_default() += cost;
        self.bill.fargate += cost;
        self.bill.storage += task.storage_rate.over(billed);
        if self.own_fargate_tasks.remove(&id) {
            self.bill.own_fargate += cost;
        }
        if let Some(plan) = self.plan.as_mut().filter(|_| task.purchase != Purchase::Spot) {
            plan.charge(task.rate, task.billed_from.min(end) - self.settle, end - self.settle, billed);
        }
    }
}

/// What the tasks that are now on Fargate cost.
pub fn fargate_rate(cloud: &Cloud) -> Rate {
    cloud.tasks().filter(|(_, task)| task.stopped.is_none()).filter_map(|(_, task)| Some(task.fargate?.rate)).sum()
}

/// Volumes are billed from the launch, stopped or not, and those that are not deleted with the instance to the end.
fn volumes(instance: &Instance, cloud: &Cloud, settle: Seconds) -> Usd {
    let (catalog, template) = (cloud.catalog(), &instance.template);
    let until = |end: Time| billed(instance.launched, end, settle);
    let kept = catalog.kept_storage_rate(template);
    (catalog.storage_rate(template) - kept).over(until(instance.terminated.unwrap_or(cloud.now())))
        + kept.over(until(cloud.now()))
}

/// At least a minute, unless it began while the fleet settled, which time is not counted.
fn billed(start: Time, end: Time, settle: Seconds) -> Seconds {
    if start.elapsed() < settle { (end - settle).elapsed() } else { (end - start).max(Seconds::MINUTE) }
}

fn percent_of(amount: Usd, percent: f64) -> Usd {
    Usd::from_dollars(amount.dollars() * percent / 100.0)
}
