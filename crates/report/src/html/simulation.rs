//! The page of `simulate`.

use plimsoll_check::Outcome;
use plimsoll_model::scenario::Scenario;
use plimsoll_sim::Comparison;

use super::answer::Answer;
use super::document::Document;
use super::record::Recorder;
use super::timeline::History;
use super::{findings, money};
use crate::terminal::excerpts;
use crate::text::{counted, list};

const MOST_FILES: usize = 3;

pub fn simulation(scenario: &Scenario, comparison: &Comparison, recorder: &Recorder, checked: &Outcome) -> Document {
    let runs = &comparison.runs;
    let Answer { headline, lead, elements: answer } = Answer::of(comparison).unwrap_or_default();
    let History { timeline, summarised, data } = History::of(runs, recorder);
    let (subject, facts) = about(scenario);
    Document {
        command: "simulate",
        subject,
        facts,
        headline,
        lead,
        answer,
        sections: vec![
            timeline,
            money::parts(runs),
            money::mix_of_runs(runs),
            findings::section(findings::TITLE, checked),
            findings::assumptions(runs.iter().flat_map(|run| &run.notes), &excerpts::always_assumed()),
            summarised,
        ],
        data: Some(data),
    }
}

/// The files that a page is about, and what else it takes to make it again.
pub(super) fn about(scenario: &Scenario) -> (String, Vec<String>) {
    // Without their folders, which say nothing to a reader and would make the page depend on where it was made.
    let names = scenario.files.iter().filter_map(|file| Some(file.file_name()?.to_string_lossy().into_owned()));
    let mut names = Vec::from_iter(names);
    let others = names.split_off(names.len().min(MOST_FILES)).len() as u64;
    names.extend((others > 0).then(|| counted(others, "other file")));
    (list(&names), vec![scenario.stack.region.to_string(), format!("seed {}", scenario.seed)])
}
