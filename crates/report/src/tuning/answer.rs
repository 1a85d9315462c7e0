//! What to do, what it gains, and how far to trust it.

use anstyle::Style;
use plimsoll_model::{Seconds, Usd};
use plimsoll_sim::ASSUMED_WORKLOAD;
use plimsoll_tune::{Bound, Breach, Candidate, Confirmation, Limits, Spread, Tuning, Verdict};

use super::{View, words};
use crate::terminal::{ALARMING, Page, TELLING_LENGTH, bears_on_cost, precisely, with_help};
use crate::text::{counted, roughly};

const PLAIN: Style = Style::new();

impl View<'_> {
    pub(crate) fn answer(&self, page: &mut Page) {
        let tuning = self.tuning;
        page.heading(&format!("{} All figures are simulated.", headline(tuning)));
        self.settings(page);
        page.gap();
        figures(page, tuning);
        caveats(page, tuning);
    }

    fn settings(&self, page: &mut Page) {
        let changed = self.changed();
        if !changed.is_empty() {
            page.gap();
        }
        for (name, now, new) in changed {
            let now = now.map(|now| format!(" (now {now})")).unwrap_or_default();
            page.hanging("  ", PLAIN, &format!("{name} = {new}{now}"));
        }
    }

    /// The name of each setting to change, its value now unless that differs among those it stands for, and the new one.
    pub(crate) fn changed(&self) -> Vec<(String, Option<String>, String)> {
        let changed = words::grouped(&self.tuning.best.settings).into_iter().map(|(name, alike)| {
            let mut were = Vec::from_iter(alike.iter().map(|setting| setting.field.current(self.scenario).text()));
            were.dedup();
            (name, were.pop().filter(|_| were.is_empty()), alike[0].text())
        });
        changed.collect()
    }
}

pub(crate) fn figures(page: &mut Page, tuning: &Tuning) {
    page.field("Billed", PLAIN, &billed(tuning));
    for note in tuning.notes.iter().filter(|note| bears_on_cost(note)) {
        page.field("", ALARMING, &format!("Beware: {}", with_help(note)));
    }
    if tuning.best.figures.tasks.started > 0 {
        page.field("Wait", PLAIN, &wait(tuning));
    }
    for Candidate { figures, .. } in tuning.bargain().into_iter().chain(tuning.near_miss()) {
        let (cost, wait) = (words::against(figures.billed, tuning.best.figures.billed), roughly(figures.wait.p95));
        page.field("", PLAIN, &format!("another setting waits {wait} and costs {cost} than this one; see below"));
    }
    if tuning.best.figures.below_desired > Seconds::ZERO {
        page.field("Services", PLAIN, &below_desired(tuning));
    }
    lost_tasks(tuning).inspect(|text| page.field("Tasks", ALARMING, text));
    if let Some(confirmation) = &tuning.confirmation {
        confirmed(page, tuning, confirmation);
    }
    if !tuning.best.settings.is_empty() && !tuning.is_interrupted {
        page.field("To check", PLAIN, &promise(&tuning.best));
    }
}

