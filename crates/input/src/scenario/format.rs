//! The keys of a scenario file, as docs/scenarios.md describes them.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use plimsoll_model::assumptions::Assumptions;
use plimsoll_model::ecs::{LaunchType, NetworkMode, PlacementConstraint, PlacementStrategy, Strategy};
use plimsoll_model::group::{CapacityReservation, Fault, InstancesDistribution};
use plimsoll_model::planner::{Headroom, KarpenterSettings, PlannerSettings};
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::scaling::Load;
use plimsoll_model::scenario::{HORIZON, Pricing, TaskOptions};
use plimsoll_model::{Architecture, Region, Seconds, Time};
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct File {
    pub stack: Vec<String>,
    /// Read from the document, as their values are text however they look.
    #[serde(rename = "parameters")]
    pub _parameters: BTreeMap<String, IgnoredAny>,
    /// Read from the document, each entry as its own kind.
    #[serde(rename = "workload")]
    pub _workload: IgnoredAny,
    pub region: Option<Region>,
    pub seed: u64,
    pub start: Option<String>,
    pub duration: Option<Seconds>,
    pub eni_trunking: bool,
    pub faults: Vec<Fault>,
    pub capacity_reservations: Vec<CapacityReservation>,
    pub pricing: Pricing,
    pub assumptions: Assumptions,
    pub plimsoll: Planner,
    pub karpenter_style: KarpenterSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Planner {
    pub types: Vec<TypePattern>,
    pub wait_price: Option<f64>,
    pub headroom: Vec<Headroom>,
    pub disruption_percent: Option<u32>,
    pub minimum_age: Option<Seconds>,
}

impl Planner {
    pub fn settings(&self) -> PlannerSettings {
        let default = PlannerSettings::default();
        PlannerSettings {
            wait_price: self.wait_price.unwrap_or(default.wait_price),
            headroom: self.headroom.clone(),
            disruption_percent: self.disruption_percent.unwrap_or(default.disruption_percent),
            minimum_age: self.minimum_age.unwrap_or(default.minimum_age),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServiceEntry {
    pub service: String,
    pub cluster: Option<String>,
    pub task: Option<Task>,
    pub desired: Timed<u32>,
    pub deploy: Vec<Time>,
    pub daemon: Option<bool>,
    pub zone_rebalancing: Option<bool>,
    pub placement: Option<Vec<PlacementStrategy>>,
    pub constraints: Option<Vec<PlacementConstraint>>,
    pub strategy: Option<Strategy>,
    pub launch_type: Option<LaunchType>,
    pub minimum_healthy_percent: Option<u32>,
    pub maximum_percent: Option<u32>,
    pub deregistration_delay: Option<Seconds>,
    pub protect: Vec<Protection>,
    pub load: Timed<Load>,
    pub auto_scaling: Option<AutoScaling>,
}

#[derive(Deserialize)]
pub struct RunEntry {
    pub run: String,
    pub cluster: Option<String>,
    pub task: Option<Task>,
    #[serde(default)]
    pub at: Vec<Time>,
    pub count: Option<u32>,
    pub lasts: Seconds,
    #[serde(default)]
    pub placement: Vec<PlacementStrategy>,
    #[serde(default)]
    pub constraints: Vec<PlacementConstraint>,
    pub strategy: Option<Strategy>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TraceEntry {
    pub trace: String,
    pub cluster: Option<String>,
    pub task: TraceTask,
    pub placement: Vec<PlacementStrategy>,
    pub constraints: Vec<PlacementConstraint>,
    pub strategy: Option<Strategy>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GroupEntry {
    pub group: String,
    pub desired: Timed<u32>,
    pub min_size: Timed<u32>,
    pub max_size: Timed<u32>,
    pub distribution: Timed<InstancesDistribution>,
    pub load: Timed<Load>,
    pub drain: Timed<u32>,
}

#[derive(Deserialize)]
pub struct Task {
    pub cpu: u32,
    pub memory: u32,
    #[serde(default)]
    pub gpu: u32,
    pub network_mode: Option<NetworkMode>,
    #[serde(default)]
    pub host_ports: Vec<u16>,
    pub architecture: Option<Architecture>,
}

/// A [`Task`] whose size the rows give.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TraceTask {
    pub network_mode: Option<NetworkMode>,
    pub host_ports: Vec<u16>,
    pub architecture: Option<Architecture>,
}

#[derive(Deserialize)]
pub struct Protection {
    pub at: Time,
    pub count: Option<u32>,
    pub lasts: Option<Seconds>,
}

/// Target tracking on any of three metrics.
#[derive(Deserialize)]
pub struct AutoScaling {
    pub min: u32,
    pub max: u32,
    pub cpu_percent: Option<f64>,
    pub memory_percent: Option<f64>,
    pub requests_per_task: Option<f64>,
    pub scale_out_cooldown: Option<Seconds>,
    pub scale_in_cooldown: Option<Seconds>,
}

impl Task {
    pub fn size(&self) -> plimsoll_model::Resources {
        plimsoll_model::Resources { cpu: self.cpu, memory_mib: self.memory, gpu: self.gpu, interfaces: 0 }
    }

    pub fn options(&self) -> TaskOptions {
        let Self { network_mode, architecture, .. } = *self;
        TaskOptions { network_mode, host_ports: self.host_ports.clone(), architecture }
    }
}

impl From<TraceTask> for TaskOptions {
    fn from(TraceTask { network_mode, host_ports, architecture }: TraceTask) -> Self {
        Self { network_mode, host_ports, architecture }
    }
}

/// Values by the moment from which they hold. A bare number holds from the start.
pub struct Timed<T>(pub BTreeMap<Time, T>);

impl<T> Default for Timed<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Timed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TimedVisitor(PhantomData))
    }
}

struct TimedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TimedVisitor<T> {
    type Value = Timed<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from times to values, such as `{0s: 2, 10m: 12}`")
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        let value = T::deserialize(serde::de::value::U64Deserializer::new(number))?;
        Ok(Timed(BTreeMap::from([(Time::ZERO, value)])))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut values = BTreeMap::new();
        while let Some((at, value)) = map.next_entry::<Time, T>()? {
            if at.elapsed() > HORIZON {
                return Err(Error::custom(format!("has the time {at}, and a run lasts {HORIZON} at most")));
            }
            if values.insert(at, value).is_some() {
                return Err(Error::custom(format!("gives two values for {at}")));
            }
        }
        Ok(Timed(values))
    }
}
