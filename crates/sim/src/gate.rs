//! Limits that a run has to keep, so that a pipeline can stop a change.

use plimsoll_model::{Seconds, Usd};

use crate::{Run, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// On the cost of the whole run.
    MaxCost(Usd),
    /// On the 95th percentile of the waits.
    MaxWait(Seconds),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub gate: Gate,
    /// Its index among the runs.
    pub run: usize,
    pub passed: bool,
}

impl Gate {
    /// A task that never started has no wait on record, and so fails any limit on waits.
    fn admits(self, run: &Run) -> bool {
        match self {
            Self::MaxCost(limit) => run.cost <= limit,
            Self::MaxWait(limit) => run.wait.p95 <= limit && run.tasks.never_started == 0,
        }
    }
}

/// Judges what would be deployed: the runs under the first policy, but for that of the stack before a change.
pub fn judge(runs: &[Run], gates: &[Gate]) -> Vec<Verdict> {
    let is_judged = |run: &Run| run.policy == runs[0].policy && run.variant.side != Some(Side::Before);
    let judged = runs.iter().enumerate().filter(|(_, run)| is_judged(run));
    let verdicts = |(index, run)| gates.iter().map(move |&gate| Verdict { gate, run: index, passed: gate.admits(run) });
    judged.flat_map(verdicts).collect()
}
