//! Carries out actions by the calls that a live controller would make, and no faster than it may make them.

use std::collections::VecDeque;

use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_model::group::{Group, MixedInstancesPolicy, MixedLaunchTemplate, Override};
use plimsoll_model::{Seconds, Time, TypeName};
use plimsoll_planner::{Action, OfferId, ZoneId};

use super::TICK;
use super::mirror::Mirror;

/// A controller's share of Auto Scaling's rate limit.
const CALLS_A_SECOND: u64 = 2;
const CALLS_A_TICK: u64 = CALLS_A_SECOND * TICK.0;
/// A quarter of ECS's 40 calls a second, at 10 instances a call.
const STATUS_CHANGES_A_TICK: u32 = 100 * TICK.0 as u32;
const INSTANCES_A_LAUNCH: u32 = 100;

#[derive(Clone, Copy, Debug)]
enum Call {
    /// Narrow the group's types to one, launch, and restore them.
    Launch {
        offer: OfferId,
        zone: ZoneId,
        count: u32,
    },
    /// Where `LaunchInstances` is refused: narrow the types and raise the desired capacity.
    Raise {
        offer: OfferId,
        count: u32,
    },
    /// Then restore the types, and take back what the group could not launch.
    Settle {
        offer: OfferId,
    },
    /// After a second read has shown the instance empty.
    Terminate(InstanceId),
    Abandon(InstanceId),
}

#[derive(Clone, Debug)]
pub struct Hands {
    group: GroupId,
    can_steer: bool,
    launches_directly: bool,
    /// The group's settings from before it was steered, while it is.
    resting: Option<Group>,
    calls: VecDeque<(Time, Call)>,
    /// Drained instances that await their second read, and when they had their first.
    removals: VecDeque<(Time, InstanceId)>,
    /// Those that EC2 is taking back, and when they may be terminated.
    abandoned: VecDeque<(Time, InstanceId)>,
    /// What this tick has used so far.
    calls_made: u64,
    steered_to: Option<OfferId>,
    status_changes: u32,
}

impl Hands {
    pub fn new(cloud: &Cloud, group: GroupId) -> Self {
        let spec = cloud.group(group).map(|group| &group.spec);
        let can_steer = spec.is_some_and(|spec| spec.template().is_some());
        // A template that asks for Spot cannot stand in a mixed instances policy.
        let can_steer = can_steer && !cloud.group_template(group).is_spot();
        let (launches_directly, resting, calls, removals, abandoned, calls_made, steered_to, status_changes) =
            Default::default();
        Self {
            group,
            can_steer,
            launches_directly,
            resting,
            calls,
            removals,
            abandoned,
            calls_made,
            steered_to,
            status_changes,
        }
    }

    pub fn can_steer(&self) -> bool {
        self.can_steer
    }

    pub fn next_call(&self) -> Option<Time> {
        self.calls.front().map(|(at, _)| *at)
    }

    pub fn is_removing(&self) -> bool {
        !self.removals.is_empty() || !self.abandoned.is_empty()
    }

    /// `LaunchInstances` needs a template and one purchase option, and the group's owner may change either.
    pub fn begin_tick(&mut self, cloud: &Cloud) {
        let is_mixed = |spec: &Group| spec.distribution().is_some_and(|mix| mix.uses_on_demand() && mix.uses_spot());
        let spec = cloud.group(self.group).map(|group| &group.spec);
        self.launches_directly = spec.is_some_and(|spec| spec.template().is_some() && !is_mixed(spec));
    }

    /// An action that has to wait, for calls or for a removal to make room, is dropped and planned again next tick.
    pub fn can_begin(&self, action: Action, cloud: &Cloud) -> bool {
        self.has_calls_for(action) && (!matches!(action, Action::Launch { .. }) || self.room(cloud) > 0)
    }

