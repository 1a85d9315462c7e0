//! What alarms, policies and schedules did, and why.

use std::fmt;

use plimsoll_model::Time;
use plimsoll_model::scaling::Scalable;
use serde::{Deserialize, Serialize};

use super::{AlarmState, Condition};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    PolicyAlarmChanged(Box<AlarmChange>),
    /// A policy, a schedule or new bounds set the desired capacity.
    PolicyScaled(Box<Decision>),
    /// A policy or a schedule was due to act, and did not.
    PolicyHeld(Box<Decision>),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AlarmChange {
    pub target: Scalable,
    pub alarm: String,
    pub state: AlarmState,
    pub value: Option<f64>,
    pub reason: Condition,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision {
    pub target: Scalable,
    pub from: u32,
    pub to: u32,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Reason {
    Policy {
        request: Request,
        hold: Option<Hold>,
    },
    Schedule {
        action: String,
        min: u32,
        max: u32,
    },
    ScheduleSuspended {
        action: String,
    },
    /// The action would have left the sizes contradicting each other.
    ScheduleRefused {
        action: String,
        error: String,
    },
    Registered {
        min: u32,
        max: u32,
    },
}

/// A policy's answer to an alarm: `wanted`, worked out from a capacity of `base`, before any bounds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Request {
    pub policy: String,
    pub alarm: String,
    pub metric: String,
    pub value: Option<f64>,
    pub target_value: Option<f64>,
    pub base: u32,
    pub wanted: u32,
}

/// Why a policy's request changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Hold {
    Covered,
    AtMaximum { max: u32 },
    AtMinimum { min: u32 },
    Suspended,
    ActivityInProgress,
    Cooldown { until: Time },
    WarmingUp { capacity: u32 },
    Deploying,
    OtherPolicy { policy: String },
}

impl Event {
    pub fn why(&self) -> Option<String> {
        Some(match self {
            Self::PolicyAlarmChanged(change) => change.to_string(),
            Self::PolicyScaled(decision) | Self::PolicyHeld(decision) => decision.to_string(),
        })
    }
}

/// Two decimals at most.
fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

impl fmt::Display for AlarmChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Condition { source, operator, threshold, period, periods, datapoints, .. } = &self.reason;
        let breach = format!("{operator} {} in {datapoints} of {periods} periods of {period}", rounded(*threshold));
        match (self.state, self.value.map(rounded)) {
            (AlarmState::Alarm, Some(value)) => write!(f, "{} is {value}; the alarm goes off {breach}.", source.metric),
            (_, Some(value)) => write!(f, "{} is {value}, and has not been {breach}.", source.metric),
            (_, None) => write!(f, "Nothing reports {}.", source.metric),
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, from, to, reason } = self;
        if from == to {
            write!(f, "{reason}, so {target} stays at {to}.")
        } else {
            write!(f, "{reason}, so {target} goes from {from} to {to}.")
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy { request, hold: None } => request.fmt(f),
            Self::Policy { request, hold: Some(hold) } => write!(f, "{request}, but {hold}"),
            Self::Schedule { action, min, max } => {
                write!(f, "Scheduled action {action} ran, with bounds {min} to {max}")
            }
            Self::ScheduleSuspended { action } => write!(f, "Action {action} fell due while schedules were suspended"),
            Self::ScheduleRefused { action, error } => write!(f, "Scheduled action {action} failed ({error})"),
            Self::Registered { min, max } => write!(f, "The scalable target's bounds are {min} to {max}"),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { policy, alarm, metric, base, wanted, .. } = self;
        match (self.value.map(rounded), self.target_value) {
            (Some(value), Some(target)) => write!(f, "{metric} is {value} against a target of {target}")?,
            (Some(value), None) => write!(f, "Alarm {alarm} has {metric} at {value}")?,
            (None, _) => write!(f, "Alarm {alarm} has no data on {metric}")?,
        }
        write!(f, "; from a capacity of {base}, policy {policy} asks for {wanted}")
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Covered => f.write_str("the desired capacity already allows for that"),
            Self::AtMaximum { max } => write!(f, "the maximum is {max}"),
            Self::AtMinimum { min } => write!(f, "the minimum is {min}"),
            Self::Suspended => f.write_str("such scaling is suspended"),
            Self::ActivityInProgress => f.write_str("the last scaling activity has not ended"),
            Self::Cooldown { until } => write!(f, "a cooldown lasts until {until}"),
            Self::WarmingUp { capacity } => write!(f, "a capacity of {capacity} is still starting or warming up"),
            Self::Deploying => f.write_str("a deployment holds back scale-in"),
            Self::OtherPolicy { policy } => write!(f, "policy {policy} does not ask to scale in"),
        }
    }
}
