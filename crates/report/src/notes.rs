//! What the runs of one scenario have to say about its input.

use std::collections::BTreeSet;

use plimsoll_model::{Diagnostic, Level};
use plimsoll_sim::Run;

/// Each once, though every policy's run repeats those of the input.
pub(crate) fn of_level(runs: &[Run], level: Level) -> Vec<&Diagnostic> {
    let mut seen = BTreeSet::new();
    let notes = runs.iter().flat_map(|run| &run.notes);
    notes.filter(|note| note.level == level && seen.insert((&note.message, &note.position))).collect()
}
