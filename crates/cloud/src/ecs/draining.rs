//! Draining an instance, and managed draining's hold on one that its group terminates.

use plimsoll_model::Seconds;
use plimsoll_model::group::HookResult;

use super::{Drain, Event, Stop, Timer};
use crate::autoscaling::MANAGED_DRAINING_HOOK;
use crate::ec2::InstanceId;
use crate::{ApiError, Cloud};

/// Well inside the hook's timeout of an hour.
const HEARTBEAT: Seconds = Seconds::minutes(30);

impl Cloud {
    /// Sets an instance to `DRAINING`, or back to `ACTIVE`. One that is being terminated goes on draining.
    pub fn update_container_instance_state(&mut self, id: InstanceId, is_draining: bool) -> Result<(), ApiError> {
        let host = self.existing_host(id)?;
        if is_draining {
            self.drain(id, Drain::Requested);
        } else if host.drain.is_some() && !host.is_leaving {
            self.activate(id);
        }
        Ok(())
    }

    pub(super) fn activate(&mut self, id: InstanceId) {
        self.review_zones(self.ecs.hosts[id].scope(), &self.ecs.hosts[id].zone.clone());
        self.change_host(id, |host| (host.drain, host.is_leaving) = (None, false));
        self.emit(Event::InstanceActivated { instance: id });
        self.wake_services_on(id);
        self.offer_room(id);
    }

    pub(crate) fn ecs_spot_notice(&mut self, id: InstanceId) {
        if self.is_drained_by_ecs(id) || (self.host(id).is_some() && self.known_instance(id).agent().spot_draining) {
            self.drain(id, Drain::SpotNotice);
        }
    }

    pub(crate) fn ecs_instance_terminating(&mut self, id: InstanceId) {
        if self.host(id).is_some() {
            self.change_host(id, |host| host.is_leaving = true);
        }
        if self.is_drained_by_ecs(id) {
            self.drain(id, Drain::Terminating);
        }
        self.hold_terminating(id);
    }

    /// Keeps the lifecycle hook alive while the instance has tasks, and completes it once it has none.
    pub(super) fn hold_terminating(&mut self, id: InstanceId) {
        let Some(group) = self.member(id).map(|member| member.group) else { return };
        // Both calls are refused where the group has no such hook, or its 48 hours are up: then there is nothing to hold.
        if self.host(id).is_none_or(|host| host.tasks.is_empty()) {
            let _ = self.complete_lifecycle_action(group, MANAGED_DRAINING_HOOK, id, HookResult::Continue);
        } else if self.record_lifecycle_action_heartbeat(group, MANAGED_DRAINING_HOOK, id).is_ok() {
            self.set_timer_in(HEARTBEAT, Timer::Heartbeat(id));
        }
    }

    /// Daemons stop last, and then a terminating instance is let go.
    pub(super) fn continue_draining(&mut self, id: InstanceId) {
        let host = &self.ecs.hosts[id];
        if host.drain.is_none() || host.workers > 0 {
            return;
        }
        if host.tasks.is_empty() && host.is_leaving {
            self.managed_instance_drained(id);
            return self.hold_terminating(id);
        }
        for daemon in host.tasks.clone() {
            self.begin_stopping(daemon, Stop::Drained);
        }
    }

    pub(super) fn drain(&mut self, id: InstanceId, reason: Drain) {
        if self.ecs.hosts[id].drain.is_none() {
            self.change_host(id, |host| host.drain = Some(reason));
            self.emit(Event::InstanceDraining { instance: id, reason });
            self.wake_services_on(id);
            self.continue_draining(id);
        }
    }

    fn is_drained_by_ecs(&self, id: InstanceId) -> bool {
        let provider = self.host(id).and_then(|host| host.provider);
        provider.and_then(|provider| self.ecs.providers[provider].settings()).is_some_and(|settings| settings.drains())
    }

    fn wake_services_on(&mut self, id: InstanceId) {
        let tasks = self.ecs.hosts[id].tasks.iter();
        for service in Vec::from_iter(tasks.filter_map(|&task| self.ecs.tasks[task].service)) {
            self.wake_service(service, self.now);
        }
    }
}
