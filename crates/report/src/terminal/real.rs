//! Real against simulated, and the error.

use anstyle::Style;
use plimsoll_model::scenario::RealMetric;
use plimsoll_model::{Seconds, Time};
use plimsoll_sim::{AgainstReal, RealRow, Run};

use super::chart::{COLUMNS, EIGHTHS};
use super::page::Page;
use crate::text::{percent, roughly};

pub(super) fn draw(page: &mut Page, run: &Run) {
    for series in &run.real {
        let AgainstReal { subject, real_mean, simulated_mean, mean_error, max_error, .. } = series;
        let metric = match series.metric {
            RealMetric::Instances => "instances",
            RealMetric::Reservation => "CapacityProviderReservation",
        };
        page.heading(&format!("Real against simulated under {}: {metric} of {subject}", run.policy));
        if series.compared == Seconds::ZERO {
            page.hanging("  ", Style::new(), "There is no time for which both have a value.");
            continue;
        }
        let real = columns(&series.timeline, run.duration, |row| row.real);
        let simulated = columns(&series.timeline, run.duration, |row| row.simulated.map(f64::from));
        let top = real.iter().chain(&simulated).flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
        for (label, columns) in [("real", real), ("simulated", simulated)] {
            let bar = |mean: Option<f64>| mean.map_or(' ', |mean| EIGHTHS[(mean / top * 7.0).round() as usize]);
            page.drawn(&format!("{label:>9} │{}", String::from_iter(columns.into_iter().map(bar))));
        }
        let share = series.error_share().map(|share| format!(" ({})", percent(share))).unwrap_or_default();
        let figures = format!(
            "Means over {}: {real_mean:.1} real, {simulated_mean:.1} simulated. \
             The error is {mean_error:.1} on average{share}, and {max_error:.1} at most.",
            roughly(series.compared)
        );
        page.hanging("  ", Style::new(), &figures);
    }
}

/// The mean of what is known in each column's part of the run.
fn columns(timeline: &[RealRow], duration: Seconds, of: fn(&RealRow) -> Option<f64>) -> Vec<Option<f64>> {
    let ends = timeline.iter().skip(1).map(|row| row.time).chain([Time::ZERO + duration]);
    let spans: Vec<_> = timeline.iter().zip(ends).filter_map(|(row, end)| Some((row.time, end, of(row)?))).collect();
    let column = |index: u64| {
        // Times are in units of 1 / COLUMNS seconds, as in the chart above.
        let (from, to) = (duration.0 * index, duration.0 * (index + 1));
        let (known, sum) = spans.iter().fold((0.0, 0.0), |(known, sum), (start, end, value)| {
            let overlap = to.min(end.0 * COLUMNS).saturating_sub(from.max(start.0 * COLUMNS)) as f64;
            (known + overlap, sum + overlap * value)
        });
        (known > 0.0).then(|| sum / known)
    };
    (0..COLUMNS).map(column).collect()
}
