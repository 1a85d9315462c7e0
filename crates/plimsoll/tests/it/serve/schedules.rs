//! EventBridge Scheduler. The paths are those of its API model.

use serde_json::{Value, json};

use super::served::{Client, Reply, Served, signed};

fn call(server: Client, line: &str, body: &Value) -> Reply {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    server.send(line, &signed("test", "us-east-1", "scheduler"), &body)
}

/// One that creates the cluster `made` at this time of the first day.
fn schedule(time: &str) -> Value {
    json!({
        "ScheduleExpression": format!("at(2026-01-05T{time})"),
        "FlexibleTimeWindow": {"Mode": "OFF"},
        "Target": {
            "Arn": "arn:aws:scheduler:::aws-sdk:ecs:createCluster",
            "RoleArn": "arn:aws:iam::123456789012:role/timer",
            "Input": r#"{"ClusterName": "made"}"#,
        },
    })
}

fn with(mut schedule: Value, member: &str, value: &str) -> Value {
    schedule[member] = value.into();
    schedule
}

fn has_fired(server: Client) -> bool {
    server.ecs("ListClusters", json!({}))["clusterArns"] != json!([])
}

#[test]
fn a_schedule_fires_once_at_its_latest_time_even_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Served::spawn(Served::command("--speed 0 --state").arg(folder.path()));
    let server = start();
    call(*server, "POST /schedules/timer", &schedule("00:01:00")).is(200, &["schedule/default/timer"]);
    server.advance(59);
    let in_paris = with(schedule("01:03:00"), "ScheduleExpressionTimezone", "Europe/Paris");
    call(*server, "PUT /schedules/timer", &in_paris).is(200, &[]);
    drop(server);
    let server = start();
    server.advance(120);
    assert!(!has_fired(*server));
    server.advance(1);
    assert!(has_fired(*server));
    server.ecs("DeleteCluster", json!({"cluster": "made"}));
    server.advance(7200);
    assert!(!has_fired(*server));
    call(*server, "GET /schedules/timer", &Value::Null).is(200, &["Europe/Paris"]);
}

#[test]
fn a_disabled_or_deleted_schedule_does_not_fire_and_an_update_resets_what_it_omits() {
    let server = Served::start("");
    let grouped = |time| with(schedule(time), "GroupName", "own");
    call(*server, "POST /schedules/a", &with(grouped("00:01:00"), "State", "DISABLED")).is(200, &[]);
    call(*server, "POST /schedules/b", &grouped("00:01:00")).is(200, &[]);
    call(*server, "DELETE /schedules/b", &Value::Null).is(404, &["ResourceNotFoundException"]);
    call(*server, "DELETE /schedules/b?groupName=own", &Value::Null).is(200, &[]);
    server.advance(120);
    assert!(!has_fired(*server));
    call(*server, "PUT /schedules/a", &with(grouped("00:03:00"), "ActionAfterCompletion", "DELETE")).is(200, &[]);
    assert_eq!(call(*server, "GET /schedules/a?groupName=own", &Value::Null).json()["State"], "ENABLED");
    server.advance(60);
    assert!(has_fired(*server));
    call(*server, "GET /schedules/a?groupName=own", &Value::Null).is(404, &[]);
}

#[test]
fn a_bad_or_repeated_schedule_is_refused() {
    let server = Served::start("");
    let create = |schedule: Value| call(*server, "POST /schedules/timer", &schedule);
    create(schedule("25:00:00")).is(400, &["ValidationException", "Schedule Expression"]);
    create(with(schedule("01:00:00"), "ScheduleExpressionTimezone", "Mars")).is(400, &["Mars"]);
    for input in ["{", r#"{"Colour": "red"}"#] {
        let mut schedule = schedule("01:00:00");
        schedule["Target"]["Input"] = input.into();
        create(schedule).is(400, &["Invalid RequestJson"]);
    }
    call(*server, "PUT /schedules/timer", &schedule("01:00:00")).is(404, &[]);
    for (token, status) in [("first", 200), ("first", 200), ("second", 409)] {
        create(with(schedule("01:00:00"), "ClientToken", token)).is(status, &[]);
    }
}
