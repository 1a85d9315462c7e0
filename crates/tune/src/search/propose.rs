//! Which points to run next.

use std::collections::BTreeSet;

use super::Trial;
use super::forecast::{Forecaster, Goal, Observation, Prospect};
use crate::space::{Point, Space};

/// A space up to this size is looked through whole. In a larger one, the look spreads out from the best points.
const SURVEYABLE: u64 = 600;
const BEAM: usize = 4;
const BEAM_STEPS: usize = 3;
/// The forecast rests on no more trials than this, as its time grows with their cube.
const MOST_OBSERVATIONS: usize = 200;
/// So far from the leader, in logarithms, a trial is just bad, and how bad would only distort the forecast.
const COST_RANGE: f64 = 0.7;
const EXCESS_RANGE: f64 = 1.6;

/// An untried point for each of `aims`, as far as there are any. An aim is the excess within which to lower the cost.
pub fn propose(space: &Space, trials: &[(&Point, &Trial)], aims: &[f64]) -> Vec<Point> {
    let seen = observations(trials);
    let forecaster = Forecaster::new(space, &seen);
    let mut known: BTreeSet<Point> = trials.iter().map(|(point, _)| (*point).clone()).collect();
    let mut prospects = Vec::new();
    if space.size() <= SURVEYABLE {
        prospects.extend(space.points().filter(|point| !known.contains(point)).map(|it| forecaster.prospect(it)));
    }
    let mut distinct = aims.to_vec();
    distinct.dedup();
    for &aim in distinct.iter().filter(|_| space.size() > SURVEYABLE) {
        let starts = leaders(&seen, aim).take(BEAM).map(|it| it.point.clone()).chain([space.start()]);
        prospects.extend(survey(space, &forecaster, starts.collect(), goal(&seen, aim), &mut known));
    }
    let mut chosen = Vec::new();
    for &aim in aims {
        let Some(&best) = by_promise(&prospects, &forecaster, goal(&seen, aim)).first() else { break };
        let best = prospects.remove(best);
        prospects.iter_mut().for_each(|prospect| prospect.learn_from(&best, space));
        chosen.push(best.point);
    }
    chosen
}

fn observations<'a>(trials: &[(&'a Point, &Trial)]) -> Vec<Observation<'a>> {
    let cost = |trial: &Trial| libm::log(trial.merit());
    let leader = trials.iter().map(|(_, it)| (it.excess.max(1.0), cost(it))).reduce(|a, b| if b < a { b } else { a });
    let (least_excess, usual_cost) = leader.map_or((0.0, 0.0), |(excess, cost)| (libm::log(excess), cost));
    let mut seen = Vec::from_iter(trials.iter().map(|&(point, trial)| {
        let (excess, worst) = (libm::log(trial.excess), least_excess + EXCESS_RANGE);
        // What is far beyond the limits is cheap for doing less, which says nothing of its neighbours.
        let least_cost = if excess > worst { usual_cost } else { usual_cost - COST_RANGE };
        let cost = cost(trial).clamp(least_cost, usual_cost + COST_RANGE);
        Observation { point, cost, excess: excess.clamp(-EXCESS_RANGE, worst) }
    }));
    seen.sort_by(|a, b| (a.cost + a.excess.max(0.0) / 10.0).total_cmp(&(b.cost + b.excess.max(0.0) / 10.0)));
    seen.truncate(MOST_OBSERVATIONS);
    seen
}

/// The cheapest within the aim first, and then the nearest to it.
fn leaders<'s, 'a>(seen: &'s [Observation<'a>], aim: f64) -> impl Iterator<Item = &'s Observation<'a>> {
    let beyond = |it: &Observation| it.excess.max(libm::log(aim));
    let mut ranked = Vec::from_iter(seen);
    ranked.sort_by(|a, b| beyond(a).total_cmp(&beyond(b)).then(a.cost.total_cmp(&b.cost)));
    ranked.into_iter()
}

fn goal(seen: &[Observation], aim: f64) -> Goal {
    let excess = libm::log(aim);
    match leaders(seen, aim).next() {
        Some(leader) if leader.excess > excess => Goal::Nearer { than: leader.excess },
        leader => Goal::Cheaper { than: leader.map_or(0.0, |leader| leader.cost), excess },
    }
}

/// The neighbours of `beam`, then those of the most promising of them, and so on.
fn survey(
    space: &Space,
    forecaster: &Forecaster,
    mut beam: Vec<Point>,
    goal: Goal,
    known: &mut BTreeSet<Point>,
) -> Vec<Prospect> {
    let mut all = Vec::new();
    for _ in 0..BEAM_STEPS {
        let around = beam.iter().flat_map(|point| space.neighbours(point));
        let found = Vec::from_iter(around.filter(|it| known.insert(it.clone())).map(|it| forecaster.prospect(it)));
        beam = by_promise(&found, forecaster, goal).iter().take(BEAM).map(|&at| found[at].point.clone()).collect();
        all.extend(found);
    }
    all
}

/// Indexes, the most promising first.
fn by_promise(prospects: &[Prospect], forecaster: &Forecaster, goal: Goal) -> Vec<usize> {
    let mut ranked = Vec::from_iter(prospects.iter().map(|it| forecaster.promise(it, goal)).enumerate());
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().map(|(index, _)| index).collect()
}
