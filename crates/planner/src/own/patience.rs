//! How long to keep an idle instance: the timeout that would have been cheapest over the gaps seen so far.

use std::collections::{BTreeMap, VecDeque};

use plimsoll_model::{Seconds, Time};

use crate::OfferId;

const LONGEST_UNLEARNED: Seconds = Seconds::minutes(2);
const LONGEST: Seconds = Seconds::minutes(30);
const GAPS_KEPT: usize = 128;
const GAPS_TO_LEARN_FROM: usize = 8;

/// For one instance type.
#[derive(Clone, Debug, Default)]
struct History {
    /// How long instances were idle until they were needed. One that was not needed again counts as [`NEVER`].
    gaps: VecDeque<Seconds>,
    /// When removed instances fell idle, oldest first. Their gaps end with the next launch of the type.
    removed: VecDeque<Time>,
    learned: Option<Seconds>,
}

const NEVER: Seconds = Seconds(u64::MAX);

#[derive(Clone, Debug)]
pub struct Patience {
    histories: BTreeMap<OfferId, History>,
    wait_price: f64,
    /// A running mean of the time from launch to registration.
    boot: Seconds,
}

impl Patience {
    pub fn new(wait_price: f64) -> Self {
        Self { histories: BTreeMap::new(), wait_price, boot: Seconds(45) }
    }

    pub fn boot(&self) -> Seconds {
        self.boot
    }

    pub fn saw_boot(&mut self, took: Seconds) {
        self.boot = Seconds((self.boot.0 * 7 + took.0 + 4) / 8);
    }

    pub fn saw_gap(&mut self, offer: OfferId, gap: Seconds) {
        self.histories.entry(offer).or_default().record(gap);
    }

    pub fn saw_removal(&mut self, offer: OfferId, idle_since: Time) {
        self.histories.entry(offer).or_default().removed.push_back(idle_since);
    }

    pub fn saw_launch(&mut self, offer: OfferId, count: u32, now: Time) {
        let history = self.histories.entry(offer).or_default();
        for _ in 0..count {
            let Some(idle_since) = history.removed.pop_back() else { return };
            history.record(now - idle_since);
        }
    }

    pub fn timeout(&mut self, offer: OfferId, now: Time) -> Seconds {
        let cold_start = Seconds((self.boot.0 as f64 * (1.0 + self.wait_price)) as u64);
        let history = self.histories.entry(offer).or_default();
        while history.removed.pop_front_if(|since| now - *since > LONGEST).is_some() {
            history.record(NEVER);
        }
        if history.gaps.len() < GAPS_TO_LEARN_FROM {
            // Waiting for as long as a cold start costs is never worse than twice what foresight would do.
            return cold_start.min(LONGEST_UNLEARNED);
        }
        *history.learned.get_or_insert_with(|| cheapest_timeout(&history.gaps, cold_start))
    }
}

impl History {
    fn record(&mut self, gap: Seconds) {
        if self.gaps.len() == GAPS_KEPT {
            self.gaps.pop_front();
        }
        self.gaps.push_back(gap);
        self.learned = None;
    }
}

/// A gap within the timeout costs its length; any other costs the timeout and a cold start.
fn cheapest_timeout(gaps: &VecDeque<Seconds>, cold_start: Seconds) -> Seconds {
    let mut bridgeable: Vec<_> = gaps.iter().copied().filter(|&gap| gap <= LONGEST).collect();
    bridgeable.sort_unstable();
    let (mut best, mut idled) = ((cold_start * gaps.len() as u64, Seconds::ZERO), Seconds::ZERO);
    for (bridged, &timeout) in bridgeable.iter().enumerate() {
        idled += timeout;
        best = best.min((idled + (timeout + cold_start) * (gaps.len() - bridged - 1) as u64, timeout));
    }
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_learned_timeout_is_the_cheapest_of_all() {
        let cost =
            |gaps: &[u64], timeout| gaps.iter().map(|&g| if g <= timeout { g } else { timeout + 90 }).sum::<u64>();
        for gaps in [[10, 20, 30, 5000], [200, 300, 400, 500], [5, 80, 85, 88], [1, 2, 89, 5000]] {
            let learned = cheapest_timeout(&gaps.map(Seconds).into(), Seconds(90));
            assert_eq!(Some(cost(&gaps, learned.0)), (0..=900).map(|timeout| cost(&gaps, timeout)).min());
        }
    }
}
