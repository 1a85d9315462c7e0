//! Tries settings on the scenario's own seed, within a budget of runs.
//!
//! Runs go in batches whose size follows from the budget alone, so the number of threads changes nothing.

mod forecast;
mod propose;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plimsoll_model::{Errors, Usd};

use crate::lab::Lab;
use crate::setting::Setting;
use crate::space::{Point, Space};
use crate::workers::Workers;
use crate::{Figures, Limits};

const BATCHES: usize = 12;
const LARGEST_BATCH: usize = 64;
/// One run in this many is kept for finding out which changes matter.
const SIMPLIFYING: usize = 6;
/// The changes that are dropped may together be worth one part in this many of the bill.
const IMMATERIAL: u64 = 200;
/// What each changed knob counts as, as a share of the bill, so that the search leans to small changes.
const CHANGE_PRICE: f64 = 0.002;
/// The same for adding a warning of `check`.
const WARNING_PRICE: f64 = 0.005;
/// Where nothing is within the limits, the cheapest of those that are this near to the nearest is taken.
const NEARLY: f64 = 1.1;
/// Multiples of the limits at which some runs aim, to fill in the frontier.
const FRONTIER_AIMS: [f64; 4] = [0.6, 2.0, 0.25, 5.0];
const RUNS_PER_FRONTIER_AIM: usize = 5;

#[derive(Clone, Debug)]
pub struct Trial {
    pub settings: Vec<Setting>,
    /// An error if AWS would refuse the settings.
    pub outcome: Result<Figures, Errors>,
    pub excess: f64,
    point: Option<Point>,
    changes: usize,
    adds_warning: bool,
}

impl Trial {
    pub fn figures(&self) -> Option<&Figures> {
        self.outcome.as_ref().ok()
    }

    /// Lower is better.
    pub fn merit(&self) -> f64 {
        let billed = self.figures().map_or(i64::MAX, |figures| figures.billed.nanos().max(1));
        billed as f64 * (1.0 + CHANGE_PRICE * self.changes as f64 + if self.adds_warning { WARNING_PRICE } else { 0.0 })
    }

    fn billed(&self) -> Option<Usd> {
        Some(self.figures()?.billed)
    }

    fn impossible(&self) -> u64 {
        self.figures().map_or(u64::MAX, |figures| figures.impossible)
    }
}

pub struct Search<'a> {
    lab: &'a Arc<Lab>,
    space: &'a Space,
    limits: Limits,
    budget: usize,
    /// The current settings are among them, unless a value is pinned.
    pub trials: Vec<Trial>,
    /// 1 if those are among the trials, and no point of the space.
    outside: usize,
    /// Where each is in `trials`.
    places: BTreeMap<Vec<String>, usize>,
}

impl<'a> Search<'a> {
    pub fn new(lab: &'a Arc<Lab>, space: &'a Space, limits: Limits, budget: usize, current: Figures) -> Self {
        let outside = usize::from(!space.is_pinned && !space.settings(&space.start()).is_empty());
        let mut search = Self { lab, space, limits, budget, trials: Vec::new(), outside, places: BTreeMap::new() };
        if !space.is_pinned {
            search.record(Vec::new(), Ok((current, false)));
        }
        search
    }

    /// How much of the budget is spent.
    pub fn runs(&self) -> usize {
        self.trials.len() - self.outside
    }

    pub fn explore(&mut self, workers: &mut Workers) {
        if self.space.size() <= self.budget as u64 {
            self.run(self.space.points().map(|point| self.space.settings(&point)).collect(), workers);
            return;
        }
        let end = self.budget - self.budget / SIMPLIFYING;
        let mut frontier_aims = FRONTIER_AIMS.into_iter().cycle();
        while self.runs() < end && !workers.is_interrupted() {
            let (size, before) = (self.batch().min(end - self.runs()), self.runs());
            let aside = if before > end / 3 { size / RUNS_PER_FRONTIER_AIM } else { 0 };
            let aims = vec![1.0; size - aside].into_iter().chain(frontier_aims.by_ref().take(aside));
            self.aim_at(&Vec::from_iter(aims), workers);
            if self.runs() == before {
                break;
            }
        }
    }

    /// Spends some of what is left on settings that stay within `excess`.
    pub fn explore_within(&mut self, excess: f64, workers: &mut Workers) {
        let size = self.batch().min((self.budget - self.runs()).div_ceil(2));
        self.aim_at(&vec![excess; size], workers);
    }

    /// An even number leaves no core of two idle.
    fn batch(&self) -> usize {
        (self.budget / BATCHES).clamp(1, LARGEST_BATCH).next_multiple_of(2)
    }

