//! Cron expressions, in the two dialects that AWS's scheduled actions use.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const YEARS: RangeInclusive<i16> = 1970..=2199;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Five fields, for groups. Sunday is 0 or 7.
    Unix,
    /// Six fields, for services, with `?`, `L`, `W` and `#`. Sunday is 1.
    Aws,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cron {
    minutes: BTreeSet<i16>,
    hours: BTreeSet<i16>,
    months: BTreeSet<i16>,
    years: BTreeSet<i16>,
    /// A day needs to match only one of these; with none, every day does.
    days: Vec<Days>,
}

/// Weekdays count from 0 for Sunday.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Days {
    OfMonth(BTreeSet<i16>),
    LastOfMonth,
    /// The Monday to Friday nearest to this day of the month, or else to its last day.
    NearestWorkday(Option<i16>),
    OfWeek(BTreeSet<i16>),
    Nth {
        weekday: i16,
        nth: i16,
    },
    Last {
        weekday: i16,
    },
}

impl Cron {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let text = text.to_ascii_uppercase();
        let fields: Vec<_> = text.split_whitespace().collect();
        let (minute, hour, day, month, weekday, year) = match (dialect, fields.as_slice()) {
            (Dialect::Unix, &[minute, hour, day, month, weekday]) => (minute, hour, day, month, weekday, "*"),
            (Dialect::Aws, &[minute, hour, day, month, weekday, year]) => (minute, hour, day, month, weekday, year),
            _ => return Err(format!("it has {} fields", fields.len())),
        };
        let restricts = |field: &&str| !matches!(*field, "*" | "?");
        let of_month = Some(day).filter(restricts).map(|field| Days::of_month(field, dialect));
        let of_week = Some(weekday).filter(restricts).map(|field| Days::of_week(field, dialect));
        let days: Vec<_> = of_month.into_iter().chain(of_week).collect::<Result<_, _>>()?;
        if dialect == Dialect::Aws && days.len() == 2 {
            return Err("one of the day of month and the day of week must be `?`".to_owned());
        }
        Ok(Self {
            minutes: values(minute, 0..=59, &[])?,
            hours: values(hour, 0..=23, &[])?,
            months: values(month, 1..=12, &MONTHS)?,
            years: values(year, YEARS, &[])?,
            days,
        })
    }

    /// The first match at or after `from`. A time that the clocks skip runs as much later; one that they repeat, once.
    pub fn next(&self, from: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let last_year = *self.years.last()?;
        std::iter::successors(Some(zone.to_datetime(from).date()), |date| date.tomorrow().ok())
            .take_while(|date| date.year() <= last_year)
            .filter(|date| self.runs_on(*date))
            .find_map(|date| {
                let times = self.hours.iter().flat_map(|hour| self.minutes.iter().map(move |minute| (*hour, *minute)));
                times
                    .filter_map(|(hour, minute)| zone.to_timestamp(date.at(hour as i8, minute as i8, 0, 0)).ok())
                    .find(|moment| *moment >= from)
            })
    }

    fn runs_on(&self, date: Date) -> bool {
        self.years.contains(&date.year())
            && self.months.contains(&date.month().into())
            && (self.days.is_empty() || self.days.iter().any(|days| days.contain(date)))
    }
}

impl Days {
    fn of_month(field: &str, dialect: Dialect) -> Result<Self, String> {
        Ok(match (dialect, field, field.strip_suffix('W')) {
            (Dialect::Aws, "L", _) => Self::LastOfMonth,
            (Dialect::Aws, "LW", _) => Self::NearestWorkday(None),
            (Dialect::Aws, _, Some(day)) => Self::NearestWorkday(Some(value(day, &(1..=31), &[])?)),
            _ => Self::OfMonth(values(field, 1..=31, &[])?),
        })
    }

    fn of_week(field: &str, dialect: Dialect) -> Result<Self, String> {
        let weekday = |text| value(text, &(1..=7), &WEEKDAYS).map(|day| day - 1);
        Ok(match (dialect, field.split_once('#'), field.strip_suffix('L')) {
            (Dialect::Unix, ..) => Self::OfWeek(values(field, 0..=7, &WEEKDAYS)?.iter().map(|day| day % 7).collect()),
            (_, Some((day, nth)), _) => Self::Nth { weekday: weekday(day)?, nth: value(nth, &(1..=5), &[])? },
            (_, _, Some("")) => Self::OfWeek([6].into()),
            (_, _, Some(day)) => Self::Last { weekday: weekday(day)? },
            _ => Self::OfWeek(values(field, 1..=7, &WEEKDAYS)?.iter().map(|day| day - 1).collect()),
        })
    }

