//! Auto Scaling groups.
//!
//! A command only records what is wanted. The group then acts from a timer, in [`Cloud::reconcile`].

mod allocation;
mod commands;
mod event;
mod health;
mod hooks;
mod launching;
mod lifecycle;
mod menu;
mod reason;
mod refresh;
mod replacement;
mod roster;
mod tags;
mod termination;
mod warm_pool;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

pub use event::Event;
pub use hooks::MANAGED_DRAINING_HOOK;
pub use launching::Launched;
pub use lifecycle::{Lifecycle, Member};
use plimsoll_model::group::{self, LaunchTemplate, Process, Split};
use plimsoll_model::{GroupName, Purchase, Seconds, Time, TypeName};
pub use reason::{
    Cause, LaunchFailure, LaunchReason, Need, Obstacle, PoolRefusal, Replacement, Strategy, Termination, ZoneChoice,
};
pub use refresh::{Refresh, RefreshStatus, Rollback, Wait};
use serde::{Deserialize, Serialize};

use self::menu::Menu;
use self::roster::Roster;
use crate::ec2::InstanceId;
use crate::table::ids;
use crate::{Cloud, Table};

ids! {
    GroupId,
}

crate::rows::state! {
    AutoScaling as "autoscaling" {
        tables {
            groups: Table<GroupId, Group>,
            members: Table<InstanceId, Member>,
        }
        indexes {
            ids: BTreeMap<GroupName, GroupId>,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Group {
    /// As last given, less its `desired_capacity`: an update made from a copy leaves the size alone.
    pub spec: group::Group,
    pub desired: u32,
    pub created: Time,
    /// Whether it goes once its last instance has.
    pub is_deleting: bool,
    last_launch: Option<Time>,
    /// How many instances it has launched or started, which numbers their luck.
    starts: u64,
    /// How far the last weighted launch passed the desired capacity. That much is not a surplus.
    overshoot: u32,
    /// Whether instances are being replaced to meet a new On-Demand base or percentage.
    is_remixing: bool,
    /// When it begins to act on a new desired capacity.
    acts_at: Time,
    /// When it may try a failed launch again.
    retries_at: Time,
    /// The times of its pending [`Timer::Reconcile`]s.
    wakes: BTreeSet<Time>,
    /// What it last reported, so that it does not repeat itself.
    failures: Vec<LaunchFailure>,
    obstacle: Option<Obstacle>,
    refresh: Option<Box<Refresh>>,
    #[serde(skip)]
    menu: Menu,
    #[serde(skip)]
    roster: Roster,
}

impl Group {
    pub fn name(&self) -> &GroupName {
        &self.spec.auto_scaling_group_name
    }

    /// How many instances are `InService`.
    pub fn in_service(&self) -> u32 {
        self.roster.in_service
    }

    /// How many instances are on their way to `InService`.
    pub fn pending(&self) -> u32 {
        self.roster.pending
    }

    /// The units that count against the desired capacity: those of pending and in-service instances.
    pub fn capacity(&self) -> u32 {
        self.roster.units
    }

    pub fn in_service_capacity(&self) -> u32 {
        self.roster.in_service_units
    }

    /// When an instance was last launched into the group, or taken from its warm pool.
    pub fn last_launch(&self) -> Option<Time> {
        self.last_launch
    }

    pub fn is_suspended(&self, process: Process) -> bool {
        self.spec.suspended_processes.contains(&process)
    }

    /// Listed types that the group never launches here, because their price is unknown.
    pub fn unpriced_types(&self) -> &[TypeName] {
        &self.menu.unpriced
    }

    /// Its instances in every state, oldest first.
    pub fn members_after(&self, after: Option<InstanceId>) -> impl Iterator<Item = InstanceId> {
        following(&self.roster.all, after)
    }

    pub fn warm_members_after(&self, after: Option<InstanceId>) -> impl Iterator<Item = InstanceId> {
        following(&self.roster.warm, after)
    }

    /// What [`Cloud::launch_instances`] buys.
    pub fn requested_purchase(&self) -> Purchase {
        if self.menu.distribution.uses_on_demand() { Purchase::OnDemand } else { Purchase::Spot }
    }

    /// The desired capacity, by purchase option.
    pub fn split(&self) -> Split {
        self.menu.distribution.split(self.desired)
    }

    /// How many units of a purchase option the group has beyond its share, or short of it if negative.
    fn excess(&self, purchase: Purchase) -> i64 {
        let share = if purchase == Purchase::Spot { self.split().spot } else { self.split().on_demand };
        i64::from(self.roster.staying_of(purchase)) - i64::from(share)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Reconcile(GroupId),
    /// One of the instance's lifecycle actions may have been answered, or have timed out.
    Hooks(InstanceId),
    HealthCheck(InstanceId),
}

fn following(instances: &BTreeSet<InstanceId>, after: Option<InstanceId>) -> impl Iterator<Item = InstanceId> {
    instances.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded)).copied()
}

impl Cloud {
    pub fn group_id(&self, name: &str) -> Option<GroupId> {
        self.autoscaling.ids.get(name).copied()
    }

    pub fn group(&self, id: GroupId) -> Option<&Group> {
        self.autoscaling.groups.get(id)
    }

    pub fn groups(&self) -> impl Iterator<Item = (GroupId, &Group)> {
        self.autoscaling.groups.iter()
    }

    pub fn groups_by_name(&self) -> impl Iterator<Item = (GroupId, &Group)> {
        self.autoscaling.ids.values().map(|&id| (id, &self.autoscaling.groups[id]))
    }

    /// The types that the group may launch, in the order of its overrides.
    pub fn group_types(&self, id: GroupId) -> &[TypeName] {
        self.group(id).map_or(&[], |group| &group.menu.types)
    }

    /// The group's own launch template, as opposed to those of its overrides.
    pub fn group_template(&self, id: GroupId) -> &LaunchTemplate {
        &self.autoscaling.groups[id].menu.template
    }

    /// The group's instances in every state, its warm pool's included, oldest first.
    pub fn group_members(&self, id: GroupId) -> impl Iterator<Item = InstanceId> {
        self.group(id).into_iter().flat_map(|group| group.roster.all.iter().copied())
    }

    /// An instance's standing in its group, until it has left.
    pub fn member(&self, id: InstanceId) -> Option<&Member> {
        self.autoscaling.members.get(id)
    }

    pub(crate) fn fire_autoscaling(&mut self, timer: Timer) {
        match timer {
            Timer::Reconcile(id) => self.reconcile(id),
            Timer::Hooks(instance) => self.review_hooks(instance),
            Timer::HealthCheck(instance) => self.check_health(instance),
        }
    }

    /// Brings a group one step nearer to what it should be. Replacement precedes launching, which supplies it.
    fn reconcile(&mut self, id: GroupId) {
        let Some(group) = self.autoscaling.groups.get_mut(id) else { return };
        group.wakes.remove(&self.now);
        if group.is_deleting {
            return self.dismantle(id);
        }
        let acts_at = group.acts_at;
        let size = |group: &Group| (group.in_service(), group.capacity());
        let before = size(group);
        self.remove_unhealthy(id);
        self.replace_spot_at_risk(id);
        if acts_at > self.now {
            self.wake_group(id, acts_at);
        } else {
            self.retire_replaced(id);
            self.postpone_replacements(id);
            self.scale_in(id);
            self.begin_replacements(id);
            self.advance_refresh(id);
            self.scale_out(id);
            self.trim_warm_pool(id);
        }
        if size(&self.autoscaling.groups[id]) != before {
            self.announce_group(id);
        }
    }

    fn wake_group(&mut self, id: GroupId, at: Time) {
        if self.autoscaling.groups[id].wakes.insert(at.max(self.now)) {
            self.set_timer(at, Timer::Reconcile(id));
        }
    }

    pub(crate) fn wake_groups(&mut self) {
        for id in Vec::from_iter(self.autoscaling.ids.values().copied()) {
            self.wake_group(id, self.now);
        }
    }

    fn retry_delay(&self) -> Seconds {
        self.assumptions().auto_scaling.launch_retry.max(Seconds(1))
    }

    fn announce_group(&mut self, id: GroupId) {
        self.ecs_group_changed(id);
        self.policies_group_changed(id);
    }

    pub(crate) fn reindex_autoscaling(&mut self) {
        let AutoScaling { groups, members, ids } = &mut self.autoscaling;
        *ids = groups.iter().map(|(id, group)| (group.name().clone(), id)).collect();
        ids.values().for_each(|&id| groups[id].roster = Roster::default());
        for (id, member) in members.iter() {
            groups[member.group].roster.add(id, member);
        }
        // Every stored group had a menu, unless the catalog has since lost its types; it then launches nothing.
        for id in Vec::from_iter(ids.values().copied()) {
            self.autoscaling.groups[id].menu = self.present_menu(&self.autoscaling.groups[id]).unwrap_or_default();
        }
    }
}
