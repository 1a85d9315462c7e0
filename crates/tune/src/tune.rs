//! The steps from a scenario to a recommendation.

use std::num::NonZeroUsize;
use std::sync::Arc;

use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Errors, Seconds};
use plimsoll_sim::{LeftOut, Policy, Run};

use crate::confirm::{self, Choice, Jury};
use crate::frontier::frontier;
use crate::lab::Lab;
use crate::search::{Search, Trial};
use crate::setting::{self, Setting};
use crate::space::Space;
use crate::workers::{Watcher, Workers};
use crate::{Candidate, Figures, Limits, Tuning, Verdict, caveats};

const POLICIES: [Policy; 2] = [Policy::PlimsollAssist, Policy::Plimsoll];

/// What the user asks of a search. The types to choose from are the scenario's.
#[derive(Clone, Debug)]
pub struct Request {
    pub max_wait: Option<Seconds>,
    pub max_below_desired: Option<Seconds>,
    pub allows_spot: bool,
    pub allows_other_architecture: bool,
    /// For some settings, the values to try in place of the usual ones.
    pub varied: Vec<Vec<Setting>>,
    /// Nothing but `varied` is searched.
    pub is_only_varied: bool,
    /// The settings to leave alone, by name or by what follows the name's last dot.
    pub kept: Vec<String>,
    /// The most combinations to simulate.
    pub runs: NonZeroUsize,
    /// The result is the same for any number.
    pub threads: NonZeroUsize,
}

/// `None` if the watcher interrupts it before even the current settings have been simulated.
pub fn tune(scenario: &Scenario, request: &Request, watcher: &mut dyn Watcher) -> Result<Option<Tuning>, Errors> {
    let mut workers = Workers::new(request.threads, watcher);
    let (cloud, _) = plimsoll_sim::deployed(scenario)?;
    let Some((lab, now)) = set_up(scenario, cloud.catalog(), &mut workers)? else { return Ok(None) };
    let space = Space::new(&lab, &cloud, &now, request)?;
    let (current, budget) = (Figures::from(&now), request.runs.get());
    let limits_from = |runs: &[Figures]| Limits::new(request, scenario, runs, space.has_spot);
    let limits = limits_from(&[current]);
    workers.planned = space.size().min(budget as u64) as usize + 2 * confirm::SEEDS + POLICIES.len();

    let mut search = Search::new(&lab, &space, limits, budget, current);
    search.explore(&mut workers);
    let jury = Jury { lab: &lab, limits: &limits_from, may_keep: !space.is_pinned };
    let choice = (!space.is_empty()).then(|| jury.choose(&mut search, &mut workers)).flatten();
    let unconfirmed = || Some(Choice { best: search.leader(|_| true)?, confirmation: None, passed_over: Vec::new() });
    let Some(choice) = choice.or_else(unconfirmed) else {
        return search.trials.into_iter().find_map(|trial| trial.outcome.err()).map_or(Ok(None), Err);
    };

    let steps = search.simplify_each(frontier(&search.trials, &choice.best, &limits), &mut workers);
    let steps = frontier(&steps, &choice.best, &limits);
    let mut tuning = Tuning { runs: search.runs(), ..summary(choice, &steps, &space, limits, current) };
    tuning.notes = [&now.notes[..], &space.notes, &caveats::refusals(&search.trials, request)].concat();
    tuning.findings = lab.added_findings(&setting::apply(scenario, &tuning.best.settings)?);
    follow_up(&mut tuning, &lab, &now, &mut workers)?;
    Ok(Some(Tuning { is_interrupted: workers.is_interrupted(), ..tuning }))
}

/// The lab, and its run of the current settings.
fn set_up(
    scenario: &Scenario,
    catalog: &Arc<plimsoll_catalog::Catalog>,
    workers: &mut Workers,
) -> Result<Option<(Arc<Lab>, Run)>, Errors> {
    let catalog = Arc::clone(catalog);
    let outcome = workers.map(vec![scenario.clone()], move |scenario| {
        let plain = plimsoll_sim::simulate(&scenario, Policy::Ecs, &mut ())?;
        let (has_duration, seed) = (scenario.duration.is_some(), scenario.seed);
        let lab = Lab::new(scenario, Arc::clone(&catalog), &plain);
        let now = if has_duration { plain } else { lab.run(&[], seed, Policy::Ecs)? };
        Ok((Arc::new(lab), now))
    });
    outcome.into_iter().flatten().next().transpose()
}

