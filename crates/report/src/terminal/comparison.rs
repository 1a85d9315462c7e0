//! The policies side by side.

use std::collections::BTreeMap;

use anstyle::Style;
use plimsoll_model::{Seconds, Usd};
use plimsoll_sim::{Comparison, Part, Policy, Run, WiderTypes};

use super::page::{ALARMING, Page};
use super::parts;
use super::summary::{TELLING_LENGTH, precisely};
use crate::notes;
use crate::text::{count, list, number, percent, roughly};

const PLAIN: Style = Style::new();
/// Undone work below one part in this many of the floor is only a difference in waits.
const NOTABLE_SHARE: u64 = 20;

pub(super) fn table(page: &mut Page, Comparison { runs, left_out }: &Comparison) {
    let Some((first, others)) = runs.split_first().filter(|_| runs.len() + left_out.len() > 1) else { return };
    page.heading(&format!("The policies compared, over the same {}", roughly(first.duration)));
    let has_bill = runs.iter().any(|run| run.bill.billed != run.cost);
    if !others.is_empty() {
        let header = ["", "cost", "billed", "saving", "mean wait", "p95 wait", "moved", "never started"];
        let rows = [header.map(str::to_owned)].into_iter().chain(runs.iter().map(|run| row(run, first)));
        let mut rows: Vec<_> = rows.map(Vec::from).collect();
        if !has_bill {
            rows.iter_mut().for_each(|row| drop(row.remove(2)));
        }
        page.table(&rows);
    }
    if !others.is_empty() && first.duration < TELLING_LENGTH {
        page.hanging("  - ", ALARMING, "So short a run is mostly start-up. To judge by it, give --duration 1d.");
    }
    for run in others {
        if let Some(shortfall) = shortfall(run, first) {
            let text = format!(
                "{} did less work than {}, so this is not like for like: {shortfall}.",
                run.policy, first.policy
            );
            page.hanging("  * ", ALARMING, &text);
        } else if let Some(shortfall) = shortfall(first, run) {
            page.hanging("  - ", PLAIN, &format!("{} did less work than {}: {shortfall}.", first.policy, run.policy));
        }
    }
    if has_bill && !others.is_empty() {
        page.hanging("  - ", PLAIN, "Savings are on what is billed: the cost with storage and any discounts.");
    }
    left_out.iter().for_each(|one| page.hanging("  - ", PLAIN, &notes::left_out(one).message));
}

fn row(run: &Run, first: &Run) -> [String; 8] {
    let wait = |wait: Seconds| if run.tasks.started == 0 { "-".to_owned() } else { roughly(wait).to_string() };
    let mark = if shortfall(run, first).is_some() { "*" } else { "" };
    [
        run.policy.to_string(),
        precisely(run.cost),
        precisely(run.bill.billed),
        if run.policy == first.policy { String::new() } else { saving(run, first) + mark },
        wait(Seconds(run.wait.mean.round() as u64)),
        wait(run.wait.p95),
        number(run.tasks.moved),
        number(run.tasks.never_started),
    ]
}

pub(crate) fn saving(run: &Run, first: &Run) -> String {
    let (own, other) = (run.bill.billed.dollars(), first.bill.billed.dollars());
    match run.bill.billed.cmp(&first.bill.billed) {
        std::cmp::Ordering::Less => percent(1.0 - own / other),
        std::cmp::Ordering::Equal => "none".to_owned(),
        std::cmp::Ordering::Greater if other == 0.0 => "dearer".to_owned(),
        std::cmp::Ordering::Greater => format!("{:.0}% more", ((own / other - 1.0) * 100.0).max(1.0)),
    }
}

/// How `run` left more work undone than `other`, if it did.
pub(crate) fn shortfall(run: &Run, other: &Run) -> Option<String> {
    let unstarted = run.tasks.never_started.saturating_sub(other.tasks.never_started);
    let undone = other.above_floor.of(Part::Undone) - run.above_floor.of(Part::Undone);
    if unstarted > 0 {
        return Some(format!("{} never started", count(unstarted, "more task")));
    }
    (undone > run.floor.scaled(1, NOTABLE_SHARE)).then(|| {
        format!("a further {} of the work waited or was left undone", percent(undone.dollars() / run.floor.dollars()))
    })
}

pub(super) fn differences(page: &mut Page, runs: &[Run]) {
    let Some((first, others @ [_, ..])) = runs.split_first() else { return };
    page.heading(&format!("Where the difference from {} came from", first.policy));
    for run in others {
        page.hanging("  - ", PLAIN, &difference(run, first));
    }
}

fn difference(run: &Run, first: &Run) -> String {
    let of_part = |part| {
        let change = run.above_floor.of(part) - first.above_floor.of(part);
        let object = match (part, change > Usd::ZERO) {
            (Part::Spot, true) => "forgone Spot discounts",
            (Part::Undone, true) => "doing more of the work",
            (_, is_dearer) => parts::object(part, if is_dearer { run.policy } else { first.policy }),
        };
        (change, object)
    };
    let discount = |run: &Run| run.bill.billed - run.bill.list;
    let beyond_cost = [
        (run.bill.storage - first.bill.storage, "storage"),
        (discount(run) - discount(first), "the bill through discounts and commitments"),
    ];
    let (gains, losses): (Vec<_>, Vec<_>) = parts::largest(Part::ALL.map(of_part).into_iter().chain(beyond_cost))
        .into_iter()
        .partition(|(change, _)| *change < Usd::ZERO);
    let clause = |verb: &str, changes: Vec<(Usd, &str)>| {
        let items = changes.iter().map(|(change, what)| format!("{} on {what}", precisely(parts::size(*change))));
        (!changes.is_empty()).then(|| format!("{verb} {}", list(&Vec::from_iter(items))))
    };
    let mut clauses = [clause("saves", gains), clause("spends an extra", losses)];
    if run.bill.billed > first.bill.billed {
        clauses.reverse();
    }
    match Vec::from_iter(clauses.into_iter().flatten()).join("; it ") {
        nothing if nothing.is_empty() => format!("{} costs the same.", run.policy),
        clauses => format!("{} {clauses}.", run.policy),
    }
}

pub(super) fn wider_types(page: &mut Page, run: &Run) {
    let Some(WiderTypes { patterns, floor }) = &run.wider_types else { return };
    let patterns = Vec::from_iter(patterns.iter().map(ToString::to_string)).join(",");
    let worth = run.floor - *floor;
    page.heading("The stack's short list of types limits the saving");
    let text = format!(
        "Try --types '{patterns}'. That lowers the floor by {} ({}), to {}.",
        precisely(worth),
        percent(worth.dollars() / run.floor.dollars()),
        precisely(*floor)
    );
    page.hanging("  ", PLAIN, &text);
}

pub(super) fn blockers(page: &mut Page, runs: &[Run]) {
    let blocked: Vec<_> = runs.iter().filter(|run| !run.blockers.is_empty()).collect();
    if !blocked.is_empty() {
        page.heading("What would block a move (the figures assume that it is changed)");
    }
    for run in blocked {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        run.blockers.iter().for_each(|blocker| by_kind.entry(blocker.kind).or_default().push(&blocker.workload));
        let clauses = by_kind.iter().map(|(kind, names)| match names.len() as u64 - 1 {
            0 => format!("{} {kind}", names[0]),
            others => format!("{} (like {}) {kind}", names[0], count(others, "other")),
        });
        let to = if run.policy == Policy::Fargate { "Fargate" } else { "Managed Instances" };
        page.hanging("  - ", PLAIN, &format!("To {to}: {}.", Vec::from_iter(clauses).join("; ")));
    }
}
