//! Replacing healthy instances: for zone balance, a new purchase mix, old age, or a Spot warning.
//!
//! An instance that is being replaced stays in service but stops counting as staying, so an ordinary scale-out
//! supplies its successor. It goes once enough other capacity is in service.

use plimsoll_model::group::{Process, Transition};
use plimsoll_model::{Purchase, Zone};

use super::allocation::Shortlists;
use super::roster::Class;
use super::termination::Misfits;
use super::{Event, Group, GroupId, Lifecycle, Need, Obstacle, Replacement, Termination};
use crate::Cloud;
use crate::ec2::InstanceId;

impl Group {
    /// The least capacity in service, and the most in all, while instances are replaced.
    pub(super) fn bounds(&self, replacement: Replacement) -> (u32, u32) {
        let (desired, max) = (self.desired, self.spec.max_size);
        if let Some(refresh) = self.active_refresh().filter(|_| replacement == Replacement::Refresh) {
            return refresh.preferences.bounds(desired);
        }
        let tenth = |units: u32| (units / 10).max(1);
        let maintained = self.spec.instance_maintenance_policy.and_then(|policy| policy.bounds(desired));
        maintained.unwrap_or(match replacement {
            Replacement::Lifetime | Replacement::Refresh => (desired.saturating_sub(tenth(desired)), desired),
            Replacement::ZoneBalance | Replacement::PurchaseMix => (desired, max + tenth(max)),
            Replacement::SpotAtRisk => (desired, max + tenth(desired)),
        })
    }

    /// Whether it is as near to the desired capacity as its weights allow.
    fn is_at_size(&self) -> bool {
        let staying = self.roster.staying();
        (self.desired..=self.desired + self.overshoot).contains(&staying)
            || self.obstacle == Some(Obstacle::Indivisible { desired: self.desired, capacity: staying })
    }

    /// The capacity that is being replaced.
    fn leaving(&self) -> u32 {
        self.capacity() - self.roster.staying()
    }

    fn can_spare(&self, weight: u32, replacement: Replacement) -> bool {
        !self.is_suspended(Process::Terminate)
            && self.in_service_capacity().saturating_sub(weight) >= self.bounds(replacement).0
    }

    /// Whether one more replacement fits the bounds. One at a time always does, or tight bounds would allow none.
    fn can_replace(&self, weight: u32, replacement: Replacement) -> bool {
        let (least, most) = self.bounds(replacement);
        let leaving = self.leaving();
        let may_launch_first = self.desired.max(self.roster.staying()).saturating_add(leaving + weight) <= most;
        let may_terminate_first = self.roster.staying_in_service_units.saturating_sub(weight) >= least;
        let is_settled = leaving == 0 && self.pending() == 0 && self.capacity() >= self.desired;
        !self.is_suspended(Process::Launch) && (may_launch_first || may_terminate_first || is_settled)
    }
}

impl Cloud {
    pub(super) fn retire_replaced(&mut self, id: GroupId) {
        while let Some(&instance) = self.autoscaling.groups[id].roster.replaced.first() {
            let member = &self.autoscaling.members[instance];
            match member.replacement {
                Some(why) if self.autoscaling.groups[id].can_spare(member.class.weight, why) => {
                    self.dismiss(instance, Termination::Replaced { why });
                }
                _ => break,
            }
        }
    }

    /// A rise in the desired capacity can take up the room that replacements were counting on. They begin again later.
    pub(super) fn postpone_replacements(&mut self, id: GroupId) {
        let group = &self.autoscaling.groups[id];
        if group.roster.staying() >= group.desired || group.desired + group.leaving() <= group.spec.max_size {
            return;
        }
        for instance in group.roster.all.clone() {
            let (group, member) = (&self.autoscaling.groups[id], &self.autoscaling.members[instance]);
            let Some(why) = member.replacement.filter(|_| member.lifecycle.is_active()) else { continue };
            let is_too_many =
                group.leaving() > member.class.weight && group.desired + group.leaving() > group.bounds(why).1;
            if is_too_many && self.known_instance(instance).interrupted_at.is_none() {
                self.update_member(instance, |member| member.replacement = None);
                self.autoscaling.groups[id].is_remixing |= why == Replacement::PurchaseMix;
            }
        }
    }

    pub(super) fn begin_replacements(&mut self, id: GroupId) {
        self.replace_expired(id);
        self.remix(id);
        self.rebalance_zones(id);
    }

    pub(super) fn replace(&mut self, id: GroupId, instance: InstanceId, reason: Replacement) {
        self.update_member(instance, |member| member.replacement = Some(reason));
        let group = self.autoscaling.groups[id].name().clone();
        self.emit(Event::ReplacingInstance { group, instance, reason });
        self.retire_replaced(id);
    }

