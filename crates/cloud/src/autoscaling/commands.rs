//! The operations that create, change and delete a group.

use std::collections::BTreeSet;

use plimsoll_model::group::{self, DeletionProtection, Process, WarmPool};
use plimsoll_model::scaling::Scalable;
use plimsoll_model::{Time, Violation};

use super::menu::Menu;
use super::tags::check_tags;
use super::{Cause, Event, Group, GroupId, Lifecycle, Member, Termination};
use crate::ec2::InstanceId;
use crate::{ApiError, Cloud, ErrorCode};

const MOST_GROUPS: usize = 500;

pub(super) fn invalid(path: &str, message: impl Into<String>, help: &str) -> ApiError {
    ErrorCode::ValidationError.because(Violation::new(path, message, help))
}

pub(super) fn unmanaged(instance: InstanceId) -> ApiError {
    let message = format!("Instance Id not found - No managed instance found for instance ID: {instance}");
    invalid("instance_id", message, "check the id and the instance's state")
}

impl Cloud {
    pub fn create_auto_scaling_group(&mut self, mut spec: group::Group) -> Result<GroupId, ApiError> {
        let menu = self.check_group(&spec)?;
        let name = spec.auto_scaling_group_name.clone();
        if self.autoscaling.ids.contains_key(&name) {
            let message =
                format!("AutoScalingGroup by this name already exists - A group with the name {name} already exists");
            return Err(ErrorCode::AlreadyExists.because(Violation::new(
                "auto_scaling_group_name",
                message,
                "rename one",
            )));
        }
        check_tags(&spec.tags)?;
        if self.autoscaling.ids.len() >= MOST_GROUPS {
            let message = format!("a Region can have {MOST_GROUPS} Auto Scaling groups");
            return Err(ErrorCode::LimitExceeded.because(Violation::new("", message, "delete one first")));
        }
        let desired = spec.initial_capacity();
        spec.desired_capacity = None;
        let id = self.autoscaling.groups.insert(Group { spec, menu, created: self.now, ..Group::default() });
        self.autoscaling.ids.insert(name, id);
        self.scale_group(id, desired, Cause::Created);
        self.wake_group(id, self.now);
        Ok(id)
    }

    /// Replaces the group's settings, its name aside. Without a desired capacity, the size moves only to stay in bounds.
    ///
    /// Running instances stay, even of types no longer listed, unless the On-Demand base or percentage changes.
    pub fn update_auto_scaling_group(&mut self, id: GroupId, mut spec: group::Group) -> Result<(), ApiError> {
        spec.auto_scaling_group_name = self.active_group(id)?.name().clone();
        let menu = self.check_group_update(&self.autoscaling.groups[id], &spec)?;
        self.check_types_unlocked(&self.autoscaling.groups[id], &menu)?;
        let group = &mut self.autoscaling.groups[id];
        let desired = spec.desired_capacity.take().unwrap_or(group.desired);
        let mix = |menu: &Menu| (menu.distribution.base(), menu.distribution.on_demand_percentage());
        group.is_remixing =
            spec.mixed_instances_policy.is_some() && (group.is_remixing || mix(&menu) != mix(&group.menu));
        let may_reweigh = spec.is_weighted() || group.spec.is_weighted();
        (group.spec, group.menu, group.retries_at) = (spec, menu, Time::ZERO);
        if may_reweigh {
            self.reweigh(id);
        }
        self.scale_group(id, desired, Cause::Updated);
        self.wake_group(id, self.now);
        self.announce_group(id);
        Ok(())
    }

    fn check_types_unlocked(&self, group: &Group, menu: &Menu) -> Result<(), ApiError> {
        let locked = self.assumptions().auto_scaling.types_locked;
        let is_locked = group.last_launch.is_some_and(|at| self.now < at + locked) && menu.types != group.menu.types;
        let violation = is_locked.then(|| {
            Violation::new("mixed_instances_policy", "A scaling activity is in progress and blocks this action", "wait")
        });
        ErrorCode::ScalingActivityInProgress.if_any(Vec::from_iter(violation))
    }

    /// Without `force`, the group must be empty. With it, its instances end at once, and no hook runs.
    pub fn delete_auto_scaling_group(&mut self, id: GroupId, force: bool) -> Result<(), ApiError> {
        let group = self.active_group(id)?;
        let protection = group.spec.deletion_protection;
        if protection == Some(DeletionProtection::PreventAllDeletion)
            || force && protection == Some(DeletionProtection::PreventForceDeletion)
        {
            let message = format!("the group `{}` has deletion protection", group.name());
            return Err(invalid("deletion_protection", message, "set its deletion protection to `none` first"));
        }
        if !force && !group.roster.all.is_empty() {
            let message = "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance \
                           request(s) still in the group.";
            return Err(ErrorCode::ResourceInUse.because(Violation::new(
                "",
                message,
                "empty it, or force the deletion",
            )));
        }
        self.autoscaling.groups[id].is_deleting = true;
        self.wake_group(id, self.now);
        Ok(())
    }

