//! Scaling policies, alarms and schedules, for groups and for services.
//!
//! A metric is worked out from the load that was set and the capacity that shares it. Alarms are evaluated each minute
//! until their metrics have settled, and again after a change to the load, the group or the service.

mod arithmetic;
mod commands;
mod decide;
mod event;
mod gaps;
mod policy;
mod reading;
mod scaler;
mod schedule;
mod targets;
mod tick;
mod watch;

use std::collections::BTreeMap;

use plimsoll_model::Time;
use plimsoll_model::scaling::{Alarm, Scalable};
use serde::{Deserialize, Serialize};

pub use self::event::{AlarmChange, Decision, Event, Hold, Reason, Request};
pub use self::gaps::{GapCause, ScalingGap};
pub use self::policy::{Policy, PolicySpec};
pub use self::reading::Source;
pub use self::scaler::Scaler;
pub use self::schedule::{Action, ActionSpec};
pub use self::watch::{AlarmState, Condition, Watch};
use crate::{Cloud, Table};

crate::table::ids! {
    ScalerId,
    AlarmId,
    ActionId,
}

crate::rows::state! {
    Policies as "policies" {
        tables {
            scalers: Table<ScalerId, Scaler>,
            alarms: Table<AlarmId, Alarm>,
            actions: Table<ActionId, Action>,
        }
        indexes {
            by_target: BTreeMap<Scalable, ScalerId>,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Tick(ScalerId),
    Action { action: ActionId, due: Time },
}

impl Policies {
    fn id_of(&self, target: &Scalable) -> Option<ScalerId> {
        self.by_target.get(target).copied()
    }

    fn actions_of(&self, scaler: ScalerId) -> impl Iterator<Item = (ActionId, &Action)> {
        self.actions.iter().filter(move |(_, action)| action.scaler == scaler)
    }
}

impl Cloud {
    /// The policies, alarms and load of a group or service, if it has ever had any.
    pub fn scaler(&self, target: &Scalable) -> Option<&Scaler> {
        self.policies.scalers.get(self.policies.id_of(target)?)
    }

    pub fn scheduled_actions(&self, target: &Scalable) -> impl Iterator<Item = &Action> {
        let scaler = self.policies.id_of(target);
        scaler.into_iter().flat_map(|scaler| self.policies.actions_of(scaler)).map(|(_, action)| action)
    }

    pub(crate) fn fire_policies(&mut self, timer: Timer) {
        match timer {
            Timer::Tick(scaler) => self.tick(scaler),
            Timer::Action { action, due } => self.run_action(action, due),
        }
    }

    pub(crate) fn reindex_policies(&mut self) {
        self.policies.by_target =
            self.policies.scalers.iter().map(|(id, scaler)| (scaler.target.clone(), id)).collect();
    }
}
