use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "spot-pools-need-lowest-price",
    severity: Severity::Error,
    summary: "A group sets a number of Spot pools, with a strategy other than `lowest-price`.",
    documentation: "\
`SpotInstancePools` tells the `lowest-price` strategy how many of the cheapest pools to use. The
other strategies choose pools themselves, and Auto Scaling refuses the number with them.

Remove the number of pools.

Source: the Amazon EC2 Auto Scaling API Reference.",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, violation| Some(format!("remove `{}`", spelling::key(origin, &violation.path))))
}
