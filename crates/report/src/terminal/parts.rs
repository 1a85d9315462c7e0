//! The cost above the floor, part by part.

use std::cmp::Reverse;
use std::iter::once;

use plimsoll_model::Usd;
use plimsoll_sim::{Part, Policy, Run};

use super::page::Page;
use super::summary::precisely;
use crate::text::{WIDTH, list};

const MOST_NAMED: usize = 4;
/// A sentence leaves out what is below one part in this many of the largest.
const NOTABLE_SHARE: u64 = 10;
/// Less is rounding, and would be shown as nothing.
const VISIBLE: Usd = Usd::from_nanos(50_000);

pub(super) fn table(page: &mut Page, runs: &[Run]) {
    let Some(rows) = rows(runs) else { return };
    let widths = (0..=runs.len()).filter_map(|column| rows.iter().map(|row| row[column].chars().count() + 2).max());
    // Many settings make too many columns; JSON has the parts of every run.
    if runs[0].variant.is_plain() || widths.sum::<usize>() <= WIDTH {
        page.heading("From the floor to the cost");
        page.table(&rows);
    }
}

/// A header, the floor, each of the [`visible_parts`] and the cost, with a column for each run.
pub(crate) fn rows(runs: &[Run]) -> Option<Vec<Vec<String>>> {
    runs.iter().find(|run| run.floor > Usd::ZERO)?;
    let row =
        |label: &str, of: &dyn Fn(&Run) -> String| Vec::from_iter(once(label.to_owned()).chain(runs.iter().map(of)));
    let cell = |amount| if size(amount) < VISIBLE { "-".to_owned() } else { precisely(amount) };
    let mut rows = vec![row("", &|run| run.short_label()), row("the floor", &|run| cell(run.floor))];
    for part in visible_parts(runs) {
        rows.push(row(label(part), &|run| cell(run.above_floor.of(part))));
    }
    rows.push(row("cost", &|run| cell(run.cost)));
    Some(rows)
}

/// Those that the table has a row for.
pub(crate) fn visible_parts(runs: &[Run]) -> Vec<Part> {
    Part::ALL.into_iter().filter(|part| runs.iter().any(|run| size(run.above_floor.of(*part)) >= VISIBLE)).collect()
}

/// The largest parts above the floor, in words.
pub(super) fn waste(run: &Run) -> Option<String> {
    let parts = Part::ALL.into_iter().filter(|part| !matches!(part, Part::Spot | Part::Undone | Part::OwnFargate));
    let parts = parts.map(|part| (run.above_floor.of(part), object(part, run.policy)));
    let named = largest(parts.filter(|(amount, _)| *amount > Usd::ZERO));
    let named = Vec::from_iter(named.iter().map(|(amount, what)| format!("{} on {what}", precisely(*amount))));
    let basis = if run.above_floor.of(Part::Spot) == Usd::ZERO { "" } else { ", before Spot discounts" };
    (run.floor > Usd::ZERO && !named.is_empty()).then(|| list(&named) + basis)
}

/// The few amounts that are worth naming, the largest first.
pub(super) fn largest<T>(amounts: impl Iterator<Item = (Usd, T)>) -> Vec<(Usd, T)> {
    let mut amounts = Vec::from_iter(amounts);
    amounts.sort_by_key(|(amount, _)| Reverse(size(*amount)));
    let least = amounts.first().map_or(VISIBLE, |(top, _)| size(*top).scaled(1, NOTABLE_SHARE).max(VISIBLE));
    amounts.into_iter().filter(|(amount, _)| size(*amount) >= least).take(MOST_NAMED).collect()
}

pub(super) fn size(amount: Usd) -> Usd {
    amount.max(Usd::ZERO - amount)
}

fn label(part: Part) -> &'static str {
    match part {
        Part::Booting => "booting",
        Part::Idle => "empty instances",
        Part::Stranded => "unused room",
        Part::Mix => "price of the types",
        Part::Overlap => "task overlap",
        Part::Daemons => "daemons",
        Part::Fee => "management fee",
        Part::Outside => "outside a cluster",
        Part::UnusedReservations => "empty reservations",
        Part::OwnFargate => "own Fargate tasks",
        Part::Spot => "Spot prices",
        Part::Undone => "work not done",
    }
}

/// What `policy` spends the money on.
pub(super) fn object(part: Part, policy: Policy) -> &'static str {
    match (part, policy) {
        (Part::Booting, Policy::Fargate) => "image pulls and minimum charges",
        (Part::Booting, _) => "booting",
        (Part::Idle, _) => "empty instances",
        (Part::Stranded, Policy::Fargate) => "rounding tasks up to Fargate's sizes",
        (Part::Stranded, _) => "unused room on busy instances",
        (Part::Mix, Policy::Fargate) => "Fargate's price for the same room",
        (Part::Mix, _) => "dearer types for the same room",
        (Part::Overlap, _) => "tasks that start, stop or overlap",
        (Part::Daemons, _) => "daemons",
        (Part::Fee, _) => "the Managed Instances fee",
        (Part::Outside, _) => "instances in no cluster",
        (Part::UnusedReservations, _) => "empty capacity reservations",
        (Part::OwnFargate, _) => "the stack's own Fargate tasks",
        (Part::Spot, _) => "Spot discounts",
        (Part::Undone, _) => "work that it did not do",
    }
}
