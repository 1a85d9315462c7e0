//! Which decision about a whole group lies behind the launch or the end of one instance.

use std::collections::BTreeMap;

use plimsoll_cloud::autoscaling::{self, Need, Termination};
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::ecs::{self, Decision, Verdict};
use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::{GroupName, ProviderName, TypeName, Zone};

use super::Note;

/// The latest decision of each sort. Its size follows from the stack's, and not from the length of the run.
#[derive(Debug, Default)]
pub struct Causes {
    resizes: BTreeMap<GroupName, Resize>,
    requests: BTreeMap<(ProviderName, TypeName, Zone), Note>,
}

#[derive(Debug)]
struct Resize {
    note: Note,
    grows: bool,
    /// How many instances have yet to follow it. A later launch replaces one that was lost.
    outstanding: u32,
}

impl Causes {
    pub fn request(&mut self, provider: &ProviderName, instance_type: &TypeName, zone: &Zone, note: Note) {
        self.requests.insert((provider.clone(), instance_type.clone(), zone.clone()), note);
    }

    /// The instances that a listed event shows to follow from a decision, each with that decision. `note` is the event's.
    pub fn follow(&mut self, event: &Event, cloud: &Cloud, note: impl FnOnce() -> Note) -> Vec<(InstanceId, Note)> {
        match event {
            Event::AutoScaling(event) => Vec::from_iter(self.follow_group(event, cloud, note)),
            Event::Ecs(ecs::Event::ManagedScaling {
                provider,
                reason: Decision::ScaleOut { from, to, .. } | Decision::ScaleIn { from, to, .. },
            }) => {
                let group = cloud.provider_id(provider.as_str()).and_then(|id| cloud.group(cloud.provider(id)?.group?));
                group.inspect(|group| self.resize(group.name(), *from, *to, note()));
                Vec::new()
            }
            Event::Ecs(ecs::Event::ManagedInstances { reason, .. }) => match &**reason {
                Verdict::Consolidate { instances, .. } => {
                    instances.iter().copied().zip(std::iter::repeat(note())).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn follow_group(
        &mut self,
        event: &autoscaling::Event,
        cloud: &Cloud,
        note: impl FnOnce() -> Note,
    ) -> Option<(InstanceId, Note)> {
        use autoscaling::Event;
        match event {
            Event::DesiredCapacityChanged { group, from, to, .. } => {
                self.resize(group, *from, *to, note());
                None
            }
            Event::InstanceLaunched { group, instance, instance_type, zone, reason, .. } => match reason.need {
                Need::BelowDesired { .. } => Some((*instance, self.claim(group, true)?)),
                Need::Requested => {
                    let provider = cloud.provider(cloud.provider_of_instance(*instance)?)?.spec.name.clone();
                    Some((*instance, self.requests.get(&(provider, instance_type.clone(), zone.clone()))?.clone()))
                }
                Need::ZoneBalance | Need::WarmPool { .. } => None,
            },
            Event::InstanceLeftWarmPool { group, instance, .. } => Some((*instance, self.claim(group, true)?)),
            Event::InstanceTerminating { group, instance, reason: Termination::ScaleIn { .. } } => {
                Some((*instance, self.claim(group, false)?))
            }
            _ => None,
        }
    }

    fn resize(&mut self, group: &GroupName, from: u32, to: u32, note: Note) {
        self.resizes.insert(group.clone(), Resize { note, grows: to > from, outstanding: from.abs_diff(to) });
    }

    fn claim(&mut self, group: &GroupName, grows: bool) -> Option<Note> {
        let resize = self.resizes.get_mut(group).filter(|resize| resize.grows == grows)?;
        resize.outstanding = resize.outstanding.checked_sub(1)?;
        Some(resize.note.clone())
    }
}
