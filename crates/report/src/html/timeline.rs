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
use crate::text::{count, number, percent};

const EXACT: Seconds = Seconds(1);
const ALWAYS: &str = "The figures and tables count everything. The lists of decisions leave out tasks that finish \
                      their work, and steps that only carry out a listed decision; plimsoll simulate --events writes \
                      every event.";

/// A run, its name on the page, and the recorder that watched it.
#[derive(Clone)]
pub(super) struct Shown<'a> {
    pub label: String,
    pub run: &'a Run,
    pub recorder: &'a Recorder,
}

#[derive(Serialize)]
pub(super) struct Timeline {
    runs: Vec<Tab>,
    has_gpus: bool,
}

#[derive(Serialize)]
struct Tab {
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
    pub fn of(shown: &[Shown]) -> Self {
        let (mut runs, mut data, mut cuts) = (Vec::new(), Data::default(), Vec::new());
        for Shown { label, run, recorder } in shown {
            let Some(recording) = recorder.recording(run) else { continue };
            let charts = charts::all(run, recording);
            cuts.push((label, summarised(run, recording, &charts)));
            data.add(run, recording, charts);
            let [figures, what_mattered] = [excerpts::figures(run), excerpts::what_mattered(run)].map(Element::all_of);
            runs.push(Tab { label: label.clone(), figures, what_mattered });
        }
        let has_gpus =
            shown.iter().any(|it| it.run.series.iter().any(|slice| slice.demand.gpu > 0) || it.run.usage.paid.gpu > 0);
        let timeline = Section::new("What happened", vec![Element::Timeline(Timeline { runs, has_gpus })]);
        let mut elements = vec![Element::paragraph(ALWAYS)];
        let are_all_whole = cuts.iter().all(|(_, cuts)| cuts.is_empty());
        let lines = cuts.into_iter().filter(|_| !are_all_whole).map(|(label, cuts)| match cuts.join("; ") {
            nothing if nothing.is_empty() => format!("{label}: nothing else is summarised."),
            cuts => format!("{label}: {cuts}."),
        });
        let whole = || Element::paragraph("Nothing else is summarised: every chart and lane is exact to the second.");
        elements.push(Element::bullets(lines).unwrap_or_else(whole));
        if let Some(settle) = shown.iter().map(|it| it.run.settle).max().filter(|settle| *settle > Seconds::ZERO) {
            elements.push(Element::paragraph(format!(
                "The fleet settled for {settle} before the start. Decisions of that time have negative times, and a \
                 time within a reason counts from the beginning of it."
            )));
        }
        Self { timeline, summarised: Section::new("What this page summarises", elements), data }
    }
}

/// Each way in which the page has less than the run, as a clause.
fn summarised(run: &Run, recording: &Recording, charts: &[Chart]) -> Vec<String> {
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
                count(run.instances.len() as u64, "instance"),
                number(shown.len() as u64),
                percent(shown_cost.dollars() / whole_cost.dollars().max(f64::MIN_POSITIVE))
            )
        }),
        (shortened > 0).then(|| {
            let (instances, half) = (count(shortened, "instance"), lanes.most_notes_each / 2);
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
    let (kept, all) = (number(notes.len() as u64), count(*seen, noun));
    grain.map(|grain| format!("{kept} of {all} are listed, the first of each kind in every {grain}"))
}
