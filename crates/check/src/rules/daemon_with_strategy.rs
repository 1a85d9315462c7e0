use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "daemon-with-strategy",
    severity: Severity::Error,
    summary: "A daemon service has a capacity provider strategy, or inherits one.",
    documentation: "\
A daemon runs on every instance, so it cannot be split between providers. One that names no launch
type inherits its cluster's default strategy, and is refused just the same.

Give the service the launch type `EC2` and no strategy.

Source: [containers-roadmap 692](https://github.com/aws/containers-roadmap/issues/692).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, _| {
        let (strategy, setting) = ("capacity_provider_strategy", spelling::text_setting(origin, "launch_type", "EC2"));
        Some(if origin.fields.contains_key(strategy) {
            format!("replace `{}` with {setting}", spelling::key(origin, strategy))
        } else {
            format!("add {setting}")
        })
    })
}
