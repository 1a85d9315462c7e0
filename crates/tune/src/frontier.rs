//! The settings at which a shorter wait can only be had for more money.

use plimsoll_model::Seconds;

use crate::search::Trial;
use crate::{Figures, Limits};

const MOST_POINTS: usize = 7;
/// A longer wait has to save at least this share.
const LEAST_STEP: f64 = 0.01;
/// A higher cost has to take at least this share off the wait.
const LEAST_LEAD: f64 = 0.1;

type Entry<'a> = (&'a Trial, &'a Figures);

/// From the shortest wait to the lowest cost, through `best`. What is cheaper than `best` and within the limits is left
/// out, as it lost for good reason.
pub fn frontier(trials: &[Trial], best: &Trial, limits: &Limits) -> Vec<Trial> {
    let Some(anchor) = best.figures().map(|figures| (best, figures)) else { return Vec::new() };
    let is_sound = |(_, figures): &Entry| limits.is_only_slow(figures) && figures.impossible <= anchor.1.impossible;
    let mut entries =
        Vec::from_iter(trials.iter().filter_map(|trial| Some((trial, trial.figures()?))).filter(is_sound));
    entries.sort_by(|a, b| wait(a).cmp(&wait(b)).then(a.0.merit().total_cmp(&b.0.merit())));
    let is_worth_showing = |entry: &&Entry| {
        let is_dearer = entry.1.billed > anchor.1.billed && entry.1.cost > anchor.1.cost;
        let leads = (wait(entry).0 as f64) < wait(&anchor).0 as f64 * (1.0 - LEAST_LEAD);
        undercuts(&anchor, entry) || is_dearer && leads
    };
    let quicker = entries.iter().filter(|entry| wait(entry) < wait(&anchor)).filter(is_worth_showing);
    let slower = entries.iter().filter(|entry| wait(entry) > wait(&anchor) && entry.0.excess > 1.0);
    let mut steps: Vec<Entry> = Vec::new();
    for entry in quicker.chain([&anchor]).chain(slower) {
        if entry.0.settings == best.settings || steps.last().is_none_or(|last| undercuts(entry, last)) {
            steps.push(*entry);
        }
    }
    loop {
        let spare = (1..steps.len()).filter(|&at| steps[at].0.settings != best.settings);
        let spare = spare.filter(|&at| steps.len() > MOST_POINTS || lead(&steps, at) < LEAST_LEAD);
        let Some(dullest) = spare.min_by(|&a, &b| worth(&steps, a).total_cmp(&worth(&steps, b))) else { break };
        steps.remove(dullest);
    }
    steps.into_iter().filter(is_sound).map(|(trial, _)| trial.clone()).collect()
}

fn wait((_, figures): &Entry) -> Seconds {
    figures.wait.p95
}

fn undercuts((_, one): &Entry, (_, other): &Entry) -> bool {
    one.billed.dollars() < other.billed.dollars() * (1.0 - LEAST_STEP) && one.cost < other.cost
}

/// The share that a step saves, times its lead.
fn worth(steps: &[Entry], at: usize) -> f64 {
    (1.0 - steps[at].1.billed.dollars() / steps[at - 1].1.billed.dollars()) * lead(steps, at)
}

/// The share by which a step's wait is shorter than that of the next.
fn lead(steps: &[Entry], at: usize) -> f64 {
    steps.get(at + 1).map_or(1.0, |next| 1.0 - wait(&steps[at]).0 as f64 / wait(next).0 as f64)
}
