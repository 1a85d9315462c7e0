//! What a metric reports, given a load and the capacity that shares it.

use plimsoll_model::scaling::{Load, Metric};
use plimsoll_model::{CPU_UNITS_PER_VCPU, ClusterName};
use serde::{Deserialize, Serialize};

/// A metric to sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub metric: String,
    /// Its `ClusterName` dimension.
    pub cluster: Option<ClusterName>,
}

/// The running tasks of a service, or the instances that a group has in service.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Supply {
    pub members: u32,
    pub capacity: u32,
    pub cpu: u64,
    pub memory_mib: u64,
    pub cpu_ceiling_percent: u32,
}

/// How a load bears on a metric.
#[derive(Clone, Copy, Debug)]
pub(super) enum Demand {
    Fixed(f64),
    PerUnit(f64),
    PerMember(f64),
    Vcpus(f64),
    Memory(f64),
}

impl From<Metric<'_>> for Source {
    fn from(metric: Metric<'_>) -> Self {
        Self { metric: metric.name.to_owned(), cluster: metric.dimension("ClusterName").map(Into::into) }
    }
}

impl Source {
    /// `None` if the load says nothing about this metric.
    pub(super) fn demand(&self, load: &Load) -> Option<Demand> {
        let name = self.metric.as_str();
        let fixed = load.metrics.get(name).copied().map(Demand::Fixed);
        fixed.or(load.shared_metrics.get(name).copied().map(Demand::PerUnit)).or(match name {
            "CPUUtilization" => load.vcpus.map(Demand::Vcpus),
            "MemoryUtilization" => load.memory.map(Demand::Memory),
            "RequestCountPerTarget" => load.requests_per_minute.map(Demand::PerMember),
            "RequestCount" => load.requests_per_minute.map(Demand::Fixed),
            _ => None,
        })
    }

    /// What a load needs in order to drive this metric.
    pub(super) fn load_example(&self) -> String {
        match self.metric.as_str() {
            "CPUUtilization" => "vcpus: 4".to_owned(),
            "MemoryUtilization" => "memory: 4096".to_owned(),
            "RequestCountPerTarget" | "RequestCount" => "requests_per_minute: 1000".to_owned(),
            name => format!("metrics: {{{name}: 10}}"),
        }
    }
}

impl Demand {
    /// `None` where nothing runs that would report the metric.
    pub(super) fn reading(self, supply: &Supply) -> Option<f64> {
        let share = |total: f64, among: u64| (among > 0).then(|| total / among as f64);
        match self {
            Self::Fixed(value) => Some(value),
            Self::PerUnit(total) => share(total, supply.capacity.max(1).into()),
            Self::PerMember(total) => share(total, supply.members.into()),
            Self::Vcpus(busy) => share(busy * f64::from(CPU_UNITS_PER_VCPU * 100), supply.cpu)
                .map(|percent| percent.min(supply.cpu_ceiling_percent.into())),
            Self::Memory(used) => share(used * 100.0, supply.memory_mib),
        }
    }
}
