//! The tasks that never reached `RUNNING`, and why.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use plimsoll_cloud::ecs::{Lack, Misfit, Task};
use plimsoll_model::Resources;

use crate::NeverStarted;

#[derive(Clone, Copy, Debug)]
pub enum Hindrance<'a> {
    Impossible(&'a Misfit),
    /// The run ended while it waited: for what it lacked, or else for its turn.
    Waiting(Option<Lack>),
    /// The run ended between its placement and its start.
    Starting,
    /// Its service was scaled in first.
    Withdrawn(Lack),
}

impl Hindrance<'_> {
    /// For a task that ECS still has at the end.
    pub fn of(task: &Task) -> Self {
        if task.instance.is_some() { Self::Starting } else { Self::Waiting(task.lack) }
    }
}

impl fmt::Display for Hindrance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Impossible(misfit) => misfit.fmt(f),
            Self::Waiting(Some(lack)) => write!(f, "the run ended while it waited ({lack})"),
            Self::Waiting(None) => f.write_str("it was waiting for its turn when the run ended"),
            Self::Starting => f.write_str("it was placed, and still starting when the run ended"),
            Self::Withdrawn(lack) => write!(f, "its service was scaled in while it waited ({lack})"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Unstarted(BTreeMap<(String, Resources, bool, String), u64>);

impl Unstarted {
    pub fn add(&mut self, workload: &str, size: Resources, hindrance: Hindrance, count: u64) {
        let is_impossible = matches!(hindrance, Hindrance::Impossible(_));
        if count > 0 {
            *self.0.entry((workload.to_owned(), size, is_impossible, hindrance.to_string())).or_default() += count;
        }
    }

    pub fn finish(self) -> Vec<NeverStarted> {
        let entries = self.0.into_iter();
        let mut all: Vec<_> = entries
            .map(|((workload, size, impossible, lacked), count)| NeverStarted {
                workload,
                size,
                count,
                impossible,
                lacked,
            })
            .collect();
        all.sort_by_key(|tasks| Reverse(tasks.count));
        all
    }
}
