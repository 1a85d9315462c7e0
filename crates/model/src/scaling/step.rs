//! The adjustments of simple and step policies.

use serde::{Deserialize, Serialize};

use crate::Violation;

const MAX_STEPS: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AdjustmentType {
    #[default]
    ChangeInCapacity,
    ExactCapacity,
    PercentChangeInCapacity,
}

/// The bounds are offsets from the alarm's threshold, and a missing one is infinite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepAdjustment {
    #[serde(default)]
    pub metric_interval_lower_bound: Option<f64>,
    #[serde(default)]
    pub metric_interval_upper_bound: Option<f64>,
    pub scaling_adjustment: i32,
}

impl StepAdjustment {
    pub fn lower(&self) -> f64 {
        self.metric_interval_lower_bound.unwrap_or(f64::NEG_INFINITY)
    }

    pub fn upper(&self) -> f64 {
        self.metric_interval_upper_bound.unwrap_or(f64::INFINITY)
    }
}

impl AdjustmentType {
    pub(super) fn check_amount(self, path: &str, amount: i32) -> Option<Violation> {
        (self == Self::ExactCapacity && amount < 0).then(|| {
            Violation::new(path, format!("an exact capacity cannot be {amount}"), "use 0 or more, or ChangeInCapacity")
        })
    }
}

pub(super) fn validate_steps(steps: &[StepAdjustment], adjustment: AdjustmentType) -> Vec<Violation> {
    let mut found = Vec::from_iter(Violation::outside("step_adjustments", steps.len(), 1..=MAX_STEPS));
    let mut sorted: Vec<_> = steps.iter().enumerate().collect();
    sorted.sort_by(|(_, a), (_, b)| a.lower().total_cmp(&b.lower()));
    for (rank, &(index, step)) in sorted.iter().enumerate() {
        let path = format!("step_adjustments.{index}");
        found.extend(adjustment.check_amount(&format!("{path}.scaling_adjustment"), step.scaling_adjustment));
        let mut refuse = |message: &str, help: &str| found.push(Violation::new(&path, message, help));
        let (lower, upper) = (step.lower(), step.upper());
        if lower.is_infinite() && upper.is_infinite() {
            refuse("this step has neither a lower nor an upper bound", "give it a bound; 0 is the alarm's threshold");
        } else if lower.partial_cmp(&upper).is_none_or(|order| order.is_ge()) {
            refuse("this step's lower bound is not below its upper bound", "swap or widen the bounds");
        }
        match rank.checked_sub(1).map(|before| sorted[before].1.upper()) {
            Some(end) if end > lower => refuse("this step overlaps another", "start it where the one below ends"),
            Some(end) if end < lower => refuse("there is a gap below this step", "start it where the one below ends"),
            None if lower.is_finite() && lower < 0.0 => {
                refuse("no step covers the values below this negative bound", "remove the lowest step's lower bound");
            }
            _ => {}
        }
        if rank + 1 == sorted.len() && upper.is_finite() && upper > 0.0 {
            refuse("no step covers the values above this positive bound", "remove the highest step's upper bound");
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaints(bounds: &[(Option<f64>, Option<f64>)]) -> String {
        let step = |&(lower, upper)| StepAdjustment {
            metric_interval_lower_bound: lower,
            metric_interval_upper_bound: upper,
            scaling_adjustment: 1,
        };
        let steps: Vec<_> = bounds.iter().map(step).collect();
        validate_steps(&steps, AdjustmentType::ChangeInCapacity).into_iter().map(|found| found.message).collect()
    }

    #[test]
    fn steps_must_tile_their_side_of_the_threshold() {
        assert_eq!(complaints(&[(Some(10.0), None), (Some(0.0), Some(10.0))]), "");
        assert_eq!(complaints(&[(None, Some(-10.0)), (Some(-10.0), Some(0.0))]), "");
        assert!(complaints(&[(Some(0.0), Some(10.0)), (Some(15.0), None)]).contains("gap"));
        assert!(complaints(&[(Some(0.0), Some(10.0)), (Some(5.0), None)]).contains("overlaps"));
        assert!(complaints(&[(None, None)]).contains("neither"));
        assert!(complaints(&[(Some(0.0), Some(10.0))]).contains("above"));
        assert!(complaints(&[(Some(-10.0), Some(0.0))]).contains("below"));
        assert!(complaints(&[]).contains("1 to 20"));
    }
}
