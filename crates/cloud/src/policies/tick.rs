//! Sampling the metrics and acting on the alarms, for as long as anything can change.

use plimsoll_model::scaling::Scalable;

use super::decide::{Proposal, Subject, proposals};
use super::policy::{Policy, Rule};
use super::scaler::SimpleCooldown;
use super::{AlarmChange, AlarmState, Decision, Event, Reason, Scaler, ScalerId, Timer};
use crate::Cloud;
use crate::autoscaling::Cause;

impl Cloud {
    /// Sets a tick for the next sample of any metric that has a load.
    pub(super) fn wake(&mut self, id: ScalerId) {
        let scaler = &self.policies.scalers[id];
        let conditions = scaler.watches.values().map(|watch| &watch.condition);
        let driven = conditions.filter(|condition| condition.source.demand(&scaler.load).is_some());
        let Some(next) = driven.map(|condition| self.now.next_tick(condition.interval())).min() else { return };
        if scaler.next_tick.is_none_or(|set| next < set) {
            self.policies.scalers[id].next_tick = Some(next);
            self.set_timer(next, Timer::Tick(id));
        }
    }

    pub(super) fn tick(&mut self, id: ScalerId) {
        let now = self.now;
        let Some(scaler) = self.policies.scalers.get_mut(id) else { return };
        if scaler.next_tick.take_if(|due| *due == now).is_none() {
            return;
        }
        let Some(subject) = self.subject(&self.policies.scalers[id]) else { return };
        let is_steady = self.sample(id, &subject);
        let scaler = &mut self.policies.scalers[id];
        if let (SimpleCooldown::AfterActivity(length), 0) =
            (scaler.simple_cooldown, subject.launching + subject.terminating)
        {
            scaler.simple_cooldown = SimpleCooldown::Until(now + length);
        }
        let proposals = proposals(scaler, &subject, now);
        if !is_steady || scaler.is_waiting(&subject, now) {
            self.wake(id);
        }
        self.act(id, &subject, proposals);
    }

    /// Samples the metrics that are due. Returns whether further samples would tell the alarms nothing new.
    fn sample(&mut self, id: ScalerId, subject: &Subject) -> bool {
        let mut watches = std::mem::take(&mut self.policies.scalers[id].watches);
        let (scaler, mut changes, mut is_steady) = (&self.policies.scalers[id], Vec::new(), true);
        for (name, watch) in &mut watches {
            let Some(demand) = watch.condition.source.demand(&scaler.load) else { continue };
            if !self.now.0.is_multiple_of(watch.condition.interval().0) {
                is_steady = false;
                continue;
            }
            let is_hasty = watch.condition.is_high()
                && subject.desired == 0
                && watch.actions.iter().any(|(_, policy)| tracks_service(scaler, policy));
            let before = watch.state;
            watch.record(demand.reading(&subject.supply), is_hasty);
            is_steady &= watch.is_steady();
            if watch.state != before && [before, watch.state].contains(&AlarmState::Alarm) {
                let (target, alarm, reason) = (scaler.target.clone(), name.clone(), watch.condition.clone());
                changes.push(AlarmChange { target, alarm, state: watch.state, value: watch.latest(), reason });
            }
        }
        self.policies.scalers[id].watches = watches;
        changes.into_iter().for_each(|change| self.emit(Event::PolicyAlarmChanged(Box::new(change))));
        is_steady
    }

    fn act(&mut self, id: ScalerId, subject: &Subject, proposals: Vec<Proposal>) {
        let (now, scaler) = (self.now, &mut self.policies.scalers[id]);
        let reported = scaler.reported.take();
        let Some(Proposal { request, direction, outcome }) = proposals.first().cloned() else { return };
        let (target, from, policy) = (scaler.target.clone(), subject.desired, request.policy.clone());
        let reason = Reason::Policy { request, hold: outcome.clone().err() };
        let decision =
            Box::new(Decision { target: target.clone(), from, to: *outcome.as_ref().unwrap_or(&from), reason });
        match outcome {
            Ok(desired) => {
                let agreeing = proposals.iter().filter(|other| other.direction == direction && other.outcome.is_ok());
                agreeing.for_each(|proposal| scaler.cool_down(proposal, subject, now));
                self.emit(Event::PolicyScaled(decision));
                self.scale(&target, desired, Cause::Policy { name: policy });
                self.wake(id);
            }
            Err(hold) => {
                scaler.reported = Some((policy, hold));
                if scaler.reported != reported {
                    self.emit(Event::PolicyHeld(decision));
                }
            }
        }
    }
}

/// Such a policy starts a service that is at zero after a single datapoint.
fn tracks_service(scaler: &Scaler, policy: &str) -> bool {
    matches!(scaler.target, Scalable::Service { .. })
        && matches!(scaler.policies.get(policy).and_then(Policy::rule), Some(Rule::Tracking(_)))
}
