//! Decisions in time order, thinned evenly over the run once they are too many.

use std::collections::BTreeSet;

use plimsoll_model::{Seconds, Time};

/// A decision or an event, as the page lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// By the cloud's clock, which includes any settling.
    pub time: Time,
    pub title: &'static str,
    /// The provider, group, service or instance, where the note's place does not tell.
    pub subject: Box<str>,
    pub why: Box<str>,
}

#[derive(Debug, Default)]
pub struct Journal {
    pub notes: Vec<Note>,
    /// How many were offered.
    pub seen: u64,
    /// Once set, only the first note of each title is kept in each slice of this length.
    pub grain: Option<Seconds>,
    slice: u64,
    titles_in_slice: BTreeSet<&'static str>,
}

impl Journal {
    /// `note` is called only if the note is kept, as most of a long run's are not.
    pub fn offer(&mut self, most: usize, time: Time, title: &'static str, note: impl FnOnce() -> Note) {
        self.seen += 1;
        if self.admits(time, title) {
            self.notes.push(note());
        }
        while self.notes.len() > most && self.grain.is_none_or(|grain| grain <= time.elapsed()) {
            self.grain = Some(self.grain.map_or(Seconds(1), |grain| grain * 2));
            self.titles_in_slice.clear();
            let mut notes = std::mem::take(&mut self.notes);
            notes.retain(|note| self.admits(note.time, note.title));
            self.notes = notes;
        }
    }

    fn admits(&mut self, time: Time, title: &'static str) -> bool {
        let Some(grain) = self.grain else { return true };
        if std::mem::replace(&mut self.slice, time.0 / grain.0) != self.slice {
            self.titles_in_slice.clear();
        }
        self.titles_in_slice.insert(title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_decision_outlasts_a_flood_of_common_ones_and_the_whole_run_is_covered() {
        let mut journal = Journal::default();
        for second in 0..10_000 {
            let (time, title) = (Time(second), if second == 777 { "rare" } else { "common" });
            journal.offer(50, time, title, || Note { time, title, subject: "".into(), why: "".into() });
            assert!(journal.notes.len() <= 50);
        }
        let times = |title| Vec::from_iter(journal.notes.iter().filter(|it| it.title == title).map(|it| it.time.0));
        assert_eq!(times("rare"), [777]);
        assert_eq!(times("common"), Vec::from_iter((0..10_000).step_by(256)));
        assert_eq!((journal.seen, journal.grain), (10_000, Some(Seconds(256))));
    }
}
