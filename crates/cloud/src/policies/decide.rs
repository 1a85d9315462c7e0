//! From the alarms that are going off to one decision.

use plimsoll_model::scaling::{AdjustmentType, Scalable, TargetTracking};
use plimsoll_model::{Seconds, Time};

use super::arithmetic::{adjusted, step_at, tracked};
use super::policy::{Direction, Policy, Rule};
use super::reading::Supply;
use super::{AlarmState, Hold, Request, Scaler, Watch};

/// A group or a service, as its policies see it.
#[derive(Clone, Debug, Default)]
pub(super) struct Subject {
    pub min: u32,
    pub max: u32,
    pub desired: u32,
    pub supply: Supply,
    /// Since when each instance has been in service, with its weight. Tasks need no warm-up, and are not listed.
    pub in_service_since: Vec<(Time, u32)>,
    pub launching: u32,
    pub terminating: u32,
    pub default_warmup: Seconds,
    pub default_cooldown: Seconds,
    pub is_deploying: bool,
    pub is_out_suspended: bool,
    pub is_in_suspended: bool,
}

/// What one policy would do.
#[derive(Clone, Debug)]
pub(super) struct Proposal {
    pub request: Request,
    pub direction: Direction,
    /// The new desired capacity, or why there is none.
    pub outcome: Result<u32, Hold>,
}

impl Subject {
    /// The capacity in service that `policy` does not count yet.
    pub fn warming(&self, policy: &Policy, now: Time) -> u32 {
        let warmup = policy.group_spec().and_then(|spec| spec.estimated_instance_warmup).unwrap_or(self.default_warmup);
        self.in_service_since.iter().filter(|(since, _)| now < *since + warmup).map(|(_, weight)| weight).sum()
    }
}

/// What every policy that is being invoked proposes, with the one that prevails first.
pub(super) fn proposals(scaler: &Scaler, subject: &Subject, now: Time) -> Vec<Proposal> {
    let mut proposals: Vec<_> = (scaler.watches.iter())
        .flat_map(|(alarm, watch)| {
            let invoked = watch.actions.iter().filter(|(state, _)| *state == watch.state);
            invoked.filter_map(move |(_, name)| {
                Invocation { scaler, subject, now, alarm, watch, name, policy: scaler.policies.get(name)? }.propose()
            })
        })
        .collect();
    // The largest capacity wins. A policy that is kept from scaling in leaves the others free to.
    proposals.sort_by_key(|proposal| {
        std::cmp::Reverse(match (&proposal.outcome, proposal.direction) {
            (Ok(desired), _) => Some(*desired),
            (Err(Hold::Covered), _) | (Err(_), Direction::Out) => Some(subject.desired),
            (Err(_), Direction::In) => None,
        })
    });
    proposals
}

/// An alarm calling on a policy.
struct Invocation<'a> {
    scaler: &'a Scaler,
    subject: &'a Subject,
    now: Time,
    alarm: &'a str,
    watch: &'a Watch,
    name: &'a str,
    policy: &'a Policy,
}

/// A policy's arithmetic: it takes `base` to `wanted`.
struct Sum {
    direction: Direction,
    base: u32,
    wanted: u32,
}

