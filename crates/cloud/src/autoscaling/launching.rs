//! Scaling out: the purchase option first, then the zone, then the pool.

use plimsoll_model::group::Process;
use plimsoll_model::{Purchase, Violation, Zone};

use super::allocation::{Quote, Shortlists};
use super::roster::Class;
use super::{
    Cause, Event, Group, GroupId, LaunchFailure, LaunchReason, Lifecycle, Member, Need, Obstacle, PoolRefusal,
    ZoneChoice,
};
use crate::ec2::{InstanceId, Launch, Refusal};
use crate::{ApiError, Cloud, ErrorCode, Luck};

/// A pool that will give an instance.
pub(super) struct Choice {
    pub purchase: Purchase,
    pub zone: Zone,
    pub quote: Quote,
    zone_choice: ZoneChoice,
    passed_over: Option<PoolRefusal>,
}

/// The answer to [`Cloud::launch_instances`], which may succeed in part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launched {
    pub instances: Vec<InstanceId>,
    pub errors: Vec<PoolRefusal>,
}

impl Cloud {
    /// Launches up to 100 units at once, in `zone` if given, and raises the desired capacity by what it launched.
    pub fn launch_instances(&mut self, id: GroupId, units: u32, zone: Option<&Zone>) -> Result<Launched, ApiError> {
        let group = self.active_group(id)?;
        ErrorCode::ValidationError.if_any(check_launch_request(group, units, zone))?;
        let purchase = group.requested_purchase();
        let (desired, mut added) = (group.desired, 0);
        let (mut launched, mut shortlists) = (Launched::default(), Shortlists::default());
        while added < units && launched.errors.is_empty() {
            let group = &self.autoscaling.groups[id];
            let choice = match zone {
                Some(zone) => self.choose_in(group, purchase, zone, ZoneChoice::Requested, &mut shortlists),
                None => self.choose(group, purchase, |zone| group.roster.staying_in(zone), &mut shortlists),
            };
            match choice {
                Ok(choice) => {
                    added += choice.quote.weight;
                    launched.instances.push(self.launch(id, choice, Need::Requested));
                }
                Err(refused) => launched.errors = refused,
            }
        }
        self.scale_group(id, desired.saturating_add(added), Cause::LaunchInstances);
        let group = &mut self.autoscaling.groups[id];
        group.overshoot += desired + added - group.desired;
        Ok(launched)
    }

    /// Like [`Self::launch_instances`], but the desired capacity rises by all that was asked, so the group keeps trying.
    pub fn launch_instances_or_retry(
        &mut self,
        id: GroupId,
        units: u32,
        zone: Option<&Zone>,
    ) -> Result<Launched, ApiError> {
        let wanted = self.active_group(id)?.desired.saturating_add(units);
        let launched = self.launch_instances(id, units, zone)?;
        self.scale_group(id, wanted.max(self.autoscaling.groups[id].desired), Cause::LaunchInstances);
        Ok(launched)
    }

    /// Makes up the group's capacity, from its warm pool first, and then the pool itself.
    pub(super) fn scale_out(&mut self, id: GroupId) {
        let group = &mut self.autoscaling.groups[id];
        let (desired, capacity) = (group.desired, group.roster.staying());
        if capacity >= desired && group.warm_shortfall() == 0 {
            return group.failures.clear();
        }
        if group.is_suspended(Process::Launch) {
            if capacity < desired {
                self.report_obstacle(id, Some(Obstacle::LaunchSuspended { desired, capacity }));
            }
            return;
        }
        let need = Need::BelowDesired { desired, capacity };
        self.draw_from_warm_pool(id, need);
        let group = &self.autoscaling.groups[id];
        if group.retries_at > self.now {
            return self.wake_group(id, group.retries_at);
        }
        // Spot never falls back to On-Demand, nor the reverse: each fills its own share.
        let missing = desired.saturating_sub(group.roster.staying());
        let on_demand = (-group.excess(Purchase::OnDemand)).clamp(0, missing.into()) as u32;
        let failures = [
            self.fill(id, Purchase::OnDemand, on_demand, need),
            self.fill(id, Purchase::Spot, missing - on_demand, need),
            self.fill_warm_pool(id),
        ];
        if missing > 0 {
            let group = &mut self.autoscaling.groups[id];
            group.overshoot = group.roster.staying().saturating_sub(desired);
        }
        self.report_failures(id, failures.into_iter().flatten().collect());
    }

    fn fill(&mut self, id: GroupId, purchase: Purchase, mut missing: u32, need: Need) -> Option<LaunchFailure> {
        let mut shortlists = Shortlists::default();
        while missing > 0 {
            let group = &self.autoscaling.groups[id];
            match self.choose(group, purchase, |zone| group.roster.staying_in(zone), &mut shortlists) {
                Ok(choice) => {
                    missing = missing.saturating_sub(choice.quote.weight);
                    self.launch(id, choice, need);
                }
                Err(refused) => return Some(LaunchFailure { purchase, missing, refused }),
            }
        }
        None
    }

    fn report_failures(&mut self, id: GroupId, failures: Vec<LaunchFailure>) {
        if failures.iter().flat_map(|failure| &failure.refused).any(|pool| pool.refusal.can_pass()) {
            let retries_at = self.now + self.retry_delay();
            self.autoscaling.groups[id].retries_at = retries_at;
            self.wake_group(id, retries_at);
        }
        let reported = std::mem::replace(&mut self.autoscaling.groups[id].failures, failures.clone());
        for failure in failures.into_iter().filter(|failure| !reported.contains(failure)) {
            let group = self.autoscaling.groups[id].name().clone();
            self.emit(Event::LaunchFailed { group, reason: Box::new(failure) });
        }
    }

