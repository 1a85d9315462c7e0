//! The output of `aws ec2 describe-spot-price-history`, as JSON or YAML.

use std::path::Path;

use jiff::Timestamp;
use plimsoll_catalog::SpotHistory;
use plimsoll_model::{Diagnostic, Errors, Rate, Time, TypeName, Zone};

use crate::document::{self, Node};

const EXPORT: &str =
    "save the output of `aws ec2 describe-spot-price-history --product-descriptions Linux/UNIX --output json`";
const MOST_ERRORS: usize = 10;

struct Record {
    instance_type: TypeName,
    zone: Zone,
    at: Timestamp,
    rate: Rate,
}

/// The Linux prices in a file. The earliest of them is at time 0.
pub fn load(path: &Path) -> Result<SpotHistory, Errors> {
    let root = document::load(path)?;
    // `--query SpotPriceHistory` leaves the bare list.
    let list = root.field("spot_price_history").unwrap_or(&root);
    let (mut records, mut errors) = (Vec::new(), Vec::new());
    for node in list.items().iter().filter(|node| is_for_linux(node)) {
        match record(node) {
            Ok(record) => records.push(record),
            Err(error) if errors.len() < MOST_ERRORS => errors.push(error),
            Err(_) => break,
        }
    }
    if !errors.is_empty() {
        return Err(Errors(errors));
    }
    let Some(start) = records.iter().map(|record| record.at.as_second()).min() else {
        return Err(Diagnostic::unusable("the file has no Spot price for Linux")
            .help(EXPORT)
            .at(&list.position)
            .into());
    };
    let since_start = |at: Timestamp| Time(at.as_second().abs_diff(start));
    Ok(records.into_iter().map(|r| (r.instance_type, r.zone, since_start(r.at), r.rate)).collect())
}

fn is_for_linux(node: &Node) -> bool {
    node.field("ProductDescription").and_then(Node::as_str).is_none_or(|product| product.starts_with("Linux/UNIX"))
}

fn record(node: &Node) -> Result<Record, Diagnostic> {
    let price = |text: &str| Some(Rate::from_dollars(text.parse().ok().filter(|dollars: &f64| dollars.is_finite())?));
    Ok(Record {
        instance_type: field(node, "InstanceType", "m5.large", |text| Some(text.into()))?,
        zone: field(node, "AvailabilityZone", "us-east-1a", |text| Some(text.into()))?,
        at: field(node, "Timestamp", "2026-01-31T08:00:00+00:00", |text| text.parse().ok())?,
        rate: field(node, "SpotPrice", "0.0371", |text| price(text).filter(|rate| *rate > Rate::ZERO))?,
    })
}

fn field<T>(record: &Node, key: &str, example: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, Diagnostic> {
    let node = record.field(key).ok_or_else(|| {
        Diagnostic::unusable(format!("this Spot price has no {key}")).help(EXPORT).at(&record.position)
    })?;
    node.as_str().and_then(|text| parse(text.trim())).ok_or_else(|| {
        let message = format!("{key} cannot be {}", node.describe());
        Diagnostic::unusable(message).help(format!("write it as in `{example}`")).at(&node.position)
    })
}
