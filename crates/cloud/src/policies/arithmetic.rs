//! The capacity that a policy asks for, for groups and services alike.

use plimsoll_model::scaling::{AdjustmentType, StepAdjustment};

/// Floating-point error of this size must not add an instance or select the next step.
const TOLERANCE: f64 = 1e-9;

/// The least capacity that brings a metric of `value` down to `target`. An empty group counts as one instance.
pub(super) fn tracked(capacity: u32, value: f64, target: f64) -> u32 {
    (f64::from(capacity.max(1)) * value / target - TOLERANCE).ceil() as u32
}

pub(super) fn adjusted(capacity: u32, kind: AdjustmentType, amount: i32, min_magnitude: u32) -> u32 {
    let (capacity, amount) = (i64::from(capacity), i64::from(amount));
    let wanted = match kind {
        AdjustmentType::ExactCapacity => amount,
        AdjustmentType::ChangeInCapacity => capacity + amount,
        AdjustmentType::PercentChangeInCapacity => {
            let size = (capacity * amount.abs() / 100).max(capacity.min(1)).max(min_magnitude.into());
            capacity + amount.signum() * size
        }
    };
    wanted.clamp(0, u32::MAX.into()) as u32
}

/// The step for a metric that is `offset` from the threshold. Each step includes its bound nearer the threshold.
pub(super) fn step_at(steps: &[StepAdjustment], offset: f64, alarms_above: bool) -> Option<&StepAdjustment> {
    let near = |upwards: bool| {
        let offset = if upwards { offset + TOLERANCE } else { offset - TOLERANCE };
        steps.iter().find(|step| (step.lower()..step.upper()).contains(&offset))
    };
    if offset.abs() < TOLERANCE { near(alarms_above).or_else(|| near(!alarms_above)) } else { near(offset > 0.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floating_point_error_adds_no_instance() {
        for capacity in 1..200 {
            for needed in 1..200 {
                assert_eq!(tracked(capacity, f64::from(needed) * 60.0 / f64::from(capacity), 60.0), needed);
            }
        }
    }

    #[test]
    fn extreme_adjustments_saturate() {
        assert_eq!(adjusted(u32::MAX, AdjustmentType::PercentChangeInCapacity, i32::MAX, 0), u32::MAX);
        assert_eq!(adjusted(3, AdjustmentType::ChangeInCapacity, i32::MIN, 0), 0);
    }
}
