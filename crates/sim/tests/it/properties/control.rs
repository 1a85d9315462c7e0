//! What must hold of a controller's own doing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use plimsoll_model::scenario::{Change, ServiceChange};
use plimsoll_sim::Policy;

use super::checks::{Check, Verdict, require};
use super::stays::Stay;
use super::world::{BUSY_S, Kind, World};
use crate::record::Record;

pub const ALL: [Check; 5] = [
    the_planner_comes_to_rest,
    moves_keep_the_minimum_healthy_count,
    only_empty_instances_are_removed,
    protected_tasks_are_not_drained,
    calls_keep_their_rate,
];

const SETTLING_S: u64 = 3 * 3600;

/// Tasks that wait in vain are no excuse: only those that start or end, faults and the scenario's steps are.
pub fn the_planner_comes_to_rest(world: &World, record: &Record, stays: &[Stay]) -> Verdict {
    if ![Policy::Plimsoll, Policy::PlimsollAssist].contains(&record.run.policy) {
        return Ok(());
    }
    let jobs = stays.iter().filter(|stay| stay.is_standalone()).map(|stay| stay.stopped.unwrap_or(stay.placed));
    let notices = record.lines("spot_notice").map(|line| line.time);
    // Managed scaling never rests with an empty group below a target of 100, or beside a task that it cannot serve.
    let has_misfit = world.workloads.iter().any(|workload| !workload.fits);
    let restless = record.because("managed_scaling", "scale_out").into_iter().filter(|line| {
        let metric = &line.event["reason"]["metric"];
        if metric["waiting"] == 0 { metric["running"] == 0 } else { has_misfit }
    });
    let steady_since = jobs.chain(notices).chain(restless.map(|line| line.time)).fold(2 * u64::from(BUSY_S), u64::max);
    for line in record.log.iter().filter(|line| line.time > steady_since + SETTLING_S) {
        let acts = ["controller_launch", "controller_drain", "controller_remove"].contains(&line.text("kind"));
        require!(!acts, "steady since {steady_since} s, it still acts at {} s: {}", line.time, line.event);
    }
    Ok(())
}

pub fn moves_keep_the_minimum_healthy_count(world: &World, record: &Record, stays: &[Stay]) -> Verdict {
    let drained: BTreeSet<_> = record.lines("controller_drain").map(|line| line.text("instance")).collect();
    for stay in stays.iter().filter(|stay| drained.contains(stay.instance.id.as_str())) {
        let Kind::Service { minimum_healthy_percent, .. } = stay.workload.kind else { continue };
        let stop = record.log.get(stay.stopping).filter(|line| line.reason() == "drained");
        let Some(stop) = stop.filter(|_| stay.running < stay.stopping) else { continue };
        let name = stay.workload.name.as_str();
        let changes = record.log[..stay.stopping].iter().filter(|line| line.is("desired_count_changed"));
        let changed = changes.rev().find(|line| line.text("service") == name).map(|line| line.number("to"));
        let declared = world.scenario.stack.services.iter().find(|service| service.service_name.as_str() == name);
        let desired = changed.unwrap_or_else(|| declared.unwrap().desired_count.unwrap().into());
        let least = (desired * u64::from(minimum_healthy_percent)).div_ceil(100) as usize;
        let left = stays.iter().filter(|it| it.workload.name == name && it.is_running_at(stay.stopping)).count();
        require!(left >= least, "at {} s, a move leaves {name} with {left} tasks, below {least}", stop.time);
    }
    Ok(())
}

/// So a controller never stops a standalone task, which draining leaves alone. One that EC2 is taking back may go.
pub fn only_empty_instances_are_removed(_: &World, record: &Record, stays: &[Stay]) -> Verdict {
    let mut warned = BTreeSet::new();
    let work: Vec<_> = stays.iter().filter(|stay| !stay.is_daemon()).collect();
    for (index, line) in record.log.iter().enumerate() {
        let id = line.text("instance");
        if line.is("spot_notice") {
            warned.insert(id);
        } else if line.is("instance_terminating") && line.reason() == "requested" && !warned.contains(id) {
            let is_busy = work.iter().any(|stay| stay.lines.contains(&index) && stay.instance.id == id);
            require!(!is_busy, "at {} s, {id} is terminated under a task", line.time);
        }
    }
    Ok(())
}

/// The tasks that the scenario protects, and for which seconds.
pub fn protections<'a, 'b>(world: &World, record: &Record, stays: &'a [Stay<'b>]) -> Vec<(&'a Stay<'b>, Range<u64>)> {
    let mut protections = Vec::new();
    for step in &world.scenario.steps {
        let Change::Service(_, name, ServiceChange::Protect { count, lasts }) = &step.change else { continue };
        let last_line = record.log.partition_point(|line| line.time <= step.at.0).saturating_sub(1);
        let running = stays.iter().filter(|it| it.workload.name == name.as_str() && it.is_running_at(last_line));
        let mut running: Vec<_> = running.collect();
        running.sort_by_key(|stay| record.log[stay.lines.start].number("task"));
        let oldest = running.into_iter().take(count.map_or(usize::MAX, |count| count as usize));
        protections.extend(oldest.map(|stay| (stay, step.at.0..step.at.0 + lasts.0)));
    }
    protections
}

pub fn protected_tasks_are_not_drained(world: &World, record: &Record, stays: &[Stay]) -> Verdict {
    for (stay, during) in protections(world, record, stays) {
        let ends = record.log.get(stay.stopping.min(stay.lines.end)).map_or(u64::MAX, |line| line.time);
        for line in record.lines("controller_drain").filter(|line| line.text("instance") == stay.instance.id) {
            let is_protected = during.contains(&line.time) && line.time <= ends;
            require!(!is_protected, "at {} s, a protected task of {} is drained", line.time, stay.workload.name);
        }
    }
    Ok(())
}

/// Two Auto Scaling calls a second for each group, of which the log shows those that launch or terminate.
pub fn calls_keep_their_rate(_: &World, record: &Record, _: &[Stay]) -> Verdict {
    let mut calls = BTreeMap::new();
    for line in &record.log {
        if let ("instance_terminating", "requested") | ("desired_capacity_changed", "launch_instances") =
            (line.text("kind"), line.reason())
        {
            let calls = calls.entry((line.text("group"), line.time)).or_insert(0);
            *calls += 1;
            require!(*calls <= 2, "at {} s, {} gets {calls} calls", line.time, line.text("group"));
        }
    }
    Ok(())
}
