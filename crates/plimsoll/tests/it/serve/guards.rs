//! What the server refuses, and that it lives on.

use std::io::{Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use plimsoll_model::scenario::Scenario;
use plimsoll_server::{Conditions, Limits, Options, Server, Speed};
use serde_json::json;

use super::served::{Client, Reply, Served, ecs_target};

#[test]
fn web_pages_are_refused_and_change_nothing() {
    let server = Served::start("");
    let create = ecs_target("CreateCluster");
    for header in
        ["Origin: https://example.com", "Origin: null", "Origin: http://localhost:1", "Sec-Fetch-Site: cross-site"]
    {
        server.send("POST /", &format!("{create}{header}\r\n"), "{}").is(403, &["AccessDenied"]);
        server.send("POST /_plimsoll/clock", &format!("{header}\r\n"), r#"{"advance_s": 1}"#).is(403, &["Origin"]);
    }
    for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80"] {
        server.raw(&format!("POST / HTTP/1.1\r\nHost: {host}\r\n{create}\r\n")).is(403, &["Host"]);
    }
    for host in ["localhost", "LOCALHOST:1", "[::1]:1", "bucket.localhost"] {
        assert_eq!(server.raw(&format!("GET /_plimsoll/health HTTP/1.1\r\nHost: {host}\r\n\r\n")).json()["t_s"], 0);
    }
    assert_eq!(server.ecs("ListClusters", json!({}))["clusterArns"], json!([]));
}

#[cfg(unix)]
#[test]
fn beyond_loopback_it_warns_and_takes_any_host_but_still_no_page() {
    let server = Served::start("--bind 0.0.0.0");
    let health = "GET /_plimsoll/health HTTP/1.1\r\nHost: emulator\r\n";
    server.raw(&format!("{health}\r\n")).is(200, &[]);
    server.raw(&format!("{health}Origin: http://emulator\r\n\r\n")).is(403, &[]);
    assert!(server.end("TERM").1.contains("checks no credentials"));
}

#[test]
fn a_malformed_request_gets_a_4xx_in_its_own_protocol() {
    let server = Served::start("");
    for body in ["{", "[]", r#"{"clusters": 1}"#, &"[".repeat(100_000)] {
        server.send("POST /", &ecs_target("DescribeClusters"), body).is(400, &["__type", "x-amz-json-1.1"]);
    }
    server.query("autoscaling", "Action=DescribeAutoScalingGroups&MaxRecords=x").is(400, &["<ErrorResponse"]);
    server.query("ec2", "Action=%3Cb%3E%00").is(400, &["<Errors>", "&lt;b&gt;"]);
    server.raw("not HTTP\r\n\r\n").is(400, &[]);
    server
        .raw("POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n")
        .is(400, &["IncompleteBody"]);
    assert_eq!(server.get("health")["status"], "ok");
}

#[test]
fn a_body_over_8_mib_is_refused_whether_sent_or_only_announced() {
    let server = Served::start("");
    let (target, spaces) = (ecs_target("ListClusters"), " ".repeat(8 << 20));
    server.send("POST /", &target, &format!("{spaces}{{}}")).is(413, &["__type"]);
    let head = format!("POST / HTTP/1.1\r\nHost: localhost\r\n{target}");
    server.raw(&format!("{head}Content-Length: 99999999999\r\n\r\n")).is(413, &[]);
    server.raw(&format!("{head}Transfer-Encoding: chunked\r\n\r\n800002\r\n{spaces}{{}}\r\n0\r\n\r\n")).is(413, &[]);
    server.send("POST /", &target, &format!("{}{{}}", &spaces[2..])).is(200, &[]);
}

/// A server in this process, whose limits need not be waited for. It ends with the tests.
pub fn with_limits(limits: Limits, forward: Option<String>) -> Client {
    let (sender, port) = mpsc::channel();
    std::thread::spawn(move || {
        let mut scenario = Scenario::default();
        scenario.stack.region = "us-east-1".into();
        let server = Server::start(Options {
            address: ([127, 0, 0, 1], 0).into(),
            outset: Box::new(move || Ok(plimsoll_sim::deployed(&scenario)?.0)),
            state: None,
            speed: Speed::STOPPED,
            forward: forward.map(|url| url.parse().unwrap()),
            conditions: Conditions::default(),
            limits,
        });
        let server = server.unwrap();
        sender.send(server.address().port()).unwrap();
        server.run(std::future::pending::<()>(), drop);
    });
    Client(port.recv().unwrap())
}

#[test]
fn slow_clients_are_let_go_and_their_places_given_to_others() {
    let client = with_limits(Limits { connections: 1, client_wait: Duration::from_secs(1), ..Limits::default() }, None);
    let mut silent = client.connect();
    silent.write_all(b"POST / HT").unwrap();
    let mut slow = client.connect();
    slow.write_all(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{").unwrap();
    assert_eq!(client.get("calls")["calls"][0]["outcome"], "RequestTimeout", "this call had to wait its turn");
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    Reply::from(&mut slow).is(408, &[]);
}
