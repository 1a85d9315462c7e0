//! CloudWatch alarms, which set off simple and step policies.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Dimension, Metric, MetricQuery, Statistic, required};
use crate::{Seconds, Unmodelled, Violation};

/// The last three compare with an anomaly detection band, which is not modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ComparisonOperator {
    GreaterThanThreshold,
    GreaterThanOrEqualToThreshold,
    LessThanThreshold,
    LessThanOrEqualToThreshold,
    LessThanLowerOrGreaterThanUpperThreshold,
    LessThanLowerThreshold,
    GreaterThanUpperThreshold,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MissingData {
    #[default]
    Missing,
    Ignore,
    Breaching,
    NotBreaching,
}

/// The request of `PutMetricAlarm`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alarm {
    pub alarm_name: String,
    pub actions_enabled: Option<bool>,
    /// ARNs, of which only those of scaling policies matter. See [`PolicyRef`](super::PolicyRef).
    pub alarm_actions: Vec<String>,
    pub ok_actions: Vec<String>,
    pub insufficient_data_actions: Vec<String>,
    pub namespace: Option<String>,
    pub metric_name: Option<String>,
    pub dimensions: Vec<Dimension>,
    pub statistic: Option<Statistic>,
    pub metrics: Vec<MetricQuery>,
    pub period: Option<Seconds>,
    pub evaluation_periods: u32,
    pub datapoints_to_alarm: Option<u32>,
    pub threshold: Option<f64>,
    pub comparison_operator: Option<ComparisonOperator>,
    pub treat_missing_data: Option<MissingData>,
    pub unmodelled: Unmodelled,
}

impl Alarm {
    /// `None` only where validation fails.
    pub fn metric(&self) -> Option<Metric<'_>> {
        let Some(name) = &self.metric_name else { return MetricQuery::result(&self.metrics) };
        Some(Metric { name, dimensions: &self.dimensions, statistic: self.statistic.unwrap_or_default() })
    }

    pub fn period(&self) -> Seconds {
        let of_queries = || MetricQuery::period(&self.metrics).map(|period| Seconds(period.into()));
        self.period.or_else(of_queries).unwrap_or(Seconds::MINUTE)
    }

    pub fn datapoints_to_alarm(&self) -> u32 {
        self.datapoints_to_alarm.unwrap_or(self.evaluation_periods)
    }

    /// The actions of every state.
    pub fn actions(&self) -> impl Iterator<Item = &String> {
        self.alarm_actions.iter().chain(&self.ok_actions).chain(&self.insufficient_data_actions)
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Vec::from_iter(Violation::outside("alarm_name", self.alarm_name.len(), 1..=255));
        found.extend(required("metric_name", &self.metric(), "an alarm"));
        found.extend(required("comparison_operator", &self.comparison_operator, "an alarm"));
        if self.comparison_operator.is_some_and(|operator| !operator.uses_band()) {
            found.extend(required("threshold", &self.threshold.filter(|value| value.is_finite()), "an alarm"));
        }
        let period = self.period();
        if ![10, 20, 30].contains(&period.0) && (period.0 == 0 || !period.0.is_multiple_of(60)) {
            let message = format!("the period is {} seconds", period.0);
            found.push(Violation::new("period", message, "use 10, 20, 30 or a multiple of 60"));
        } else {
            let longest = if period < Seconds::HOUR { Seconds::DAY } else { Seconds::DAY * 7 };
            found.extend(Violation::outside(
                "evaluation_periods",
                self.evaluation_periods.into(),
                1..=longest.0 / period.0,
            ));
        }
        let datapoints = self.datapoints_to_alarm;
        found
            .extend(datapoints.and_then(|n| Violation::outside("datapoints_to_alarm", n, 1..=self.evaluation_periods)));
        found
    }
}

impl ComparisonOperator {
    pub fn uses_band(self) -> bool {
        use ComparisonOperator::*;
        matches!(self, LessThanLowerOrGreaterThanUpperThreshold | LessThanLowerThreshold | GreaterThanUpperThreshold)
    }

    pub fn is_breached(self, value: f64, threshold: f64) -> bool {
        match self {
            Self::GreaterThanThreshold => value > threshold,
            Self::GreaterThanOrEqualToThreshold => value >= threshold,
            Self::LessThanThreshold => value < threshold,
            Self::LessThanOrEqualToThreshold => value <= threshold,
            _ => false,
        }
    }
}

impl fmt::Display for ComparisonOperator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::GreaterThanThreshold | Self::GreaterThanUpperThreshold => "above",
            Self::GreaterThanOrEqualToThreshold => "at or above",
            Self::LessThanThreshold | Self::LessThanLowerThreshold => "below",
            Self::LessThanOrEqualToThreshold => "at or below",
            Self::LessThanLowerOrGreaterThanUpperThreshold => "outside",
        })
    }
}
