//! Lifecycle hooks, which hold an instance until they are answered or time out.

use plimsoll_model::group::{HookResult, LifecycleHook, Transition};
use plimsoll_model::{Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::{Event, Group, GroupId, Lifecycle, Termination, Timer};
use crate::ec2::InstanceId;
use crate::{ApiError, Cloud, ErrorCode};

/// The hook that ECS adds and answers itself. How any other is answered is an assumption.
pub const MANAGED_DRAINING_HOOK: &str = "ecs-managed-draining-termination-hook";

/// One hook holding one instance.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Action {
    hook: LifecycleHook,
    began: Time,
    last_heartbeat: Time,
    answer: Option<(Time, HookResult)>,
}

impl Action {
    fn times_out_at(&self) -> Time {
        (self.last_heartbeat + self.hook.timeout()).min(self.began + self.hook.global_timeout())
    }

    /// When it ends as things stand, and with what answer.
    fn end(&self) -> (Time, Option<HookResult>) {
        let answered = self.answer.filter(|&(at, _)| at <= self.times_out_at());
        answered.map_or((self.times_out_at(), None), |(at, result)| (at, Some(result)))
    }
}

impl Group {
    pub(super) fn hooks(&self, transition: Transition) -> impl Iterator<Item = &LifecycleHook> {
        self.spec.lifecycle_hook_specification_list.iter().filter(move |hook| hook.lifecycle_transition == transition)
    }
}

impl Cloud {
    /// Adds a hook, or replaces the one of the same name.
    pub fn put_lifecycle_hook(&mut self, id: GroupId, hook: LifecycleHook) -> Result<(), ApiError> {
        let mut spec = self.active_group(id)?.spec.clone();
        ErrorCode::ValidationError.if_any(hook.validate())?;
        spec.lifecycle_hook_specification_list.retain(|other| other.lifecycle_hook_name != hook.lifecycle_hook_name);
        spec.lifecycle_hook_specification_list.push(hook);
        ErrorCode::LimitExceeded.if_any(spec.validate())?;
        self.autoscaling.groups[id].spec = spec;
        Ok(())
    }

    /// Instances that the hook holds are let go: launching ones with `ABANDON`, terminating ones with `CONTINUE`.
    pub fn delete_lifecycle_hook(&mut self, id: GroupId, name: &str) -> Result<(), ApiError> {
        let hooks = &self.active_group(id)?.spec.lifecycle_hook_specification_list;
        let Some(index) = hooks.iter().position(|hook| hook.lifecycle_hook_name == name) else {
            let violation = Violation::new("lifecycle_hook_name", "No Lifecycle Hook found", "check the name");
            return Err(ErrorCode::ValidationError.because(violation));
        };
        let hook = self.autoscaling.groups[id].spec.lifecycle_hook_specification_list.remove(index);
        let is_launching = hook.lifecycle_transition == Transition::Launching;
        let result = if is_launching { HookResult::Abandon } else { HookResult::Continue };
        let held = self.group_members(id).filter(|&instance| self.find_action(id, name, instance).is_ok());
        Vec::from_iter(held)
            .into_iter()
            .try_for_each(|instance| self.complete_lifecycle_action(id, name, instance, result))
    }

    pub fn record_lifecycle_action_heartbeat(
        &mut self,
        id: GroupId,
        hook: &str,
        instance: InstanceId,
    ) -> Result<(), ApiError> {
        let index = self.find_action(id, hook, instance)?;
        self.autoscaling.members[instance].actions[index].last_heartbeat = self.now;
        self.await_hooks(instance);
        Ok(())
    }

    pub fn complete_lifecycle_action(
        &mut self,
        id: GroupId,
        hook: &str,
        instance: InstanceId,
        result: HookResult,
    ) -> Result<(), ApiError> {
        let index = self.find_action(id, hook, instance)?;
        self.autoscaling.members[instance].actions[index].answer = Some((self.now, result));
        self.await_hooks(instance);
        Ok(())
    }

    fn find_action(&self, id: GroupId, hook: &str, instance: InstanceId) -> Result<usize, ApiError> {
        let member = self.member(instance).filter(|member| member.group == id);
        let index =
            member.and_then(|member| member.actions.iter().position(|action| action.hook.lifecycle_hook_name == hook));
        index.ok_or_else(|| {
            let message = format!("No active Lifecycle Action found with instance ID {instance}");
            ErrorCode::ValidationError.because(Violation::new("instance_id", message, "check the instance's state"))
        })
    }

    /// Returns whether any hook holds the instance.
    pub(super) fn begin_hooks(&mut self, instance: InstanceId, transition: Transition) -> bool {
        let assumed = &self.assumptions().auto_scaling;
        let (ready, delay): (Time, Seconds) = match transition {
            Transition::Launching => (self.known_instance(instance).boots_at, assumed.launch_hook_answer),
            Transition::Terminating => (self.now, assumed.terminate_hook_answer),
        };
        let answer = assumed.hooks_answered.then_some((ready.max(self.now) + delay, HookResult::Continue));
        let hooks = self.autoscaling.groups[self.autoscaling.members[instance].group].hooks(transition);
        let actions = Vec::from_iter(hooks.map(|hook| Action {
            hook: hook.clone(),
            began: self.now,
            last_heartbeat: self.now,
            answer: answer.filter(|_| hook.lifecycle_hook_name != MANAGED_DRAINING_HOOK),
        }));
        self.autoscaling.members[instance].actions = actions;
        self.await_hooks(instance)
    }

    fn await_hooks(&mut self, instance: InstanceId) -> bool {
        let next = self.autoscaling.members[instance].actions.iter().map(|action| action.end().0).min();
        next.inspect(|&at| self.set_timer(at, Timer::Hooks(instance))).is_some()
    }

    pub(super) fn review_hooks(&mut self, instance: InstanceId) {
        let Some(member) = self.member(instance) else { return };
        let Some(index) = member.actions.iter().position(|action| action.end().0 <= self.now) else { return };
        let (id, is_leaving) = (member.group, member.lifecycle == Lifecycle::TerminatingWait);
        let action = self.autoscaling.members[instance].actions.remove(index);
        let (_, answer) = action.end();
        let result = answer.unwrap_or(action.hook.result_on_timeout());
        self.emit(Event::LifecycleActionEnded {
            group: self.autoscaling.groups[id].name().clone(),
            instance,
            hook: action.hook.lifecycle_hook_name.into(),
            waited: self.now - action.began,
            result,
            timed_out: answer.is_none(),
        });
        if result == HookResult::Continue {
            if !self.await_hooks(instance) {
                self.proceed(instance);
            }
        } else if is_leaving {
            self.autoscaling.members[instance].actions.clear();
            self.proceed(instance);
        } else {
            self.dismiss(instance, Termination::LaunchAbandoned);
            self.hold_launches(id);
        }
    }

    /// An abandoned launch is a failed one, and is tried again after the same pause.
    fn hold_launches(&mut self, id: GroupId) {
        self.autoscaling.groups[id].retries_at = self.now + self.retry_delay();
        self.wake_group(id, self.now);
        self.announce_group(id);
    }
}
