//! What the workload would cost with no wait, boot, surge or waste.

mod prices;
mod wider;

use std::collections::BTreeMap;

use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Rate, Resources, Seconds, Time, Usd};
pub use prices::UnitPrices;
pub use wider::{WiderTypes, wider_patterns};

use crate::Amount;

/// Rate times seconds, divided only at the end so that no rounding adds up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accrual(i128);

impl Accrual {
    pub fn add(&mut self, rate: Rate, length: Seconds) {
        self.0 += i128::from(rate.nanos()) * i128::from(length.0);
    }

    pub fn usd(self) -> Usd {
        Usd::from_nanos((self.0 / i128::from(Seconds::HOUR.0)).try_into().unwrap_or(i64::MAX))
    }
}

/// Integrates the price of the demand as it was asked for, whatever became of it. Time only moves forward.
#[derive(Clone, Debug)]
pub struct Floor {
    pub prices: UnitPrices,
    wider: Option<(UnitPrices, Vec<TypePattern>)>,
    demand: Amount,
    since: Time,
    /// The demand that ends at each moment.
    ends: BTreeMap<Time, Amount>,
    total: Accrual,
    wider_total: Accrual,
}

impl Floor {
    pub fn new(prices: UnitPrices, wider: Option<(UnitPrices, Vec<TypePattern>)>) -> Self {
        let (demand, since, ends, total, wider_total) = Default::default();
        Self { prices, wider, demand, since, ends, total, wider_total }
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

    pub fn total(mut self, end: Time) -> (Usd, Option<WiderTypes>) {
        self.advance_to(end);
        let wider = self.wider.map(|(_, patterns)| WiderTypes { patterns, floor: self.wider_total.usd() });
        (self.total.usd(), wider.filter(|wider| wider.is_worth_trying(self.total.usd())))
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
            self.total.add(self.prices.rate(self.demand), time - self.since);
            if let Some((prices, _)) = &self.wider {
                self.wider_total.add(prices.rate(self.demand), time - self.since);
            }
            self.since = time;
        }
    }
}
