//! The empty cloud that a scenario starts from, and its prices.

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Rate};

use crate::floor::{Floor, UnitPrices, wider_patterns};

pub fn empty_cloud(scenario: &Scenario) -> Result<Cloud, Errors> {
    let epoch = scenario.start.unwrap_or(Settings::default().epoch);
    let settings = Settings { seed: scenario.seed, epoch, assumptions: scenario.assumptions.clone() };
    let mut cloud = Cloud::new(Arc::new(catalog(scenario)?), settings);
    cloud.put_trunking_setting(scenario.eni_trunking);
    Ok(cloud)
}

/// The floor over the types that any policy may buy, and over a wider list if the scenario names none.
pub fn floor(cloud: &Cloud, scenario: &Scenario) -> Result<Floor, Diagnostic> {
    let position = scenario.origin.fields.get("plimsoll.types").map(|written| &written.position);
    let prices = floor_prices(cloud, &scenario.types).map_err(|error| error.at(position))?;
    let groups = cloud.providers().filter(|_| scenario.types.is_empty()).filter_map(|(_, provider)| provider.group);
    let own = groups.flat_map(|group| cloud.group_types(group)).filter_map(|name| cloud.catalog().get(name.as_str()));
    let wider = wider_patterns(cloud.catalog(), &Vec::from_iter(own));
    Ok(Floor::new(prices, wider.and_then(|patterns| Some((floor_prices(cloud, &patterns).ok()?, patterns)))))
}

/// The prices of the stack's own types, and of those that `patterns` name.
fn floor_prices(cloud: &Cloud, patterns: &[TypePattern]) -> Result<UnitPrices, Diagnostic> {
    let catalog = cloud.catalog();
    let mut types = Vec::new();
    for (group, _) in cloud.groups() {
        let kinds = cloud.group_types(group).iter().filter_map(|name| catalog.get(name.as_str()));
        types.extend(
            kinds.filter_map(|kind| Some((cloud.registers(kind, cloud.group_template(group)), kind.on_demand_rate()?))),
        );
    }
    for fleet in cloud.providers().filter_map(|(_, provider)| provider.fleet.as_ref()) {
        let kinds = fleet.types.iter().filter_map(|name| catalog.get(name.as_str()));
        types.extend(kinds.filter_map(|kind| Some((kind.registers(true), kind.on_demand_rate()?))));
    }
    if !patterns.is_empty() {
        let allowed = catalog.select_named(patterns)?;
        types.extend(allowed.types().iter().filter_map(|kind| Some((kind.registers(false), kind.on_demand_rate()?))));
    }
    Ok(UnitPrices::new(types))
}

/// The catalog of the scenario's region, with what the scenario knows better.
fn catalog(scenario: &Scenario) -> Result<Catalog, Errors> {
    let Scenario { pricing, origin, .. } = scenario;
    let mut catalog = Catalog::for_region(&scenario.stack.region)?;
    let mut errors = Vec::new();
    let mut check = |path: &str, result: Result<(), Diagnostic>| {
        errors.extend(result.err().map(|error| error.at(origin.locate(&format!("pricing.{path}")))));
    };
    for (name, &usd) in &pricing.on_demand {
        check(&format!("on_demand.{name}"), catalog.set_on_demand_price(name.as_str(), Rate::from_dollars(usd)));
    }
    for (item, &usd) in &pricing.ebs {
        check(&format!("ebs.{item}"), catalog.ebs.set(item, usd));
    }
    for (item, &usd) in &pricing.fargate {
        check(&format!("fargate.{item}"), catalog.fargate.set(item, usd));
    }
    check("discount_percent", check_discount(pricing.discount_percent));
    if let Some(plan) = pricing.savings_plan {
        check("savings_plan.discount_percent", check_discount(plan.discount_percent));
        check("savings_plan.usd_per_hour", check_commitment(plan.usd_per_hour));
    }
    catalog.root_volume_gib = scenario.assumptions.ec2.root_volume_gib;
    for (name, &mib) in &pricing.registered_memory {
        check(&format!("registered_memory.{name}"), catalog.set_registered_memory(name.as_str(), mib));
    }
    if let Some(percent) = pricing.registered_memory_percent {
        check("registered_memory_percent", catalog.set_registered_percent(percent));
    }
    for (pattern, percent) in &pricing.interruption_percent {
        let result = catalog.set_interruption_share(pattern.clone(), percent / 100.0);
        check(&format!("interruption_percent.{pattern}"), result);
    }
    if !scenario.spot_prices.is_empty() {
        check("spot_history", catalog.set_spot_history(scenario.spot_prices.iter().cloned().collect()));
    }
    if errors.is_empty() { Ok(catalog) } else { Err(Errors(errors)) }
}

fn check_discount(percent: f64) -> Result<(), Diagnostic> {
    let error = || Diagnostic::unusable(format!("a discount cannot be {percent}%"));
    if (0.0..100.0).contains(&percent) { Ok(()) } else { Err(error().help("give at least 0 and less than 100")) }
}

fn check_commitment(usd: f64) -> Result<(), Diagnostic> {
    let error = || Diagnostic::unusable(format!("a Savings Plan cannot commit {usd} dollars an hour"));
    if (0.0..=1e6).contains(&usd) { Ok(()) } else { Err(error().help("give 0 to 1000000")) }
}
