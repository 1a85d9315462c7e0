//! The scaling policies of an Auto Scaling group.

use serde::{Deserialize, Serialize};

use super::step::validate_steps;
use super::{AdjustmentType, CustomizedMetric, Metric, MetricQuery, PolicyRef, PredefinedMetric, Scalable};
use super::{Statistic, StepAdjustment, required, within};
use crate::{GroupName, Seconds, Unmodelled, Violation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PolicyType {
    SimpleScaling,
    StepScaling,
    TargetTrackingScaling,
    /// Accepted, and never acts.
    PredictiveScaling,
}

/// The request of Auto Scaling's `PutScalingPolicy`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupPolicy {
    pub auto_scaling_group_name: GroupName,
    pub policy_name: String,
    pub policy_type: Option<PolicyType>,
    pub adjustment_type: Option<AdjustmentType>,
    pub scaling_adjustment: Option<i32>,
    pub min_adjustment_magnitude: Option<u32>,
    pub cooldown: Option<Seconds>,
    pub metric_aggregation_type: Option<Statistic>,
    pub step_adjustments: Vec<StepAdjustment>,
    pub estimated_instance_warmup: Option<Seconds>,
    pub target_tracking_configuration: Option<TargetTracking>,
    pub enabled: Option<bool>,
    pub unmodelled: Unmodelled,
}

/// Target tracking, for a group or a service. Only a service's has cooldowns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetTracking {
    pub target_value: f64,
    #[serde(default)]
    pub predefined_metric_specification: Option<PredefinedMetric>,
    #[serde(default)]
    pub customized_metric_specification: Option<CustomizedMetric>,
    #[serde(default)]
    pub disable_scale_in: bool,
    #[serde(default)]
    pub scale_out_cooldown: Option<Seconds>,
    #[serde(default)]
    pub scale_in_cooldown: Option<Seconds>,
}

impl GroupPolicy {
    pub fn policy_type(&self) -> PolicyType {
        self.policy_type.unwrap_or(PolicyType::SimpleScaling)
    }

    pub fn reference(&self) -> PolicyRef {
        PolicyRef { target: Scalable::Group(self.auto_scaling_group_name.clone()), name: self.policy_name.clone() }
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Vec::from_iter(Violation::outside("policy_name", self.policy_name.len(), 1..=255));
        let adjustment = self.adjustment_type.unwrap_or_default();
        match self.policy_type() {
            PolicyType::SimpleScaling => {
                found.extend(required("adjustment_type", &self.adjustment_type, "a simple policy"));
                found.extend(required("scaling_adjustment", &self.scaling_adjustment, "a simple policy"));
                found.extend(adjustment.check_amount("scaling_adjustment", self.scaling_adjustment.unwrap_or(0)));
            }
            PolicyType::StepScaling => {
                found.extend(required("adjustment_type", &self.adjustment_type, "a step policy"));
                found.extend(validate_steps(&self.step_adjustments, adjustment));
            }
            PolicyType::TargetTrackingScaling => {
                found.extend(validate_tracking("target_tracking_configuration", &self.target_tracking_configuration));
            }
            PolicyType::PredictiveScaling => {}
        }
        found
    }
}

impl TargetTracking {
    /// `None` only where validation fails.
    pub fn metric(&self) -> Option<Metric<'_>> {
        match (&self.predefined_metric_specification, &self.customized_metric_specification) {
            (Some(predefined), None) => Some(predefined.metric()),
            (None, Some(customized)) => customized.metric(),
            _ => None,
        }
    }

    /// The time that one datapoint covers.
    pub fn period(&self) -> Seconds {
        let customized = self.customized_metric_specification.as_ref();
        let period = customized.and_then(|metric| metric.period.or_else(|| MetricQuery::period(&metric.metrics)));
        period.map_or(Seconds::MINUTE, |period| Seconds(period.into()))
    }

    fn validate(&self) -> Vec<Violation> {
        let mut found = Vec::new();
        if !(self.target_value.is_finite() && self.target_value > 0.0) {
            let message = format!("the target value is {}, and it must be above 0", self.target_value);
            found.push(Violation::new("target_value", message, "set the value at which to hold the metric"));
        }
        if self.metric().is_none() {
            let help = "give either a predefined metric, or a customized one with its name";
            found.push(Violation::new("", "a target tracking policy needs exactly one metric", help));
        }
        if ![10, 30, 60].contains(&self.period().0) {
            let message = format!("the metric's period is {} seconds", self.period().0);
            found.push(Violation::new("customized_metric_specification.period", message, "use 10, 30 or 60"));
        }
        found
    }
}

pub(super) fn validate_tracking(path: &str, tracking: &Option<TargetTracking>) -> Vec<Violation> {
    let inside = within(path, tracking.iter().flat_map(TargetTracking::validate).collect());
    inside.chain(required(path, tracking, "a target tracking policy")).collect()
}
