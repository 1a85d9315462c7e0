//! What one run saves against another. Nothing counts as saved by leaving work undone.

use std::cmp::Ordering;

use plimsoll_model::Usd;
use plimsoll_sim::{ASSUMED_WORKLOAD, Run};

use crate::text::{counted, percent};

/// Undone work below this share of the floor is only a difference in waits.
const NOTABLE_SHARE: f64 = 0.05;

/// How much less `run` is billed than `first`; `None` if it is cheaper and did less, or other work.
pub(crate) fn saved(run: &Run, first: &Run) -> Option<Usd> {
    let saved = first.bill.billed - run.bill.billed;
    let did_as_much = shortfall(run, first).is_none() && !ran_nothing(run) && !has_other_work(run, first);
    (saved <= Usd::ZERO || did_as_much).then_some(saved)
}

/// For a table: `12%`, `none`, `5% more`.
pub(crate) fn saving(run: &Run, first: &Run) -> String {
    let (own, other) = (run.bill.billed.dollars(), first.bill.billed.dollars());
    match saved(run, first).map(|saved| saved.cmp(&Usd::ZERO)) {
        Some(Ordering::Greater) => percent(1.0 - own / other),
        None | Some(Ordering::Equal) => "none".to_owned(),
        Some(Ordering::Less) if other == 0.0 => "dearer".to_owned(),
        Some(Ordering::Less) => format!("{} more", percent(own / other - 1.0)),
    }
}

/// Whether one of the two has tasks of its own, and the other only the workload that is assumed for lack of them.
pub(crate) fn has_other_work(run: &Run, other: &Run) -> bool {
    let is_assumed = |run: &Run| run.notes.iter().any(|note| note.rule == Some(ASSUMED_WORKLOAD));
    is_assumed(run) != is_assumed(other)
}

/// Whether it started none of its tasks, or had neither a task nor an instance.
pub(crate) fn ran_nothing(run: &Run) -> bool {
    run.tasks.started == 0 && (run.tasks.submitted > 0 || run.instances.is_empty())
}

/// How `run` left more work undone than `other`, if it did.
pub(crate) fn shortfall(run: &Run, other: &Run) -> Option<String> {
    let unstarted = run.tasks.never_started.saturating_sub(other.tasks.never_started);
    if unstarted > 0 {
        return Some(format!("{} never started", counted(unstarted, "more task")));
    }
    if run.tasks.started == 0 && other.tasks.started > 0 {
        return Some("it ran no task".to_owned());
    }
    let undone = run.undone_share() - other.undone_share();
    (undone > NOTABLE_SHARE).then(|| format!("a further {} of the work waited or was left undone", percent(undone)))
}
