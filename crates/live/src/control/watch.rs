//! Signs that AWS does not behave as `own` assumes, or that managed scaling would do better. No I/O.

use std::collections::BTreeMap;
use std::fmt;

use plimsoll_model::{Resources, Seconds, ServiceName, Time};
use plimsoll_planner::{Bin, Reason, Status};
use serde::Serialize;

use crate::snapshot::Mirror;
use crate::{Error, View};

/// Inside the 10 minutes after which ECS may stop a waiting task.
const LONGEST_WAIT: Seconds = Seconds::minutes(8);
const LONGEST_UNQUEUED: Seconds = Seconds::minutes(3);
const LONGEST_REFUSAL: Seconds = Seconds::MINUTE;
const FAILED_BOOTS: u32 = 2;
const FAILED_LAUNCHES: u32 = 3;
const STRAY_LAUNCHES: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Alarm {
    QueuedTooLong { size: Resources, for_s: Seconds },
    NotQueued { service: ServiceName },
    NotPlaced { size: Resources },
    LargeTaskNotPlaced { size: Resources },
    SteeringIgnored,
    SteeringRefused,
    LaunchesFail { error: String },
    InstancesDoNotJoin,
}

/// What came of asking for a launch. A pool without capacity says nothing either way.
pub enum Launch {
    AsAsked,
    OtherType,
    Failed(String),
}

#[derive(Default)]
pub struct Watch {
    /// Waiting counts from here: from the take-over, and from the last time that a limit of the operator's stopped a launch.
    answerable_since: Option<Time>,
    has_seen_queueing: bool,
    services: BTreeMap<ServiceName, Shortfall>,
    failed_boots: u32,
    last_failed_boot: Time,
    failed_launches: u32,
    stray_launches: u32,
    alarm: Option<Alarm>,
}

#[derive(Default)]
struct Shortfall {
    /// Its desired count when it last had all its tasks.
    met: u32,
    since: Option<Time>,
}

/// A group that is too busy to have its types changed stops a cycle before there is any plan to watch.
#[derive(Default)]
pub struct Refusals {
    since: Option<Time>,
}

impl Refusals {
    pub fn alarm(&mut self, error: Option<&Error>, now: Time) -> Option<Alarm> {
        self.since = error.is_some_and(Error::is_busy).then(|| self.since.unwrap_or(now));
        self.since.filter(|&since| now - since >= LONGEST_REFUSAL).map(|_| Alarm::SteeringRefused)
    }
}

impl Watch {
    pub fn saw_limit(&mut self, now: Time) {
        self.answerable_since = Some(now);
    }

    pub fn saw_launch(&mut self, launch: Launch) {
        match launch {
            Launch::AsAsked => (self.failed_launches, self.stray_launches) = (0, 0),
            Launch::OtherType => {
                self.stray_launches += 1;
                self.raise_if(self.stray_launches >= STRAY_LAUNCHES, Alarm::SteeringIgnored);
            }
            Launch::Failed(error) => {
                self.failed_launches += 1;
                self.raise_if(self.failed_launches >= FAILED_LAUNCHES, Alarm::LaunchesFail { error });
            }
        }
    }

    pub fn saw_decision(&mut self, reason: Reason, mirror: &Mirror) {
        let snapshot = mirror.snapshot();
        match reason {
            Reason::NeverRegistered { .. } => {
                let mut joined = snapshot.instances.iter().filter(|instance| instance.status == Status::Active);
                let has_recovered = joined.any(|instance| instance.launched >= self.last_failed_boot);
                self.failed_boots = if has_recovered { 1 } else { self.failed_boots + 1 };
                self.last_failed_boot = snapshot.now;
                self.raise_if(self.failed_boots >= FAILED_BOOTS, Alarm::InstancesDoNotJoin);
            }
            Reason::NeverPlaced { size } if mirror.exceeds_own_types(size) => {
                self.raise_if(true, Alarm::LargeTaskNotPlaced { size });
            }
            // A standalone task may have been given constraints, which cannot be read.
            Reason::NeverPlaced { size } => {
                let mut waiting = snapshot.waiting.keys().map(|&kind| &snapshot[kind]);
                self.raise_if(
                    waiting.any(|kind| kind.size == size && kind.service.is_some()),
                    Alarm::NotPlaced { size },
                );
            }
            _ => {}
        }
    }