fn summary(choice: Choice, frontier: &[Trial], space: &Space, limits: Limits, current: Figures) -> Tuning {
    let candidate = |settings: &[Setting], figures: Figures| Candidate {
        settings: settings.to_vec(),
        figures,
        simulated: None,
        breach: limits.breach(&figures),
    };
    let of_trial = |trial: &Trial| candidate(&trial.settings, trial.figures().copied().unwrap_or_default());
    let best = of_trial(&choice.best);
    let fails = choice.confirmation.as_ref().is_some_and(|confirmation| !confirmation.holds());
    let verdict = match (best.breach, best.settings.is_empty()) {
        (None, _) if fails => Verdict::Unconfirmed,
        (None, false) => Verdict::Change,
        (Some(_), _) if !space.is_empty() || limits.are_given() => Verdict::Unmet,
        _ if !space.is_empty() => Verdict::Keep,
        _ => Verdict::NothingToTune,
    };
    Tuning {
        verdict,
        is_interrupted: false,
        limits,
        current: candidate(&[], current),
        best,
        frontier: frontier.iter().map(of_trial).collect(),
        confirmation: choice.confirmation,
        passed_over: choice.passed_over.into_iter().map(|(trial, why)| (of_trial(&trial), why)).collect(),
        policies: Vec::new(),
        left_out: Vec::new(),
        findings: Vec::new(),
        caveats: Vec::new(),
        notes: Vec::new(),
        searched: space.searched(),
        runs: 0,
    }
}

#[derive(Clone)]
enum Job {
    /// The winner under a policy.
    Under(Policy),
    AsSimulated(Box<Candidate>),
}

/// Adds what takes further runs, all in one batch.
fn follow_up(tuning: &mut Tuning, lab: &Arc<Lab>, now: &Run, workers: &mut Workers) -> Result<(), Errors> {
    let mut jobs = Vec::from(POLICIES.map(Job::Under));
    if lab.scenario.duration.is_none() {
        let mut distinct: Vec<&Candidate> = Vec::new();
        for candidate in candidates(tuning) {
            if distinct.iter().all(|other| other.settings != candidate.settings) {
                distinct.push(candidate);
            }
        }
        jobs.extend(distinct.into_iter().map(|candidate| Job::AsSimulated(Box::new(candidate.clone()))));
    }
    jobs.push(Job::Under(Policy::Ecs));
    let (shared, best) = (Arc::clone(lab), tuning.best.settings.clone());
    let runs = workers.map(jobs.clone(), move |job| match job {
        Job::Under(policy) => shared.run(&best, shared.scenario.seed, policy),
        Job::AsSimulated(candidate) => shared.as_simulated(&candidate.settings, &candidate.figures),
    });
    for (job, run) in jobs.into_iter().zip(runs).filter_map(|(job, run)| Some((job, run?))) {
        match (job, run) {
            (Job::Under(Policy::Ecs), run) => caveats::add(tuning, lab, now, &run?)?,
            (Job::Under(policy), Ok(run)) => tuning.policies.push((policy, Figures::from(&run))),
            (Job::Under(policy), Err(errors)) => {
                tuning.left_out.extend(errors.0.into_iter().take(1).map(|reason| LeftOut { policy, reason }));
            }
            (Job::AsSimulated(one), run) => {
                let simulated = Some(Figures::from(&run?)).filter(|figures| *figures != one.figures);
                candidates(tuning).filter(|it| it.settings == one.settings).for_each(|it| it.simulated = simulated);
            }
        }
    }
    Ok(())
}

fn candidates(tuning: &mut Tuning) -> impl Iterator<Item = &mut Candidate> {
    let passed_over = tuning.passed_over.iter_mut().map(|(candidate, _)| candidate);
    [&mut tuning.current, &mut tuning.best].into_iter().chain(&mut tuning.frontier).chain(passed_over)
}
