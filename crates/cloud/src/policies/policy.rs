//! A policy as it is kept, and one view of the two APIs' policies.

use plimsoll_model::scaling::{AdjustmentType, GroupPolicy, PolicyType, ServicePolicy, StepAdjustment, TargetTracking};
use plimsoll_model::{Seconds, Time};
use serde::{Deserialize, Serialize};

/// Application Auto Scaling's default for ECS services.
const SERVICE_COOLDOWN: Seconds = Seconds(300);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Policy {
    pub spec: PolicySpec,
    /// Only a service's policies have one of their own.
    pub(super) cooldown: Option<Cooldown>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PolicySpec {
    Group(GroupPolicy),
    Service(ServicePolicy),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Direction {
    In,
    Out,
}

/// What follows a scaling activity of a service, from `base` to `wanted` tasks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Cooldown {
    pub direction: Direction,
    pub until: Time,
    pub base: u32,
    pub wanted: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Rule<'a> {
    Tracking(&'a TargetTracking),
    Steps { kind: AdjustmentType, min_magnitude: u32, steps: &'a [StepAdjustment] },
    Simple { kind: AdjustmentType, min_magnitude: u32, amount: i32 },
    Predictive,
}

impl Policy {
    /// `None` for a policy that is switched off.
    pub(super) fn rule(&self) -> Option<Rule<'_>> {
        match &self.spec {
            PolicySpec::Group(policy) if policy.enabled == Some(false) => None,
            PolicySpec::Group(policy) => {
                let kind = policy.adjustment_type.unwrap_or_default();
                let min_magnitude = policy.min_adjustment_magnitude.unwrap_or(0);
                Some(match policy.policy_type() {
                    PolicyType::SimpleScaling => {
                        Rule::Simple { kind, min_magnitude, amount: policy.scaling_adjustment? }
                    }
                    PolicyType::StepScaling => Rule::Steps { kind, min_magnitude, steps: &policy.step_adjustments },
                    PolicyType::TargetTrackingScaling => Rule::Tracking(policy.target_tracking_configuration.as_ref()?),
                    PolicyType::PredictiveScaling => Rule::Predictive,
                })
            }
            PolicySpec::Service(policy) => match policy.policy_type() {
                PolicyType::TargetTrackingScaling => {
                    policy.target_tracking_scaling_policy_configuration.as_ref().map(Rule::Tracking)
                }
                PolicyType::PredictiveScaling => Some(Rule::Predictive),
                _ => policy.step_scaling_policy_configuration.as_ref().map(|scaling| Rule::Steps {
                    kind: scaling.adjustment_type.unwrap_or_default(),
                    min_magnitude: scaling.min_adjustment_magnitude.unwrap_or(0),
                    steps: &scaling.step_adjustments,
                }),
            },
        }
    }

    /// `None` for another kind of policy, or one that is switched off.
    pub fn tracking(&self) -> Option<&TargetTracking> {
        if let Rule::Tracking(tracking) = self.rule()? { Some(tracking) } else { None }
    }

    pub(super) fn group_spec(&self) -> Option<&GroupPolicy> {
        match &self.spec {
            PolicySpec::Group(policy) => Some(policy),
            PolicySpec::Service(_) => None,
        }
    }

    /// How long a service's policy cools down after it has scaled.
    pub(super) fn service_cooldown(&self, direction: Direction) -> Option<Seconds> {
        let PolicySpec::Service(policy) = &self.spec else { return None };
        let given = match (self.rule()?, direction) {
            (Rule::Tracking(tracking), Direction::Out) => tracking.scale_out_cooldown,
            (Rule::Tracking(tracking), Direction::In) => tracking.scale_in_cooldown,
            _ => policy.step_scaling_policy_configuration.as_ref()?.cooldown,
        };
        Some(given.unwrap_or(SERVICE_COOLDOWN))
    }

    pub(super) fn cooling(&self, direction: Direction, now: Time) -> Option<Cooldown> {
        self.cooldown.filter(|cooldown| cooldown.direction == direction && now < cooldown.until)
    }
}
