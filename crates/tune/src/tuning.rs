//! What a search came to.

use plimsoll_check::Finding;
use plimsoll_model::{Diagnostic, Seconds, Usd};
use plimsoll_sim::{LeftOut, Policy};

use crate::setting::Setting;
use crate::{Breach, Figures, Limits};

#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub verdict: Verdict,
    /// The user stopped it, so `best` is only the best so far, and what follows the search may be missing.
    pub is_interrupted: bool,
    pub limits: Limits,
    /// The stack as it is, with no settings.
    pub current: Candidate,
    /// What the verdict is about. It is `current` where nothing is better.
    pub best: Candidate,
    /// From the shortest wait to the lowest cost. `best` is among them, unless more than its wait is wrong.
    pub frontier: Vec<Candidate>,
    pub confirmation: Option<Confirmation>,
    /// Settings that are cheaper than `best` on the scenario's seed, and did not hold on the others.
    pub passed_over: Vec<(Candidate, Confirmation)>,
    /// plimsoll's own policies, on the stack with the settings of `best`.
    pub policies: Vec<(Policy, Figures)>,
    pub left_out: Vec<LeftOut>,
    /// The warnings of `check` that `best` adds.
    pub findings: Vec<Finding>,
    /// What to weigh before making the change, each as a sentence.
    pub caveats: Vec<String>,
    /// The warnings, assumptions and notes of the input and of the search.
    pub notes: Vec<Diagnostic>,
    pub searched: Vec<Searched>,
    /// How many of the combinations were simulated, the current one included.
    pub runs: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// `best` is within the limits, and is a change.
    Change,
    /// The current settings are within the limits, and nothing that was tried is better.
    Keep,
    /// `best` is within the limits on the scenario's seed, and neither it nor another holds on the other seeds.
    Unconfirmed,
    /// Nothing that was tried is within the limits, and `best` is the nearest.
    Unmet,
    NothingToTune,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Those that differ from the stack's.
    pub settings: Vec<Setting>,
    /// Over the time that all candidates are compared on.
    pub figures: Figures,
    /// What `simulate` gives, where that differs because the scenario has no duration and the run ends at another time.
    pub simulated: Option<Figures>,
    /// The limit that it is furthest beyond.
    pub breach: Option<Breach>,
}

/// Runs on seeds that the search did not use.
#[derive(Clone, Debug, PartialEq)]
pub struct Confirmation {
    pub seeds: Vec<u64>,
    /// Those that are not given follow from the worst that the current settings do on these seeds.
    pub limits: Limits,
    /// One for each seed.
    pub current: Vec<Figures>,
    pub candidate: Vec<Figures>,
    /// The seeds on which the candidate is beyond a limit.
    pub breaches: Vec<(u64, Breach)>,
    /// The current settings are within the limits on these seeds too, and cost no more in all.
    pub saves_nothing: bool,
}

/// One thing that the search varied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Searched {
    pub name: String,
    pub values: Vec<String>,
}

/// The least, the mean and the most of one figure over several seeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread<T> {
    pub min: T,
    pub mean: T,
    pub max: T,
}

impl Tuning {
    /// The time that all candidates are compared on.
    pub fn duration(&self) -> Seconds {
        self.current.figures.duration
    }

    /// What `best` takes off the bill; negative if it is dearer.
    pub fn saving(&self) -> Usd {
        self.current.figures.billed - self.best.figures.billed
    }

    /// The quickest setting of the frontier that costs little more than `best` and waits much less.
    pub fn bargain(&self) -> Option<&Candidate> {
        let best = &self.best.figures;
        let is_bargain =
            |it: &Figures| it.billed <= best.billed.scaled(105, 100) && it.wait.p95.0 * 3 < best.wait.p95.0 * 2;
        self.frontier.iter().find(|candidate| is_bargain(&candidate.figures))
    }

    /// The cheapest setting of the frontier that waits little longer than `best` and costs much less.
    pub fn near_miss(&self) -> Option<&Candidate> {
        let best = &self.best.figures;
        let is_near =
            |it: &Figures| it.billed < best.billed.scaled(9, 10) && it.wait.p95 <= best.wait.p95 + Seconds::MINUTE;
        self.frontier.iter().rfind(|candidate| is_near(&candidate.figures))
    }

    pub fn combinations(&self) -> u64 {
        self.searched.iter().fold(1, |product, searched| product.saturating_mul(searched.values.len() as u64))
    }
}

impl Candidate {
    pub fn as_simulated(&self) -> &Figures {
        self.simulated.as_ref().unwrap_or(&self.figures)
    }
}

impl Confirmation {
    pub fn holds(&self) -> bool {
        self.breaches.is_empty() && !self.saves_nothing
    }
}

impl Spread<Usd> {
    pub fn of_bills(runs: &[Figures]) -> Self {
        let bills = || runs.iter().map(|run| run.billed);
        let mean = bills().sum::<Usd>().scaled(1, runs.len() as u64);
        Self { min: bills().min().unwrap_or_default(), mean, max: bills().max().unwrap_or_default() }
    }
}

impl Spread<Seconds> {
    /// Of the 95th percentile.
    pub fn of_waits(runs: &[Figures]) -> Self {
        let waits = || runs.iter().map(|run| run.wait.p95);
        let mean = Seconds(waits().map(|wait| wait.0).sum::<u64>() / runs.len().max(1) as u64);
        Self { min: waits().min().unwrap_or_default(), mean, max: waits().max().unwrap_or_default() }
    }
}