    pub fn set_desired_capacity(&mut self, id: GroupId, desired: u32) -> Result<(), ApiError> {
        let &group::Group { min_size, max_size, .. } = &self.active_group(id)?.spec;
        let outside = match desired {
            _ if desired > max_size => format!("above max value {max_size}"),
            _ if desired < min_size => format!("below min value {min_size}"),
            _ => {
                self.scale_group(id, desired, Cause::Request);
                return Ok(());
            }
        };
        let message = format!("New SetDesiredCapacity value {desired} is {outside} for the AutoScalingGroup.");
        Err(invalid("desired_capacity", message, &format!("use a size from {min_size} to {max_size}")))
    }

    /// Refuses while a simple policy cools down, instances are launching, or the last launch is within the cooldown.
    pub fn check_cooldown(&self, id: GroupId) -> Result<(), ApiError> {
        let group = self.active_group(id)?;
        let scaler = self.scaler(&Scalable::Group(group.name().clone()));
        let is_cooling = scaler.is_some_and(|scaler| scaler.is_cooling_down(self.now))
            || group.acts_at > self.now
            || group.pending() > 0
            || group.last_launch.is_some_and(|at| self.now < at + group.spec.cooldown());
        let violation = is_cooling.then(|| {
            let message = "A scaling activity or its cooldown is in progress and blocks this action";
            Violation::new("honor_cooldown", message, "wait, or do not honour the cooldown")
        });
        ErrorCode::ScalingActivityInProgress.if_any(Vec::from_iter(violation))
    }

    /// Sets the desired capacity, within the group's bounds.
    pub(crate) fn scale_group(&mut self, id: GroupId, desired: u32, reason: Cause) {
        let Ok(group) = self.active_group(id) else { return };
        let (from, to) = (group.desired, desired.clamp(group.spec.min_size, group.spec.max_size));
        if to == from {
            return;
        }
        let assumed = &self.assumptions().auto_scaling;
        let acts_at = self.now + if to > from { assumed.launch_delay } else { assumed.terminate_delay };
        let group = &mut self.autoscaling.groups[id];
        group.desired = to;
        group.acts_at = if group.acts_at > self.now { group.acts_at.min(acts_at) } else { acts_at };
        if to < from {
            group.overshoot = 0;
        } else {
            group.retries_at = Time::ZERO;
        }
        let (name, acts_at) = (group.name().clone(), group.acts_at);
        self.emit(Event::DesiredCapacityChanged { group: name, from, to, reason });
        self.wake_group(id, acts_at);
        self.announce_group(id);
    }

    pub fn set_instance_protection(
        &mut self,
        id: GroupId,
        instances: &[InstanceId],
        is_protected: bool,
    ) -> Result<(), ApiError> {
        self.active_group(id)?;
        ErrorCode::ValidationError.if_any(Vec::from_iter(Violation::outside(
            "instance_ids",
            instances.len(),
            0..=50,
        )))?;
        for &instance in instances {
            if !self.member_of(id, instance)?.lifecycle.is_active() {
                let message = format!("The instance {instance} is not in InService or EnteringStandby or Standby.");
                return Err(invalid("instance_ids", message, "leave out instances that are warm or terminating"));
            }
        }
        for &instance in instances {
            let replacement = self.autoscaling.members[instance].replacement;
            let replacement =
                replacement.filter(|&why| !(is_protected && self.autoscaling.groups[id].protection_stops(why)));
            self.update_member(instance, |member| {
                (member.is_protected, member.replacement) = (is_protected, replacement)
            });
        }
        self.wake_group(id, self.now);
        Ok(())
    }

    /// Ends an instance, protected or not, by way of the termination hooks.
    pub fn terminate_instance_in_auto_scaling_group(
        &mut self,
        instance: InstanceId,
        decrement_desired_capacity: bool,
    ) -> Result<(), ApiError> {
        let id = self.member(instance).ok_or_else(|| unmanaged(instance))?.group;
        self.terminate_instances_in_auto_scaling_group(id, &BTreeSet::from([instance]), decrement_desired_capacity)
    }

    /// All of the instances end, or none.
    pub fn terminate_instances_in_auto_scaling_group(
        &mut self,
        id: GroupId,
        instances: &BTreeSet<InstanceId>,
        decrement_desired_capacity: bool,
    ) -> Result<(), ApiError> {
        let (group, mut decrement) = (self.active_group(id)?, 0);
        for &instance in instances {
            let member = self.member_of(id, instance)?;
            if member.lifecycle == Lifecycle::TerminatingWait {
                return Err(unmanaged(instance));
            } else if decrement_desired_capacity && member.lifecycle.is_active() {
                decrement += member.weight();
            }
        }
        let (desired, min) = (group.desired, group.spec.min_size);
        if decrement > 0 && (desired == min || desired.saturating_sub(decrement) < min) {
            let message = format!(
                "Currently, desiredSize is {desired} and minSize is {min}. Terminating instance without replacement \
                 will violate group's min size constraint."
            );
            return Err(invalid("should_decrement_desired_capacity", message, "lower the minimum size first"));
        }
        instances.iter().for_each(|&instance| self.dismiss(instance, Termination::Requested));
        self.scale_group(id, desired.saturating_sub(decrement), Cause::InstanceTerminated);
        self.wake_group(id, self.now);
        self.announce_group(id);
        Ok(())
    }

