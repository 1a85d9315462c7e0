//! Trouble in EC2 that a scenario can schedule.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::requirements::TypePattern;
use crate::{Purchase, Seconds, Time, Zone};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    pub kind: FaultKind,
    /// When it begins; at once if that has passed.
    #[serde(default)]
    pub at: Time,
    /// How long a shortage or a price spike lasts; for ever if omitted. After a Spot interruption, how long the
    /// pools stay empty; not at all if omitted.
    #[serde(default)]
    pub lasts: Option<Seconds>,
    /// Patterns with AWS's wildcards; every type if empty.
    #[serde(default)]
    pub types: Vec<TypePattern>,
    /// Every zone if empty.
    #[serde(default)]
    pub zones: Vec<Zone>,
    /// The purchase option that has no capacity, or whose instances fail; both if omitted.
    #[serde(default)]
    pub purchase: Option<Purchase>,
    /// What a price spike multiplies Spot prices by.
    #[serde(default)]
    pub factor: Option<f64>,
    /// How many instances fail or are impaired (one if omitted) or are interrupted (all if omitted).
    #[serde(default)]
    pub count: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// Launches fail. Running instances stay.
    NoCapacity,
    /// Spot prices rise, and instances whose maximum price they pass are interrupted.
    PriceSpike,
    /// Instances stop dead, without notice.
    FailedInstance,
    /// Instances of Managed Instances providers report themselves `IMPAIRED`, and go on running.
    ImpairedInstance,
    /// Spot Instances get their two-minute notice.
    SpotInterruption,
}

impl Fault {
    /// A fault that begins at once and strikes every type and zone.
    pub fn new(kind: FaultKind) -> Self {
        let (at, lasts, types, zones, purchase, factor, count) = Default::default();
        Self { kind, at, lasts, types, zones, purchase, factor, count }
    }
}
