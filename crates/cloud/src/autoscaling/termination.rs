//! Scaling in: the purchase option first, then the zone, then the termination policies.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plimsoll_model::group::{Process, TerminationPolicy};
use plimsoll_model::{Purchase, Seconds, Time, TypeName, Zone};

use super::roster::{Candidates, Class};
use super::{Event, Group, GroupId, Member, Obstacle, Termination};
use crate::Cloud;
use crate::ec2::InstanceId;

pub(super) struct Victim {
    pub instance: InstanceId,
    pub class: Class,
    /// The last policy that preferred it to another class of instance, or else the one that chose within its class.
    pub policy: TerminationPolicy,
}

/// How far down its allocation strategy each pool is, worked out once for the terminations of one moment.
#[derive(Default)]
pub(super) struct Misfits(BTreeMap<(Purchase, Zone), BTreeMap<TypeName, u64>>);

impl Misfits {
    fn of(&mut self, cloud: &Cloud, group: &Group, class: &Class) -> u64 {
        let ranks = self.0.entry((class.purchase, class.zone.clone())).or_insert_with(|| {
            let favoured = group.menu.strategy(class.purchase).pools();
            let ranking = cloud.ranking(&group.menu, class.purchase, &class.zone).into_iter().enumerate();
            let misfit = |rank: usize| (rank + 1).saturating_sub(favoured) as u64;
            ranking.map(|(rank, quote)| (group.menu.offers[quote.offer].instance_type.clone(), misfit(rank))).collect()
        });
        ranks.get(&class.instance_type).copied().unwrap_or(u64::MAX)
    }
}

impl Cloud {
    /// Only capacity in service is weighed, so that a group does not give up an instance for one that is still pending.
    pub(super) fn scale_in(&mut self, id: GroupId) {
        let group = &mut self.autoscaling.groups[id];
        let (desired, capacity) = (group.desired, group.roster.staying());
        group.overshoot = group.overshoot.min(capacity.saturating_sub(desired));
        let floor = desired + group.overshoot;
        let mut misfits = Misfits::default();
        let obstacle = loop {
            let group = &self.autoscaling.groups[id];
            let surplus = group.roster.staying_in_service_units.saturating_sub(floor);
            let remaining = group.roster.staying();
            if surplus == 0 {
                break None;
            } else if group.is_suspended(Process::Terminate) {
                break Some(Obstacle::TerminateSuspended { desired, capacity: remaining });
            } else if group.roster.candidates.is_empty() {
                break Some(Obstacle::AllProtected { desired, capacity: remaining });
            }
            let is_over_share = |class: &Class| group.excess(class.purchase) >= class.weight.into();
            let over_share =
                self.choose_victim(group, |class| class.weight <= surplus && is_over_share(class), &mut misfits);
            let any = || self.choose_victim(group, |class| class.weight <= surplus, &mut misfits);
            let Some(Victim { instance, policy, .. }) = over_share.or_else(any) else {
                break Some(Obstacle::Indivisible { desired, capacity: remaining });
            };
            self.dismiss(instance, Termination::ScaleIn { desired, capacity, policy });
        };
        let group = &self.autoscaling.groups[id];
        let is_short = group.roster.staying() < desired && group.is_suspended(Process::Launch);
        if !is_short {
            self.report_obstacle(id, obstacle);
        }
    }

    pub(super) fn report_obstacle(&mut self, id: GroupId, obstacle: Option<Obstacle>) {
        let group = &mut self.autoscaling.groups[id];
        if std::mem::replace(&mut group.obstacle, obstacle) != obstacle
            && let Some(reason) = obstacle
        {
            let group = group.name().clone();
            self.emit(match reason {
                Obstacle::LaunchSuspended { .. } => Event::ScaleOutBlocked { group, reason },
                _ => Event::ScaleInBlocked { group, reason },
            });
        }
    }

