//! What a trial finds out.

use plimsoll_cloud::ecs::Decision;
use plimsoll_model::Seconds;
use plimsoll_model::assumptions::Assumptions;
use serde::Serialize;

/// An assumption that the trial did not reach has no verdict.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    pub assumptions: Vec<Verdict>,
    pub timings: Vec<Timing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Assumption {
    A1,
    A2,
    A3,
}

impl Assumption {
    pub const ALL: [Self; 3] = [Self::A1, Self::A2, Self::A3];
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub id: Assumption,
    pub holds: bool,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// From a task's waiting to a rise in the desired capacity.
    ScaleOut,
    /// From an instance's launch to its registration.
    Boot,
    /// From that to a waiting task's running.
    TaskStart,
    /// From the last task's stop to a fall in the desired capacity.
    ScaleIn,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Timing {
    pub measure: Measure,
    pub measured_s: Seconds,
    pub model_min_s: Seconds,
    pub model_max_s: Seconds,
}

impl Findings {
    pub fn verdict(&self, id: Assumption) -> Option<&Verdict> {
        self.assumptions.iter().find(|verdict| verdict.id == id)
    }

    /// Returns whether the assumption holds.
    pub(super) fn judge(&mut self, id: Assumption, finding: Result<String, String>) -> bool {
        let holds = finding.is_ok();
        self.assumptions.push(Verdict { id, holds, why: finding.unwrap_or_else(|why| why) });
        self.assumptions.sort_by_key(|verdict| verdict.id as u8);
        holds
    }

    pub(super) fn time(&mut self, measure: Measure, measured_s: Seconds) {
        let Assumptions { ec2, ecs, .. } = Assumptions::default();
        let boot = |factor: f64| Seconds((ec2.boot.0 as f64 * factor) as u64);
        let low_alarm = Seconds::minutes(Decision::LOW_DATAPOINTS.into());
        // The metric has a datapoint each minute, and the first may come at once.
        let (model_min_s, model_max_s) = match measure {
            Measure::ScaleOut => (Seconds::ZERO, Seconds::MINUTE),
            Measure::Boot => (boot(1.0 / ec2.boot_spread), boot(ec2.boot_spread)),
            Measure::TaskStart => (ecs.task_start, ecs.task_start),
            // A task that is still starting stops at once.
            Measure::ScaleIn => (low_alarm - Seconds::MINUTE, low_alarm + ecs.task_stop),
        };
        self.timings.push(Timing { measure, measured_s, model_min_s, model_max_s });
    }
}
