use super::refused;
use crate::{Context, Finding, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "warm-pool-with-spot",
    severity: Severity::Error,
    summary: "A group with Spot Instances or instance weights has a warm pool.",
    documentation: "\
A warm pool holds only unweighted On-Demand Instances.

Remove the pool, or keep it on a second group that is all On-Demand.

Source: the Amazon EC2 Auto Scaling User Guide.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |_, _| None)
}