    /// Each class puts up one instance, so this takes time by the number of classes and not of instances.
    pub(super) fn choose_victim(
        &self,
        group: &Group,
        admits: impl Fn(&Class) -> bool,
        misfits: &mut Misfits,
    ) -> Option<Victim> {
        let policies = &group.menu.termination_policies;
        let mut policy = policies.iter().copied().find(|&policy| is_about_age(policy))?;
        let admitted = group.roster.candidates.iter().filter(|(class, _)| admits(class));
        let mut field = Vec::from_iter(admitted.filter_map(|(class, candidates)| {
            let (launched, instance) = first_by(policy, candidates, self.now)?;
            Some((class, launched, instance))
        }));
        keep_highest(&mut field, |(class, ..)| {
            (!group.spec.availability_zones.contains(&class.zone), group.roster.staying_in(&class.zone))
        });
        for &next in policies {
            if keep_highest(&mut field, |&(class, launched, _)| self.readiness(next, group, class, launched, misfits)) {
                policy = next;
            }
        }
        let luck = self.luck("victim").nth(self.now.0);
        let (class, _, instance) = field.into_iter().min_by_key(|(.., instance)| luck.nth(instance.0.into()).rank())?;
        Some(Victim { instance, class: class.clone(), policy })
    }

    /// Puts first the instances that the termination policies would take first.
    pub(super) fn sort_for_termination(&self, group: &Group, instances: &mut [InstanceId]) {
        let mut misfits = Misfits::default();
        instances.sort_by_cached_key(|&id| {
            let Member { class, launched, .. } = &self.autoscaling.members[id];
            let policies = group.menu.termination_policies.iter();
            Reverse(Vec::from_iter(policies.map(|&next| self.readiness(next, group, class, *launched, &mut misfits))))
        });
    }

    /// The higher this is, the sooner `policy` terminates the instance.
    fn readiness(
        &self,
        policy: TerminationPolicy,
        group: &Group,
        class: &Class,
        launched: Time,
        misfits: &mut Misfits,
    ) -> (u64, Reverse<u32>) {
        let age = (self.now - launched).0;
        let current = group.menu.offer(&class.instance_type).map(|offer| offer.template).or(group.menu.version);
        let is_other = current.is_none_or(|current| current.template != class.template.template);
        let only = |score| (score, Reverse(0));
        match policy {
            TerminationPolicy::OldestInstance => only(age),
            TerminationPolicy::NewestInstance => only(launched.0),
            TerminationPolicy::ClosestToNextInstanceHour | TerminationPolicy::Default => only(age % Seconds::HOUR.0),
            TerminationPolicy::AllocationStrategy => only(misfits.of(self, group, class)),
            TerminationPolicy::OldestLaunchTemplate | TerminationPolicy::OldestLaunchConfiguration if is_other => {
                (2, Reverse(class.template.template.0))
            }
            TerminationPolicy::OldestLaunchTemplate if current != Some(class.template) => {
                (1, Reverse(class.template.number))
            }
            TerminationPolicy::OldestLaunchTemplate | TerminationPolicy::OldestLaunchConfiguration => only(0),
        }
    }
}

fn is_about_age(policy: TerminationPolicy) -> bool {
    use TerminationPolicy::{ClosestToNextInstanceHour, NewestInstance, OldestInstance};
    matches!(policy, OldestInstance | NewestInstance | ClosestToNextInstanceHour)
}

fn first_by(policy: TerminationPolicy, candidates: &Candidates, now: Time) -> Option<(Time, InstanceId)> {
    match policy {
        TerminationPolicy::OldestInstance => candidates.oldest(),
        TerminationPolicy::NewestInstance => candidates.newest(),
        _ => candidates.closest_to_next_hour(now),
    }
}

/// Returns whether any were dropped.
fn keep_highest<T, K: Ord>(field: &mut Vec<T>, mut score: impl FnMut(&T) -> K) -> bool {
    let before = field.len();
    if before > 1 {
        let highest = field.iter().map(&mut score).max();
        field.retain(|entry| Some(score(entry)) == highest);
    }
    field.len() < before
}
