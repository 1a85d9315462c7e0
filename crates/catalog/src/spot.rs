//! Spot pools: a model of their prices and interruptions, and the user's own figures that replace it.
//!
//! The model gives each pool fixed draws that depend only on its name. They are spread as real pools are, and say
//! nothing about the real pool of that name.

use std::collections::BTreeMap;

use plimsoll_model::{Rate, Region, Time, TypeName, Zone};
use serde::Serialize;

use crate::InstanceType;

/// Spot over On-Demand, in 16 prices of everyday types in us-east-1 in September 2026: lowest, median and highest.
const EVERYDAY_SHARE: Triangle = Triangle { low: 0.31, peak: 0.41, high: 0.49 };
/// Other types go down to the 90% saving that AWS advertises.
const OTHER_SHARE: Triangle = Triangle { low: 0.10, ..EVERYDAY_SHARE };
const EVERYDAY_VCPUS: u32 = 16;
/// How far a zone's price may be from the region's.
const ZONE_SPREAD: f64 = 0.05;
/// Interruptions per instance and month in the average pool.
const MEAN_MONTHLY_HAZARD: f64 = 0.2;
const HOURS_IN_ADVISOR_MONTH: f64 = 720.0;

/// The Spot capacity of one type in one zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpotPool<'a> {
    first_price: Rate,
    /// Empty for a modelled price, which never changes.
    history: &'a [(Time, Rate)],
    /// The share of instances that EC2 takes back in a month.
    pub monthly_interruption_share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SpotSource {
    Modelled,
    History,
}

impl<'a> SpotPool<'a> {
    pub const DEEPEST: u32 = 1000;

    pub(crate) fn new(
        instance_type: &InstanceType,
        region: &Region,
        zone: &Zone,
        history: &'a [(Time, Rate)],
        given_share: Option<f64>,
    ) -> Option<Self> {
        let first_price = match history.first() {
            Some((_, rate)) => *rate,
            None => modelled_price(instance_type, region, zone)?,
        };
        let monthly_interruption_share = given_share.unwrap_or_else(|| {
            1.0 - libm::pow(draw(["depth", instance_type.name.as_str(), zone.as_str()]), MEAN_MONTHLY_HAZARD)
        });
        Some(Self { first_price, history, monthly_interruption_share })
    }

    pub fn source(&self) -> SpotSource {
        if self.history.is_empty() { SpotSource::Modelled } else { SpotSource::History }
    }

    pub fn price_at(&self, time: Time) -> Rate {
        self.history[..self.changes_until(time)].last().map_or(self.first_price, |(_, rate)| *rate)
    }

    /// The first moment after `time` at which the price changes.
    pub fn next_change(&self, time: Time) -> Option<Time> {
        self.history.get(self.changes_until(time).max(1)).map(|(at, _)| *at)
    }

    /// Spare capacity as a rank among pools, from 0 to [`Self::DEEPEST`]. The deeper a pool, the rarer its interruptions.
    pub fn depth(&self) -> u32 {
        let rank = libm::pow(1.0 - self.monthly_interruption_share, 1.0 / MEAN_MONTHLY_HAZARD);
        (rank * f64::from(Self::DEEPEST)).round() as u32
    }

    /// The expected interruptions per instance and hour.
    pub fn hourly_hazard(&self) -> f64 {
        libm::log1p(-self.monthly_interruption_share).abs() / HOURS_IN_ADVISOR_MONTH
    }

    fn changes_until(&self, time: Time) -> usize {
        self.history.partition_point(|(at, _)| *at <= time)
    }
}

fn modelled_price(instance_type: &InstanceType, region: &Region, zone: &Zone) -> Option<Rate> {
    let name = instance_type.name.as_str();
    let is_everyday = instance_type.vcpus <= EVERYDAY_VCPUS
        && (instance_type.is_burstable || instance_type.cmr_generation() >= Some(5));
    let shares = if is_everyday { EVERYDAY_SHARE } else { OTHER_SHARE };
    let regional = shares.quantile(draw(["price", name, region.as_str()]));
    let zonal = 1.0 + ZONE_SPREAD * (2.0 * draw(["price", name, zone.as_str()]) - 1.0);
    let dollars = instance_type.on_demand_rate()?.dollars() * regional * zonal;
    // EC2 quotes Spot prices in hundredths of a cent.
    Some(Rate::from_dollars((dollars * 1e4).round().max(1.0) / 1e4))
}

struct Triangle {
    low: f64,
    peak: f64,
    high: f64,
}

impl Triangle {
    fn quantile(&self, rank: f64) -> f64 {
        let Self { low, peak, high } = self;
        if rank * (high - low) < peak - low {
            low + (rank * (high - low) * (peak - low)).sqrt()
        } else {
            high - ((1.0 - rank) * (high - low) * (high - peak)).sqrt()
        }
    }
}

/// A number in (0, 1] that depends only on `words`: FNV-1a, then one round of mixing for the sake of the high bits.
fn draw(words: [&str; 3]) -> f64 {
    let bytes = words.iter().flat_map(|word| word.bytes().chain([0]));
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let mixed = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed >> 32) + 1) as f64 / (1_u64 << 32) as f64
}

/// Recorded Spot prices: a step function for each pool, whose first price also holds before its time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpotHistory(BTreeMap<TypeName, BTreeMap<Zone, Vec<(Time, Rate)>>>);

impl SpotHistory {
    pub(crate) fn pools(&self) -> impl Iterator<Item = (&TypeName, &Zone)> {
        self.0.iter().flat_map(|(name, zones)| zones.keys().map(move |zone| (name, zone)))
    }

    pub(crate) fn of(&self, name: &TypeName, zone: &Zone) -> &[(Time, Rate)] {
        self.0.get(name).and_then(|zones| zones.get(zone)).map_or(&[], Vec::as_slice)
    }
}

/// Takes records in any order. Of two prices for one moment the higher counts.
impl FromIterator<(TypeName, Zone, Time, Rate)> for SpotHistory {
    fn from_iter<I: IntoIterator<Item = (TypeName, Zone, Time, Rate)>>(records: I) -> Self {
        let mut history = Self::default();
        for (name, zone, time, rate) in records {
            history.0.entry(name).or_default().entry(zone).or_default().push((time, rate));
        }
        for steps in history.0.values_mut().flat_map(BTreeMap::values_mut) {
            steps.sort_by_key(|&(time, rate)| (time, std::cmp::Reverse(rate)));
            steps.dedup_by_key(|(time, _)| *time);
            steps.dedup_by_key(|(_, rate)| *rate);
        }
        history
    }
}
