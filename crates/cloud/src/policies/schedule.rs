//! Scheduled actions.

use plimsoll_model::scaling::{Scalable, ScheduledAction, ServiceScheduledAction, Timetable, unix_time};
use plimsoll_model::{Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::commands::not_found;
use super::{ActionId, Decision, Event, Reason, ScalerId, Timer};
use crate::autoscaling::Cause;
use crate::{ApiError, Cloud, ErrorCode};

const MAX_GROUP_ACTIONS: usize = 125;
const MAX_SERVICE_ACTIONS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub spec: ActionSpec,
    pub(super) scaler: ScalerId,
    pub created: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionSpec {
    Group(ScheduledAction),
    Service(ServiceScheduledAction),
}

/// What an action sets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub min: u32,
    pub max: u32,
    pub desired: u32,
}

impl ActionSpec {
    pub fn name(&self) -> &str {
        match self {
            Self::Group(action) => &action.scheduled_action_name,
            Self::Service(action) => &action.scheduled_action_name,
        }
    }

    fn timetable(&self) -> Option<Timetable> {
        match self {
            Self::Group(action) => action.timetable().ok(),
            Self::Service(action) => action.timetable().ok(),
        }
    }

    /// The sizes after the action, or why they are impossible.
    fn apply(&self, before: Sizes) -> Result<Sizes, String> {
        let (min, max, desired) = match self {
            Self::Group(action) => (action.min_size, action.max_size, action.desired_capacity),
            Self::Service(ServiceScheduledAction { scalable_target_action: bounds, .. }) => {
                (bounds.min_capacity, bounds.max_capacity, None)
            }
        };
        let (min, max) = (min.unwrap_or(before.min), max.unwrap_or(before.max));
        match desired {
            _ if min > max => Err(format!("the minimum of {min} would be above the maximum of {max}")),
            Some(desired) if !(min..=max).contains(&desired) => Err(format!("{desired} is not from {min} to {max}")),
            _ => Ok(Sizes { min, max, desired: desired.unwrap_or(before.desired.clamp(min, max)) }),
        }
    }
}

impl From<ServiceScheduledAction> for ActionSpec {
    fn from(action: ServiceScheduledAction) -> Self {
        Self::Service(action)
    }
}

impl Cloud {
    /// Creates or replaces a group's scheduled action. One whose time is past never runs.
    pub fn put_scheduled_update_group_action(&mut self, action: ScheduledAction) -> Result<(), ApiError> {
        ErrorCode::ValidationError.if_any(action.validate())?;
        let id = self.scaler_for(Scalable::Group(action.auto_scaling_group_name.clone()))?;
        self.check_room(id, &action.scheduled_action_name, MAX_GROUP_ACTIONS)?;
        self.put_action(id, ActionSpec::Group(action));
        Ok(())
    }

    /// What AWS asks of a start time on the day of the call. A stack is exempt, as it was deployed some time before.
    pub fn check_start_time(&self, action: &ScheduledAction) -> Result<(), ApiError> {
        let Some(start) = action.start_time.as_deref().and_then(unix_time) else { return Ok(()) };
        let refuse = |code: ErrorCode, message| Err(code.because(Violation::new("start_time", message, "move it")));
        if start < self.unix(self.now) {
            return refuse(ErrorCode::ValidationError, "Given start time is in the past");
        }
        let target = Scalable::Group(action.auto_scaling_group_name.clone());
        let mut others = self.scheduled_actions(&target).filter(|it| it.spec.name() != action.scheduled_action_name);
        if others.any(|other| self.next_run(other) == Some(start)) {
            return refuse(ErrorCode::AlreadyExists, "Scheduled action with this scheduled start time already exists");
        }
        Ok(())
    }

    /// The Unix time at which the action is next due, after the present second.
    pub fn next_run(&self, action: &Action) -> Option<i64> {
        self.first_run(action, self.now + Seconds(1))
    }

