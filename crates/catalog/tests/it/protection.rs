use plimsoll_catalog::{Catalog, PriceUnit, Requirement};
use plimsoll_model::{Rate, Time, Zone};
use serde_json::{Value, json};

use crate::{asking, names, us_east_1};

/// The types that pass On-Demand protection, among these at these prices.
fn on_demand(prices: &[(&str, f64)], fields: Value, unit: PriceUnit) -> Vec<String> {
    let mut catalog = us_east_1();
    for (name, dollars) in prices {
        catalog.set_on_demand_price(name, Rate::from_dollars(*dollars)).unwrap();
    }
    let selection =
        catalog.select_from(prices.iter().map(|(name, _)| *name)).on_demand_protected(&asking(fields), unit);
    names(&selection).into_iter().map(str::to_owned).collect()
}

/// Three current types. The cheapest On-Demand is c7i.large, at $0.08925.
const LARGE: [&str; 3] = ["c7i.large", "m7i.large", "r7i.large"];

fn with_spot_prices(zones: &[(&str, [f64; 3])]) -> Catalog {
    let records = zones.iter().flat_map(|&(zone, prices)| {
        LARGE
            .into_iter()
            .zip(prices)
            .map(move |(name, price)| (name.into(), zone.into(), Time::ZERO, Rate::from_dollars(price)))
    });
    let mut catalog = us_east_1();
    catalog.set_spot_history(records.collect()).unwrap();
    catalog
}

fn spot<'a>(catalog: &'a Catalog, fields: Value, zones: &[&str]) -> Vec<&'a str> {
    let zones: Vec<Zone> = zones.iter().map(|&zone| zone.into()).collect();
    names(&catalog.select_from(LARGE).spot_protected(&asking(fields), PriceUnit::Instance, &zones, Time::ZERO))
}

#[test]
fn by_default_a_type_may_cost_exactly_a_fifth_more_than_the_cheapest() {
    let prices = [("c7i.large", 0.10), ("m7i.large", 0.12), ("r7i.large", 0.120_001)];
    assert_eq!(on_demand(&prices, json!({}), PriceUnit::Instance), ["c7i.large", "m7i.large"]);
    let limit = |percent: u32| json!({"on_demand_max_price_percentage_over_lowest_price": percent});
    assert_eq!(on_demand(&prices, limit(0), PriceUnit::Instance), ["c7i.large"]);
    assert_eq!(on_demand(&prices, limit(u32::MAX), PriceUnit::MemoryMib).len(), 3);
}

#[test]
fn the_limit_comes_from_a_current_c_m_or_r_type_before_any_other() {
    let prices =
        [("m1.large", 0.01), ("i4i.large", 0.05), ("m7i.large", 0.10), ("m2.xlarge", 0.11), ("c3.large", 0.20)];
    let kept = |prices: &[(&str, f64)]| on_demand(prices, json!({}), PriceUnit::Instance);
    assert_eq!(kept(&prices), ["m1.large", "i4i.large", "m7i.large", "m2.xlarge"]);
    assert_eq!(kept(&[prices[0], prices[1], prices[3]]), ["m1.large", "i4i.large"]);
    assert_eq!(kept(&[prices[0], prices[3]]), ["m1.large"]);
}

#[test]
fn prices_are_compared_by_the_unit_of_capacity() {
    let prices = [("c7i.large", 0.10), ("c7i.4xlarge", 0.80), ("r7i.large", 0.15)];
    assert_eq!(on_demand(&prices, json!({}), PriceUnit::Instance), ["c7i.large"]);
    assert_eq!(on_demand(&prices, json!({}), PriceUnit::Vcpu), ["c7i.large", "c7i.4xlarge"]);
    assert_eq!(on_demand(&prices, json!({}), PriceUnit::MemoryMib), ["r7i.large"]);
}

#[test]
fn a_type_without_a_price_is_not_taken_for_the_cheapest() {
    let catalog = us_east_1();
    let selection =
        catalog.select_from(["m7i.large", "m9g.large"]).on_demand_protected(&asking(json!({})), PriceUnit::Instance);
    assert_eq!(names(&selection), ["m7i.large"]);
    assert_eq!(selection.why_not("m9g.large").unwrap().requirement, Requirement::Purchase);
}

#[test]
fn a_spot_limit_is_over_the_lowest_spot_price_or_a_share_of_the_lowest_on_demand_price() {
    let catalog = with_spot_prices(&[("us-east-1a", [0.03, 0.06, 0.061])]);
    let kept = |fields| spot(&catalog, fields, &["us-east-1a"]);
    assert_eq!(kept(json!({})), ["c7i.large", "m7i.large"]);
    assert_eq!(kept(json!({"spot_max_price_percentage_over_lowest_price": 99})), ["c7i.large"]);
    // 68% of $0.08925 is $0.0607.
    assert_eq!(
        kept(json!({"max_spot_price_as_percentage_of_optimal_on_demand_price": 68})),
        ["c7i.large", "m7i.large"]
    );
    assert_eq!(kept(json!({"max_spot_price_as_percentage_of_optimal_on_demand_price": 33})), [""; 0]);
}

#[test]
fn each_zone_has_its_own_spot_limit() {
    let catalog = with_spot_prices(&[("us-east-1a", [0.01, 0.05, 0.09]), ("us-east-1b", [0.03, 0.05, 0.09])]);
    assert_eq!(spot(&catalog, json!({}), &["us-east-1a"]), ["c7i.large"]);
    assert_eq!(spot(&catalog, json!({}), &["us-east-1a", "us-east-1b"]), ["c7i.large", "m7i.large"]);
}

#[test]
fn one_protection_does_not_move_the_limit_of_the_other() {
    let catalog = with_spot_prices(&[("us-east-1a", [0.05, 0.03, 0.02])]);
    let (asked, unit) = (asking(json!({})), PriceUnit::Instance);
    let on_demand = catalog.select_from(LARGE).on_demand_protected(&asked, unit);
    assert_eq!(names(&on_demand), ["c7i.large", "m7i.large"]);
    assert_eq!(names(&on_demand.spot_protected(&asked, unit, &["us-east-1a".into()], Time::ZERO)), ["m7i.large"]);
}
