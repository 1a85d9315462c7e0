//! Runs a scenario with other settings, in such a way that the results can be compared.

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_check::{Finding, Severity};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Seconds};
use plimsoll_sim::{ASSUMED_WORKLOAD, Policy, Run};

use crate::Figures;
use crate::setting::{self, Setting};

/// Time beyond the current settings' run, in which others can come to rest too.
const GRACE: Seconds = Seconds::minutes(30);
const ROUND: Seconds = Seconds::minutes(10);

pub struct Lab {
    pub scenario: Scenario,
    pub catalog: Arc<Catalog>,
    /// Without a duration, a run ends once it is at rest. One that ended early would look cheap, so none is shorter
    /// than this. One that needs longer is not cut off.
    least: Seconds,
    /// What `check` finds in the stack as it is.
    known: Vec<Finding>,
    assumed_workload: Option<Diagnostic>,
}

impl Lab {
    /// `plain` is the scenario's run under `ecs`.
    pub fn new(scenario: Scenario, catalog: Arc<Catalog>, plain: &Run) -> Self {
        let assumed_workload = assumed_workload(plain).cloned();
        let is_steady = scenario.steps.iter().all(|step| step.at.0 == 0) && scenario.batches.is_empty();
        // A steady workload is at rest in minutes, which would measure only its start.
        let least = if is_steady && assumed_workload.is_none() { Seconds::DAY } else { Seconds::ZERO };
        let least = least.max(Seconds((plain.duration + GRACE).0.next_multiple_of(ROUND.0)));
        let known = plimsoll_check::check(&scenario.stack, &catalog);
        Self { scenario, catalog, least, known, assumed_workload }
    }

    pub fn has_assumed_workload(&self) -> bool {
        self.assumed_workload.is_some()
    }

    pub fn run(&self, settings: &[Setting], seed: u64, policy: Policy) -> Result<Run, Errors> {
        self.compared(&Scenario { seed, ..setting::apply(&self.scenario, settings)? }, policy)
    }

    /// A run of the search, and whether the settings add a warning of `check`. What that calls an error is one here too.
    pub fn attempt(&self, settings: &[Setting]) -> Result<(Figures, bool), Errors> {
        let scenario = setting::apply(&self.scenario, settings)?;
        let findings = self.added_findings(&scenario);
        if let Some(error) = findings.iter().find(|it| it.severity == Severity::Error) {
            return Err(Diagnostic::refused(&error.message).help(&error.help).at(&error.position).into());
        }
        let run = self.compared(&scenario, Policy::Ecs)?;
        if assumed_workload(&run) != self.assumed_workload.as_ref() {
            let message = "the workload is assumed to fit the stack, and these settings would change it";
            return Err(Diagnostic::unusable(message).help("give a `workload` in a scenario, or `--trace`").into());
        }
        Ok((Figures::from(&run), !findings.is_empty()))
    }

    /// What `simulate` gives for a scenario without a duration. `compared` is what [`Self::attempt`] gave.
    pub fn as_simulated(&self, settings: &[Setting], compared: &Figures) -> Result<Run, Errors> {
        let scenario = setting::apply(&self.scenario, settings)?;
        let alone = plimsoll_sim::simulate(&scenario, Policy::Ecs, &mut ())?;
        if alone.cost == compared.cost && alone.rate_at_end.nanos() == 0 {
            return Ok(alone);
        }
        // The fleet goes on costing money until the last of the policies has come to rest.
        let comparison = plimsoll_sim::compare(&scenario, &[], &mut ())?;
        Ok(comparison.runs.into_iter().next().unwrap_or(alone))
    }

    /// The errors and warnings of `check` that the stack as it is does not have.
    pub fn added_findings(&self, changed: &Scenario) -> Vec<Finding> {
        let mut known = Vec::from_iter(self.known.iter().map(|finding| (finding.rule, finding.severity)));
        let mut findings = plimsoll_check::check(&changed.stack, &self.catalog);
        // A finding's words and place move with the settings, so those that stayed are told by their rule.
        findings.sort_by_key(|finding| {
            !self.known.iter().any(|it| (it.rule, &it.position) == (finding.rule, &finding.position))
        });
        findings.retain(|finding| {
            let same = known.iter().position(|it| *it == (finding.rule, finding.severity));
            same.map(|index| known.remove(index)).is_none() && finding.severity <= Severity::Warning
        });
        findings
    }

    fn compared(&self, scenario: &Scenario, policy: Policy) -> Result<Run, Errors> {
        plimsoll_sim::simulate_for_at_least(self.least, scenario, policy, &mut ())
    }
}

fn assumed_workload(run: &Run) -> Option<&Diagnostic> {
    run.notes.iter().find(|note| note.rule == Some(ASSUMED_WORKLOAD))
}
