//! What EC2 will sell at the moment, and for how much.

use std::fmt;
use std::ops::RangeInclusive;

use plimsoll_catalog::{InstanceType, UnknownType};
use plimsoll_model::{Architecture, Purchase, Rate, Time, TypeName, Violation, Zone};
use serde::{Deserialize, Serialize};

use crate::{Cloud, dollars};

/// Why a pool gives no instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Refusal {
    NoCapacity,
    NoReservation,
    AboveMaxPrice {
        #[serde(rename = "usd_per_hour", serialize_with = "dollars::rate", deserialize_with = "dollars::read_rate")]
        price: Rate,
        #[serde(
            rename = "max_usd_per_hour",
            serialize_with = "dollars::rate",
            deserialize_with = "dollars::read_rate"
        )]
        max: Rate,
    },
    NotOffered,
    TemplateDeleted,
    WrongArchitecture {
        image: Architecture,
    },
    Quota {
        instances: u32,
    },
}

impl Refusal {
    /// Whether waiting may help.
    pub fn can_pass(self) -> bool {
        !matches!(self, Self::NotOffered | Self::TemplateDeleted | Self::WrongArchitecture { .. })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCapacity => f.write_str("has no capacity"),
            Self::NoReservation => f.write_str("has no free capacity reservation"),
            Self::AboveMaxPrice { price, max } => write!(f, "costs {price}, above the maximum of {max}"),
            Self::NotOffered => f.write_str("is not on offer"),
            Self::TemplateDeleted => f.write_str("has a launch template that was deleted"),
            Self::WrongArchitecture { image } => write!(f, "cannot run the {image} image"),
            Self::Quota { instances } => write!(f, "would pass the account's quota of {instances} instances"),
        }
    }
}

impl Cloud {
    /// A pool's Spot price, with any spike. `None` if the type is not sold as Spot there, or has no known price.
    pub fn spot_price(&self, instance_type: &TypeName, zone: &Zone, at: Time) -> Option<Rate> {
        let listed = self.catalog.spot(instance_type.as_str(), zone)?.price_at(at);
        Some(Rate::from_dollars(listed.dollars() * self.spike_factor(instance_type, zone, at)))
    }

    /// The price that a pool had as `period` began and each one since, oldest first, with the time that it took effect.
    pub fn spot_price_history(
        &self,
        instance_type: &TypeName,
        zone: &Zone,
        period: RangeInclusive<Time>,
    ) -> Vec<(Time, Rate)> {
        let next = |&at: &Time| {
            self.next_price_change(instance_type, zone, at).into_iter().chain(self.next_spike_edge(at)).min()
        };
        let times = std::iter::successors(Some(Time::ZERO), next).take_while(|at| at <= period.end());
        let mut prices = Vec::from_iter(times.filter_map(|at| Some((at, self.spot_price(instance_type, zone, at)?))));
        prices.dedup_by_key(|(_, price)| *price);
        prices.split_off(prices.partition_point(|(at, _)| at <= period.start()).saturating_sub(1))
    }

    /// When a pool's recorded price next changes.
    pub(super) fn next_price_change(&self, instance_type: &TypeName, zone: &Zone, after: Time) -> Option<Time> {
        self.catalog.spot(instance_type.as_str(), zone)?.next_change(after)
    }

    pub(crate) fn has_capacity(&self, instance_type: &TypeName, zone: &Zone, purchase: Purchase) -> bool {
        let is_reclaimed = purchase == Purchase::Spot && self.reclaimed_until(instance_type, zone).is_some();
        !is_reclaimed && !self.is_short_by_fault(instance_type, zone, purchase)
    }

    pub(crate) fn check_quota(&self) -> Result<(), Refusal> {
        let instances = self.assumptions().ec2.instance_quota;
        if self.ec2.live.len() < instances as usize { Ok(()) } else { Err(Refusal::Quota { instances }) }
    }

    pub(crate) fn find_type(&self, name: &str) -> Result<&InstanceType, Violation> {
        self.catalog.lookup(name).map_err(|unknown| {
            let violation = Violation::new("", unknown.to_string(), unknown.help());
            match unknown {
                UnknownType::OldFamily { .. } => violation.rule(Violation::NOT_IN_CATALOG),
                _ => violation,
            }
        })
    }

    pub(crate) fn check_zones(&self, path: &str, zones: &[Zone]) -> Vec<Violation> {
        let known = self.catalog.zones();
        let unknown = zones.iter().enumerate().filter(|(_, zone)| !known.contains(zone));
        let violations = unknown.map(|(index, zone)| {
            let message = format!("{} has no Availability Zone `{zone}`", self.catalog.region());
            let help = format!("use one of {}", Vec::from_iter(known.iter().map(Zone::as_str)).join(", "));
            Violation::new(format!("{path}.{index}"), message, help)
        });
        violations.collect()
    }
}
