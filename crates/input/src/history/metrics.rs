//! The series of `get-metric-data`. A reply names neither metric nor dimensions, so its labels and ids must tell.

use std::collections::BTreeMap;

use plimsoll_model::{Diagnostic, Seconds};
use serde_json::Value;

use super::record::{items, moment, text};
use super::window::date;
use super::{Gap, GapKind, Unix};
use crate::de::scalar;

const MAX_POINTS: usize = 5_000_000;
const MAX_SERIES: usize = 10_000;
const LARGEST_VALUE: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Desired,
    Running,
    Instances,
    Reservation,
}

/// The names of metrics, and the words that an id may begin with.
const MEASURES: [(Measure, &[&str], &str); 4] = [
    (Measure::Desired, &["DesiredTaskCount"], "desired"),
    (Measure::Running, &["RunningTaskCount", "LiveTaskCount"], "running"),
    (Measure::Instances, &["GroupInServiceInstances", "ContainerInstanceCount"], "instances"),
    (Measure::Reservation, &["CapacityProviderReservation"], "reservation"),
];

#[derive(Debug, Default)]
pub struct Metrics {
    /// By what they measure, and the name of the service, group or provider, which may be empty.
    pub series: BTreeMap<(Measure, String), Series>,
    pub gaps: Vec<Gap>,
    points: usize,
}

#[derive(Debug, Default)]
pub struct Series(pub BTreeMap<Unix, f64>);

impl Metrics {
    pub fn add(&mut self, result: &Value) -> Result<(), Diagnostic> {
        let (id, label) = (text(result, "Id"), text(result, "Label"));
        let refuse = |problem: &str, help| Err(Diagnostic::unusable(format!("the metric `{id}` {problem}")).help(help));
        let (times, values) = (items(result, "Timestamps"), items(result, "Values"));
        self.points += times.len();
        if self.points > MAX_POINTS || self.series.len() + self.gaps.len() >= MAX_SERIES {
            let problem = format!("passes the limit of {MAX_POINTS} data points in {MAX_SERIES} series");
            return refuse(&problem, "fetch a shorter time, or with a longer period");
        }
        let Some(key) = identify(id, label).filter(|_| !times.is_empty()) else {
            let problem = if times.is_empty() { "has no data points" } else { "does not say what it measures" };
            let help = "check its dimensions, and give it a label such as `web DesiredTaskCount` (docs/import.md)";
            self.gaps.push(GapKind::LeftOut.gap(format!("the metric `{id}`, labelled `{label}`, {problem}"), help));
            return Ok(());
        };
        let number = |value: &Value| value.as_f64().or_else(|| scalar::number(value.as_str()?));
        let count = |value| number(value).filter(|count| (0.0..=LARGEST_VALUE).contains(count));
        let points: Option<Vec<_>> = times.iter().zip(values).map(|(at, it)| moment(at).zip(count(it))).collect();
        let Some(points) = points.filter(|_| times.len() == values.len()) else {
            return refuse("does not have a count for each time", "give the reply as AWS wrote it");
        };
        let Series(known) = self.series.entry(key).or_default();
        if points.into_iter().any(|(time, value)| known.insert(time, value).is_some_and(|other| other != value)) {
            let help = "label each series with its service, group or provider, as in `web DesiredTaskCount`";
            return refuse("has another value than a series of the same name at the same time", help);
        }
        Ok(())
    }
}

fn identify(id: &str, label: &str) -> Option<(Measure, String)> {
    let is_metric = |word: &str, names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    let words = || label.split_whitespace();
    let labelled = MEASURES.into_iter().find(|(_, names, _)| words().any(|word| is_metric(word, names)));
    // A label such as `GroupDesiredCapacity` or `PendingTaskCount` outweighs any id.
    let is_other = words().any(|word| ["TaskCount", "Capacity", "Instances"].iter().any(|end| word.ends_with(end)));
    let by_id = || MEASURES.into_iter().find(|(.., word)| id.starts_with(word) && !is_other);
    let (measure, names, word) = labelled.or_else(by_id)?;
    // CloudWatch's own labels have the namespace, and then the dimensions in the order of their names.
    let mut subjects = words().filter(|word| !is_metric(word, names) && !word.contains('/') && *word != id);
    let subject = if measure == Measure::Reservation { subjects.next() } else { subjects.next_back() };
    let in_id = id.strip_prefix(word).map(|rest| rest.trim_start_matches('_'));
    let in_id = if measure <= Measure::Running { in_id.filter(|rest| !rest.is_empty()).or(Some(id)) } else { in_id };
    Some((measure, subject.or(in_id).unwrap_or_default().to_owned()))
}

impl Series {
    /// The shortest time between two points.
    pub fn period(&self) -> Unix {
        self.steps().map(|(from, to)| to - from).min().unwrap_or(60)
    }

    /// From its first point to the end of its last.
    pub fn span(&self) -> Option<(Unix, Unix)> {
        Some((*self.0.first_key_value()?.0, self.0.last_key_value()?.0 + self.period()))
    }

    /// Each value from when it holds, and `None` from where points are missing.
    pub fn with_holes(&self) -> impl Iterator<Item = (Unix, Option<f64>)> {
        let period = self.period();
        self.0.iter().flat_map(move |(&time, &value)| {
            let hole = (!self.0.contains_key(&(time + period))).then_some((time + period, None));
            [(time, Some(value))].into_iter().chain(hole)
        })
    }

    pub fn missing_points(&self, name: &str, (start, end): (Unix, Unix), help: &'static str) -> Option<Gap> {
        let (period, (first, last)) = (self.period(), self.span()?);
        let holes = [(start, first)].into_iter().chain(self.steps().map(|(from, to)| (from + period, to)));
        let holes = holes.chain([(last, end)]).map(|(from, to)| (from.max(start), to.min(end)));
        let holes: Vec<_> = holes.filter(|(from, to)| to - from >= period).collect();
        let (from, total) = (date(holes.first()?.0), Seconds(holes.iter().map(|(from, to)| (to - from) as u64).sum()));
        Some(GapKind::MissingPoints.gap(format!("{name} lacks data points for {total} in all, first at {from}"), help))
    }

    fn steps(&self) -> impl Iterator<Item = (Unix, Unix)> {
        self.0.keys().copied().zip(self.0.keys().copied().skip(1))
    }
}
