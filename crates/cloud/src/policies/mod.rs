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

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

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
            alarms_by_name: BTreeMap<String, AlarmId>,
            actions_by_scaler: BTreeSet<(ScalerId, ActionId)>,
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
        let ids = self.actions_by_scaler.range((scaler, ActionId(0))..=(scaler, ActionId(u32::MAX)));
        ids.map(|&(_, id)| (id, &self.actions[id]))
    }

    fn remove_action(&mut self, id: ActionId) {
        if let Some(action) = self.actions.remove(id) {
            self.actions_by_scaler.remove(&(action.scaler, id));
        }
    }
}

impl Cloud {
    /// The policies, alarms and load of a group or service, if it has ever had any.
    pub fn scaler(&self, target: &Scalable) -> Option<&Scaler> {
        self.policies.scalers.get(self.policies.id_of(target)?)
    }

    pub fn scaler_id(&self, target: &Scalable) -> Option<ScalerId> {
        self.policies.id_of(target)
    }

    pub fn scaler_with_id(&self, id: ScalerId) -> Option<&Scaler> {
        self.policies.scalers.get(id)
    }

    /// In the order of their targets, in which groups come before services.
    pub fn scalers_from(&self, first: Bound<&Scalable>) -> impl Iterator<Item = &Scaler> + use<'_> {
        self.policies.by_target.range((first, Bound::Unbounded)).map(|(_, &id)| &self.policies.scalers[id])
    }

    /// One that was put. Those of target tracking are only [`Scaler::watches`].
    pub fn alarm(&self, name: &str) -> Option<&Alarm> {
        self.policies.alarms.get(*self.policies.alarms_by_name.get(name)?)
    }

    /// In the order of their names.
    pub fn alarms_from(&self, first: &str) -> impl Iterator<Item = &Alarm> + use<'_> {
        let names = self.policies.alarms_by_name.range::<str, _>((Bound::Included(first), Bound::Unbounded));
        names.map(|(_, &id)| &self.policies.alarms[id])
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
        let Policies { scalers, alarms, actions, by_target, alarms_by_name, actions_by_scaler } = &mut self.policies;
        *by_target = scalers.iter().map(|(id, scaler)| (scaler.target.clone(), id)).collect();
        *alarms_by_name = alarms.iter().map(|(id, alarm)| (alarm.alarm_name.clone(), id)).collect();
        *actions_by_scaler = actions.iter().map(|(id, action)| (action.scaler, id)).collect();
    }
}
