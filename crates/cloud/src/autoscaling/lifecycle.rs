//! An instance's way through its group, from `Pending` to gone.

use plimsoll_model::Time;
use plimsoll_model::group::Transition;
use serde::{Deserialize, Serialize};

use super::hooks::Action;
use super::roster::Class;
use super::{Event, GroupId, Replacement, Termination, Timer};
use crate::Cloud;
use crate::ec2::{Ending, InstanceId, InstanceState};

/// The lifecycle states in which an instance spends any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lifecycle {
    Pending,
    #[serde(rename = "Pending:Wait")]
    PendingWait,
    InService,
    #[serde(rename = "Terminating:Wait")]
    TerminatingWait,
    #[serde(rename = "Warmed:Pending")]
    WarmedPending,
    #[serde(rename = "Warmed:Pending:Wait")]
    WarmedPendingWait,
    /// Stopped, running or hibernated, as the pool's state has it.
    Warmed,
}

impl Lifecycle {
    pub fn is_warm(self) -> bool {
        matches!(self, Self::WarmedPending | Self::WarmedPendingWait | Self::Warmed)
    }

    /// Whether it counts against the desired capacity.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Pending | Self::PendingWait | Self::InService)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub group: GroupId,
    pub lifecycle: Lifecycle,
    pub is_protected: bool,
    pub is_healthy: bool,
    pub in_service_since: Option<Time>,
    /// Why it will go once its successor is in service.
    pub replacement: Option<Replacement>,
    pub(super) class: Class,
    pub(super) launched: Time,
    /// Whether EC2 has warned of an interruption.
    pub(super) is_at_risk: bool,
    /// Whether its termination hooks lead back to the warm pool.
    pub(super) is_returning: bool,
    pub(super) actions: Vec<Action>,
}

impl Member {
    pub(super) fn new(group: GroupId, class: Class, launched: Time, lifecycle: Lifecycle, is_protected: bool) -> Self {
        Self {
            group,
            lifecycle,
            is_protected,
            is_healthy: true,
            in_service_since: None,
            replacement: None,
            class,
            launched,
            is_at_risk: false,
            is_returning: false,
            actions: Vec::new(),
        }
    }

    /// In capacity units.
    pub fn weight(&self) -> u32 {
        self.class.weight
    }
}

impl Cloud {
    pub(super) fn admit(&mut self, id: InstanceId, member: Member) {
        self.autoscaling.groups[member.group].roster.add(id, &member);
        self.autoscaling.members.put(id, member);
    }

    /// Whatever the roster counts or orders by changes through this.
    pub(super) fn update_member(&mut self, id: InstanceId, change: impl FnOnce(&mut Member)) {
        let member = &mut self.autoscaling.members[id];
        let roster = &mut self.autoscaling.groups[member.group].roster;
        roster.remove(id, member);
        change(member);
        roster.add(id, member);
    }

    pub(crate) fn member_running(&mut self, id: InstanceId) {
        let waiting = match self.member(id).map(|member| member.lifecycle) {
            Some(Lifecycle::Pending) => Lifecycle::PendingWait,
            Some(Lifecycle::WarmedPending) => Lifecycle::WarmedPendingWait,
            _ => return,
        };
        self.update_member(id, |member| member.lifecycle = waiting);
        if !self.begin_hooks(id, Transition::Launching) {
            self.proceed(id);
        }
    }

    pub(crate) fn member_booted(&mut self, id: InstanceId) {
        let is_warm = |member: &Member| member.lifecycle == Lifecycle::WarmedPendingWait && member.actions.is_empty();
        if self.member(id).is_some_and(is_warm) {
            self.proceed(id);
        }
    }

    /// Moves an instance on once no hook holds it.
    pub(super) fn proceed(&mut self, id: InstanceId) {
        let &Member { group, lifecycle, is_returning, .. } = &self.autoscaling.members[id];
        let instance = self.known_instance(id);
        let (is_alive, is_booted) = (instance.state != InstanceState::Terminated, instance.is_booted());
        match lifecycle {
            Lifecycle::PendingWait if is_alive => self.put_in_service(group, id),
            Lifecycle::WarmedPendingWait if is_booted => self.put_in_warm_pool(group, id),
            Lifecycle::TerminatingWait if is_returning && is_alive => self.put_in_warm_pool(group, id),
            Lifecycle::TerminatingWait => self.expel(id),
            _ => {}
        }
        self.wake_group(group, self.now);
    }

    fn put_in_service(&mut self, group: GroupId, id: InstanceId) {
        let now = self.now;
        self.update_member(id, |member| {
            member.lifecycle = Lifecycle::InService;
            member.in_service_since = Some(now);
        });
        self.emit(Event::InstanceInService { group: self.autoscaling.groups[group].name().clone(), instance: id });
        self.ecs_instance_in_service(id);
        self.announce_group(group);
    }

    /// Takes an instance out of the group's capacity, and ends it once the termination hooks let it go.
    pub(super) fn dismiss(&mut self, id: InstanceId, reason: Termination) {
        let member = &self.autoscaling.members[id];
        let group = &self.autoscaling.groups[member.group];
        let is_returning = matches!(reason, Termination::ScaleIn { .. }) && group.reuses_instances();
        let runs_hooks = member.lifecycle.is_active()
            && reason != Termination::GroupDeleted
            && self.known_instance(id).state != InstanceState::Terminated;
        if member.lifecycle != Lifecycle::TerminatingWait {
            self.emit(Event::InstanceTerminating { group: group.name().clone(), instance: id, reason });
        }
        self.update_member(id, |member| {
            member.lifecycle = Lifecycle::TerminatingWait;
            member.is_returning = is_returning;
            member.actions.clear();
        });
        if runs_hooks && self.begin_hooks(id, Transition::Terminating) {
            self.ecs_instance_terminating(id);
        } else {
            self.proceed(id);
        }
    }

    fn expel(&mut self, id: InstanceId) {
        self.end_instance(id, Ending::Requested);
        if let Some(member) = self.autoscaling.members.remove(id) {
            self.autoscaling.groups[member.group].roster.remove(id, &member);
        }
    }

    /// EC2 has ended the instance, and its group has yet to notice.
    pub(crate) fn member_lost(&mut self, id: InstanceId) {
        match self.member(id).map(|member| member.lifecycle) {
            Some(Lifecycle::TerminatingWait) => self.proceed(id),
            Some(_) => self.set_timer_in(self.assumptions().auto_scaling.health_check, Timer::HealthCheck(id)),
            None => {}
        }
    }

    pub(super) fn dismantle(&mut self, id: GroupId) {
        for instance in self.autoscaling.groups[id].roster.all.clone() {
            self.dismiss(instance, Termination::GroupDeleted);
        }
        if let Some(group) = self.autoscaling.groups.remove(id) {
            self.autoscaling.ids.remove(group.name());
            self.policies_group_deleted(group.name());
            self.emit(Event::GroupDeleted { group: group.name().clone() });
            self.announce_group(id);
        }
    }
}
