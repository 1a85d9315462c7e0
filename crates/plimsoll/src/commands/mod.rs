//! One module a command.

mod check;
mod import;
mod instances;
mod pack;
#[cfg(feature = "live")]
mod run;
mod schema;
mod serve;
mod simulate;
#[cfg(feature = "live")]
mod trial;

use clap::Subcommand;
use plimsoll_model::Errors;

#[derive(Subcommand)]
pub enum Command {
    Simulate(simulate::Simulate),
    Check(check::Check),
    Instances(instances::Instances),
    Pack(pack::Pack),
    Serve(serve::Serve),
    #[cfg(feature = "live")]
    Trial(trial::Trial),
    Schema(schema::Schema),
    Import(import::Import),
    #[cfg(feature = "live")]
    Run(Box<run::Run>),
}

impl Command {
    pub fn run(self) -> Result<(), Errors> {
        match self {
            Self::Simulate(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Instances(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Pack(command) => command.run(),
            Self::Serve(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Trial(command) => command.run(),
            Self::Schema(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Run(command) => command.run(),
        }
    }
}
