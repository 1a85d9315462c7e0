//! SARIF 2.1.0, which code scanning services take.

use std::path::Path;

use plimsoll_check::{Finding, Outcome, Rule, rules};
use plimsoll_model::{Diagnostic, Position};
use serde_json::{Value, json};

use super::{in_full, portable};

pub fn sarif(outcome: &Outcome) -> Value {
    let errors = outcome.unusable.iter().map(|error| notification("error", error));
    let notifications = errors.chain(outcome.unchecked.iter().map(|note| notification("note", note)));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "plimsoll",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules::by_severity().into_iter().map(descriptor)),
            }},
            "invocations": [{
                "executionSuccessful": outcome.unusable.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(notifications),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(outcome.findings.iter().map(result)),
        }],
    })
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.documentation, "markdown": rule.documentation},
        "defaultConfiguration": {"level": rule.severity},
    })
}

fn result(finding: &Finding) -> Value {
    let mut result = json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&in_full(finding)),
        "locations": locations(finding.position.as_ref()),
    });
    if let Some(cost) = finding.monthly_cost {
        result["properties"] = json!({"monthlyCostUsd": cost.dollars()});
    }
    result
}

fn notification(level: &str, note: &Diagnostic) -> Value {
    json!({"level": level, "message": message(&note.message), "locations": locations(note.position.as_ref())})
}

/// Square brackets would make a link of a user's text.
fn message(text: &str) -> Value {
    json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
}

fn locations(position: Option<&Position>) -> Value {
    let location = |Position { file, line, column }: &Position| {
        json!({"physicalLocation": {
            "artifactLocation": {"uri": uri(file)},
            "region": {"startLine": line, "startColumn": column},
        }})
    };
    position.into_iter().map(location).collect()
}

fn uri(file: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let path: String = portable(file).bytes().map(encode).collect();
    if Path::new(file).is_absolute() { format!("file:///{}", path.trim_start_matches('/')) } else { path }
}
