//! A wider list of types, for a stack whose groups name only a few.

use std::collections::BTreeSet;

use plimsoll_catalog::{Catalog, InstanceType};
use plimsoll_model::Usd;
use plimsoll_model::requirements::TypePattern;

/// Compute-optimised, general-purpose and memory-optimised.
const CLASSES: [char; 3] = ['c', 'm', 'r'];
/// Older families are seldom cheaper, and always slower.
const OLDEST_GENERATION: u32 = 6;

/// What to give as `--types`, and the floor with that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WiderTypes {
    pub patterns: Vec<TypePattern>,
    pub floor: Usd,
}

impl WiderTypes {
    /// Whether it takes at least a twentieth off `floor`.
    pub(super) fn is_worth_trying(&self, floor: Usd) -> bool {
        self.floor < floor && self.floor <= floor.scaled(19, 20)
    }
}

/// The cheapest family of each class that is no older than `own` and has its architecture, and every size of its other
/// families: one model of GPU cannot stand in for another. `None` unless `own` has one architecture.
pub fn wider_patterns(catalog: &Catalog, own: &[&InstanceType]) -> Option<Vec<TypePattern>> {
    let architecture = own.first()?.architecture;
    if own.iter().any(|kind| kind.architecture != architecture) {
        return None;
    }
    let oldest = own.iter().filter_map(|kind| kind.cmr_generation()).fold(OLDEST_GENERATION, u32::max);
    let cheapest = |class: char| {
        let peers = catalog.types().iter().filter(|kind| {
            let is_plain = kind.family().starts_with(class) && !kind.family().ends_with("-flex");
            is_plain && kind.architecture == architecture && kind.cmr_generation() >= Some(oldest)
        });
        let priced =
            peers.filter_map(|kind| Some((kind.on_demand_rate()?.scaled(1, kind.vcpus.into()), kind.family())));
        priced.min().map(|(_, family)| family)
    };
    let special = own.iter().filter(|kind| kind.cmr_generation().is_none()).map(|kind| kind.family());
    let families: BTreeSet<_> = CLASSES.into_iter().filter_map(cheapest).chain(special).collect();
    Some(families.into_iter().map(|family| format!("{family}.*").into()).collect())
}
