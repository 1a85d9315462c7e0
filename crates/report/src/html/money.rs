//! Where the money went, and how the capacity was bought.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;

use plimsoll_model::{Purchase, Usd};
use plimsoll_sim::Run;

use super::document::Section;
use super::element::{Element, Look, Table};
use super::timeline::Shown;
use crate::terminal::{Page, precisely, visible_parts};
use crate::text::percent;

type Spending = BTreeMap<Purchase, Usd>;

/// `table` has a column for each of `shown`, and ends with the cost.
pub(super) fn parts(shown: &[Shown], table: Page, differences: Page) -> Section {
    let mut elements = Element::body_of(table);
    if let Some(table) = Element::first_table(&mut elements) {
        table.header = once(String::new()).chain(shown.iter().map(|it| it.label.clone())).collect();
        let parts = visible_parts(shown.iter().map(|it| it.run));
        let bars = |of: &dyn Fn(&Run) -> Usd| Vec::from_iter(shown.iter().map(|it| signed_bar(of(it.run))));
        let parts = parts.into_iter().map(|part| bars(&|run| run.above_floor.of(part)));
        table.add_cell_bars(&Vec::from_iter(once(bars(&|run| run.floor)).chain(parts).chain([bars(&|run| run.cost)])));
        table.rows.last_mut().into_iter().for_each(|cost| cost.is_strong = true);
        let lead = "The floor is what the workload would cost on the best allowed types, On-Demand, with no wait, boot \
                    or waste. With the rows below it, it adds up to the cost.";
        elements.insert(0, Element::paragraph(lead));
    }
    elements.extend(Element::all_of(differences));
    Section::new("Where the money went", elements)
}

fn signed_bar(amount: Usd) -> (Look, f64) {
    (if amount < Usd::ZERO { Look::Hatched } else { Look::Solid }, amount.dollars().abs())
}

pub(super) fn mix_of_runs(shown: &[Shown]) -> Section {
    let rows = shown.iter().map(|it| (it.label.as_str(), it.run.cost_by_purchase.clone()));
    mix(&Vec::from_iter(rows), "By cost, without fees and storage.")
}

/// Each row is a name, and what it spends on each purchase option.
pub(super) fn mix(rows: &[(&str, Spending)], basis: &str) -> Section {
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

fn mix_table(rows: &[(&str, Spending)], options: &BTreeSet<Purchase>) -> Table {
    let cost = |spending: &Spending, option| spending.get(option).copied().unwrap_or_default();
    let row = |(name, spending): &(&str, Spending)| {
        let whole = spending.values().copied().sum::<Usd>().dollars();
        let cells = options.iter().map(|option| match cost(spending, option) {
            Usd::ZERO => "-".to_owned(),
            cost => format!("{} ({})", precisely(cost), percent(cost.dollars() / whole)),
        });
        once((*name).to_owned()).chain(cells).collect()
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
