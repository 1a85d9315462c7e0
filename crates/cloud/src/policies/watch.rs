//! An alarm at work: its recent samples and its state.

use std::collections::VecDeque;

use plimsoll_model::Seconds;
use plimsoll_model::scaling::{Alarm, ComparisonOperator, MissingData, PolicyRef, Scalable, Statistic, TargetTracking};
use serde::{Deserialize, Serialize};

use super::reading::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AlarmState {
    Ok,
    Alarm,
    InsufficientData,
}

/// When an alarm goes off: `datapoints` of the last `periods` compare with the threshold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub source: Source,
    pub statistic: Statistic,
    pub operator: ComparisonOperator,
    pub threshold: f64,
    pub period: Seconds,
    pub periods: u32,
    pub datapoints: u32,
    pub missing_data: MissingData,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub condition: Condition,
    pub state: AlarmState,
    /// The policies that it invokes, each with the state in which it does.
    pub(super) actions: Vec<(AlarmState, String)>,
    /// Newest first. Sampling pauses only when all are alike, so they need no times.
    samples: VecDeque<Option<f64>>,
}

impl Condition {
    /// `None` unless the alarm compares with a fixed threshold.
    pub fn of(alarm: &Alarm) -> Option<Self> {
        let metric = alarm.metric()?;
        Some(Self {
            source: metric.into(),
            statistic: metric.statistic,
            operator: alarm.comparison_operator.filter(|operator| !operator.uses_band())?,
            threshold: alarm.threshold?,
            period: alarm.period(),
            periods: alarm.evaluation_periods,
            datapoints: alarm.datapoints_to_alarm(),
            missing_data: alarm.treat_missing_data.unwrap_or_default(),
        })
    }

    /// The state that the datapoints of its last periods put an alarm in.
    pub fn judge(&self, datapoints: &[Option<f64>], before: AlarmState) -> AlarmState {
        let breaches = datapoints.iter().filter(|&&datapoint| self.is_breached_by(datapoint)).count();
        match self.missing_data {
            _ if breaches >= self.datapoints as usize => AlarmState::Alarm,
            _ if datapoints.iter().any(Option::is_some) => AlarmState::Ok,
            MissingData::NotBreaching => AlarmState::Ok,
            MissingData::Ignore => before,
            MissingData::Missing | MissingData::Breaching => AlarmState::InsufficientData,
        }
    }

    fn is_breached_by(&self, datapoint: Option<f64>) -> bool {
        let is_breach = |value| self.operator.is_breached(value, self.threshold);
        datapoint.map_or(self.missing_data == MissingData::Breaching, is_breach)
    }

    pub(super) fn is_high(&self) -> bool {
        use ComparisonOperator::{GreaterThanOrEqualToThreshold, GreaterThanThreshold};
        matches!(self.operator, GreaterThanThreshold | GreaterThanOrEqualToThreshold)
    }

    /// The time between samples, which is also that between evaluations.
    pub(super) fn interval(&self) -> Seconds {
        self.period.min(Seconds::MINUTE)
    }

    fn samples_per_datapoint(&self) -> usize {
        (self.period.0 / self.interval().0) as usize
    }

    fn window(&self) -> usize {
        self.samples_per_datapoint() * self.periods as usize
    }
}

impl Watch {
    fn new(condition: Condition, actions: Vec<(AlarmState, String)>) -> Self {
        Self { condition, state: AlarmState::InsufficientData, actions, samples: VecDeque::new() }
    }

    /// One of the two alarms that AWS makes for a target tracking policy.
    pub(super) fn tracking(
        policy: &str,
        tracking: &TargetTracking,
        (operator, threshold): (ComparisonOperator, f64),
        datapoints: u32,
    ) -> Option<Self> {
        let (metric, datapoints) = (tracking.metric()?, datapoints.max(1));
        let condition = Condition {
            source: metric.into(),
            statistic: metric.statistic,
            operator,
            threshold,
            period: tracking.period(),
            periods: datapoints,
            datapoints,
            missing_data: MissingData::Missing,
        };
        Some(Self::new(condition, vec![(AlarmState::Alarm, policy.to_owned())]))
    }

    /// `None` unless the alarm compares with a fixed threshold and invokes a policy of `target`.
    pub(super) fn of(alarm: &Alarm, target: &Scalable) -> Option<Self> {
        let by_state = [
            (AlarmState::Alarm, &alarm.alarm_actions),
            (AlarmState::Ok, &alarm.ok_actions),
            (AlarmState::InsufficientData, &alarm.insufficient_data_actions),
        ];
        let actions: Vec<_> = (by_state.into_iter())
            .flat_map(|(state, arns)| arns.iter().filter_map(move |arn| Some((state, PolicyRef::from_arn(arn)?))))
            .filter(|(_, policy)| policy.target == *target)
            .map(|(state, policy)| (state, policy.name))
            .collect();
        let condition = Condition::of(alarm)?;
        (!actions.is_empty() && alarm.actions_enabled != Some(false)).then(|| Self::new(condition, actions))
    }

    /// Takes a sample and evaluates the alarm. If `is_hasty`, one breaching datapoint is enough.
    pub(super) fn record(&mut self, sample: Option<f64>, is_hasty: bool) {
        self.samples.push_front(sample);
        self.samples.truncate(self.condition.window());
        let datapoints: Vec<_> = self.datapoints().collect();
        let is_set_off = is_hasty && datapoints.first().is_some_and(|&newest| self.condition.is_breached_by(newest));
        self.state = if is_set_off { AlarmState::Alarm } else { self.condition.judge(&datapoints, self.state) };
    }

    /// Whether a load drives its metric.
    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    pub(super) fn latest(&self) -> Option<f64> {
        self.datapoints().next().flatten()
    }

    /// Whether more samples like the last one would change nothing.
    pub(super) fn is_steady(&self) -> bool {
        self.samples.len() == self.condition.window() && self.samples.iter().all(|sample| *sample == self.samples[0])
    }

    pub fn invokes(&self, policy: &str) -> bool {
        self.actions.iter().any(|(_, name)| name == policy)
    }

    /// The periods that have passed in full, newest first.
    fn datapoints(&self) -> impl Iterator<Item = Option<f64>> {
        let width = self.condition.samples_per_datapoint();
        (0..self.samples.len() / width).map(move |index| {
            let values = self.samples.range(index * width..(index + 1) * width).flatten().copied();
            let count = values.clone().count() as f64;
            let (least, most) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
            Some(match self.condition.statistic {
                // Rounding must not carry the mean of equal samples across a threshold that they sit on.
                Statistic::Average => (values.sum::<f64>() / count).clamp(least, most),
                Statistic::Minimum => least,
                Statistic::Maximum => most,
                Statistic::Sum => values.sum(),
                Statistic::SampleCount => count,
            })
        })
    }
}