pub(crate) fn headline(tuning: &Tuning) -> String {
    let Tuning { best, current, .. } = tuning;
    let cost = words::against(best.figures.billed, current.figures.billed);
    let changes = counted(words::grouped(&best.settings).len() as u64, "setting");
    let runs = counted(tuning.runs as u64, "run");
    match (tuning.verdict, current.breach) {
        (Verdict::Change, _) if tuning.is_interrupted => {
            format!("Interrupted after {runs}. The best so far changes {changes} and costs {cost}.")
        }
        _ if tuning.is_interrupted => {
            format!("Interrupted after {runs}, with no better setting within the limits so far.")
        }
        (Verdict::Unconfirmed, _) if best.settings.is_empty() => {
            "The current settings are the best found, and do not hold on other seeds.".to_owned()
        }
        (Verdict::Unconfirmed, _) => format!("The best setting found costs {cost}, and does not hold on other seeds."),
        (Verdict::Change, None) if has_assumed_workload(tuning) => {
            format!("For an assumed workload, change {changes} to pay {cost}.")
        }
        (Verdict::Change, None) => format!("Change {changes} to pay {cost}."),
        (Verdict::Change, Some(Breach::Unstarted)) => {
            format!("Some tasks never start now. Change {changes} to start them, and pay {cost}.")
        }
        (Verdict::Change, Some(_)) => format!("Change {changes} to come within the limits, and pay {cost}."),
        (Verdict::Keep, _) if !tuning.passed_over.is_empty() => {
            "Keep the current settings: the cheaper ones did not hold on other seeds.".to_owned()
        }
        (Verdict::Keep, _) => "Keep the current settings: nothing within the limits proved cheaper.".to_owned(),
        (Verdict::NothingToTune, _) => "This stack has no setting that tune can search.".to_owned(),
        (Verdict::Unmet, _) => {
            let nearest =
                if best.settings.is_empty() { "The current settings are nearest" } else { "This is the nearest" };
            let breach = best.breach.map(|breach| words::breach(breach, &best.figures)).unwrap_or_default();
            format!("No setting that was tried {}. {nearest}: {breach}.", goal(tuning))
        }
    }
}

fn has_assumed_workload(tuning: &Tuning) -> bool {
    tuning.notes.iter().any(|note| note.rule == Some(ASSUMED_WORKLOAD))
}

fn goal(Tuning { best, limits, .. }: &Tuning) -> String {
    match (best.breach, limits.wait) {
        (Some(Breach::Wait | Breach::MeanWait), Some(wait)) => format!("meets a wait of {}", wait.most),
        (Some(Breach::BelowDesired), _) => format!("keeps services short for at most {}", limits.below_desired.most),
        _ => "does all the work".to_owned(),
    }
}

/// `X (now Y)`, or only `X` where nothing changes.
fn beside_now(tuning: &Tuning, figure: impl Fn(&Candidate) -> String) -> String {
    let best = figure(&tuning.best);
    if tuning.best.settings.is_empty() { best } else { format!("{best} (now {})", figure(&tuning.current)) }
}

fn billed(tuning: &Tuning) -> String {
    let (bill, duration) = (beside_now(tuning, |it| precisely(it.figures.billed)), tuning.duration());
    let monthly = tuning.saving().scaled(Seconds::MONTH.0, duration.0);
    let monthly = match monthly {
        _ if monthly == Usd::ZERO || duration < TELLING_LENGTH || has_assumed_workload(tuning) => String::new(),
        _ if monthly > Usd::ZERO => format!("; at that rate a month costs {monthly} less"),
        _ => format!("; at that rate a month costs {} more", Usd::ZERO - monthly),
    };
    format!("{bill} over {}{monthly}", roughly(duration))
}

fn wait(tuning: &Tuning) -> String {
    let limit = tuning.limits.wait.map(|Bound { most, is_given }| match is_given {
        true => format!("; the limit is {most}"),
        false => format!("; without --max-wait the limit is {}% above now, {most}", Limits::MARGIN_PERCENT),
    });
    let p95 = |it: &Candidate| match it.figures.tasks.started {
        0 => "no task starts".to_owned(),
        _ => roughly(it.figures.wait.p95).to_string(),
    };
    format!("95% of tasks start within {}{}", beside_now(tuning, p95), limit.unwrap_or_default())
}

fn below_desired(tuning: &Tuning) -> String {
    let Bound { most, is_given } = tuning.limits.below_desired;
    let time = beside_now(tuning, |it| roughly(it.figures.below_desired).to_string());
    let default = if is_given { "" } else { "without --max-below-desired " };
    format!("below the desired count for at most {time}; {default}the limit is {most}")
}

