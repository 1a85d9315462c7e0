//! Instance types and prices from the account, in place of the embedded ones.

mod price_list;
mod types;

use std::collections::BTreeMap;

use plimsoll_catalog::{Catalog, Fresh, FreshType, PriceSource};
use plimsoll_model::TypeName;
use serde_json::{Value, json};

pub use self::price_list::add_on_demand;
use crate::{Aws, Error, ErrorKind, Result};

/// The values that EC2 takes in the filters of one call.
const MOST_PATTERNS: usize = 200;

/// The account's types, offerings and Spot prices, with the On-Demand prices that the other commands use.
pub async fn catalog(aws: &Aws) -> Result<Catalog> {
    catalog_of(aws, &["*"]).await
}

/// The same, of only the types that match one of these patterns.
pub async fn catalog_of(aws: &Aws, patterns: &[&str]) -> Result<Catalog> {
    let mut fresh = fresh_of(aws, patterns).await?;
    for kind in Catalog::for_region(&aws.region).iter().flat_map(Catalog::types) {
        let fetched = kind.on_demand.filter(|price| price.source == PriceSource::Fetched);
        if let Some((price, own)) = fetched.zip(fresh.types.get_mut(&kind.name)) {
            own.usd_per_hour = Some(price.rate.dollars());
            price.date.unwrap_or_default().clone_into(&mut fresh.date);
        }
    }
    Ok(fresh.catalog())
}

/// All that EC2 tells, which is everything but On-Demand prices.
pub async fn fresh(aws: &Aws) -> Result<Fresh> {
    fresh_of(aws, &["*"]).await
}

async fn fresh_of(aws: &Aws, patterns: &[&str]) -> Result<Fresh> {
    let is_narrow = patterns.len() <= MOST_PATTERNS && !patterns.contains(&"*");
    let filters = is_narrow.then(|| json!([{"Name": "instance-type", "Values": patterns}]));
    let request = json!({"Filters": filters, "MaxResults": 100});
    let described = aws.pages("ec2", "DescribeInstanceTypes", request, "InstanceTypes").await?;
    let mut types: BTreeMap<_, _> = described.iter().filter_map(types::read).collect();

    let request = json!({"LocationType": "availability-zone", "Filters": filters, "MaxResults": 1000});
    for offering in aws.pages("ec2", "DescribeInstanceTypeOfferings", request, "InstanceTypeOfferings").await? {
        if let Some((kind, zone)) = type_of(&mut types, &offering).zip(offering["Location"].as_str()) {
            kind.zones.insert(zone.into());
        }
    }
    types.retain(|_, kind| !kind.zones.is_empty());
    if types.is_empty() {
        return Err(Error::new(ErrorKind::Unusable, format!("EC2 offers no instance type in {}", aws.region)));
    }

    let now = aws.clock.now().0;
    let request = json!({"ProductDescriptions": ["Linux/UNIX"], "StartTime": now, "EndTime": now,
        "Filters": filters, "MaxResults": 1000});
    let mut records = aws.pages("ec2", "DescribeSpotPriceHistory", request, "SpotPriceHistory").await?;
    records.sort_by_key(|record| record["Timestamp"].as_f64().map(|seconds| seconds as i64));
    for record in records {
        let price = record["AvailabilityZone"].as_str().zip(dollars(&record["SpotPrice"]));
        if let Some((kind, (zone, usd))) = type_of(&mut types, &record).zip(price) {
            kind.spot_usd_per_hour.insert(zone.into(), usd);
        }
    }
    let today = jiff::Timestamp::from_second(now as i64).unwrap_or_default().strftime("%F");
    Ok(Fresh { region: aws.region.clone(), date: today.to_string(), types })
}

fn type_of<'a>(types: &'a mut BTreeMap<TypeName, FreshType>, record: &Value) -> Option<&'a mut FreshType> {
    types.get_mut(record["InstanceType"].as_str()?)
}

/// AWS writes prices as text, and gives 0 for what is not sold that way.
fn dollars(text: &Value) -> Option<f64> {
    text.as_str()?.parse().ok().filter(|usd: &f64| usd.is_finite() && *usd > 0.0)
}