    fn aim_at(&mut self, aims: &[f64], workers: &mut Workers) {
        let placed = Vec::from_iter(self.trials.iter().filter_map(|trial| Some((trial.point.as_ref()?, trial))));
        let points = propose::propose(self.space, &placed, aims);
        self.run(points.iter().map(|point| self.space.settings(point)).collect(), workers);
    }

    /// The best of the trials that `is_open` lets in: within the limits, or else about the nearest to them.
    pub fn leader(&self, is_open: impl Fn(&Trial) -> bool) -> Option<Trial> {
        let fewest = self.trials.iter().map(Trial::impossible).min()?;
        let open = || self.trials.iter().filter(|it| it.outcome.is_ok() && it.impossible() == fewest && is_open(it));
        let nearest = open().map(|trial| trial.excess).reduce(f64::min)?;
        let most = if nearest > 1.0 { nearest * NEARLY } else { 1.0 };
        open().filter(|trial| trial.excess <= most).min_by(|a, b| a.merit().total_cmp(&b.merit())).cloned()
    }

    /// Each without its immaterial changes, as far as the budget goes, and no nearer to the limits than it was.
    pub fn simplify_each(&mut self, trials: Vec<Trial>, workers: &mut Workers) -> Vec<Trial> {
        // In one batch, which keeps more cores busy.
        self.run(trials.iter().flat_map(|trial| self.space.simplifications(&trial.settings)).collect(), workers);
        let simplify = |trial: Trial| {
            let most = trial.excess;
            self.simplify(trial, |simpler| simpler.excess <= most, workers)
        };
        trials.into_iter().map(simplify).collect()
    }

    /// `trial` without the changes that make no material difference, as far as `is_open` lets such a trial in.
    pub fn simplify(&mut self, mut trial: Trial, is_open: impl Fn(&Trial) -> bool, workers: &mut Workers) -> Trial {
        let ceiling = trial.billed().map(|billed| billed.scaled(IMMATERIAL + 1, IMMATERIAL));
        let (most, impossible, may_warn) = (trial.excess.max(1.0), trial.impossible(), trial.adds_warning);
        let is_as_good = |it: &&Trial| {
            it.excess <= most
                && it.impossible() <= impossible
                && (may_warn || !it.adds_warning)
                && it.billed() <= ceiling
                && is_open(it)
        };
        loop {
            let mut simpler = self.space.simplifications(&trial.settings);
            self.run(simpler.clone(), workers);
            let harmless = Vec::from_iter(simpler.iter().filter_map(|it| self.find(it)).filter(is_as_good));
            let kept_by_all = |setting: &&Setting| harmless.iter().all(|it| it.settings.contains(setting));
            simpler.push(trial.settings.iter().filter(kept_by_all).cloned().collect());
            self.run(simpler.clone(), workers);
            let options = simpler.iter().filter(|it| it.len() < trial.settings.len()).filter_map(|it| self.find(it));
            match options.filter(is_as_good).min_by_key(|it| (it.changes, it.billed())) {
                Some(simplest) => trial = simplest.clone(),
                None => return trial,
            }
        }
    }

    fn find(&self, settings: &[Setting]) -> Option<&Trial> {
        self.places.get(&key(settings)).map(|&place| &self.trials[place])
    }

    /// Runs those that are new, as far as the budget goes.
    fn run(&mut self, wanted: Vec<Vec<Setting>>, workers: &mut Workers) {
        let mut asked = BTreeSet::new();
        let new = wanted.into_iter().filter(|settings| self.find(settings).is_none() && asked.insert(key(settings)));
        let jobs = new.take(self.budget - self.runs()).collect();
        let lab = Arc::clone(self.lab);
        let outcomes = workers.map(jobs, move |settings| (lab.attempt(&settings), settings));
        outcomes.into_iter().flatten().for_each(|(outcome, settings)| self.record(settings, outcome));
    }

    fn record(&mut self, settings: Vec<Setting>, outcome: Result<(Figures, bool), Errors>) {
        let adds_warning = matches!(outcome, Ok((_, true)));
        let outcome = outcome.map(|(figures, _)| figures);
        let excess = outcome.as_ref().map_or(f64::MAX, |figures| self.limits.excess(figures));
        let (point, changes) = (self.space.point(&settings), self.space.changes(&settings));
        self.places.insert(key(&settings), self.trials.len());
        self.trials.push(Trial { settings, outcome, excess, point, changes, adds_warning });
    }
}

fn key(settings: &[Setting]) -> Vec<String> {
    settings.iter().map(Setting::to_string).collect()
}
