//! Turns what a real cluster did into a scenario.
//!
//! A [`History`] is filled from files, or task by task from anywhere else. [`Replay::of`] works out the demand behind
//! it, and [`Replay::files`] writes that down.

mod demand;
mod gap;
mod metrics;
mod read;
mod record;
mod replay;
mod services;
mod window;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use plimsoll_model::{Architecture, Diagnostic, Resources};

pub use self::gap::{Gap, GapKind};
pub use self::replay::{Options, Replay};

pub const MAX_TASKS: usize = 1_000_000;
const MAX_PROFILES: usize = 100_000;

/// Seconds since 1970.
pub type Unix = i64;

#[derive(Debug, Default)]
pub struct History {
    tasks: BTreeMap<Box<str>, Task>,
    profiles: BTreeSet<Rc<Profile>>,
    metrics: metrics::Metrics,
    /// What reading had to pass over.
    gaps: Vec<Gap>,
}

/// What many tasks have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Profile {
    pub region: Option<String>,
    pub cluster: String,
    pub owner: Owner,
    /// Equal for the tasks of one deployment of a service.
    pub deployment: String,
    pub size: Option<Resources>,
    pub provider: Option<String>,
    /// On Fargate, or on an external instance.
    pub is_elsewhere: bool,
    pub is_awsvpc: bool,
    pub architecture: Option<Architecture>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    #[default]
    Nobody,
    Service(String),
    Daemon(String),
}

/// What is known of a task, from one sight of it or from several.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub profile: Rc<Profile>,
    pub instance: Option<Box<str>>,
    /// ECS's count of its changes.
    pub version: u64,
    pub created: Option<Unix>,
    pub started: Option<Unix>,
    /// When it was told to stop, or else when it stopped.
    pub ended: Option<Unix>,
    /// It ended for another reason than that its service's scheduler had no more use for it.
    pub has_failed: bool,
    /// The times of its first and last events.
    pub events: Option<(Unix, Unix)>,
    /// It was in a list of the cluster's tasks.
    pub is_listed: bool,
}

impl History {
    /// Sights of one task may repeat, and come in any order.
    pub fn add_task(&mut self, id: &str, mut task: Task) -> Result<(), Diagnostic> {
        match self.profiles.get(&task.profile) {
            Some(known) => task.profile = Rc::clone(known),
            None => drop(self.profiles.insert(Rc::clone(&task.profile))),
        }
        match self.tasks.get_mut(id) {
            Some(known) => known.merge(task),
            None => drop(self.tasks.insert(id.into(), task)),
        }
        let limits = [(self.tasks.len(), MAX_TASKS, "tasks"), (self.profiles.len(), MAX_PROFILES, "kinds of task")];
        limits.into_iter().find(|(count, limit, _)| count > limit).map_or(Ok(()), |(_, limit, what)| {
            Err(Diagnostic::unusable(format!("there are over {limit} {what}, the limit")).help("import a shorter time"))
        })
    }
}

impl Task {
    fn merge(&mut self, mut older: Self) {
        if older.recency() > self.recency() {
            std::mem::swap(self, &mut older);
        }
        let earliest = |one: Option<Unix>, other: Option<Unix>| one.into_iter().chain(other).min();
        self.created = earliest(self.created, older.created);
        self.started = earliest(self.started, older.started);
        self.ended = earliest(self.ended, older.ended);
        self.events = self.events.into_iter().chain(older.events).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.instance = self.instance.take().or(older.instance);
        self.has_failed |= older.has_failed;
        self.is_listed |= older.is_listed;
    }

    /// Orders the sights of a task by how far their profiles can be trusted.
    fn recency(&self) -> impl Ord {
        (self.profile.size.is_some(), self.version, &self.profile)
    }

    /// When it was asked for, or else the first that is known of it.
    fn arrival(&self) -> Unix {
        let first_event = self.events.map(|(first, _)| first);
        self.created.or([self.started, first_event, self.ended].into_iter().flatten().min()).unwrap_or_default()
    }
}
