//! Figures and settings in words.

use plimsoll_model::{Seconds, Usd};
use plimsoll_tune::setting::{Kind, Setting};
use plimsoll_tune::{Breach, Figures};

use crate::text::{counted, percent, roughly};

/// More services or batches than this that get the same value are counted, and not named.
const MOST_NAMED: usize = 2;

/// Runs of settings that are shown as one, each with its name.
pub fn grouped(settings: &[Setting]) -> Vec<(String, &[Setting])> {
    let is_alike = |a: &Setting, b: &Setting| {
        (a.field.resource.kind, &a.field.path, &a.value) == (b.field.resource.kind, &b.field.path, &b.value)
    };
    let mut groups = Vec::new();
    for alike in settings.chunk_by(is_alike) {
        let (field, many) = (&alike[0].field, alike.len() as u64);
        let key = field.name.rsplit('.').next().unwrap_or_default();
        match field.resource.kind {
            Kind::Service if alike.len() > MOST_NAMED => {
                groups.push((format!("{key} of {}", counted(many, "service")), alike))
            }
            Kind::Batch if alike.len() > MOST_NAMED => {
                groups.push((format!("{key} of {}", counted(many, "workload")), alike))
            }
            _ => groups.extend(alike.chunks(1).map(|one| (one[0].field.name.clone(), one))),
        }
    }
    groups
}

pub fn settings(settings: &[Setting]) -> String {
    let each = grouped(settings).into_iter().map(|(name, alike)| format!("{name}={}", alike[0].text()));
    Vec::from_iter(each).join(", ")
}

/// `31% less`.
pub fn against(bill: Usd, other: Usd) -> String {
    match bill.dollars() / other.dollars() {
        _ if bill == other => "the same".to_owned(),
        _ if other == Usd::ZERO => "more".to_owned(),
        ratio if ratio < 1.0 => format!("{} less", percent(1.0 - ratio)),
        ratio => format!("{} more", percent(ratio - 1.0)),
    }
}

/// What is wrong with a run, as a clause.
pub fn breach(breach: Breach, run: &Figures) -> String {
    match breach {
        Breach::Wait => format!("the p95 wait is {}", roughly(run.wait.p95)),
        Breach::MeanWait => {
            format!("a few long waits make the mean {}", roughly(Seconds(run.wait.mean.round() as u64)))
        }
        Breach::BelowDesired => format!("a service is below its desired count for {}", roughly(run.below_desired)),
        Breach::Unstarted => {
            format!("{} of {} never started", run.tasks.never_started, counted(run.tasks.submitted, "task"))
        }
        Breach::Interrupted => format!("tasks lose their instance {}", counted(run.tasks.interrupted, "time")),
        Breach::Outage => format!("lost instances leave {} of the demand unserved", percent(run.outage)),
        Breach::Undone => format!("{} of the work is left undone", percent(run.undone)),
    }
}