fn lost_tasks(tuning: &Tuning) -> Option<String> {
    let figure = |of: fn(&Candidate) -> u64, what: &str| {
        let is_notable = of(&tuning.best) + of(&tuning.current) > 0;
        is_notable.then(|| format!("{what}: {}", beside_now(tuning, |it| of(it).to_string())))
    };
    let figures = [
        figure(|it| it.figures.tasks.never_started, "never started"),
        figure(|it| it.figures.tasks.interrupted, "interrupted"),
        figure(|it| it.figures.tasks.moved, "moved"),
    ];
    Some(Vec::from_iter(figures.into_iter().flatten()).join("; ")).filter(|text| !text.is_empty())
}

fn confirmed(page: &mut Page, tuning: &Tuning, confirmation: &Confirmation) {
    let seeds = format!("{} that the search did not use", counted(confirmation.seeds.len() as u64, "seed"));
    match failure(confirmation) {
        None => page.field("Confirmed", PLAIN, &format!("within the limits on all {seeds}")),
        Some(failure) => page.field("Fails", ALARMING, &format!("of {seeds}, {failure}")),
    }
    let spread = |runs| {
        let (bill, wait) = (Spread::of_bills(runs), Spread::of_waits(runs));
        let (bills, waits) =
            (range(precisely(bill.min), precisely(bill.max)), range(roughly(wait.min), roughly(wait.max)));
        format!("billed {bills}, p95 wait {waits}")
    };
    let is_change = !tuning.best.settings.is_empty();
    let now = if is_change { format!(" (now {})", spread(&confirmation.current)) } else { String::new() };
    page.field("", PLAIN, &format!("{}{now}", spread(&confirmation.candidate)));
    let is_beyond_own = |own: Bound| Spread::of_waits(&confirmation.candidate).max > own.most;
    if let Some(limit) =
        confirmation.limits.wait.filter(|it| !it.is_given && tuning.limits.wait.is_some_and(is_beyond_own))
    {
        page.field(
            "",
            PLAIN,
            &format!("on these seeds the limit is {}, as the current settings wait longer too", limit.most),
        );
    }
}

fn range(least: impl ToString, most: impl ToString) -> String {
    let (least, most) = (least.to_string(), most.to_string());
    if least == most { least } else { format!("{least} to {most}") }
}

/// Why settings did not hold, as a clause.
pub(super) fn failure(confirmation: &Confirmation) -> Option<String> {
    let Some(&(seed, breach)) = confirmation.breaches.first() else {
        return confirmation.saves_nothing.then(|| "the mean bill is no lower than now".to_owned());
    };
    let run = &confirmation.candidate[confirmation.seeds.iter().position(|&it| it == seed)?];
    let limit = confirmation.limits.wait.filter(|_| breach == Breach::Wait).map(|it| format!(" against {}", it.most));
    let (failed, verb) = (confirmation.breaches.len(), if confirmation.breaches.len() == 1 { "is" } else { "are" });
    Some(format!(
        "{failed} {verb} beyond the limits: with --seed {seed}, {}{}",
        words::breach(breach, run),
        limit.unwrap_or_default()
    ))
}

fn promise(Candidate { figures, simulated, .. }: &Candidate) -> String {
    let flag = simulated.map(|_| format!(" --duration {}", figures.duration)).unwrap_or_default();
    let plain = simulated.map(|own| format!("; without that flag, {} over {}", precisely(own.cost), own.duration));
    let (cost, plain) = (precisely(figures.cost), plain.unwrap_or_default());
    format!("after the change, `plimsoll simulate{flag}` gives a cost of {cost} before storage and discounts{plain}")
}

pub(crate) fn caveats(page: &mut Page, tuning: &Tuning) {
    if tuning.caveats.len() + tuning.findings.len() > 0 {
        page.heading("Before you apply it");
    }
    for finding in &tuning.findings {
        page.hanging(
            "  - ",
            ALARMING,
            &format!("It adds a warning of `check`, {}: {}.", finding.rule, finding.message),
        );
    }
    tuning.caveats.iter().for_each(|caveat| page.hanging("  - ", PLAIN, caveat));
}