    /// To be asked after each plan.
    pub fn alarm(&mut self, mirror: &mut Mirror, view: &View) -> Option<Alarm> {
        let snapshot = mirror.snapshot();
        let size = snapshot.instances.iter().filter(|instance| instance.status != Status::Leaving).count();
        if size >= snapshot.max_size as usize {
            self.saw_limit(snapshot.now);
        }
        let since = *self.answerable_since.get_or_insert(snapshot.now);
        for (&kind, waiting) in snapshot.waiting.iter().filter(|(kind, _)| mirror.is_servable(**kind)) {
            self.has_seen_queueing |= waiting.since >= since;
            let alarm = Alarm::QueuedTooLong { size: snapshot[kind].size, for_s: snapshot.now - waiting.since };
            self.raise_if(snapshot.now - waiting.since.max(since) >= LONGEST_WAIT, alarm);
        }
        if view.is_whole() {
            self.look_for_unqueued(mirror, view);
        }
        self.alarm.clone()
    }

    /// A service that lacks tasks, and room for them, should have some in the queue.
    fn look_for_unqueued(&mut self, mirror: &mut Mirror, view: &View) {
        let (owed, snapshot) = (mirror.owed(view), mirror.snapshot());
        let (now, mut overdue) = (snapshot.now, None);
        self.services.retain(|name, _| view.services.contains_key(name));
        for (name, service) in &view.services {
            let shortfall = self.services.entry(name.clone()).or_default();
            let Some(&(kind, _)) = owed.get(name) else {
                *shortfall = Shortfall { met: service.desired, since: None };
                continue;
            };
            let mut open = snapshot.instances.iter().filter(|instance| instance.status == Status::Active);
            let has_room = open.any(|it| Bin::of(snapshot, it).room_for(snapshot, Some(kind), &snapshot[kind]) > 0);
            // ECS starts the tasks of a crashing service ever more slowly, which looks the same.
            let may_be_crashing = self.has_seen_queueing && service.desired <= shortfall.met;
            if has_room
                || may_be_crashing
                || snapshot.is_queue_full
                || !snapshot.waiting.is_empty()
                || !mirror.is_servable(kind)
            {
                shortfall.since = None;
            } else if now - *shortfall.since.get_or_insert(now) >= LONGEST_UNQUEUED {
                overdue = Some(Alarm::NotQueued { service: name.clone() });
            }
        }
        self.alarm = self.alarm.take().or(overdue);
    }

    fn raise_if(&mut self, applies: bool, alarm: Alarm) {
        self.alarm = self.alarm.take().or(applies.then_some(alarm));
    }
}

impl fmt::Display for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::QueuedTooLong { size, for_s } => write!(f, "A task of {size} has waited for {for_s}."),
            Self::NotQueued { service } => {
                write!(f, "The service {service} lacks tasks and room, and ECS queues none: assumption A1 seems false.")
            }
            Self::NotPlaced { size } => {
                write!(f, "ECS left a task of {size} waiting beside two empty instances: assumption A1 seems false.")
            }
            Self::LargeTaskNotPlaced { size } => write!(
                f,
                "ECS does not place a task of {size}, which is too large for the group's smallest type, on instances that \
                 would hold it: assumption A2 seems false."
            ),
            Self::SteeringIgnored => {
                f.write_str("The group launched other types than it was steered to: assumption A3 seems false.")
            }
            Self::SteeringRefused => {
                f.write_str("The group keeps refusing a change of its types: assumption A3 seems false.")
            }
            Self::LaunchesFail { error } => write!(f, "Launches keep failing, so assumption A3 may be false: {error}"),
            Self::InstancesDoNotJoin => f.write_str("Two instances in a row did not join the provider."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn after(launches: impl IntoIterator<Item = Launch>) -> Option<Alarm> {
        let mut watch = Watch::default();
        launches.into_iter().for_each(|launch| watch.saw_launch(launch));
        watch.alarm
    }

    #[test]
    fn two_launches_of_another_type_or_three_failures_raise_an_alarm_if_they_are_in_a_row() {
        use Launch::{AsAsked, OtherType};
        let failed = || Launch::Failed("no".into());
        assert_eq!(after([OtherType, AsAsked, OtherType]), None);
        assert_eq!(after([OtherType, OtherType, AsAsked]), Some(Alarm::SteeringIgnored));
        assert_eq!(after([failed(), failed(), AsAsked, failed()]), None);
        assert_eq!(after([failed(), failed(), failed()]), Some(Alarm::LaunchesFail { error: "no".into() }));
    }

    #[test]
    fn a_group_has_to_be_busy_for_a_minute_without_a_break() {
        let busy = Error { code: Some("ScalingActivityInProgress".into()), ..Error::new(ErrorKind::Rejected, "busy") };
        let mut refusals = Refusals::default();
        let alarms = [(0, true), (50, false), (60, true), (119, true), (120, true)]
            .map(|(time, is_busy)| refusals.alarm(is_busy.then_some(&busy), Time(time)).is_some());
        assert_eq!(alarms, [false, false, false, false, true]);
    }
}
