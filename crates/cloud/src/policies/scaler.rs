//! Everything that scales one group or service.

use std::collections::BTreeMap;

use plimsoll_model::assumptions::PolicyAssumptions;
use plimsoll_model::scaling::ComparisonOperator::{GreaterThanThreshold, LessThanThreshold};
use plimsoll_model::scaling::{Alarm, Load, Scalable, ScalableTarget};
use plimsoll_model::{Seconds, Time};
use serde::{Deserialize, Serialize};

use super::decide::{Proposal, Subject};
use super::policy::{Cooldown, Direction, Rule};
use super::{Hold, Policy, Watch};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scaler {
    pub target: Scalable,
    pub load: Load,
    /// A service's bounds. A group has its own.
    pub registration: Option<ScalableTarget>,
    pub policies: BTreeMap<String, Policy>,
    /// The alarms that invoke those policies, by name.
    pub watches: BTreeMap<String, Watch>,
    pub(super) simple_cooldown: SimpleCooldown,
    /// `None` while at rest.
    pub(super) next_tick: Option<Time>,
    /// The policy whose hold was last reported, so that a hold is reported once.
    pub(super) reported: Option<(String, Hold)>,
}

/// What keeps all the simple policies of a group from acting after one of them has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SimpleCooldown {
    #[default]
    None,
    /// Instances are still launching or terminating, and a cooldown of this length follows.
    AfterActivity(Seconds),
    Until(Time),
}

impl SimpleCooldown {
    pub fn hold(self, now: Time) -> Option<Hold> {
        match self {
            Self::AfterActivity(_) => Some(Hold::ActivityInProgress),
            Self::Until(until) if now < until => Some(Hold::Cooldown { until }),
            _ => None,
        }
    }
}

impl Scaler {
    pub(super) fn new(target: Scalable) -> Self {
        let (load, registration, policies, watches, simple_cooldown, next_tick, reported) = Default::default();
        Self { target, load, registration, policies, watches, simple_cooldown, next_tick, reported }
    }

    /// Matches the watches to the policies and `alarms`. One whose condition is the same keeps its history.
    pub(super) fn rewatch<'a>(&mut self, alarms: impl Iterator<Item = &'a Alarm>, assumed: &PolicyAssumptions) {
        let mut watches = self.tracking_watches(assumed);
        watches.extend(alarms.filter_map(|alarm| Some((alarm.alarm_name.clone(), Watch::of(alarm, &self.target)?))));
        for (name, watch) in &mut watches {
            if let Some(kept) = self.watches.remove(name).filter(|old| old.condition == watch.condition) {
                watch.actions = std::mem::replace(watch, kept).actions;
            }
        }
        self.watches = watches;
    }

    fn tracking_watches(&self, assumed: &PolicyAssumptions) -> BTreeMap<String, Watch> {
        let (owner, low_percent) = match &self.target {
            Scalable::Group(name) => (name.to_string(), assumed.group_low_alarm_percent),
            Scalable::Service { cluster, name } => {
                (format!("service/{cluster}/{name}"), assumed.service_low_alarm_percent)
            }
        };
        let mut watches = BTreeMap::new();
        for (name, policy) in &self.policies {
            let Some(Rule::Tracking(tracking)) = policy.rule() else { continue };
            let mut add = |side, comparison, datapoints| {
                let watch = Watch::tracking(name, tracking, comparison, datapoints);
                watches.extend(watch.map(|watch| (format!("TargetTracking-{owner}-Alarm{side}-{name}"), watch)));
            };
            add("High", (GreaterThanThreshold, tracking.target_value), assumed.high_alarm_datapoints);
            if !tracking.disable_scale_in {
                let threshold = tracking.target_value * f64::from(low_percent) / 100.0;
                add("Low", (LessThanThreshold, threshold), assumed.low_alarm_datapoints);
            }
        }
        watches
    }

    /// Whether a simple policy of a group has acted, and its cooldown has yet to end.
    pub(crate) fn is_cooling_down(&self, now: Time) -> bool {
        self.simple_cooldown.hold(now).is_some()
    }

    /// Starts the cooldown of a policy that has had its way.
    pub(super) fn cool_down(&mut self, proposal: &Proposal, subject: &Subject, now: Time) {
        let Proposal { request, direction, .. } = proposal;
        if *direction == Direction::Out {
            for policy in self.policies.values_mut() {
                policy.cooldown.take_if(|cooldown| cooldown.direction == Direction::In);
            }
        }
        let Some(policy) = self.policies.get_mut(&request.policy) else { return };
        if let Some(length) = policy.service_cooldown(*direction) {
            let (base, wanted) = (request.base, request.wanted);
            policy.cooldown = Some(Cooldown { direction: *direction, until: now + length, base, wanted });
        } else if let (Some(Rule::Simple { .. }), Some(spec)) = (policy.rule(), policy.group_spec()) {
            self.simple_cooldown = SimpleCooldown::AfterActivity(spec.cooldown.unwrap_or(subject.default_cooldown));
        }
    }

    /// Whether time alone can still change what the policies decide.
    pub(super) fn is_waiting(&self, subject: &Subject, now: Time) -> bool {
        let is_cooling = |policy: &Policy| policy.cooldown.is_some_and(|cooldown| now < cooldown.until);
        subject.launching + subject.terminating > 0
            || self.simple_cooldown.hold(now).is_some()
            || self.policies.values().any(|policy| is_cooling(policy) || subject.warming(policy, now) > 0)
    }
}
