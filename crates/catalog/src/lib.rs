//! EC2 instance types, zones and prices, and the matching of requirements against them.
//!
//! This crate is internal to plimsoll and has no stable API.

mod caveats;
mod data;
mod fargate;
mod fresh;
mod instance_type;
mod registration;
mod selection;
mod spot;
mod storage;
mod tariff;
mod unknown;

use plimsoll_model::assumptions::Ec2Assumptions;
use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Diagnostic, Rate, Region, Zone, nearest};

pub use caveats::{price_caveats, unpriced_note};
pub use fresh::{Fresh, FreshAccelerator, FreshStorage, FreshType};
pub use instance_type::{Accelerator, InstanceType, LocalStorage, MemorySource, Price, PriceSource};
pub use registration::DEFAULT_REGISTERED_PERCENT;
pub use selection::{PriceUnit, Removal, Requirement, Selection};
pub use spot::{SpotHistory, SpotPool, SpotSource};
pub use tariff::Tariff;
pub use unknown::UnknownType;

pub const DEFAULT_REGION: &str = "us-east-1";

/// What EC2 offers in one region.
#[derive(Clone, Debug)]
pub struct Catalog {
    region: Region,
    zones: Vec<Zone>,
    /// Sorted by name.
    types: Vec<InstanceType>,
    spot_history: SpotHistory,
    interruption_shares: Vec<(TypePattern, f64)>,
    /// Dollars a month.
    pub ebs: Tariff,
    /// Dollars an hour.
    pub fargate: Tariff,
    /// The size of a volume whose launch template gives none.
    pub root_volume_gib: u32,
}

