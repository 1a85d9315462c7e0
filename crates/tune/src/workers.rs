//! Runs jobs on several threads, and gives their results in the order of the jobs.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{panic, thread};

/// How often the watcher is asked whether to stop.
const GLANCE: Duration = Duration::from_millis(50);

/// Follows a search, and may end it. `()` does neither.
pub trait Watcher {
    /// `done` runs have ended, of about `planned`.
    fn progress(&mut self, _done: usize, _planned: usize) {}

    /// Once this is true, it must stay so.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Watcher for () {}

pub struct Workers<'w> {
    threads: NonZeroUsize,
    watcher: &'w mut dyn Watcher,
    done: usize,
    pub planned: usize,
}

impl<'w> Workers<'w> {
    pub fn new(threads: NonZeroUsize, watcher: &'w mut dyn Watcher) -> Self {
        Self { threads, watcher, done: 0, planned: 0 }
    }

    pub fn is_interrupted(&self) -> bool {
        self.watcher.is_interrupted()
    }

    /// An interruption leaves `None` for the jobs that have not ended. Those under way are not waited for, since a run
    /// can be long.
    pub fn map<Job: Send + 'static, Outcome: Send + 'static>(
        &mut self,
        jobs: Vec<Job>,
        work: impl Fn(Job) -> Outcome + Send + Sync + 'static,
    ) -> Vec<Option<Outcome>> {
        let mut outcomes = Vec::from_iter(jobs.iter().map(|_| None));
        let count = if self.is_interrupted() { 0 } else { self.threads.get().min(jobs.len()) };
        let shared = Arc::new((Mutex::new(jobs.into_iter().enumerate()), work));
        let (sender, receiver) = mpsc::channel();
        let threads = Vec::from_iter(std::iter::repeat_n((shared, sender), count).map(|(shared, sender)| {
            thread::spawn(move || {
                let (queue, work) = &*shared;
                let next = || queue.lock().ok()?.next();
                while next().is_some_and(|(index, job)| sender.send((index, work(job))).is_ok()) {}
            })
        }));
        while !self.is_interrupted() {
            match receiver.recv_timeout(GLANCE) {
                Ok((index, outcome)) => (outcomes[index], self.done) = (Some(outcome), self.done + 1),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    if let Some(cause) = threads.into_iter().find_map(|thread| thread.join().err()) {
                        panic::resume_unwind(cause);
                    }
                    break;
                }
            }
            self.watcher.progress(self.done, self.planned.max(self.done));
        }
        outcomes
    }
}
