//! Policies, alarms, scalable targets and load.

use plimsoll_model::Violation;
use plimsoll_model::scaling::{Alarm, GroupPolicy, Load, PolicyRef, Scalable, ScalableTarget, ServicePolicy};

use super::{Decision, Event, Policy, PolicySpec, Reason, Scaler, ScalerId};
use crate::autoscaling::Cause;
use crate::{ApiError, Cloud, ErrorCode};

const MAX_POLICIES: usize = 50;

impl Cloud {
    /// Creates or replaces a group's policy.
    pub fn put_scaling_policy(&mut self, policy: GroupPolicy) -> Result<(), ApiError> {
        ErrorCode::ValidationError.if_any(policy.validate())?;
        let PolicyRef { target, name } = policy.reference();
        let id = self.scaler_for(target)?;
        self.put_policy(id, name, PolicySpec::Group(policy))
    }

    /// Creates or replaces the policy of a service that is a scalable target.
    pub fn put_service_scaling_policy(&mut self, policy: ServicePolicy) -> Result<(), ApiError> {
        ErrorCode::ValidationError.if_any(policy.validate())?;
        let id = self.registered(&policy.resource_id)?;
        self.put_policy(id, policy.policy_name.clone(), PolicySpec::Service(policy))
    }

    /// Deletes a policy of a group or of a service.
    pub fn delete_scaling_policy(&mut self, PolicyRef { target, name }: &PolicyRef) -> Result<(), ApiError> {
        let id = self.policies.id_of(target).filter(|id| self.policies.scalers[*id].policies.contains_key(name));
        let id = id.ok_or_else(|| not_found(target, "policy_name", format!("{target} has no policy {name}")))?;
        self.policies.scalers[id].policies.remove(name);
        self.rewatch(id);
        Ok(())
    }

    /// Creates or replaces an alarm. The policies that it names need not exist yet.
    pub fn put_metric_alarm(&mut self, alarm: Alarm) -> Result<(), ApiError> {
        ErrorCode::ValidationError.if_any(alarm.validate())?;
        let id =
            *self.policies.alarms_by_name.entry(alarm.alarm_name.clone()).or_insert(self.policies.alarms.next_id());
        let old = self.policies.alarms.remove(id);
        self.policies.alarms.put(id, alarm.clone());
        old.iter().chain([&alarm]).for_each(|alarm| self.rewatch_targets(alarm));
        Ok(())
    }

    /// Names that no alarm has are ignored, as they are by AWS.
    pub fn delete_alarms(&mut self, names: &[&str]) {
        for name in names {
            if let Some(alarm) =
                self.policies.alarms_by_name.remove(*name).and_then(|id| self.policies.alarms.remove(id))
            {
                self.rewatch_targets(&alarm);
            }
        }
    }

    /// Creates or updates a service's bounds, and moves its desired count inside them.
    pub fn register_scalable_target(&mut self, mut request: ScalableTarget) -> Result<(), ApiError> {
        let old =
            self.registered(&request.resource_id).ok().and_then(|id| self.policies.scalers[id].registration.as_ref());
        request.min_capacity = request.min_capacity.or(old.and_then(|old| old.min_capacity));
        request.max_capacity = request.max_capacity.or(old.and_then(|old| old.max_capacity));
        request.suspended_state = request.suspended_state.or(old.and_then(|old| old.suspended_state));
        ErrorCode::ValidationError.if_any(request.validate())?;
        let target = Scalable::from_resource_id(&request.resource_id);
        let (Some(target), Some(min), Some(max)) = (target, request.min_capacity, request.max_capacity) else {
            let message = "a new scalable target needs its minimum and its maximum capacity";
            return Err(ErrorCode::ValidationError.because(Violation::new("", message, "set both")));
        };
        let id = self.scaler_for(target.clone())?;
        for mut action in std::mem::take(&mut request.scheduled_actions) {
            action.resource_id.clone_from(&request.resource_id);
            self.put_action(id, action.into());
        }
        self.policies.scalers[id].registration = Some(request);
        let from = self.desired_of(&target).unwrap_or(min);
        let to = from.clamp(min, max);
        if to != from {
            let reason = Reason::Registered { min, max };
            self.emit(Event::PolicyScaled(Box::new(Decision { target: target.clone(), from, to, reason })));
            self.scale(&target, to, Cause::Updated);
        }
        self.wake(id);
        Ok(())
    }

