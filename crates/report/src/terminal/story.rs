//! The metric's course through a run, where that is short enough to read.

use plimsoll_model::Time;
use plimsoll_sim::{Policy, ProviderRow, Run};

use super::page::{FAINT, Page};
use crate::text::{counted, number};

const MOST_ROWS: usize = 14;
const MOST_PROVIDERS: usize = 2;

pub(super) fn draw(page: &mut Page, run: &Run) {
    let has_metric = |timeline: &[ProviderRow]| timeline.iter().any(|row| row.reservation.is_some());
    let providers: Vec<_> = run.providers.iter().filter(|provider| has_metric(&provider.timeline)).collect();
    if !scales_by_metric(run.policy) || providers.len() > MOST_PROVIDERS {
        return;
    }
    for provider in providers {
        let Some(rows) = select(&provider.timeline) else { continue };
        page.heading(&format!("CapacityProviderReservation of {} (needed ÷ in service × 100)", provider.name));
        page.drawn(&format!("{FAINT}     time  metric  desired  instances  running  waiting{FAINT:#}"));
        for (before, row) in rows {
            let metric = row.reservation.map_or("-".to_owned(), |metric| metric.to_string());
            let [desired, instances, running, waiting] =
                [row.desired, row.instances, row.running, row.waiting].map(|count| number(count.into()));
            let (time, remark) = (row.time, remark(before, row));
            page.drawn(&format!("{time:>9}{metric:>8}{desired:>9}{instances:>11}{running:>9}{waiting:>9}  {remark}"));
        }
    }
}

pub(crate) fn scales_by_metric(policy: Policy) -> bool {
    matches!(policy, Policy::Ecs | Policy::PlimsollAssist)
}

/// Rows with their predecessors: all of them if they are few, or else those in which the scaling changed.
fn select(timeline: &[ProviderRow]) -> Option<Vec<(ProviderRow, ProviderRow)>> {
    let befores = [ProviderRow::default()].into_iter().chain(timeline.iter().copied());
    let rows = befores.zip(timeline.iter().copied());
    if timeline.len() <= MOST_ROWS {
        return Some(rows.collect());
    }
    let scaling = |row: &ProviderRow| (row.reservation, row.desired);
    let rows: Vec<_> = rows.filter(|(before, row)| scaling(before) != scaling(row)).take(MOST_ROWS + 1).collect();
    (rows.len() <= MOST_ROWS).then_some(rows)
}

/// The most telling of the changes from one row to the next.
fn remark(before: ProviderRow, row: ProviderRow) -> String {
    let by = |of: fn(ProviderRow) -> u32, noun| counted(of(before).abs_diff(of(row)), noun);
    let metric = (row.reservation != before.reservation).then(|| metric_remark(before, row)).flatten();
    let direction = if row.desired > before.desired { "out" } else { "in" };
    let step = row.desired.abs_diff(before.desired);
    match metric {
        _ if row.time == Time::ZERO && row.desired > 0 => format!("starts with a size of {}", row.desired),
        Some(metric) if row.desired > before.desired => format!("{metric}; scale out by {step}"),
        _ if step > 0 => format!("scale {direction} by {}", counted(step, "instance")),
        Some(metric) => metric,
        _ if row.instances > before.instances => format!("{} entered service", by(|row| row.instances, "instance")),
        _ if row.instances < before.instances => format!("{} left service", by(|row| row.instances, "instance")),
        _ if row.waiting > before.waiting => format!("{} found no room", by(|row| row.waiting, "task")),
        _ if row.running > before.running => format!("{} placed", by(|row| row.running, "task")),
        _ if row.running < before.running => format!("{} stopped", by(|row| row.running, "task")),
        _ if row.waiting < before.waiting => format!("{} left the queue", by(|row| row.waiting, "task")),
        _ => String::new(),
    }
}

fn metric_remark(before: ProviderRow, row: ProviderRow) -> Option<String> {
    let (metric, instances) = (row.reservation?, u64::from(row.instances));
    let needed = (u64::from(metric) * instances).div_ceil(100);
    Some(match (metric, instances, row.waiting) {
        (100, 0, 0) => "no instances, none needed: counts as 100".to_owned(),
        (200, 0, 1..) => "no instances: counts as 200".to_owned(),
        // The metric gives back the number needed only if the instances that it counted are known.
        (_, 1..100, _) if before.instances == row.instances && needed * 100 / instances == u64::from(metric) => {
            match instances.checked_sub(needed) {
                None => format!("{needed} needed, {instances} in service"),
                // Tasks that are too large make ECS publish the target itself.
                Some(_) if row.waiting > 0 => return None,
                Some(0) => format!("{needed} of {instances} needed"),
                Some(spare) if row.desired > before.desired => format!("{needed} of {instances} needed, {spare} empty"),
                Some(spare) => format!("{needed} of {instances} needed; {spare} paid for and empty"),
            }
        }
        _ => return None,
    })
}
