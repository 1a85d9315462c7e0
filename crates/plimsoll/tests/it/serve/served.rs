//! `plimsoll serve` on a free port, and a client that sends exactly what it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

/// Dropping it sends SIGKILL.
pub struct Served {
    process: Child,
    pub client: Client,
}

#[derive(Clone, Copy)]
pub struct Client(pub u16);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Served {
    /// With a stopped clock. `arguments` are split at spaces, and paths start at the root of the repository.
    pub fn start(arguments: &str) -> Self {
        Self::spawn(&mut Self::command(&format!("--speed 0 {arguments}")))
    }

    pub fn command(arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(["serve", "--port", "0", "--format", "json"]).args(arguments.split_whitespace());
        command.current_dir(plimsoll_testkit::root());
        command
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let Some(line) = BufReader::new(process.stdout.take().unwrap()).lines().next() else {
            panic!("{}", String::from_utf8_lossy(&process.wait_with_output().unwrap().stderr));
        };
        let port = serde_json::from_str::<Value>(&line.unwrap()).unwrap()["port"].as_u64().unwrap();
        Self { process, client: Client(port.try_into().unwrap()) }
    }

    /// The exit status and standard error after a signal.
    #[cfg(unix)]
    pub fn end(mut self, signal: &str) -> (Option<i32>, String) {
        let kill = format!("kill -{signal} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let stderr = std::io::read_to_string(self.process.stderr.take().unwrap()).unwrap();
        (self.process.wait().unwrap().code(), stderr)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = (self.process.kill(), self.process.wait());
    }
}

impl std::ops::Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

pub fn signed(key: &str, region: &str, service: &str) -> String {
    format!(
        "Authorization: AWS4-HMAC-SHA256 Credential={key}/20260105/{region}/{service}/aws4_request, Signature=0\r\n"
    )
}

pub fn ecs_target(operation: &str) -> String {
    format!("X-Amz-Target: AmazonEC2ContainerServiceV20141113.{operation}\r\n")
}

impl Client {
    pub fn connect(self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.0)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream
    }

    pub fn raw(self, request: &str) -> Reply {
        let mut stream = self.connect();
        stream.write_all(request.as_bytes()).unwrap();
        Reply::from(&mut stream)
    }

    /// `line` is a method and a path, and each of `headers` ends its own line.
    pub fn send(self, line: &str, headers: &str, body: &str) -> Reply {
        let (port, length) = (self.0, body.len());
        self.raw(&format!(
            "{line} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
        ))
    }

    pub fn try_ecs(self, operation: &str, input: Value) -> Reply {
        self.send("POST /", &(ecs_target(operation) + &signed("test", "us-east-1", "ecs")), &input.to_string())
    }

    #[track_caller]
    pub fn ecs(self, operation: &str, input: Value) -> Value {
        self.try_ecs(operation, input).json()
    }

    /// A call in the Query protocol.
    pub fn query(self, service: &str, form: &str) -> Reply {
        self.send("POST /", &signed("test", "us-east-1", service), form)
    }

    #[track_caller]
    pub fn get(self, route: &str) -> Value {
        self.send(&format!("GET /_plimsoll/{route}"), "", "").json()
    }

    pub fn post(self, route: &str, body: Value) -> Reply {
        self.send(&format!("POST /_plimsoll/{route}"), "", &body.to_string())
    }

    #[track_caller]
    pub fn advance(self, seconds: u64) -> Value {
        self.post("clock", json!({"advance_s": seconds})).json()
    }
}

/// A request or a reply: its head, and as much body as that announces.
pub fn read_message(stream: &mut TcpStream) -> (String, String) {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let length = head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).unwrap();
    (head, body)
}

impl Reply {
    pub fn from(stream: &mut TcpStream) -> Self {
        let (head, body) = read_message(stream);
        Self { status: head.split(' ').nth(1).expect("there is a reply").parse().unwrap(), head, body }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.is(200, &[]);
        serde_json::from_str(&self.body).unwrap()
    }

    /// It has this status, and each phrase is in its head or its body.
    #[track_caller]
    pub fn is(&self, status: u16, phrases: &[&str]) {
        assert_eq!(self.status, status, "{self:?}");
        for phrase in phrases {
            assert!(self.head.contains(phrase) || self.body.contains(phrase), "no `{phrase}` in {self:?}");
        }
    }
}
