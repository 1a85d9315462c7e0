//! Price protection: a group leaves out the matching types that cost much more than the cheapest.

use std::cmp::Ordering;

use plimsoll_model::requirements::{Generation, InstanceRequirements};
use plimsoll_model::{Purchase, Rate, Time, Zone};

use super::{Requirement, Selection};
use crate::InstanceType;

const DEFAULT_ON_DEMAND_PERCENT_OVER: u32 = 20;
/// AWS now applies an unpublished limit. This is the one that it last documented.
const DEFAULT_SPOT_PERCENT_OVER: u32 = 100;

/// What prices are compared by, which follows a group's `DesiredCapacityType`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PriceUnit {
    #[default]
    Instance,
    Vcpu,
    MemoryMib,
}

/// An hourly price for some number of units, kept as a fraction so that a price exactly at a limit passes.
#[derive(Clone, Copy)]
struct UnitPrice {
    rate: Rate,
    units: u32,
}

impl UnitPrice {
    /// How this compares with `percent` percent of `other`.
    fn against(self, other: Self, percent: u64) -> Ordering {
        let own = i128::from(self.rate.nanos()) * i128::from(other.units) * 100;
        own.cmp(&(i128::from(other.rate.nanos()) * i128::from(self.units) * i128::from(percent)))
    }
}

impl PriceUnit {
    fn price(self, instance_type: &InstanceType, rate: Rate) -> UnitPrice {
        let units = match self {
            Self::Instance => 1,
            Self::Vcpu => instance_type.vcpus,
            Self::MemoryMib => instance_type.memory_mib,
        };
        UnitPrice { rate, units }
    }

    fn show(self, price: UnitPrice) -> String {
        let per = |units| price.rate.scaled(units, price.units.into());
        match self {
            Self::Instance => per(1).to_string(),
            Self::Vcpu => format!("{} a vCPU", per(1)),
            Self::MemoryMib => format!("{} a GiB", per(1024)),
        }
    }
}

impl<'a> Selection<'a> {
    /// Keeps what a group may buy On-Demand. Apply it after the other filters, as its limit depends on what they left.
    #[must_use]
    pub fn on_demand_protected(mut self, asked: &InstanceRequirements, unit: PriceUnit) -> Self {
        let price = |t: &InstanceType| Some(unit.price(t, t.on_demand_rate()?));
        self.remove(Requirement::Purchase, Purchase::OnDemand, |t| {
            t.on_demand.is_none().then(|| "has no known price".to_owned())
        });
        let Some((cheapest, lowest)) = self.reference(price) else { return self };
        let over = asked.on_demand_max_price_percentage_over_lowest_price.unwrap_or(DEFAULT_ON_DEMAND_PERCENT_OVER);
        let wanted = format!("{over}% over the {} of {}", unit.show(lowest), cheapest.name);
        self.remove(Requirement::OnDemandMaxPricePercentageOverLowestPrice, wanted, |t| {
            let own = price(t)?;
            own.against(lowest, 100 + u64::from(over)).is_gt().then(|| format!("costs {}", unit.show(own)))
        });
        self
    }

    /// Keeps what a group may buy as Spot at `time` in at least one of `zones`, each zone having its own limit.
    #[must_use]
    pub fn spot_protected(mut self, asked: &InstanceRequirements, unit: PriceUnit, zones: &[Zone], time: Time) -> Self {
        let catalog = self.catalog;
        let price = |t: &InstanceType, zone: &Zone| Some(unit.price(t, catalog.pool(t, zone)?.price_at(time)));
        self.remove(Requirement::Purchase, Purchase::Spot, |t| {
            let why = if t.is_sold_as_spot { "has no known Spot price there" } else { "is not sold as Spot" };
            zones.iter().all(|zone| price(t, zone).is_none()).then(|| why.to_owned())
        });

        let of_on_demand = asked.max_spot_price_as_percentage_of_optimal_on_demand_price;
        let over = asked.spot_max_price_percentage_over_lowest_price.unwrap_or(DEFAULT_SPOT_PERCENT_OVER);
        let (requirement, percent, wanted) = match of_on_demand {
            Some(of) => (Requirement::MaxSpotPriceAsPercentageOfOptimalOnDemandPrice, of.into(), format!("{of}%")),
            None => (Requirement::SpotMaxPricePercentageOverLowestPrice, 100 + u64::from(over), format!("{over}%")),
        };
        let reference_in = |zone| match of_on_demand {
            Some(_) => self.reference(|t| Some(unit.price(t, t.on_demand_rate()?))),
            None => self.reference(|t| price(t, zone)),
        };
        let references: Vec<_> = zones.iter().filter_map(|zone| Some((zone, reference_in(zone)?))).collect();
        self.remove(requirement, wanted, |t| {
            let mut offers =
                references.iter().filter_map(|&(zone, reference)| Some((zone, price(t, zone)?, reference)));
            if offers.clone().any(|(_, own, (_, lowest))| own.against(lowest, percent).is_le()) {
                return None;
            }
            let (zone, own, (cheapest, lowest)) = offers.next()?;
            Some(format!("costs {} in {zone}, against {} for {}", unit.show(own), unit.show(lowest), cheapest.name))
        });
        self
    }

    /// The matching type that sets the limit: the cheapest current C, M or R type, else the cheapest current one, else
    /// the cheapest. Types that only their price has removed still count, so that one protection cannot move the other.
    fn reference(&self, price: impl Fn(&InstanceType) -> Option<UnitPrice>) -> Option<(&'a InstanceType, UnitPrice)> {
        let tier = |t: &InstanceType| match t.generation {
            Generation::Current if t.cmr_generation().is_some() => 0,
            Generation::Current => 1,
            Generation::Previous => 2,
        };
        let overpriced = self.removed.iter().filter(|removal| removal.requirement.is_about_price());
        let matched = self.kept.iter().copied().chain(overpriced.map(|removal| removal.instance_type));
        matched
            .filter_map(|t| Some((t, price(t)?)))
            .min_by(|(a, a_price), (b, b_price)| tier(a).cmp(&tier(b)).then(a_price.against(*b_price, 100)))
    }
}

impl Requirement {
    fn is_about_price(self) -> bool {
        matches!(
            self,
            Self::Purchase
                | Self::OnDemandMaxPricePercentageOverLowestPrice
                | Self::SpotMaxPricePercentageOverLowestPrice
                | Self::MaxSpotPriceAsPercentageOfOptimalOnDemandPrice
        )
    }
}
