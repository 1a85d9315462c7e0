//! How long tasks waited.

use std::collections::BTreeMap;

use plimsoll_model::Seconds;

use crate::Waits;

/// How many tasks waited each length of time.
#[derive(Clone, Debug, Default)]
pub struct WaitCounts(BTreeMap<Seconds, u64>);

impl WaitCounts {
    pub fn add(&mut self, wait: Seconds) {
        *self.0.entry(wait).or_default() += 1;
    }

    pub fn summary(&self) -> Waits {
        let count: u64 = self.0.values().sum();
        let total: f64 = self.0.iter().map(|(wait, &tasks)| wait.0 as f64 * tasks as f64).sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            let reached = self.0.iter().find(|&(_, tasks)| {
                seen += tasks;
                seen * 100 >= count * percent
            });
            reached.map_or(Seconds::ZERO, |(&wait, _)| wait)
        };
        Waits { mean: total / count.max(1) as f64, p50: percentile(50), p95: percentile(95), max: percentile(100) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut counts = WaitCounts::default();
        assert_eq!(counts.summary(), Waits::default());
        (1..=20).chain([1, 1]).for_each(|seconds| counts.add(Seconds(seconds)));
        let expected = Waits { mean: 212.0 / 22.0, p50: Seconds(9), p95: Seconds(19), max: Seconds(20) };
        assert_eq!(counts.summary(), expected);
    }
}
