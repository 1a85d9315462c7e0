//! On-Demand prices, from the Price List API.

use std::collections::BTreeMap;

use aws_sdk_pricing::types::{Filter, FilterType};
use plimsoll_catalog::Fresh;
use serde_json::Value;

use super::dollars;
use crate::{Aws, Result};

/// Linux on shared hardware, with no licence and outside a reservation.
const PLAIN_LINUX: [(&str, &str); 5] = [
    ("operatingSystem", "Linux"),
    ("tenancy", "Shared"),
    ("preInstalledSw", "NA"),
    ("capacitystatus", "Used"),
    ("operation", "RunInstances"),
];

/// Prices the types that the list has exactly one price for. An error leaves `fresh` as it was.
pub async fn add_on_demand(aws: &Aws, fresh: &mut Fresh) -> Result<()> {
    let mut request = aws.pricing.get_products().service_code("AmazonEC2").max_results(100);
    for (field, value) in PLAIN_LINUX.into_iter().chain([("regionCode", fresh.region.as_str())]) {
        request = request.filters(Filter::builder().r#type(FilterType::TermMatch).field(field).value(value).build()?);
    }
    let (mut pages, mut prices) = (request.into_paginator().send(), BTreeMap::<String, Vec<f64>>::new());
    while let Some(page) = pages.try_next().await? {
        for product in page.price_list().iter().filter_map(|text| serde_json::from_str::<Value>(text).ok()) {
            let attributes = &product["product"]["attributes"];
            let is_on_demand = attributes["marketoption"].as_str().is_none_or(|option| option == "OnDemand");
            if let Some(name) = attributes["instanceType"].as_str().filter(|_| is_on_demand) {
                prices.entry(name.to_owned()).or_default().extend(hourly_prices(&product));
            }
        }
    }
    for (name, kind) in &mut fresh.types {
        let listed = prices.get(name.as_str()).map_or(&[][..], Vec::as_slice);
        kind.usd_per_hour = listed.first().copied().filter(|first| listed.iter().all(|usd| usd == first));
    }
    Ok(())
}

fn hourly_prices(product: &Value) -> impl Iterator<Item = f64> {
    let dimensions = values(&product["terms"]["OnDemand"]).flat_map(|term| values(&term["priceDimensions"]));
    dimensions.filter(|it| it["unit"] == "Hrs").filter_map(|it| dollars(&it["pricePerUnit"]["USD"]))
}

fn values(map: &Value) -> impl Iterator<Item = &Value> {
    map.as_object().into_iter().flat_map(|map| map.values())
}
