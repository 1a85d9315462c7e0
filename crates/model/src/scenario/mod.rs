//! A stack, the work that it is given and what goes wrong.

mod real;
mod trace;

use std::collections::BTreeMap;

pub use real::{RealMetric, RealSeries, RealSubject};
use schemars::JsonSchema;
use serde::Deserialize;
pub use trace::{Trace, TraceTask};

use crate::assumptions::Assumptions;
use crate::ecs::{NetworkMode, PlacementConstraint, PlacementStrategy, Strategy, TaskDefinition};
use crate::group::{CapacityReservation, Fault, InstancesDistribution};
use crate::planner::KarpenterSettings;
use crate::requirements::TypePattern;
use crate::scaling::{Load, Scalable};
use crate::stack::Stack;
use crate::{
    Architecture, ClusterName, Declared, Family, GroupName, Origin, Position, Rate, Resources, Seconds, ServiceName,
    Time, TypeName, Zone,
};

/// The latest moment, and the longest duration, that a scenario may name.
pub const HORIZON: Seconds = Seconds(3650 * Seconds::DAY.0);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    /// The user's stack, with the services that the scenario adds to it and as it changes them before the start.
    pub stack: Stack,
    pub seed: u64,
    /// The Unix time of the start.
    pub start: Option<i64>,
    /// By default a run lasts to the workload's last event, and then until it is at rest.
    pub duration: Option<Seconds>,
    /// How long the workload of the start runs before it, uncounted.
    pub settle: Seconds,
    pub real: Vec<RealSeries>,
    pub assumptions: Assumptions,
    /// The account setting `awsvpcTrunking`.
    pub eni_trunking: bool,
    pub pricing: Pricing,
    /// The records of `pricing.spot_history`.
    pub spot_prices: Vec<(TypeName, Zone, Time, Rate)>,
    pub faults: Vec<Fault>,
    pub capacity_reservations: Vec<CapacityReservation>,
    /// In time order.
    pub steps: Vec<Step>,
    pub batches: Vec<Declared<Batch>>,
    /// What policies other than `ecs` may buy; the groups' own types if empty.
    pub types: Vec<TypePattern>,
    pub karpenter_style: KarpenterSettings,
    pub planner: crate::planner::PlannerSettings,
    /// Every file that was read, which no output may replace.
    pub files: Vec<std::path::PathBuf>,
    /// Where the scenario's own keys are.
    pub origin: Origin,
}

/// What a scenario knows better than the catalog.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pricing {
    /// Dollars an hour.
    pub on_demand: BTreeMap<TypeName, f64>,
    /// Dollars a month, by volume type or by what else EBS charges for.
    pub ebs: BTreeMap<String, f64>,
    /// Dollars an hour, by what Fargate charges for.
    pub fargate: BTreeMap<String, f64>,
    /// A file with the output of `aws ec2 describe-spot-price-history`.
    pub spot_history: Option<String>,
    /// The percentage of Spot Instances that EC2 takes back in a month.
    pub interruption_percent: BTreeMap<TypePattern, f64>,
    /// In MiB.
    pub registered_memory: BTreeMap<TypeName, u32>,
    /// For the types of which no figure is known.
    pub registered_memory_percent: Option<u32>,
    /// Taken off everything that the Savings Plan does not cover.
    pub discount_percent: f64,
    pub savings_plan: Option<SavingsPlan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct SavingsPlan {
    /// The commitment, which is spent at the plan's prices.
    pub usd_per_hour: f64,
    /// How far the plan's prices are below On-Demand.
    pub discount_percent: f64,
}

/// Something that a user does in the middle of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub at: Time,
    pub change: Change,
    pub position: Option<Position>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Service(ClusterName, ServiceName, ServiceChange),
    Group(GroupName, GroupChange),
    Load(Scalable, Load),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceChange {
    Desired(u32),
    Deploy,
    /// Protects the oldest running tasks from scale-in: `count` of them, or all.
    Protect {
        count: Option<u32>,
        lasts: Seconds,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupChange {
    /// What is left out stays, as far as the rest allows.
    Resize { min: Option<u32>, max: Option<u32>, desired: Option<u32> },
    /// Changes the fields that it gives.
    Distribution(InstancesDistribution),
    /// Sets this many of the oldest active container instances to `DRAINING`.
    Drain(u32),
}

/// Standalone tasks that are submitted in the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub cluster: ClusterName,
    pub definition: BatchDefinition,
    /// Empty for the cluster's default, or for the EC2 launch type where it has none.
    pub strategy: Strategy,
    pub placement_strategy: Vec<PlacementStrategy>,
    pub placement_constraints: Vec<PlacementConstraint>,
    pub tasks: Trace,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BatchDefinition {
    /// One of the stack's task definitions.
    Declared(Family),
    /// One for each size of the batch's tasks.
    Sized(TaskOptions),
}

/// What a scenario says of a task besides its size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TaskOptions {
    pub network_mode: Option<NetworkMode>,
    pub host_ports: Vec<u16>,
    pub architecture: Option<Architecture>,
}

impl TaskOptions {
    pub fn definition(&self, family: Family, size: Resources) -> TaskDefinition {
        let network_mode = self.network_mode.unwrap_or_default();
        let mut definition = TaskDefinition::sized(family, size, network_mode, &self.host_ports);
        definition.runtime_platform.cpu_architecture = self.architecture;
        definition
    }
}
