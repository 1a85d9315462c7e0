//! Moto, for DynamoDB. It is slow to start, so all tests share one, each with a table of its own.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;

use super::served::{Client, signed};
use super::{ENVIRONMENT, KEY, Process, eventually};

/// Nothing drops a static, so this ends moto when the tests' end closes its standard input.
const UNTIL_THE_TESTS_END: &str = r#""$0" -H 127.0.0.1 -p 0 & read -r _; kill $!"#;

pub struct Moto {
    _process: Process,
    client: Client,
    tables: AtomicU32,
}

impl Moto {
    /// `None` if it is not installed, unless `CI` is `true`.
    pub fn shared() -> Option<&'static Self> {
        static RUNNING: OnceLock<Moto> = OnceLock::new();
        installed("moto_server").map(|program| RUNNING.get_or_init(|| Self::start(&program)))
    }

    fn start(program: &Path) -> Self {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", UNTIL_THE_TESTS_END]).arg(program).env_clear().envs(ENVIRONMENT);
        let process = Process::with_input(&mut command, Stdio::piped(), Path::new(env!("CARGO_TARGET_TMPDIR")));
        let mut port = None;
        eventually("moto listens", || {
            let log = process.stderr();
            assert!(!log.contains("Traceback"), "{log}");
            let rest = log.split_once("Running on http://127.0.0.1:").and_then(|(_, rest)| rest.split_once('\n'));
            port = rest.and_then(|(digits, _)| digits.trim().parse().ok());
            port.is_some()
        });
        Self { _process: process, client: Client(port.unwrap()), tables: AtomicU32::new(0) }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.client.0)
    }

    pub fn create_table(&self) -> String {
        let name = format!("leases-{}", self.tables.fetch_add(1, Ordering::Relaxed));
        let request = json!({
            "TableName": name,
            "BillingMode": "PAY_PER_REQUEST",
            "KeySchema": [{"AttributeName": "group", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "group", "AttributeType": "S"}],
        });
        let headers = "X-Amz-Target: DynamoDB_20120810.CreateTable\r\nContent-Type: application/x-amz-json-1.0\r\n";
        let headers = signed(KEY, "us-east-1", "dynamodb") + headers;
        self.client.send("POST /", &headers, &request.to_string()).is(200, &[]);
        name
    }
}

/// A program of the Python clients. `None` if it is not installed, unless `CI` is `true`.
pub fn installed(name: &str) -> Option<PathBuf> {
    let default = || plimsoll_testkit::root().join("target/clients");
    let program = env::var_os("PLIMSOLL_CLIENTS").map_or_else(default, PathBuf::from).join("py/bin").join(name);
    if program.exists() {
        return Some(program);
    }
    let help = format!("{name} is missing; run scripts/install-clients target/clients py");
    assert!(!env::var("CI").is_ok_and(|value| value == "true"), "{help}");
    // The test harness would swallow `eprintln!` from a test that passes.
    _ = writeln!(io::stderr(), "skipped {}: {help}", std::thread::current().name().unwrap_or("a test"));
    None
}
