//! One rule a file.

// Size and cost.
mod spot_settings_unused;

// How resources are tied together.

use crate::{Context, Finding, Severity};

pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// One sentence, for lists of rules.
    pub summary: &'static str,
    /// Markdown without headings, in lines of at most 100 columns: what happens, what to change, and a source.
    pub documentation: &'static str,
    /// `None` for what AWS refuses, which is found by deploying the stack as `simulate` does.
    pub(crate) find: Option<fn(&Context) -> Vec<Finding>>,
}

pub const ALL: &[&Rule] = &[
    // What AWS refuses.
    //
    // Size and cost.
    &spot_settings_unused::RULE,
    // How resources are tied together.
];

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}
