//! `serve --state` as a process: killed, started twice, and out of room.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

const PLIMSOLL: &str = env!("CARGO_BIN_EXE_plimsoll");
const SERVE: [&str; 8] = ["serve", "--port", "0", "--speed", "0", "--format", "json", "--state"];

/// Dropping it sends SIGKILL.
struct Server(Child, Client);

#[derive(Clone, Copy)]
struct Client(u16);

impl Server {
    fn on(state: &Path) -> Self {
        Self::start(&mut Command::new(PLIMSOLL), state)
    }

    fn start(program: &mut Command, state: &Path) -> Self {
        let mut child = program.args(SERVE).arg(state).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().expect("the server starts").unwrap();
        let port = serde_json::from_str::<Value>(&line).unwrap()["port"].as_u64().unwrap();
        Self(child, Client(port as u16))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

impl Client {
    /// Whether it succeeded, and its body. `None` if no whole reply came.
    fn post(self, path: &str, headers: &str, body: Value) -> Option<(bool, Value)> {
        let (mut stream, body, mut reply) = (TcpStream::connect(("127.0.0.1", self.0)).ok()?, body.to_string(), vec![]);
        let head = format!("Host: localhost\r\nConnection: close\r\nContent-Length: {}\r\n{headers}", body.len());
        stream.write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).ok()?;
        _ = stream.read_to_end(&mut reply);
        let (head, body) = str::from_utf8(&reply).ok()?.split_once("\r\n\r\n")?;
        Some((head.starts_with("HTTP/1.1 200"), serde_json::from_str(body).ok()?))
    }

    fn try_ecs(self, operation: &str, input: Value) -> Option<(bool, Value)> {
        let target = format!("X-Amz-Target: AmazonEC2ContainerServiceV20141113.{operation}\r\n");
        self.post("/", &(target + "Content-Type: application/x-amz-json-1.1\r\n"), input)
    }

    fn ecs(self, operation: &str, input: Value) -> Option<Value> {
        self.try_ecs(operation, input).map(succeeded)
    }

    fn advance(self, seconds: u64) -> Option<u64> {
        self.post("/_plimsoll/clock", "", json!({"advance_s": seconds})).map(succeeded)?["t_s"].as_u64()
    }

    fn has_cluster(self, name: &str) -> bool {
        let reply = self.ecs("DescribeClusters", json!({"clusters": [name], "include": ["TAGS"]})).unwrap();
        let cluster = reply["clusters"].get(0);
        assert!(cluster.is_none_or(|cluster| cluster["tags"] == tagged(name)["tags"]), "half of a write: {reply}");
        cluster.is_some()
    }
}

fn succeeded((is_ok, body): (bool, Value)) -> Value {
    assert!(is_ok, "{body}");
    body
}

/// A cluster and its tags are separate rows.
fn tagged(name: &str) -> Value {
    json!({"clusterName": name, "tags": [{"key": "name", "value": name}]})
}

/// A write that was answered.
#[derive(Debug)]
enum Answered {
    Cluster(String),
    /// Its ARN, and the name that is its image.
    Definition(Value, String),
    Clock(u64),
}

fn write(client: Client, writer: usize, name: String) -> Option<Answered> {
    Some(match writer {
        0 => Answered::Clock(client.advance(7)?),
        1 => {
            let input =
                json!({"family": "app", "containerDefinitions": [{"name": "app", "image": name, "memory": 64}]});
            let reply = client.ecs("RegisterTaskDefinition", input)?;
            Answered::Definition(reply["taskDefinition"]["taskDefinitionArn"].clone(), name)
        }
        _ => client.ecs("CreateCluster", tagged(&name)).map(|_| Answered::Cluster(name))?,
    })
}

fn is_kept(client: Client, answered: &Answered) -> bool {
    match answered {
        Answered::Cluster(name) => client.has_cluster(name),
        Answered::Definition(arn, image) => {
            let reply = client.ecs("DescribeTaskDefinition", json!({"taskDefinition": arn})).unwrap();
            reply["taskDefinition"]["containerDefinitions"][0]["image"] == **image
        }
        Answered::Clock(time) => client.advance(0).unwrap() >= *time,
    }
}

#[test]
fn every_answered_write_survives_a_kill_at_any_moment() {
    let (state, mut answered) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut server = Server::on(state.path());
    for round in 0..12 {
        let (client, (sender, answers)) = (server.1, mpsc::channel());
        let writers = [0, 1, 2, 3].map(|writer| {
            let (sender, names) = (sender.clone(), (0..).map(move |number| format!("r{round}-w{writer}-n{number}")));
            thread::spawn(move || {
                let writes = names.map_while(|name| write(client, writer, name));
                writes.map(|write| sender.send(write).unwrap()).count()
            })
        });
        drop(sender);
        let mut latest = Vec::from_iter(answers.iter().take(8));
        let chance = SystemTime::UNIX_EPOCH.elapsed().unwrap().subsec_micros() % 30_000;
        thread::sleep(Duration::from_micros(chance.into()));
        drop(server);
        let counts = writers.map(|writer| writer.join().unwrap());
        latest.extend(answers);
        assert!(latest.len() >= 8);

        server = Server::on(state.path());
        latest.iter().for_each(|write| assert!(is_kept(server.1, write), "lost {write:?}"));
        // A write that was not answered may be there or not, but not in part.
        server.1.has_cluster(&format!("r{round}-w3-n{}", counts[3]));
        answered.append(&mut latest);
    }
    answered.iter().for_each(|write| assert!(is_kept(server.1, write), "lost {write:?}"));
}

#[test]
fn a_second_server_on_the_folder_is_refused_and_the_first_goes_on() {
    let state = tempfile::tempdir().unwrap();
    let first = Server::on(state.path());
    let mut second = assert_cmd::Command::new(PLIMSOLL);
    let refusal = second.args(SERVE).arg(state.path()).timeout(Duration::from_secs(60)).assert().code(2);
    assert!(String::from_utf8_lossy(&refusal.get_output().stderr).contains("another"));
    assert_eq!(first.1.advance(5), Some(5));
}

#[cfg(unix)]
#[test]
fn a_write_that_finds_no_room_fails_and_changes_nothing() {
    let (state, mut shell) = (tempfile::tempdir().unwrap(), Command::new("sh"));
    shell.args(["-c", r#"trap '' XFSZ; ulimit -f 200; exec "$0" "$@""#, PLIMSOLL]);
    let server = Server::start(shell.stderr(Stdio::null()), state.path());
    let create = |number| (number, server.1.try_ecs("CreateCluster", tagged(&format!("c{number}"))).unwrap());
    let (failed, (_, error)) = (0..5000).map(create).find(|(_, (is_ok, _))| !is_ok).unwrap();
    assert!(failed > 0 && error.to_string().contains("cannot write the state"), "{error}");

    let holds_what_was_answered = |server: Server| {
        (0..=failed).for_each(|number| assert_eq!(server.1.has_cluster(&format!("c{number}")), number < failed));
    };
    holds_what_was_answered(server);
    holds_what_was_answered(Server::on(state.path()));
}
