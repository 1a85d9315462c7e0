//! The figures that a run is judged by.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anstyle::Style;
use plimsoll_model::{Diagnostic, Level, Seconds, Usd};
use plimsoll_sim::{Amount, InstanceRecord, Run, ServiceRecord};

use super::page::{ALARMING, Page};
use super::{bill, parts};
use crate::text::{counted, list, number, percent, roughly};

const PLAIN: Style = Style::new();
const MOST_TYPES: usize = 3;
const MOST_SERVICES: usize = 5;
/// The mean of a shorter run says more about its start than about a month.
pub(crate) const TELLING_LENGTH: Seconds = Seconds::minutes(30);

pub(super) fn draw(page: &mut Page, run: &Run, cost_caveats: &[&Diagnostic]) {
    page.field("Cost", PLAIN, &bill::cost(run));
    for caveat in cost_caveats {
        let label = if caveat.level == Level::Warning { "Warning" } else { "Assumed" };
        page.field("", ALARMING, &format!("{label}: {}", super::with_help(caveat)));
    }
    let figures = [
        ("A month", month(run)),
        ("Floor", floor(run)),
        ("Above it", parts::waste(run)),
        ("Storage", bill::storage(run)),
        ("Billed", bill::billed(run)),
        ("Instances", Some(instances(run))),
        ("Unused", unused(run)),
        ("Tasks", tasks(run)),
        ("Waits", waits(run)),
    ];
    for (label, text) in figures {
        text.inspect(|text| page.field(label, PLAIN, text));
    }
    for (index, line) in services(run).iter().enumerate() {
        page.field(if index == 0 { "Services" } else { "" }, PLAIN, line);
    }
}

fn month(run: &Run) -> Option<String> {
    let mean = run.cost.scaled(Seconds::MONTH.0, run.duration.0);
    let mean = (run.duration >= TELLING_LENGTH).then(|| format!("{mean} extrapolated from this run"));
    let at_end = Some(run.rate_at_end.over(Seconds::MONTH)).filter(|cost| *cost > Usd::ZERO);
    let at_end = at_end.map(|cost| format!("{cost} for the fleet as the run left it"));
    let parts = Vec::from_iter(mean.into_iter().chain(at_end));
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// With a third decimal where whole cents would not bear out the ratio of cost to floor.
pub(crate) fn precisely(cost: Usd) -> String {
    let (sign, dollars) = (if cost < Usd::ZERO { "-" } else { "" }, cost.dollars().abs());
    if (0.005..0.1).contains(&dollars) { format!("{sign}${dollars:.3}") } else { cost.to_string() }
}

fn floor(run: &Run) -> Option<String> {
    let floor = Some(run.floor).filter(|floor| *floor > Usd::ZERO)?;
    let times = run.cost_against_floor().dollars() / floor.dollars();
    let aside = if run.bill.own_fargate > Usd::ZERO { ", leaving out the stack's own Fargate tasks" } else { "" };
    Some(format!(
        "{} with the best allowed types, On-Demand, no waste; the cost is {times:.2}× that{aside}",
        precisely(floor)
    ))
}

fn instances(run: &Run) -> String {
    let mut by_type = BTreeMap::new();
    for instance in &run.instances {
        *by_type.entry(instance.instance_type.as_str()).or_insert(0_u64) += 1;
    }
    let mut by_type = Vec::from_iter(by_type);
    by_type.sort_by_key(|(_, count)| Reverse(*count));
    let types = match by_type.as_slice() {
        [] => return "none launched".to_owned(),
        [(only, _)] => (*only).to_owned(),
        several => {
            let named = several.iter().take(MOST_TYPES).map(|(name, count)| format!("{} {name}", number(*count)));
            let others = several.get(MOST_TYPES..).filter(|others| !others.is_empty());
            list(&Vec::from_iter(named.chain(others.map(|others| counted(others.len() as u64, "other type")))))
        }
    };
    let at_end = run.instances.iter().filter(|instance| instance.terminated.is_none()).count();
    let [launched, peak, at_end] = [run.instances.len(), peak(&run.instances), at_end].map(|n| number(n as u64));
    format!("{launched} launched ({types}); at most {peak} at once, {at_end} at the end")
}

fn peak(instances: &[InstanceRecord]) -> usize {
    let mut ends: Vec<_> = instances.iter().filter_map(|instance| instance.terminated).collect();
    ends.sort_unstable();
    let alive = |(earlier, instance): (usize, &InstanceRecord)| {
        (earlier + 1).saturating_sub(ends.partition_point(|end| *end <= instance.launched))
    };
    instances.iter().enumerate().map(alive).max().unwrap_or(0)
}

fn unused(run: &Run) -> Option<String> {
    // Without ECS nothing reserves anything, and what the instances do is unknown.
    if run.tasks.submitted == 0 && run.providers.is_empty() {
        return None;
    }
    let share = |name, of: fn(Amount) -> u64| Some(format!("{} of the {name}", percent(run.usage.unused(of)?)));
    let shares = [share("CPU", |a| a.cpu), share("memory", |a| a.memory_mib), share("GPUs", |a| a.gpu)];
    let shares: Vec<_> = shares.into_iter().flatten().collect();
    (!shares.is_empty()).then(|| format!("{} (paid for, and not reserved by any task)", list(&shares)))
}

fn tasks(run: &Run) -> Option<String> {
    let tasks = Some(run.tasks).filter(|tasks| tasks.submitted > 0)?;
    let mishaps = [(tasks.never_started, "never started"), (tasks.interrupted, "interrupted"), (tasks.moved, "moved")];
    let counts = [(tasks.started, "started")].into_iter().chain(mishaps.into_iter().filter(|(count, _)| *count > 0));
    Some(counts.map(|(count, what)| format!("{} {what}", number(count))).collect::<Vec<_>>().join(", "))
}

fn waits(run: &Run) -> Option<String> {
    let [mean, p50, p95, max] =
        [Seconds(run.wait.mean.round() as u64), run.wait.p50, run.wait.p95, run.wait.max].map(roughly);
    match run.tasks.started {
        0 => None,
        1 => Some(format!("{max} from request to RUNNING")),
        _ => Some(format!("from request to RUNNING: mean {mean}, median {p50}, 95th percentile {p95}, longest {max}")),
    }
}

/// Those that were short for longest come first.
fn services(run: &Run) -> Vec<String> {
    let mut services: Vec<_> = run.services.iter().collect();
    services.sort_by_key(|service| Reverse(service.below_desired));
    let mut lines: Vec<_> = services.iter().take(MOST_SERVICES).map(|one| service(one, run.duration)).collect();
    if let Some(others @ [worst, ..]) = services.get(MOST_SERVICES..) {
        let (others, longest) = (counted(others.len() as u64, "other"), roughly(worst.below_desired));
        lines.push(format!("{others}: below for at most {longest}; --format json has them all"));
    }
    lines
}

fn service(service: &ServiceRecord, duration: Seconds) -> String {
    let ServiceRecord { name, below_desired, desired_at_end: desired, running_at_end: running } = service;
    if *below_desired == Seconds::ZERO {
        return format!("{name} was never below its desired count");
    }
    let share = percent(below_desired.0 as f64 / duration.0.max(1) as f64);
    let end = if running < desired { format!(", and ended with {running} of {desired}") } else { String::new() };
    format!("{name} was below its desired count for {} ({share} of the run){end}", roughly(*below_desired))
}
