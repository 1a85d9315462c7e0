//! What the workload would cost with no wait, boot, surge or waste.

mod prices;

use std::collections::BTreeMap;

use plimsoll_model::{Resources, Seconds, Time, Usd};
pub use prices::UnitPrices;

use crate::Amount;

/// Integrates the price of the demand as it was asked for, whatever became of it. Time only moves forward.
#[derive(Clone, Debug)]
pub struct Floor {
    prices: UnitPrices,
    demand: Amount,
    since: Time,
    /// The demand that ends at each moment.
    ends: BTreeMap<Time, Amount>,
    /// Rate times seconds, divided only at the end so that no rounding adds up.
    total: i128,
}

impl Floor {
    pub fn new(prices: UnitPrices) -> Self {
        Self { prices, demand: Amount::default(), since: Time::ZERO, ends: BTreeMap::new(), total: 0 }
    }

    pub fn add_task(&mut self, now: Time, size: Resources, lasts: Seconds) {
        if self.prices.covers(size) {
            self.advance_to(now);
            self.demand += size.into();
            *self.ends.entry(now + lasts).or_default() += size.into();
        }
    }

    /// Replaces `from` lasting tasks of a size by `to` of them.
    pub fn resize(&mut self, now: Time, size: Resources, from: u32, to: u32) {
        if self.prices.covers(size) {
            self.advance_to(now);
            self.demand += Amount::from(size) * to.into();
            self.demand -= Amount::from(size) * from.into();
        }
    }

    pub fn total(mut self, end: Time) -> Usd {
        self.advance_to(end);
        Usd::from_nanos((self.total / i128::from(Seconds::HOUR.0)).try_into().unwrap_or(i64::MAX))
    }

    fn advance_to(&mut self, now: Time) {
        while let Some(first) = self.ends.first_entry().filter(|first| *first.key() <= now) {
            let (end, ending) = first.remove_entry();
            self.charge_until(end);
            self.demand -= ending;
        }
        self.charge_until(now);
    }

    fn charge_until(&mut self, time: Time) {
        if time > self.since {
            self.total += i128::from(self.prices.rate(self.demand).nanos()) * i128::from((time - self.since).0);
            self.since = time;
        }
    }
}
