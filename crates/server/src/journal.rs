//! The latest entries of a log, numbered from 1 so that a reader can go on where it stopped.

use std::collections::VecDeque;

const CAPACITY: usize = 100_000;

pub struct Journal<T> {
    entries: VecDeque<T>,
    /// How many came before the oldest that is kept.
    dropped: usize,
}

pub struct Excerpt<'a, T> {
    pub entries: Vec<&'a T>,
    /// The number of the last entry given, or passed over.
    pub cursor: usize,
    /// How many of those asked for are no longer kept.
    pub missed: usize,
    pub has_more: bool,
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), dropped: 0 }
    }
}

impl<T> Journal<T> {
    pub fn push(&mut self, entry: T) {
        if self.entries.len() == CAPACITY {
            self.entries.pop_front();
            self.dropped += 1;
        }
        self.entries.push_back(entry);
    }

    pub fn after(&self, cursor: usize, limit: usize) -> Excerpt<'_, T> {
        let start = cursor.saturating_sub(self.dropped).min(self.entries.len());
        let entries: Vec<_> = self.entries.range(start..).take(limit).collect();
        let end = start + entries.len();
        let missed = self.dropped.saturating_sub(cursor);
        Excerpt { entries, cursor: self.dropped + end, missed, has_more: end < self.entries.len() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_fell_behind_is_told_how_much_it_missed() {
        let mut journal = Journal::default();
        (1..=CAPACITY + 5).for_each(|number| journal.push(number));
        let excerpt = journal.after(2, 2);
        assert_eq!((excerpt.entries, excerpt.cursor, excerpt.missed, excerpt.has_more), (vec![&6, &7], 7, 3, true));
        let excerpt = journal.after(usize::MAX, 2);
        assert_eq!((excerpt.entries.len(), excerpt.cursor, excerpt.has_more), (0, CAPACITY + 5, false));
    }
}
