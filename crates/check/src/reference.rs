//! The page that documents every rule.

use std::fmt::Write;

use crate::rules;

/// The Markdown of docs/rules.md.
pub fn reference() -> String {
    let mut page = "\
# Rules

<!-- Made from crates/check/src/rules by scripts/rules-page. -->

What [`plimsoll check`](check.md) reports. AWS refuses an error, and accepts what a warning or a note is about.
`plimsoll check --explain RULE` prints a rule's section.

| Rule | Severity | Finds |
| --- | --- | --- |
"
    .to_owned();
    let rules = rules::by_severity();
    for rule in &rules {
        let _ = writeln!(page, "| [`{0}`](#{0}) | {1} | {2} |", rule.name, rule.severity.as_str(), rule.summary);
    }
    for rule in &rules {
        let _ = write!(page, "\n## {}\n\n{}\n\n{}\n", rule.name, rule.summary, rule.documentation);
    }
    page
}
