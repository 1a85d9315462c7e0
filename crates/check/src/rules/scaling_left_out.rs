use crate::{Rule, Severity};

pub const RULE: Rule = Rule {
    name: "scaling-left-out",
    severity: Severity::Warning,
    summary: "A simulation could not follow a scaling policy. Only `simulate` reports this.",
    documentation: "\
A policy scales on a metric, such as CPU use or the length of a queue, for which the scenario gives
no load. The policy then does nothing in the run, and the cost leaves its scaling out.

Give the load in the scenario, or read the result as that of the stack without the policy.",
    find: None,
};
