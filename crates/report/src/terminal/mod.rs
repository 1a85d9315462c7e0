//! The result of `simulate`, as an answer to read. It carries styles, which the output stream may strip.

mod bill;
mod chart;
mod comparison;
pub(crate) mod digest;
pub(crate) mod excerpts;
mod page;
mod parts;
mod real;
mod story;
mod summary;

use anstyle::Style;
use plimsoll_cloud::policies::ScalingGap;
use plimsoll_model::{Diagnostic, Level};
use plimsoll_sim::{ASSUMED_WORKLOAD, Comparison, Run};

pub(crate) use self::page::{ALARMING, Block, FAINT, Page, STRONG};
pub(crate) use self::story::scales_by_metric;
pub(crate) use self::summary::{TELLING_LENGTH, precisely};
use crate::text::{counted, roughly};
use crate::{notes, wording};

const MOST_EXPLANATIONS: usize = 6;
const MOST_ASSUMPTIONS: usize = 8;
const UNPUBLISHED: &str = "timings that AWS does not publish, such as boot times (docs/fidelity.md)";

/// The first run in full, and then all of them side by side. Runs of several scenarios start with their table.
pub fn simulation(comparison: &Comparison) -> String {
    let (mut page, runs) = (Page::default(), &comparison.runs);
    let Some(run) = runs.first() else { return String::new() };
    if !run.variant.is_plain() {
        let mut page = digest::answer(comparison);
        digest::reasons(&mut page, runs);
        return page.finish();
    }
    page.heading(&format!("{} under the {} policy. All figures are simulated.", roughly(run.duration), run.policy));
    page.gap();
    summary::draw(&mut page, run, &Vec::from_iter(run.notes.iter().filter(|note| bears_on_cost(note))));
    chart::draw(&mut page, run);
    runs.iter().for_each(|run| real::draw(&mut page, run));
    story::draw(&mut page, run);
    what_mattered(&mut page, run);
    comparison::table(&mut page, comparison);
    comparison::differences(&mut page, runs);
    parts::table(&mut page, runs);
    comparison::wider_types(&mut page, run);
    comparison::blockers(&mut page, runs);
    assumptions(&mut page, runs);
    digest::verdicts(&mut page, comparison);
    page.finish()
}

/// The warnings and notes that [`simulation`] leaves for standard error.
pub fn asides(runs: &[Run]) -> Vec<Diagnostic> {
    let notes = [Level::Warning, Level::Note].into_iter().flat_map(|level| notes::of_level(runs, level));
    notes.filter(|note| !bears_on_cost(note)).cloned().collect()
}

pub(crate) fn bears_on_cost(note: &Diagnostic) -> bool {
    matches!(note.rule, Some(ScalingGap::RULE | ASSUMED_WORKLOAD))
}

fn what_mattered(page: &mut Page, run: &Run) {
    explanations(page, run, "What mattered", MOST_EXPLANATIONS);
}

fn explanations(page: &mut Page, run: &Run, heading: &str, most: usize) {
    let (shown, others) = run.explanations.split_at(run.explanations.len().min(most));
    if !shown.is_empty() {
        page.heading(heading);
    }
    let has_several_subjects = run.groups.len() > 1;
    for (explanation, rank) in shown.iter().zip(1..) {
        let subject = if has_several_subjects { format!("{}: ", explanation.subject) } else { String::new() };
        let advice = wording::advice(&explanation.cause).map(|advice| format!(" {advice}")).unwrap_or_default();
        page.hanging(&format!("  {rank}. "), Style::new(), &format!("{subject}{}{advice}", wording::why(explanation)));
    }
    if !others.is_empty() {
        page.hanging("  ", FAINT, &format!("--format json has {}.", counted(others.len() as u64, "smaller one")));
    }
}

fn assumptions(page: &mut Page, runs: &[Run]) {
    assumed(page, notes::of_level(runs, Level::Assumption));
}

pub(crate) fn assumed(page: &mut Page, mut assumptions: Vec<&Diagnostic>) {
    assumptions.retain(|note| !bears_on_cost(note));
    page.heading("Assumed");
    for assumption in assumptions.iter().take(MOST_ASSUMPTIONS) {
        page.hanging("  - ", Style::new(), &assumption.message);
    }
    if let Some(others @ [_, ..]) = assumptions.get(MOST_ASSUMPTIONS..) {
        page.hanging(
            "  - ",
            Style::new(),
            &format!("{}, which --format json lists", counted(others.len() as u64, "other")),
        );
    }
    page.hanging("  - ", Style::new(), UNPUBLISHED);
    page.hanging("  - ", Style::new(), &bill::left_out());
}

pub(crate) fn with_help(note: &Diagnostic) -> String {
    note.help.as_ref().map_or_else(|| note.message.clone(), |help| format!("{}; {help}", note.message))
}

#[cfg(test)]
mod tests;
