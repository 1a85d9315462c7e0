//! Clusters, capacity providers, task definitions and services.

mod account_setting;
mod as_written;
mod cluster;
mod fargate;
mod managed_instances;
mod overrides;
mod placement;
mod provider;
pub mod query;
mod service;
mod strategy;
mod tags;
mod task_definition;

pub use account_setting::AccountSetting;
pub use cluster::Cluster;
pub use fargate::FargateSize;
pub use managed_instances::*;
pub use overrides::{ContainerOverride, TaskOverride};
pub use placement::*;
pub use provider::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use service::*;
pub use strategy::{Strategy, StrategyItem};
pub use tags::Tags;
pub use task_definition::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Switch {
    Enabled,
    Disabled,
}

impl From<bool> for Switch {
    fn from(enabled: bool) -> Self {
        if enabled { Self::Enabled } else { Self::Disabled }
    }
}
