//! One module a command.

mod instances;

use clap::Subcommand;
use plimsoll_model::Errors;

#[derive(Subcommand)]
pub enum Command {
    Instances(instances::Instances),
}

impl Command {
    pub fn run(self) -> Result<(), Errors> {
        match self {
            Self::Instances(command) => command.run(),
        }
    }
}
