use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "launch-type-with-strategy",
    severity: Severity::Error,
    summary: "A service has both a launch type and a capacity provider strategy.",
    documentation: "\
The two are rival ways to say where tasks run, and ECS takes only one.

Remove the launch type: managed scaling sees only the tasks that a strategy places.

Source: the Amazon ECS Developer Guide.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, _| Some(format!("remove `{}`", spelling::key(origin, "launch_type"))))
}
