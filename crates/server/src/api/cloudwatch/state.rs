//! The state that an alarm is in.

use plimsoll_cloud::policies::{AlarmState, Condition};
use plimsoll_model::Time;
use plimsoll_model::scaling::{Alarm, MissingData, PolicyRef};
use serde_json::Value;

use super::history::{MINUTE, Series, present};
use super::statistics::Stat;
use crate::Account;

/// `request` is the alarm as the API has it. One that a load drives is in the state by which its policies act.
pub fn of(account: &Account, alarm: &Alarm, request: &Value, created: Time) -> AlarmState {
    let scalers = alarm.actions().filter_map(|arn| account.cloud.scaler(&PolicyRef::from_arn(arn)?.target));
    let driven = scalers.filter_map(|scaler| scaler.watches.get(&alarm.alarm_name)).find(|watch| watch.has_samples());
    let is_evaluated = created.0 / 60 < account.cloud.now().0 / 60;
    let published = || is_evaluated.then(|| from_history(account, &Condition::of(alarm)?, request)).flatten();
    driven.map(|watch| watch.state).or_else(published).unwrap_or(AlarmState::InsufficientData)
}

/// `None` for a formula or a statistic that is not worked out here.
fn from_history(account: &Account, condition: &Condition, request: &Value) -> Option<AlarmState> {
    let (metric, stat) = match request["Metrics"].as_array() {
        Some(queries) => {
            let result = &queries.iter().find(|query| query["ReturnData"] != false)?["MetricStat"];
            (&result["Metric"], result["Stat"].as_str()?)
        }
        None => (request, request["Statistic"].as_str().or(request["ExtendedStatistic"].as_str())?),
    };
    let (series, stat, period) =
        (Series::named_in(metric), Stat::named(stat).ok()?, i64::try_from(condition.period.0).ok()?);
    let newest =
        if condition.missing_data == MissingData::Ignore { series.last_seen(account)? } else { present(account) };
    let (end, periods) = (newest + period.min(MINUTE), i64::from(condition.periods));
    let history = series.history(account, end - period * periods..end);
    let ends = (0..periods).map(|back| end - back * period);
    let datapoints = Vec::from_iter(ends.map(|end| history.within(end - period..end).map(|it| it.get(stat))));
    Some(condition.judge(&datapoints, AlarmState::InsufficientData))
}

pub fn reason(alarm: &Alarm, state: AlarmState) -> String {
    let Some(Condition { operator, threshold, datapoints, periods, .. }) =
        Condition::of(alarm).filter(|_| state != AlarmState::InsufficientData)
    else {
        return "Insufficient Data: no datapoints were evaluated.".to_owned();
    };
    let count = if state == AlarmState::Alarm { "at least" } else { "fewer than" };
    format!(
        "Threshold Crossed: {count} {datapoints} of the last {periods} datapoints counted as {operator} {threshold}."
    )
}
