//! What must hold of every run, whichever policy decides. Nothing here calls the code that it checks.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::Resources;

use super::money;
use super::stays::Stay;
use super::world::{DURATION, Kind, Protection, World};
use crate::record::Record;

pub type Verdict = Result<(), String>;
pub type Check = fn(&World, &Record, &[Stay]) -> Verdict;

pub const ALL: [Check; 10] = [
    no_instance_is_overfull,
    constraints_hold,
    only_active_instances_take_tasks,
    sizes_stay_within_bounds,
    protected_instances_are_kept,
    every_task_is_accounted_for,
    work_that_fits_is_placed,
    money::the_bill_equals_the_lives,
    money::the_bill_is_above_the_floor,
    money::the_breakdown_leaves_only_booting,
];

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
pub(super) use require;

/// Each stay, with those that were on its instance when it was placed.
fn with_neighbours<'a, 'b>(stays: &'a [Stay<'b>]) -> impl Iterator<Item = (&'a Stay<'b>, Vec<&'a Stay<'b>>)> {
    let mut tenants = BTreeMap::<&str, Vec<&Stay>>::new();
    stays.iter().map(move |stay| {
        let tenants = tenants.entry(&stay.instance.id).or_default();
        tenants.retain(|other| other.lines.contains(&stay.lines.start));
        let neighbours = tenants.clone();
        tenants.push(stay);
        (stay, neighbours)
    })
}

pub fn no_instance_is_overfull(_: &World, _: &Record, stays: &[Stay]) -> Verdict {
    for (Stay { workload, instance, placed, .. }, others) in with_neighbours(stays) {
        let used: Resources = others.iter().map(|other| other.workload.size).chain([workload.size]).sum();
        require!(used.fits_in(instance.registered), "at {placed} s, {} is overfull with {used:?}", instance.id);
        let is_taken =
            workload.host_port.is_some() && others.iter().any(|o| o.workload.host_port == workload.host_port);
        require!(!is_taken, "at {placed} s, two tasks on {} bind the same port", instance.id);
    }
    Ok(())
}

pub fn constraints_hold(_: &World, _: &Record, stays: &[Stay]) -> Verdict {
    for (Stay { workload, instance, placed, lines, .. }, others) in with_neighbours(stays) {
        let place = format!("at {placed} s, {} is placed on {}", workload.name, instance.id);
        // The ECS guide's constraint examples: `distinctInstance` overlooks a task that has been told to stop.
        let has_twin = others.iter().any(|other| other.workload.name == workload.name && other.stopping > lines.start);
        require!(!(workload.is_distinct && has_twin), "{place}, which already has one");
        require!(workload.zone.is_none_or(|zone| instance.zone.as_str() == zone), "{place}, outside its zone");
        let is_listed = instance.provider.as_ref().is_some_and(|name| workload.providers.contains(&name.to_string()));
        require!(is_listed || workload.providers.is_empty(), "{place}, outside its strategy");
    }
    Ok(())
}

