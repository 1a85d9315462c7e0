//! A controller's decisions, as the event log has them.

use plimsoll_cloud::ec2::InstanceId;
use plimsoll_model::{ProviderName, TypeName, Zone};
use plimsoll_planner::{Action, InstanceKey, Kept, Reason, Snapshot};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decision<Id = InstanceId> {
    #[serde(flatten)]
    pub step: Step<Id>,
    pub provider: ProviderName,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind")]
pub enum Step<Id = InstanceId> {
    #[serde(rename = "controller_launch")]
    Launch {
        #[serde(rename = "type")]
        instance_type: TypeName,
        zone: Zone,
        count: u32,
        reason: Reason,
    },
    #[serde(rename = "controller_drain")]
    Drain { instance: Id, reason: Reason },
    #[serde(rename = "controller_activate")]
    Activate { instance: Id, reason: Reason },
    #[serde(rename = "controller_remove")]
    Remove { instance: Id, reason: Reason },
    #[serde(rename = "controller_refrain")]
    Refrain { reason: Reason },
    /// For each instance that is left when a run ends.
    #[serde(rename = "controller_keep")]
    Keep { instance: Id, reason: Kept },
}

impl<Id> Step<Id> {
    pub fn of(action: Action, reason: Reason, snapshot: &Snapshot, id: impl FnOnce(InstanceKey) -> Id) -> Self {
        match action {
            Action::Launch { offer, zone, count } => Self::Launch {
                instance_type: snapshot[offer].instance_type.clone(),
                zone: snapshot[zone].clone(),
                count,
                reason,
            },
            Action::Drain(key) => Self::Drain { instance: id(key), reason },
            Action::Activate(key) => Self::Activate { instance: id(key), reason },
            Action::Remove(key) | Action::Abandon(key) => Self::Remove { instance: id(key), reason },
            Action::Refrain => Self::Refrain { reason },
        }
    }
}

impl<Id> Decision<Id> {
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
