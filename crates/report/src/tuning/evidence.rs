//! What else there is to choose from, and what was searched.

use anstyle::Style;
use plimsoll_tune::{Candidate, Figures, Searched, Tuning};

use super::{View, answer, words};
use crate::notes;
use crate::terminal::{FAINT, Page, STRONG, precisely};
use crate::text::{counted, number, roughly};

const PLAIN: Style = Style::new();

impl View<'_> {
    pub(crate) fn evidence(&self, page: &mut Page) {
        frontier(page, self.tuning);
        passed_over(page, self.tuning);
        policies(page, self.tuning);
        searched(page, self.tuning);
    }
}

fn frontier(page: &mut Page, tuning: &Tuning) {
    if tuning.frontier.len() < 2 {
        return;
    }
    page.heading("Cost against wait: the cheapest setting found for each");
    let columns = |mark: &str, wait: &str, bill: &str, against: &str| {
        format!("  {mark:1} {wait:>8}  {bill:>11}  {against:>13}  ")
    };
    page.hanging(&columns("", "p95 wait", "billed", "against now"), FAINT, "changes");
    for Candidate { settings, figures, .. } in &tuning.frontier {
        let (mark, style) = if *settings == tuning.best.settings { (">", STRONG) } else { ("", PLAIN) };
        let (wait, against) =
            (roughly(figures.wait.p95).to_string(), words::against(figures.billed, tuning.current.figures.billed));
        let changes = if settings.is_empty() { "none".to_owned() } else { words::settings(settings) };
        page.hanging(&columns(mark, &wait, &precisely(figures.billed), &against), style, &changes);
    }
}

pub(crate) fn passed_over(page: &mut Page, tuning: &Tuning) {
    if !tuning.passed_over.is_empty() {
        page.heading("Passed over, because they did not hold on other seeds");
    }
    for (candidate, confirmation) in &tuning.passed_over {
        let settings =
            if candidate.settings.is_empty() { "as now".to_owned() } else { words::settings(&candidate.settings) };
        let (bill, seeds) = (precisely(candidate.figures.billed), counted(confirmation.seeds.len() as u64, "seed"));
        let failure = answer::failure(confirmation).unwrap_or_default();
        page.hanging("  - ", PLAIN, &format!("{settings} ({bill}): of {seeds}, {failure}."));
    }
}

pub(crate) fn policies(page: &mut Page, tuning: &Tuning) {
    let Tuning { current, best, policies, left_out, .. } = tuning;
    if policies.is_empty() && (left_out.is_empty() || tuning.searched.is_empty()) {
        return;
    }
    let (is_change, now) = (!best.settings.is_empty(), current.figures.billed);
    page.heading("What plimsoll's own policies would cost, with a controller in your account");
    let row = |name: String, run: &Figures| {
        let (wait, tasks) = (roughly(run.wait.p95).to_string(), run.tasks);
        vec![
            name,
            precisely(run.billed),
            words::against(run.billed, now),
            wait,
            number(tasks.moved),
            number(tasks.never_started),
        ]
    };
    let header = ["", "billed", "against now", "p95 wait", "moved", "never started"].map(str::to_owned).into();
    let changed = if is_change { ", changed" } else { "" };
    let mut rows = vec![header, row("ecs, as now".to_owned(), &current.figures)];
    rows[1][2].clear();
    rows.extend(is_change.then(|| row(format!("ecs{changed}"), &best.figures)));
    rows.extend(policies.iter().map(|(policy, run)| row(format!("{policy}{changed}"), run)));
    if !policies.is_empty() {
        page.table(&rows);
    }
    left_out.iter().for_each(|one| page.hanging("  - ", PLAIN, &notes::left_out(one).message));
}

pub(crate) fn searched(page: &mut Page, tuning: &Tuning) {
    let (runs, all) = (tuning.runs as u64, tuning.combinations());
    if tuning.searched.is_empty() {
        return;
    }
    page.heading(&match runs < all {
        true => {
            format!("Searched {} of {}; more --runs may find a cheaper one", number(runs), counted(all, "combination"))
        }
        false => format!("Searched {}", counted(all, "combination")),
    });
    for Searched { name, values } in &tuning.searched {
        page.hanging("  - ", PLAIN, &format!("{name}: {}", values.join(", ")));
    }
}
