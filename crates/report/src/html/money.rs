//! Where the money went, and how the capacity was bought.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;

use plimsoll_model::{Purchase, Usd};
use plimsoll_sim::Run;

use super::document::Section;
use super::element::{Element, Look, Table};
use crate::terminal::{excerpts, precisely};
use crate::text::percent;

type Spending = BTreeMap<Purchase, Usd>;

pub(super) fn parts(runs: &[Run]) -> Section {
    let mut elements = Vec::new();
    if let Some(mut table) = excerpts::floor_to_cost(runs).map(Table::new) {
        let bars = |of: &dyn Fn(&Run) -> Usd| Vec::from_iter(runs.iter().map(|run| signed_bar(of(run))));
        let parts = excerpts::visible_parts(runs).into_iter().map(|part| bars(&|run| run.above_floor.of(part)));
        table.add_cell_bars(&Vec::from_iter(once(bars(&|run| run.floor)).chain(parts).chain([bars(&|run| run.cost)])));
        table.rows.last_mut().into_iter().for_each(|cost| cost.is_strong = true);
        let lead = "The floor is what the workload would cost on the best allowed types, On-Demand, with no wait, boot \
                    or waste. The rows below it lead from there to the cost.";
        elements.extend([Element::paragraph(lead), Element::Table(table)]);
    }
    elements.extend(Element::all_of(excerpts::differences(runs)));
    Section::new("Where the money went", elements)
}

fn signed_bar(amount: Usd) -> (Look, f64) {
    (if amount < Usd::ZERO { Look::Hatched } else { Look::Solid }, amount.dollars().abs())
}

pub(super) fn mix_of_runs(runs: &[Run]) -> Section {
    let rows = runs.iter().map(|run| (run.short_label(), run.cost_by_purchase.clone()));
    mix(&Vec::from_iter(rows), "By cost, without fees and storage.")
}

/// Each row is a name, and what it spends on each purchase option.
pub(super) fn mix(rows: &[(String, Spending)], basis: &str) -> Section {
    let used = BTreeSet::from_iter(rows.iter().flat_map(|(_, spending)| spending.keys().copied()));
    let elements = match Vec::from_iter(&used).as_slice() {
        [] => Vec::new(),
        [Purchase::OnDemand] => vec![Element::paragraph("All capacity is On-Demand. None is Spot.")],
        _ => {
            let options = &used | &BTreeSet::from([Purchase::OnDemand, Purchase::Spot]);
            let key = Element::Key(options.iter().map(|option| (look(*option), option.to_string())).collect());
            vec![Element::paragraph(basis), Element::Table(mix_table(rows, &options)), key]
        }
    };
    Section::new("On-Demand and Spot", elements)
}

fn mix_table(rows: &[(String, Spending)], options: &BTreeSet<Purchase>) -> Table {
    let cost = |spending: &Spending, option| spending.get(option).copied().unwrap_or_default();
    let row = |(name, spending): &(String, Spending)| {
        let whole = spending.values().copied().sum::<Usd>().dollars();
        let cells = options.iter().map(|option| match cost(spending, option) {
            Usd::ZERO => "-".to_owned(),
            cost => format!("{} ({})", precisely(cost), percent(cost.dollars() / whole)),
        });
        once(name.clone()).chain(cells).collect()
    };
    let header = once(String::new()).chain(options.iter().map(ToString::to_string)).collect();
    let mut table = Table::new(once(header).chain(rows.iter().map(row)));
    let bar = |spending| Vec::from_iter(options.iter().map(|option| (look(*option), cost(spending, option).dollars())));
    table.add_bars(&Vec::from_iter(rows.iter().map(|(_, spending)| bar(spending))));
    table
}

fn look(purchase: Purchase) -> Look {
    match purchase {
        Purchase::OnDemand => Look::Solid,
        Purchase::Spot => Look::Hatched,
        Purchase::Reserved => Look::Dotted,
    }
}
