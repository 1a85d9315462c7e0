//! Each check can fail: it passes a true record, and refuses the same record after one lie.

use plimsoll_model::{Purchase, Usd};
use plimsoll_sim::Policy;
use serde_json::json;

use super::checks::*;
use super::control::*;
use super::money::*;
use super::world::{Kind, Protection, World};
use crate::record::{Line, Record};

/// Tells the lie about the first world in which it can be told, which `doctor` reports by returning `Some`.
fn refuses(check: Check, complaint: &str, doctor: impl Fn(&World, &mut Record) -> Option<()>) {
    refuses_under(Policy::Ecs, check, complaint, doctor);
}

fn refuses_under(policy: Policy, check: Check, complaint: &str, doctor: impl Fn(&World, &mut Record) -> Option<()>) {
    let verdict = |world: &World, record: &Record| check(world, record, &record.stays(world)?);
    for world in (0..100).map(World::generate) {
        let Some(mut record) = world.run(policy).unwrap() else { continue };
        assert_eq!(verdict(&world, &record), Ok(()));
        if doctor(&world, &mut record).is_some() {
            let error = verdict(&world, &record).expect_err("the lie went unnoticed");
            return assert!(error.contains(complaint), "{error}");
        }
    }
    panic!("no world allows the lie");
}

fn position(record: &Record, kind: &str) -> Option<usize> {
    record.log.iter().position(|line| line.is(kind))
}

/// Repeats the event at `index`, with another value of `field` each time.
fn multiply(record: &mut Record, index: usize, field: &str, copies: usize) {
    for copy in 0..copies {
        let mut line = record.log[index].clone();
        line.event[field] = json!(format!("copy-{copy}"));
        record.log.insert(index + 1, line);
    }
}

#[test]
fn too_many_tasks_on_an_instance_are_noticed() {
    refuses(no_instance_is_overfull, "overfull", |world, record| {
        let index = record.stays(world).ok()?.iter().find(|stay| stay.workload.host_port.is_none())?.lines.start;
        multiply(record, index, "task", 3000);
        Some(())
    });
}

#[test]
fn a_port_that_is_bound_twice_is_noticed() {
    refuses(no_instance_is_overfull, "same port", |world, record| {
        let index = record.stays(world).ok()?.iter().find(|stay| stay.workload.host_port.is_some())?.lines.start;
        record.run.instances.iter_mut().for_each(|instance| instance.registered = instance.registered.times(2));
        multiply(record, index, "task", 1);
        Some(())
    });
}

#[test]
fn a_broken_constraint_is_noticed() {
    refuses(constraints_hold, "already has one", |world, record| {
        let index = record.stays(world).ok()?.iter().find(|stay| stay.workload.is_distinct)?.lines.start;
        multiply(record, index, "task", 1);
        Some(())
    });
}

#[test]
fn a_task_on_a_draining_instance_is_noticed() {
    refuses(only_active_instances_take_tasks, "not active", |_, record| {
        let index = position(record, "task_placed")?;
        let mut line = record.log[index].clone();
        line.event["kind"] = json!("instance_draining");
        record.log.insert(index, line);
        Some(())
    });
}

#[test]
fn a_size_out_of_bounds_is_noticed() {
    refuses(sizes_stay_within_bounds, "leaves its bounds", |_, record| {
        position(record, "desired_capacity_changed").map(|index| record.log[index].event["to"] = json!(1001))
    });
    refuses(sizes_stay_within_bounds, "instances", |world, record| {
        position(record, "instance_launched")
            .filter(|_| !world.is_roomy)
            .map(|index| multiply(record, index, "instance", 12))
    });
}

#[test]
fn scaling_in_a_busy_protected_instance_is_noticed() {
    refuses(protected_instances_are_kept, "protected", |world, record| {
        let hosts = world.hosts.iter().find(|hosts| hosts.protection == Protection::Busy)?;
        let stays = record.stays(world).ok()?;
        let stay =
            stays.iter().find(|stay| !stay.is_daemon() && stay.instance.group == Some(hosts.name.as_str().into()))?;
        let reason = json!({"type": "scale_in"});
        let event = json!({"kind": "instance_terminating", "group": hosts.name, "instance": stay.instance.id, "reason": reason});
        record.log.insert(stay.lines.start + 1, Line { time: stay.placed, event });
        Some(())
    });
}

