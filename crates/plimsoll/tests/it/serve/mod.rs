//! `plimsoll serve` over loopback HTTP.

mod call_faults;
mod conditions;
mod forwarding;
mod guards;
mod routes;
mod schedules;
pub mod served;

use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use serde_json::json;

use self::served::{Served, ecs_target, signed};
use crate::plimsoll;

#[cfg(unix)]
#[test]
fn either_signal_ends_the_server_cleanly_with_a_connection_open() {
    for signal in ["INT", "TERM"] {
        let server = Served::start("");
        let _idle = server.connect();
        assert_eq!(server.get("health")["status"], "ok");
        assert_eq!(server.end(signal), (Some(0), String::new()));
    }
}

#[test]
fn unusable_arguments_are_explained() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    plimsoll(&format!("serve --port {port}"), &[]).fails(2, &["cannot listen", "--port 0"]);
    for speed in ["-1", "NaN", "inf", "1e9"] {
        plimsoll(&format!("serve --port 0 --speed {speed}"), &[]).fails(2, &["from 0 to 100000"]);
    }
    for url in
        ["https://127.0.0.1:1", "127.0.0.1:1", "http://127.0.0.1:1/a", "http://a@127.0.0.1:1", "http://[::1]:99999"]
    {
        plimsoll(&format!("serve --port 0 --forward {url}"), &[]).fails(2, &["http://HOST:PORT"]);
    }
    plimsoll("serve --port 0 --read-lag 6m", &[]).fails(2, &["5m at most"]);
    plimsoll("serve --port 0 --region us-east-11", &[]).fails(2, &["us-east-11"]);
    plimsoll("serve --port 0 absent.yaml", &[]).fails(2, &["absent.yaml"]);
}

#[test]
fn a_stopped_clock_moves_only_when_told_and_dates_every_reply() {
    let server = Served::start("");
    server.try_ecs("ListClusters", json!({})).is(200, &["date: Mon, 05 Jan 2026 00:00:00 GMT"]);
    assert_eq!(server.advance(3661)["t_s"], 3661);
    server.try_ecs("NoSuchThing", json!({})).is(400, &["date: Mon, 05 Jan 2026 01:01:01 GMT"]);
    for jump in [json!(-1), json!(1.5), json!("soon"), json!(null), json!(366 * 86_400 + 1), json!(u64::MAX)] {
        server.post("clock", json!({"advance_s": jump})).is(400, &["error"]);
    }
    assert_eq!(server.get("health")["time"], "2026-01-05T01:01:01Z");
}

#[test]
fn a_running_clock_starts_at_the_present_and_keeps_its_speed() {
    let before = SystemTime::now();
    let server = Served::spawn(&mut Served::command("--speed 1000"));
    std::thread::sleep(Duration::from_millis(100));
    let passed = server.get("health")["t_s"].as_u64().unwrap();
    assert!((100..=before.elapsed().unwrap().as_millis() as u64 + 1).contains(&passed), "{passed}");

    let server = Served::spawn(&mut Served::command(""));
    let reply = server.ecs("RegisterTaskDefinition", routes::definition());
    let registered = Duration::from_secs_f64(reply["taskDefinition"]["registeredAt"].as_f64().unwrap());
    assert!((before - Duration::from_secs(2)..=SystemTime::now()).contains(&(SystemTime::UNIX_EPOCH + registered)));
}

#[test]
fn a_call_signed_for_another_region_is_told_both() {
    let server = Served::start("--region eu-west-1");
    let call = |region| server.send("POST /", &(ecs_target("CreateCluster") + &signed("test", region, "ecs")), "{}");
    call("us-east-1").is(400, &["InvalidRegion", "us-east-1", "eu-west-1"]);
    call("eu-west-1").is(200, &["arn:aws:ecs:eu-west-1:"]);
    server.query("sts", "Action=GetCallerIdentity&Version=2011-06-15").is(200, &["123456789012"]);
}

#[test]
fn a_resumed_state_is_not_deployed_over_and_a_reset_is_stored() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Served::spawn(Served::command("--speed 0 examples/stacks/cluster.yaml --state").arg(folder.path()));
    let clusters = |server: &Served| server.ecs("ListClusters", json!({}))["clusterArns"].as_array().unwrap().len();
    let server = start();
    server.ecs("CreateCluster", json!({"clusterName": "second"}));
    server.advance(90);
    drop(server);
    let server = start();
    assert_eq!((clusters(&server), &server.get("health")["t_s"]), (2, &json!(90)));
    server.post("reset", json!({})).json();
    drop(server);
    let server = start();
    assert_eq!((clusters(&server), &server.get("health")["t_s"]), (1, &json!(0)));
}