    /// Deletes a service's bounds, and with them its policies and scheduled actions.
    pub fn deregister_scalable_target(&mut self, resource_id: &str) -> Result<(), ApiError> {
        let id = self.registered(resource_id)?;
        self.clear_scaler(id);
        Ok(())
    }

    /// Sets the demand that the metrics of `target` report from now on. On AWS the users' traffic does this.
    pub fn set_load(&mut self, target: &Scalable, load: Load) -> Result<(), ApiError> {
        ErrorCode::ValidationError.if_any(load.validate())?;
        let id = self.scaler_for(target.clone())?;
        self.policies.scalers[id].load.update(load);
        self.wake(id);
        Ok(())
    }

    /// Removes all that was attached to the target. Its load is no resource of AWS's, and stays.
    pub(super) fn clear_scaler(&mut self, id: ScalerId) {
        let scaler = &mut self.policies.scalers[id];
        *scaler = Scaler { load: std::mem::take(&mut scaler.load), ..Scaler::new(scaler.target.clone()) };
        for action in self.policies.actions_of(id).map(|(action, _)| action).collect::<Vec<_>>() {
            self.policies.remove_action(action);
        }
    }

    /// The scaler of a group or service that exists, which is made on first use.
    pub(super) fn scaler_for(&mut self, target: Scalable) -> Result<ScalerId, ApiError> {
        if self.desired_of(&target).is_none() {
            let path = if matches!(target, Scalable::Group(_)) { "auto_scaling_group_name" } else { "resource_id" };
            let violation =
                Violation::new(path, format!("{target} does not exist"), "check its name, or create it first");
            return Err(ErrorCode::ValidationError.because(violation));
        }
        let scalers = &mut self.policies.scalers;
        Ok(*self
            .policies
            .by_target
            .entry(target)
            .or_insert_with_key(|target| scalers.insert(Scaler::new(target.clone()))))
    }

    pub(super) fn registered(&self, resource_id: &str) -> Result<ScalerId, ApiError> {
        let id = Scalable::from_resource_id(resource_id).and_then(|target| self.policies.id_of(&target));
        id.filter(|id| self.policies.scalers[*id].registration.is_some()).ok_or_else(|| {
            let message = format!("no scalable target is registered for {resource_id}");
            ErrorCode::ObjectNotFound.because(Violation::new(
                "resource_id",
                message,
                "register the service as one first",
            ))
        })
    }

    fn put_policy(&mut self, id: ScalerId, name: String, spec: PolicySpec) -> Result<(), ApiError> {
        let Scaler { target, policies, .. } = &self.policies.scalers[id];
        if policies.len() >= MAX_POLICIES && !policies.contains_key(&name) {
            let message = format!("{target} already has {MAX_POLICIES} scaling policies");
            return Err(ErrorCode::LimitExceeded.because(Violation::new("", message, "delete one first")));
        }
        let cooldown = policies.get(&name).and_then(|old| old.cooldown);
        self.policies.scalers[id].policies.insert(name, Policy { spec, cooldown });
        self.rewatch(id);
        Ok(())
    }

    fn rewatch_targets(&mut self, alarm: &Alarm) {
        for policy in alarm.actions().filter_map(|arn| PolicyRef::from_arn(arn)) {
            if let Some(id) = self.policies.id_of(&policy.target) {
                self.rewatch(id);
            }
        }
    }

    fn rewatch(&mut self, id: ScalerId) {
        let alarms = self.policies.alarms.iter().map(|(_, alarm)| alarm);
        self.policies.scalers[id].rewatch(alarms, &self.settings.assumptions.scaling_policies);
        self.wake(id);
    }
}

/// The two APIs report a missing policy or action under different codes.
pub(super) fn not_found(target: &Scalable, path: &str, message: String) -> ApiError {
    let code =
        if matches!(target, Scalable::Group(_)) { ErrorCode::ValidationError } else { ErrorCode::ObjectNotFound };
    code.because(Violation::new(path, message, "check the name"))
}
