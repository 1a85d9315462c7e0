//! `plimsoll man`, for those who package it.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use plimsoll_model::{Diagnostic, Errors};

use crate::Cli;

/// Write a man page for plimsoll and for each of its commands
#[derive(Args)]
#[command(hide = true, after_help = "Example:\n  plimsoll man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write in
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<(), Errors> {
        clap_mangen::generate_to(Cli::command(), &self.folder).map_err(|error| {
            let message = format!("cannot write in {}: {}", self.folder.display(), error.kind());
            Diagnostic::unusable(message).help("name a folder that exists, has room and may be written to").into()
        })
    }
}
