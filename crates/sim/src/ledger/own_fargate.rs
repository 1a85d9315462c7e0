//! The work that the stack itself runs on Fargate, which the floor leaves out.

use std::collections::BTreeSet;

use plimsoll_cloud::Cloud;
use plimsoll_cloud::ecs::Service;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{ClusterName, ServiceName};

use crate::what_if::fargate::is_fargate;

pub struct OwnFargate {
    services: BTreeSet<(ClusterName, ServiceName)>,
    batches: Vec<bool>,
}

impl OwnFargate {
    /// `cloud` has the scenario's stack deployed as it is.
    pub fn of(scenario: &Scenario, cloud: &Cloud) -> Self {
        Self {
            services: cloud.services().map(|(_, it)| it).filter(|it| it.is_on_fargate()).map(Service::names).collect(),
            batches: scenario.batches.iter().map(|batch| is_fargate(batch, cloud)).collect(),
        }
    }

    pub fn has_service(&self, service: &Service) -> bool {
        !self.services.is_empty() && self.services.contains(&service.names())
    }

    pub fn has_batch(&self, batch: usize) -> bool {
        self.batches[batch]
    }
}
