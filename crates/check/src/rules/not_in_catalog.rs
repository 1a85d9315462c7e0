use super::refused;
use crate::{Context, Finding, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "not-in-catalog",
    severity: Severity::Note,
    summary: "plimsoll's catalog lacks the figures for an instance type.",
    documentation: "\
AWS may well accept the stack. The type is newer than the catalog, or has no known price in the
region, so the rules about size and cost pass over its group.

`plimsoll instances` lists the types that are known. A scenario can supply a price.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |_, _| None)
}
