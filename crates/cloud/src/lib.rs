//! ECS, Auto Scaling and EC2 as a discrete-event state machine. No I/O, no wall clock.
//!
//! A [`Cloud`] changes in two ways: through commands, which are methods named after AWS's operations, and through
//! [`Cloud::advance_to`], which fires the timers that those commands set. It reports what happened, and why, as
//! [`Event`]s. Each service's module adds its own commands to `Cloud`.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod autoscaling;
pub mod ec2;
pub mod ecs;
pub mod policies;

mod deploy;
mod dollars;
mod error;
mod luck;
mod table;
mod timers;

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_model::assumptions::Assumptions;
use plimsoll_model::{Seconds, Time};
use serde::{Deserialize, Serialize};

pub use crate::deploy::Refusal;
pub use crate::error::{ApiError, ErrorCode};
pub use crate::luck::Luck;
pub use crate::table::{Id, Table};
use crate::timers::Timers;
pub use crate::timers::{Scheduled, Timer};

/// What a cloud is given at its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub seed: u64,
    /// The Unix time of [`Time::ZERO`], which schedules and dates are read against.
    pub epoch: i64,
    pub assumptions: Assumptions,
}

impl Default for Settings {
    /// Starts on Monday 5 January 2026 at 00:00 UTC.
    fn default() -> Self {
        Self { seed: 0, epoch: 1_767_571_200, assumptions: Assumptions::default() }
    }
}

/// Everything about a cloud but its catalog. Fields that are not stored are indexes, which [`Cloud::restore`] rebuilds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    settings: Settings,
    now: Time,
    timers: Timers,
    ec2: ec2::Ec2,
    autoscaling: autoscaling::AutoScaling,
    policies: policies::Policies,
    ecs: ecs::Ecs,
}

/// Something that happened or was decided.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Event {
    Ec2(ec2::Event),
    AutoScaling(autoscaling::Event),
    Policies(policies::Event),
    Ecs(ecs::Event),
}

/// The entities that were created, changed or removed since the last report.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub ec2: ec2::Changes,
    pub autoscaling: autoscaling::Changes,
    pub policies: policies::Changes,
    pub ecs: ecs::Changes,
    pub timers: TimerChanges,
}

#[derive(Clone, Debug, Default)]
pub struct TimerChanges {
    pub set: Vec<Scheduled>,
    pub fired: Vec<u64>,
}

#[derive(Clone)]
pub struct Cloud {
    catalog: Arc<Catalog>,
    settings: Settings,
    now: Time,
    timers: Timers,
    ec2: ec2::Ec2,
    autoscaling: autoscaling::AutoScaling,
    policies: policies::Policies,
    ecs: ecs::Ecs,
    events: Vec<(Time, Event)>,
    /// Kept only once somebody has asked for changes, since it grows with every timer.
    timer_changes: Option<TimerChanges>,
}

impl Cloud {
    pub fn new(catalog: Arc<Catalog>, settings: Settings) -> Self {
        let (timers, ec2, autoscaling, policies, ecs) = Default::default();
        Self::restore(catalog, State { settings, now: Time::ZERO, timers, ec2, autoscaling, policies, ecs })
    }

    /// A cloud that goes on exactly as the one that `state` was saved from would have.
    pub fn restore(catalog: Arc<Catalog>, state: State) -> Self {
        let State { settings, now, timers, ec2, autoscaling, policies, ecs } = state;
        let (events, timer_changes) = Default::default();
        let mut cloud = Self { catalog, settings, now, timers, ec2, autoscaling, policies, ecs, events, timer_changes };
        cloud.reindex_ec2();
        cloud.reindex_autoscaling();
        cloud.reindex_policies();
        cloud.reindex_ecs();
        cloud
    }

    pub fn save(&self) -> State {
        let Self { settings, now, timers, ec2, autoscaling, policies, ecs, .. } = self.clone();
        State { settings, now, timers, ec2, autoscaling, policies, ecs }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// When the next timer is due. Until then only a command can change anything.
    pub fn next_timer(&self) -> Option<Time> {
        self.timers.next()
    }

    /// Fires every timer that is due by `time`, those set meanwhile included.
    pub fn advance_to(&mut self, time: Time) {
        while let Some(Scheduled { at, id, timer }) = self.timers.pop_due(time) {
            self.now = at;
            if let Some(changes) = &mut self.timer_changes {
                changes.fired.push(id);
            }
            match timer {
                Timer::Ec2(timer) => self.fire_ec2(timer),
                Timer::AutoScaling(timer) => self.fire_autoscaling(timer),
                Timer::Policies(timer) => self.fire_policies(timer),
                Timer::Ecs(timer) => self.fire_ecs(timer),
            }
        }
        self.now = self.now.max(time);
    }

    /// Moves the events since the last call to the end of `into`, oldest first.
    pub fn drain_events(&mut self, into: &mut Vec<(Time, Event)>) {
        into.append(&mut self.events);
    }

    /// What changed since the last call. Timers are reported from the first call on.
    pub fn take_changes(&mut self) -> Changes {
        Changes {
            ec2: self.ec2.take_changes(),
            autoscaling: self.autoscaling.take_changes(),
            policies: self.policies.take_changes(),
            ecs: self.ecs.take_changes(),
            timers: self.timer_changes.replace(TimerChanges::default()).unwrap_or_default(),
        }
    }

    fn assumptions(&self) -> &Assumptions {
        &self.settings.assumptions
    }

    fn luck(&self, purpose: &str) -> Luck {
        Luck::new(self.settings.seed).of(purpose)
    }

    fn emit(&mut self, event: impl Into<Event>) {
        self.events.push((self.now, event.into()));
    }

    fn set_timer(&mut self, at: Time, timer: impl Into<Timer>) {
        let scheduled = self.timers.set(at.max(self.now), timer.into());
        if let Some(changes) = &mut self.timer_changes {
            changes.set.push(scheduled);
        }
    }

    fn set_timer_in(&mut self, delay: Seconds, timer: impl Into<Timer>) {
        self.set_timer(self.now + delay, timer);
    }
}

macro_rules! services {
    ($($module:ident: $variant:ident),*) => {
        impl Event {
            /// The reason, for an event that records a decision. Its fields hold the same reason as data.
            pub fn why(&self) -> Option<String> {
                match self {
                    $(Self::$variant(event) => event.why(),)*
                }
            }
        }

        $(
            impl From<$module::Event> for Event {
                fn from(event: $module::Event) -> Self {
                    Self::$variant(event)
                }
            }

            impl From<$module::Timer> for Timer {
                fn from(timer: $module::Timer) -> Self {
                    Self::$variant(timer)
                }
            }
        )*
    };
}
services!(ec2: Ec2, autoscaling: AutoScaling, policies: Policies, ecs: Ecs);
