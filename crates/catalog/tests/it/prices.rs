use std::collections::BTreeMap;

use plimsoll_catalog::{Price, PriceSource, price_caveats};
use plimsoll_model::Rate;

use crate::{all_regions, reference, us_east_1};

/// Prints the figures of docs/catalog.md.
#[test]
fn at_least_93_percent_of_prices_are_within_half_a_percent_of_the_price_list() {
    let Some(rows) = reference::<(String, String, f64)>("on-demand-2026-02.csv") else { return };
    let regions = all_regions();
    let mut errors = BTreeMap::<PriceSource, Vec<f64>>::new();
    for (region, name, dollars) in &rows {
        if let Some(price) = regions.get(region.as_str()).and_then(|catalog| catalog.get(name)?.on_demand) {
            errors.entry(price.source).or_default().push((price.rate.dollars() / dollars - 1.0).abs());
        }
    }
    let close = |errors: &Vec<f64>| errors.iter().filter(|error| **error <= 0.005).count();
    for (source, errors) in &errors {
        let worst = errors.iter().copied().fold(0.0, f64::max);
        println!("{source}: {} of {} within 0.5%, worst {:.0}%", close(errors), errors.len(), worst * 100.0);
    }
    // Over the whole list, so that a price left unknown counts as a miss.
    let all_close: usize = errors.values().map(close).sum();
    println!("all: {all_close} of the list's {}", rows.len());
    assert!(all_close * 100 >= rows.len() * 93);
}

#[test]
fn the_errors_of_the_newer_source_are_repaired() {
    let regions = all_regions();
    let from_the_price_list = [
        ("us-east-1", "m5.large", 0.096, PriceSource::Listed),
        ("us-east-1", "t3.micro", 0.0104, PriceSource::Listed),
        ("us-east-1", "g4dn.xlarge", 0.526, PriceSource::Listed),
        ("us-east-1", "r6g.large", 0.1008, PriceSource::Listed),
        ("eu-west-1", "m5.large", 0.107, PriceSource::Listed),
        ("eu-west-1", "m7i.large", 0.11235, PriceSource::Scaled),
    ];
    for (region, name, dollars, source) in from_the_price_list {
        let price = regions[region].get(name).unwrap().on_demand.unwrap();
        assert_eq!((price.rate, price.source), (Rate::from_dollars(dollars), source), "{name} in {region}");
    }
}

#[test]
fn a_price_is_dated_and_above_zero_or_else_unknown() {
    for catalog in all_regions().values() {
        let mut prices = catalog.types().iter().filter_map(|t| t.on_demand);
        assert!(prices.all(|price| price.rate > Rate::ZERO && price.date.is_some_and(|date| date.len() == 7)));
    }
    assert_eq!(us_east_1().get("mac2.metal").unwrap().on_demand, None);
}

#[test]
fn a_given_price_replaces_the_listed_one_and_its_caveat() {
    let mut catalog = us_east_1();
    assert_eq!(price_caveats(catalog.get("m5.large")), None);
    assert!(price_caveats(catalog.get("p4d.24xlarge")).unwrap().message.contains("p4d"));

    let rate = Rate::from_dollars(21.96);
    catalog.set_on_demand_price("p4d.24xlarge", rate).unwrap();
    let given = Price { rate, source: PriceSource::Given, date: None };
    assert_eq!(catalog.get("p4d.24xlarge").unwrap().on_demand, Some(given));
    assert_eq!(price_caveats(catalog.get("p4d.24xlarge")), None);
}

#[test]
fn a_price_of_zero_or_for_no_type_is_refused() {
    let mut catalog = us_east_1();
    assert!(catalog.set_on_demand_price("m5.large", Rate::ZERO).is_err());
    assert!(catalog.set_on_demand_price("m5.lrage", Rate::from_dollars(1.0)).is_err());
}
