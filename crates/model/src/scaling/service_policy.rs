//! The scaling policies of an ECS service.

use serde::{Deserialize, Serialize};

use super::group_policy::validate_tracking;
use super::scalable::check_resource_id;
use super::step::validate_steps;
use super::{AdjustmentType, PolicyRef, PolicyType, Scalable, Statistic, StepAdjustment, TargetTracking};
use super::{required, within};
use crate::{Seconds, Unmodelled, Violation};

/// The request of Application Auto Scaling's `PutScalingPolicy`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServicePolicy {
    pub policy_name: String,
    /// `service/<cluster>/<service>`.
    pub resource_id: String,
    pub policy_type: Option<PolicyType>,
    pub step_scaling_policy_configuration: Option<StepScaling>,
    pub target_tracking_scaling_policy_configuration: Option<TargetTracking>,
    pub unmodelled: Unmodelled,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepScaling {
    pub adjustment_type: Option<AdjustmentType>,
    pub step_adjustments: Vec<StepAdjustment>,
    pub min_adjustment_magnitude: Option<u32>,
    pub cooldown: Option<Seconds>,
    pub metric_aggregation_type: Option<Statistic>,
}

impl ServicePolicy {
    pub fn policy_type(&self) -> PolicyType {
        self.policy_type.unwrap_or(PolicyType::StepScaling)
    }

    /// `None` if the resource is not an ECS service.
    pub fn reference(&self) -> Option<PolicyRef> {
        Some(PolicyRef { target: Scalable::from_resource_id(&self.resource_id)?, name: self.policy_name.clone() })
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Vec::from_iter(Violation::outside("policy_name", self.policy_name.len(), 1..=256));
        found.extend(check_resource_id(&self.resource_id));
        match self.policy_type() {
            PolicyType::SimpleScaling => {
                let help = "use StepScaling or TargetTrackingScaling";
                found.push(Violation::new("policy_type", "a service cannot have a simple scaling policy", help));
            }
            PolicyType::StepScaling => {
                let (path, scaling) = ("step_scaling_policy_configuration", &self.step_scaling_policy_configuration);
                found.extend(required(path, scaling, "a step policy"));
                if let Some(StepScaling { step_adjustments, adjustment_type, .. }) = scaling {
                    found.extend(within(path, validate_steps(step_adjustments, adjustment_type.unwrap_or_default())));
                }
            }
            PolicyType::TargetTrackingScaling => {
                let tracking = &self.target_tracking_scaling_policy_configuration;
                found.extend(validate_tracking("target_tracking_scaling_policy_configuration", tracking));
            }
            PolicyType::PredictiveScaling => {}
        }
        found
    }
}
