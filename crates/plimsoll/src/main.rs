//! The command line.

mod args;
mod catalog_file;
mod commands;
#[cfg(feature = "live")]
mod live;
mod output;
mod output_file;
mod progress;
mod vary;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use plimsoll_model::Errors;

/// An open capacity provider for Amazon ECS.
#[derive(Parser)]
#[command(
    name = "plimsoll",
    version,
    max_term_width = plimsoll_report::text::WIDTH,
    after_help = "\
Examples:
  plimsoll init cluster.yaml
  plimsoll simulate scenario.yaml --html report.html
  plimsoll tune scenario.yaml --max-wait 3m

Exit status:
  0  done
  1  the input is readable, and AWS would refuse it or a check failed
  2  the input or the arguments are unusable"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// Types and prices that `plimsoll catalog` saved [default: that of PLIMSOLL_CATALOG, else the built-in ones]
    #[arg(long, global = true, value_name = "FILE", display_order = 900)]
    catalog: Option<PathBuf>,
}

impl Cli {
    fn run(self) -> Result<(), Errors> {
        if self.command.reads_catalog() {
            catalog_file::install(self.catalog)?;
        }
        self.command.run()
    }
}

fn main() -> ExitCode {
    match Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(errors) => output::failure(&errors),
    }
}
