//! The flags that several commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use plimsoll_input::Overrides;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Region, Seconds};

#[derive(Args)]
pub struct Common {
    /// The AWS region [default: the stack's, else us-east-1]
    #[arg(long)]
    pub region: Option<Region>,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

// What to simulate.
#[derive(Args)]
pub struct Input {
    /// A scenario, the files and folders of a stack (CloudFormation, CDK, Terraform, AWS CLI JSON), or both
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

    /// Set a parameter or a Terraform variable of the stack; repeat for several
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,

    /// Run the tasks of this file (arrival_s,duration_s,cpu,memory_mib,gpu) in place of the scenario's traces
    #[arg(long, value_name = "CSV")]
    trace: Option<PathBuf>,

    /// How long to simulate, as in 1h30m [default: until the workload is done and the cluster at rest]
    #[arg(long)]
    duration: Option<Seconds>,

    /// The same input and seed give the same result [default: the scenario's, else 0]
    #[arg(long)]
    seed: Option<u64>,
}

impl Input {
    pub fn overrides(&self, region: Option<Region>, types: Option<Vec<TypePattern>>) -> Overrides {
        Overrides {
            parameters: self.parameters.iter().cloned().collect(),
            region,
            seed: self.seed,
            duration: self.duration,
            trace: self.trace.clone(),
            types,
            may_lack_stack: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Reads one item of a comma-separated list of patterns.
pub fn pattern(text: &str) -> Result<TypePattern, String> {
    let pattern = TypePattern::from(text.trim());
    pattern.validate().map_or(Ok(pattern), |violation| Err(violation.help))
}

/// Reads the value of `--parameter`.
pub fn parameter(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in InstanceType=m5.large")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

/// `text` as one argument of a command that a user may paste into a shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_alphanumeric() || "+,-./:=@_".contains(character));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