    fn has_calls_for(&self, action: Action) -> bool {
        match action {
            Action::Launch { .. } if !self.launches_directly => self.steered_to.is_none(),
            // One call is kept for restoring the group's types.
            Action::Launch { offer, .. } => self.calls_made + self.steering_calls(offer) + 2 <= CALLS_A_TICK,
            Action::Drain(_) | Action::Activate(_) | Action::Remove(_) => self.status_changes < STATUS_CHANGES_A_TICK,
            Action::Abandon(_) | Action::Refrain => true,
        }
    }

    pub fn begin(&mut self, action: Action, cloud: &mut Cloud, mirror: &mut Mirror) {
        let now = cloud.now();
        match action {
            Action::Launch { offer, count, .. } if !self.launches_directly => {
                (self.steered_to, self.calls_made) = (Some(offer), self.calls_made + 1);
                self.schedule(now, Call::Raise { offer, count });
                self.calls.push_back((now + TICK, Call::Settle { offer }));
            }
            Action::Launch { offer, zone, mut count } => {
                while count > 0 && self.has_calls_for(action) {
                    let part = count.min(INSTANCES_A_LAUNCH);
                    self.calls_made += self.steering_calls(offer);
                    (self.steered_to, count) = (Some(offer), count - part);
                    self.schedule(now, Call::Launch { offer, zone, count: part });
                }
            }
            Action::Drain(key) => self.set_draining(cloud, InstanceId(key.0), true),
            Action::Activate(key) => self.set_draining(cloud, InstanceId(key.0), false),
            Action::Remove(key) | Action::Abandon(key) => {
                let id = InstanceId(key.0);
                self.set_draining(cloud, id, true);
                mirror.leaving.insert(id);
                mirror.doubt(id);
                match action {
                    Action::Abandon(_) => self.abandoned.push_back((self.safe_to_terminate(cloud, id), id)),
                    _ => self.removals.push_back((now, id)),
                }
            }
            Action::Refrain => {}
        }
    }

    /// Gives the calls that launches left over to removals.
    pub fn end_tick(&mut self, now: Time) {
        self.calls_made += u64::from(self.steered_to.take().is_some());
        while self.calls_made < CALLS_A_TICK
            && let Some((_, id)) = self.abandoned.pop_front_if(|(due, _)| *due <= now)
        {
            self.schedule(now, Call::Abandon(id));
        }
        while self.calls_made < CALLS_A_TICK
            && let Some((_, id)) = self.removals.pop_front_if(|(first_read, _)| *first_read < now)
        {
            self.schedule(now, Call::Terminate(id));
        }
        self.calls.make_contiguous().sort_by_key(|(at, _)| *at);
        (self.calls_made, self.status_changes) = (0, 0);
    }

    /// Returns whether it made any.
    pub fn make_due_calls(&mut self, cloud: &mut Cloud, mirror: &mut Mirror) -> bool {
        let (now, before) = (cloud.now(), self.calls.len());
        while let Some((_, call)) = self.calls.pop_front_if(|(at, _)| *at <= now) {
            match call {
                Call::Launch { offer, zone, count } => self.launch(cloud, mirror, offer, zone, count),
                Call::Raise { offer, count } => self.raise(cloud, &mirror.snapshot()[offer].instance_type, count),
                Call::Settle { offer } => self.settle(cloud, mirror, offer),
                Call::Terminate(id) => {
                    let is_empty = cloud.host(id).is_none_or(|host| host.workers == 0);
                    if !is_empty || cloud.terminate_instance_in_auto_scaling_group(id, true).is_err() {
                        mirror.leaving.remove(&id);
                        mirror.doubt(id);
                        self.set_draining(cloud, id, false);
                    }
                }
                // Refused at the group's minimum size, where its own replacement is wanted.
                Call::Abandon(id) => drop(cloud.terminate_instance_in_auto_scaling_group(id, true)),
            }
        }
        self.calls.len() < before
    }

    fn schedule(&mut self, tick: Time, call: Call) {
        self.calls_made += 1;
        self.calls.push_back((tick + Seconds(self.calls_made.div_ceil(CALLS_A_SECOND)), call));
    }

    fn steering_calls(&self, offer: OfferId) -> u64 {
        (self.steered_to != Some(offer)).into()
    }

