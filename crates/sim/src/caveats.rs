//! Where the catalog's prices may mislead about a run.

use plimsoll_catalog::price_caveats;
use plimsoll_cloud::Cloud;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, TypeName};

/// Warns of doubtful prices among the types that were launched, and of types that a group had to do without.
pub fn price_warnings(cloud: &Cloud, stack: &Stack) -> Vec<Diagnostic> {
    let catalog = cloud.catalog();
    let launched = cloud.instances().filter_map(|(_, instance)| catalog.get(instance.instance_type.as_str()));
    let unpriced = stack.groups.iter().filter_map(|declared| {
        let group = cloud.group(cloud.group_id(declared.auto_scaling_group_name.as_str())?)?;
        group.unpriced_types().first()?;
        let names = Vec::from_iter(group.unpriced_types().iter().map(TypeName::as_str)).join(", ");
        let (id, region) = (&declared.id, catalog.region());
        let warning =
            Diagnostic::warning(format!("`{id}` is simulated without {names}, whose price in {region} is unknown"));
        Some(
            warning
                .help("give the price under `pricing.on_demand` in a scenario")
                .at(declared.origin.position.as_ref()),
        )
    });
    price_caveats(launched).into_iter().chain(unpriced).collect()
}
