//! What the runs of one scenario have to say about its input.

use std::collections::BTreeSet;

use plimsoll_model::{Diagnostic, Level};
use plimsoll_sim::{LeftOut, Run};

/// Each once, though every policy's run repeats those of the input.
pub(crate) fn of_level(runs: &[Run], level: Level) -> Vec<&Diagnostic> {
    let mut seen = BTreeSet::new();
    let notes = runs.iter().flat_map(|run| &run.notes);
    notes.filter(|note| note.level == level && seen.insert((&note.message, &note.position))).collect()
}

pub(crate) fn left_out(LeftOut { policy, reason }: &LeftOut) -> Diagnostic {
    let message = format!("{policy} is left out: {}", reason.message);
    Diagnostic { level: Level::Note, message, help: None, ..reason.clone() }
}
