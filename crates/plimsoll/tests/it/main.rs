#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod check;
mod command_line;
mod compare;
mod durability;
mod html;
mod import;
mod init;
mod instances;
mod pack;
mod review;
mod scenario_keys;
mod serve;
mod simulate;
mod terraform;
mod tune;
mod vary;

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn of(command: &mut assert_cmd::Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, status: i32, phrases: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (status, ""), "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no `{phrase}` in:\n{}", self.stderr);
        }
    }
}

/// Runs plimsoll with `arguments`, split at spaces, in a new folder that holds `files`.
fn plimsoll(arguments: &str, files: &[(&str, &str)]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let mut command = cargo_bin_cmd!("plimsoll");
    Outcome::of(command.args(arguments.split_whitespace()).current_dir(&folder).env("NO_COLOR", "1"))
}
