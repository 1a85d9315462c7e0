//! The time that a history covers.

use jiff::Timestamp;
use plimsoll_model::{Seconds, Time};

use super::{Gap, GapKind, Owner, Task, Unix};

const MINUTE: Unix = 60;
/// A silence is reported if it is this long, and this many times the median time between events.
const SILENCE: (Unix, Unix) = (3600, 20);

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub start: Unix,
    pub end: Unix,
}

impl Window {
    /// `counts` are the spans of the series of task counts.
    pub fn of(tasks: &[&Task], counts: impl Iterator<Item = (Unix, Unix)>) -> Option<Self> {
        let events = tasks.iter().filter_map(|task| {
            let (first, last) = task.events?;
            let first = if first - task.arrival() <= MINUTE { first.min(task.arrival()) } else { first };
            Some((before(first), last))
        });
        let (start, end) = events.chain(counts).reduce(union).or_else(|| listed(tasks))?;
        Some(Self { start, end: end.max(start) })
    }

    pub fn time(self, moment: Unix) -> Time {
        Time((moment - self.start).max(0) as u64)
    }

    pub fn length(self) -> Seconds {
        self.time(self.end).elapsed()
    }

    pub fn silences(self, tasks: &[&Task]) -> Option<Gap> {
        let seen =
            tasks.iter().filter_map(|task| task.events.map(|(first, last)| [Some(first), task.started, Some(last)]));
        let mut moments: Vec<_> = seen.flatten().flatten().filter(|&moment| moment >= self.start).collect();
        moments.first()?;
        moments.extend([self.start, self.end]);
        moments.sort_unstable();
        let mut pauses: Vec<_> = moments.windows(2).map(|pair| (pair[1] - pair[0], pair[0])).collect();
        pauses.sort_unstable();
        let least = SILENCE.0.max(SILENCE.1 * pauses[(pauses.len() - 1) / 2].0);
        let (count, &(length, from)) = (pauses.iter().filter(|pause| pause.0 >= least).count(), pauses.last()?);
        let what = format!("long times without an event, the longest {} from {}", Seconds(length as u64), date(from));
        GapKind::Silence.counted(count, &what, "if the cluster was not that quiet, a part of the export is missing")
    }
}

/// A list of tasks says nothing of the time before its oldest stopped task, as it lacks those that stopped earlier.
fn listed(tasks: &[&Task]) -> Option<(Unix, Unix)> {
    let end = tasks.iter().flat_map(|task| [Some(task.arrival()), task.started, task.ended]).flatten().max()?;
    let stopped = tasks.iter().filter_map(|task| {
        task.ended.map(|ended| if task.profile.owner == Owner::Nobody { task.arrival() } else { ended })
    });
    Some((stopped.min().map_or(end, before), end))
}

/// The whole minute before a moment, so that what happens at that moment is not taken for the state at the start.
fn before(moment: Unix) -> Unix {
    (moment - 1) / MINUTE * MINUTE
}

fn union(one: (Unix, Unix), other: (Unix, Unix)) -> (Unix, Unix) {
    (one.0.min(other.0), one.1.max(other.1))
}

pub fn date(moment: Unix) -> Timestamp {
    Timestamp::from_second(moment).unwrap_or_default()
}
