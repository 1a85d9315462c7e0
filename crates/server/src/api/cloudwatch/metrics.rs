//! Reading metrics.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{Bound, Range};
use std::str::FromStr;

use serde_json::{Value, json};

use super::history::{DAY, END_OF_TIME, HOUR, MINUTE, RETENTION, SERIES, Series};
use super::statistics::{Samples, Stat};
use super::{SERVICE, sources};
use crate::Account;
use crate::api::fit::fit;
use crate::api::paging::Paging;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[("GetMetricData", get_data), ("GetMetricStatistics", get_statistics), ("ListMetrics", list)],
    observe: None,
};

const MOST_QUERIES: usize = 500;
const MOST_STATISTICS: i64 = 1440;
const MOST_DATAPOINTS: usize = 100_800;
const DATA_PAGING: Paging = Paging {
    token: "NextToken",
    limit: "MaxDatapoints",
    sizes: 1..=MOST_DATAPOINTS,
    default_size: MOST_DATAPOINTS,
    bad_token: "InvalidNextToken",
};

/// One metric over a stretch of time, cut into periods from its start.
struct Query {
    series: Series,
    times: Range<i64>,
    period: i64,
    has_unit: bool,
}

impl Query {
    /// `metric` names the series, and `settings` has the `Period` and the `Unit`.
    fn new(account: &Account, request: &Request, metric: &Value, settings: &Value) -> Result<Self, Refusal> {
        let period = settings["Period"].as_i64().filter(|period| (1..=i32::MAX.into()).contains(period));
        let period = period.filter(|period| period % MINUTE == 0 || [1, 5, 10, 20, 30].contains(period));
        let period =
            period.ok_or_else(|| invalid("The parameter Period must be 1, 5, 10, 20, 30 or a multiple of 60."))?;
        let [start, end] = ["StartTime", "EndTime"].map(|member| request.0[member].as_f64().unwrap_or_default());
        if start >= end {
            return Err(invalid("The parameter StartTime must be less than parameter EndTime."));
        }
        let [start, end] = [start, end.ceil()].map(|time| (time as i64).clamp(0, END_OF_TIME));
        let grain = match account.today() - start {
            age if age > 63 * DAY => HOUR,
            age if age > 15 * DAY => 5 * MINUTE,
            _ => period.min(MINUTE),
        };
        let series = Series::named_in(metric);
        let has_unit = settings["Unit"].as_str().is_none_or(|unit| unit.is_empty() || unit == sources::unit(&series));
        Ok(Self { series, times: start - start % grain..end, period, has_unit })
    }

    /// The start of each period that has datapoints, with them, oldest first.
    fn periods(&self, account: &Account) -> impl DoubleEndedIterator<Item = (i64, Samples)> + use<> {
        let (Range { start, end }, period) = (self.times.clone(), self.period);
        // AWS keeps older datapoints only in coarser periods.
        let kept = match period {
            _ if period % HOUR == 0 => RETENTION,
            _ if period % (5 * MINUTE) == 0 => 63 * DAY,
            _ if period % MINUTE == 0 => 15 * DAY,
            _ => 3 * HOUR,
        };
        let expired =
            u64::try_from(account.today() - kept - start).unwrap_or(0).next_multiple_of(period.unsigned_abs());
        let history = self.series.history(account, start.saturating_add_unsigned(expired)..end);
        let extent = history.extent().filter(|_| self.has_unit);
        let numbers = extent.map_or(0..0, |it| (it.start - start) / period..(it.end - start) / period + 1);
        let starts = numbers.map(move |number| start + number * period);
        starts.filter_map(move |from| Some((from, history.within(from..from + period)?)))
    }
}

fn invalid(message: &str) -> Refusal {
    Refusal::Invalid(message.to_owned())
}

fn get_statistics(account: &mut Account, request: &Request) -> Reply {
    let query = Query::new(account, request, &request.0, &request.0)?;
    let named =
        |member| request.texts(member).map(|name| Ok((name, Stat::named(name)?))).collect::<Result<Vec<_>, Refusal>>();
    let (plain, extended) = (named("Statistics")?, named("ExtendedStatistics")?);
    let combination = |message: String| Err(Refusal::new("InvalidParameterCombination", message));
    if plain.is_empty() == extended.is_empty() {
        return combination("Must specify either Statistics or ExtendedStatistics, but not both.".to_owned());
    }
    if plain.len() > 5 || extended.len() > 10 {
        return Err(invalid("A request can have 5 Statistics or 10 ExtendedStatistics at most."));
    }
    let count = (query.times.end - query.times.start) / query.period;
    if count > MOST_STATISTICS {
        return combination(format!(
            "You have requested up to {count} datapoints, which exceeds the limit of {MOST_STATISTICS}. \
             Increase the Period, or shorten the time range."
        ));
    }
    let datapoints = query.periods(account).map(|(time, samples)| {
        let values =
            |stats: &[(&str, Stat)]| Value::from_iter(stats.iter().map(|&(name, stat)| (name, samples.get(stat))));
        let mut datapoint =
            if plain.is_empty() { json!({"ExtendedStatistics": values(&extended)}) } else { values(&plain) };
        datapoint["Timestamp"] = time.into();
        datapoint["Unit"] = sources::unit(&query.series).into();
        datapoint
    });
    Ok(json!({"Label": request.name("MetricName"), "Datapoints": Value::from_iter(datapoints)}))
}

