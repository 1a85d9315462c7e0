use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "mixed-provider-kinds",
    severity: Severity::Error,
    summary: "One strategy has providers of different kinds.",
    documentation: "\
A cluster may have Fargate, Auto Scaling group and Managed Instances providers side by side, but a
strategy takes only one of the three kinds.

Keep the strategy to one kind. To use two, run two services.

Source: the Amazon ECS Developer Guide.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, violation| {
        let key = spelling::key(origin, violation.path.split('.').next()?);
        Some(format!("keep `{key}` to one kind of provider, and run a second service for the other"))
    })
}
