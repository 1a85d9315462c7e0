//! An hourly Savings Plan. What an hour leaves of its commitment is lost.

use plimsoll_model::scenario::SavingsPlan;
use plimsoll_model::{Rate, Seconds, Time, Usd};

use super::percent_of;

/// The On-Demand usage of each hour, at list prices.
#[derive(Clone, Debug)]
pub struct Plan {
    terms: SavingsPlan,
    hours: Vec<Hour>,
}

/// An hour's usage is the rate that it begins with, for the whole hour, plus `correction`. So a charge touches two
/// hours, however long it is.
#[derive(Clone, Copy, Debug, Default)]
struct Hour {
    /// To the rate that the next hour begins with.
    change: Rate,
    correction: Usd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlanOutcome {
    /// What the plan cost.
    pub commitment: Usd,
    /// The part of that which paid for nothing.
    pub unused: Usd,
    /// The usage that it paid for, at list prices.
    pub covered: Usd,
}

impl Plan {
    pub fn new(terms: SavingsPlan) -> Self {
        Self { terms, hours: Vec::new() }
    }

    /// Usage from `start` to `end` that is billed as `billed`. What the minimum adds counts in the hour of its start.
    pub fn charge(&mut self, rate: Rate, start: Time, end: Time, billed: Seconds) {
        self.turn(start, rate);
        self.turn(end, Rate::ZERO - rate);
        self.hour(start).correction += rate.over(billed) - rate.over(end - start);
    }

    /// A last hour that is cut short has its share of the commitment.
    pub fn settle(mut self, end: Time) -> PlanOutcome {
        self.hour(end);
        let (mut outcome, mut rate) = (PlanOutcome::default(), Rate::ZERO);
        let paid_percent = 100.0 - self.terms.discount_percent;
        for (hour, index) in self.hours.iter().zip(0..) {
            let length = (end - Time(index * Seconds::HOUR.0)).min(Seconds::HOUR);
            let commitment = Rate::from_dollars(self.terms.usd_per_hour).over(length);
            let usage = (rate.over(Seconds::HOUR) + hour.correction).max(Usd::ZERO);
            let wanted = percent_of(usage, paid_percent);
            outcome.commitment += commitment;
            if wanted <= commitment {
                outcome.unused += commitment - wanted;
                outcome.covered += usage;
            } else {
                outcome.covered += Usd::from_dollars(commitment.dollars() * 100.0 / paid_percent);
            }
            rate += hour.change;
        }
        outcome
    }

    fn turn(&mut self, at: Time, change: Rate) {
        let hour = self.hour(at);
        hour.change += change;
        hour.correction += change.over(at.next_tick(Seconds::HOUR) - at);
    }

    fn hour(&mut self, at: Time) -> &mut Hour {
        let index = (at.0 / Seconds::HOUR.0) as usize;
        if self.hours.len() <= index {
            self.hours.resize(index + 1, Hour::default());
        }
        &mut self.hours[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_hour_cannot_use_what_a_quiet_one_left() {
        // $1 an hour at half price covers $2 of usage. The hours use $1, $4, $1 and, in half an hour, nothing.
        let mut plan = Plan::new(SavingsPlan { usd_per_hour: 1.0, discount_percent: 50.0 });
        plan.charge(Rate::from_dollars(4.0), Time(2700), Time(8100), Seconds(5400));
        let [commitment, unused, covered] = [3.5, 0.5 + 0.0 + 0.5 + 0.5, 1.0 + 2.0 + 1.0].map(Usd::from_dollars);
        assert_eq!(plan.settle(Time(12_600)), PlanOutcome { commitment, unused, covered });
    }

    #[test]
    fn the_minimum_minute_is_covered_too() {
        let mut plan = Plan::new(SavingsPlan { usd_per_hour: 10.0, discount_percent: 0.0 });
        plan.charge(Rate::from_dollars(60.0), Time(3590), Time(3600), Seconds::MINUTE);
        assert_eq!(plan.settle(Time(3600)).covered, Usd::from_dollars(1.0));
    }
}
