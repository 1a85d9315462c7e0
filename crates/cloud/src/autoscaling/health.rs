//! Instances that have failed, or that somebody says have.

use plimsoll_model::Seconds;
use plimsoll_model::group::Process;

use super::commands::unmanaged;
use super::{GroupId, Lifecycle, Termination};
use crate::ec2::{InstanceId, InstanceState};
use crate::{ApiError, Cloud};

impl Cloud {
    /// Has no effect on an instance that has ended, or on one whose grace period is respected and has not passed.
    pub fn set_instance_health(
        &mut self,
        id: InstanceId,
        is_healthy: bool,
        respects_grace: bool,
    ) -> Result<(), ApiError> {
        let member = self.member(id).ok_or_else(|| unmanaged(id))?;
        let (group, spec) = (member.group, &self.active_group(member.group)?.spec);
        let grace = spec.health_check_grace_period.filter(|&grace| respects_grace && grace > Seconds::ZERO);
        let is_excused =
            grace.is_some_and(|grace| member.in_service_since.is_none_or(|since| self.now < since + grace));
        if (is_healthy || !is_excused) && self.known_instance(id).state != InstanceState::Terminated {
            self.update_member(id, |member| member.is_healthy = is_healthy);
            self.wake_group(group, self.now);
        }
        Ok(())
    }

    pub(super) fn check_health(&mut self, id: InstanceId) {
        if let Some(group) = self.member(id).map(|member| member.group) {
            self.update_member(id, |member| member.is_healthy = false);
            self.wake_group(group, self.now);
        }
    }

    /// Instances that have ended all go at once. Those that still run go a tenth of the group at a time.
    pub(super) fn remove_unhealthy(&mut self, id: GroupId) {
        let group = &self.autoscaling.groups[id];
        if group.is_suspended(Process::ReplaceUnhealthy) || group.is_suspended(Process::Terminate) {
            return;
        }
        for instance in group.roster.unhealthy.clone() {
            let group = &self.autoscaling.groups[id];
            let is_replacing_enough = group.desired.saturating_sub(group.in_service_capacity())
                >= (group.desired / 10).max(1)
                && !group.is_suspended(Process::Launch);
            if self.known_instance(instance).state == InstanceState::Terminated {
                if !group.is_suspended(Process::HealthCheck) {
                    self.dismiss(instance, Termination::Unhealthy);
                }
                continue;
            }
            match self.autoscaling.members[instance].lifecycle {
                Lifecycle::TerminatingWait => {}
                Lifecycle::InService if is_replacing_enough => {}
                _ => self.dismiss(instance, Termination::MarkedUnhealthy),
            }
        }
    }
}
