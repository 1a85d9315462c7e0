//! Instances: their lives, their bills and Spot.

use serde::{Deserialize, Serialize};

use crate::Cloud;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ec2 {}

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

impl Ec2 {
    pub fn take_changes(&mut self) -> Changes {
        Changes {}
    }
}

impl Cloud {
    pub(crate) fn fire_ec2(&mut self, timer: Timer) {
        match timer {}
    }

    pub(crate) fn reindex_ec2(&mut self) {}
}
