//! The result of `plimsoll pack`.

mod json;
mod text;

use plimsoll_catalog::{InstanceType, MemorySource, PriceSource, price_caveats};
use plimsoll_model::{Diagnostic, Region};
use plimsoll_planner::pack::{Candidate, Demand, Packed, Packing};

use crate::text::list;

pub struct Fleet<'a> {
    pub region: &'a Region,
    /// One for each candidate.
    pub types: &'a [&'a InstanceType],
    pub candidates: &'a [Candidate],
    pub demands: &'a [Demand],
    /// A name for each demand, if they are a stack's services.
    pub services: Option<Vec<&'a str>>,
    pub packing: &'a Packing,
}

impl Fleet<'_> {
    /// Which figures of the chosen types are not known for sure.
    pub fn notes(&self) -> Vec<Diagnostic> {
        let chosen = || self.by_type().map(|instances| self.types[instances[0].candidate]);
        let names = |applies: fn(&InstanceType) -> bool| {
            let names: Vec<String> = chosen().filter(|t| applies(t)).map(|t| t.name.to_string()).collect();
            (!names.is_empty())
                .then(|| if names.len() > 4 { format!("{} of the types", names.len()) } else { list(&names) })
        };
        let memory = names(|t| t.registered_memory_source == MemorySource::Assumed).map(|names| {
            let percent = plimsoll_catalog::DEFAULT_REGISTERED_PERCENT;
            Diagnostic::assumption(format!("ECS registers {percent}% of the memory of {names}"))
        });
        let prices = names(|t| t.on_demand.is_some_and(|price| price.source == PriceSource::Estimated))
            .map(|names| Diagnostic::assumption(format!("the price of {names} is estimated from a similar family")));
        memory.into_iter().chain(prices).chain(price_caveats(chosen())).collect()
    }

    fn by_type(&self) -> impl Iterator<Item = &[Packed]> {
        self.packing.instances.chunk_by(|a, b| a.candidate == b.candidate)
    }
}
