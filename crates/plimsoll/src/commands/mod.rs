//! One module a command.

#[cfg(feature = "live")]
mod apply;
#[cfg(feature = "live")]
mod catalog;
mod check;
mod completions;
mod import;
mod init;
#[cfg(feature = "live")]
mod inspect;
mod instances;
mod man;
mod pack;
#[cfg(feature = "live")]
mod run;
mod schema;
mod serve;
mod simulate;
#[cfg(feature = "live")]
mod trial;
mod tune;

use clap::Subcommand;
use plimsoll_model::Errors;

#[derive(Subcommand)]
pub enum Command {
    Init(init::Init),
    Simulate(simulate::Simulate),
    Tune(Box<tune::Tune>),
    Check(check::Check),
    Instances(instances::Instances),
    Pack(pack::Pack),
    Import(import::Import),
    Serve(serve::Serve),
    #[cfg(feature = "live")]
    Inspect(inspect::Inspect),
    #[cfg(feature = "live")]
    Apply(apply::Apply),
    #[cfg(feature = "live")]
    Run(Box<run::Run>),
    #[cfg(feature = "live")]
    Trial(trial::Trial),
    #[cfg(feature = "live")]
    Catalog(catalog::Catalog),
    Schema(schema::Schema),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Command {
    /// The command that writes a catalog must not fail on the one that it is to replace.
    pub fn reads_catalog(&self) -> bool {
        match self {
            #[cfg(feature = "live")]
            Self::Catalog(_) => false,
            _ => true,
        }
    }

    pub fn run(self) -> Result<(), Errors> {
        match self {
            Self::Init(command) => command.run(),
            Self::Simulate(command) => command.run(),
            Self::Tune(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Instances(command) => command.run(),
            Self::Pack(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Serve(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Inspect(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Apply(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Run(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Trial(command) => command.run(),
            #[cfg(feature = "live")]
            Self::Catalog(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}
