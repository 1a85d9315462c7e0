//! Checks the controller's assumptions about AWS on a scratch provider, and times AWS against the model.

mod clean_up;
mod experiments;
mod findings;
mod plan;
mod scratch;

pub use self::clean_up::{Leftover, Part};
pub use self::findings::{Assumption, Findings, Measure, Timing, Verdict};
pub use self::plan::{Name, Plan, Settings};
use self::scratch::Scratch;
use crate::stop::Stop;
use crate::{Aws, Error, ErrorKind, Result};

#[derive(Debug, Default)]
pub struct Outcome {
    pub findings: Findings,
    /// Why it ended early.
    pub failure: Option<Error>,
    pub left_behind: Vec<Leftover>,
}

/// Makes the resources, runs the experiments until they end or a signal comes, and then removes what it made.
pub async fn run(aws: &Aws, plan: &Plan, tell: &dyn Fn(&str)) -> Result<Outcome> {
    let stop =
        Stop::listen().map_err(|error| Error::new(ErrorKind::Unusable, format!("cannot catch signals: {error}")))?;
    let mut scratch = Scratch::new(aws, plan, stop);
    let mut findings = Findings::default();
    let failure = experiments::run(&mut scratch, &mut findings, tell).await.err();
    tell("Cleaning up.");
    let left_behind = clean_up::remove(aws, &plan.name, scratch.made).await;
    Ok(Outcome { findings, failure, left_behind })
}

/// Removes whatever is left of an earlier trial.
pub async fn clean_up(aws: &Aws, name: &Name) -> Outcome {
    Outcome { left_behind: clean_up::remove(aws, name, Part::ALL.into()).await, ..Outcome::default() }
}
