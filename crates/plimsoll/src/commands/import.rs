//! `plimsoll import`

use std::path::PathBuf;

use clap::Args;
use plimsoll_input::history::{Gap, History, Options, Replay};
use plimsoll_model::Errors;
use plimsoll_report::text::{counted, printable, roughly};
use serde_json::{Value, json};

use crate::args::Format;
use crate::output;
use crate::output_file::OutputFile;

/// Write a scenario that replays what a real cluster did
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll import events.json tasks.json metrics.json --save last-week.yaml
  plimsoll simulate last-week.yaml cluster.yaml

docs/import.md has the AWS CLI commands that fetch each file.")]
pub struct Import {
    /// ECS task state change events, or the output of describe-tasks or get-metric-data
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Where to write the scenario; standalone tasks go to a CSV file beside it
    #[arg(long, value_name = "FILE")]
    save: PathBuf,

    /// The cluster to import [default: the one with the most tasks]
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,

    /// A service that is a daemon, and that the stack does not declare; repeat for several
    #[arg(long = "daemon", value_name = "NAME")]
    daemons: Vec<String>,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

impl Import {
    pub fn run(self) -> Result<(), Errors> {
        let mut history = History::default();
        self.files.iter().try_for_each(|path| history.load(path))?;
        let replay = Replay::of(&history, &Options { cluster: self.cluster.clone(), daemons: self.daemons.clone() })?;
        let files = replay.files(&self.save)?;
        OutputFile::save_all(&files, &self.files)?;

        output::diagnostics(&Vec::from_iter(replay.gaps.iter().map(Gap::warning)));
        match self.format {
            Format::Text => output::result(&self.summary(&replay)),
            Format::Json => output::result(&format!("{:#}", result(&replay, &files))),
        }
    }

    fn summary(&self, replay: &Replay) -> String {
        let path = printable(&self.save.to_string_lossy());
        format!(
            "Saved {path}: {} and {}, over {} from {}, with {}.\nReplay it with `plimsoll simulate {path} STACK`.",
            counted(replay.services() as u64, "service"),
            counted(replay.standalone_tasks() as u64, "standalone task"),
            roughly(replay.duration()),
            replay.start(),
            counted(replay.gaps.len() as u64, "gap"),
        )
    }
}

fn result(replay: &Replay, files: &[(PathBuf, String)]) -> Value {
    json!({
        "services": replay.services(),
        "tasks": replay.tasks,
        "standalone_tasks": replay.standalone_tasks(),
        "start": replay.start(),
        "duration_s": replay.duration(),
        "files": Vec::from_iter(files.iter().map(|(path, _)| path.to_string_lossy())),
        "gaps": replay.gaps,
    })
}
