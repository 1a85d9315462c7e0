//! A service's desired count and deployments, worked out from its tasks.
//!
//! Each stop is paired with the task that took its place, if one did. Only the starts and stops that are left over
//! change the count, so neither the surge of a deployment nor the dip after a crash is taken for demand.

use std::collections::{BTreeMap, BTreeSet};

use super::window::Window;
use super::{Task, Unix};

/// How long after its replacement has started a task is stopped, when its instance drains or zones are rebalanced.
const HANDOVER: Unix = 180;
/// How long after a stop the scheduler replaces a task that it had to stop first.
const PROMPTLY: Unix = 15;
/// The same after a failure, when it backs off, and in a deployment.
const EVENTUALLY: Unix = 900;
/// A deployment that ends this soon, and before the one that it was to replace, was rolled back.
const ROLLBACK: Unix = 3 * 3600;
/// The scheduler carries out one change of the count in several steps, which are this close.
const ONE_CHANGE: Unix = 20;

pub struct Demand {
    pub counts: Vec<(Unix, u32)>,
    pub deployments: Vec<Unix>,
}

/// `tasks` are in the order of their arrival.
pub fn of(tasks: &[&Task], window: Window) -> Demand {
    let deployments = deployments(tasks);
    let tasks: Vec<_> = tasks.iter().copied().filter(|task| deployments.contains_key(key(task))).collect();
    let mut begins: Vec<_> = deployments.values().copied().collect();
    begins.sort_unstable();
    let mut spares = Spares::new(&tasks);
    let mut stops: Vec<_> =
        tasks.iter().zip(0..).map(|(task, index)| (task.ended.unwrap_or(Unix::MAX), index)).collect();
    stops.sort_unstable();
    let mut changes = BTreeMap::<Unix, i64>::new();
    for (ended, index) in stops {
        let next = begins.get(begins.partition_point(|&begin| begin <= deployments[key(tasks[index])]));
        let is_replaced = spares.take_replacement(index, next.copied().filter(|next| next - PROMPTLY <= ended));
        let may_yet_be = tasks[index].has_failed && ended > window.end - EVENTUALLY;
        if !is_replaced && !may_yet_be && ended <= window.end {
            *changes.entry(ended.max(window.start)).or_default() -= 1;
        }
    }
    for &(arrival, _) in &spares.by_arrival {
        *changes.entry(arrival.max(window.start)).or_default() += 1;
    }
    let deployments = begins.into_iter().skip(1).filter(|&begin| begin > window.start).collect();
    Demand { counts: counts(changes, window.start), deployments }
}

fn key(task: &Task) -> &str {
    &task.profile.deployment
}

/// When each deployment began, but for those that were rolled back.
fn deployments<'a>(tasks: &[&'a Task]) -> BTreeMap<&'a str, Unix> {
    let mut ends = BTreeMap::new();
    for task in tasks {
        let end = ends.entry(key(task)).or_insert(Unix::MIN);
        *end = task.ended.unwrap_or(Unix::MAX).max(*end);
    }
    let (mut begins, mut last_end) = (BTreeMap::new(), Unix::MIN);
    for task in tasks {
        let Some(end) = ends.remove(key(task)) else { continue };
        if end >= last_end || end - task.arrival() > ROLLBACK {
            begins.insert(key(task), task.arrival());
            last_end = end;
        }
    }
    begins
}

fn counts(changes: BTreeMap<Unix, i64>, start: Unix) -> Vec<(Unix, u32)> {
    let (mut counts, mut total, mut last) = (vec![(start, 0)], 0, (start, 0));
    for (time, change) in changes.into_iter().filter(|&(_, change)| change != 0) {
        total += change;
        let continues = time == start || (last.0 > start && time - last.0 <= ONE_CHANGE && change.signum() == last.1);
        let since = counts.pop_if(|_| continues).map_or(time, |(since, _)| since);
        counts.push((since, total.max(0) as u32));
        last = (time, change.signum());
    }
    counts
}

/// The tasks that have not been found to replace another.
struct Spares<'a> {
    tasks: &'a [&'a Task],
    by_arrival: BTreeSet<(Unix, usize)>,
    by_start: BTreeSet<(Unix, usize)>,
}

impl<'a> Spares<'a> {
    /// Bounds the search among the tasks that came with the one that stopped.
    const CANDIDATES: usize = 64;

    fn new(tasks: &'a [&'a Task]) -> Self {
        let by = |time: fn(&Task) -> Option<Unix>| {
            tasks.iter().enumerate().filter_map(|(index, task)| Some((time(task)?, index))).collect()
        };
        Self { tasks, by_arrival: by(|task| Some(task.arrival())), by_start: by(|task| task.started) }
    }

    /// `superseded` is when the next deployment began, if the task lived to see it.
    fn take_replacement(&mut self, index: usize, superseded: Option<Unix>) -> bool {
        let task = self.tasks[index];
        let is_later = |other: &usize| self.tasks[*other].arrival() > task.started.unwrap_or(task.arrival());
        let arrived = |from: Unix, until: Unix| {
            let found = self.by_arrival.range((from, 0)..).take_while(|(arrival, _)| *arrival <= until);
            found.map(|&(_, other)| other).take(Self::CANDIDATES).find(|&other| other > index)
        };
        let started_before = |ended: Unix| {
            let found = self.by_start.range((ended - HANDOVER, 0)..=(ended, usize::MAX)).rev();
            found.map(|&(_, other)| other).take(Self::CANDIDATES).find(is_later)
        };
        let found = match (superseded, task.ended) {
            (Some(since), ended) => arrived(since, ended.map_or(Unix::MAX, |ended| ended + EVENTUALLY)),
            (None, Some(ended)) if task.has_failed => arrived(ended, ended + HANDOVER)
                .or_else(|| started_before(ended))
                .or_else(|| arrived(ended, ended + EVENTUALLY)),
            (None, Some(ended)) => started_before(ended).or_else(|| arrived(ended, ended + PROMPTLY)),
            (None, None) => None,
        };
        let Some(other) = found else { return false };
        self.by_start.remove(&(self.tasks[other].started.unwrap_or_default(), other));
        self.by_arrival.remove(&(self.tasks[other].arrival(), other))
    }
}
