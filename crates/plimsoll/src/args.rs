//! The flags that several commands share.

use clap::{Args, ValueEnum};
use plimsoll_model::Region;
use plimsoll_model::requirements::TypePattern;

#[derive(Args)]
pub struct Common {
    /// The AWS region [default: the stack's, else us-east-1]
    #[arg(long)]
    pub region: Option<Region>,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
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
