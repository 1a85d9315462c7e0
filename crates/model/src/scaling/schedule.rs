//! Scheduled actions, and when they fall due.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{Cron, Dialect, required, within};
use crate::{GroupName, Seconds, Unmodelled, Violation};

/// The request of `PutScheduledUpdateGroupAction`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduledAction {
    pub auto_scaling_group_name: GroupName,
    pub scheduled_action_name: String,
    pub start_time: Option<String>,
    pub end_time: Option<String>,
    /// Five-field cron.
    pub recurrence: Option<String>,
    pub time_zone: Option<String>,
    pub min_size: Option<u32>,
    pub max_size: Option<u32>,
    pub desired_capacity: Option<u32>,
    pub unmodelled: Unmodelled,
}

/// The request of Application Auto Scaling's `PutScheduledAction`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServiceScheduledAction {
    pub scheduled_action_name: String,
    /// `service/<cluster>/<service>`.
    pub resource_id: String,
    /// `at(…)`, `rate(…)` or six-field `cron(…)`.
    pub schedule: String,
    pub timezone: Option<String>,
    pub start_time: Option<String>,
    pub end_time: Option<String>,
    pub scalable_target_action: CapacityBounds,
    pub unmodelled: Unmodelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CapacityBounds {
    pub min_capacity: Option<u32>,
    pub max_capacity: Option<u32>,
}

/// The moments at which an action runs, in Unix time.
#[derive(Clone, Debug)]
pub struct Timetable {
    start: Option<i64>,
    end: Option<i64>,
    repeat: Repeat,
}

#[derive(Clone, Debug)]
enum Repeat {
    Never,
    Every(Seconds),
    Cron(Box<Cron>, TimeZone),
}

impl Timetable {
    /// The first run at or after `from`, of an action that was made at `created`.
    pub fn next(&self, created: i64, from: i64) -> Option<i64> {
        let next = match (&self.repeat, self.start) {
            (_, Some(start)) if start >= from => start,
            (Repeat::Never, _) => return None,
            (Repeat::Every(period), start) => {
                let first = start.unwrap_or(created);
                let late = u64::try_from(from - first).unwrap_or(0);
                first.checked_add_unsigned(late.checked_next_multiple_of(period.0)?)?
            }
            (Repeat::Cron(cron, zone), _) => cron.next(Timestamp::from_second(from).ok()?, zone)?.as_second(),
        };
        self.end.is_none_or(|end| next <= end).then_some(next)
    }

    fn between(start: &Option<String>, end: &Option<String>, repeat: Repeat) -> Result<Self, Violation> {
        let read =
            |path, text: &Option<String>| text.as_deref().map(|text| moment(path, text, &TimeZone::UTC)).transpose();
        let (start, end) = (read("start_time", start)?, read("end_time", end)?);
        if start.zip(end).is_some_and(|(start, end)| end < start) {
            return Err(Violation::new("end_time", "the action ends before it starts", "use a later end time"));
        }
        Ok(Self { start, end, repeat })
    }
}

impl ScheduledAction {
    pub fn timetable(&self) -> Result<Timetable, Violation> {
        let zone = time_zone("time_zone", &self.time_zone)?;
        let repeat = match &self.recurrence {
            Some(text) => Repeat::Cron(cron("recurrence", text, Dialect::Unix)?, zone),
            None => Repeat::Never,
        };
        Timetable::between(&self.start_time, &self.end_time, repeat)
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Vec::from_iter(self.timetable().err());
        found.extend(Violation::outside("scheduled_action_name", self.scheduled_action_name.len(), 1..=255));
        if self.recurrence.is_none() {
            found.extend(required("start_time", &self.start_time, "an action without a recurrence"));
        }
        let sizes: Vec<_> = [self.min_size, self.desired_capacity, self.max_size].into_iter().flatten().collect();
        if sizes.is_empty() {
            let help = "set the minimum size, the maximum size or the desired capacity";
            found.push(Violation::new("", "the scheduled action changes nothing", help));
        } else if !sizes.is_sorted() {
            let help = "keep the minimum size, the desired capacity and the maximum size in that order";
            found.push(Violation::new("", "the scheduled action's sizes contradict each other", help));
        }
        found
    }
}

