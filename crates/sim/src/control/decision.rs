//! A controller's decisions, as the event log has them.

use plimsoll_cloud::ec2::InstanceId;
use plimsoll_model::{ProviderName, TypeName, Zone};
use plimsoll_planner::{Action, Kept, Reason, Snapshot};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision {
    #[serde(flatten)]
    pub step: Step,
    pub provider: ProviderName,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind")]
pub enum Step {
    #[serde(rename = "controller_launch")]
    Launch {
        #[serde(rename = "type")]
        instance_type: TypeName,
        zone: Zone,
        count: u32,
        reason: Reason,
    },
    #[serde(rename = "controller_drain")]
    Drain { instance: InstanceId, reason: Reason },
    #[serde(rename = "controller_activate")]
    Activate { instance: InstanceId, reason: Reason },
    #[serde(rename = "controller_remove")]
    Remove { instance: InstanceId, reason: Reason },
    #[serde(rename = "controller_refrain")]
    Refrain { reason: Reason },
    /// For each instance that is left when a run ends.
    #[serde(rename = "controller_keep")]
    Keep { instance: InstanceId, reason: Kept },
}

impl Step {
    pub(super) fn of(action: Action, reason: Reason, snapshot: &Snapshot) -> Self {
        match action {
            Action::Launch { offer, zone, count } => Self::Launch {
                instance_type: snapshot[offer].instance_type.clone(),
                zone: snapshot[zone].clone(),
                count,
                reason,
            },
            Action::Drain(key) => Self::Drain { instance: InstanceId(key.0), reason },
            Action::Activate(key) => Self::Activate { instance: InstanceId(key.0), reason },
            Action::Remove(key) | Action::Abandon(key) => Self::Remove { instance: InstanceId(key.0), reason },
            Action::Refrain => Self::Refrain { reason },
        }
    }
}

impl Decision {
    pub fn why(&self) -> String {
        match &self.step {
            Step::Launch { reason, .. }
            | Step::Drain { reason, .. }
            | Step::Activate { reason, .. }
            | Step::Remove { reason, .. }
            | Step::Refrain { reason } => reason.to_string(),
            Step::Keep { reason, .. } => reason.to_string(),
        }
    }
}
