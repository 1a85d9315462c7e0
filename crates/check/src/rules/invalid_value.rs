use super::refused;
use crate::{Context, Finding, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "invalid-value",
    severity: Severity::Error,
    summary: "AWS refuses a value, or a combination of values.",
    documentation: "\
This covers every constraint that has no rule of its own: a number out of bounds, a misspelt
property or instance type, a required field that is missing, a reference to nothing. Where AWS's own
message is known, the finding uses it.

Make the change that the finding gives.

Source: AWS's API references for ECS, EC2 and Auto Scaling.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |_, _| None)
}
