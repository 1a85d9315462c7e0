//! The keys of a scenario file, as docs/scenarios.md describes them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use plimsoll_model::assumptions::Assumptions;
use plimsoll_model::ecs::{LaunchType, NetworkMode, PlacementConstraint, PlacementStrategy, Strategy};
use plimsoll_model::group::{CapacityReservation, Fault, InstancesDistribution};
use plimsoll_model::planner::{Headroom, KarpenterSettings, PlannerSettings};
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::scaling::Load;
use plimsoll_model::scenario::{HORIZON, Pricing, RealMetric, TaskOptions};
use plimsoll_model::{Architecture, Region, Seconds, Time};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct File {
    /// Stack files and folders, relative to this file.
    pub stack: Vec<String>,
    /// Read from the document, as their values are text however they look.
    #[serde(rename = "parameters")]
    #[schemars(
        with = "BTreeMap<String, serde_json::Value>",
        description = "Values for the stack's parameters and variables."
    )]
    pub _parameters: BTreeMap<String, IgnoredAny>,
    /// Read from the document, each entry as its own kind.
    #[serde(rename = "workload")]
    #[schemars(
        schema_with = "workload_schema",
        description = "Services, standalone tasks, traces and changes to groups."
    )]
    pub _workload: IgnoredAny,
    /// By default the stack's, or else us-east-1.
    pub region: Option<Region>,
    /// The same seed gives the same run.
    pub seed: u64,
    /// The date and time at which the run begins, for schedules and Spot prices.
    pub start: Option<String>,
    /// By default, to the workload's last event and then until the fleet is at rest.
    pub duration: Option<Seconds>,
    /// How long the workload of the start runs before it, uncounted.
    pub settle: Seconds,
    /// What the real cluster did, to compare the run with.
    pub real: Vec<RealEntry>,
    /// Whether the account has `awsvpcTrunking` on.
    pub eni_trunking: bool,
    /// Trouble in EC2, on a schedule.
    pub faults: Vec<Fault>,
    /// The account's On-Demand Capacity Reservations.
    pub capacity_reservations: Vec<CapacityReservation>,
    pub pricing: Pricing,
    /// What AWS does not publish.
    pub assumptions: Assumptions,
    /// The settings of plimsoll's own policies.
    pub plimsoll: Planner,
    pub karpenter_style: KarpenterSettings,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Planner {
    /// What policies other than `ecs` may buy. By default, the types of each group.
    pub types: Vec<TypePattern>,
    /// What a second of waiting for an instance is worth, in seconds of its price.
    pub wait_price: Option<f64>,
    /// Room to keep free.
    pub headroom: Vec<Headroom>,
    /// The most of the fleet that consolidation drains at once.
    pub disruption_percent: Option<u32>,
    /// Consolidation leaves younger instances alone.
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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["service"]))]
pub struct ServiceEntry {
    /// With `task`, the name of a new service; without, that of one of the stack's.
    pub service: String,
    /// The entry tells what a real service did, which the stack may or may not declare.
    pub recorded: bool,
    pub cluster: Option<String>,
    pub task: Option<Task>,
    /// The desired count over time, as in `{0s: 2, 10m: 12}`.
    pub desired: Timed<u32>,
    /// When rolling deployments begin.
    pub deploy: Vec<Time>,
    /// One task on each instance.
    pub daemon: Option<bool>,
    /// Whether ECS moves tasks to even out zones.
    pub zone_rebalancing: Option<bool>,
    /// AWS's `placementStrategy`.
    pub placement: Option<Vec<PlacementStrategy>>,
    /// AWS's `placementConstraints`.
    pub constraints: Option<Vec<PlacementConstraint>>,
    /// AWS's `capacityProviderStrategy`.
    pub strategy: Option<Strategy>,
    pub launch_type: Option<LaunchType>,
    pub minimum_healthy_percent: Option<u32>,
    pub maximum_percent: Option<u32>,
    pub deregistration_delay: Option<Seconds>,
    /// Scale-in protection of its tasks.
    pub protect: Vec<Protection>,
    /// The demand that its scaling policies see, over time.
    pub load: Timed<Load>,
    pub auto_scaling: Option<AutoScaling>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RunEntry {
    /// A name for these standalone tasks.
    pub run: String,
    pub cluster: Option<String>,
    pub task: Option<Task>,
    /// When they are submitted.
    #[serde(default)]
    pub at: Vec<Time>,
    /// How many each time.
    pub count: Option<u32>,
    /// How long each runs once it has started.
    pub lasts: Seconds,
    #[serde(default)]
    pub placement: Vec<PlacementStrategy>,
    #[serde(default)]
    pub constraints: Vec<PlacementConstraint>,
    pub strategy: Option<Strategy>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["trace"]))]
pub struct TraceEntry {
    /// A CSV file with the columns arrival_s, duration_s, cpu, memory_mib and gpu.
    pub trace: String,
    pub cluster: Option<String>,
    pub task: TraceTask,
    pub placement: Vec<PlacementStrategy>,
    pub constraints: Vec<PlacementConstraint>,
    pub strategy: Option<Strategy>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["group"]))]
pub struct GroupEntry {
    /// One of the stack's Auto Scaling groups.
    pub group: String,
    pub desired: Timed<u32>,
    pub min_size: Timed<u32>,
    pub max_size: Timed<u32>,
    /// Changes to its instances distribution, over time.
    pub distribution: Timed<InstancesDistribution>,
    pub load: Timed<Load>,
    /// How many of its instances to drain, over time.
    pub drain: Timed<u32>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Task {
    /// CPU units, 1024 to a vCPU.
    pub cpu: u32,
    /// In MiB.
    pub memory: u32,
    #[serde(default)]
    pub gpu: u32,
    pub network_mode: Option<NetworkMode>,
    /// The ports that it takes on its instance.
    #[serde(default)]
    pub host_ports: Vec<u16>,
    pub architecture: Option<Architecture>,
}

/// A [`Task`] whose size the rows give.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TraceTask {
    pub network_mode: Option<NetworkMode>,
    pub host_ports: Vec<u16>,
    pub architecture: Option<Architecture>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RealEntry {
    pub metric: RealMetric,
    pub of: Option<String>,
    pub values: Timed<Option<f64>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Protection {
    pub at: Time,
    pub count: Option<u32>,
    pub lasts: Option<Seconds>,
}

/// Target tracking on any of three metrics.
#[derive(Deserialize, JsonSchema)]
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

impl<T: JsonSchema> JsonSchema for Timed<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Timed{}", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        crate::schema::timed(generator.subschema_for::<T>())
    }
}

fn workload_schema(generator: &mut SchemaGenerator) -> Schema {
    let kinds = [
        generator.subschema_for::<ServiceEntry>(),
        generator.subschema_for::<RunEntry>(),
        generator.subschema_for::<TraceEntry>(),
        generator.subschema_for::<GroupEntry>(),
    ];
    json_schema!({"type": "array", "items": {"anyOf": kinds}})
}
