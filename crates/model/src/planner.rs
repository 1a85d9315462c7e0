//! What a user can tell plimsoll's planner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Resources, Seconds, Violation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlannerSettings {
    /// Trades cost against wait: a second that tasks wait for an instance is worth this many seconds of its price.
    pub wait_price: f64,
    /// Room to keep free.
    pub headroom: Vec<Headroom>,
    /// The most that consolidation drains at once, as a percentage of the fleet, rounded up. 0 turns it off.
    pub disruption_percent: u32,
    /// Consolidation leaves an instance alone until it is this old.
    pub minimum_age: Seconds,
}

impl Default for PlannerSettings {
    fn default() -> Self {
        Self { wait_price: 1.0, headroom: Vec::new(), disruption_percent: 10, minimum_age: Seconds::minutes(5) }
    }
}

impl PlannerSettings {
    pub fn validate(&self) -> Vec<Violation> {
        let problems = [
            (!(0.0..=1000.0).contains(&self.wait_price), "wait_price", "0 to 1000"),
            (self.disruption_percent > 100, "disruption_percent", "0 to 100"),
            (self.headroom.iter().any(|room| room.count > 100_000), "headroom", "a count of at most 100000"),
            (self.headroom.iter().any(|room| room.memory == 0), "headroom", "a memory of at least 1"),
        ];
        let problems = problems.into_iter().filter(|(applies, ..)| *applies);
        problems
            .map(|(_, key, range)| Violation::new(key, format!("`{key}` is out of range"), format!("use {range}")))
            .collect()
    }
}

/// Room for `count` tasks of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Headroom {
    pub count: u32,
    pub cpu: u32,
    pub memory: u32,
    #[serde(default)]
    pub gpu: u32,
}

impl Headroom {
    pub fn size(&self) -> Resources {
        Resources { gpu: self.gpu, ..Resources::new(self.cpu, self.memory) }
    }
}

/// The settings of the policy `karpenter-style`, with Karpenter's own defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KarpenterSettings {
    /// An instance is left alone until no task has come to it or left it for this long.
    pub consolidate_after: Seconds,
    pub consolidation_policy: ConsolidationPolicy,
    /// A larger instance is bought only for a task that needs one.
    pub max_vcpus: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ConsolidationPolicy {
    WhenEmpty,
    /// Any saving will do.
    #[default]
    WhenEmptyOrUnderutilized,
    /// A move must save enough for the tasks that it disturbs.
    Balanced,
}
