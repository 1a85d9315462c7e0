//! Changes a scenario's settings, and searches for the cheapest.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod setting;

mod caveats;
mod confirm;
mod figures;
mod frontier;
mod lab;
mod limits;
mod search;
mod space;
mod tune;
mod tuning;
mod workers;

pub use figures::Figures;
pub use limits::{Bound, Breach, Limits};
pub use tune::{Request, tune};
pub use tuning::*;
pub use workers::Watcher;
