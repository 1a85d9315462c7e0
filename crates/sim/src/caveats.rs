//! Where the catalog's prices may mislead about a run.

use std::collections::BTreeSet;

use plimsoll_catalog::{PriceSource, price_caveats, unpriced_note};
use plimsoll_cloud::Cloud;
use plimsoll_model::group::Group;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Declared, Diagnostic, Purchase, TypeName};

const GIVE_A_PRICE: &str = "give the price under `pricing.on_demand` in a scenario";

/// The doubtful prices among the types that were launched, and the types that a group had to do without.
pub fn price_notes(cloud: &Cloud, scenario: &Scenario) -> Vec<Diagnostic> {
    let names: BTreeSet<_> = cloud.instances().map(|(_, instance)| instance.instance_type.as_str()).collect();
    let launched = || names.iter().filter_map(|name| cloud.catalog().get(name));
    let estimated =
        launched().filter(|kind| kind.on_demand.is_some_and(|price| price.source == PriceSource::Estimated));
    let estimated = joined(estimated.map(|kind| &kind.name)).map(|names| {
        Diagnostic::assumption(format!("the On-Demand price of {names} is an estimate, and not from a price list"))
            .help(GIVE_A_PRICE)
    });
    let has_spot = cloud.instances().any(|(_, instance)| instance.purchase == Purchase::Spot);
    let modelled = (has_spot && scenario.spot_prices.is_empty()).then(|| {
        Diagnostic::assumption("Spot prices are a model, and not AWS's own")
            .help("give `aws ec2 describe-spot-price-history` output as `pricing.spot_history` in a scenario")
    });
    let unpriced = scenario.stack.groups.iter().filter_map(|group| unpriced(cloud, group));
    let allowed = (!scenario.types.is_empty()).then(|| cloud.catalog().select().named(&scenario.types));
    let left_out = allowed.and_then(|allowed| unpriced_note(allowed.types()));
    [price_caveats(launched()), estimated, modelled, left_out].into_iter().flatten().chain(unpriced).collect()
}

fn unpriced(cloud: &Cloud, declared: &Declared<Group>) -> Option<Diagnostic> {
    let group = cloud.group(cloud.group_id(declared.auto_scaling_group_name.as_str())?)?;
    let (id, names, region) = (&declared.id, joined(group.unpriced_types())?, cloud.catalog().region());
    let message = format!("`{id}` is simulated without {names}, whose price in {region} is unknown");
    Some(Diagnostic::warning(message).help(GIVE_A_PRICE).at(&declared.origin.position))
}

fn joined<'a>(names: impl IntoIterator<Item = &'a TypeName>) -> Option<String> {
    let names = Vec::from_iter(names.into_iter().map(TypeName::as_str));
    (!names.is_empty()).then(|| names.join(", "))
}
