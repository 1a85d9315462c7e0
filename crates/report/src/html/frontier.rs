//! Where things go on the chart of cost against wait. Places are percentages, so that it fits any width.

use plimsoll_model::{Seconds, Usd};
use serde::Serialize;

use crate::terminal::precisely;

/// In seconds. Every other one is skipped until few enough are left.
const ROUND_WAITS: [u64; 22] = [
    1, 2, 5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800, 3600, 7200, 14_400, 28_800, 86_400, 259_200,
    604_800,
];
const MOST_TICKS: usize = 6;
/// How far the scale of waits reaches past the shortest and the longest, as a factor.
const WAIT_MARGIN: f64 = 1.4;
/// The room that a name is taken to need, as percentages, and the height of its line in pixels.
const NAME_ROOM: (f64, f64) = (45.0, 5.0);
const LINE_HEIGHT: f64 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// A setting on the frontier. Its name is its number in the table.
    Point,
    Best,
    Current,
    Policy,
}

pub(super) struct Spot {
    pub shape: Shape,
    pub name: String,
    pub wait: Seconds,
    pub bill: Usd,
}

#[derive(Serialize)]
pub(super) struct Frontier {
    waits: Vec<(f64, String)>,
    bills: Vec<(f64, String)>,
    limit: Option<(f64, String)>,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Mark {
    shape: Shape,
    name: String,
    x: f64,
    y: f64,
    /// How many pixels its name is below it.
    offset: f64,
}

impl Frontier {
    /// The points come from the shortest wait to the longest.
    pub fn new(spots: Vec<Spot>, limit: Option<Seconds>) -> Self {
        let log = |wait: Seconds| (wait.0.max(1) as f64).ln();
        let (shortest, longest) = bounds(spots.iter().map(|spot| spot.wait).chain(limit).map(log));
        let x = |wait| percent(log(wait), shortest - WAIT_MARGIN.ln(), longest + WAIT_MARGIN.ln());
        let bills = round_bills(bounds(spots.iter().map(|spot| spot.bill.dollars())));
        let (lowest, highest) = bounds(bills.iter().copied());
        let y = |dollars| percent(dollars, highest, lowest);

        let waits =
            Vec::from_iter(ROUND_WAITS.map(Seconds).into_iter().filter(|wait| (0.0..=100.0).contains(&x(*wait))));
        let waits = waits.iter().step_by(waits.len().div_ceil(MOST_TICKS).max(1));
        let mark =
            |Spot { shape, name, wait, bill }| Mark { shape, name, x: x(wait), y: y(bill.dollars()), offset: 0.0 };
        let mut marks = Vec::from_iter(spots.into_iter().map(mark));
        part_names(&mut marks, &[Shape::Current, Shape::Best], -1.0);
        part_names(&mut marks, &[Shape::Policy], 1.0);
        Self {
            waits: waits.map(|wait| (x(*wait), wait.to_string())).collect(),
            bills: bills
                .iter()
                .map(|&bill| (y(bill), precisely(Usd::from_dollars(bill)).trim_end_matches(".00").to_owned()))
                .collect(),
            limit: limit.map(|wait| (x(wait), wait.to_string())),
            marks,
        }
    }
}

fn bounds(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

fn percent(value: f64, start: f64, end: f64) -> f64 {
    ((value - start) / (end - start) * 10_000.0).round() / 100.0
}

/// A few round amounts, from below the lowest to above the highest.
fn round_bills((lowest, highest): (f64, f64)) -> Vec<f64> {
    let least_step = ((highest - lowest) / 5.0).max(highest / 20.0).max(0.001);
    let power = 10_f64.powf(least_step.log10().floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= least_step).unwrap_or(10.0);
    let (first, last) = ((lowest / step - 0.5).floor() as u64, (highest / step + 0.2).ceil() as u64);
    (first..=last).map(|steps| steps as f64 * step).collect()
}

/// Moves the names of `shapes` up, or with a `direction` of 1 down, past any other of them that they would cover.
fn part_names(marks: &mut [Mark], shapes: &[Shape], direction: f64) {
    let mut named = Vec::from_iter(marks.iter_mut().filter(|mark| shapes.contains(&mark.shape)));
    named.sort_by(|a, b| (direction * a.y).total_cmp(&(direction * b.y)));
    let mut taken: Vec<(f64, f64)> = Vec::new();
    for mark in named {
        let (own, near) = (direction * mark.y, taken.iter().filter(|(x, _)| (x - mark.x).abs() < NAME_ROOM.0));
        let clear = near.fold(own, |clear, (_, other)| clear.max(other + NAME_ROOM.1));
        mark.offset = (direction * LINE_HEIGHT * (1.0 + (clear - own) / NAME_ROOM.1)).round();
        taken.push((mark.x, clear));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mark_is_on_the_chart_even_if_all_are_alike_or_free() {
        for figures in [vec![(0, 0.0)], vec![(97, 0.08), (97, 0.08)], vec![(5, 12_000.0), (4_000_000, 0.5)]] {
            let spot = |&(wait, bill): &(u64, f64)| Spot {
                shape: Shape::Policy,
                name: String::new(),
                wait: Seconds(wait),
                bill: Usd::from_dollars(bill),
            };
            let chart = Frontier::new(figures.iter().map(spot).collect(), None);
            assert!(chart.marks.iter().all(|mark| [mark.x, mark.y].iter().all(|it| (0.0..=100.0).contains(it))));
            assert!(chart.bills.len() >= 2 && !chart.waits.is_empty(), "{figures:?}");
        }
    }
}
