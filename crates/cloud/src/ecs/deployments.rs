//! A service's deployments: when each began and ended, and how many tasks it has.

use plimsoll_model::Time;
use plimsoll_model::ecs::Strategy;
use serde::{Deserialize, Serialize};

use super::{DefinitionId, Event, Service, ServiceId};
use crate::{ApiError, Cloud};

/// Older ones are kept only while they have tasks.
const HISTORY: u32 = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deployment {
    pub number: u32,
    pub definition: DefinitionId,
    /// Empty if it goes by launch type.
    pub strategy: Strategy,
    pub started: Time,
    /// When it was complete, or else when another took its place.
    pub finished: Option<Time>,
    pub is_complete: bool,
    /// Those that have not begun to stop.
    pub tasks: u32,
    pub running: u32,
}

impl Service {
    pub(super) fn begin_deployment(&mut self, definition: DefinitionId, now: Time) {
        let number = self.deployment;
        if let Some(previous) = self.deployments.last_mut() {
            previous.finished.get_or_insert(now);
        }
        self.deployments.retain(|old| old.tasks > 0 || old.number + HISTORY > number);
        self.deployments.push(Deployment {
            number,
            definition,
            strategy: self.strategy.clone(),
            started: now,
            finished: None,
            is_complete: false,
            tasks: 0,
            running: 0,
        });
        self.is_steady = false;
    }

    /// Notes that a task of a deployment came, started or went.
    pub(super) fn recount(&mut self, number: u32, change: impl FnOnce(&mut Deployment)) {
        self.deployments.iter_mut().rfind(|deployment| deployment.number == number).map(change);
        self.is_steady = false;
    }
}

impl Cloud {
    pub fn force_new_deployment(&mut self, id: ServiceId) -> Result<(), ApiError> {
        let (cluster, name) = self.active_service(id)?.names();
        let service = &mut self.ecs.services[id];
        (service.deployment, service.is_deploying, service.rebalancing) = (service.deployment + 1, true, None);
        service.begin_deployment(self.ecs.profiles[service.profile].definition, self.now);
        self.emit(Event::DeploymentStarted { cluster, service: name });
        self.wake_service(id, self.now);
        self.policies_service_changed(id);
        Ok(())
    }

    /// The service has the tasks that it wants, all of its newest deployment.
    pub(super) fn complete_deployment(&mut self, id: ServiceId) {
        let service = &mut self.ecs.services[id];
        if !std::mem::replace(&mut service.is_steady, true) {
            service.steady_at = Some(self.now);
        }
        if let Some(newest) = service.deployments.last_mut().filter(|newest| !newest.is_complete) {
            (newest.is_complete, newest.finished) = (true, Some(self.now));
        }
        if std::mem::take(&mut service.is_deploying) {
            let (cluster, service) = service.names();
            self.emit(Event::DeploymentCompleted { cluster, service });
            self.policies_service_changed(id);
        }
    }
}
