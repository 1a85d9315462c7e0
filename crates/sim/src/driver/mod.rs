//! Takes a cloud through a scenario.

mod assumed;
mod backlog;
mod groups;
mod ineffective;
mod outset;
mod settling;
mod standalone;
mod starter;
mod steps;
mod world;

use std::borrow::Cow;
use std::collections::VecDeque;

use plimsoll_cloud::{ApiError, Cloud, Event};
use plimsoll_model::scenario::{HORIZON, Scenario, Step};
use plimsoll_model::{Diagnostic, Errors, Origin, Seconds, Time};

pub use self::assumed::ASSUMED_WORKLOAD;
use self::outset::Outset;
pub use self::outset::{deployed, share_assumed_workload};
use self::standalone::Standalone;
pub use self::starter::{Starter, StarterGroup, StarterService};
use crate::caveats::price_notes;
use crate::control::Control;
use crate::ledger::Ledger;
use crate::{AgainstReal, Blocker, Observer, Policy, Progress, Run};

/// How long a run without a duration waits, after its workload's last event, for the cloud to come to rest.
const SETTLING: Seconds = Seconds::HOUR;
const EVENTS_PER_PROGRESS: usize = 4096;

/// Runs a scenario under one policy. The same scenario gives the same result and the same events.
pub fn simulate(scenario: &Scenario, policy: Policy, observer: &mut impl Observer) -> Result<Run, Errors> {
    simulate_for_at_least(Seconds::ZERO, scenario, policy, observer)
}

/// Like [`simulate`], but a run without a duration goes on for `least` even if it is at rest sooner.
pub fn simulate_for_at_least(
    least: Seconds,
    scenario: &Scenario,
    policy: Policy,
    observer: &mut impl Observer,
) -> Result<Run, Errors> {
    let mut rewritten = None;
    let mut driver = Driver::new(scenario, policy, &mut rewritten)?;
    let end = driver.work(observer)?;
    let earliest = scenario.duration.map_or(Time::ZERO + scenario.settle + least, |_| end);
    driver.finish(end.max(earliest), observer)
}

/// A run that is under way.
pub struct Driver<'a> {
    scenario: &'a Scenario,
    policy: Policy,
    blockers: Vec<Blocker>,
    cloud: Cloud,
    control: Control,
    /// Those still to come.
    steps: VecDeque<Step>,
    /// The last step, arrival or turn of a fault; once a run has a fixed end, that.
    script_end: Time,
    standalone: Standalone<'a>,
    ledger: Ledger,
    notes: Vec<Diagnostic>,
    events: Vec<(Time, Event)>,
    /// Events since progress was last reported.
    seen: usize,
}

impl<'a> Driver<'a> {
    /// `rewritten` gives a home to the scenario, if the policy makes another of it.
    pub fn new(scenario: &'a Scenario, policy: Policy, rewritten: &'a mut Option<Scenario>) -> Result<Self, Errors> {
        let (Outset { scenario, mut cloud, steps, mut notes, blockers }, mut ledger) =
            outset::prepare(scenario, policy)?;
        let scenario = match scenario {
            Cow::Borrowed(scenario) => scenario,
            Cow::Owned(scenario) => &*rewritten.insert(scenario),
        };
        let control = Control::take_over(&mut cloud, scenario, policy, &mut notes)?;
        ledger.steered = control.purchasable(&cloud);
        notes.extend(ineffective::warnings(scenario));
        if policy == Policy::Plimsoll {
            notes.extend(ineffective::headroom(scenario, &ledger.steered));
        }
        let standalone = Standalone::new(&mut cloud, scenario)?;
        let (script_end, steps) = (script_end(scenario, &steps), steps.into());
        let (events, seen) = Default::default();
        Ok(Self {
            scenario,
            policy,
            blockers,
            cloud,
            control,
            steps,
            script_end,
            standalone,
            ledger,
            notes,
            events,
            seen,
        })
    }

    /// Starts the run, and returns when it would end if it were alone. Without a duration, that takes the whole workload.
    pub fn work(&mut self, observer: &mut dyn Observer) -> Result<Time, Errors> {
        observer.turn_to(self.policy);
        self.tick(Time::ZERO, observer)?;
        if self.scenario.settle > Seconds::ZERO {
            self.settle(observer)?;
        }
        self.scenario.duration.map_or_else(|| self.run_workload(observer), |duration| Ok(Time::ZERO + duration))
    }

    fn settle(&mut self, observer: &mut dyn Observer) -> Result<(), Errors> {
        let start = Time::ZERO + self.scenario.settle;
        self.run_until(start, observer)?;
        self.ledger.end_settling(&self.cloud);
        let message = format!("the fleet settled for {start} before the start, which no figure counts");
        self.notes.push(Diagnostic::assumption(message).at(self.scenario.origin.locate("settle")));
        self.tick(start, observer)
    }

    /// The scenario does nothing at `end` itself, when it could have no effect.
    fn run_until(&mut self, end: Time, observer: &mut dyn Observer) -> Result<(), Errors> {
        while let Some(next) = self.next_moment().filter(|next| *next < end) {
            self.tick(next, observer)?;
        }
        self.ledger.begin_second(end);
        self.cloud.advance_to(end);
        self.pass_on_events(observer);
        self.ledger.end_second(&self.cloud);
        Ok(())
    }

