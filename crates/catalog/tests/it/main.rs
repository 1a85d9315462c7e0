#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod groups;
mod lookup;
mod matching;
mod prices;
mod protection;
mod registration;
mod spot;
mod tariffs;

use std::collections::BTreeMap;

use plimsoll_catalog::{Catalog, Selection};
use plimsoll_model::requirements::InstanceRequirements;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn us_east_1() -> Catalog {
    Catalog::for_region(&"us-east-1".into()).unwrap()
}

fn all_regions() -> BTreeMap<&'static str, Catalog> {
    Catalog::regions().map(|region| (region, Catalog::for_region(&region.into()).unwrap())).collect()
}

/// The rows of a reference table, if it is there.
fn reference<Row: DeserializeOwned>(file: &str) -> Option<Vec<Row>> {
    let path = plimsoll_testkit::shared(&format!("data/reference/{file}"))?;
    Some(csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect())
}

/// Requirements of any size, with these fields.
fn asking(fields: Value) -> InstanceRequirements {
    let mut all = json!({"vcpu_count": {"min": 0}, "memory_mib": {"min": 0}});
    all.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(all).unwrap()
}

fn names<'a>(selection: &Selection<'a>) -> Vec<&'a str> {
    selection.types().iter().map(|instance_type| instance_type.name.as_str()).collect()
}