    /// Picks a pool in the zone that holds least, or else in the next that has one.
    pub(super) fn choose(
        &self,
        group: &Group,
        purchase: Purchase,
        holds: impl Fn(&Zone) -> u32,
        shortlists: &mut Shortlists,
    ) -> Result<Choice, Vec<PoolRefusal>> {
        let mut zones = Vec::from_iter(&group.spec.availability_zones);
        zones.sort_by_key(|zone| holds(zone));
        let fewest = zones.first().map_or(0, |zone| holds(zone));
        let mut refused = Vec::new();
        for zone in zones.into_iter().filter(|zone| holds(zone) == fewest || !group.spec.is_balanced_only()) {
            let zone_choice = if holds(zone) == fewest { ZoneChoice::Emptiest } else { ZoneChoice::Fallback };
            match self.choose_in(group, purchase, zone, zone_choice, shortlists) {
                Ok(choice) => {
                    return Ok(Choice { passed_over: refused.into_iter().next().or(choice.passed_over), ..choice });
                }
                Err(pools) => refused.extend(pools),
            }
        }
        Err(refused)
    }

    fn choose_in(
        &self,
        group: &Group,
        purchase: Purchase,
        zone: &Zone,
        zone_choice: ZoneChoice,
        shortlists: &mut Shortlists,
    ) -> Result<Choice, Vec<PoolRefusal>> {
        let reserved = self.reserved_quote(group, purchase, zone);
        let requires_one =
            purchase != Purchase::Spot && group.spec.capacity_reservation_specification.requires_reservation();
        if let Some(offer) = group.menu.offers.first().filter(|_| requires_one && reserved.is_none()) {
            let (instance_type, zone) = (offer.instance_type.clone(), zone.clone());
            return Err(vec![PoolRefusal { instance_type, zone, refusal: Refusal::NoReservation }]);
        }
        let shortlist = shortlists.get(self, group, purchase, zone);
        let type_of = |quote: &Quote| &group.menu.offers[quote.offer].instance_type;
        let least_used =
            shortlist.open.iter().min_by_key(|quote| group.roster.staying_in_spot_pool(zone, type_of(quote)));
        let quote = reserved.or(least_used.copied()).ok_or_else(|| shortlist.refused.clone())?;
        let over_quota =
            |refusal| vec![PoolRefusal { instance_type: type_of(&quote).clone(), zone: zone.clone(), refusal }];
        self.check_quota().map_err(over_quota)?;
        Ok(Choice { purchase, zone: zone.clone(), quote, zone_choice, passed_over: shortlist.refused.first().cloned() })
    }

    pub(super) fn launch(&mut self, id: GroupId, choice: Choice, need: Need) -> InstanceId {
        let Choice { purchase, zone, quote, zone_choice, passed_over } = choice;
        let luck = self.next_start_luck(id);
        let group = &mut self.autoscaling.groups[id];
        let lifecycle =
            if matches!(need, Need::WarmPool { .. }) { Lifecycle::WarmedPending } else { Lifecycle::Pending };
        if lifecycle == Lifecycle::Pending {
            group.last_launch = Some(self.now);
        }
        let offer = &group.menu.offers[quote.offer];
        let (instance_type, template) = (offer.instance_type.clone(), offer.template);
        let class = Class {
            purchase,
            weight: quote.weight,
            template,
            zone: zone.clone(),
            instance_type: instance_type.clone(),
        };
        let is_protected = lifecycle == Lifecycle::Pending && group.spec.new_instances_protected_from_scale_in;
        let is_mixed = group.menu.distribution.uses_on_demand() && group.menu.distribution.uses_spot();
        let reason = Box::new(LaunchReason {
            need,
            split: is_mixed.then(|| group.split()),
            zone: zone_choice,
            strategy: group.menu.strategy(purchase),
            passed_over,
        });
        let (group, rate) = (group.name().clone(), quote.rate);
        let instance = self.run_instance(Launch {
            instance_type: instance_type.clone(),
            zone: zone.clone(),
            purchase,
            rate,
            max_price: quote.max_price,
            template,
            group: Some(id),
            claim: self.autoscaling.groups[id].spec.capacity_reservation_specification.claim(),
            luck,
        });
        self.admit(instance, Member::new(id, class, self.now, lifecycle, is_protected));
        self.emit(Event::InstanceLaunched { group, instance, instance_type, zone, purchase, rate, reason });
        instance
    }

    pub(super) fn next_start_luck(&mut self, id: GroupId) -> Luck {
        let luck = self.luck("boot");
        let group = &mut self.autoscaling.groups[id];
        group.starts += 1;
        luck.of(group.name().as_str()).nth(group.starts)
    }
}

fn check_launch_request(group: &Group, units: u32, zone: Option<&Zone>) -> Vec<Violation> {
    let (spec, menu) = (&group.spec, &group.menu);
    let problems = [
        (spec.template().is_none(), "uses a launch configuration"),
        (spec.warm_pool.is_some(), "has a warm pool"),
        (menu.distribution.uses_on_demand() && menu.distribution.uses_spot(), "mixes On-Demand and Spot"),
        (group.is_suspended(Process::Launch), "has its Launch process suspended"),
        (group.desired.saturating_add(units) > spec.max_size, "would pass its maximum size"),
        (zone.is_some_and(|zone| !spec.availability_zones.contains(zone)), "is not in that zone"),
    ];
    let violations = problems.into_iter().filter(|(applies, _)| *applies).map(|(_, problem)| {
        let message = format!("LaunchInstances cannot be used: the group `{}` {problem}", group.name());
        Violation::new("", message, "change the group, or set its desired capacity instead")
    });
    violations.chain(Violation::outside("requested_capacity", units, 1..=100)).collect()
}