/// The position of a datapoint among the results: its query's number, and its time.
#[derive(Clone, Copy)]
struct Cursor(usize, i64);

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

impl FromStr for Cursor {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (query, time) = text.split_once(':').unwrap_or_default();
        Ok(Self(query.parse()?, time.parse()?))
    }
}

fn get_data(account: &mut Account, request: &Request) -> Reply {
    let (queries, account) = (data_queries(account, request)?, &*account);
    let is_ascending = request.text("ScanBy") == Some("TimestampAscending");
    let size = request.number("MaxDatapoints").map(|size| size.min(MOST_DATAPOINTS as i64));
    let mut first = 0;
    let paged = Request(json!({"NextToken": request.text("NextToken"), "MaxDatapoints": size}));
    let page = DATA_PAGING.page(&paged, |after: Option<Cursor>| {
        first = after.map_or(0, |Cursor(number, _)| number);
        queries.iter().enumerate().skip(first).flat_map(move |(number, (_, query, stat))| {
            let mut periods = query.periods(account);
            let is_new = move |time: i64| {
                after
                    .is_none_or(|Cursor(of, last)| of != number || if is_ascending { time > last } else { time < last })
            };
            std::iter::from_fn(move || if is_ascending { periods.next() } else { periods.next_back() })
                .filter(move |(time, _)| is_new(*time))
                .map(move |(time, samples)| (Cursor(number, time), (number, time, samples.get(*stat))))
        })
    })?;
    let unfinished = page.next_token.as_ref().and(page.items.last()).map_or(usize::MAX, |(number, ..)| *number);
    let results = queries.iter().enumerate().skip(first).map(|(number, (asked, query, _))| {
        let rest = &page.items[page.items.partition_point(|item| item.0 < number)..];
        let (times, values): (Vec<_>, Vec<_>) =
            rest.iter().take_while(|it| it.0 == number).map(|it| (it.1, it.2)).unzip();
        json!({
            "Id": asked["Id"],
            "Label": asked["Label"].as_str().unwrap_or(&query.series.metric_name),
            "Timestamps": times,
            "Values": values,
            "StatusCode": if number < unfinished { "Complete" } else { "PartialData" },
        })
    });
    Ok(json!({"MetricDataResults": Value::from_iter(results), "NextToken": page.next_token, "Messages": []}))
}

/// Those that return data, each as it was asked and as it is read.
fn data_queries<'a>(account: &Account, request: &'a Request) -> Result<Vec<(&'a Value, Query, Stat)>, Refusal> {
    let refuse = |message: String| Err(Refusal::new("ValidationError", message));
    let (all, mut ids, mut queries) = (request.items("MetricDataQueries"), BTreeSet::new(), Vec::new());
    if !(1..=MOST_QUERIES).contains(&all.len()) {
        return refuse(format!("MetricDataQueries must have from 1 to {MOST_QUERIES} members."));
    }
    for asked in all {
        let (id, settings) = (asked["Id"].as_str().unwrap_or_default(), &asked["MetricStat"]);
        let is_word = id.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !(is_word && id.starts_with(|first: char| first.is_ascii_lowercase()) && ids.insert(id)) {
            return refuse(format!("The Id '{id}' must be unique, and match ^[a-z][a-zA-Z0-9_]*$."));
        }
        if settings.is_null() || asked["Expression"].is_string() {
            return refuse(format!(
                "plimsoll does not evaluate metric math. Give '{id}' a MetricStat and no Expression."
            ));
        }
        let query = Query::new(account, request, &settings["Metric"], settings)?;
        let stat = Stat::named(settings["Stat"].as_str().unwrap_or_default())?;
        queries.extend((asked["ReturnData"] != false).then_some((asked, query, stat)));
    }
    Ok(queries)
}

fn list(account: &mut Account, request: &Request) -> Reply {
    let since = account.today() - if request.text("RecentlyActive").is_some() { 3 * HOUR } else { 14 * DAY };
    let is_wanted = |series: &Series| {
        let has = |filter: &Value| {
            let mut named = series.dimensions.iter().filter(|it| filter["Name"] == it.name);
            named.any(|it| filter["Value"].as_str().is_none_or(|value| value == it.value))
        };
        request.text("Namespace").is_none_or(|namespace| namespace == series.namespace)
            && request.text("MetricName").is_none_or(|name| name == series.metric_name)
            && request.items("Dimensions").iter().all(has)
            && series.last_seen(account).is_some_and(|time| time >= since)
    };
    let page =
        Paging { sizes: 500..=500, default_size: 500, ..DATA_PAGING }.page(request, |after: Option<String>| {
            let all = account.records.between(&SERIES, Bound::Excluded(&after.unwrap_or_default()), Bound::Unbounded);
            all.filter(|(_, series)| is_wanted(series))
                .map(|(key, series)| (key.to_owned(), fit(SERVICE, "Metric", &series)))
        })?;
    Ok(json!({"Metrics": page.items, "NextToken": page.next_token}))
}
