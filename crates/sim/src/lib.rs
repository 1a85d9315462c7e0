//! Drives the simulated cloud with a workload and collects the results.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod explain;

mod amount;
mod bill;
mod breakdown;
mod caveats;
mod compare;
mod control;
mod driver;
mod floor;
mod gate;
mod ledger;
mod meter;
mod observer;
mod policy;
mod real;
mod run;
mod variant;
mod what_if;

pub use amount::Amount;
pub use bill::{Bill, PlanOutcome, Provenance};
pub use breakdown::{Breakdown, Part};
pub use compare::{Comparison, LeftOut, compare, compare_variants};
pub use control::{Decision, Hindrances, Shelf, Step};
pub use driver::{ASSUMED_WORKLOAD, Starter, StarterGroup, StarterService, deployed, simulate, simulate_for_at_least};
pub use floor::WiderTypes;
pub use gate::{Gate, Verdict, judge};
pub use observer::{Levels, Observer, Progress};
pub use policy::{Policy, UnknownPolicy};
pub use real::{AgainstReal, RealRow};
pub use run::*;
pub use variant::{Side, Variant};
pub use what_if::{Blocker, BlockerKind};
