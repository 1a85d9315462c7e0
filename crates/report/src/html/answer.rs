//! The answer that the page of a simulation opens with.

use plimsoll_sim::{Comparison, Run, Side};

use super::element::{Element, Look};
use crate::saving::{saved, saving};
use crate::terminal::{digest, excerpts, precisely};
use crate::text::{counted, roughly};

#[derive(Default)]
pub(super) struct Answer {
    pub headline: String,
    pub lead: String,
    pub elements: Vec<Element>,
}

impl Answer {
    pub fn of(comparison: &Comparison) -> Option<Self> {
        let runs = &comparison.runs;
        let first = runs.first()?;
        let is_a_change = runs.len() == 2 && first.variant.side == Some(Side::Before);
        let place = if is_a_change { 1 } else { cheapest(comparison) };
        let (chosen, against) = (&runs[place], (place > 0).then_some(first));

        let mut elements = Element::all_of(excerpts::side_by_side(comparison));
        let table = Element::first_table(&mut elements)?;
        table.header[0] = excerpts::subject(runs).unwrap_or_default();
        table.rows[place].is_strong = runs.len() > 1;
        if runs.len() > 1 {
            table.add_bars(&Vec::from_iter(runs.iter().map(|run| vec![(Look::Solid, run.bill.billed.dollars())])));
        }
        let headline = if is_a_change { digest::change(first, chosen) } else { bill(chosen, against) };
        let standing = standing(comparison, place).map(str::to_owned);
        let lead = Vec::from_iter(standing.into_iter().chain(waits(chosen, against)).chain(caveats(chosen))).join(" ");
        Some(Self { headline, lead, elements })
    }
}

/// To do less work is no way to be the cheapest, and a run that passes the gates goes before one that fails them.
fn cheapest(comparison @ Comparison { runs, .. }: &Comparison) -> usize {
    let fair = (0..runs.len()).filter(|&place| place == 0 || saved(&runs[place], &runs[0]).is_some());
    fair.min_by_key(|&place| (fails(comparison, place), runs[place].bill.billed)).unwrap_or_default()
}

fn fails(comparison: &Comparison, place: usize) -> bool {
    comparison.verdicts.iter().any(|verdict| verdict.run == place && !verdict.passed)
}

fn standing(comparison @ Comparison { runs, .. }: &Comparison, place: usize) -> Option<&'static str> {
    let is_cheaper = |other: &usize| runs[*other].bill.billed < runs[place].bill.billed;
    if fails(comparison, place) {
        Some("It fails a gate.")
    } else if (0..runs.len()).filter(is_cheaper).any(|other| fails(comparison, other)) {
        Some("A cheaper one fails a gate.")
    } else {
        (place == 0 && runs.len() > 1).then_some("No other does the same work for less.")
    }
}

fn bill(run: &Run, against: Option<&Run>) -> String {
    let opening = format!("Over {}, {} would bill {}", roughly(run.duration), run.label(), precisely(run.bill.billed));
    match against.filter(|first| run.bill.billed < first.bill.billed) {
        None => format!("{opening}."),
        Some(first) => {
            format!(
                "{opening}: {} less than the {} of {}.",
                saving(run, first),
                precisely(first.bill.billed),
                baseline(first)
            )
        }
    }
}

/// A list of settings is too long to say twice in a sentence.
fn baseline(first: &Run) -> String {
    if first.variant.settings.is_empty() { first.label() } else { "the first row".to_owned() }
}

fn waits(run: &Run, against: Option<&Run>) -> Option<String> {
    let wait = |run: &Run| (run.tasks.started > 0).then(|| roughly(run.wait.p95));
    let against = against.and_then(|first| Some(format!(", against {} for {}", wait(first)?, baseline(first))));
    Some(format!("The 95th-percentile wait is {}{}.", wait(run)?, against.unwrap_or_default()))
}

fn caveats(run: &Run) -> impl Iterator<Item = String> {
    let caveats = [
        (run.tasks.never_started > 0).then(|| format!("{} never started.", counted(run.tasks.never_started, "task"))),
        (!run.blockers.is_empty()).then(|| "The stack would have to change first, as listed below.".to_owned()),
        Some("All figures are simulated.".to_owned()),
    ];
    caveats.into_iter().flatten()
}
