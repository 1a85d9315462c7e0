//! Whether a group buys Spot Instances.

use plimsoll_model::Declared;
use plimsoll_model::group::Group;

use crate::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purchase {
    OnDemand,
    Mixed,
    Spot,
}

/// What a group is made of at its largest.
pub fn of(context: &Context, group: &Declared<Group>) -> Option<Purchase> {
    let Some(mix) = group.distribution() else {
        let template = context.template(group)?;
        let is_certain = template.origin.is_certain("instance_market_options.market_type")
            && group.origin.is_certain("mixed_instances_policy");
        return is_certain.then_some(if template.is_spot() { Purchase::Spot } else { Purchase::OnDemand });
    };
    let is_certain = ["on_demand_base_capacity", "on_demand_percentage_above_base_capacity"]
        .iter()
        .all(|field| group.origin.is_certain(&format!("mixed_instances_policy.instances_distribution.{field}")));
    is_certain.then_some(match (mix.uses_on_demand(), mix.split(group.max_size).spot) {
        (false, _) => Purchase::Spot,
        (true, 0) => Purchase::OnDemand,
        (true, _) => Purchase::Mixed,
    })
}
