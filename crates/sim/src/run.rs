//! What a run came to.

use std::collections::BTreeMap;

use plimsoll_model::{
    Diagnostic, GroupName, ProviderName, Purchase, Rate, Resources, Seconds, ServiceName, Time, TypeName, Usd, Zone,
};

use crate::explain::Explanation;
use crate::{AgainstReal, Amount, Bill, Blocker, Breakdown, Policy, Variant, WiderTypes};

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub policy: Policy,
    pub variant: Variant,
    pub duration: Seconds,
    /// How long the fleet settled before the start. No other figure includes that time.
    pub settle: Seconds,
    /// Instances and Fargate tasks at list or Spot prices, plus `fee`.
    pub cost: Usd,
    pub fee: Usd,
    /// The empty slots of capacity reservations, which `cost` includes.
    pub unused_reservations: Usd,
    /// `cost` less `fee`, for each purchase option that was used.
    pub cost_by_purchase: BTreeMap<Purchase, Usd>,
    /// What the instances and Fargate tasks that are left at the end cost an hour.
    pub rate_at_end: Rate,
    pub bill: Bill,
    /// The cheapest fractional On-Demand fleet, over time, for the workload that the stack asks of instances.
    pub floor: Usd,
    pub above_floor: Breakdown,
    /// Set if the scenario names no types, and more of them would lower the floor notably.
    pub wider_types: Option<WiderTypes>,
    pub tasks: TaskCounts,
    pub wait: Waits,
    pub usage: Usage,
    /// In launch order.
    pub instances: Vec<InstanceRecord>,
    pub providers: Vec<ProviderRecord>,
    pub groups: Vec<GroupRecord>,
    pub services: Vec<ServiceRecord>,
    /// Adds up to `tasks.never_started`; the largest count first.
    pub never_started: Vec<NeverStarted>,
    /// Equal slices of the run, the last perhaps shorter; at most [`Sample::MAX_COUNT`] of them.
    pub series: Vec<Sample>,
    /// Only under `ecs`, which is what the real cluster ran.
    pub real: Vec<AgainstReal>,
    /// What mattered, the most first.
    pub explanations: Vec<Explanation>,
    /// What would have to change for the stack to move to the policy's kind of capacity.
    pub blockers: Vec<Blocker>,
    /// The warnings, assumptions and notes of the input and of the run, each once.
    pub notes: Vec<Diagnostic>,
}

impl Run {
    /// The part of `cost` that `floor` is a bound for.
    pub fn cost_against_floor(&self) -> Usd {
        self.cost - self.bill.own_fargate
    }

    /// The share of the work, from 0 to 1, that waited or was never done.
    pub fn undone_share(&self) -> f64 {
        let undone = -self.above_floor.of(crate::Part::Undone).dollars();
        if self.floor == Usd::ZERO { 0.0 } else { undone / self.floor.dollars() }
    }
}

/// Daemon tasks are left out, and a task counts once however often it is submitted again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskCounts {
    /// `started` plus `never_started`.
    pub submitted: u64,
    pub started: u64,
    pub never_started: u64,
    /// How often a task was stopped because its instance went away under it.
    pub interrupted: u64,
    /// Service tasks stopped because their instance was drained.
    pub moved: u64,
}

/// From a task's first request to `RUNNING`, over the tasks that started. Percentiles are by nearest rank.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waits {
    /// In seconds.
    pub mean: f64,
    pub p50: Seconds,
    pub p95: Seconds,
    pub max: Seconds,
}

/// Capacity over the whole run, in resource-seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// What instances register, for as long as they were billed.
    pub paid: Amount,
    /// What the tasks on them reserved, daemons included.
    pub reserved: Amount,
}

impl Usage {
    /// The share of paid capacity, from 0 to 1, that no task reserved; `None` if none was paid for.
    pub fn unused(&self, resource: impl Fn(Amount) -> u64) -> Option<f64> {
        let (paid, reserved) = (resource(self.paid), resource(self.reserved));
        (paid > 0).then(|| paid.saturating_sub(reserved) as f64 / paid as f64)
    }
}

/// The means over one slice of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    pub start: Time,
    /// What tasks asked for, placed or waiting.
    pub demand: Amount,
    /// What the billed instances register.
    pub capacity: Amount,
}

impl Sample {
    pub const MAX_COUNT: usize = 240;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstanceRecord {
    /// As the events spell it.
    pub id: String,
    /// `None` in a group that is behind no capacity provider.
    pub provider: Option<ProviderName>,
    pub group: Option<GroupName>,
    pub instance_type: TypeName,
    pub zone: Zone,
    pub purchase: Purchase,
    pub registered: Resources,
    /// The mean over its billed time, where a Spot price moved.
    pub rate: Rate,
    /// The start of `pending`.
    pub launched: Time,
    /// The end of billing.
    pub terminated: Option<Time>,
    pub cost: Usd,
    /// How long it held at least one task. This and the two counts leave out daemons.
    pub busy: Seconds,
    pub tasks_run: u32,
    pub tasks_at_end: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderRecord {
    pub name: ProviderName,
    /// A row at 0 and one whenever a value changes.
    pub timeline: Vec<ProviderRow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProviderRow {
    pub time: Time,
    /// `CapacityProviderReservation`, where that metric exists.
    pub reservation: Option<u32>,
    pub desired: u32,
    /// Instances in service.
    pub instances: u32,
    /// Tasks on the provider's instances, daemons aside.
    pub running: u32,
    /// Tasks in `PROVISIONING`.
    pub waiting: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupRecord {
    pub name: GroupName,
    pub provider: Option<ProviderName>,
    /// A row at 0 and one whenever a value changes.
    pub timeline: Vec<GroupRow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupRow {
    pub time: Time,
    pub desired: u32,
    /// Instances in service.
    pub instances: u32,
}

/// A replica service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceRecord {
    pub name: ServiceName,
    /// How long fewer tasks ran than were desired, in all.
    pub below_desired: Seconds,
    pub desired_at_end: u32,
    pub running_at_end: u32,
}

/// Tasks of one size and source that never reached `RUNNING`, for one reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NeverStarted {
    /// The name of the service, run or trace.
    pub workload: String,
    pub size: Resources,
    pub count: u64,
    /// No instance could ever hold them. Otherwise they were still waiting at the end, or no longer wanted.
    pub impossible: bool,
    /// What they lacked, as a clause with its numbers: `it needs 8192 MiB, and m5.large registers 7680`.
    pub lacked: String,
}
