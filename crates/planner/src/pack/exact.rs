//! The cheapest fleet for a handful of tasks, by dynamic programming over every part of them.
//!
//! A part is a count of each kind, and is known by the number that has those counts as its digits. Taking one part
//! from another is then a subtraction.

use std::cmp::Reverse;

use plimsoll_model::Rate;

use super::Steps;
use super::problem::{Fleet, Load, Lot, Problem};

/// What it takes to weigh one split of a part, or one type for it.
const STEPS_A_TRY: u64 = 4;

/// The best fleet for a part.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Best {
    rate: Rate,
    /// At the same price, more and smaller instances are better: they empty sooner, and less is lost with one.
    instances: Reverse<u32>,
    /// The part on one of its instances.
    first: usize,
}

/// `None` if that would take more than `limit` steps.
pub fn cheapest(problem: &Problem, tasks: &[Lot], limit: u64, steps: &mut Steps) -> Option<Fleet> {
    let effort = effort(problem, tasks).filter(|&effort| effort <= limit)?;
    steps.spend(effort as usize);
    let mut places = vec![1];
    tasks.iter().for_each(|lot| places.push(places[places.len() - 1] * (lot.count as usize + 1)));
    let lots = |part: usize| -> Vec<Lot> {
        let digits = tasks.iter().zip(places.windows(2));
        let lots = digits.map(|(lot, place)| Lot { count: (part % place[1] / place[0]) as u32, ..*lot });
        lots.filter(|lot| lot.count > 0).collect()
    };
    let whole = places[tasks.len()] - 1;
    let holders: Vec<Option<usize>> = (0..=whole).map(|part| problem.cheapest_for(&lots(part))).collect();
    let rates: Vec<Option<Rate>> = holders.iter().map(|&holder| Some(problem.types[holder?].rate)).collect();

    let mut best = vec![Best::default()];
    let mut pieces = Vec::new();
    for part in 1..=whole {
        list_pieces(part, &places, &rates, &mut pieces);
        let fleets = pieces.iter().filter_map(|&first| {
            let rest = best[part - first];
            Some(Best { rate: rates[first]? + rest.rate, instances: Reverse(rest.instances.0 + 1), first })
        });
        best.push(fleets.min()?);
    }

    let (mut fleet, mut left) = (Fleet::default(), whole);
    while left > 0 {
        let first = best[left].first;
        fleet.add(problem, Load { of_type: holders[first]?, lots: lots(first) }, 1);
        left -= first;
    }
    Some(fleet)
}

fn effort(problem: &Problem, tasks: &[Lot]) -> Option<u64> {
    let mut digits = tasks.iter().map(|lot| u64::from(lot.count) + 1);
    let parts = digits.clone().try_fold(1, u64::checked_mul)?;
    let splits = digits.try_fold(1_u64, |product, base| product.checked_mul(base.checked_mul(base + 1)? / 2))?;
    let holders = parts.checked_mul((problem.types.len() + 16 * tasks.len()) as u64)?;
    splits.checked_add(holders)?.checked_mul(STEPS_A_TRY)
}

/// The pieces of `part` that one instance can hold and that have its first task, which has to go somewhere.
fn list_pieces(part: usize, places: &[usize], rates: &[Option<Rate>], pieces: &mut Vec<usize>) {
    pieces.clear();
    for place in places.windows(2) {
        let mut digit = part % place[1] / place[0];
        if pieces.is_empty() && digit > 0 {
            pieces.push(place[0]);
            digit -= 1;
        }
        for index in 0..if digit > 0 { pieces.len() } else { 0 } {
            let piece = pieces[index];
            pieces.extend((1..=digit).map(|count| piece + count * place[0]).take_while(|&more| rates[more].is_some()));
        }
    }
}
