//! Standalone tasks: submits each, ends it once it has run its time, and submits it again if it did not get to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use plimsoll_cloud::ecs::{self, Stop, TaskId};
use plimsoll_cloud::{Cloud, Event, Id};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Errors, Time};

use super::backlog::Backlog;
use super::refused;
use crate::ledger::{Hindrance, Ledger};

#[derive(Default)]
pub struct Standalone<'a> {
    backlogs: Vec<Backlog<'a>>,
    attempts: Attempts,
    exits: BinaryHeap<Reverse<(Time, TaskId)>>,
    /// Tasks that have arrived, and are neither running nor done with.
    waiting: u64,
    last_event: Time,
    /// When the fleet has settled. A task's time counts from then at the earliest.
    start: Time,
    /// The tasks of the next call, kept to save allocating them.
    call: Vec<u32>,
}

/// The batch and task of each attempt that has not stopped, by ECS's id. Ids come in sequence, so a list beats a map.
#[derive(Default)]
struct Attempts(Vec<Option<(u32, u32)>>);

impl Attempts {
    fn insert(&mut self, id: TaskId, batch: usize, index: u32) {
        self.0.resize(self.0.len().max(id.index() + 1), None);
        self.0[id.index()] = Some((batch as u32, index));
    }

    fn get(&self, id: TaskId) -> Option<(usize, u32)> {
        self.0.get(id.index())?.map(|(batch, index)| (batch as usize, index))
    }

    fn remove(&mut self, id: TaskId) -> Option<(usize, u32)> {
        self.get(id).inspect(|_| self.0[id.index()] = None)
    }
}

impl<'a> Standalone<'a> {
    pub fn new(cloud: &mut Cloud, scenario: &'a Scenario) -> Result<Self, Errors> {
        let backlogs = scenario.batches.iter().map(|batch| Backlog::new(cloud, batch)).collect::<Result<_, _>>()?;
        Ok(Self { backlogs, start: Time::ZERO + scenario.settle, ..Self::default() })
    }

    pub fn next_moment(&self) -> Option<Time> {
        let next_exit = self.exits.peek().map(|&Reverse((time, _))| time);
        self.backlogs.iter().filter_map(Backlog::next_arrival).chain(next_exit).min()
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting > 0
    }

    /// The tasks that have arrived, and that ECS has not taken.
    pub fn refused(&self) -> u64 {
        self.backlogs.iter().map(Backlog::refused).sum()
    }

    /// When the last of the tasks that have started ends, or one was last given up.
    pub fn last_event(&self) -> Time {
        self.last_event
    }

    /// Does the most urgent thing that is due, and returns whether there was one.
    pub fn act(&mut self, cloud: &mut Cloud, ledger: &mut Ledger) -> Result<bool, Errors> {
        let now = cloud.now();
        if let Some(&Reverse((_, task))) = self.exits.peek().filter(|Reverse((time, _))| *time <= now) {
            self.exits.pop();
            cloud.exit_task(task);
            return Ok(true);
        }
        let backlogs = || self.backlogs.iter().enumerate();
        let longest_waiting =
            backlogs().filter_map(|(batch, backlog)| Some((backlog.ready_since(cloud)?, batch))).min();
        self.call.clear();
        if let Some((_, batch)) = longest_waiting {
            self.backlogs[batch].take_waiting(cloud, &mut self.call);
            return self.submit(batch, cloud, ledger).map(|()| true);
        }
        let due = backlogs().find(|(_, backlog)| backlog.next_arrival().is_some_and(|arrival| arrival <= now));
        let Some((batch, _)) = due else { return Ok(false) };
        let backlog = &mut self.backlogs[batch];
        for index in backlog.admit(now) {
            ledger.ask(batch, backlog.size(index), backlog.task(index).duration());
            self.call.push(index);
            self.waiting += 1;
        }
        self.submit(batch, cloud, ledger).map(|()| true)
    }

    pub fn react(&mut self, event: &Event, cloud: &Cloud, ledger: &mut Ledger) {
        match *event {
            Event::Ecs(ecs::Event::TaskRunning { task, .. }) => self.started(task, cloud.now(), ledger),
            Event::Ecs(ecs::Event::TaskStopped { task, reason }) => {
                self.backlogs.iter_mut().for_each(Backlog::note_freed_room);
                self.stopped(task, reason, cloud, ledger);
            }
            Event::Ecs(ecs::Event::InstanceRegistered { .. } | ecs::Event::InstanceActivated { .. }) => {
                self.backlogs.iter_mut().for_each(Backlog::note_freed_room);
            }
            _ => {}
        }
    }

