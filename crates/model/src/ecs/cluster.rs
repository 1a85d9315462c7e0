//! An ECS cluster.

use serde::{Deserialize, Serialize};

use super::Strategy;
use crate::{ClusterName, ProviderName, Unmodelled, Violation};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cluster {
    pub cluster_name: ClusterName,
    pub capacity_providers: Vec<ProviderName>,
    pub default_capacity_provider_strategy: Strategy,
    pub unmodelled: Unmodelled,
}

impl Cluster {
    /// The cluster that an agent joins when it is told of none.
    pub const DEFAULT_NAME: &str = "default";
    const MAX_PROVIDERS: usize = 20;

    pub fn validate(&self) -> Vec<Violation> {
        let strategy = self.default_capacity_provider_strategy.validate().into_iter();
        let mut violations: Vec<_> = strategy.map(|v| v.within("default_capacity_provider_strategy")).collect();
        if self.capacity_providers.len() > Self::MAX_PROVIDERS {
            violations.push(Violation::new(
                "capacity_providers",
                format!("the cluster has {} capacity providers, and AWS takes 20", self.capacity_providers.len()),
                "move some of them to another cluster",
            ));
        }
        violations
    }
}
