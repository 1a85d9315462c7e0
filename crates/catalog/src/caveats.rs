//! The prices that are missing, or known to be wrong.

use std::collections::BTreeSet;

use plimsoll_model::{Diagnostic, Region};

use crate::selection::any_of;
use crate::{InstanceType, PriceSource};

/// AWS cut the prices of the P4 and P5 families after the catalog's latest price list, and those of P6 are estimated
/// from them.
const OVERPRICED: [&str; 3] = ["p4", "p5", "p6"];

/// A warning if any of these types has a price that is known to be far off.
pub fn price_caveats<'a>(types: impl IntoIterator<Item = &'a InstanceType>) -> Option<Diagnostic> {
    let families: BTreeSet<&str> = types
        .into_iter()
        .filter(|t| t.on_demand.is_some_and(|price| price.source >= PriceSource::Listed))
        .map(InstanceType::family)
        .filter(|family| OVERPRICED.iter().any(|prefix| family.starts_with(prefix)))
        .collect();
    families.first()?;
    let message = format!(
        "the prices of {} predate AWS's price cuts of 2025, and may be up to twice today's",
        Vec::from_iter(families).join(", ")
    );
    Some(Diagnostic::warning(message).help("check AWS's price list; a scenario can give a type its own price"))
}

const GIVE_A_PRICE: &str = "a scenario can give a type a price, under `pricing.on_demand`";

/// A note if any of these types cannot be chosen for want of a price.
pub fn unpriced_note(types: &[&InstanceType]) -> Option<Diagnostic> {
    let names: Vec<_> = types.iter().filter(|t| t.on_demand.is_none()).map(|t| &t.name).collect();
    let which = if names.len() == 1 { "which is" } else { "which are" };
    let message = format!("the catalog has no price for {}, {which} left out", any_of(&names));
    (!names.is_empty()).then(|| Diagnostic::note(message).help(GIVE_A_PRICE))
}

pub(crate) fn none_priced(types: &[&InstanceType], region: &Region) -> Diagnostic {
    let names: Vec<_> = types.iter().map(|t| &t.name).collect();
    Diagnostic::unusable(format!("the catalog has no price in {region} for {}", any_of(&names)))
        .help(format!("add a type for which `plimsoll instances` lists a price; {GIVE_A_PRICE}"))
}
