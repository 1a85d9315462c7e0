//! What the runs of one scenario have to say about its input.

use std::collections::BTreeSet;

use plimsoll_model::{Diagnostic, Level};
use plimsoll_sim::{LeftOut, Run, Side};

/// Each once, though every run repeats those of the input, and the stack before a change those of the one after it.
pub(crate) fn of_level(runs: &[Run], level: Level) -> Vec<&Diagnostic> {
    let of_side = |is_before: bool| {
        let runs = runs.iter().filter(move |run| (run.variant.side == Some(Side::Before)) == is_before);
        runs.flat_map(|run| &run.notes).filter(move |note| note.level == level)
    };
    let said: BTreeSet<_> = of_side(false).map(|note| &note.message).collect();
    let notes = of_side(false).chain(of_side(true).filter(|note| !said.contains(&note.message)));
    let mut seen = BTreeSet::new();
    notes.filter(|note| seen.insert((&note.message, &note.position))).collect()
}

pub(crate) fn left_out(LeftOut { policy, reason }: &LeftOut) -> Diagnostic {
    let message = format!("{policy} is left out: {}", reason.message);
    Diagnostic { level: Level::Note, message, help: None, ..reason.clone() }
}
