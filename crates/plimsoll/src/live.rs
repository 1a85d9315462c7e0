//! What the commands that call AWS share.

use std::path::PathBuf;

use clap::Args;
use plimsoll_live::Session;
use plimsoll_live::aws::Options;
use plimsoll_model::{Diagnostic, Errors, Region};

use crate::args::Format;
use crate::output;

#[derive(Args)]
pub struct Live {
    /// The AWS region [default: that of AWS_REGION or of the profile, else us-east-1]
    #[arg(long)]
    pub region: Option<Region>,

    /// The AWS profile [default: that of AWS_PROFILE]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,

    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,

    /// Advance a `plimsoll serve --speed 0` instead of waiting, in turn with all that name this folder
    #[arg(long, hide = true, value_name = "DIR")]
    stopped_clock: Option<PathBuf>,
}

impl Live {
    pub fn connect(&self) -> Result<Session, Errors> {
        let options = Options {
            region: self.region.clone(),
            profile: self.profile.clone(),
            stopped_clock: self.stopped_clock.clone(),
        };
        let session = Session::connect(&options)?;
        if session.aws.has_default_region {
            let note = format!("no AWS region is set, so this is {}; --region names another", session.aws.region);
            output::diagnostics(&[Diagnostic::note(note)]);
        }
        Ok(session)
    }
}
