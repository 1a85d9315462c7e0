//! The page of `tune`.

use std::iter::once;

use plimsoll_check::Outcome;
use plimsoll_sim::Run;
use plimsoll_tune::{Candidate, Figures, Tuning};
use serde::Serialize;

use super::document::{Document, Section};
use super::element::{Element, Table};
use super::frontier::{Frontier, Shape, Spot};
use super::record::Recorder;
use super::simulation::about;
use super::timeline::History;
use super::{findings, money};
use crate::change::Change;
use crate::terminal::excerpts::{self, page};
use crate::terminal::precisely;
use crate::text::{counted, roughly};
use crate::tuning::{View, answer, evidence, words};

#[derive(Serialize)]
pub(super) struct Edit {
    place: String,
    instruction: String,
    old: String,
    new: String,
}

/// `runs` are of the current settings and of the best, as `recorder` saw them. There may be none.
pub fn tuning(view: &View, runs: &[Run], recorder: &Recorder, checked: &Outcome) -> Document {
    let (tuning, (subject, facts)) = (view.tuning, about(view.scenario));
    let mut answer = Vec::from_iter(settings(view));
    answer.extend(Element::all_of(page(|page| answer::figures(page, tuning))));
    let mut sections = vec![
        frontier(tuning),
        Section::new("The change", change(view.change)),
        Section::of(page(|page| answer::caveats(page, tuning))),
        Section::of(page(|page| evidence::policies(page, tuning))),
    ];
    let (mut summarised, mut data) = (None, None);
    if !runs.is_empty() {
        let history = History::of(runs, recorder);
        sections.extend([history.timeline, money::parts(runs), money::mix_of_runs(runs)]);
        (summarised, data) = (Some(history.summarised), Some(history.data));
    }
    sections.push(Section::of(page(|page| evidence::searched(page, tuning))));
    sections.push(findings::section("What check finds in the stack as it is", checked));
    sections.push(findings::assumptions(&tuning.notes, &excerpts::always_assumed()));
    sections.extend(summarised);
    let (headline, lead) = (answer::headline(tuning), "All figures are simulated.".to_owned());
    Document { command: "tune", subject, facts, headline, lead, answer, sections, data }
}

fn settings(view: &View) -> Option<Element> {
    let rows = view.changed().into_iter().map(|(name, now, new)| vec![name, now.unwrap_or("various".to_owned()), new]);
    let table = Table::new(once(["", "now", "change to"].map(str::to_owned).into()).chain(rows));
    (!table.rows.is_empty()).then(|| Element::Table(Table { text_columns: vec![1, 2], ..table }))
}

fn change(Change { edits, fragments, notes, .. }: &Change) -> Vec<Element> {
    let edits = edits.iter().map(|it| Edit {
        place: it.heading(),
        instruction: it.instruction(),
        old: it.old.clone(),
        new: it.new.clone(),
    });
    let fragments = fragments.iter().map(|it| Edit {
        place: it.heading(),
        instruction: it.why.clone(),
        old: String::new(),
        new: it.text.clone(),
    });
    let all = Vec::from_iter(edits.chain(fragments));
    (!all.is_empty())
        .then_some(Element::Edits(all))
        .into_iter()
        .chain(Element::bullets(notes.iter().cloned()))
        .collect()
}

fn frontier(tuning: &Tuning) -> Section {
    let Tuning { current, best, frontier, .. } = tuning;
    let mut elements = Vec::new();
    if !tuning.searched.is_empty() && !frontier.is_empty() {
        let row = |(Candidate { settings, figures, .. }, rank): (&Candidate, u32)| {
            let changes = if settings.is_empty() { "no change".to_owned() } else { words::settings(settings) };
            let against = words::against(figures.billed, current.figures.billed);
            vec![
                format!("{rank}. {changes}"),
                roughly(figures.wait.p95).to_string(),
                precisely(figures.billed),
                against,
            ]
        };
        let header = ["", "p95 wait", "billed", "against now"].map(str::to_owned).into();
        let mut table = Table::new(once(header).chain(frontier.iter().zip(1..).map(row)));
        table.rows.iter_mut().zip(frontier).for_each(|(row, it)| row.is_strong = it.settings == best.settings);
        let lead = "Each numbered point is the cheapest setting found for its wait. Lower and further left is better.";
        let dear = frontier.iter().filter(|it| !is_on_chart(&it.figures, tuning)).count() as u64;
        let dear = (dear > 0)
            .then(|| format!(" The chart leaves out {} at more than twice the bill.", counted(dear, "setting")));
        elements.extend([
            Element::paragraph(lead.to_owned() + &dear.unwrap_or_default()),
            Element::Frontier(chart(tuning)),
            Element::Table(table),
        ]);
    }
    elements.extend(Element::all_of(page(|page| evidence::passed_over(page, tuning))));
    Section::new("Cost against wait", elements)
}

/// A very dear setting would flatten the differences that matter.
fn is_on_chart(run: &Figures, Tuning { current, best, .. }: &Tuning) -> bool {
    run.billed <= current.figures.billed.max(best.figures.billed).scaled(2, 1)
}

fn chart(tuning: &Tuning) -> Frontier {
    let Tuning { current, best, frontier, policies, limits, .. } = tuning;
    // A run in which no task started has no wait to be placed by.
    let spot = |shape, name: &str, run: &Figures| {
        (run.tasks.started > 0).then(|| Spot { shape, name: name.to_owned(), wait: run.wait.p95, bill: run.billed })
    };
    let points =
        frontier.iter().zip(1..).map(|(it, rank): (_, u32)| spot(Shape::Point, &rank.to_string(), &it.figures));
    let points = points.zip(frontier).map(|(point, it)| point.filter(|_| is_on_chart(&it.figures, tuning)));
    let policies = policies.iter().map(|(policy, run)| spot(Shape::Policy, policy.name(), run));
    let best_name = if best.breach.is_some() { "nearest" } else { "best" };
    let best = spot(Shape::Best, best_name, &best.figures).filter(|_| !best.settings.is_empty());
    let spots = points.chain(policies).chain([spot(Shape::Current, "now", &current.figures), best]);
    Frontier::new(spots.flatten().collect(), limits.wait.map(|bound| bound.most))
}
