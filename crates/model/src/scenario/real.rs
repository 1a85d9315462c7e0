//! What a real cluster did under the same workload, to hold a simulation against.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{GroupName, ProviderName, Time};

#[derive(Clone, Debug, PartialEq)]
pub struct RealSeries {
    pub metric: RealMetric,
    pub subject: RealSubject,
    /// In time order. Each holds until the next, and `None` stands for no data.
    pub values: Vec<(Time, Option<f64>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RealMetric {
    /// Instances in service.
    Instances,
    /// `CapacityProviderReservation`.
    Reservation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RealSubject {
    Group(GroupName),
    /// Taken together. A reservation has just one.
    Providers(Vec<ProviderName>),
}
