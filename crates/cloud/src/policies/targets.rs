//! How policies read and resize groups and services.

use plimsoll_model::group::Process;
use plimsoll_model::scaling::Scalable;
use plimsoll_model::{CPU_UNITS_PER_VCPU, GroupName};

use super::decide::Subject;
use super::reading::Supply;
use super::schedule::Sizes;
use super::{Scaler, ScalerId};
use crate::Cloud;
use crate::autoscaling::{Cause, GroupId, Lifecycle};
use crate::ecs::ServiceId;

impl Cloud {
    pub(crate) fn policies_group_changed(&mut self, id: GroupId) {
        let target = self.group(id).map(|group| Scalable::Group(group.name().clone()));
        if let Some(scaler) = target.and_then(|target| self.policies.id_of(&target)) {
            self.wake(scaler);
        }
    }

    pub(crate) fn policies_group_deleted(&mut self, name: &GroupName) {
        if let Some(scaler) = self.policies.id_of(&Scalable::Group(name.clone())) {
            self.clear_scaler(scaler);
        }
    }

    pub(crate) fn policies_service_changed(&mut self, id: ServiceId) {
        if let Some(scaler) = self.scaler_of_service(id) {
            self.wake(scaler);
        }
    }

    /// AWS deregisters a service's scalable target with it.
    pub(crate) fn policies_service_deleted(&mut self, id: ServiceId) {
        if let Some(scaler) = self.scaler_of_service(id) {
            self.clear_scaler(scaler);
        }
    }

    fn scaler_of_service(&self, id: ServiceId) -> Option<ScalerId> {
        let spec = &self.service(id)?.spec;
        self.policies.id_of(&Scalable::Service { cluster: spec.cluster.clone(), name: spec.service_name.clone() })
    }

    /// `None` if there is no such group or service.
    pub(super) fn desired_of(&self, target: &Scalable) -> Option<u32> {
        match target {
            Scalable::Group(name) => Some(self.group(self.group_id(name.as_str())?)?.desired),
            Scalable::Service { cluster, name } => Some(self.service(self.service_id(cluster, name)?)?.desired),
        }
    }

    /// The sizes, and whether scheduled actions are suspended.
    pub(super) fn sizes(&self, scaler: &Scaler) -> Option<(Sizes, bool)> {
        let desired = self.desired_of(&scaler.target)?;
        if let Scalable::Group(name) = &scaler.target {
            let group = self.group(self.group_id(name.as_str())?)?;
            let sizes = Sizes { min: group.spec.min_size, max: group.spec.max_size, desired };
            return Some((sizes, group.is_suspended(Process::ScheduledActions)));
        }
        let registration = scaler.registration.as_ref()?;
        let sizes = Sizes { min: registration.min_capacity?, max: registration.max_capacity?, desired };
        Some((sizes, registration.suspended_state.unwrap_or_default().scheduled_scaling_suspended))
    }

    pub(super) fn subject(&self, scaler: &Scaler) -> Option<Subject> {
        let (Sizes { min, max, desired }, _) = self.sizes(scaler)?;
        let subject = Subject { min, max, desired, ..Subject::default() };
        match &scaler.target {
            Scalable::Group(name) => self.group_subject(self.group_id(name.as_str())?, subject),
            Scalable::Service { cluster, name } => {
                let service = self.service(self.service_id(cluster, name)?)?;
                let (running, size) = (service.running(), service.task_size());
                let suspended = scaler.registration.as_ref()?.suspended_state.unwrap_or_default();
                let supply = Supply {
                    members: running,
                    capacity: running,
                    cpu: u64::from(running) * u64::from(size.cpu),
                    memory_mib: u64::from(running) * u64::from(size.memory_mib),
                    cpu_ceiling_percent: self.assumptions().scaling_policies.service_cpu_ceiling_percent,
                };
                Some(Subject {
                    supply,
                    is_deploying: service.is_deploying(),
                    is_out_suspended: suspended.dynamic_scaling_out_suspended,
                    is_in_suspended: suspended.dynamic_scaling_in_suspended,
                    ..subject
                })
            }
        }
    }

    fn group_subject(&self, id: GroupId, mut subject: Subject) -> Option<Subject> {
        let group = self.group(id).filter(|group| !group.is_deleting)?;
        subject.default_cooldown = group.spec.cooldown();
        subject.default_warmup = group.spec.instance_warmup().unwrap_or(subject.default_cooldown);
        subject.is_out_suspended = group.is_suspended(Process::AlarmNotification);
        subject.is_in_suspended = subject.is_out_suspended;
        subject.supply.cpu_ceiling_percent = 100;
        for instance in self.group_members(id) {
            let member = self.member(instance)?;
            match member.lifecycle {
                Lifecycle::Pending | Lifecycle::PendingWait => subject.launching += member.weight(),
                Lifecycle::TerminatingWait => subject.terminating += member.weight(),
                Lifecycle::InService => {
                    let hardware = self.catalog.get(self.instance(instance)?.instance_type.as_str())?;
                    subject.supply.members += 1;
                    subject.supply.capacity += member.weight();
                    subject.supply.cpu += u64::from(hardware.vcpus * CPU_UNITS_PER_VCPU);
                    subject.supply.memory_mib += u64::from(hardware.memory_mib);
                    subject.in_service_since.extend(member.in_service_since.map(|since| (since, member.weight())));
                }
                Lifecycle::WarmedPending | Lifecycle::WarmedPendingWait | Lifecycle::Warmed => {}
            }
        }
        Some(subject)
    }

    /// Only a group records the `cause`.
    pub(super) fn scale(&mut self, target: &Scalable, desired: u32, cause: Cause) {
        match target {
            Scalable::Group(name) => {
                if let Some(id) = self.group_id(name.as_str()) {
                    self.scale_group(id, desired, cause);
                }
            }
            Scalable::Service { cluster, name } => {
                if let Some(id) = self.service_id(cluster, name) {
                    self.set_desired_count(id, desired);
                }
            }
        }
    }

    /// Sets the bounds, unless the group refuses them.
    pub(super) fn rebound(&mut self, id: ScalerId, Sizes { min, max, .. }: Sizes) -> Result<(), String> {
        let scaler = &mut self.policies.scalers[id];
        if let Some(registration) = &mut scaler.registration {
            (registration.min_capacity, registration.max_capacity) = (Some(min), Some(max));
        } else if let Scalable::Group(name) = scaler.target.clone()
            && let Some(group) = self.group_id(name.as_str())
        {
            self.amend_group(group, |spec| (spec.min_size, spec.max_size) = (min, max))
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}
