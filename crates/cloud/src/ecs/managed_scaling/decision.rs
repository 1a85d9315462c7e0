//! From the metric to a desired capacity.

use std::cmp::Ordering;
use std::fmt;

use plimsoll_model::{Seconds, Time};
use serde::{Deserialize, Serialize};

use super::Metric;

/// From the first low datapoint to the one that sets the alarm off.
const LOW_ALARM: Seconds = Seconds::minutes(Decision::LOW_DATAPOINTS as u64 - 1);
const SCALE_IN_AFTER_SCALE_OUT: Seconds = Seconds::minutes(15);

/// All that a decision depends on beside the metric.
pub struct Situation {
    pub now: Time,
    pub desired: u32,
    pub min: u32,
    pub max: u32,
    pub is_suspended: bool,
    /// When the newest instance is past its warm-up.
    pub warm_at: Time,
    pub low_since: Time,
    pub scaled_out: Option<Time>,
    pub next_scale_in: Time,
    pub step_percent: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Decision {
    ScaleOut {
        from: u32,
        to: u32,
        metric: Metric,
    },
    ScaleIn {
        from: u32,
        to: u32,
        metric: Metric,
    },
    WarmingUp {
        wanted: u32,
        until_s: Time,
    },
    AtMaximum {
        wanted: u32,
        max: u32,
    },
    AwaitingLowAlarm {
        wanted: u32,
        until_s: Time,
    },
    AtMinimum {
        wanted: u32,
        min: u32,
    },
    Suspended,
    /// The group already has the size that the metric asks for.
    Settled {
        desired: u32,
    },
}

impl Decision {
    /// How many datapoints in a row the low alarm needs. The high one needs one.
    pub const LOW_DATAPOINTS: u32 = 15;

    pub fn make(metric: Metric, at: &Situation) -> Self {
        let (wanted, from) = (metric.wanted(), at.desired);
        match metric.against_target() {
            _ if at.is_suspended => Self::Suspended,
            Ordering::Greater if wanted > from => match wanted.min(at.max) {
                to if to <= from => Self::AtMaximum { wanted, max: at.max },
                _ if at.now < at.warm_at => Self::WarmingUp { wanted, until_s: at.warm_at },
                to => Self::ScaleOut { from, to, metric },
            },
            Ordering::Less if wanted < from => {
                let after_scale_out = at.scaled_out.map_or(Time::ZERO, |time| time + SCALE_IN_AFTER_SCALE_OUT);
                let until_s = (at.low_since + LOW_ALARM).max(after_scale_out).max(at.next_scale_in);
                let step = (u64::from(from) * u64::from(at.step_percent) / 100).max(1) as u32;
                match wanted.max(at.min).max(from.saturating_sub(step)) {
                    to if to >= from => Self::AtMinimum { wanted, min: at.min },
                    _ if at.now < until_s => Self::AwaitingLowAlarm { wanted, until_s },
                    to => Self::ScaleIn { from, to, metric },
                }
            }
            _ => Self::Settled { desired: from },
        }
    }

    /// Whether it says no more than `earlier` did.
    pub(super) fn repeats(&self, earlier: &Self) -> bool {
        !matches!(self, Self::ScaleOut { .. } | Self::ScaleIn { .. })
            && std::mem::discriminant(self) == std::mem::discriminant(earlier)
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScaleOut { from, to, metric } => {
                write!(
                    f,
                    "{metric} That is above the target of {}, so the group goes from {from} to {to}.",
                    metric.target
                )
            }
            Self::ScaleIn { from, to, metric } => write!(
                f,
                "{metric} It has been below the target of {} for 15 minutes, so the group goes from {from} to {to}.",
                metric.target
            ),
            Self::WarmingUp { wanted, until_s } => {
                write!(f, "The metric asks for {wanted} instances, but the newest one is warming up until {until_s}.")
            }
            Self::AtMaximum { wanted, max } => {
                write!(f, "The metric asks for {wanted} instances, but the group's maximum is {max}.")
            }
            Self::AwaitingLowAlarm { wanted, until_s } => {
                write!(f, "The metric asks for a size of {wanted}, but must stay low until {until_s} before any goes.")
            }
            Self::AtMinimum { wanted, min } => {
                write!(f, "The metric asks for a size of {wanted}, but the group's minimum is {min}.")
            }
            Self::Suspended => f.write_str("The group's AlarmNotification process is suspended, so no alarm acts."),
            Self::Settled { desired } => {
                write!(f, "The metric gives no cause to change the group's size of {desired}.")
            }
        }
    }
}
