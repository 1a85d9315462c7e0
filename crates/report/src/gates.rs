//! What the gates of `simulate` found, in words.

use plimsoll_model::{Diagnostic, Usd};
use plimsoll_sim::{Comparison, Gate, Run, Verdict};

use crate::terminal::precisely;
use crate::text::counted;

/// An error for each gate that any run failed.
pub fn failures(Comparison { runs, verdicts, .. }: &Comparison) -> Vec<Diagnostic> {
    let failed = || verdicts.iter().filter(|verdict| !verdict.passed);
    let firsts = failed().filter(|verdict| failed().find(|first| first.gate == verdict.gate) == Some(verdict));
    let error = |first: &Verdict| {
        let others = failed().filter(|other| other.gate == first.gate).count() as u64 - 1;
        let others =
            if others == 0 { String::new() } else { format!("; {} failed it too", counted(others, "other run")) };
        Diagnostic::refused(why(first, runs) + &others)
    };
    firsts.map(error).collect()
}

pub(crate) fn why(&Verdict { gate, run, passed }: &Verdict, runs: &[Run]) -> String {
    let (run, verb) = (&runs[run], if passed { "is within" } else { "is above" });
    let finding = match gate {
        Gate::MaxCost(limit) => {
            let [cost, limit] = told_apart(run.cost, limit);
            format!("the cost, {cost}, {verb} --max-cost {limit}")
        }
        Gate::MaxWait(limit) if run.tasks.never_started > 0 => {
            let tasks = counted(run.tasks.never_started, "task");
            format!("{tasks} had not started when the run ended, which fails --max-wait {limit}")
        }
        Gate::MaxWait(limit) if run.tasks.started == 0 => {
            format!("no task ran, so none waited past --max-wait {limit}")
        }
        Gate::MaxWait(limit) => format!("the p95 wait, {}, {verb} --max-wait {limit}", run.wait.p95),
    };
    format!("{}: {finding}", run.label())
}

/// With as many decimals as it takes for two different amounts to look different.
fn told_apart(cost: Usd, limit: Usd) -> [String; 2] {
    let finer = (3..=9).map(|decimals| [cost, limit].map(|usd| format!("${:.decimals$}", usd.dollars())));
    let usual = [cost, limit].map(precisely);
    [usual.clone()].into_iter().chain(finer).find(|[a, b]| a != b).unwrap_or(usual)
}