    fn replace_expired(&mut self, id: GroupId) {
        loop {
            let group = &self.autoscaling.groups[id];
            let Some(lifetime) = group.spec.lifetime().filter(|_| !group.is_suspended(Process::Terminate)) else {
                return;
            };
            let oldest = group.roster.candidates.iter().filter_map(|(class, all)| Some((all.oldest()?, class.weight)));
            let Some(((launched, instance), weight)) = oldest.min() else { return };
            if launched + lifetime > self.now {
                return self.wake_group(id, launched + lifetime);
            }
            if !group.can_replace(weight, Replacement::Lifetime) {
                return;
            }
            self.replace(id, instance, Replacement::Lifetime);
        }
    }

    fn remix(&mut self, id: GroupId) {
        let mut misfits = Misfits::default();
        while self.autoscaling.groups[id].is_remixing {
            let group = &self.autoscaling.groups[id];
            if group.excess(Purchase::OnDemand) <= 0 && group.excess(Purchase::Spot) <= 0
                || group.excess(Purchase::OnDemand) >= 0 && group.excess(Purchase::Spot) >= 0
            {
                self.autoscaling.groups[id].is_remixing = false;
                return;
            }
            let is_over_share = |class: &Class| group.excess(class.purchase) >= class.weight.into();
            match self.choose_victim(group, is_over_share, &mut misfits) {
                Some(victim) if group.can_replace(victim.class.weight, Replacement::PurchaseMix) => {
                    self.replace(id, victim.instance, Replacement::PurchaseMix);
                }
                _ => return,
            }
        }
    }

    /// Moves an instance only where that leaves the zones nearer to even, so that rebalancing always comes to an end.
    fn rebalance_zones(&mut self, id: GroupId) {
        let (mut misfits, mut shortlists) = (Misfits::default(), Shortlists::default());
        loop {
            let group = &self.autoscaling.groups[id];
            let holds = |zone: &Zone| group.roster.staying_in(zone);
            let zones = &group.spec.availability_zones;
            let fewest = zones.iter().map(holds).min().unwrap_or(0);
            let is_crowded = |class: &Class| !zones.contains(&class.zone) || holds(&class.zone) - class.weight > fewest;
            if !group.is_at_size() || group.is_suspended(Process::AzRebalance) {
                return;
            }
            let Some(victim) = self.choose_victim(group, is_crowded, &mut misfits) else { return };
            let Class { purchase, weight, zone: from, .. } = &victim.class;
            if !group.can_replace(*weight, Replacement::ZoneBalance) {
                return;
            }
            let choice = self.choose(group, *purchase, holds, &mut shortlists).ok().filter(|choice| {
                !zones.contains(from) || holds(&choice.zone) + choice.quote.weight <= holds(from) - weight
            });
            let Some(choice) = choice else { return self.await_capacity(id, *purchase, &mut shortlists) };
            self.launch(id, choice, Need::ZoneBalance);
            self.replace(id, victim.instance, Replacement::ZoneBalance);
        }
    }

    /// The end of a fault wakes every group, but that of a reclaim or of a high Spot price does not.
    fn await_capacity(&mut self, id: GroupId, purchase: Purchase, shortlists: &mut Shortlists) {
        let group = &self.autoscaling.groups[id];
        let mut reopenings = Vec::new();
        for zone in group.spec.availability_zones.iter().filter(|_| purchase == Purchase::Spot) {
            let refused = &shortlists.get(self, group, purchase, zone).refused;
            reopenings.extend(refused.iter().filter_map(|pool| self.spot_pool_reopens(&pool.instance_type, zone)));
        }
        if let Some(at) = reopenings.into_iter().min() {
            self.wake_group(id, at);
        }
    }

    /// The pool that EC2 is taking back launches nothing, so any successor comes from a safer one.
    pub(super) fn replace_spot_at_risk(&mut self, id: GroupId) {
        while let Some(&instance) = self.autoscaling.groups[id].roster.at_risk.first() {
            let (group, weight) = (&self.autoscaling.groups[id], self.autoscaling.members[instance].class.weight);
            if !group.spec.capacity_rebalance || !group.can_replace(weight, Replacement::SpotAtRisk) {
                return;
            }
            self.replace(id, instance, Replacement::SpotAtRisk);
        }
    }

    /// On the notice itself a group no longer waits, neither for room nor to begin its termination hooks.
    pub(crate) fn member_at_risk(&mut self, instance: InstanceId) {
        let Some(id) = self.member(instance).map(|member| member.group) else { return };
        self.update_member(instance, |member| member.is_at_risk = true);
        let group = &self.autoscaling.groups[id];
        if !group.spec.capacity_rebalance {
            return;
        }
        let may_begin_hooks =
            group.hooks(Transition::Terminating).next().is_some() && !group.is_suspended(Process::Terminate);
        self.wake_group(id, self.now);
        if self.known_instance(instance).interrupted_at.is_none() {
            return;
        }
        if self.autoscaling.groups[id].roster.at_risk.contains(&instance) {
            self.replace(id, instance, Replacement::SpotAtRisk);
        }
        let is_free = self
            .member(instance)
            .is_some_and(|member| member.lifecycle == Lifecycle::InService && !member.is_protected);
        if is_free && may_begin_hooks {
            self.dismiss(instance, Termination::Replaced { why: Replacement::SpotAtRisk });
        }
        self.announce_group(id);
    }
}
