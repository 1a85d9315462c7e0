//! A metric has a datapoint a minute. Only its changes are kept, so one at rest costs nothing.

use std::ops::{Bound, Range};

use plimsoll_model::scaling::Dimension;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::statistics::Samples;
use crate::Account;
use crate::records::Shelf;

/// Under [`Series::key`].
pub const SERIES: Shelf<Series> = Shelf::named("cloudwatch.metrics");
/// Under the key of their series, then their time.
const CHANGES: Shelf<Change> = Shelf::named("cloudwatch.changes");

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
pub const RETENTION: i64 = 455 * DAY;
/// Later than any clock here can run, and small enough to compute with.
pub const END_OF_TIME: i64 = 999_999_999_960;

/// What tells one metric from another.
#[derive(Clone, Serialize, Deserialize)]
pub struct Series {
    pub namespace: String,
    pub metric_name: String,
    pub dimensions: Vec<Dimension>,
}

#[derive(Serialize, Deserialize)]
struct Change {
    /// The Unix time of the first datapoint with this value.
    from: i64,
    /// `None` where the datapoints stop.
    value: Option<f64>,
}

/// The datapoints of a stretch of time, as runs of one value, oldest first.
pub struct History(Vec<(Range<i64>, f64)>);

/// The Unix time of the newest datapoint that any metric can have.
pub fn present(account: &Account) -> i64 {
    let now = account.cloud.now().0;
    stamp(account, now - now % 60)
}

/// The cloud's minutes begin at its start, which need not be on a whole minute of the day.
fn stamp(account: &Account, tick: u64) -> i64 {
    account.date(plimsoll_model::Time(tick)).div_euclid(MINUTE) * MINUTE
}

impl Series {
    pub fn new(namespace: &str, metric_name: &str, dimensions: &[(&str, &str)]) -> Self {
        let dimension = |&(name, value): &(&str, &str)| Dimension { name: name.into(), value: value.into() };
        let dimensions = dimensions.iter().map(dimension).collect();
        Self { namespace: namespace.into(), metric_name: metric_name.into(), dimensions }
    }

    /// From the `Namespace`, `MetricName` and `Dimensions` of a request, or of a part of one.
    pub fn named_in(value: &Value) -> Self {
        let dimensions = value["Dimensions"].as_array().into_iter().flatten();
        let dimensions = Vec::from_iter(dimensions.filter_map(|it| it["Name"].as_str().zip(it["Value"].as_str())));
        let [namespace, name] = ["Namespace", "MetricName"].map(|member| value[member].as_str().unwrap_or_default());
        Self::new(namespace, name, &dimensions)
    }

    /// The same in whichever order the dimensions are given.
    pub fn key(&self) -> String {
        let mut dimensions = Vec::from_iter(self.dimensions.iter().map(|it| (&it.name, &it.value)));
        dimensions.sort();
        json!([self.namespace, self.metric_name, dimensions]).to_string()
    }

    /// Sets the value from the next datapoint on, or from this one if the minute begins now.
    pub fn publish(&self, account: &mut Account, value: Option<f64>) {
        let (key, from) = (self.key(), stamp(account, account.cloud.now().0.next_multiple_of(60)));
        let last = changes(account, &key, 0..END_OF_TIME).next_back();
        if last.as_ref().and_then(|last| last.value) == value {
            return;
        }
        if last.is_none() {
            account.records.put(&SERIES, &key, self);
        }
        account.records.put(&CHANGES, &change_key(&key, from), &Change { from, value });
        // The newest of the expired changes still gives the oldest datapoints their value.
        for expired in Vec::from_iter(changes(account, &key, 0..from - RETENTION).rev().skip(1)) {
            account.records.remove(&CHANGES, &change_key(&key, expired.from));
        }
    }

    /// The Unix time of its newest datapoint.
    pub fn last_seen(&self, account: &Account) -> Option<i64> {
        let mut end = present(account) + MINUTE;
        changes(account, &self.key(), 0..end).rev().find_map(|change| {
            let last = std::mem::replace(&mut end, change.from) - MINUTE;
            change.value.map(|_| last)
        })
    }

    pub fn history(&self, account: &Account, times: Range<i64>) -> History {
        let (key, mut end, mut runs) = (self.key(), times.end.min(present(account) + MINUTE), Vec::new());
        for Change { from, value } in changes(account, &key, 0..end).rev() {
            if end <= times.start {
                break;
            }
            runs.extend(value.map(|value| (from.max(times.start)..end, value)));
            end = from;
        }
        runs.reverse();
        History(runs)
    }
}

impl History {
    /// The times outside of which it has no datapoints.
    pub fn extent(&self) -> Option<Range<i64>> {
        Some(self.0.first()?.0.start..self.0.last()?.0.end)
    }

    pub fn within(&self, times: Range<i64>) -> Option<Samples> {
        let minutes_before = |time: i64| (time + MINUTE - 1).div_euclid(MINUTE);
        let first = self.0.partition_point(|(run, _)| run.end <= times.start);
        let runs = self.0[first..].iter().take_while(|(run, _)| run.start < times.end);
        Samples::new(runs.map(|(run, value)| {
            (*value, minutes_before(run.end.min(times.end)) - minutes_before(run.start.max(times.start)))
        }))
    }
}

fn change_key(series: &str, time: i64) -> String {
    format!("{series}{:012}", time.clamp(0, END_OF_TIME))
}

fn changes<'a>(
    account: &'a Account,
    series: &str,
    times: Range<i64>,
) -> impl DoubleEndedIterator<Item = Change> + use<'a> {
    let (from, to) = (change_key(series, times.start), change_key(series, times.end));
    account.records.between(&CHANGES, Bound::Included(&from), Bound::Excluded(&to)).map(|(_, change)| change)
}
