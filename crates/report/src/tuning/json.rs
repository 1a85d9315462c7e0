//! The result of `tune` as JSON. Scripts depend on these names: add to them, and rename none.

use plimsoll_model::Level;
use plimsoll_sim::{Bill, LeftOut};
use plimsoll_tune::setting::Setting;
use plimsoll_tune::{Breach, Candidate, Confirmation, Figures, Spread, Verdict};
use serde_json::{Value, json};

use super::View;
use crate::json::{FORMAT_VERSION, note, task_counts, waits};

impl View<'_> {
    pub fn json(&self) -> Value {
        let tuning = self.tuning;
        let notes = |level| Vec::from_iter(self.notes(level).map(note));
        let mut current = candidate(&tuning.current);
        current["settings"] =
            settings(&Vec::from_iter(tuning.best.settings.iter().map(|it| it.field.current(self.scenario))));
        let passed_over =
            |(one, why): &(Candidate, Confirmation)| with(candidate(one), "confirmation", confirmation(why));
        let policies = tuning.policies.iter().map(|(policy, run)| with(compared(run), "policy", policy.name().into()));
        let left_out = |LeftOut { policy, reason }: &LeftOut| json!({"policy": policy.name(), "why": reason.message});
        let findings =
            tuning.findings.iter().map(|it| json!({"rule": it.rule, "message": it.message, "help": it.help}));
        json!({
            "format_version": FORMAT_VERSION,
            "verdict": verdict(tuning.verdict),
            "interrupted": tuning.is_interrupted,
            "max_wait_s": tuning.limits.wait.map(|bound| bound.most),
            "max_below_desired_s": tuning.limits.below_desired.most,
            "saving_usd": tuning.saving().dollars(),
            "current": current,
            "best": candidate(&tuning.best),
            "change": self.change,
            "confirmation": tuning.confirmation.as_ref().map(confirmation),
            "added_warnings": Vec::from_iter(findings),
            "caveats": tuning.caveats,
            "frontier": Vec::from_iter(tuning.frontier.iter().map(candidate)),
            "passed_over": Vec::from_iter(tuning.passed_over.iter().map(passed_over)),
            "policies": Vec::from_iter(policies),
            "left_out": Vec::from_iter(tuning.left_out.iter().map(left_out)),
            "searched": Vec::from_iter(tuning.searched.iter().map(|it| json!({"name": it.name, "values": it.values}))),
            "combinations": tuning.combinations(),
            "runs": tuning.runs,
            "assumptions": notes(Level::Assumption),
            "warnings": notes(Level::Warning),
            "notes": notes(Level::Note),
            "not_included": Bill::LEFT_OUT,
        })
    }
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn settings(settings: &[Setting]) -> Value {
    settings.iter().map(|setting| (setting.field.name.clone(), setting.text())).collect()
}

fn candidate(candidate: &Candidate) -> Value {
    let run = candidate.as_simulated();
    json!({
        "settings": settings(&candidate.settings),
        "duration_s": run.duration,
        "cost_usd": run.cost.dollars(),
        "wait_s": waits(&run.wait),
        "beyond": candidate.breach.map(breach),
        "compared": compared(&candidate.figures),
    })
}

fn compared(run: &Figures) -> Value {
    json!({
        "duration_s": run.duration,
        "cost_usd": run.cost.dollars(),
        "billed_usd": run.billed.dollars(),
        "wait_s": waits(&run.wait),
        "below_desired_s": run.below_desired,
        "tasks": task_counts(&run.tasks),
    })
}

fn confirmation(confirmation: &Confirmation) -> Value {
    let spread = |runs| {
        let (bill, wait) = (Spread::of_bills(runs), Spread::of_waits(runs));
        json!({
            "billed_usd": {"min": bill.min.dollars(), "mean": bill.mean.dollars(), "max": bill.max.dollars()},
            "p95_wait_s": {"min": wait.min, "mean": wait.mean, "max": wait.max},
        })
    };
    let failures = confirmation.breaches.iter().map(|&(seed, kind)| json!({"seed": seed, "beyond": breach(kind)}));
    json!({
        "holds": confirmation.holds(),
        "seeds": confirmation.seeds,
        "max_wait_s": confirmation.limits.wait.map(|bound| bound.most),
        "failures": Vec::from_iter(failures),
        "changed": spread(&confirmation.candidate),
        "current": spread(&confirmation.current),
    })
}

fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Change => "change",
        Verdict::Keep => "keep",
        Verdict::Unconfirmed => "unconfirmed",
        Verdict::Unmet => "unmet",
        Verdict::NothingToTune => "nothing_to_tune",
    }
}

fn breach(breach: Breach) -> &'static str {
    match breach {
        Breach::Wait => "wait",
        Breach::MeanWait => "mean_wait",
        Breach::BelowDesired => "below_desired",
        Breach::Unstarted => "never_started",
        Breach::Interrupted => "interrupted",
        Breach::Outage => "outage",
        Breach::Undone => "undone",
    }
}
