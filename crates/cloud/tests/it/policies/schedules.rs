//! Scheduled actions of groups. A cloud starts on Monday 5 January 2026 at 00:00 UTC, and a rig an hour later.

use plimsoll_cloud::ApiError;
use plimsoll_model::group::Process;

use super::*;

fn schedule(rig: &mut Rig, name: &str, fields: Value) -> Result<(), ApiError> {
    let action = merged(json!({"auto_scaling_group_name": "hosts", "scheduled_action_name": name}), fields);
    rig.cloud.put_scheduled_update_group_action(read(action))
}

#[test]
fn a_recurrence_is_read_in_utc() {
    let mut rig = Rig::group(0, 1, 9);
    schedule(&mut rig, "tuesday", json!({"recurrence": "30 6 * * 2", "desired_capacity": 3})).unwrap();
    assert_eq!([rig.after((24 + 5) * 60 + 29), rig.after(1)], [1, 3], "cron-tuesday");
}

#[test]
fn new_bounds_carry_the_desired_capacity_along_every_day_in_their_time_zone() {
    let mut rig = Rig::group(0, 0, 9);
    let in_berlin =
        |cron, min, max| json!({"recurrence": cron, "time_zone": "Europe/Berlin", "min_size": min, "max_size": max});
    schedule(&mut rig, "morning", in_berlin("0 8 * * *", 4, 9)).unwrap();
    schedule(&mut rig, "evening", in_berlin("0 18 * * *", 0, 1)).unwrap();
    assert_eq!([6 * 60 - 1, 1, 10 * 60, 14 * 60].map(|minutes| rig.after(minutes)), [0, 4, 1, 4]);
}

#[test]
fn an_action_is_deleted_after_its_last_run() {
    let mut rig = Rig::group(0, 0, 9);
    schedule(&mut rig, "once", json!({"start_time": "2026-01-05T02:00:00Z", "desired_capacity": 2})).unwrap();
    assert_eq!([rig.after(59), rig.after(1)], [0, 2]);
    schedule(
        &mut rig,
        "hourly",
        json!({"recurrence": "30 * * * *", "end_time": "2026-01-05T04:00:00Z", "min_size": 1}),
    )
    .unwrap();
    rig.after(600);
    assert_eq!((rig.events().len(), rig.cloud.scheduled_actions(&rig.target).count()), (3, 0));
}

#[test]
fn an_action_that_falls_due_while_suspended_is_dropped() {
    let mut rig = Rig::group(0, 0, 9);
    schedule(&mut rig, "daily", json!({"recurrence": "0 2 * * *", "desired_capacity": 2})).unwrap();
    rig.cloud.suspend_processes(rig.hosts_id(), &[Process::ScheduledActions]).unwrap();
    rig.after(120);
    rig.cloud.resume_processes(rig.hosts_id(), &[Process::ScheduledActions]).unwrap();
    assert_eq!([rig.after(22 * 60), rig.after(60)], [0, 2]);
}

#[test]
fn a_replaced_action_runs_only_at_its_new_time() {
    let mut rig = Rig::group(0, 0, 9);
    for recurrence in ["0 2 * * *", "0 3 * * *"] {
        schedule(&mut rig, "daily", json!({"recurrence": recurrence, "desired_capacity": 2})).unwrap();
    }
    assert_eq!([rig.after(60), rig.after(60)], [0, 2]);
}

#[test]
fn an_action_that_contradicts_the_bounds_fails_and_says_so() {
    let mut rig = Rig::group(0, 1, 2);
    schedule(&mut rig, "big", json!({"recurrence": "0 2 * * *", "min_size": 5})).unwrap();
    assert_eq!(rig.after(60), 1);
    assert!(rig.events()[0].why().unwrap().contains("minimum of 5 would be above the maximum of 2"));
}

#[test]
fn an_unreadable_time_is_refused_at_its_field() {
    let mut rig = Rig::group(0, 0, 1);
    for (field, text) in [("recurrence", "0 8 * *"), ("time_zone", "Mars/Olympus"), ("start_time", "soon")] {
        let fields = merged(json!({"recurrence": "0 8 * * *", "min_size": 1}), json!({field: text}));
        assert_eq!(schedule(&mut rig, "bad", fields).unwrap_err().violations[0].path, field);
    }
}
