//! Instance refresh: the commands, and the state that they report.

mod rolling;

use std::fmt;

use plimsoll_model::group::{self, DesiredConfiguration, RefreshRequest, RefreshStrategy, RollingPreferences};
use plimsoll_model::{Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::commands::invalid;
use super::menu::Menu;
use super::{Event, Group, GroupId, Replacement};
use crate::ec2::InstanceId;
use crate::{ApiError, Cloud, ErrorCode};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refresh {
    /// Counts the group's refreshes from 1.
    pub number: u32,
    /// With every default spelt out.
    pub preferences: RollingPreferences,
    pub status: RefreshStatus,
    /// What it is waiting for, or was when it failed.
    pub wait: Option<Wait>,
    pub started: Time,
    pub ended: Option<Time>,
    /// How many instances are still to be replaced, those of the present batch included.
    pub remaining: u32,
    pub rollback: Option<Rollback>,
    pub(super) desired: DesiredConfiguration,
    /// The group's newest instance when the refresh, or its rollback, began. Later ones are replacements.
    last_old: Option<InstanceId>,
    total: u32,
    /// The percentage at the last checkpoint.
    checked: u32,
    waiting_since: Time,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rollback {
    pub started: Time,
    /// What the refresh failed on, unless the rollback was requested.
    pub cause: Option<Wait>,
    /// How far the refresh had come.
    pub percentage_complete: u32,
    pub remaining: u32,
    /// Instances up to this one were never replaced, and stay.
    last_untouched: Option<InstanceId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefreshStatus {
    Pending,
    InProgress,
    Baking,
    Successful,
    Failed,
    Cancelling,
    Cancelled,
    RollbackInProgress,
    RollbackSuccessful,
    RollbackFailed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Wait {
    Suspended,
    Capacity,
    Termination,
    Warmup { until: Time },
    Checkpoint { until: Time },
    Bake { until: Time },
    Protection,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Suspended => "The InstanceRefresh, Launch or Terminate process is suspended.",
            Self::Capacity => "The group's replacements are not yet in service.",
            Self::Termination => "Replaced instances are held by their termination hooks.",
            Self::Warmup { .. } => "New instances are warming up.",
            Self::Checkpoint { .. } => "The refresh has reached a checkpoint.",
            Self::Bake { .. } => "The bake time has not passed.",
            Self::Protection => "The remaining instances are protected from scale-in.",
        })
    }
}

impl Refresh {
    pub fn percentage_complete(&self) -> u32 {
        let done = u64::from(self.total.saturating_sub(self.remaining));
        (done * 100).checked_div(self.total.into()).unwrap_or(100) as u32
    }

    fn warmup(&self) -> Seconds {
        self.preferences.instance_warmup.unwrap_or(Seconds::ZERO)
    }
}

impl Group {
    /// The latest refresh, which may have ended.
    pub fn refresh(&self) -> Option<&Refresh> {
        self.refresh.as_deref()
    }

    pub(super) fn active_refresh(&self) -> Option<&Refresh> {
        self.refresh().filter(|refresh| refresh.ended.is_none())
    }

    /// `spec` with the desired configuration of a refresh that is under way, if there is one.
    pub(super) fn as_refreshed(&self, spec: &group::Group) -> Option<group::Group> {
        self.active_refresh().filter(|refresh| refresh.rollback.is_none())?.desired.applied_to(spec)
    }
}

impl Cloud {
    pub fn start_instance_refresh(&mut self, id: GroupId, request: RefreshRequest) -> Result<(), ApiError> {
        let RefreshRequest { strategy, desired_configuration: desired, preferences } = request;
        let group = self.active_group(id)?;
        if group.active_refresh().is_some() {
            let message =
                "An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.";
            return Err(ErrorCode::InstanceRefreshInProgress.because(Violation::new("", message, "cancel it first")));
        }
        if strategy != RefreshStrategy::Rolling {
            return Err(invalid("strategy", "replacing root volumes is not modelled", "use the strategy `Rolling`"));
        }
        ErrorCode::ValidationError.if_any(preferences.validate())?;
        if preferences.auto_rollback {
            ErrorCode::ValidationError.if_any(Vec::from_iter(irreversible(&group.spec, &desired)))?;
        }
        let menu = desired.applied_to(&group.spec).map(|spec| self.check_group(&spec)).transpose()?;
        let refresh = Refresh {
            number: group.refresh().map_or(1, |last| last.number + 1),
            preferences: preferences.completed(&group.spec),
            status: RefreshStatus::Pending,
            wait: None,
            started: self.now,
            ended: None,
            remaining: 0,
            rollback: None,
            desired,
            last_old: group.roster.all.last().copied(),
            total: 0,
            checked: 0,
            waiting_since: self.now,
        };
        self.emit(Event::InstanceRefreshStarted { group: group.name().clone() });
        self.autoscaling.groups[id].refresh = Some(Box::new(refresh));
        if let Some(menu) = menu {
            self.switch_menu(id, menu);
        }
        self.count_outdated(id);
        self.wake_group(id, self.now);
        Ok(())
    }

    /// Instances that were replaced stay so. If it `waits`, it ends once those on their way in and out have arrived.
    pub fn cancel_instance_refresh(&mut self, id: GroupId, waits: bool) -> Result<(), ApiError> {
        self.refresh_under_way(id)?;
        if waits {
            self.release_batch(id);
            self.change_refresh(id, |refresh| refresh.status = RefreshStatus::Cancelling);
        } else {
            self.end_refresh(id, RefreshStatus::Cancelled, None);
        }
        self.wake_group(id, self.now);
        Ok(())
    }

    pub fn rollback_instance_refresh(&mut self, id: GroupId) -> Result<(), ApiError> {
        let refresh = self.refresh_under_way(id)?;
        if refresh.rollback.is_some() || refresh.status == RefreshStatus::Cancelling {
            return Err(no_refresh(&self.autoscaling.groups[id]));
        }
        let obstacle = irreversible(&self.autoscaling.groups[id].spec, &refresh.desired);
        ErrorCode::IrreversibleInstanceRefresh.if_any(Vec::from_iter(obstacle))?;
        self.roll_back(id, None);
        Ok(())
    }

    fn refresh_under_way(&self, id: GroupId) -> Result<&Refresh, ApiError> {
        let group = self.active_group(id)?;
        group.active_refresh().ok_or_else(|| no_refresh(group))
    }

    fn change_refresh(&mut self, id: GroupId, change: impl FnOnce(&mut Refresh)) {
        if let Some(refresh) = &mut self.autoscaling.groups[id].refresh {
            change(refresh);
        }
    }

    fn roll_back(&mut self, id: GroupId, cause: Option<Wait>) {
        let (started, newest) = (self.now, self.autoscaling.groups[id].roster.all.last().copied());
        self.release_batch(id);
        self.change_refresh(id, |refresh| {
            let (percentage_complete, remaining) = (refresh.percentage_complete(), refresh.remaining);
            let last_untouched = refresh.last_old;
            refresh.rollback = Some(Rollback { started, cause, percentage_complete, remaining, last_untouched });
            (refresh.status, refresh.wait) = (RefreshStatus::RollbackInProgress, None);
            (refresh.last_old, refresh.total) = (newest.max(last_untouched), 0);
        });
        self.follow_own_settings(id);
        self.count_outdated(id);
    }

    fn end_refresh(&mut self, id: GroupId, status: RefreshStatus, reason: Option<Wait>) {
        let (now, group) = (self.now, &mut self.autoscaling.groups[id]);
        if let Some(spec) = group.as_refreshed(&group.spec).filter(|_| status == RefreshStatus::Successful) {
            group.spec = spec;
        }
        let group = group.name().clone();
        self.release_batch(id);
        self.change_refresh(id, |refresh| (refresh.status, refresh.wait, refresh.ended) = (status, reason, Some(now)));
        self.follow_own_settings(id);
        self.emit(Event::InstanceRefreshEnded { group, status, reason });
    }

    /// Calls off the replacements that have not been carried out.
    fn release_batch(&mut self, id: GroupId) {
        let is_marked = |&instance: &_| self.autoscaling.members[instance].replacement == Some(Replacement::Refresh);
        for instance in Vec::from_iter(self.group_members(id).filter(is_marked)) {
            self.update_member(instance, |member| member.replacement = None);
        }
    }

    fn follow_own_settings(&mut self, id: GroupId) {
        // As after a restore, a group whose settings no longer resolve launches nothing.
        self.switch_menu(id, self.read_menu(&self.autoscaling.groups[id].spec).unwrap_or_default());
        self.wake_group(id, self.now);
    }

    fn switch_menu(&mut self, id: GroupId, menu: Menu) {
        let group = &mut self.autoscaling.groups[id];
        (group.menu, group.retries_at) = (menu, Time::ZERO);
        self.reweigh(id);
        self.announce_group(id);
    }
}

fn no_refresh(group: &Group) -> ApiError {
    let message = format!("No in progress or pending Instance Refresh found for Auto Scaling group {}", group.name());
    ErrorCode::ActiveInstanceRefreshNotFound.because(Violation::new("", message, "check the refresh's status"))
}

fn irreversible(spec: &group::Group, desired: &DesiredConfiguration) -> Option<Violation> {
    let floats = spec.template().is_some_and(|it| it.version.as_ref().is_none_or(|version| version.starts_with('$')));
    let message = "a refresh can be rolled back only if it has a desired configuration, and the group names a numbered \
                   version of its launch template";
    (floats || *desired == DesiredConfiguration::default()).then(|| Violation::new("", message, "give it both"))
}
