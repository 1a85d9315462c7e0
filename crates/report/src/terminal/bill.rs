//! From the cost at list prices to what would be billed.

use plimsoll_model::Usd;
use plimsoll_sim::{Bill, Provenance, Run};

use super::summary::precisely;
use crate::text::list;

pub(super) fn cost(run: &Run) -> String {
    let mut parts: Vec<_> =
        run.cost_by_purchase.iter().map(|(purchase, cost)| format!("{} {purchase}", precisely(*cost))).collect();
    parts.extend((run.fee > Usd::ZERO).then(|| format!("{} Managed Instances fee", precisely(run.fee))));
    let split = if parts.len() > 1 { format!(" ({})", parts.join(", ")) } else { String::new() };
    let [cost, fargate] = [run.cost, run.bill.fargate].map(precisely);
    match run.bill.fargate_prices.map(prices) {
        None => format!("{cost} for instances{split}"),
        Some(prices) if run.instances.is_empty() => format!("{cost} for Fargate tasks{split}, {prices}"),
        Some(prices) => format!("{cost} for instances and Fargate tasks{split}; Fargate is {fargate}, {prices}"),
    }
}

pub(super) fn storage(run: &Run) -> Option<String> {
    let Bill { storage, list, ebs_prices, fargate_prices, .. } = run.bill;
    let prices = prices(ebs_prices.or(fargate_prices).filter(|_| storage > Usd::ZERO)?);
    Some(format!("{} more, {prices}, which makes {}", precisely(storage), precisely(list)))
}

/// `None` if the scenario has neither a discount nor a Savings Plan.
pub(super) fn billed(run: &Run) -> Option<String> {
    let Bill { list: at_list, billed, discount, savings_plan, .. } = run.bill;
    let discount = (discount > Usd::ZERO).then(|| format!("a discount of {}", precisely(discount)));
    let plan = savings_plan.map(|plan| {
        let [commitment, covered, unused] = [plan.commitment, plan.covered, plan.unused].map(precisely);
        format!("a Savings Plan that cost {commitment}, covered {covered} and left {unused} unused")
    });
    let terms = Vec::from_iter(discount.into_iter().chain(plan));
    terms.first()?;
    Some(format!("{} in place of {} at list prices, with {}", precisely(billed), precisely(at_list), list(&terms)))
}

pub(super) fn left_out() -> String {
    format!("the costs leave out {} (docs/costs.md)", list(&Bill::LEFT_OUT.map(str::to_owned)))
}

fn prices(Provenance { source, date }: Provenance) -> String {
    date.map_or("at your prices".to_owned(), |date| format!("at {source} prices of {date}"))
}