impl ServiceScheduledAction {
    pub fn timetable(&self) -> Result<Timetable, Violation> {
        let zone = time_zone("timezone", &self.timezone)?;
        let between = |repeat| Timetable::between(&self.start_time, &self.end_time, repeat);
        let unreadable = || {
            let help = "write it as at(2026-01-05T08:00:00), rate(6 hours) or cron(0 8 ? * MON-FRI *)";
            Violation::new("schedule", format!("`{}` is not a schedule", self.schedule), help)
        };
        match self.schedule.trim().strip_suffix(')').and_then(|call| call.split_once('(')) {
            Some(("at", text)) => {
                Ok(Timetable { start: Some(moment("schedule", text, &zone)?), ..between(Repeat::Never)? })
            }
            Some(("rate", text)) => between(Repeat::Every(rate(text).ok_or_else(unreadable)?)),
            Some(("cron", text)) => between(Repeat::Cron(cron("schedule", text, Dialect::Aws)?, zone)),
            _ => Err(unreadable()),
        }
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Vec::from_iter(self.timetable().err());
        found.extend(Violation::outside("scheduled_action_name", self.scheduled_action_name.len(), 1..=256));
        found.extend(within("scalable_target_action", self.scalable_target_action.validate()));
        if self.scalable_target_action == CapacityBounds::default() {
            let help = "set the minimum capacity, the maximum capacity or both";
            found.push(Violation::new("scalable_target_action", "the scheduled action changes nothing", help));
        }
        found
    }
}

impl CapacityBounds {
    pub fn validate(&self) -> Vec<Violation> {
        let crossed = self.min_capacity.zip(self.max_capacity).filter(|(min, max)| min > max);
        Vec::from_iter(crossed.map(|(min, _)| {
            let message = "Maximum capacity cannot be less than minimum capacity";
            Violation::new("max_capacity", message, format!("use {min} or more, or lower the minimum"))
        }))
    }
}

/// An action's start or end.
pub fn unix_time(text: &str) -> Option<i64> {
    moment("", text, &TimeZone::UTC).ok()
}

/// A date and time, which is in `zone` unless it has an offset of its own.
fn moment(path: &str, text: &str, zone: &TimeZone) -> Result<i64, Violation> {
    let in_zone = |_| text.parse::<DateTime>().and_then(|civil| zone.to_timestamp(civil));
    text.parse::<Timestamp>().or_else(in_zone).map(|moment| moment.as_second()).map_err(|_| {
        Violation::new(path, format!("`{text}` is not a date and time"), "write it as 2026-01-05T08:00:00")
    })
}

fn time_zone(path: &str, name: &Option<String>) -> Result<TimeZone, Violation> {
    let Some(name) = name else { return Ok(TimeZone::UTC) };
    TimeZone::get(name).map_err(|_| {
        Violation::new(path, format!("`{name}` is not a time zone"), "use an IANA name, such as Europe/London")
    })
}

fn cron(path: &str, text: &str, dialect: Dialect) -> Result<Box<Cron>, Violation> {
    let help = match dialect {
        Dialect::Unix => "write minute, hour, day of month, month and day of week, as in `30 6 * * MON-FRI`",
        Dialect::Aws => "write minute, hour, day of month, month, day of week and year, as in `30 6 ? * MON-FRI *`",
    };
    let refuse = |cause| Violation::new(path, format!("`{text}` is not a cron expression: {cause}"), help);
    Cron::parse(text, dialect).map(Box::new).map_err(refuse)
}

fn rate(text: &str) -> Option<Seconds> {
    let (count, unit) = text.trim().split_once(' ')?;
    let unit = match unit.trim() {
        "minute" | "minutes" => Seconds::MINUTE,
        "hour" | "hours" => Seconds::HOUR,
        "day" | "days" => Seconds::DAY,
        _ => return None,
    };
    count.parse().ok().filter(|count| *count > 0).map(|count| unit * count)
}
