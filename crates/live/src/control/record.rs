//! Records the cluster's tasks, and saves them as a scenario for `simulate`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use plimsoll_input::history::{self, History, Options, Owner, Profile, Replay, Unix};
use plimsoll_model::{Diagnostic, Region, Resources, Seconds, Time};

use super::Recording;
use super::event::Event;
use crate::View;
use crate::view::{Phase, Task, TaskId};

/// A crash loses no more than this.
const BETWEEN_SAVES: Seconds = Seconds::minutes(10);

pub struct Recorder<'a> {
    recording: &'a Recording,
    region: Region,
    history: History,
    /// The tasks of the last view, which the history gets when they end and at each save.
    alive: BTreeMap<TaskId, history::Task>,
    profiles: BTreeSet<Rc<Profile>>,
    saved_at: Option<Time>,
}

impl<'a> Recorder<'a> {
    pub fn new(recording: &'a Recording, region: &Region) -> Self {
        let (history, alive, profiles, saved_at) = Default::default();
        Self { recording, region: region.clone(), history, alive, profiles, saved_at }
    }

    /// Saves, if that is due.
    pub fn see(&mut self, view: &View) -> Result<Option<Event>, Diagnostic> {
        let now = view.read_at.0 as Unix;
        for task in view.tasks.values() {
            if !self.alive.contains_key(&task.id) {
                let first = self.first_sight(view, task);
                self.alive.insert(task.id.clone(), first);
            }
            let Some(known) = self.alive.get_mut(&task.id) else { continue };
            known.started = task.started.map(|started| started.0 as Unix);
            known.instance = known.instance.take().or_else(|| Some(task.host.as_ref()?.as_str().into()));
            known.ended = known.ended.or((task.phase == Phase::Stopping).then_some(now));
            known.events = Some((known.events.map_or(now, |(first, _)| first), now));
        }
        for (id, task) in self.alive.extract_if(.., |id, _| view.is_whole() && !view.tasks.contains_key(id)) {
            let (ended, events) = (task.ended.or(Some(now)), task.events.map(|(first, _)| (first, now)));
            self.history.add_task(id.as_str(), history::Task { ended, events, ..task })?;
        }
        if view.read_at < *self.saved_at.get_or_insert(view.read_at) + BETWEEN_SAVES {
            return Ok(None);
        }
        self.saved_at = Some(view.read_at);
        self.save().map(Some)
    }

    pub fn save(&mut self) -> Result<Event, Diagnostic> {
        self.alive.iter().try_for_each(|(id, task)| self.history.add_task(id.as_str(), task.clone()))?;
        if self.profiles.is_empty() {
            return Err(Diagnostic::unusable("the cluster has had no task, so there is no workload to save"));
        }
        let replay = Replay::of(&self.history, &Options::default())?;
        (self.recording.save)(&replay.files(&self.recording.path)?)?;
        Ok(Event::Recorded { path: self.recording.path.display().to_string(), tasks: replay.tasks })
    }

    fn first_sight(&mut self, view: &View, task: &Task) -> history::Task {
        let owner = match task.service.as_ref().map(ToString::to_string) {
            Some(name) if view.is_daemon(task) => Owner::Daemon(name),
            Some(name) => Owner::Service(name),
            None => Owner::Nobody,
        };
        let profile = Rc::new(Profile {
            region: Some(self.region.to_string()),
            cluster: view.cluster.cluster_name.to_string(),
            deployment: if owner == Owner::Nobody { String::new() } else { task.definition.to_string() },
            owner,
            size: Some(Resources { interfaces: 0, ..task.shape.size }),
            provider: task.provider.as_ref().map(ToString::to_string),
            is_elsewhere: task.host.is_none()
                && task.provider.as_ref().is_none_or(|it| !view.providers.contains_key(it)),
            is_awsvpc: task.shape.size.interfaces > 0,
            architecture: task.shape.architecture,
        });
        let profile = self.profiles.get(&profile).cloned().unwrap_or(profile);
        self.profiles.insert(Rc::clone(&profile));
        history::Task { profile, created: Some(task.created.0 as Unix), is_listed: true, ..history::Task::default() }
    }
}
