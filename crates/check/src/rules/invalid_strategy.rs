use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "invalid-strategy",
    severity: Severity::Error,
    summary: "A strategy has no weight, two bases, or a provider that its cluster lacks.",
    documentation: "\
A weight is 0 unless it is given, and ECS refuses a service whose strategy has no other. Only one
provider may have a base. Each must be attached to the cluster, `FARGATE` and `FARGATE_SPOT` too,
and there may be 20 at most.

Give a provider a weight, keep one base, or add the provider to the cluster's.

Source: the Amazon ECS Developer Guide.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, violation| {
        let is_weightless = violation.message.contains("weight 0");
        is_weightless.then(|| format!("give at least one provider {}", spelling::setting(origin, "weight", 1)))
    })
}
