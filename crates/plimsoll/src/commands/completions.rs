//! `plimsoll completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use plimsoll_model::Errors;
use serde_json::json;

use crate::args::Format;
use crate::{Cli, output};

/// Print the script with which a shell completes plimsoll's commands and flags
#[derive(Args)]
#[command(after_help = "\
Examples:
  plimsoll completions bash > ~/.local/share/bash-completion/completions/plimsoll
  plimsoll completions fish > ~/.config/fish/completions/plimsoll.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

impl Completions {
    pub fn run(self) -> Result<(), Errors> {
        // Not straight to standard output: the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "plimsoll", &mut script);
        let script = String::from_utf8_lossy(&script);
        match self.format {
            Format::Text => output::result(&script),
            Format::Json => {
                output::result(&format!("{:#}", json!({"shell": self.shell.to_string(), "script": script})))
            }
        }
    }
}
