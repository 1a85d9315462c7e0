//! The answer that the page of a simulation opens with.

use plimsoll_sim::{Comparison, Run, Side};

use super::element::{Element, Look};
use crate::saving::{saved, saving};
use crate::terminal::{digest, excerpts, precisely};
use crate::text::{count, roughly};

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
        // To do less work is no way to be the cheapest.
        let fair = (0..runs.len()).filter(|&index| index == 0 || saved(&runs[index], first).is_some());
        let place = if is_a_change { 1 } else { fair.min_by_key(|&index| runs[index].bill.billed)? };
        let (chosen, against) = (&runs[place], (place > 0).then_some(first));

        let mut elements = Element::all_of(excerpts::side_by_side(comparison));
        let table = Element::first_table(&mut elements)?;
        table.header[0] = excerpts::subject(runs).unwrap_or_default();
        table.rows[place].is_strong = runs.len() > 1;
        if runs.len() > 1 {
            table.add_bars(&Vec::from_iter(runs.iter().map(|run| vec![(Look::Solid, run.bill.billed.dollars())])));
        }
        let headline = if is_a_change { digest::change(first, chosen) } else { cheapest(chosen, against, runs.len()) };
        let lead = Vec::from_iter(waits(chosen, against).into_iter().chain(caveats(chosen))).join(" ");
        Some(Self { headline, lead, elements })
    }
}

fn cheapest(run: &Run, against: Option<&Run>, runs: usize) -> String {
    let opening = format!("Over {}, {} would bill {}", roughly(run.duration), run.label(), precisely(run.bill.billed));
    match against {
        None if runs == 1 => format!("{opening}."),
        None => format!("{opening}, and no other does the same work for less."),
        Some(first) => {
            format!(
                "{opening}: {} less than the {} of {}.",
                saving(run, first),
                precisely(first.bill.billed),
                first.label()
            )
        }
    }
}

fn waits(run: &Run, against: Option<&Run>) -> Option<String> {
    let wait = |run: &Run| (run.tasks.started > 0).then(|| roughly(run.wait.p95));
    let against = against.and_then(|first| Some(format!(", against {} for {}", wait(first)?, first.label())));
    Some(format!("The 95th-percentile wait is {}{}.", wait(run)?, against.unwrap_or_default()))
}

fn caveats(run: &Run) -> impl Iterator<Item = String> {
    let caveats = [
        (run.tasks.never_started > 0).then(|| format!("{} never started.", count(run.tasks.never_started, "task"))),
        (!run.blockers.is_empty()).then(|| "The stack would have to change first, as listed below.".to_owned()),
        Some("All figures are simulated.".to_owned()),
    ];
    caveats.into_iter().flatten()
}
