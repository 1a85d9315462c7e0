//! Where the money went, and how the capacity was bought.

use std::collections::BTreeSet;
use std::iter::once;

use plimsoll_model::{Purchase, Usd};
use plimsoll_sim::Run;

use super::document::Section;
use super::element::{Element, Look, Table};
use super::timeline::Shown;
use crate::terminal::{Page, precisely, visible_parts};
use crate::text::percent;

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

pub(super) fn mix(shown: &[Shown]) -> Section {
    let mut options = BTreeSet::from([Purchase::OnDemand, Purchase::Spot]);
    options.extend(shown.iter().flat_map(|it| it.run.cost_by_purchase.keys()));
    let cost = |it: &Shown, option| it.run.cost_by_purchase.get(option).copied().unwrap_or_default();
    let row = |it: &Shown| {
        let whole = it.run.cost_by_purchase.values().copied().sum::<Usd>().dollars();
        let cells = options.iter().map(|option| match cost(it, option) {
            Usd::ZERO => "-".to_owned(),
            cost => format!("{} ({})", precisely(cost), percent(cost.dollars() / whole)),
        });
        once(it.label.clone()).chain(cells).collect()
    };
    let header = once(String::new()).chain(options.iter().map(ToString::to_string)).collect();
    let mut table = Table::new(once(header).chain(shown.iter().map(row)));
    let bar = |it| Vec::from_iter(options.iter().map(|option| (look(*option), cost(it, option).dollars())));
    table.add_bars(&Vec::from_iter(shown.iter().map(bar)));
    let elements = if shown.iter().flat_map(|it| it.run.cost_by_purchase.keys()).all(|it| *it == Purchase::OnDemand) {
        vec![Element::paragraph("All capacity is On-Demand. None is Spot.")]
    } else {
        let key = Element::Key(options.iter().map(|option| (look(*option), option.to_string())).collect());
        vec![Element::paragraph("By cost, without fees and storage."), Element::Table(table), key]
    };
    Section::new("On-Demand and Spot", elements)
}

fn look(purchase: Purchase) -> Look {
    match purchase {
        Purchase::OnDemand => Look::Solid,
        Purchase::Spot => Look::Hatched,
        Purchase::Reserved => Look::Dotted,
    }
}
