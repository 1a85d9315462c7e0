//! Capacity reservations: which instances occupy them, and what their empty slots cost.

use std::collections::BTreeMap;

use plimsoll_model::group::{CapacityReservation, Claim};
use plimsoll_model::{Rate, Seconds, Time, TypeName, Usd, Violation, Zone};
use serde::{Deserialize, Serialize};

use super::{InstanceId, InstanceState, Timer};
use crate::table::ids;
use crate::{ApiError, Cloud, ErrorCode};

ids! {
    ReservationId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reservation {
    pub spec: CapacityReservation,
    rate: Rate,
    /// Each occupant, and from when it is billed in place of its slot.
    occupants: BTreeMap<InstanceId, Time>,
    /// The billed time of those that have left.
    used: Seconds,
}

impl Reservation {
    fn end(&self) -> Time {
        self.spec.lasts.map_or(Time::NEVER, |length| self.spec.at + length)
    }

    fn free(&self, now: Time) -> u32 {
        let is_held = (self.spec.at..self.end()).contains(&now);
        if is_held { self.spec.instance_count - self.occupants.len() as u32 } else { 0 }
    }

    fn suits(&self, instance_type: &TypeName, zone: &Zone, claim: &Claim) -> bool {
        self.spec.instance_type == *instance_type && self.spec.availability_zone == *zone && self.spec.accepts(claim)
    }

    /// How long its slots have stood empty by `now`, summed over them.
    pub fn unused(&self, now: Time) -> Seconds {
        let until = now.min(self.end());
        let occupied: Seconds = self.occupants.values().map(|&since| until - since).sum();
        (until - self.spec.at) * self.spec.instance_count.into() - self.used - occupied
    }
}

impl Cloud {
    pub fn create_capacity_reservation(&mut self, mut spec: CapacityReservation) -> Result<ReservationId, ApiError> {
        ErrorCode::InvalidParameterValue.if_any(spec.validate())?;
        let rate = self.reservation_rate(&spec).map_err(|found| ErrorCode::InvalidParameterValue.because(found))?;
        spec.at = spec.at.max(self.now);
        self.set_timer(spec.at, Timer::ReservationBegins(self.ec2.reservations.next_id()));
        Ok(self.ec2.reservations.insert(Reservation { spec, rate, occupants: BTreeMap::new(), used: Seconds::ZERO }))
    }

    pub fn reservations(&self) -> impl Iterator<Item = (ReservationId, &Reservation)> {
        self.ec2.reservations.iter()
    }

    /// What empty slots have cost so far. An occupied one is billed as its instance.
    pub fn unused_reservation_cost(&self) -> Usd {
        self.reservations().map(|(_, reservation)| reservation.rate.over(reservation.unused(self.now))).sum()
    }

    pub fn unused_reservation_rate(&self) -> Rate {
        self.reservations().map(|(_, it)| it.rate.scaled(it.free(self.now).into(), 1)).sum()
    }

    /// How many more instances with this claim would find a slot.
    pub(crate) fn free_slots(&self, instance_type: &TypeName, zone: &Zone, claim: &Claim) -> u32 {
        let suitable = self.reservations().filter(|(_, reservation)| reservation.suits(instance_type, zone, claim));
        suitable.map(|(_, reservation)| reservation.free(self.now)).sum()
    }

    fn reservation_rate(&self, spec: &CapacityReservation) -> Result<Rate, Violation> {
        let (name, zone) = (&spec.instance_type, &spec.availability_zone);
        let kind = self.find_type(name.as_str()).map_err(|violation| violation.within("instance_type"))?;
        if !self.catalog.is_offered(name.as_str(), zone) {
            let zones = Vec::from_iter(self.catalog.zones_of(kind).map(Zone::as_str)).join(", ");
            let message = format!("{name} is not offered in `{zone}`");
            return Err(Violation::new("availability_zone", message, format!("use one of {zones}")));
        }
        let help = "give its price under `pricing.on_demand`";
        kind.on_demand_rate().ok_or_else(|| Violation::new("instance_type", format!("{name} has no known price"), help))
    }

    /// Returns whether the instance found a slot.
    pub(super) fn occupy_reservation(&mut self, id: InstanceId) -> bool {
        let instance = &self.ec2.instances[id];
        let has_slot = |reservation: &Reservation| {
            reservation.free(self.now) > 0
                && reservation.suits(&instance.instance_type, &instance.zone, &instance.claim)
        };
        let Some((found, _)) = self.reservations().find(|(_, reservation)| has_slot(reservation)) else { return false };
        let unbilled = if instance.running_since.is_some() { Seconds::ZERO } else { self.assumptions().ec2.pending };
        self.ec2.reservations[found].occupants.insert(id, self.now + unbilled);
        true
    }

    pub(super) fn leave_reservation(&mut self, id: InstanceId) {
        let held = self.reservations().filter(|(_, reservation)| reservation.occupants.contains_key(&id));
        for found in Vec::from_iter(held.map(|(found, _)| found)) {
            let reservation = &mut self.ec2.reservations[found];
            let until = self.now.min(reservation.end());
            reservation.used += until - reservation.occupants.remove(&id).unwrap_or(until);
            self.offer_slots(found);
        }
    }

    /// Free slots go to matching instances that already run, and then to whoever waits to launch.
    pub(super) fn offer_slots(&mut self, id: ReservationId) {
        let is_housed = |instance| {
            self.reservations().any(|(_, other)| self.now < other.end() && other.occupants.contains_key(&instance))
        };
        let reservation = &self.ec2.reservations[id];
        let takers = self.live_instances().filter(|(id, instance)| {
            matches!(instance.state, InstanceState::Pending | InstanceState::Running)
                && reservation.suits(&instance.instance_type, &instance.zone, &instance.claim)
                && !is_housed(*id)
        });
        for taker in Vec::from_iter(takers.map(|(id, _)| id).take(reservation.free(self.now) as usize)) {
            self.occupy_reservation(taker);
        }
    }
}
