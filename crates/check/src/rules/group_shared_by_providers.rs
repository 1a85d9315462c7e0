use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "group-shared-by-providers",
    severity: Severity::Error,
    summary: "Two capacity providers have the same Auto Scaling group.",
    documentation: "\
A group belongs to one provider, whose managed scaling sets its size.

Give each provider a group of its own. The groups may share a launch template.

Source: [containers-roadmap 632](https://github.com/aws/containers-roadmap/issues/632).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, violation| {
        Some(format!("point `{}` at a group of its own", spelling::key(origin, &violation.path)))
    })
}
