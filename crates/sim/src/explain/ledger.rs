//! What is kept for each group and instance while a run goes on.

use plimsoll_cloud::autoscaling::{self, Event, Group, LaunchFailure};
use plimsoll_cloud::ecs::Provider;
use plimsoll_model::{ClusterName, Seconds, Time};
use plimsoll_planner::Mode;

use super::Loss;
use super::backlog::Backlog;
use super::occupancy::{Census, Change, Host};

/// Why an instance was launched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Occasion {
    ColdStart,
    Flap,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub host: Host,
    pub occasion: Occasion,
    pub has_run_task: bool,
    /// It was told to join a cluster that does not exist, or is not its provider's.
    pub is_astray: bool,
    /// With the number of tasks that it had.
    pub lost: Option<(Loss, u32)>,
    is_coming: bool,
}

impl Entry {
    pub fn never_joined(&self) -> bool {
        self.is_astray && !self.has_run_task
    }

    /// A loss counts once, at the first sign of it. A group's own choice is one only if the instance has tasks.
    pub fn lose(&mut self, to: Loss) {
        if to != Loss::Termination || self.host.tasks > 0 {
            self.lost.get_or_insert((to, self.host.tasks));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct GroupLedger {
    pub census: Census,
    pub backlog: Backlog,
    /// What its controller does, if it has one.
    pub mode: Option<Mode>,
    pub max_size: u32,
    pub warm_up: Seconds,
    pub cold_starts: u32,
    /// The tasks that waited, and the instances that the group then wanted.
    pub first_cold_start: Option<(u32, u32)>,
    pub flaps: u32,
    pub scale_outs: u32,
    /// The cluster that its agents are told to join, if that is a wrong one.
    pub wrong_cluster: Option<ClusterName>,
    pub worst_failure: Option<LaunchFailure>,
    /// The occasion of the latest scale-out, and how many of its launches are still to come.
    step: (Occasion, u32),
}

impl GroupLedger {
    pub fn advance_to(&mut self, time: Time) {
        self.census.has_waiting = self.backlog.waiting > 0 && self.mode.is_none();
        self.census.advance_to(time);
        self.backlog.advance_to(time);
    }

    /// Reads the group's settings, which may have changed with any of its events.
    pub fn refresh(&mut self, group: &Group, provider: Option<&Provider>, mode: Option<Mode>, settle: Seconds) {
        self.mode = mode.filter(|_| provider.is_some_and(|provider| !provider.clusters.is_empty()));
        let scaling = provider.and_then(Provider::scaling).filter(|_| self.mode != Some(Mode::Own));
        self.census.keep.target = scaling.map(|scaling| scaling.target_capacity);
        self.warm_up = scaling.map_or(Seconds::ZERO, |scaling| scaling.instance_warmup_period);
        self.max_size = group.spec.max_size;
        self.census.keep.min_size = group.spec.min_size;
        self.backlog.is_at_max_size = group.desired >= group.spec.max_size;
        self.backlog.is_short = group.capacity() < group.desired;
        self.backlog.is_failing &= self.backlog.is_short;
        self.backlog.has_hosts &= group.desired > 0;
        // Scale-out resumes with the first datapoint after the warm-up.
        let warm = group.last_launch().filter(|_| self.warm_up > Seconds::ZERO).map(|launch| launch + self.warm_up);
        self.backlog.warm_at =
            warm.map_or(Time::ZERO, |warm| Time(warm.0.next_multiple_of(Seconds::MINUTE.0)) - settle);
    }

    pub fn forget_counts(&mut self) {
        (self.cold_starts, self.first_cold_start, self.flaps, self.scale_outs) = Default::default();
    }

    pub fn record(&mut self, event: &Event) {
        match *event {
            Event::DesiredCapacityChanged { from, to, reason: autoscaling::Cause::ManagedScaling, .. } if to > from => {
                self.step = (self.scale_out(from, to), to - from);
            }
            Event::DesiredCapacityChanged { .. } => self.step = Default::default(),
            Event::LaunchFailed { ref reason, .. } => {
                self.backlog.is_failing = true;
                if self.worst_failure.as_ref().is_none_or(|worst| worst.missing < reason.missing) {
                    self.worst_failure = Some(LaunchFailure::clone(reason));
                }
            }
            _ => {}
        }
    }

    fn scale_out(&mut self, from: u32, to: u32) -> Occasion {
        match (from, self.backlog.waiting) {
            (0, 0) => {
                self.flaps += u32::from(self.census.keep.target < Some(100));
                Occasion::Flap
            }
            (0, waiting) => {
                self.cold_starts += 1;
                self.first_cold_start.get_or_insert((waiting, to));
                Occasion::ColdStart
            }
            (_, waiting) => {
                self.scale_outs += u32::from(waiting > 0);
                Occasion::Other
            }
        }
    }

    /// An instance is on its way into service, newly launched or from the warm pool. Returns whether managed
    /// scaling or a controller asked for it.
    pub fn expect(&mut self, entry: &mut Entry) -> bool {
        let (occasion, left) = self.step;
        if left > 0 {
            (entry.occasion, self.step.1) = (occasion, left - 1);
        }
        self.backlog.coming += u32::from(!std::mem::replace(&mut entry.is_coming, true));
        left > 0 || self.mode == Some(Mode::Own)
    }

    pub fn change(&mut self, time: Time, entry: &mut Entry, change: Change) {
        match change {
            Change::Joined(_) | Change::Left => {
                self.backlog.coming -= u32::from(std::mem::take(&mut entry.is_coming));
                self.backlog.has_hosts |= matches!(change, Change::Joined(_));
            }
            Change::Placed { is_daemon, .. } => entry.has_run_task |= !is_daemon,
            Change::Billed | Change::Stopped { .. } => {}
        }
        entry.host.change(time, change, &mut self.census);
    }
}