pub fn only_active_instances_take_tasks(_: &World, record: &Record, _: &[Stay]) -> Verdict {
    let mut active = BTreeSet::new();
    for line in &record.log {
        let id = line.text("instance");
        match line.text("kind") {
            "instance_registered" | "instance_activated" => drop(active.insert(id)),
            "instance_draining" | "instance_deregistered" => drop(active.remove(id)),
            "task_placed" => {
                require!(active.contains(id), "at {} s, a task is placed on {id}, which is not active", line.time);
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn sizes_stay_within_bounds(world: &World, record: &Record, _: &[Stay]) -> Verdict {
    for hosts in &world.hosts {
        let (name, bounds) = (&hosts.name, u64::from(hosts.min)..=hosts.max.into());
        // While it replaces instances, a group may pass its maximum by a tenth, or by one.
        let ceiling = (hosts.max + hosts.max.div_ceil(10)) as usize;
        let mut counted = BTreeSet::new();
        for line in &record.log {
            let (time, is_ours) = (line.time, line.text("group") == name);
            match line.text("kind") {
                "desired_capacity_changed" if is_ours => {
                    require!(
                        bounds.contains(&line.number("to")),
                        "at {time} s, {name} leaves its bounds: {}",
                        line.event
                    );
                }
                "instance_launched" if line.event["reason"]["need"]["type"] == "warm_pool" => {}
                "instance_launched" | "instance_left_warm_pool" if is_ours => {
                    counted.insert(line.text("instance"));
                    require!(counted.len() <= ceiling, "at {time} s, {name} has {} instances", counted.len());
                }
                // A successor for an instance that has had its Spot notice is launched whatever the size.
                "instance_terminating" | "instance_terminated" | "spot_notice" => {
                    counted.remove(line.text("instance"));
                }
                _ => {}
            }
        }
        require!(!world.is_roomy || counted.len() >= hosts.min as usize, "{name} ends below its minimum");
    }
    Ok(())
}

pub fn protected_instances_are_kept(world: &World, record: &Record, stays: &[Stay]) -> Verdict {
    for (index, line) in record.log.iter().enumerate().filter(|(_, line)| line.is("instance_terminating")) {
        let (id, reason) = (line.text("instance"), &line.event["reason"]);
        let is_a_choice =
            reason["type"] == "scale_in" || (reason["type"] == "replaced" && reason["why"] != "spot_at_risk");
        if !is_a_choice {
            continue;
        }
        let is_protected = match world.hosts.iter().find(|hosts| hosts.name == line.text("group")).map(|h| h.protection)
        {
            Some(Protection::All) => true,
            Some(Protection::Busy) => {
                stays.iter().any(|stay| stay.instance.id == id && !stay.is_daemon() && stay.lines.contains(&index))
            }
            Some(Protection::None) | None => false,
        };
        require!(!is_protected, "at {} s, a protected instance is removed: {}", line.time, line.event);
    }
    Ok(())
}

pub fn every_task_is_accounted_for(world: &World, record: &Record, stays: &[Stay]) -> Verdict {
    require!(record.log.is_sorted_by_key(|line| line.time), "the log is out of order");
    let booted: BTreeMap<_, _> =
        record.lines("instance_booted").map(|line| (line.text("instance"), line.time)).collect();
    for Stay { workload, instance, placed, stopped, .. } in stays {
        let (name, id) = (&workload.name, instance.id.as_str());
        require!(
            booted.get(id).is_some_and(|time| time <= placed),
            "at {placed} s, {name} is on {id} before it booted"
        );
        let outlives = instance.terminated.is_some_and(|end| stopped.is_none_or(|stopped| stopped > end.0));
        require!(!outlives, "the task of {name} that was placed at {placed} s outlives {id}");
    }
    let work = || stays.iter().filter(|stay| !stay.is_daemon());
    let unstopped: Vec<_> = work().filter(|stay| stay.stopped.is_none()).collect();
    for instance in &record.run.instances {
        let left = unstopped.iter().filter(|stay| stay.instance.id == instance.id).count();
        require!(
            left == instance.tasks_at_end as usize,
            "{} ends with {left} tasks, not {}",
            instance.id,
            instance.tasks_at_end
        );
    }

    let tasks = record.run.tasks;
    require!(tasks.submitted == tasks.started + tasks.never_started, "the counts do not add up: {tasks:?}");
    require!(tasks.started <= work().count() as u64, "more tasks started than were placed: {tasks:?}");
    let explained: u64 = record.run.never_started.iter().map(|tasks| tasks.count).sum();
    require!(explained == tasks.never_started, "{explained} tasks that never started are explained: {tasks:?}");
    for workload in &world.workloads {
        let Kind::Standalone { count, .. } = workload.kind else { continue };
        let placed = work().filter(|stay| stay.workload.name == workload.name).count() as u64;
        let missing = record.run.never_started.iter().filter(|tasks| tasks.workload == workload.name);
        let missing: u64 = missing.map(|tasks| tasks.count).sum();
        require!(
            placed + missing >= count.into(),
            "of {count} tasks of {}, {placed} are placed, {missing} missing",
            workload.name
        );
        require!(finished(stays, &workload.name) + missing <= count.into(), "a task of {} counts twice", workload.name);
    }
    Ok(())
}

/// The standalone tasks that had their full time before their instance went.
fn finished(stays: &[Stay], name: &str) -> u64 {
    let start = plimsoll_model::assumptions::EcsAssumptions::default().task_start.0;
    let is_finished = |stay: &&Stay| match (stay.workload.kind, stay.stopped) {
        (Kind::Standalone { lasts, .. }, Some(stopped)) => stopped - stay.placed >= start + u64::from(lasts),
        _ => false,
    };
    stays.iter().filter(|stay| stay.workload.name == name).filter(is_finished).count() as u64
}

/// Without termination protection a group may scale in under the same task for ever. Such work has only to be placed.
pub fn work_that_fits_is_placed(world: &World, _: &Record, stays: &[Stay]) -> Verdict {
    for workload in world.workloads.iter().filter(|workload| world.is_roomy && workload.fits) {
        let name = &workload.name;
        let own: Vec<_> = stays.iter().filter(|stay| stay.workload.name == *name).collect();
        let placed_at =
            |time| own.iter().filter(|s| s.placed <= time && s.stopped.is_none_or(|end| time < end)).count();
        let is_placed_late =
            |count| (DURATION.0 * 3 / 4..=DURATION.0).rev().step_by(60).any(|time| placed_at(time) >= count);
        match workload.kind {
            Kind::Standalone { count, .. } => {
                let left = u64::from(count).saturating_sub(finished(stays, name)) as usize;
                let mut hosts = world.hosts.iter().filter(|hosts| workload.providers.contains(&hosts.name));
                let may_churn = hosts.any(|hosts| hosts.protection == Protection::None);
                require!(
                    left == 0 || may_churn && is_placed_late(left),
                    "{left} of the {count} tasks of {name} never finish"
                );
            }
            Kind::Service { desired_at_end, .. } => {
                let is_met = is_placed_late(desired_at_end as usize);
                require!(is_met, "{name} ends with {} of its {desired_at_end} tasks", placed_at(DURATION.0));
            }
            Kind::Daemon => {}
        }
    }
    Ok(())
}