    fn contain(&self, date: Date) -> bool {
        let (day, last) = (i16::from(date.day()), i16::from(date.days_in_month()));
        let today = i16::from(date.weekday().to_sunday_zero_offset());
        match self {
            Self::OfMonth(days) => days.contains(&day),
            Self::LastOfMonth => day == last,
            Self::NearestWorkday(wanted) => {
                let wanted = wanted.unwrap_or(last);
                let workdays = (1..=last).filter(|other| (1..=5).contains(&(today + other - day).rem_euclid(7)));
                wanted <= last && workdays.min_by_key(|other| other.abs_diff(wanted)) == Some(day)
            }
            Self::OfWeek(weekdays) => weekdays.contains(&today),
            Self::Nth { weekday, nth } => today == *weekday && (day + 6) / 7 == *nth,
            Self::Last { weekday } => today == *weekday && day + 7 > last,
        }
    }
}

/// Reads a list of values, ranges and steps. A range may wrap around, as in `FRI-MON`.
fn values(field: &str, bounds: RangeInclusive<i16>, names: &[&str]) -> Result<BTreeSet<i16>, String> {
    let (least, most) = (*bounds.start(), *bounds.end());
    let mut found = BTreeSet::new();
    for item in field.split(',') {
        let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => (value(first, &bounds, names)?, value(last, &bounds, names)?),
            None if range == "*" => (least, most),
            None => value(range, &bounds, names).map(|first| (first, if step.is_some() { most } else { first }))?,
        };
        let step = step.map_or(Ok(1), |step| value(step, &(1..=most + 1), &[]))?.unsigned_abs().into();
        if first <= last {
            found.extend((first..=last).step_by(step));
        } else {
            found.extend((first..=most).chain(least..=last).step_by(step));
        }
    }
    Ok(found)
}

/// `names` stand for the values from the start of `bounds` on.
fn value(text: &str, bounds: &RangeInclusive<i16>, names: &[&str]) -> Result<i16, String> {
    let named = bounds.clone().zip(names).find(|(_, name)| **name == text).map(|(value, _)| value);
    (named.or_else(|| text.parse().ok()).filter(|value| bounds.contains(value)))
        .ok_or_else(|| format!("`{text}` is not from {} to {}", bounds.start(), bounds.end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(text: &str, from: &str, zone: &str) -> Option<String> {
        let dialect = if text.split(' ').count() == 5 { Dialect::Unix } else { Dialect::Aws };
        let next = Cron::parse(text, dialect).unwrap().next(from.parse().unwrap(), &TimeZone::get(zone).unwrap());
        next.map(|moment| moment.to_string())
    }

    #[test]
    fn expressions_match_the_days_of_a_calendar() {
        // 5 January 2026 is a Monday, and the 31st a Saturday.
        for (text, expected) in [
            ("0 0 * * *", "2026-01-05T00:00"),
            ("0 8 * * 2", "2026-01-06T08:00"),
            ("0 8 ? * 2 *", "2026-01-05T08:00"),
            ("0 8 * * 7", "2026-01-11T08:00"),
            ("0 8 * * sat-sun", "2026-01-10T08:00"),
            ("0 8 20 * THU", "2026-01-08T08:00"),
            ("10/20 3,9 * FEB *", "2026-02-01T03:10"),
            ("0 0 29 2 *", "2028-02-29T00:00"),
            ("0 8 L * ? *", "2026-01-31T08:00"),
            ("0 8 LW * ? *", "2026-01-30T08:00"),
            ("0 8 11W * ? *", "2026-01-12T08:00"),
            ("0 8 1W AUG ? *", "2026-08-03T08:00"),
            ("0 8 ? * 6#3 *", "2026-01-16T08:00"),
            ("0 8 ? * 2L *", "2026-01-26T08:00"),
            ("0 8 1 1 ? 2027", "2027-01-01T08:00"),
        ] {
            assert_eq!(next(text, "2026-01-05T00:00Z", "UTC"), Some(format!("{expected}:00Z")), "{text}");
        }
    }

    #[test]
    fn a_day_that_never_comes_has_no_next_run() {
        assert_eq!(next("0 0 30 2 *", "2026-01-05T00:00Z", "UTC"), None);
        assert_eq!(next("0 0 * * ? 2020", "2026-01-05T00:00Z", "UTC"), None);
    }

    #[test]
    fn local_times_follow_daylight_saving() {
        // New York's clocks go forward on 8 March 2026 and back on 1 November.
        let zone = "America/New_York";
        assert_eq!(next("0 9 * * *", "2026-03-07T00:00Z", zone).unwrap(), "2026-03-07T14:00:00Z");
        assert_eq!(next("0 9 * * *", "2026-03-08T00:00Z", zone).unwrap(), "2026-03-08T13:00:00Z");
        assert_eq!(next("30 1 * * *", "2026-11-01T05:31Z", zone).unwrap(), "2026-11-02T06:30:00Z");
    }

    #[test]
    fn malformed_expressions_are_refused() {
        for text in ["", "* * * *", "60 * * * *", "*/0 * * * *", "* * L * *", "* * * * 8", "1,,2 * * * *", "é * * * *"]
        {
            assert!(Cron::parse(text, Dialect::Unix).is_err(), "{text}");
        }
        for text in ["0 8 * * *", "0 8 1 * MON *", "0 8 ? * 0 *", "0 8 ? * 2#6 *"] {
            assert!(Cron::parse(text, Dialect::Aws).is_err(), "{text}");
        }
    }
}
