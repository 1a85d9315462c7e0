//! The answer that a page of runs opens with.

use super::element::{Element, Look};
use super::timeline::Shown;
use crate::terminal::{Page, precisely, saving, shortfall};
use crate::text::{count, roughly};

#[derive(Default)]
pub(super) struct Answer {
    pub headline: String,
    pub lead: String,
    pub elements: Vec<Element>,
}

impl Answer {
    /// The others are judged against the first. `table` has a row for each of `shown`.
    pub fn of(shown: &[Shown], table: Page) -> Option<Self> {
        let first = shown.first()?;
        // To do less work is no way to be the cheapest.
        let fair = shown.iter().enumerate().filter(|(_, it)| shortfall(it.run, first.run).is_none());
        let (place, cheapest) = fair.min_by_key(|(_, it)| it.run.bill.billed)?;
        let mut elements = Element::body_of(table);
        if let Some(table) = Element::first_table(&mut elements) {
            table.add_bars(&Vec::from_iter(shown.iter().map(|it| vec![(Look::Solid, it.run.bill.billed.dollars())])));
            table.rows.get_mut(place).into_iter().for_each(|row| row.is_strong = shown.len() > 1);
        }
        let (label, billed) = (&first.label, precisely(first.run.bill.billed));
        let over = roughly(first.run.duration);
        let headline = match place {
            0 if shown.len() == 1 => format!("Over {over}, {label} would bill {billed}."),
            0 => format!("Over {over}, {label} would bill {billed}, and no other does the same work for less."),
            _ => format!(
                "Over {over}, {} would bill {}: {} less than the {billed} of {label}.",
                cheapest.label,
                precisely(cheapest.run.bill.billed),
                saving(cheapest.run, first.run)
            ),
        };
        let sentences = waits(cheapest, (place > 0).then_some(first)).into_iter().chain(caveats(cheapest));
        Some(Self { headline, lead: Vec::from_iter(sentences).join(" "), elements })
    }
}

fn waits(cheapest: &Shown, against: Option<&Shown>) -> Option<String> {
    let wait = |it: &Shown| (it.run.tasks.started > 0).then(|| roughly(it.run.wait.p95));
    let against = against.and_then(|first| Some(format!(", against {} under {}", wait(first)?, first.label)));
    Some(format!("Its 95th-percentile wait is {}{}.", wait(cheapest)?, against.unwrap_or_default()))
}

fn caveats(Shown { run, .. }: &Shown) -> impl Iterator<Item = String> {
    let caveats = [
        (run.tasks.never_started > 0).then(|| format!("{} never started.", count(run.tasks.never_started, "task"))),
        (!run.blockers.is_empty()).then(|| "The stack would have to change first, as listed below.".to_owned()),
        Some("All figures are simulated.".to_owned()),
    ];
    caveats.into_iter().flatten()
}
