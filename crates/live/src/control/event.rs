//! What the log says beside the planner's decisions and custody's notes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;

use plimsoll_model::{ClusterName, Resources, Seconds, Time, TypeName, Zone};
use plimsoll_planner::{Action, Reason};
use plimsoll_sim::{Decision, Step};
use serde::Serialize;

use super::watch::Alarm;
use crate::snapshot::{EXEMPT_TAG, Mirror};
use crate::telemetry::Log;
use crate::view::InstanceId;

/// A state that lasts is reported again after this long.
const REMINDER: Seconds = Seconds::minutes(15);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    Started {
        cluster: ClusterName,
        version: &'static str,
        listens_on: Option<SocketAddr>,
    },
    Stopped,
    StandingBy {
        holder: String,
    },
    Retired {
        cause: String,
    },
    Unmanageable {
        cause: String,
    },
    CannotSteer,
    OwnTypeTooSmall {
        size: Resources,
    },
    Launched {
        instance: InstanceId,
        #[serde(rename = "type")]
        instance_type: TypeName,
        zone: Zone,
    },
    LaunchRefused {
        #[serde(rename = "type")]
        instance_type: TypeName,
        zone: Option<Zone>,
        codes: Vec<String>,
    },
    Terminated {
        instance: InstanceId,
    },
    Exempt {
        instance: InstanceId,
    },
    Withheld {
        #[serde(skip_serializing_if = "Option::is_none")]
        instance: Option<InstanceId>,
        reason: Caution,
    },
    GivingUp {
        reason: Alarm,
    },
    Recorded {
        path: String,
        tasks: usize,
    },
    Failed {
        error: String,
    },
}

/// Why something that the planner asked for is not done, or not yet.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Caution {
    UnsoundRead { doubts: Vec<String> },
    SpendCap { usd_per_hour: f64 },
    DrainCap { instances: u32 },
    GroupIsLaunching,
    TerminateSuspended,
    HasTasks,
    MayBeExempt,
    BecameProtected,
    NotConfirmed,
    Unplanned,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Started { cluster, .. } => write!(f, "The cluster {cluster} has been read."),
            Self::Stopped => f.write_str("The run is over."),
            Self::StandingBy { holder } => write!(f, "{holder} holds the lease."),
            Self::Retired { cause } => write!(f, "This copy only observes until it is restarted: {cause}"),
            Self::Unmanageable { cause } => write!(f, "`assist` and `own` would refuse to start: {cause}"),
            Self::CannotSteer => f.write_str(
                "The group has a launch configuration, or a launch template that asks for Spot, so --types has no effect.",
            ),
            Self::OwnTypeTooSmall { size } => write!(
                f,
                "A task of {size} is too large for one of the group's own types, so managed scaling would not launch for it."
            ),
            Self::Launched { .. } => f.write_str("Auto Scaling accepted the launch."),
            Self::LaunchRefused { codes, .. } if codes.is_empty() => f.write_str("The group launched fewer than asked."),
            Self::LaunchRefused { codes, .. } => write!(f, "EC2 answered {}.", codes.join(", ")),
            Self::Terminated { .. } => f.write_str("Auto Scaling accepted the termination."),
            Self::Exempt { .. } => write!(f, "It has the tag {EXEMPT_TAG}."),
            Self::Withheld { reason, .. } => reason.fmt(f),
            Self::GivingUp { reason } => reason.fmt(f),
            Self::Recorded { path, .. } => write!(f, "Replay the workload with `plimsoll simulate {path} STACK`."),
            Self::Failed { error } => f.write_str(error),
        }
    }
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnsoundRead { .. } => f.write_str("Nothing is drained or removed on a partial or stale read."),
            Self::SpendCap { usd_per_hour } => write!(f, "A launch would take the fleet over ${usd_per_hour} an hour."),
            Self::DrainCap { instances } => write!(f, "A drain waits its turn, as the most at once is {instances}."),
            Self::GroupIsLaunching => f.write_str("The group is launching by itself, which may be room enough."),
            Self::TerminateSuspended => {
                f.write_str("Nothing is drained or removed while the group's Terminate process is suspended.")
            }
            Self::MayBeExempt => write!(f, "A fresh read does not show it to be without the tag {EXEMPT_TAG}."),
            Self::BecameProtected => f.write_str("It or a task on it is now protected or exempt, so it is set ACTIVE."),
            Self::HasTasks => f.write_str("A fresh read shows a task on it that must be left alone."),
            Self::NotConfirmed => {
                f.write_str("It could not be drained, seen empty and terminated in time, so it stays.")
            }
            Self::Unplanned => f.write_str("No plan needs it to drain any more, so it is set ACTIVE."),
        }
    }
}

/// What has been reported lately.
#[derive(Default)]
pub struct Said(RefCell<BTreeMap<String, Time>>);

#[derive(Clone, Copy)]
pub struct Voice<'a> {
    pub log: Log<'a>,
    pub said: &'a Said,
    pub now: Time,
}

impl Voice<'_> {
    pub fn say(&self, event: &Event) {
        self.log.write(event, &event.to_string());
    }

    /// For a state, which each cycle finds again.
    pub fn say_once(&self, event: &Event) {
        let mut said = self.said.0.borrow_mut();
        said.retain(|_, at| self.now < *at + REMINDER);
        let instance = if let Event::Withheld { instance, .. } = event { instance.as_ref() } else { None };
        said.entry(format!("{:?} {instance:?} {event}", self.log.provider)).or_insert_with(|| {
            self.say(event);
            self.now
        });
    }

    pub fn withhold(&self, instance: Option<&InstanceId>, reason: Caution) {
        self.say_once(&Event::Withheld { instance: instance.cloned(), reason });
    }

    pub fn fail(&self, error: &impl fmt::Display) {
        self.say_once(&Event::Failed { error: error.to_string().trim_end().to_owned() });
    }

    pub fn decide(&self, action: Action, reason: Reason, mirror: &Mirror) {
        self.step(Step::of(action, reason, mirror.snapshot(), |key| mirror.id(key)));
    }

    pub fn step(&self, step: Step<Option<&InstanceId>>) {
        let decision = Decision { step, provider: self.log.provider.cloned().unwrap_or_default() };
        self.log.write(&decision, &decision.why());
    }
}
