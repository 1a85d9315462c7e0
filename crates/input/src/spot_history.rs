//! The output of `aws ec2 describe-spot-price-history`, as JSON or YAML.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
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

/// The Linux prices of a file, in time order. There is at least one.
pub struct SpotHistory(Vec<Record>);

impl SpotHistory {
    pub fn load(path: &Path) -> Result<Self, Errors> {
        let root = document::load(path)?;
        // `--query SpotPriceHistory` leaves the bare list.
        let list = root.field("spot_price_history").unwrap_or(&root);
        let linux = || list.items().iter().filter(|node| is_for_linux(node)).map(record);
        let Ok(mut records) = linux().collect::<Result<Vec<_>, _>>() else {
            return Err(Errors(linux().filter_map(Result::err).take(MOST_ERRORS).collect()));
        };
        if records.is_empty() {
            let error = Diagnostic::unusable("the file has no Spot price for Linux/UNIX");
            return Err(error.help(EXPORT).at(&list.position).into());
        }
        records.sort_by_key(|record| record.at);
        Ok(Self(records))
    }

    pub fn first_moment(&self) -> Timestamp {
        self.0.first().map_or(Timestamp::UNIX_EPOCH, |record| record.at)
    }

    /// The prices of a run that starts at the Unix time `start`. Each pool opens at its last price until then.
    pub fn since(self, start: i64) -> Vec<(TypeName, Zone, Time, Rate)> {
        let mut prices = BTreeMap::new();
        for Record { instance_type, zone, at, rate } in self.0 {
            let time = Time(at.as_second().saturating_sub(start).try_into().unwrap_or(0));
            prices.insert((instance_type, zone, time), rate);
        }
        prices.into_iter().map(|((name, zone, time), rate)| (name, zone, time, rate)).collect()
    }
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
