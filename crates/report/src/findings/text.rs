//! For a terminal.

use std::collections::BTreeSet;

use anstyle::Style;
use plimsoll_check::{Outcome, Rule, Severity, rules};
use plimsoll_model::{Diagnostic, Level};

use super::statement;
use crate::diagnostics;
use crate::text::{counted, list, wrap};

const BOLD: Style = Style::new().bold();
/// Of the things that were not checked, unless all are asked for.
const SHOWN: usize = 4;

/// Each finding with its line, and then the totals. `read` gives the text of a file.
pub fn text(outcome: &Outcome, read: impl FnMut(&str) -> Option<String>) -> String {
    let findings = outcome.findings.iter().map(|finding| Diagnostic {
        level: match finding.severity {
            Severity::Error => Level::Refused,
            Severity::Warning => Level::Warning,
            Severity::Note => Level::Note,
        },
        rule: Some(finding.rule),
        message: statement(finding),
        help: Some(finding.help.clone()).filter(|help| !help.is_empty()),
        position: finding.position.clone(),
    });
    let totals = format!("{BOLD}{}{BOLD:#}", totals(outcome));
    let Some(first) = outcome.findings.first() else { return totals };
    let findings = diagnostics::render(&findings.collect::<Vec<_>>(), read);
    format!("{findings}\n{totals}\nFor more on a rule: plimsoll check --explain {}", first.rule)
}

pub(crate) fn totals(outcome: &Outcome) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note].map(|kind| (outcome.count(kind) as u64, kind));
    let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, kind)| counted(*n, kind.as_str())).collect();
    let regions: BTreeSet<_> = outcome.regions.iter().map(ToString::to_string).collect();
    let mut totals = match (counts.is_empty(), regions.is_empty()) {
        (true, true) => return "Nothing to check: no file declares ECS or Auto Scaling resources.".to_owned(),
        (true, false) => "No findings".to_owned(),
        (false, _) => list(&counts),
    };
    if !regions.is_empty() {
        let stacks = counted(outcome.regions.len() as u64, "stack");
        totals += &format!(" in {stacks}, with the types and prices of {}", list(&Vec::from_iter(regions)));
    }
    if outcome.ignored > 0 {
        totals += &format!("; {} ignored", outcome.ignored);
    }
    totals + "."
}

/// What rules may have passed over, in a few lines that do not crowd out the findings.
pub fn unchecked(outcome: &Outcome) -> String {
    let notes = &outcome.unchecked;
    if notes.is_empty() {
        return String::new();
    }
    let mut text = format!("{BOLD}Not checked, wherever it depends on these:{BOLD:#}\n");
    for note in notes.iter().take(SHOWN) {
        text += &format!("  - {}\n", wrap(&note.to_string(), 4).join("\n    "));
    }
    text + &match notes.len().saturating_sub(SHOWN) {
        0 => "  `--verbose` says what to do about them.\n\n".to_owned(),
        more => format!("  `--verbose` shows {more} more, and what to do about them.\n\n"),
    }
}

pub fn explanation(rule: &Rule) -> String {
    format!("{BOLD}{}{BOLD:#} ({})\n\n{}\n\n{}", rule.name, rule.severity.as_str(), rule.summary, rule.documentation)
}

pub fn rule_list() -> String {
    let width = rules::ALL.iter().map(|rule| rule.name.len()).max().unwrap_or_default();
    let indent = width + "  warning  ".len();
    let line = |rule: &Rule| {
        let summary = wrap(rule.summary, indent).join(&format!("\n{:indent$}", ""));
        format!("{BOLD}{:width$}{BOLD:#}  {:7}  {summary}\n", rule.name, rule.severity.as_str())
    };
    rules::by_severity().into_iter().map(line).collect()
}