impl Invocation<'_> {
    fn propose(&self) -> Option<Proposal> {
        let (rule, condition) = (self.policy.rule()?, &self.watch.condition);
        let sum = match rule {
            Rule::Tracking(tracking) => self.track(tracking)?,
            Rule::Steps { kind, min_magnitude, steps } => {
                let step = step_at(steps, self.watch.latest()? - condition.threshold, condition.is_high())?;
                self.adjust(rule, kind, step.scaling_adjustment, min_magnitude)?
            }
            Rule::Simple { kind, min_magnitude, amount } => self.adjust(rule, kind, amount, min_magnitude)?,
            Rule::Predictive => return None,
        };
        let request = Request {
            policy: self.name.to_owned(),
            alarm: self.alarm.to_owned(),
            metric: condition.source.metric.clone(),
            value: self.watch.latest(),
            target_value: if let Rule::Tracking(tracking) = rule { Some(tracking.target_value) } else { None },
            base: sum.base,
            wanted: sum.wanted,
        };
        let outcome = self.bounded(&sum).and_then(|desired| self.obstacle(rule, &sum).map_or(Ok(desired), Err));
        Some(Proposal { request, direction: sum.direction, outcome })
    }

    fn warmed(&self) -> u32 {
        self.subject.supply.capacity.saturating_sub(self.subject.warming(self.policy, self.now))
    }

    fn track(&self, tracking: &TargetTracking) -> Option<Sum> {
        let direction = if self.watch.condition.is_high() { Direction::Out } else { Direction::In };
        let base = if direction == Direction::Out { self.warmed() } else { self.subject.supply.capacity };
        let wanted = match (&self.scaler.target, base, direction) {
            (Scalable::Service { .. }, 0, Direction::Out) => 1,
            _ => tracked(base, self.watch.latest()?, tracking.target_value),
        };
        Some(Sum { direction, base, wanted })
    }

    fn adjust(&self, rule: Rule<'_>, kind: AdjustmentType, amount: i32, min_magnitude: u32) -> Option<Sum> {
        let Subject { desired, supply, launching, terminating, .. } = *self.subject;
        let change = i64::from(amount) - if kind == AdjustmentType::ExactCapacity { desired.into() } else { 0 };
        let direction = match change {
            0 if kind != AdjustmentType::ExactCapacity => return None,
            ..0 => Direction::In,
            _ => Direction::Out,
        };
        let base = match (rule, direction) {
            (Rule::Simple { .. }, _) => supply.capacity + launching,
            (_, Direction::In) => supply.capacity + terminating,
            (_, Direction::Out) => self.policy.cooling(direction, self.now).map_or(self.warmed(), |since| since.base),
        };
        Some(Sum { direction, base, wanted: adjusted(base, kind, amount, min_magnitude) })
    }

    /// A policy moves the desired capacity only in its own direction, even from outside the bounds.
    fn bounded(&self, sum: &Sum) -> Result<u32, Hold> {
        let Subject { min, max, desired, .. } = *self.subject;
        let bounded = sum.wanted.min(max).max(min);
        match sum.direction {
            Direction::Out if bounded > desired => Ok(bounded),
            Direction::In if bounded < desired => Ok(bounded),
            Direction::Out if sum.wanted > desired => Err(Hold::AtMaximum { max }),
            Direction::In if sum.wanted < desired => Err(Hold::AtMinimum { min }),
            _ => Err(Hold::Covered),
        }
    }

    fn obstacle(&self, rule: Rule<'_>, sum: &Sum) -> Option<Hold> {
        let (subject, cooling) = (self.subject, self.policy.cooling(sum.direction, self.now));
        let warming = subject.warming(self.policy, self.now) + subject.launching;
        match (rule, sum.direction) {
            (_, Direction::Out) if subject.is_out_suspended => Some(Hold::Suspended),
            (_, Direction::In) if subject.is_in_suspended => Some(Hold::Suspended),
            (Rule::Simple { .. }, _) => self.scaler.simple_cooldown.hold(self.now),
            (Rule::Tracking(_), Direction::Out) => cooling
                .filter(|last| sum.wanted.saturating_sub(sum.base) <= last.wanted.saturating_sub(last.base))
                .map(|last| Hold::Cooldown { until: last.until }),
            (_, Direction::Out) => None,
            _ if subject.is_deploying => Some(Hold::Deploying),
            _ if warming > 0 => Some(Hold::WarmingUp { capacity: warming }),
            (Rule::Tracking(_), _) if let Some(policy) = self.dissenter() => Some(Hold::OtherPolicy { policy }),
            _ => cooling.map(|last| Hold::Cooldown { until: last.until }),
        }
    }

    /// A target tracking policy that may scale in and does not ask to.
    fn dissenter(&self) -> Option<String> {
        let Scaler { watches, policies, .. } = self.scaler;
        let quiet = watches.values().filter(|watch| !watch.condition.is_high() && watch.state != AlarmState::Alarm);
        quiet
            .flat_map(|watch| &watch.actions)
            .find(|(_, name)| matches!(policies.get(name).and_then(Policy::rule), Some(Rule::Tracking(_))))
            .map(|(_, name)| name.clone())
    }
}
