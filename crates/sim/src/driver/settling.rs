//! The time before a scenario's start, in which the fleet settles under the workload of that moment.
//!
//! The cloud's clock begins with the settling. The ledger's stands at 0 until it is over.

use std::borrow::Cow;

use plimsoll_cloud::Settings;
use plimsoll_model::scenario::{Change, GroupChange, Scenario, ServiceChange, Step};
use plimsoll_model::{Seconds, Time};

/// The scenario by the cloud's clock.
pub fn delayed(scenario: &Scenario) -> Cow<'_, Scenario> {
    let settle = scenario.settle;
    if settle == Seconds::ZERO {
        return Cow::Borrowed(scenario);
    }
    let mut scenario = scenario.clone();
    scenario.start = Some(scenario.start.unwrap_or(Settings::default().epoch) - settle.0 as i64);
    scenario.duration = scenario.duration.map(|duration| duration + settle);
    scenario.steps.iter_mut().for_each(|step| delay(step, settle));
    scenario.steps.sort_by_key(|step| step.at);
    scenario.faults.iter_mut().for_each(|fault| fault.at = fault.at + settle);
    scenario.spot_prices.iter_mut().for_each(|(_, _, at, _)| *at = state_from(*at, settle));
    for reservation in &mut scenario.capacity_reservations {
        let early = if reservation.at == Time::ZERO { settle } else { Seconds::ZERO };
        (reservation.at, reservation.lasts) =
            (state_from(reservation.at, settle), reservation.lasts.map(|it| it + early));
    }
    for batch in &mut scenario.batches {
        batch.value.tasks.move_arrivals(|at| state_from(at, settle));
    }
    Cow::Owned(scenario)
}

pub fn delay(step: &mut Step, settle: Seconds) {
    step.at = match step.change {
        Change::Service(_, _, ServiceChange::Deploy | ServiceChange::Protect { .. })
        | Change::Group(_, GroupChange::Drain(_)) => step.at + settle,
        _ => state_from(step.at, settle),
    };
}

/// What holds at the start has held throughout the settling.
fn state_from(at: Time, settle: Seconds) -> Time {
    if at == Time::ZERO { at } else { at + settle }
}
