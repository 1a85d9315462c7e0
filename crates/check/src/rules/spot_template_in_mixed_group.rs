use super::refused;
use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "spot-template-in-mixed-group",
    severity: Severity::Error,
    summary: "A group with a mixed instances policy has a launch template that asks for Spot.",
    documentation: "\
In such a group the instances distribution decides what is Spot, and Auto Scaling refuses a
template that has its own say.

Remove the template's market options, and set the group's On-Demand percentage to 0.

Source: [kops 7066](https://github.com/kubernetes/kops/issues/7066).",
    find: Some(find),
};

fn find(context: &Context) -> Vec<Finding> {
    refused(context, &RULE, |origin, _| {
        let options = spelling::key(origin, "instance_market_options");
        let share = spelling::setting(origin, "on_demand_percentage_above_base_capacity", 0);
        Some(format!("remove `{options}` from the launch template, and ask for Spot in the group with {share}"))
    })
}
