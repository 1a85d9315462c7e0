//! What is worked out from the datapoints of one period.

use plimsoll_model::scaling::Statistic;

use crate::api::Refusal;

#[derive(Clone, Copy)]
pub enum Stat {
    Plain(Statistic),
    Percentile(f64),
}

impl Stat {
    pub fn named(name: &str) -> Result<Self, Refusal> {
        let percent = name.strip_prefix(['p', 'P']).and_then(|percent| percent.parse().ok());
        let percentile = percent.filter(|percent| (0.0..=100.0).contains(percent)).map(Self::Percentile);
        percentile.or_else(|| serde_json::from_value(name.into()).ok().map(Self::Plain)).ok_or_else(|| {
            let known = "Average, Minimum, Maximum, Sum, SampleCount and percentiles from p0 to p100";
            Refusal::Invalid(format!("'{name}' is not among the statistics that plimsoll has: {known}"))
        })
    }
}

/// Values in rising order, each with the number of datapoints that have it. Never empty.
pub struct Samples(Vec<(f64, i64)>);

impl Samples {
    pub fn new(counted: impl Iterator<Item = (f64, i64)>) -> Option<Self> {
        let mut counted = Vec::from_iter(counted.filter(|(_, count)| *count > 0));
        counted.sort_by(|a, b| a.0.total_cmp(&b.0));
        (!counted.is_empty()).then_some(Self(counted))
    }

    pub fn get(&self, stat: Stat) -> f64 {
        let (least, most) = (self.0[0].0, self.0[self.0.len() - 1].0);
        let count = self.0.iter().map(|(_, count)| count).sum::<i64>() as f64;
        let sum = self.0.iter().map(|&(value, count)| value * count as f64).sum::<f64>();
        match stat {
            Stat::Plain(Statistic::Average) => (sum / count).clamp(least, most),
            Stat::Plain(Statistic::Minimum) => least,
            Stat::Plain(Statistic::Maximum) => most,
            Stat::Plain(Statistic::Sum) => sum,
            Stat::Plain(Statistic::SampleCount) => count,
            Stat::Percentile(percent) => {
                let mut passed = 0;
                let reached = self.0.iter().find(|(_, more)| {
                    passed += more;
                    passed as f64 * 100.0 >= percent * count
                });
                reached.map_or(most, |(value, _)| *value)
            }
        }
    }
}
