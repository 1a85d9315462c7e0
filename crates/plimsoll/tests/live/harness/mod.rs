//! An account on a stopped clock, and plimsoll's commands run against it.

#![allow(dead_code, reason = "the client is shared with the tests of `serve`, which use other parts of it")]

mod account;
mod moto;
mod process;
#[path = "../../it/serve/served.rs"]
pub mod served;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use plimsoll_live::{Clock, Runtime};
use plimsoll_model::Seconds;
use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::account::{Fleet, texts};
use self::moto::Moto;
pub use self::moto::installed;
pub use self::process::{Outcome, Process, signal};
use self::served::{Client, Served};

/// The names of what [`World::cluster`] makes.
pub const CLUSTER: &str = "demo";
pub const PROVIDER: &str = "hosts";
pub const GROUP: &str = "hosts-group";
/// Commands sign with this key and the test with another, so the log of calls tells them apart.
pub const KEY: &str = "plimsoll";
pub const TIMER_ROLE: &str = "arn:aws:iam::123456789012:role/timer";

/// It has the methods of a [`Client`] too.
pub struct World {
    server: Served,
    folder: TempDir,
    table: Option<String>,
    /// From the first [`Self::spawn`] on, time passes only while the test and all its processes sleep.
    party: OnceCell<(Clock, Runtime)>,
}

/// An entry of the server's log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub t_s: u64,
    /// As in IAM: `ecs:ListTasks`.
    pub action: String,
    /// `ok`, `forwarded` or an error's code.
    pub outcome: String,
}

impl Call {
    pub fn is_write(&self) -> bool {
        ![":Describe", ":Get", ":List"].iter().any(|verb| self.action.contains(verb))
    }
}

