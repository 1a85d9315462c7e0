//! The result of `plimsoll instances`.

mod json;
mod text;

use plimsoll_catalog::{Catalog, InstanceType, Removal, Selection, SpotSource, price_caveats};
use plimsoll_model::{Diagnostic, Rate, Time};

pub struct Listing<'a> {
    pub catalog: &'a Catalog,
    pub sections: Vec<Section<'a>>,
    /// The type that the user asked about.
    pub why: Option<&'a InstanceType>,
    pub shows_spot: bool,
}

pub struct Section<'a> {
    /// The group that may launch these types, in the listing of a stack.
    pub group: Option<String>,
    pub selection: Selection<'a>,
}

impl<'a> Listing<'a> {
    /// What was assumed, and which of the listed prices to distrust.
    pub fn notes(&self) -> Vec<Diagnostic> {
        let assumed = self.sections.iter().flat_map(|section| section.selection.assumptions());
        let shown = self.why.map_or_else(|| self.all_types(), |instance_type| vec![instance_type]);
        assumed.cloned().chain(price_caveats(shown)).collect()
    }

    fn all_types(&self) -> Vec<&'a InstanceType> {
        by_family_and_size(self.sections.iter().flat_map(|section| section.selection.types()))
    }

    /// The latest Spot price in the cheapest zone. A recorded price outranks any modelled one.
    fn spot(&self, instance_type: &InstanceType) -> Option<(Rate, SpotSource)> {
        let pools = self.catalog.zones().iter().filter_map(|zone| self.catalog.spot(instance_type.name.as_str(), zone));
        let prices = pools.map(|pool| (pool.price_at(Time::NEVER), pool.source()));
        prices.min_by_key(|&(rate, source)| (source == SpotSource::Modelled, rate))
    }
}

impl<'a> Section<'a> {
    /// One removal for each requirement that removed any type, and how many it removed.
    fn tally(&self) -> Vec<(&Removal<'a>, usize)> {
        let alike = |a: &Removal, b: &Removal| (a.requirement, &a.wanted) == (b.requirement, &b.wanted);
        self.selection.removed().chunk_by(alike).map(|removals| (&removals[0], removals.len())).collect()
    }

    fn verdict(&self, instance_type: &InstanceType) -> String {
        let name = &instance_type.name;
        match (&self.group, self.selection.why_not(name.as_str())) {
            (None, None) => format!("{name} matches."),
            (None, Some(removal)) => format!("{name} does not match: {removal}."),
            (Some(group), None) => format!("{group} may launch {name}."),
            (Some(group), Some(removal)) => format!("{group} will not launch {name}: {removal}."),
        }
    }
}

fn by_family_and_size<'a, 'b>(types: impl IntoIterator<Item = &'b &'a InstanceType>) -> Vec<&'a InstanceType>
where
    'a: 'b,
{
    let mut types: Vec<&InstanceType> = types.into_iter().copied().collect();
    types.sort_by_key(|&t| (t.family(), t.vcpus, t.memory_mib, &t.name));
    types.dedup_by_key(|t| &t.name);
    types
}
