//! Watching a run while it happens.

use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::Time;

use crate::{Amount, Decision, Policy, Variant};

/// Sees every event once, in time order. `()` watches nothing, and a pair watches with both.
pub trait Observer {
    /// What follows is of a run of this scenario. A comparison calls it before each [`Observer::turn_to`].
    fn turn_to_variant(&mut self, _variant: &Variant) {}

    /// What follows is of the run under this policy. The runs of a comparison may take turns.
    fn turn_to(&mut self, _policy: Policy) {}

    /// `cloud` is at `time`, and may be past later events of the same second.
    fn event(&mut self, _time: Time, _event: &Event, _cloud: &Cloud) {}

    /// A controller's decision, before the events that it causes.
    fn decision(&mut self, _time: Time, _decision: &Decision) {}

    /// Called at the end of each second in which anything happened. The levels hold until the next call.
    fn levels(&mut self, _time: Time, _levels: Levels, _cloud: &Cloud) {}

    /// Called every few thousand events.
    fn progress(&mut self, _progress: Progress) {}

    /// Called once, with the cloud as the run leaves it.
    fn finish(&mut self, _cloud: &Cloud) {}
}

/// What the cloud alone cannot tell, as it does not see the tasks that it refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Levels {
    /// What tasks ask for, placed or waiting.
    pub demand: Amount,
    /// What placed tasks reserve.
    pub reserved: Amount,
    /// What billed instances register, and the billed size of Fargate tasks.
    pub capacity: Amount,
    /// Tasks that wait outside ECS's queue, to be submitted again.
    pub refused: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub now: Time,
    /// An estimate, unless the scenario has a duration. Never before `now`.
    pub end: Time,
}

impl Observer for () {}

impl<T: Observer + ?Sized> Observer for &mut T {
    fn turn_to_variant(&mut self, variant: &Variant) {
        T::turn_to_variant(self, variant);
    }

    fn turn_to(&mut self, policy: Policy) {
        T::turn_to(self, policy);
    }

    fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        T::event(self, time, event, cloud);
    }

    fn decision(&mut self, time: Time, decision: &Decision) {
        T::decision(self, time, decision);
    }

    fn levels(&mut self, time: Time, levels: Levels, cloud: &Cloud) {
        T::levels(self, time, levels, cloud);
    }

    fn progress(&mut self, progress: Progress) {
        T::progress(self, progress);
    }

    fn finish(&mut self, cloud: &Cloud) {
        T::finish(self, cloud);
    }
}

impl<T: Observer> Observer for Option<T> {
    fn turn_to_variant(&mut self, variant: &Variant) {
        self.iter_mut().for_each(|observer| observer.turn_to_variant(variant));
    }

    fn turn_to(&mut self, policy: Policy) {
        self.iter_mut().for_each(|observer| observer.turn_to(policy));
    }

    fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        self.iter_mut().for_each(|observer| observer.event(time, event, cloud));
    }

    fn decision(&mut self, time: Time, decision: &Decision) {
        self.iter_mut().for_each(|observer| observer.decision(time, decision));
    }

    fn levels(&mut self, time: Time, levels: Levels, cloud: &Cloud) {
        self.iter_mut().for_each(|observer| observer.levels(time, levels, cloud));
    }

    fn progress(&mut self, progress: Progress) {
        self.iter_mut().for_each(|observer| observer.progress(progress));
    }

    fn finish(&mut self, cloud: &Cloud) {
        self.iter_mut().for_each(|observer| observer.finish(cloud));
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn turn_to_variant(&mut self, variant: &Variant) {
        self.0.turn_to_variant(variant);
        self.1.turn_to_variant(variant);
    }

    fn turn_to(&mut self, policy: Policy) {
        self.0.turn_to(policy);
        self.1.turn_to(policy);
    }

    fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        self.0.event(time, event, cloud);
        self.1.event(time, event, cloud);
    }

    fn decision(&mut self, time: Time, decision: &Decision) {
        self.0.decision(time, decision);
        self.1.decision(time, decision);
    }

    fn levels(&mut self, time: Time, levels: Levels, cloud: &Cloud) {
        self.0.levels(time, levels, cloud);
        self.1.levels(time, levels, cloud);
    }

    fn progress(&mut self, progress: Progress) {
        self.0.progress(progress);
        self.1.progress(progress);
    }

    fn finish(&mut self, cloud: &Cloud) {
        self.0.finish(cloud);
        self.1.finish(cloud);
    }
}
