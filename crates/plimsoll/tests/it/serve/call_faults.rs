//! Faults that strike calls.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::served::{Client, Served, ecs_target};

/// Sends `CreateCluster`, and does not wait.
fn begin_creating(server: Client, name: &str) -> TcpStream {
    let (mut stream, body) = (server.connect(), json!({"clusterName": name}).to_string());
    let head = format!("POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n", body.len());
    stream.write_all(format!("{head}{}\r\n{body}", ecs_target("CreateCluster")).as_bytes()).unwrap();
    stream
}

fn clusters(server: Client) -> usize {
    server.ecs("ListClusters", json!({}))["clusterArns"].as_array().unwrap().len()
}

#[test]
fn a_call_whose_reply_is_lost_has_taken_effect() {
    let server = Served::start("");
    server.post("call-faults", json!({"kind": "lost_reply", "actions": ["ecs:Create*"], "times": 1})).json();
    assert_eq!(begin_creating(*server, "a").read(&mut [0]).unwrap(), 0);
    server.ecs("CreateCluster", json!({"clusterName": "b"}));
    assert_eq!(clusters(*server), 2);
    let first = &server.get("calls")["calls"][0];
    assert_eq!((&first["outcome"], &first["status"]), (&json!("ok"), &Value::Null));
}

#[test]
fn a_held_write_has_no_effect_and_other_calls_go_on() {
    let server = Served::start("");
    server.post("call-faults", json!({"kind": "held", "writes": true, "after": 1, "times": 1})).json();
    assert_eq!(clusters(*server), 0);
    server.ecs("CreateCluster", json!({"clusterName": "a"}));
    let _held = begin_creating(*server, "b");
    assert!((0..10_000).any(|_| server.get("call-faults")["faults"][0]["struck"] == 1));
    assert_eq!(clusters(*server), 1);
}

#[test]
fn a_partial_read_loses_the_later_half_until_it_is_over() {
    let server = Served::start("");
    server.post("call-faults", json!({"kind": "partial_read", "lasts": "1m"})).json();
    for name in ["a", "b"] {
        server.ecs("CreateCluster", json!({"clusterName": name}));
    }
    let described = server.ecs("DescribeClusters", json!({"clusters": ["a", "b"]}));
    assert_eq!(
        described["failures"],
        json!([{"arn": "arn:aws:ecs:us-east-1:123456789012:cluster/b", "reason": "MISSING"}])
    );
    assert_eq!(clusters(*server), 1);
    server.advance(60);
    assert_eq!(clusters(*server), 2);
}

#[test]
fn a_stale_read_repeats_the_last_reply_until_it_is_over() {
    let server = Served::start("");
    server.post("call-faults", json!({"kind": "stale_read", "after": 2, "times": 2})).json();
    let counts = ["a", "b", "c", "d", "e"].map(|name| {
        server.ecs("CreateCluster", json!({"clusterName": name}));
        clusters(*server)
    });
    assert_eq!(counts, [1, 2, 2, 2, 5]);
}

#[test]
fn each_service_refuses_credentials_in_its_own_words() {
    let server = Served::start("");
    for (kind, [ecs, auto_scaling, ec2]) in [
        ("denied", ["AccessDeniedException", "<Code>AccessDenied<", "UnauthorizedOperation"]),
        ("expired_credentials", ["ExpiredTokenException", "<Code>ExpiredToken<", "RequestExpired"]),
    ] {
        server.post("call-faults", json!({"kind": kind, "access_key": "another"})).json();
        assert_eq!(clusters(*server), 0);
        server.post("call-faults", json!({"kind": kind})).json();
        server.try_ecs("CreateCluster", json!({})).is(400, &[ecs]);
        server.query("autoscaling", "Action=DescribeTags").is(403, &[auto_scaling]);
        assert!(server.query("ec2", "Action=DescribeSubnets").body.contains(ec2));
        server.send("DELETE /_plimsoll/call-faults", "", "").json();
    }
    server.post("call-faults", json!({"kind": "denied", "actions": ["ListTasks"]})).is(400, &["ecs:ListTasks"]);
    server.post("call-faults", json!({"kind": "late"})).is(400, &["lost_reply"]);
}