#[test]
fn a_lost_task_is_noticed() {
    refuses(every_task_is_accounted_for, "outlives", |world, record| {
        let index = record.stays(world).ok()?.iter().find(|stay| stay.instance.terminated.is_some())?.lines.end;
        record.log.remove(index);
        Some(())
    });
    refuses(every_task_is_accounted_for, "do not add up", |_, record| {
        record.run.tasks.submitted += 1;
        Some(())
    });
}

#[test]
fn work_that_was_left_undone_is_noticed() {
    let is_service: fn(Kind) -> bool = |kind| matches!(kind, Kind::Service { desired_at_end: 1.., .. });
    for (is_wanted, complaint) in
        [(is_service, "ends with 0"), (|kind| matches!(kind, Kind::Standalone { .. }), "finish")]
    {
        refuses(work_that_fits_is_placed, complaint, |world, record| {
            let workload =
                world.workloads.iter().find(|workload| world.is_roomy && workload.fits && is_wanted(workload.kind))?;
            record.log.retain(|line| !line.is("task_placed") || line.event["memory_mib"] != workload.size.memory_mib);
            Some(())
        });
    }
}

#[test]
fn a_bill_that_is_a_second_out_is_noticed() {
    refuses(the_bill_equals_the_lives, "costs", |_, record| {
        let id = record.run.instances.iter().find(|instance| instance.terminated.is_none())?.id.clone();
        record
            .log
            .iter_mut()
            .rfind(|line| line.is("instance_running") && line.text("instance") == id)
            .map(|line| line.time += 1)
    });
}

#[test]
fn a_bill_below_the_floor_is_noticed() {
    refuses(the_bill_is_above_the_floor, "below the floor", |_, record| {
        record.run.instances.iter_mut().for_each(|instance| instance.cost = Usd::ZERO);
        record
            .run
            .instances
            .iter()
            .find(|instance| instance.purchase == Purchase::OnDemand && instance.busy.0 > 60)
            .map(drop)
    });
}

#[test]
fn a_planner_that_never_rests_is_noticed() {
    refuses_under(Policy::Plimsoll, the_planner_comes_to_rest, "still", |world, record| {
        let event = record.lines("controller_launch").next().filter(|_| world.is_roomy)?.event.clone();
        record.log.push(Line { time: record.run.duration.0, event });
        Some(())
    });
}

#[test]
fn a_move_that_stops_too_many_tasks_is_noticed() {
    refuses_under(Policy::Plimsoll, moves_keep_the_minimum_healthy_count, "below", |_, record| {
        let instance = record.because("controller_drain", "consolidation").first()?.event["instance"].clone();
        let placed = record.lines("task_placed").filter(|line| line.event["instance"] == instance);
        let tasks: Vec<_> =
            placed.filter(|line| line.reason() != "daemon").map(|it| it.event["task"].clone()).collect();
        record.because("task_stopping", "drained").iter().find(|line| tasks.contains(&line.event["task"]))?;
        record.log.retain(|line| !line.is("task_running") || tasks.contains(&line.event["task"]));
        let stays_whole = |line: &Line| line.is("desired_count_changed");
        record.log.iter_mut().filter(|line| stays_whole(line)).for_each(|line| line.event["to"] = json!(100));
        record.lines("desired_count_changed").next().map(drop)
    });
}

#[test]
fn the_removal_of_a_busy_instance_is_noticed() {
    refuses_under(Policy::Plimsoll, only_empty_instances_are_removed, "under a task", |world, record| {
        let stays = record.stays(world).ok()?;
        let stay = stays.iter().find(|stay| stay.is_standalone())?;
        let event = json!({"kind": "instance_terminating", "instance": stay.instance.id, "reason": "requested"});
        record.log.insert(stay.lines.start + 1, Line { time: stay.placed, event });
        Some(())
    });
}

#[test]
fn the_draining_of_a_protected_task_is_noticed() {
    refuses_under(Policy::Plimsoll, protected_tasks_are_not_drained, "protected", |world, record| {
        let stays = record.stays(world).ok()?;
        let (stay, during) = protections(world, record, &stays).into_iter().next()?;
        let event = json!({"kind": "controller_drain", "instance": stay.instance.id, "reason": "consolidation"});
        let index = record.log.partition_point(|line| line.time < during.start);
        record.log.insert(index, Line { time: during.start, event });
        Some(())
    });
}

#[test]
fn calls_in_too_quick_succession_are_noticed() {
    refuses_under(Policy::Plimsoll, calls_keep_their_rate, "calls", |_, record| {
        let is_call = |line: &Line| line.is("instance_terminating") && line.reason() == "requested";
        record.log.iter().position(is_call).map(|index| multiply(record, index, "instance", 2))
    });
}
