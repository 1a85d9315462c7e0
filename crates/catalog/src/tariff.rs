//! The unit prices of a service other than EC2, in one region.

use plimsoll_model::{Diagnostic, Region, Usd, nearest};

use crate::{InstanceType, PriceSource};

/// Types that stand for a region's price level, each with its hourly price in us-east-1. Every region has one.
const YARDSTICKS: [(&str, f64); 2] = [("m5.large", 0.096), ("m6i.large", 0.096)];
const DEAREST: f64 = 1000.0;

#[derive(Clone, Debug)]
pub struct Tariff {
    items: Vec<(&'static str, Usd, PriceSource)>,
    date: &'static str,
}

impl Tariff {
    /// `table` has a region, a date and a price for each item in a row, with all of us-east-1's in the first.
    ///
    /// A missing price is us-east-1's, scaled as the region's first item is, or failing that as its instances are.
    pub(crate) fn load(table: &'static str, region: &Region, types: &[InstanceType]) -> Self {
        let row = |name: &str| {
            let cells = table.lines().map(|line| line.split(',')).find(|cells| cells.clone().next() == Some(name));
            Vec::from_iter(cells.into_iter().flatten())
        };
        let (names, base, own) = (row("region"), row(crate::DEFAULT_REGION), row(region.as_str()));
        let price = |row: &[&str], column: usize| row.get(column)?.parse::<f64>().ok();
        let level = price(&own, 2).zip(price(&base, 2)).map_or_else(|| instance_level(types), |(own, base)| own / base);
        let items = names.iter().enumerate().skip(2).map(|(column, &name)| match price(&own, column) {
            Some(usd) => (name, Usd::from_dollars(usd), PriceSource::Listed),
            None => (name, Usd::from_dollars(price(&base, column).unwrap_or_default() * level), PriceSource::Estimated),
        });
        Self { items: items.collect(), date: own.get(1).unwrap_or(&base[1]) }
    }

    /// Each item's name, as a scenario writes it, with its price and where that came from.
    pub fn items(&self) -> &[(&'static str, Usd, PriceSource)] {
        &self.items
    }

    /// Where the price of the first item, which is the one most used, came from.
    pub fn source(&self) -> PriceSource {
        self.items[0].2
    }

    /// The month of the data behind the listed and estimated prices, such as `2025-03`.
    pub fn date(&self) -> &'static str {
        self.date
    }

    pub fn set(&mut self, item: &str, usd: f64) -> Result<(), Diagnostic> {
        let names = Vec::from_iter(self.items.iter().map(|(name, ..)| *name));
        let Some((_, price, source)) = self.items.iter_mut().find(|(name, ..)| *name == item) else {
            let help = nearest(item, names.iter().copied())
                .map_or_else(|| format!("use one of {}", names.join(", ")), |near| format!("did you mean `{near}`?"));
            return Err(Diagnostic::unusable(format!("there is no price named `{item}`")).help(help));
        };
        if !(0.0..=DEAREST).contains(&usd) {
            let help = format!("give 0 to {DEAREST} US dollars");
            return Err(Diagnostic::unusable(format!("the price of `{item}` is {usd}")).help(help));
        }
        (*price, *source) = (Usd::from_dollars(usd), PriceSource::Given);
        Ok(())
    }

    pub(crate) fn price(&self, item: &str) -> Usd {
        let found = self.items.iter().find(|(name, ..)| *name == item);
        found.expect("the tests price every item that the catalog asks for").1
    }
}

fn instance_level(types: &[InstanceType]) -> f64 {
    let level = |(name, base): (&str, f64)| {
        Some(types.iter().find(|kind| kind.name.as_str() == name)?.on_demand_rate()?.dollars() / base)
    };
    YARDSTICKS.into_iter().find_map(level).unwrap_or(1.0)
}