    /// Returns when the cloud will be at rest.
    fn run_workload(&mut self, observer: &mut dyn Observer) -> Result<Time, Errors> {
        let horizon = Time::ZERO + HORIZON;
        loop {
            // Tasks that wait for an hour while none starts or runs are not going to.
            let patience = if self.standalone.has_waiting() { SETTLING } else { Seconds::ZERO };
            let last_event = self.script_end.max(self.standalone.last_event()).min(horizon);
            let limit = (last_event + patience).min(horizon);
            match self.next_moment() {
                Some(next) if next <= limit => self.tick(next, observer)?,
                _ if self.standalone.has_waiting() => return Ok(limit),
                _ => return Ok(self.rest_after(last_event)),
            }
        }
    }

    /// The cloud's last event in the settling time. Its timers do not tell, as many lead to nothing, so a copy goes ahead.
    fn rest_after(&self, last_event: Time) -> Time {
        let rest = self.control.clone().last_activity(self.cloud.clone(), last_event + SETTLING).unwrap_or(last_event);
        rest.max(self.cloud.now()).max(Time::ZERO + self.scenario.settle + Seconds::MINUTE)
    }

    fn next_moment(&self) -> Option<Time> {
        let next_step = self.steps.front().map(|step| step.at);
        [self.cloud.next_timer(), next_step, self.standalone.next_moment(), self.control.next_moment()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Everything that happens in one second: the cloud acts first, then the scenario, and each reacts to the other.
    fn tick(&mut self, now: Time, observer: &mut dyn Observer) -> Result<(), Errors> {
        self.ledger.begin_second(now);
        self.cloud.advance_to(now);
        self.pass_on_events(observer);
        while let Some(step) = self.steps.pop_front_if(|step| step.at <= now) {
            steps::take(&mut self.cloud, &step, self.scenario.settle, &mut self.notes)?;
            self.control.notice_step(&step, now);
        }
        self.control.act(&mut self.cloud, observer);
        loop {
            self.cloud.advance_to(now);
            self.pass_on_events(observer);
            if !self.standalone.act(&mut self.cloud, &mut self.ledger)? {
                break;
            }
        }
        self.standalone.end_second(now, &mut self.ledger);
        self.ledger.end_second(&self.cloud);
        observer.levels(now, self.ledger.levels(self.standalone.refused()), &self.cloud);
        Ok(())
    }

    fn pass_on_events(&mut self, observer: &mut dyn Observer) {
        self.cloud.drain_events(&mut self.events);
        self.seen += self.events.len();
        for (time, event) in self.events.drain(..) {
            self.ledger.record(&event, &self.cloud);
            self.standalone.react(&event, &self.cloud, &mut self.ledger);
            self.control.notice(&event, &self.cloud);
            observer.event(time, &event, &self.cloud);
        }
        if self.seen >= EVENTS_PER_PROGRESS {
            self.seen = 0;
            let now = self.cloud.now();
            observer.progress(Progress { now, end: self.script_end.max(now) });
        }
    }

    /// Runs on to `end`, which is no earlier than what [`Self::work`] returned.
    pub fn finish(mut self, end: Time, observer: &mut dyn Observer) -> Result<Run, Errors> {
        observer.turn_to(self.policy);
        self.script_end = end;
        self.run_until(end, observer)?;
        self.notes.extend(price_notes(&self.cloud, self.scenario));
        self.control.finish(&self.cloud, observer);
        observer.finish(&self.cloud);
        self.standalone.finish(&self.cloud, &mut self.ledger);
        self.notes.extend(self.cloud.scaling_gaps().iter().map(|gap| gap.warning()));
        let mut notes = Vec::new();
        for note in self.notes {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        let run = self.ledger.finish(&self.cloud, self.policy, notes);
        let real = self.scenario.real.iter().filter(|_| self.policy == Policy::Ecs);
        Ok(Run { blockers: self.blockers, real: real.map(|series| AgainstReal::of(series, &run)).collect(), ..run })
    }
}

/// Before the stack, so that a shortage or a reservation at the start meets the first launches.
fn prepare_ec2(cloud: &mut Cloud, scenario: &Scenario) -> Result<(), Errors> {
    let mut errors = Vec::new();
    let mut check = |path: String, error: Option<ApiError>| {
        for violation in error.into_iter().flat_map(|error| error.violations) {
            let violation = violation.within(&path);
            let position = scenario.origin.locate(&violation.path);
            errors.push(Diagnostic::unusable(violation.message).help(violation.help).at(position));
        }
    };
    for (index, fault) in scenario.faults.iter().enumerate() {
        check(format!("faults.{index}"), cloud.inject_fault(fault.clone()).err());
    }
    for (index, reservation) in scenario.capacity_reservations.iter().enumerate() {
        check(format!("capacity_reservations.{index}"), cloud.create_capacity_reservation(reservation.clone()).err());
    }
    if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
}

fn script_end(scenario: &Scenario, steps: &[Step]) -> Time {
    let faults = scenario.faults.iter().map(|fault| fault.at + fault.lasts.unwrap_or_default());
    let arrivals = scenario.batches.iter().filter_map(|batch| Some(batch.tasks.tasks().last()?.arrival()));
    steps.iter().map(steps::end).chain(faults).chain(arrivals).fold(Time::ZERO + scenario.settle, Time::max)
}

fn refused(error: ApiError, origin: &Origin) -> Errors {
    Errors(error.violations.into_iter().map(|violation| violation.located(origin)).collect())
}
