//! Instances that are prepared ahead of a scale-out.

use plimsoll_model::group::{PoolState, Process};
use plimsoll_model::{Purchase, Zone};

use super::allocation::Shortlists;
use super::{Event, Group, GroupId, LaunchFailure, Lifecycle, Need, Termination};
use crate::Cloud;
use crate::ec2::{InstanceId, InstanceState};

impl Group {
    /// How many instances the warm pool has, or will have once they are warm.
    pub fn warm_instances(&self) -> u32 {
        self.roster.warm.len() as u32
    }

    fn warm_pool_size(&self) -> u32 {
        self.spec.warm_pool.map_or(0, |pool| pool.size(self.desired, self.spec.max_size))
    }

    pub(super) fn reuses_instances(&self) -> bool {
        self.spec.warm_pool.is_some_and(|pool| pool.instance_reuse_policy.reuse_on_scale_in)
            && self.warm_instances() < self.warm_pool_size()
    }

    /// How many instances to launch into the pool. A surplus that is about to be reused will fill its part.
    pub(super) fn warm_shortfall(&self) -> u32 {
        let surplus = if self.reuses_instances() { self.roster.staying().saturating_sub(self.desired) } else { 0 };
        self.warm_pool_size().saturating_sub(self.warm_instances() + surplus)
    }

    /// The oldest warm instance of the zone that has fewest in the group.
    fn next_warm(&self) -> Option<InstanceId> {
        let ready_in = |zone: &Zone| {
            let (_, instance) =
                self.roster.ready.range((zone.clone(), InstanceId(0))..).next().filter(|(at, _)| at == zone)?;
            Some((self.roster.staying_in(zone), *instance))
        };
        self.spec.availability_zones.iter().filter_map(ready_in).min().map(|(_, instance)| instance)
    }
}

impl Cloud {
    pub(super) fn trim_warm_pool(&mut self, id: GroupId) {
        let group = &self.autoscaling.groups[id];
        if group.is_suspended(Process::Terminate) {
            return;
        }
        let size = group.warm_pool_size();
        let surplus = group.warm_instances().saturating_sub(size);
        for instance in Vec::from_iter(group.roster.warm.iter().copied().take(surplus as usize)) {
            if self.autoscaling.members[instance].is_returning {
                self.update_member(instance, |member| member.is_returning = false);
            } else {
                self.dismiss(instance, Termination::WarmPoolTooLarge { size });
            }
        }
    }

    pub(super) fn fill_warm_pool(&mut self, id: GroupId) -> Option<LaunchFailure> {
        let mut shortlists = Shortlists::default();
        for missing in (1..=self.autoscaling.groups[id].warm_shortfall()).rev() {
            let group = &self.autoscaling.groups[id];
            let holds = |zone: &Zone| group.roster.warm_by_zone.get(zone).copied().unwrap_or(0);
            match self.choose(group, Purchase::OnDemand, holds, &mut shortlists) {
                Ok(choice) => self.launch(id, choice, Need::WarmPool { size: group.warm_pool_size() }),
                Err(refused) => return Some(LaunchFailure { purchase: Purchase::OnDemand, missing, refused }),
            };
        }
        None
    }

    pub(super) fn put_in_warm_pool(&mut self, group: GroupId, id: InstanceId) {
        self.update_member(id, |member| {
            member.lifecycle = Lifecycle::Warmed;
            member.is_returning = false;
            member.is_protected = false;
            member.in_service_since = None;
        });
        let group = &self.autoscaling.groups[group];
        let keeps_running = group.spec.warm_pool.is_some_and(|pool| pool.pool_state == PoolState::Running);
        self.emit(Event::InstanceWarmed { group: group.name().clone(), instance: id });
        if !keeps_running {
            self.stop_instance(id);
        }
    }

    pub(super) fn draw_from_warm_pool(&mut self, id: GroupId, reason: Need) {
        loop {
            let group = &self.autoscaling.groups[id];
            let Some(instance) = group.next_warm().filter(|_| group.roster.staying() < group.desired) else { return };
            let (name, is_protected) = (group.name().clone(), group.spec.new_instances_protected_from_scale_in);
            let warm = self.known_instance(instance);
            let state = warm.state;
            if state == InstanceState::Stopped && !self.has_capacity(&warm.instance_type, &warm.zone, warm.purchase) {
                return;
            }
            self.update_member(instance, |member| {
                member.lifecycle = Lifecycle::Pending;
                member.is_protected = is_protected;
            });
            self.autoscaling.groups[id].last_launch = Some(self.now);
            self.emit(Event::InstanceLeftWarmPool { group: name, instance, reason });
            if state == InstanceState::Stopped {
                let luck = self.next_start_luck(id);
                self.start_instance(instance, luck);
            } else {
                self.member_running(instance);
            }
        }
    }
}
