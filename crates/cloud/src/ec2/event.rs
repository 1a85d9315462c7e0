//! What EC2 reports.

use std::fmt;

use plimsoll_model::group::FaultKind;
use plimsoll_model::{Rate, Time, Usd};
use serde::{Deserialize, Serialize};

use super::{FaultId, InstanceId};
use crate::dollars;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// Billing begins.
    InstanceRunning {
        instance: InstanceId,
    },
    InstanceBooted {
        instance: InstanceId,
    },
    InstanceStopped {
        instance: InstanceId,
    },
    InstanceTerminated {
        instance: InstanceId,
        #[serde(serialize_with = "dollars::usd")]
        cost_usd: Usd,
        reason: Ending,
    },
    SpotRecommendation {
        instance: InstanceId,
    },
    SpotNotice {
        instance: InstanceId,
        #[serde(rename = "interrupted_s")]
        interrupted_at: Time,
        reason: Interruption,
    },
    /// `instances` counts those that it failed or interrupted.
    FaultBegan {
        fault: FaultId,
        fault_kind: FaultKind,
        instances: u32,
    },
    FaultEnded {
        fault: FaultId,
        fault_kind: FaultKind,
    },
}

impl Event {
    pub fn why(&self) -> Option<String> {
        match self {
            Self::InstanceTerminated { reason, .. } => Some(reason.to_string()),
            Self::SpotNotice { reason, .. } => Some(reason.to_string()),
            _ => None,
        }
    }
}

/// Who ended an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The group or provider that it belongs to.
    Requested,
    /// A call to EC2, which its group learns of only by a health check.
    Terminated,
    Interrupted,
    Failed,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "Its owner terminated it.",
            Self::Terminated => "It was terminated through EC2.",
            Self::Interrupted => "EC2 took the Spot Instance back.",
            Self::Failed => "It failed, as the scenario scheduled.",
        })
    }
}

/// Why a Spot Instance got its notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Interruption {
    Reclaimed,
    Price {
        #[serde(rename = "usd_per_hour", serialize_with = "dollars::rate")]
        price: Rate,
        #[serde(rename = "max_usd_per_hour", serialize_with = "dollars::rate")]
        max: Rate,
    },
    Fault,
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reclaimed => f.write_str("EC2 needs the pool's capacity back."),
            Self::Price { price, max } => write!(f, "The Spot price, {price}, passed the maximum of {max}."),
            Self::Fault => f.write_str("The scenario scheduled this interruption."),
        }
    }
}
