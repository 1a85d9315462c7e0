//! The command line.

mod args;
mod commands;
#[cfg(feature = "live")]
mod live;
mod output;
mod output_file;
mod progress;

use std::process::ExitCode;

use clap::Parser;

/// An open capacity provider for Amazon ECS.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Example:
  plimsoll simulate cluster.yaml

Exit status:
  0  done
  1  the input is readable, and AWS would refuse it or a check failed
  2  the input or the arguments are unusable"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(errors) => output::failure(&errors),
    }
}
