//! Runs on one time axis, and what had to be summarised to show them.

use plimsoll_model::{Seconds, Usd};
use plimsoll_sim::Run;
use serde::Serialize;

use super::charts::{self, Chart};
use super::data::Data;
use super::document::Section;
use super::element::Element;
use super::record::{Journal, MOST_METRICS, Recorder, Recording};
use crate::terminal::excerpts;
use crate::text::{counted, number, percent};

const EXACT: Seconds = Seconds(1);
const ALWAYS: &str = "The figures and tables count everything. The lists of decisions leave out tasks that finish \
                      their work, and steps that only carry out a listed decision; `plimsoll simulate --events` writes \
                      every event.";

#[derive(Serialize)]
pub(super) struct Timeline {
    /// What the tabs' names are values of.
    subject: Option<String>,
    runs: Vec<Tab>,
    has_gpus: bool,
}

#[derive(Serialize)]
struct Tab {
    name: String,
    label: String,
    figures: Vec<Element>,
    what_mattered: Vec<Element>,
}

pub(super) struct History {
    pub timeline: Section,
    pub summarised: Section,
    pub data: Data,
}

impl History {
    pub fn of(runs: &[Run], recorder: &Recorder) -> Self {
        let (mut tabs, mut data, mut cuts) = (Vec::new(), Data::default(), Vec::new());
        for (run, recording) in runs.iter().filter_map(|run| Some((run, recorder.recording(run)?))) {
            let charts = charts::all(run, recording);
            cuts.push((run, cuts_in(run, recording, &charts)));
            data.add(run, recording, charts);
            let [figures, what_mattered] = [excerpts::figures(run), excerpts::what_mattered(run)].map(Element::all_of);
            tabs.push(Tab { name: run.short_label(), label: run.label(), figures, what_mattered });
        }
        let has_gpus = runs.iter().flat_map(|run| &run.series).any(|it| it.demand.gpu + it.capacity.gpu > 0)
            || runs.iter().any(|run| run.usage.paid.gpu > 0);
        let is_varied = runs.iter().any(|run| !run.variant.settings.is_empty());
        let timeline = Timeline { subject: excerpts::subject(runs).filter(|_| is_varied), runs: tabs, has_gpus };
        Self {
            timeline: Section::new("What happened", vec![Element::Timeline(timeline)]),
            summarised: summarised(&cuts),
            data,
        }
    }
}

fn summarised(cuts: &[(&Run, Vec<String>)]) -> Section {
    let cut = Vec::from_iter(cuts.iter().filter(|(_, cuts)| !cuts.is_empty()));
    let mut elements = vec![Element::paragraph(ALWAYS)];
    elements.extend(Element::bullets(cut.iter().map(|(run, cuts)| format!("{}: {}.", run.label(), cuts.join("; ")))));
    elements.push(Element::paragraph("Nothing else is summarised: the rest is exact to the second."));
    let settle = cuts.iter().map(|(run, _)| run.settle).max().filter(|settle| *settle > Seconds::ZERO);
    elements.extend(settle.map(|settle| {
        Element::paragraph(format!(
            "The fleet settled for {settle} before the start. Decisions of that time have negative times, and a time \
             within a reason counts from the beginning of it."
        ))
    }));
    Section::new("What this page summarises", elements)
}

/// Each way in which the page has less than the run, as a clause.
fn cuts_in(run: &Run, recording: &Recording, charts: &[Chart]) -> Vec<String> {
    let Recording { lanes, scaling, tasks, metrics, .. } = recording;
    let chart_grain = charts.iter().map(|chart| chart.grain).max().unwrap_or(EXACT);
    let shown = Vec::from_iter(run.instances.iter().filter_map(|it| Some((it, recording.lane(it)?))));
    let shown_cost: Usd = shown.iter().map(|(instance, _)| instance.cost).sum();
    let whole_cost: Usd = run.instances.iter().map(|instance| instance.cost).sum();
    let shortened = shown.iter().filter(|(_, lane)| lane.skipped > 0).count() as u64;
    let with_metric = run.providers.iter().filter(|it| it.timeline.iter().any(|row| row.reservation.is_some())).count();
    let clauses = [
        (chart_grain > EXACT).then(|| format!("the charts show means over up to {chart_grain}")),
        (lanes.grain > EXACT).then(|| format!("the lanes show means over {}", lanes.grain)),
        (shown.len() < run.instances.len()).then(|| {
            format!(
                "of {} only the {} that lived longest have lanes, and they make {} of the instances' cost",
                counted(run.instances.len() as u64, "instance"),
                number(shown.len() as u64),
                percent(shown_cost.dollars() / whole_cost.dollars().max(f64::MIN_POSITIVE))
            )
        }),
        (shortened > 0).then(|| {
            let (instances, half) = (counted(shortened, "instance"), lanes.most_notes_each / 2);
            format!("for {instances} only the first {half} and the last {half} decisions are listed")
        }),
        thinned(scaling, "scaling decision"),
        thinned(tasks, "task event"),
        (metrics.len() == MOST_METRICS && with_metric > MOST_METRICS)
            .then(|| format!("the metric is drawn for {MOST_METRICS} of {with_metric} providers")),
    ];
    clauses.into_iter().flatten().collect()
}

fn thinned(Journal { notes, seen, grain, .. }: &Journal, noun: &str) -> Option<String> {
    let (kept, all) = (number(notes.len() as u64), counted(*seen, noun));
    grain.map(|grain| format!("{kept} of {all} are listed, the first of each kind in every {grain}"))
}
