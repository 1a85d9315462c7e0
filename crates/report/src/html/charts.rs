//! The charts of a run above its lanes.

use plimsoll_model::scenario::RealMetric;
use plimsoll_model::{ProviderName, Seconds, Time};
use plimsoll_sim::{AgainstReal, Policy, Run};
use serde::Serialize;

use super::data::{Figure, points};
use super::element::Look;
use super::record::{Curve, Recording};
use crate::terminal::scales_by_metric;

/// A waiting crowd takes the metric into the thousands, which would flatten its course around the target.
const METRIC_CEILING: u32 = 300;
const UNITS: [&str; 3] = ["vCPUs", "GiB", "GPUs"];

#[derive(Default, Serialize)]
pub(super) struct Chart {
    title: String,
    unit: &'static str,
    remark: &'static str,
    /// Set if it is shown only while that resource is chosen.
    resource: Option<usize>,
    ceiling: Option<u32>,
    /// Its second series stands on its first.
    stacked: bool,
    /// In the order of drawing.
    series: Vec<Series>,
    points: Vec<Figure>,
    pub grain: Seconds,
}

#[derive(Serialize)]
struct Series {
    label: &'static str,
    level: usize,
    look: Look,
}

pub(super) fn all(run: &Run, recording: &Recording) -> Vec<Chart> {
    let resources = recording.resources.iter().enumerate().map(|(resource, curve)| {
        let series = [("paid for", 2, Look::Room), ("reserved", 1, Look::Solid), ("demand", 0, Look::Line)];
        Chart {
            unit: UNITS[resource],
            resource: Some(resource),
            ..Chart::new("Demand against capacity", curve, series)
        }
    });
    let metrics = recording.metrics.iter().map(|(provider, curve)| metric(provider, curve, run.policy));
    let series = [("in ECS's queue", 0, Look::Solid), ("refused, to be tried again", 1, Look::Hatched)];
    let waiting = Chart { stacked: true, ..Chart::new("Tasks waiting for room", &recording.waiting, series) };
    let real = run.real.iter().map(|series| against_real(series, run, recording.limits.curve_points));
    resources.chain(metrics).chain([waiting]).chain(real).collect()
}

fn metric(provider: &ProviderName, curve: &Curve<2>, policy: Policy) -> Chart {
    let series = [("metric", 0, Look::Line), ("target", 1, Look::Dashed)];
    Chart {
        unit: "needed ÷ in service × 100",
        remark: if scales_by_metric(policy) {
            ""
        } else {
            "ECS still publishes it, but under this policy the controller decides."
        },
        ceiling: Some(METRIC_CEILING),
        ..Chart::new(&format!("CapacityProviderReservation of {provider}"), curve, series)
    }
}

fn against_real(series: &AgainstReal, run: &Run, most_points: usize) -> Chart {
    let mut curve = Curve::default();
    for row in &series.timeline {
        let levels = [row.simulated.map(f64::from), row.real];
        curve.set_within(most_points, row.time, levels.map(|level| level.unwrap_or(f64::NAN)));
    }
    curve.close(Time::ZERO + run.duration);
    let unit = match series.metric {
        RealMetric::Instances => "instances",
        RealMetric::Reservation => "CapacityProviderReservation",
    };
    let title = format!("Real against simulated: {unit} of {}", series.subject);
    Chart::new(&title, &curve, [("simulated", 0, Look::Line), ("real", 1, Look::Dashed)])
}

impl Chart {
    fn new<const N: usize>(title: &str, curve: &Curve<N>, series: [(&'static str, usize, Look); N]) -> Self {
        Self {
            title: title.to_owned(),
            series: series.map(|(label, level, look)| Series { label, level, look }).into(),
            points: points(curve, |mean| if mean < 100.0 { (mean * 100.0).round() / 100.0 } else { mean.round() }),
            grain: curve.grain(),
            ..Self::default()
        }
    }
}