    fn set_draining(&mut self, cloud: &mut Cloud, id: InstanceId, is_draining: bool) {
        self.status_changes += 1;
        // Refused for an instance that has not registered or is gone, where there is nothing to change.
        let _ = cloud.update_container_instance_state(id, is_draining);
    }

    fn launch(&mut self, cloud: &mut Cloud, mirror: &mut Mirror, offer: OfferId, zone: ZoneId, count: u32) {
        let (snapshot, count) = (mirror.snapshot(), count.min(self.room(cloud)));
        if count == 0 {
            return;
        }
        self.steer(cloud, &snapshot[offer].instance_type);
        let launched = cloud.launch_instances(self.group, count, Some(&snapshot[zone]));
        self.restore(cloud);
        launched.iter().flat_map(|launched| &launched.instances).for_each(|&id| mirror.doubt(id));
        if !launched.is_ok_and(|launched| launched.errors.is_empty()) {
            mirror.note_failure(offer, zone, cloud.now());
        }
    }

    fn raise(&mut self, cloud: &mut Cloud, name: &TypeName, count: u32) {
        self.steer(cloud, name);
        let desired = cloud.group(self.group).map_or(0, |group| group.desired);
        // Within the group's bounds, which is all that the call checks.
        let _ = cloud.set_desired_capacity(self.group, desired + count.min(self.room(cloud)));
    }

    fn settle(&mut self, cloud: &mut Cloud, mirror: &mut Mirror, offer: OfferId) {
        let Some(group) = cloud.group(self.group) else { return };
        let reached = group.capacity().max(group.spec.min_size);
        if reached < group.desired && cloud.set_desired_capacity(self.group, reached).is_ok() {
            (0..mirror.snapshot().zones.len()).for_each(|zone| mirror.note_failure(offer, ZoneId(zone), cloud.now()));
        }
        self.restore(cloud);
    }

    /// Managed draining holds a terminating instance while it has tasks. Without that, EC2 has to end it first.
    fn safe_to_terminate(&self, cloud: &Cloud, id: InstanceId) -> Time {
        let provider = cloud.provider_of_group(self.group).and_then(|provider| cloud.provider(provider)?.settings());
        let ends = cloud.instance(id).and_then(|instance| instance.interrupted_at);
        ends.filter(|_| !provider.is_some_and(|settings| settings.drains())).unwrap_or(cloud.now())
    }

    fn room(&self, cloud: &Cloud) -> u32 {
        cloud.group(self.group).map_or(0, |group| group.spec.max_size.saturating_sub(group.desired))
    }

    fn steer(&mut self, cloud: &mut Cloud, name: &TypeName) {
        let is_needed = self.can_steer && cloud.group_types(self.group) != std::slice::from_ref(name);
        let Some(resting) = cloud.group(self.group).filter(|_| is_needed).map(|group| group.spec.clone()) else {
            return;
        };
        let Some(template) = resting.template().cloned() else { return };
        let listed = resting.overrides().iter().find(|it| it.instance_type.as_ref() == Some(name)).cloned();
        let only = listed.unwrap_or_else(|| Override { instance_type: Some(name.clone()), ..Override::default() });
        let policy = MixedInstancesPolicy {
            launch_template: MixedLaunchTemplate { launch_template_specification: template, overrides: vec![only] },
            instances_distribution: resting.distribution().cloned().unwrap_or_default(),
        };
        let steered = Group { launch_template: None, mixed_instances_policy: Some(policy), ..resting.clone() };
        if cloud.update_auto_scaling_group(self.group, steered).is_ok() {
            self.resting = Some(resting);
        }
    }

    fn restore(&mut self, cloud: &mut Cloud) {
        if let Some(resting) = self.resting.take() {
            // The group had these settings a moment ago, so they are valid.
            let _ = cloud.amend_group(self.group, |spec| {
                spec.launch_template = resting.launch_template;
                spec.mixed_instances_policy = resting.mixed_instances_policy;
            });
        }
    }
}
