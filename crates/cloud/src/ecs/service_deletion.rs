//! The end of a service: `DRAINING` until its last task has stopped, and then `INACTIVE` with its name free.

use plimsoll_model::{ServiceName, Violation};
use serde::{Deserialize, Serialize};

use super::{ClusterId, ServiceId, Stop};
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ServiceStatus {
    Active,
    Draining,
    Inactive,
}

impl Cloud {
    /// Without `force`, a replica service has to be scaled to zero first.
    pub fn delete_service(&mut self, id: ServiceId, force: bool) -> Result<(), ApiError> {
        let service = self.existing_service(id)?;
        if service.status != ServiceStatus::Active {
            return Ok(());
        }
        if service.desired > 0 && !force {
            let message = "The service cannot be stopped while it is scaled above 0.";
            let violation = Violation::new("service", message, "set its desired count to 0, or force the deletion");
            return Err(ErrorCode::InvalidParameter.because(violation));
        }
        self.ecs.tally_mut(service.cluster).active_services -= 1;
        self.policies_service_deleted(id);
        self.set_desired_count(id, 0);
        let service = &mut self.ecs.services[id];
        (service.status, service.is_deploying, service.lack) = (ServiceStatus::Draining, false, None);
        self.ecs.clusters[service.cluster].daemons.retain(|&daemon| daemon != id);
        // The newest first: they are the ones that wait, and would take the room that the others leave.
        for task in service.tasks.clone().into_iter().rev() {
            self.begin_stopping(task, Stop::ScaleIn);
        }
        self.wake_service(id, self.now);
        Ok(())
    }

    /// The deleted service that last had a name. It is kept until another takes the name.
    pub fn inactive_service(&self, cluster: ClusterId, name: &ServiceName) -> Option<ServiceId> {
        self.ecs.index.inactive_services.get(&(cluster, name.clone())).copied()
    }

    pub(super) fn finish_deleting_service(&mut self, id: ServiceId) {
        let service = &mut self.ecs.services[id];
        if service.status == ServiceStatus::Draining && service.stopping == 0 {
            service.status = ServiceStatus::Inactive;
            service.owed.clear();
            self.ecs.clusters[service.cluster].services.remove(&service.spec.service_name);
            self.ecs.index.inactive_services.insert((service.cluster, service.spec.service_name.clone()), id);
            self.policies_service_changed(id);
        }
    }

    pub(super) fn forget_inactive_service(&mut self, cluster: ClusterId, name: &ServiceName) {
        if let Some(id) = self.ecs.index.inactive_services.remove(&(cluster, name.clone())) {
            self.ecs.services.remove(id);
        }
    }
}
