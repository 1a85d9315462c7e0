//! Picks the winner, by running the search's best on seeds that the search did not use.

use std::sync::Arc;

use plimsoll_sim::Policy;

use crate::lab::Lab;
use crate::search::{Search, Trial};
use crate::setting::Setting;
use crate::workers::Workers;
use crate::{Breach, Confirmation, Figures, Limits, Spread};

/// How many follow the scenario's own.
pub const SEEDS: usize = 6;
const MOST_FINALISTS: usize = 5;
/// A seed that is further beyond a limit tells of a cliff, and not of how much margin is needed.
const WIDEST_MARGIN: f64 = 1.3;

pub struct Choice {
    pub best: Trial,
    pub confirmation: Option<Confirmation>,
    pub passed_over: Vec<(Trial, Confirmation)>,
}

pub struct Jury<'a> {
    pub lab: &'a Arc<Lab>,
    /// The current settings on each of the seeds.
    pub current: Vec<Figures>,
    /// Defaults follow the current settings on those seeds.
    pub limits: Limits,
}

impl Jury<'_> {
    /// The best that holds; if none does, the current settings if they do, or else the first.
    pub fn choose(&self, search: &mut Search, workers: &mut Workers) -> Option<Choice> {
        let (mut failed, mut below): (Vec<(Trial, Confirmation)>, _) = (Vec::new(), f64::INFINITY);
        while failed.len() < MOST_FINALISTS {
            let is_open =
                |trial: &Trial| trial.excess < below && failed.iter().all(|(it, _)| it.settings != trial.settings);
            let Some(leader) = search.leader(is_open).filter(|it| failed.is_empty() || it.excess <= 1.0) else { break };
            let best = search.simplify(leader, is_open, workers);
            let confirmation = match self.confirm(&best.settings, workers) {
                Some(confirmation) if !confirmation.holds() && best.excess <= 1.0 => confirmation,
                confirmation => return Some(Choice { best, confirmation, passed_over: failed }),
            };
            if let Some(overshoot) = self.overshoot(&confirmation) {
                // One failure may be bad luck. After two, the next must have the margin that the last one lacked.
                below = best.excess / if failed.is_empty() { 1.0 } else { overshoot };
                search.explore_within(best.excess / overshoot, workers);
            }
            failed.push((best, confirmation));
        }
        let current = search.trials.iter().find(|trial| trial.settings.is_empty() && trial.excess <= 1.0);
        if let (Some(current), Some(confirmation)) = (current, self.confirm(&[], workers).filter(Confirmation::holds)) {
            return Some(Choice { best: current.clone(), confirmation: Some(confirmation), passed_over: failed });
        }
        let (best, confirmation) = failed.into_iter().next()?;
        Some(Choice { best, confirmation: Some(confirmation), passed_over: Vec::new() })
    }

    fn confirm(&self, settings: &[Setting], workers: &mut Workers) -> Option<Confirmation> {
        let candidate = if settings.is_empty() { self.current.clone() } else { rerun(self.lab, settings, workers)? };
        let seeds = seeds(self.lab);
        let breaches = seeds.iter().zip(&candidate).filter_map(|(&seed, run)| Some((seed, self.limits.breach(run)?)));
        let saves_nothing = !settings.is_empty()
            && self.current.iter().all(|run| self.limits.breach(run).is_none() && run.impossible == 0)
            && Spread::of_bills(&candidate).mean >= Spread::of_bills(&self.current).mean;
        Some(Confirmation {
            breaches: breaches.collect(),
            limits: self.limits,
            seeds,
            current: self.current.clone(),
            candidate,
            saves_nothing,
        })
    }

    /// How many times a limit on time the worst of the runs is, if it is beyond one.
    fn overshoot(&self, confirmation: &Confirmation) -> Option<f64> {
        let slow = confirmation.candidate.iter().filter(|run| self.limits.breach(run).is_some_and(Breach::is_of_time));
        slow.map(|run| self.limits.excess(run).min(WIDEST_MARGIN)).reduce(f64::max)
    }
}

fn seeds(lab: &Lab) -> Vec<u64> {
    (1..=SEEDS as u64).map(|offset| lab.scenario.seed.wrapping_add(offset)).collect()
}

/// A run on each of the seeds; `None` if that is interrupted.
pub fn rerun(lab: &Arc<Lab>, settings: &[Setting], workers: &mut Workers) -> Option<Vec<Figures>> {
    let (seeds, lab, settings) = (seeds(lab), Arc::clone(lab), settings.to_vec());
    let runs =
        workers.map(seeds, move |seed| lab.run(&settings, seed, Policy::Ecs).ok().map(|run| Figures::from(&run)));
    runs.into_iter().map(Option::flatten).collect()
}