    pub fn end_second(&mut self, now: Time, ledger: &mut Ledger) {
        self.backlogs.iter_mut().for_each(|backlog| backlog.report_waiting(now, &mut ledger.explainer));
    }

    /// Accounts for the tasks that have not started by the end.
    pub fn finish(mut self, cloud: &Cloud, ledger: &mut Ledger) {
        let attempts = cloud
            .tasks()
            .filter_map(|(id, task)| self.attempts.get(id).map(|(batch, index)| (batch, index, Some(task))));
        let mut left: Vec<_> = attempts.collect();
        for (batch, backlog) in self.backlogs.iter_mut().enumerate() {
            left.extend(backlog.take_all_waiting().into_iter().map(|index| (batch, index, None)));
        }
        for (batch, index, attempt) in left {
            let backlog = &mut self.backlogs[batch];
            if !backlog.has_started(index) {
                let misfit = backlog.misfit(cloud, &ledger.steered, index).cloned();
                let waiting = || attempt.map_or(Hindrance::Waiting(backlog.lack(index)), Hindrance::of);
                let hindrance = misfit.as_ref().map_or_else(waiting, Hindrance::Impossible);
                ledger.never_started(&backlog.batch.id, backlog.size(index), hindrance, 1);
            }
        }
    }

    fn submit(&mut self, batch: usize, cloud: &mut Cloud, ledger: &mut Ledger) -> Result<(), Errors> {
        let backlog = &mut self.backlogs[batch];
        let taken = backlog.submit(cloud, &self.call).map_err(|error| refused(error, &backlog.batch.origin))?;
        taken.iter().zip(&self.call).for_each(|(&task, &index)| self.attempts.insert(task, batch, index));
        ledger.submitted(batch, &taken);
        for place in taken.len()..self.call.len() {
            self.retry(batch, self.call[place], cloud, ledger);
        }
        Ok(())
    }

    fn started(&mut self, task: TaskId, now: Time, ledger: &mut Ledger) {
        let Some((batch, index)) = self.attempts.get(task) else { return };
        let backlog = &mut self.backlogs[batch];
        if backlog.note_start(index) {
            ledger.started(Some(now - backlog.task(index).arrival()));
        }
        let end = now.max(self.start) + backlog.task(index).duration();
        self.exits.push(Reverse((end, task)));
        self.last_event = self.last_event.max(end);
        self.waiting -= 1;
    }

    fn stopped(&mut self, id: TaskId, reason: Stop, cloud: &Cloud, ledger: &mut Ledger) {
        let Some((batch, index)) = self.attempts.remove(id) else { return };
        // The cloud acts first in a second, so it can take the instance of a task that has just had its full time.
        let has_run_its_time = || {
            let started = cloud.task(id).and_then(|task| task.started);
            started.is_some_and(|at| at.max(self.start) + self.backlogs[batch].task(index).duration() <= cloud.now())
        };
        if reason == Stop::Exited || has_run_its_time() {
            return ledger.release(self.backlogs[batch].size(index));
        }
        if let Some(task) = cloud.task(id) {
            self.waiting += u64::from(task.started.is_some());
            self.backlogs[batch].note_lack(index, task.lack);
        }
        self.retry(batch, index, cloud, ledger);
    }

    /// Lets a task wait for another attempt, unless no instance could ever hold it.
    fn retry(&mut self, batch: usize, index: u32, cloud: &Cloud, ledger: &mut Ledger) {
        let backlog = &mut self.backlogs[batch];
        let (name, size, has_started) = (&backlog.batch.id, backlog.size(index), backlog.has_started(index));
        match backlog.misfit(cloud, &ledger.steered, index).filter(|_| !has_started) {
            Some(misfit) => {
                ledger.never_started(name, size, Hindrance::Impossible(misfit), 1);
                ledger.release(size);
                self.waiting -= 1;
                self.last_event = self.last_event.max(cloud.now());
            }
            None => backlog.put_back(index),
        }
    }
}
