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
mod rows;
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
use crate::rows::Report;
pub use crate::rows::{Extent, Row, RowError};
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
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    settings: Settings,
    now: Time,
    timers: Timers,
    ec2: ec2::Ec2,
    autoscaling: autoscaling::AutoScaling,
    policies: policies::Policies,
    ecs: ecs::Ecs,
}

impl State {
    /// Takes back a row of [`Cloud::take_rows`], in any order. What no row gives keeps its default.
    pub fn read_row(&mut self, kind: &str, key: Option<u64>, json: &str) -> Result<(), RowError> {
        match kind.split_once('.').unwrap_or((kind, "")) {
            ("settings", "") => self.settings = serde_json::from_str(json)?,
            ("now", "") => self.now = serde_json::from_str(json)?,
            ("timers", "") => self.timers.read_row(key, json)?,
            ("ec2", field) => self.ec2.read_row(field, key, json)?,
            ("autoscaling", field) => self.autoscaling.read_row(field, key, json)?,
            ("policies", field) => self.policies.read_row(field, key, json)?,
            ("ecs", field) => self.ecs.read_row(field, key, json)?,
            _ => return Err(RowError::Unknown),
        }
        Ok(())
    }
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
}

impl Cloud {
    pub fn new(catalog: Arc<Catalog>, settings: Settings) -> Self {
        Self::restore(catalog, State { settings, ..State::default() })
    }

    /// A cloud that goes on exactly as the one that `state` was saved from would have.
    pub fn restore(catalog: Arc<Catalog>, state: State) -> Self {
        let State { settings, now, timers, ec2, autoscaling, policies, ecs } = state;
        let mut cloud = Self { catalog, settings, now, timers, ec2, autoscaling, policies, ecs, events: Vec::new() };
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
        while let Some(Scheduled { at, timer, .. }) = self.timers.pop_due(time) {
            self.now = at;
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

    /// The state as rows. The first report of a cloud that was not read from rows must be of [`Extent::All`].
    pub fn take_rows(&mut self, extent: Extent) -> Result<Vec<Row>, RowError> {
        let Self { catalog: _, events: _, settings, now, timers, ec2, autoscaling, policies, ecs } = self;
        let mut report = Report { extent, rows: Vec::new() };
        if extent == Extent::All {
            report.add("settings", None, Some(settings))?;
        }
        report.add("now", None, Some(now))?;
        timers.report("timers", &mut report)?;
        ec2.report(&mut report)?;
        autoscaling.report(&mut report)?;
        policies.report(&mut report)?;
        ecs.report(&mut report)?;
        Ok(report.rows)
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
        self.timers.set(at.max(self.now), timer.into());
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
