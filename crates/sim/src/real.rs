//! A run against what the real cluster did.

use std::collections::BTreeMap;

use plimsoll_model::scenario::{RealMetric, RealSeries, RealSubject};
use plimsoll_model::{Seconds, Time};

use crate::{ProviderRow, Run};

/// The means are over the time for which both have a value.
#[derive(Clone, Debug, PartialEq)]
pub struct AgainstReal {
    pub metric: RealMetric,
    pub subject: String,
    pub compared: Seconds,
    pub real_mean: f64,
    pub simulated_mean: f64,
    /// Of the absolute difference.
    pub mean_error: f64,
    pub max_error: f64,
    /// A row at 0 and one whenever a value changes.
    pub timeline: Vec<RealRow>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RealRow {
    pub time: Time,
    pub real: Option<f64>,
    pub simulated: Option<u32>,
}

impl AgainstReal {
    pub(crate) fn of(series: &RealSeries, run: &Run) -> Self {
        let (subject, simulated) = simulated(series, run);
        let timeline = merge(&series.values, &simulated, Time::ZERO + run.duration);
        let ends = timeline.iter().skip(1).map(|row| row.time).chain([Time::ZERO + run.duration]);
        let spans =
            timeline.iter().zip(ends).filter_map(|(row, end)| Some((end - row.time, row.real?, row.simulated?)));
        let spans: Vec<_> = spans.map(|(length, real, simulated)| (length, real, f64::from(simulated))).collect();
        let compared: Seconds = spans.iter().map(|span| span.0).sum();
        let mean = |of: fn(f64, f64) -> f64| {
            let sum =
                spans.iter().fold(0.0, |sum, &(length, real, simulated)| sum + length.0 as f64 * of(real, simulated));
            sum / compared.0.max(1) as f64
        };
        Self {
            metric: series.metric,
            subject,
            compared,
            real_mean: mean(|real, _| real),
            simulated_mean: mean(|_, simulated| simulated),
            mean_error: mean(|real, simulated| (simulated - real).abs()),
            max_error: spans.iter().map(|(_, real, simulated)| (simulated - real).abs()).fold(0.0, f64::max),
            timeline,
        }
    }

    /// The mean error as a share of the real mean.
    pub fn error_share(&self) -> Option<f64> {
        (self.real_mean > 0.0).then(|| self.mean_error / self.real_mean)
    }
}

fn simulated(series: &RealSeries, run: &Run) -> (String, BTreeMap<Time, Option<u32>>) {
    let names = match &series.subject {
        RealSubject::Providers(names) => names,
        RealSubject::Group(name) => {
            let rows = run.groups.iter().filter(|group| group.name == *name).flat_map(|group| &group.timeline);
            return (name.to_string(), rows.map(|row| (row.time, Some(row.instances))).collect());
        }
    };
    let providers = run.providers.iter().filter(|provider| names.contains(&provider.name));
    let mut rows: Vec<(usize, &ProviderRow)> =
        providers.enumerate().flat_map(|(index, it)| it.timeline.iter().map(move |row| (index, row))).collect();
    rows.sort_by_key(|(_, row)| row.time);
    let mut instances = vec![0; names.len()];
    let values = rows.into_iter().map(|(index, row)| {
        instances[index] = row.instances;
        match series.metric {
            RealMetric::Instances => (row.time, Some(instances.iter().sum())),
            RealMetric::Reservation => (row.time, row.reservation),
        }
    });
    (Vec::from_iter(names.iter().map(|name| name.as_str())).join(", "), values.collect())
}

fn merge(real: &[(Time, Option<f64>)], simulated: &BTreeMap<Time, Option<u32>>, end: Time) -> Vec<RealRow> {
    let mut times: Vec<_> = real.iter().map(|(time, _)| time).chain(simulated.keys()).chain([&Time::ZERO]).collect();
    times.sort_unstable();
    let rows = times.into_iter().filter(|time| **time < end).map(|&time| RealRow {
        time,
        real: real[..real.partition_point(|(at, _)| *at <= time)].last().and_then(|(_, value)| *value),
        simulated: simulated.range(..=time).next_back().and_then(|(_, value)| *value),
    });
    let mut rows: Vec<_> = rows.collect();
    rows.dedup_by_key(|row| (row.real, row.simulated));
    rows
}
