//! The demand that scaling policies react to.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Violation;

/// The demand on one service or group from some moment on. Each figure holds until a later load gives it again.
///
/// The first three are totals, which the running tasks or the instances in service share evenly, so
/// utilisation falls as capacity grows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Load {
    /// Busy vCPUs.
    pub vcpus: Option<f64>,
    /// Memory in use, in MiB.
    pub memory: Option<f64>,
    pub requests_per_minute: Option<f64>,
    /// Metrics, by name, that report this value whatever the capacity, such as the depth of a queue.
    pub metrics: BTreeMap<String, f64>,
    /// Metrics, by name, that report this total divided by the capacity, such as the backlog per task.
    pub shared_metrics: BTreeMap<String, f64>,
}

impl Load {
    /// Takes over the figures that `later` gives.
    pub fn update(&mut self, later: Self) {
        self.vcpus = later.vcpus.or(self.vcpus);
        self.memory = later.memory.or(self.memory);
        self.requests_per_minute = later.requests_per_minute.or(self.requests_per_minute);
        self.metrics.retain(|name, _| !later.shared_metrics.contains_key(name));
        self.shared_metrics.retain(|name, _| !later.metrics.contains_key(name));
        self.metrics.extend(later.metrics);
        self.shared_metrics.extend(later.shared_metrics);
    }

    pub fn validate(&self) -> Vec<Violation> {
        let totals =
            [("vcpus", self.vcpus), ("memory", self.memory), ("requests_per_minute", self.requests_per_minute)];
        let totals = totals.into_iter().filter_map(|(path, total)| Some((path.to_owned(), total?)));
        let shared = self.shared_metrics.iter().map(|(name, total)| (format!("shared_metrics.{name}"), *total));
        let mut found: Vec<_> = (totals.chain(shared))
            .filter(|(_, total)| !(total.is_finite() && *total >= 0.0))
            .map(|(path, total)| Violation::new(path, format!("a load cannot be {total}"), "use a number from 0 up"))
            .collect();
        for (name, value) in &self.metrics {
            let path = format!("metrics.{name}");
            if !value.is_finite() {
                found.push(Violation::new(path, format!("a metric cannot be {value}"), "use a number"));
            } else if self.shared_metrics.contains_key(name) {
                let message = format!("`{name}` is given both as a fixed value and as a shared total");
                found.push(Violation::new(path, message, "keep it under one of `metrics` and `shared_metrics`"));
            }
        }
        found
    }
}
