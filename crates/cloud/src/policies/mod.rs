//! Scaling policies, alarms and schedules.

use serde::{Deserialize, Serialize};

use crate::Cloud;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Policies {}

#[derive(Clone, Debug, Default)]
pub struct Changes {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {}

impl Event {
    pub fn why(&self) -> Option<String> {
        match *self {}
    }
}

impl Policies {
    pub fn take_changes(&mut self) -> Changes {
        Changes {}
    }
}

impl Cloud {
    pub(crate) fn policies_group_changed(&mut self, _: crate::autoscaling::GroupId) {}

    pub(crate) fn fire_policies(&mut self, timer: Timer) {
        match timer {}
    }
}
