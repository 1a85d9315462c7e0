//! The runs side by side.

use std::collections::BTreeMap;

use anstyle::Style;
use plimsoll_model::{Seconds, Usd};
use plimsoll_sim::{Comparison, Part, Policy, Run, WiderTypes};

use super::page::{ALARMING, Page};
use super::parts;
use super::summary::{TELLING_LENGTH, precisely};
use crate::notes;
use crate::saving::{has_other_work, ran_nothing, saved, saving, shortfall};
use crate::text::{counted, list, number, percent, roughly};

const PLAIN: Style = Style::new();
const MOST_DIFFERENCES: usize = 8;

pub(super) fn table(page: &mut Page, compared @ Comparison { runs, left_out, .. }: &Comparison) {
    let Some(first) = runs.first().filter(|_| runs.len() + left_out.len() > 1) else { return };
    let subject = subject(runs).unwrap_or_else(|| "The policies compared".to_owned());
    page.heading(&format!("{subject}, over the same {}", roughly(first.duration)));
    match runs.len() {
        1 => omissions(page, compared),
        _ => figures(page, compared),
    }
}

/// What the runs differ in, unless that is only their policy.
pub(crate) fn subject(runs: &[Run]) -> Option<String> {
    let variant = Some(&runs.last()?.variant).filter(|variant| !variant.is_plain())?;
    let names = list(&Vec::from_iter(variant.settings.iter().map(|(name, _)| name.clone())));
    Some(match variant.side {
        Some(_) if names.is_empty() => "Before and after the change".to_owned(),
        Some(_) => format!("Before the change, and after it by {names}"),
        None => format!("By {names}"),
    })
}

/// The table, and what to know in reading it.
pub(super) fn figures(page: &mut Page, compared @ Comparison { runs, .. }: &Comparison) {
    let Some((first, others)) = runs.split_first() else { return };
    let has_bill = runs.iter().any(|run| run.bill.billed != run.cost);
    let header = ["", "cost", "billed", "saving", "mean wait", "p95 wait", "moved", "never started"];
    let is_shown = |column: &str| (has_bill || column != "billed") && (!others.is_empty() || column != "saving");
    let rows = [header.map(str::to_owned)].into_iter().chain(runs.iter().map(|run| row(run, first)));
    let shown = |row: [String; 8]| row.into_iter().zip(header).filter(|(_, it)| is_shown(it)).map(|(cell, _)| cell);
    page.table(&Vec::from_iter(rows.map(|row| shown(row).collect())));
    if !others.is_empty() && first.duration < TELLING_LENGTH {
        page.hanging("  - ", ALARMING, "So short a run is mostly start-up. To judge by it, give --duration 1d.");
    }
    others.iter().for_each(|run| unlike(page, run, first));
    if has_bill && !others.is_empty() {
        page.hanging("  - ", PLAIN, "Savings are on what is billed: the cost with storage and any discounts.");
    }
    omissions(page, compared);
}

fn unlike(page: &mut Page, run: &Run, first: &Run) {
    let (own, other) = (run.label(), first.label());
    if has_other_work(run, first) {
        page.hanging("  * ", ALARMING, &format!("{own} had other work than {other}, so this is not like for like."));
    } else if let Some(shortfall) = shortfall(run, first) {
        let text = format!("{own} did less work than {other}, so this is not like for like: {shortfall}.");
        page.hanging("  * ", ALARMING, &text);
    } else if saved(run, first).is_none() {
        page.hanging("  * ", ALARMING, &format!("{own} ran no task, so it has no saving."));
    } else if let Some(shortfall) = shortfall(first, run) {
        page.hanging("  - ", PLAIN, &format!("{other} did less work than {own}: {shortfall}."));
    }
}

fn omissions(page: &mut Page, compared: &Comparison) {
    compared.left_out.iter().for_each(|one| page.hanging("  - ", PLAIN, &notes::left_out(one).message));
}

fn row(run: &Run, first: &Run) -> [String; 8] {
    let wait = |wait: Seconds| if run.tasks.started == 0 { "-".to_owned() } else { roughly(wait).to_string() };
    let is_unlike = has_other_work(run, first) || shortfall(run, first).is_some() || saved(run, first).is_none();
    let mark = if is_unlike { "*" } else { "" };
    [
        run.short_label(),
        precisely(run.cost),
        precisely(run.bill.billed),
        if std::ptr::eq(run, first) { String::new() } else { saving(run, first) + mark },
        wait(Seconds(run.wait.mean.round() as u64)),
        wait(run.wait.p95),
        number(run.tasks.moved),
        number(run.tasks.never_started),
    ]
}

pub(super) fn differences(page: &mut Page, runs: &[Run]) {
    let Some((first, others @ [_, ..])) = runs.split_first() else { return };
    page.heading(&format!("Where the difference from {} came from", first.label()));
    for run in others.iter().take(MOST_DIFFERENCES) {
        page.hanging("  - ", PLAIN, &difference(run, first));
    }
    if let Some(rest @ [_, ..]) = others.get(MOST_DIFFERENCES..) {
        page.hanging(
            "  - ",
            PLAIN,
            &format!("--format json has the parts of {}.", counted(rest.len() as u64, "other")),
        );
    }
}

fn difference(run: &Run, first: &Run) -> String {
    let label = run.label();
    if ran_nothing(run) && saved(run, first).is_none() {
        return format!("{label} ran no task.");
    }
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
    let beyond_parts = [
        (run.floor - first.floor, "the floor (the work itself, at its types' prices)"),
        (run.bill.storage - first.bill.storage, "storage"),
        (discount(run) - discount(first), "the bill through discounts and commitments"),
    ];
    let (gains, losses): (Vec<_>, Vec<_>) = parts::largest(Part::ALL.map(of_part).into_iter().chain(beyond_parts))
        .into_iter()
        .partition(|(change, _)| *change < Usd::ZERO);
    let clause = |verb: &str, changes: Vec<(Usd, &str)>| {
        let items = changes.iter().map(|(change, what)| format!("{} on {what}", precisely(parts::size(*change))));
        (!changes.is_empty()).then(|| format!("{verb} {}", list(&Vec::from_iter(items))))
    };
    let gain = if saved(run, first).is_some() { "saves" } else { "is cheaper by" };
    let mut clauses = [clause(gain, gains), clause("spends an extra", losses)];
    if run.bill.billed > first.bill.billed {
        clauses.reverse();
    }
    match Vec::from_iter(clauses.into_iter().flatten()).join("; it ") {
        nothing if nothing.is_empty() => format!("{label} costs the same."),
        clauses => format!("{label} {clauses}."),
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
    let last = runs.last().map(|run| &run.variant);
    let blocked: Vec<_> = runs.iter().filter(|run| !run.blockers.is_empty() && Some(&run.variant) == last).collect();
    if !blocked.is_empty() {
        page.heading("What would block a move (the figures assume that it is changed)");
    }
    for run in blocked {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        run.blockers.iter().for_each(|blocker| by_kind.entry(blocker.kind).or_default().push(&blocker.workload));
        let clauses = by_kind.iter().map(|(kind, names)| match names.len() as u64 - 1 {
            0 => format!("{} {kind}", names[0]),
            others => format!("{} (like {}) {kind}", names[0], counted(others, "other")),
        });
        let to = if run.policy == Policy::Fargate { "Fargate" } else { "Managed Instances" };
        page.hanging("  - ", PLAIN, &format!("To {to}: {}.", Vec::from_iter(clauses).join("; ")));
    }
}
