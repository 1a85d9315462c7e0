//! A simulation with its comparison first: for runs of several scenarios, and for a pull request.

use anstyle::Style;
use plimsoll_model::{Level, Seconds, Usd};
use plimsoll_sim::{Comparison, Run, Side};

use super::page::{ALARMING, Page};
use super::summary::{TELLING_LENGTH, precisely};
use super::{assumptions, bears_on_cost, comparison, explanations, parts, with_help};
use crate::saving::{has_other_work, saved};
use crate::text::{list, roughly};
use crate::{gates, notes};

/// Past this many runs, the causes of each would bury the table.
const MOST_EXPLAINED: usize = 4;
const CAUSES_A_RUN: usize = 3;

pub(crate) fn answer(compared: &Comparison) -> Page {
    let (mut page, runs) = (Page::default(), &compared.runs);
    let Some(first) = runs.first() else { return page };
    let under = if runs.iter().all(|run| run.policy == first.policy) {
        format!(" under the {} policy", first.policy)
    } else {
        String::new()
    };
    let subject = comparison::subject(runs).or_else(|| (runs.len() > 1).then(|| "By policy".to_owned()));
    let subject = subject.map_or(String::new(), |subject| format!("{subject}: "));
    page.heading(&format!("{subject}{}{under}. All figures are simulated.", roughly(first.duration)));
    page.gap();
    if let [before, after] = &runs[..]
        && before.variant.side == Some(Side::Before)
    {
        page.hanging("", Style::new(), &change(before, after));
        page.gap();
    }
    judged(&mut page, compared);
    page
}

/// The table, what bears on its costs, and the gates.
pub(super) fn judged(page: &mut Page, compared @ Comparison { runs, .. }: &Comparison) {
    comparison::figures(page, compared);
    let caveats = [Level::Warning, Level::Assumption].into_iter().flat_map(|level| notes::of_level(runs, level));
    for caveat in caveats.filter(|note| bears_on_cost(note)) {
        let label = if caveat.level == Level::Warning { "Warning" } else { "Assumed" };
        let has_it = |run: &&Run| run.notes.iter().any(|note| note.message == caveat.message);
        let whose = Vec::from_iter(runs.iter().filter(has_it).map(Run::label));
        let whose = if whose.len() < runs.len() { format!(" for {}", list(&whose)) } else { String::new() };
        page.hanging("  - ", ALARMING, &format!("{label}{whose}: {}", with_help(caveat)));
    }
    verdicts(page, compared);
}

pub(crate) fn change(before: &Run, after: &Run) -> String {
    let [from, to] = [before, after].map(|run| precisely(run.bill.billed));
    if has_other_work(before, after) {
        return format!(
            "The bill goes from {from} to {to}, but for different work: only one stack has tasks of its own."
        );
    }
    let (verb, size) = match saved(after, before) {
        None => return format!("The bill goes from {from} to {to}, which is no saving: work is left undone."),
        Some(Usd::ZERO) => return format!("The change leaves the bill at {from}."),
        Some(saved) => (if saved > Usd::ZERO { "lowers" } else { "raises" }, parts::size(saved)),
    };
    let month = size.scaled(Seconds::MONTH.0, after.duration.0);
    let month =
        (after.duration >= TELLING_LENGTH).then(|| format!(": by {month} a month, if every hour is like these"));
    format!("The change {verb} the bill from {from} to {to}{}.", month.unwrap_or_default())
}

pub(super) fn verdicts(page: &mut Page, Comparison { runs, verdicts, .. }: &Comparison) {
    if !verdicts.is_empty() {
        page.heading("Gates");
    }
    for verdict in verdicts {
        let (word, style) = if verdict.passed { ("Passed", Style::new()) } else { ("FAILED", ALARMING) };
        page.hanging("  - ", style, &format!("{word} by {}", gates::why(verdict, runs)));
    }
}

/// What [`answer`] leaves to say, but for the warnings.
pub(super) fn reasons(page: &mut Page, runs: &[Run]) {
    comparison::differences(page, runs);
    parts::table(page, runs);
    let explained = Vec::from_iter(runs.iter().filter(|run| run.policy == runs[0].policy));
    for run in explained.iter().filter(|_| explained.len() <= MOST_EXPLAINED) {
        explanations(page, run, &format!("What mattered for {}", run.label()), CAUSES_A_RUN);
    }
    comparison::blockers(page, runs);
    assumptions(page, runs);
}

/// With the warnings, which a terminal gets on standard error and a reader of a comment would never see.
pub(crate) fn details(Comparison { runs, .. }: &Comparison) -> Page {
    let mut page = Page::default();
    let warnings = Vec::from_iter(notes::of_level(runs, Level::Warning).into_iter().filter(|it| !bears_on_cost(it)));
    if !warnings.is_empty() {
        page.heading("Warnings");
    }
    warnings.iter().for_each(|warning| page.hanging("  - ", ALARMING, &with_help(warning)));
    reasons(&mut page, runs);
    page
}
