//! The workflow commands with which GitHub Actions annotates a pull request.

use plimsoll_check::{Outcome, Severity};
use plimsoll_model::Position;

use super::{in_full, portable};
use crate::text::printable;

pub fn github(outcome: &Outcome) -> String {
    let unusable =
        outcome.unusable.iter().map(|error| command("error", "plimsoll", error.position.as_ref(), &error.message));
    let findings = outcome.findings.iter().map(|finding| {
        let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.as_str() };
        command(level, finding.rule, finding.position.as_ref(), &in_full(finding))
    });
    unusable.chain(findings).collect()
}

fn command(level: &str, title: &str, position: Option<&Position>, message: &str) -> String {
    let place = position.map(|Position { file, line, column }| {
        let file = escaped(&portable(file)).replace(':', "%3A").replace(',', "%2C");
        format!("file={file},line={line},col={column},")
    });
    format!("::{level} {}title={title}::{}\n", place.unwrap_or_default(), escaped(message))
}

fn escaped(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}
