//! Scripts depend on these names: add to them, and rename none.

use plimsoll_check::{Finding, Outcome};
use plimsoll_model::{Diagnostic, Position};
use serde_json::{Value, json};

const FORMAT_VERSION: u32 = 1;

pub fn json(outcome: &Outcome) -> Value {
    json!({
        "format_version": FORMAT_VERSION,
        "findings": Vec::from_iter(outcome.findings.iter().map(finding)),
        "stacks": outcome.regions.len(),
        "ignored": outcome.ignored,
        "not_checked": Vec::from_iter(outcome.unchecked.iter().map(note)),
        "unreadable": Vec::from_iter(outcome.unusable.iter().map(note)),
    })
}

fn finding(finding: &Finding) -> Value {
    let fields = json!({
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        "monthly_cost_usd": finding.monthly_cost.map(|cost| cost.dollars()),
    });
    located(fields, finding.position.as_ref())
}

fn note(note: &Diagnostic) -> Value {
    located(json!({"message": note.message, "help": note.help}), note.position.as_ref())
}

fn located(mut fields: Value, position: Option<&Position>) -> Value {
    fields["file"] = json!(position.map(|position| &position.file));
    fields["line"] = json!(position.map(|position| position.line));
    fields["column"] = json!(position.map(|position| position.column));
    fields
}