    /// Creates or replaces the scheduled action of a service that is a scalable target.
    pub fn put_service_scheduled_action(&mut self, action: ServiceScheduledAction) -> Result<(), ApiError> {
        ErrorCode::ValidationError.if_any(action.validate())?;
        let id = self.registered(&action.resource_id)?;
        self.check_room(id, &action.scheduled_action_name, MAX_SERVICE_ACTIONS)?;
        self.put_action(id, action.into());
        Ok(())
    }

    /// Deletes a scheduled action of a group or of a service.
    pub fn delete_scheduled_action(&mut self, target: &Scalable, name: &str) -> Result<(), ApiError> {
        let id = self.policies.id_of(target).and_then(|scaler| self.action_id(scaler, name));
        let missing = || not_found(target, "scheduled_action_name", format!("{target} has no scheduled action {name}"));
        self.policies.remove_action(id.ok_or_else(missing)?);
        Ok(())
    }

    /// A replacement gets a new id, which leaves the old one's timer with nothing to run.
    pub(super) fn put_action(&mut self, scaler: ScalerId, spec: ActionSpec) {
        if let Some(old) = self.action_id(scaler, spec.name()) {
            self.policies.remove_action(old);
        }
        let id = self.policies.actions.insert(Action { spec, scaler, created: self.now });
        self.policies.actions_by_scaler.insert((scaler, id));
        self.set_action_timer(id, self.now);
    }

    pub(super) fn run_action(&mut self, id: ActionId, due: Time) {
        let Some(Action { spec, scaler, .. }) = self.policies.actions.get(id).cloned() else { return };
        if !self.set_action_timer(id, due + Seconds(1)) && matches!(spec, ActionSpec::Group(_)) {
            self.policies.remove_action(id);
        }
        let Some((before, is_suspended)) = self.sizes(&self.policies.scalers[scaler]) else { return };
        let (target, action) = (self.policies.scalers[scaler].target.clone(), spec.name().to_owned());
        let outcome = if is_suspended {
            Err(Reason::ScheduleSuspended { action: action.clone() })
        } else {
            (spec.apply(before).and_then(|after| self.rebound(scaler, after).map(|()| after)))
                .map_err(|error| Reason::ScheduleRefused { action: action.clone(), error })
        };
        let decision = |to, reason| Box::new(Decision { target: target.clone(), from: before.desired, to, reason });
        match outcome {
            Err(reason) => self.emit(Event::PolicyHeld(decision(before.desired, reason))),
            Ok(Sizes { min, max, desired }) => {
                self.emit(Event::PolicyScaled(decision(
                    desired,
                    Reason::Schedule { action: action.clone(), min, max },
                )));
                self.scale(&target, desired, Cause::Schedule { name: action });
                self.wake(scaler);
            }
        }
    }

    /// Returns whether the action is ever due again, from `from` on.
    fn set_action_timer(&mut self, action: ActionId, from: Time) -> bool {
        let Some(next) = self.first_run(&self.policies.actions[action], from) else { return false };
        let due = Time(next.abs_diff(self.settings.epoch));
        self.set_timer(due + self.assumptions().scaling_policies.schedule_delay, Timer::Action { action, due });
        true
    }

    fn first_run(&self, action: &Action, from: Time) -> Option<i64> {
        action.spec.timetable()?.next(self.unix(action.created), self.unix(from))
    }

    fn unix(&self, time: Time) -> i64 {
        self.settings.epoch.saturating_add_unsigned(time.0)
    }

    fn action_id(&self, scaler: ScalerId, name: &str) -> Option<ActionId> {
        self.policies.actions_of(scaler).find(|(_, action)| action.spec.name() == name).map(|(id, _)| id)
    }

    fn check_room(&self, scaler: ScalerId, name: &str, limit: usize) -> Result<(), ApiError> {
        if self.policies.actions_of(scaler).filter(|(_, action)| action.spec.name() != name).count() < limit {
            return Ok(());
        }
        let message = format!("{} already has {limit} scheduled actions", self.policies.scalers[scaler].target);
        Err(ErrorCode::LimitExceeded.because(Violation::new("", message, "delete one first")))
    }
}