impl World {
    /// An empty account. `arguments` are for `serve`.
    pub fn start(arguments: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("clock")).unwrap();
        Self { server: Served::start(arguments), folder, table: None, party: OnceCell::new() }
    }

    /// The same with a table for leases. `None`, and the test is skipped, where moto is not installed.
    pub fn with_table(arguments: &str) -> Option<Self> {
        let moto = Moto::shared()?;
        let (url, table) = (moto.url(), moto.create_table());
        Some(Self { table: Some(table), ..Self::start(&format!("--forward {url} {arguments}")) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.server.client.0)
    }

    pub fn table(&self) -> &str {
        self.table.as_ref().expect("the world has a table")
    }

    /// The commands' working directory.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder().join(name), text).unwrap();
    }

    /// plimsoll with `arguments`, split at spaces. It knows of no endpoint, profile or proxy but this server.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(arguments.split_whitespace()).current_dir(self.folder()).env_clear().envs(ENVIRONMENT);
        command.env("AWS_ENDPOINT_URL", self.url());
        command
    }

    /// A live command, on this world's clock.
    pub fn live(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.arg("--stopped-clock").arg(self.clock_folder());
        command
    }

    /// Runs a live command to its end. Time passes as it sleeps.
    pub fn run(&self, arguments: &str) -> Outcome {
        if self.party.get().is_none() {
            return Outcome::of(&mut self.live(arguments));
        }
        self.finish(self.spawn(arguments))
    }

    /// Starts a live command. It works until it first sleeps, and from then on during [`Self::pass`].
    pub fn spawn(&self, arguments: &str) -> Process {
        self.spawn_command(&mut self.live(arguments))
    }

    pub fn spawn_command(&self, command: &mut Command) -> Process {
        let (clock, _) = self.party.get_or_init(|| {
            let runtime = plimsoll_live::runtime().unwrap();
            (runtime.block_on(Clock::stopped(&self.url(), &self.clock_folder())).unwrap(), runtime)
        });
        let before = clock.parties();
        let mut process = Process::start(command, self.folder());
        eventually("the command joins the clock", || clock.parties() > before || process.has_ended());
        process
    }

    /// The arguments of `run` on [`CLUSTER`], with this world's table and the timer's role.
    pub fn controller(&self, mode: &str) -> String {
        let timer = if mode == "own" { format!("--timer-role {TIMER_ROLE}") } else { String::new() };
        format!("run --cluster {CLUSTER} --mode {mode} --table {} {timer}", self.table())
    }

    /// Lets simulated time pass, with every spawned command at work.
    pub fn pass(&self, seconds: u64) {
        match self.party.get() {
            Some((clock, runtime)) => runtime.block_on(clock.sleep(Seconds(seconds))),
            None => drop(self.advance(seconds)),
        }
    }

    /// Lets time pass, five seconds at a time, until something is so. False if it is not within `seconds`.
    #[must_use]
    pub fn passes_until(&self, seconds: u64, is_so: impl Fn() -> bool) -> bool {
        (0..seconds / 5).any(|_| (self.pass(5), is_so()).1)
    }

    /// An account with a table and an empty [`CLUSTER`] of m5.large, under a scenario's `assumptions`.
    pub fn assuming(assumptions: &str) -> Option<Self> {
        let scenario = tempfile::Builder::new().suffix(".yaml").tempfile().unwrap();
        std::fs::write(&scenario, format!("stack: [{}]\nassumptions: {assumptions}\n", crate::savings::STACK)).unwrap();
        Self::with_table(scenario.path().to_str().unwrap())
    }

    /// Lets time pass until a command has ended, for a simulated hour at most.
    pub fn finish(&self, mut process: Process) -> Outcome {
        for _ in 0..3600 {
            if process.has_ended() {
                return process.outcome();
            }
            self.pass(1);
        }
        panic!("the command did not end:\n{}{}", process.stdout(), process.stderr());
    }

    /// Sends SIGTERM, and waits for the end.
    pub fn stop(&self, process: Process) -> Outcome {
        process.signal("TERM");
        self.finish(process)
    }

    pub fn now(&self) -> u64 {
        self.get("health")["t_s"].as_u64().unwrap()
    }

    /// The calls that commands have made, oldest first.
    pub fn calls(&self) -> Vec<Call> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let call = |call: Value| Call {
            t_s: call["t_s"].as_u64().unwrap(),
            action: format!("{}:{}", text(&call["service"]), text(&call["operation"])),
            outcome: text(&call["outcome"]),
        };
        self.log("calls").into_iter().filter(|call| call["access_key"] == KEY).map(call).collect()
    }

    /// The actions of those calls that could change something, refused or not.
    pub fn writes(&self) -> Vec<String> {
        self.calls().into_iter().filter(Call::is_write).map(|call| call.action).collect()
    }

    /// What happened in the account, as `simulate --events` writes it.
    pub fn events(&self) -> Vec<Value> {
        self.log("events")
    }

    /// Posts to `/_plimsoll/call-faults`, for the calls of commands only: `{"kind": "denied", "actions": ["ecs:*"]}`.
    pub fn spoil(&self, mut fault: Value) {
        fault["access_key"] = json!(KEY);
        self.post("call-faults", fault).json();
    }

    /// Ends every fault of [`Self::spoil`].
    pub fn mend(&self) {
        self.send("DELETE /_plimsoll/call-faults", "", "").json();
    }

    fn log(&self, name: &str) -> Vec<Value> {
        let (mut entries, mut cursor) = (Vec::new(), json!(0));
        loop {
            let mut page = self.get(&format!("{name}?after={cursor}"));
            assert_eq!(page["missed"], 0, "the log of {name} has overflowed");
            entries.append(page[name].as_array_mut().unwrap());
            if page["more"] != true {
                return entries;
            }
            cursor = page["cursor"].take();
        }
    }

    fn clock_folder(&self) -> PathBuf {
        self.folder().join("clock")
    }
}

impl std::ops::Deref for World {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.server
    }
}

pub const ENVIRONMENT: [(&str, &str); 7] = [
    ("AWS_ACCESS_KEY_ID", KEY),
    ("AWS_SECRET_ACCESS_KEY", "test"),
    ("AWS_DEFAULT_REGION", "us-east-1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AWS_CONFIG_FILE", "/dev/null"),
    ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ("NO_COLOR", "1"),
];

/// Waits in real time.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !has_happened() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