impl Catalog {
    pub fn regions() -> impl Iterator<Item = &'static str> {
        data::REGIONS.iter().map(|(region, _)| *region)
    }

    pub fn for_region(region: &Region) -> Result<Self, Diagnostic> {
        if let Some(installed) = fresh::installed(region) {
            return Ok(installed.clone());
        }
        let Some((zones, types)) = data::load(region.as_str()) else {
            let help = match nearest(region.as_str(), Self::regions()) {
                Some(other) => format!("did you mean `{other}`?"),
                None => format!("use one of {}", Self::regions().collect::<Vec<_>>().join(", ")),
            };
            return Err(Diagnostic::unusable(format!("the catalog has no region `{region}`")).help(help));
        };
        Ok(Self::of(region, zones, types))
    }

    fn of(region: &Region, zones: Vec<Zone>, types: Vec<InstanceType>) -> Self {
        Self {
            ebs: Tariff::load(storage::PRICES, region, &types),
            fargate: Tariff::load(fargate::PRICES, region, &types),
            root_volume_gib: Ec2Assumptions::default().root_volume_gib,
            region: region.clone(),
            zones,
            types,
            spot_history: SpotHistory::default(),
            interruption_shares: Vec::new(),
        }
    }

    pub fn region(&self) -> &Region {
        &self.region
    }

    /// In alphabetical order.
    pub fn zones(&self) -> &[Zone] {
        &self.zones
    }

    /// Every type that the region offers, in the order of their names.
    pub fn types(&self) -> &[InstanceType] {
        &self.types
    }

    pub fn get(&self, name: &str) -> Option<&InstanceType> {
        self.index_of(name).ok().map(|index| &self.types[index])
    }

    /// Like [`Self::get`], for a name that a user wrote.
    pub fn lookup(&self, name: &str) -> Result<&InstanceType, UnknownType> {
        self.get(name).ok_or_else(|| UnknownType::diagnose(name, self))
    }

    pub fn is_offered(&self, name: &str, zone: &Zone) -> bool {
        self.get(name).is_some_and(|instance_type| self.offers(instance_type, zone))
    }

    pub fn zones_of<'a>(&'a self, instance_type: &'a InstanceType) -> impl Iterator<Item = &'a Zone> {
        self.zones.iter().filter(|zone| self.offers(instance_type, zone))
    }

    /// `None` if the type is not sold as Spot in the zone, or has no known price.
    pub fn spot(&self, name: &str, zone: &Zone) -> Option<SpotPool<'_>> {
        self.pool(self.get(name)?, zone)
    }

    /// All the region's types, to be narrowed down.
    pub fn select(&self) -> Selection<'_> {
        Selection::new(self, self.types.iter().collect())
    }

    /// The named types in the given order, to be narrowed down. Those that the region lacks are left out.
    pub fn select_from<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Selection<'_> {
        Selection::new(self, names.into_iter().filter_map(|name| self.get(name)).collect())
    }

    /// The types that a user's patterns name. Unlike AWS, this takes a pattern that names none for a mistake, and so
    /// too a list in which no type has a price.
    pub fn select_named(&self, patterns: &[TypePattern]) -> Result<Selection<'_>, Diagnostic> {
        patterns.iter().try_for_each(|pattern| self.check_pattern(pattern))?;
        let named = self.select().named(patterns);
        if named.types().iter().all(|instance_type| instance_type.on_demand.is_none()) {
            return Err(caveats::none_priced(named.types(), &self.region));
        }
        Ok(named)
    }

    /// Replaces a type's On-Demand price. Its modelled Spot prices follow.
    pub fn set_on_demand_price(&mut self, name: &str, rate: Rate) -> Result<(), Diagnostic> {
        if rate <= Rate::ZERO {
            let message = format!("the price of {name} is {}", rate.dollars());
            return Err(Diagnostic::unusable(message).help("give a price above 0, in US dollars an hour"));
        }
        self.get_mut(name)?.on_demand = Some(Price { rate, source: PriceSource::Given, date: None });
        Ok(())
    }

    pub fn set_registered_memory(&mut self, name: &str, registered_mib: u32) -> Result<(), Diagnostic> {
        let instance_type = self.get_mut(name)?;
        let nominal = instance_type.memory_mib;
        if !(1..=nominal).contains(&registered_mib) {
            let message = format!("{name} has {nominal} MiB, and cannot register {registered_mib}");
            return Err(Diagnostic::unusable(message).help(format!("give 1 to {nominal} MiB")));
        }
        instance_type.registered_memory_mib = registered_mib;
        instance_type.registered_memory_source = MemorySource::Given;
        Ok(())
    }

    /// Replaces [`DEFAULT_REGISTERED_PERCENT`], for the types that have no figure of their own.
    pub fn set_registered_percent(&mut self, percent: u32) -> Result<(), Diagnostic> {
        if !(1..=100).contains(&percent) {
            let message = format!("an instance cannot register {percent}% of its memory");
            return Err(Diagnostic::unusable(message).help("give 1 to 100"));
        }
        for assumed in self.types.iter_mut().filter(|t| t.registered_memory_source == MemorySource::Assumed) {
            assumed.registered_memory_mib = registration::percent_of(assumed.memory_mib, percent);
        }
        Ok(())
    }

    /// Replaces the modelled prices of the pools that `history` covers.
    pub fn set_spot_history(&mut self, history: SpotHistory) -> Result<(), Diagnostic> {
        if !history.pools().any(|(name, zone)| self.is_offered(name.as_str(), zone)) {
            let region = &self.region;
            let message = format!("the Spot price history has no price for a type and zone of {region}");
            return Err(Diagnostic::unusable(message).help(format!("export it with `--region {region}`")));
        }
        self.spot_history = history;
        Ok(())
    }

    /// Sets the share, from 0 to below 1, of these types' Spot Instances that EC2 takes back in a month. Where patterns
    /// overlap, the one with the most characters other than `*` counts, and of those the last.
    pub fn set_interruption_share(&mut self, pattern: TypePattern, monthly_share: f64) -> Result<(), Diagnostic> {
        self.check_pattern(&pattern)?;
        if !(0.0..1.0).contains(&monthly_share) {
            let message = format!("{}% of `{pattern}` cannot be interrupted in a month", monthly_share * 100.0);
            return Err(Diagnostic::unusable(message).help("give at least 0% and less than 100%"));
        }
        self.interruption_shares.push((pattern, monthly_share));
        self.interruption_shares.sort_by_key(|(pattern, _)| pattern.as_str().replace('*', "").len());
        Ok(())
    }

    fn index_of(&self, name: &str) -> Result<usize, usize> {
        self.types.binary_search_by(|instance_type| instance_type.name.as_str().cmp(name))
    }

    fn get_mut(&mut self, name: &str) -> Result<&mut InstanceType, Diagnostic> {
        let index = self.index_of(name).map_err(|_| UnknownType::diagnose(name, self).unusable())?;
        Ok(&mut self.types[index])
    }

    fn offers(&self, instance_type: &InstanceType, zone: &Zone) -> bool {
        let letter = zone.as_str().strip_prefix(self.region.as_str());
        letter.is_some_and(|letter| letter.len() == 1 && instance_type.zone_letters.contains(letter))
    }

    fn pool(&self, instance_type: &InstanceType, zone: &Zone) -> Option<SpotPool<'_>> {
        if !instance_type.is_sold_as_spot || !self.offers(instance_type, zone) {
            return None;
        }
        let name = &instance_type.name;
        let given = self.interruption_shares.iter().rfind(|(pattern, _)| pattern.matches(name.as_str()));
        let history = self.spot_history.of(name, zone);
        SpotPool::new(instance_type, &self.region, zone, history, given.map(|(_, share)| *share))
    }

    fn check_pattern(&self, pattern: &TypePattern) -> Result<(), Diagnostic> {
        if let Some(violation) = pattern.validate() {
            return Err(Diagnostic::unusable(violation.message).help(violation.help));
        }
        let names_a_type = self.types.iter().any(|instance_type| pattern.matches(instance_type.name.as_str()));
        if names_a_type { Ok(()) } else { Err(UnknownType::diagnose(pattern.as_str(), self).unusable()) }
    }
}