    /// Naming no process suspends them all.
    pub fn suspend_processes(&mut self, id: GroupId, processes: &[Process]) -> Result<(), ApiError> {
        self.amend_group(id, |spec| {
            spec.suspended_processes.extend(if processes.is_empty() { &Process::ALL } else { processes });
            spec.suspended_processes.sort_unstable();
            spec.suspended_processes.dedup();
        })
    }

    /// Naming no process resumes them all.
    pub fn resume_processes(&mut self, id: GroupId, processes: &[Process]) -> Result<(), ApiError> {
        let stays = |process: &Process| !processes.is_empty() && !processes.contains(process);
        self.amend_group(id, |spec| spec.suspended_processes.retain(stays))
    }

    pub fn put_warm_pool(&mut self, id: GroupId, pool: WarmPool) -> Result<(), ApiError> {
        self.amend_group(id, |spec| spec.warm_pool = Some(pool))
    }

    /// Without `force`, the pool must be empty.
    pub fn delete_warm_pool(&mut self, id: GroupId, force: bool) -> Result<(), ApiError> {
        let group = self.active_group(id)?;
        if group.spec.warm_pool.is_none() {
            return Err(invalid("", format!("No warm pool found for {}", group.name()), "check the group's name"));
        } else if !force && group.warm_instances() > 0 {
            let message = "You cannot delete a warm pool while there are instances in it.";
            return Err(ErrorCode::ResourceInUse.because(Violation::new(
                "",
                message,
                "empty it, or force the deletion",
            )));
        }
        self.amend_group(id, |spec| spec.warm_pool = None)
    }

    /// [`Self::update_auto_scaling_group`], for a change to the present settings.
    pub fn amend_group(&mut self, id: GroupId, change: impl FnOnce(&mut group::Group)) -> Result<(), ApiError> {
        let mut spec = self.active_group(id)?.spec.clone();
        change(&mut spec);
        self.update_auto_scaling_group(id, spec)
    }

    pub(super) fn active_group(&self, id: GroupId) -> Result<&Group, ApiError> {
        let group = self.group(id).filter(|group| !group.is_deleting);
        group.ok_or_else(|| invalid("auto_scaling_group_name", "AutoScalingGroup name not found", "check the name"))
    }

    fn member_of(&self, id: GroupId, instance: InstanceId) -> Result<&Member, ApiError> {
        self.member(instance).filter(|member| member.group == id).ok_or_else(|| {
            let name = self.autoscaling.groups[id].name();
            let message = format!("The instance {instance} is not part of Auto Scaling group {name}.");
            invalid("instance_ids", message, "check the id")
        })
    }

    /// While a refresh has a desired configuration, that decides what the group launches.
    fn check_group_update(&self, group: &Group, spec: &group::Group) -> Result<Menu, ApiError> {
        let menu = self.check_group(spec)?;
        let Some(refreshed) = group.as_refreshed(spec) else { return Ok(menu) };
        if spec.template() != group.spec.template() || spec.mixed_instances_policy != group.spec.mixed_instances_policy
        {
            let message = "an instance refresh with a desired configuration is active, so what the group launches \
                           cannot be updated";
            return Err(invalid("", message, "cancel the refresh, or let it end"));
        }
        self.check_group(&refreshed)
    }

    pub(super) fn check_group(&self, spec: &group::Group) -> Result<Menu, ApiError> {
        let mut violations =
            [spec.validate(), self.check_zones("availability_zones", &spec.availability_zones)].concat();
        let can_resolve = spec.template_name().is_some() && !spec.availability_zones.is_empty();
        match can_resolve.then(|| self.read_menu(spec)) {
            Some(Ok(menu)) if violations.is_empty() => return Ok(menu),
            Some(Err(more)) => violations.extend(more),
            _ => {}
        }
        Err(ApiError { code: ErrorCode::ValidationError, violations })
    }

    /// New weights apply to running instances at once. A type that is no longer listed keeps its last one.
    pub(super) fn reweigh(&mut self, id: GroupId) {
        let menu = &self.autoscaling.groups[id].menu;
        let changed = self.group_members(id).filter_map(|instance| {
            let class = &self.autoscaling.members[instance].class;
            let weight = menu.offer(&class.instance_type)?.weight;
            (weight != class.weight).then_some((instance, weight))
        });
        for (instance, weight) in Vec::from_iter(changed) {
            self.update_member(instance, |member| member.class.weight = weight);
            self.autoscaling.groups[id].overshoot = 0;
        }
    }
}
