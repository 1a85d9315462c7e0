//! The nouns of ECS capacity, their defaults and AWS's validation. No I/O and no wire formats.
//!
//! Fields carry the names of AWS's API in snake case, so that one reader serves every spelling of a document.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod assumptions;
pub mod ecs;
pub mod group;
pub mod planner;
pub mod requirements;
pub mod scaling;
pub mod scenario;
pub mod stack;

mod counts;
mod diagnostic;
mod limit;
mod money;
mod names;
mod resources;
mod source;
mod time;

pub use counts::{counted, number};
pub use diagnostic::{Diagnostic, Errors, Level, Violation};
pub use limit::Limit;
pub use money::{Rate, Usd};
pub use names::*;
pub use resources::{Architecture, CPU_UNITS_PER_VCPU, Purchase, Resources};
pub use source::{Declared, Dialect, Handling, Origin, Position, Unmodelled, Written};
pub use time::{InvalidDuration, Seconds, Time};
