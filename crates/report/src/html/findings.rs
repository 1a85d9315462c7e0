//! What `check` finds, and what a result takes for granted.

use plimsoll_check::{Finding, Outcome, Severity};
use plimsoll_model::{Diagnostic, Level};
use serde::Serialize;

use super::document::Section;
use super::element::Element;
use crate::findings::{statement, totals};

pub(super) const TITLE: &str = "What check finds";

#[derive(Serialize)]
pub(super) struct Entry {
    severity: Severity,
    rule: &'static str,
    position: String,
    statement: String,
    help: String,
}

pub(super) fn section(title: &str, checked: &Outcome) -> Section {
    let mut elements = vec![Element::paragraph(totals(checked))];
    elements.extend((!checked.findings.is_empty()).then(|| entries(&checked.findings)));
    if let Some(unchecked) = Element::bullets(checked.unchecked.iter().map(in_full)) {
        elements.extend([Element::Heading("Not checked, wherever it depends on these".to_owned()), unchecked]);
    }
    Section::new(title, elements)
}

fn entries(findings: &[Finding]) -> Element {
    let entry = |finding: &Finding| Entry {
        severity: finding.severity,
        rule: finding.rule,
        position: finding.position.as_ref().map(ToString::to_string).unwrap_or_default(),
        statement: statement(finding),
        help: finding.help.clone(),
    };
    Element::Findings(findings.iter().map(entry).collect())
}

/// `always` are assumptions that no note states.
pub(super) fn assumptions<'a>(notes: impl IntoIterator<Item = &'a Diagnostic>, always: &[String]) -> Section {
    let mut lists = [("Warnings", Vec::new()), ("Notes", Vec::new()), ("Assumed", Vec::new())];
    for note in notes {
        let (_, list) = match note.level {
            Level::Assumption => &mut lists[2],
            Level::Note => &mut lists[1],
            _ => &mut lists[0],
        };
        let text = in_full(note);
        if !list.contains(&text) {
            list.push(text);
        }
    }
    lists[2].1.extend_from_slice(always);
    let has_several = lists.iter().filter(|(_, list)| !list.is_empty()).count() > 1;
    let elements = lists.into_iter().filter_map(|(heading, list)| {
        let bullets = Element::bullets(list)?;
        Some(has_several.then(|| Element::Heading(heading.to_owned())).into_iter().chain([bullets]))
    });
    Section::new("Assumptions", elements.flatten().collect())
}

fn in_full(note: &Diagnostic) -> String {
    let place = note.position.as_ref().map(|position| format!(" ({position})")).unwrap_or_default();
    crate::terminal::with_help(note) + &place
}
