//! Standalone tasks, as a cluster once ran them.

use std::collections::BTreeMap;

use crate::{Resources, Seconds, Time};

/// Tasks in arrival order, in 12 bytes each. The order of the rows that it was made from leaves no mark.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    sizes: Vec<Resources>,
    tasks: Vec<TraceTask>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TraceTask {
    arrival: u32,
    duration: u32,
    size: u32,
}

impl TraceTask {
    pub fn arrival(self) -> Time {
        Time(self.arrival.into())
    }

    pub fn duration(self) -> Seconds {
        Seconds(self.duration.into())
    }

    /// An index into [`Trace::sizes`].
    pub fn size_index(self) -> usize {
        self.size as usize
    }
}

impl Trace {
    /// Each distinct size, in ascending order.
    pub fn sizes(&self) -> &[Resources] {
        &self.sizes
    }

    pub fn tasks(&self) -> &[TraceTask] {
        &self.tasks
    }

    /// `moved` must keep their order.
    pub fn move_arrivals(&mut self, moved: impl Fn(Time) -> Time) {
        self.tasks.iter_mut().for_each(|task| task.arrival = moved(task.arrival()).0.try_into().unwrap_or(u32::MAX));
    }
}

/// From each task's arrival and duration in seconds, and its size.
impl FromIterator<(u32, u32, Resources)> for Trace {
    fn from_iter<I: IntoIterator<Item = (u32, u32, Resources)>>(rows: I) -> Self {
        let mut first_seen = BTreeMap::new();
        let mut tasks = Vec::new();
        for (arrival, duration, size) in rows {
            let next = first_seen.len() as u32;
            tasks.push(TraceTask { arrival, duration, size: *first_seen.entry(size).or_insert(next) });
        }
        let mut ranks = vec![0; first_seen.len()];
        first_seen.values().zip(0..).for_each(|(&seen, rank)| ranks[seen as usize] = rank);
        tasks.iter_mut().for_each(|task| task.size = ranks[task.size_index()]);
        tasks.sort_unstable();
        tasks.shrink_to_fit();
        Self { sizes: first_seen.into_keys().collect(), tasks }
    }
}
