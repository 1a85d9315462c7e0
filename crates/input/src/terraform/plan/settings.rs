//! The region and the variables with which a plan or state was made.

use std::collections::BTreeMap;

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Region};

use super::entries::{self, is_true, text};
use crate::document::Node;
use crate::stack::Parameters;
use crate::terraform::Block;

/// The region of most of the resources, or else that of the default provider.
pub fn region(root: &Node) -> Option<Region> {
    let mut counts = BTreeMap::<_, usize>::new();
    let instances = entries::of(root);
    let of_ecs =
        instances.iter().filter(|(address, _)| address.contains("aws_ecs_") || address.contains("aws_autoscaling_"));
    of_ecs
        .filter_map(|(_, recorded)| region_of(recorded.values))
        .for_each(|region| *counts.entry(region).or_default() += 1);
    let most = counts.into_iter().max_by_key(|(_, count)| *count).map(|(region, _)| region);
    most.or_else(|| of_provider(root)).map(Region::from)
}

/// Before version 6 of the provider, only a resource's ARN has its region.
fn region_of(values: &Node) -> Option<&str> {
    text(values, "region").or_else(|| text(values, "arn")?.split(':').nth(3)).filter(|region| !region.is_empty())
}

fn of_provider(root: &Node) -> Option<&str> {
    let region = root.get("configuration")?.get("provider_config")?.get("aws")?.get("expressions")?.get("region")?;
    text(region, "constant_value").or_else(|| {
        let [reference] = entries::list(region, "references") else { return None };
        let value = text(root.get("variables")?.get(reference.as_str()?.strip_prefix("var.")?)?, "value")?;
        // A reference does not say what else its expression does.
        Catalog::regions().any(|known| known == value).then_some(value)
    })
}

/// A warning about the first group or service that is not in the region of the others.
pub fn other_regions(root: &Node, blocks: &[Block]) -> Option<Diagnostic> {
    let main = region(root)?;
    let mut runs =
        blocks.iter().filter(|block| matches!(&*block.type_name, "aws_autoscaling_group" | "aws_ecs_service"));
    runs.find_map(|Block { address, attributes, .. }| {
        let own = region_of(attributes).filter(|own| *own != main.as_str())?;
        let warning = Diagnostic::warning(format!(
            "`{address}` is in {own}, but a stack is read as if all of it were in one region"
        ));
        Some(warning.help("plan each region's resources apart, with `-target`").at(&attributes.position))
    })
}

/// The values of a plan's variables, as `-var` would take them, but for the sensitive ones.
pub fn variables(root: &Node) -> Parameters {
    let declared = root.get("configuration").and_then(|all| all.get("root_module")?.get("variables"));
    let is_sensitive = |name: &str| is_true(declared.and_then(|all| all.get(name)?.get("sensitive")));
    let given = root.get("variables").map_or(&[][..], Node::entries).iter().filter(|entry| !is_sensitive(&entry.key));
    given
        .filter_map(|entry| {
            let value = entry.node.get("value").filter(|value| !value.is_null())?;
            Some((entry.key.to_string(), value.as_str().map_or_else(|| value.to_json().to_string(), str::to_owned)))
        })
        .collect()
}
