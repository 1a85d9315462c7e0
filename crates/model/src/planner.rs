//! What a user can tell plimsoll's planner.

use serde::{Deserialize, Serialize};

use crate::{Resources, Seconds};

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

/// Room for `count` tasks of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
