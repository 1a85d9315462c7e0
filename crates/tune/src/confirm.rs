//! Picks the winner, by running the search's best on seeds that the search did not use.

use std::sync::Arc;

use plimsoll_sim::Policy;

use crate::lab::Lab;
use crate::search::{Search, Trial};
use crate::setting::Setting;
use crate::workers::Workers;
use crate::{Breach, Confirmation, Figures, Limits, Spread};

/// How many each finalist gets. A failure steers the search, so the next one gets others.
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
    /// From runs of the current settings, which default limits follow.
    pub limits: &'a dyn Fn(&[Figures]) -> Limits,
    /// The current settings are a possible answer, so a change has to save money.
    pub may_keep: bool,
}

impl Jury<'_> {
    /// The best that holds; if none does, the current settings if they do, or else the nearest to holding.
    pub fn choose(&self, search: &mut Search, workers: &mut Workers) -> Option<Choice> {
        let (mut failed, mut below): (Vec<(Trial, Confirmation)>, _) = (Vec::new(), f64::INFINITY);
        let is_new = |trial: &Trial, failed: &[(Trial, _)]| failed.iter().all(|(it, _)| it.settings != trial.settings);
        while failed.len() < MOST_FINALISTS {
            let is_open = |trial: &Trial| trial.excess < below && is_new(trial, &failed);
            let Some(leader) = search.leader(is_open).filter(|it| failed.is_empty() || it.excess <= 1.0) else { break };
            let best = search.simplify(leader, is_open, workers);
            let confirmation = match self.confirm(&best.settings, failed.len(), workers) {
                Some(confirmation) if !confirmation.holds() && best.excess <= 1.0 => confirmation,
                confirmation => return Some(Choice { best, confirmation, passed_over: failed }),
            };
            if let Some(overshoot) = overshoot(&confirmation) {
                // One failure may be bad luck. After two, the next must have the margin that the last one lacked.
                below = best.excess / if failed.is_empty() { 1.0 } else { overshoot };
                search.explore_within(best.excess / overshoot, workers);
            }
            failed.push((best, confirmation));
        }
        let is_current = |it: &&Trial| it.settings.is_empty() && it.excess <= 1.0 && is_new(it, &failed);
        if let Some(current) = search.trials.iter().find(is_current)
            && let Some(confirmation) = self.confirm(&[], failed.len(), workers).filter(Confirmation::holds)
        {
            return Some(Choice { best: current.clone(), confirmation: Some(confirmation), passed_over: failed });
        }
        let nearest = (0..failed.len()).min_by(|&a, &b| worst(&failed[a].1).total_cmp(&worst(&failed[b].1)))?;
        let (best, confirmation) = failed.drain(nearest..).next()?;
        Some(Choice { best, confirmation: Some(confirmation), passed_over: failed })
    }

    /// Runs the settings beside the current ones, on the seeds of a round; `None` if that is interrupted.
    fn confirm(&self, settings: &[Setting], round: usize, workers: &mut Workers) -> Option<Confirmation> {
        let first = self.lab.scenario.seed.wrapping_add((round * SEEDS) as u64);
        let seeds = Vec::from_iter((1..=SEEDS as u64).map(|offset| first.wrapping_add(offset)));
        let current = self.rerun(&[], &seeds, workers)?;
        let candidate = if settings.is_empty() { current.clone() } else { self.rerun(settings, &seeds, workers)? };
        let limits = (self.limits)(&current);
        let breaches = seeds.iter().zip(&candidate).filter_map(|(&seed, run)| Some((seed, limits.breach(run)?)));
        let saves_nothing = self.may_keep
            && !settings.is_empty()
            && current.iter().all(|run| limits.breach(run).is_none() && run.impossible == 0)
            && Spread::of_bills(&candidate).mean >= Spread::of_bills(&current).mean;
        Some(Confirmation { breaches: breaches.collect(), limits, seeds, current, candidate, saves_nothing })
    }

    fn rerun(&self, settings: &[Setting], seeds: &[u64], workers: &mut Workers) -> Option<Vec<Figures>> {
        let (lab, settings) = (Arc::clone(self.lab), settings.to_vec());
        let run = move |seed| lab.run(&settings, seed, Policy::Ecs).ok().map(|run| Figures::from(&run));
        workers.map(seeds.to_vec(), run).into_iter().map(Option::flatten).collect()
    }
}

/// How many times a limit on time the worst of the runs is, if it is beyond one.
fn overshoot(Confirmation { candidate, limits, .. }: &Confirmation) -> Option<f64> {
    let slow = candidate.iter().filter(|run| limits.breach(run).is_some_and(Breach::is_of_time));
    slow.map(|run| limits.excess(run).min(WIDEST_MARGIN)).reduce(f64::max)
}

/// How many times any limit the worst of the runs is.
fn worst(Confirmation { candidate, limits, .. }: &Confirmation) -> f64 {
    candidate.iter().map(|run| limits.excess(run)).fold(0.0, f64::max)
}
