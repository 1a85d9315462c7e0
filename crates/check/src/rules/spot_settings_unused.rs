use plimsoll_model::Declared;
use plimsoll_model::group::Group;
use plimsoll_model::group::SpotStrategy::LowestPrice;

use crate::{Context, Finding, Rule, Severity, spelling};

pub const RULE: Rule = Rule {
    name: "spot-settings-unused",
    severity: Severity::Warning,
    summary: "A group has Spot settings, and launches only On-Demand Instances.",
    documentation: "\
`OnDemandPercentageAboveBaseCapacity` decides how much of a group is Spot, and its default is 100.
A Spot allocation strategy, a number of pools or a maximum price does nothing until it is lower.
Where the stack itself says 100, Spot may be switched off on purpose, and the finding is a note.
Terraform differs: it sends 0 where an `instances_distribution` block leaves the percentage out.

Set the percentage to 0 for a group that is all Spot above its base, or remove the Spot settings.

Source: [terraform-provider-aws 19685](https://github.com/hashicorp/terraform-provider-aws/issues/19685).",
    find: Some(find),
};

const DISTRIBUTION: &str = "mixed_instances_policy.instances_distribution";

fn find(context: &Context) -> Vec<Finding> {
    context.stack.groups.iter().filter_map(inspect).collect()
}

fn inspect(group: &Declared<Group>) -> Option<Finding> {
    let (mix, origin) = (group.distribution()?, &group.origin);
    let percentage = format!("{DISTRIBUTION}.on_demand_percentage_above_base_capacity");
    if mix.uses_spot() || !origin.is_certain(&percentage) {
        return None;
    }
    // AWS fills in `lowest-price` and 2 pools, so a state or a description has them unasked.
    let is_chosen = mix.on_demand_percentage_above_base_capacity.is_some();
    let settings = [
        ("spot_allocation_strategy", mix.spot_allocation_strategy.is_some_and(|s| !is_chosen || s != LowestPrice)),
        ("spot_instance_pools", mix.spot_instance_pools.is_some_and(|pools| !is_chosen || pools > 2)),
        ("spot_max_price", mix.max_price().is_some()),
    ];
    let (field, _) = settings.into_iter().find(|(_, is_set)| *is_set)?;
    let path = format!("{DISTRIBUTION}.{field}");
    let message = format!(
        "`{}` never launches a Spot Instance: it has `{}`, but `{}` is 100{}",
        group.id,
        spelling::key(origin, &path),
        spelling::key(origin, &percentage),
        if is_chosen { "" } else { " by default" }
    );
    let help = format!("set {} to run on Spot, or remove the Spot settings", spelling::setting(origin, &percentage, 0));
    let finding = Finding::new(&RULE, group, &path, message, help);
    Some(if is_chosen { finding.as_note() } else { finding })
}
