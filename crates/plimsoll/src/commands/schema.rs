//! `plimsoll schema`

use clap::{Args, ValueEnum};
use plimsoll_input::schema;
use plimsoll_model::Errors;

use crate::output;

/// Print the JSON Schema of a kind of file, with which editors complete and check it.
#[derive(Args)]
#[command(after_help = "Example:\n  plimsoll schema scenario > scenario.schema.json")]
pub struct Schema {
    kind: Kind,
    /// A schema is always JSON.
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A scenario for `simulate`
    Scenario,
    /// A capacity provider on its own, in kebab case
    Provider,
}

impl Schema {
    pub fn run(self) -> Result<(), Errors> {
        let schema = match self.kind {
            Kind::Scenario => schema::scenario(),
            Kind::Provider => schema::provider(),
        };
        output::result(&format!("{:#}", schema.as_value()))
    }
}
