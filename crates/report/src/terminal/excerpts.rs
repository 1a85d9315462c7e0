//! The terminal's account of a simulation piece by piece, for the HTML report to arrange in its own way.

use plimsoll_sim::{Comparison, Run};

pub(crate) use super::comparison::subject;
pub(crate) use super::parts::{rows as floor_to_cost, visible_parts};
use super::{Page, bears_on_cost, bill, comparison, digest, real, summary};

pub(crate) fn page(draw: impl FnOnce(&mut Page)) -> Page {
    let mut page = Page::default();
    draw(&mut page);
    page
}

pub(crate) fn figures(run: &Run) -> Page {
    page(|page| {
        summary::draw(page, run, &Vec::from_iter(run.notes.iter().filter(|note| bears_on_cost(note))));
        real::draw(page, run);
    })
}

pub(crate) fn what_mattered(run: &Run) -> Page {
    page(|page| super::what_mattered(page, run))
}

pub(crate) fn side_by_side(compared: &Comparison) -> Page {
    page(|page| digest::judged(page, compared))
}

pub(crate) fn differences(runs: &[Run]) -> Page {
    page(|page| {
        comparison::differences(page, runs);
        runs.first().filter(|run| run.variant.is_plain()).inspect(|run| comparison::wider_types(page, run));
        comparison::blockers(page, runs);
    })
}

pub(crate) fn always_assumed() -> [String; 2] {
    [super::UNPUBLISHED.to_owned(), bill::left_out()]
}
