//! Finds what is wrong or wasteful in a stack. One rule a file, and no knowledge of file formats.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod context;
pub mod rules;
pub mod spelling;

mod boot;
mod drift;
mod finding;
mod outcome;
mod pools;
mod purchase;
mod reference;

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_model::stack::Stack;

pub use context::Context;
pub use finding::{Finding, Severity};
pub use outcome::Outcome;
pub use reference::reference;
pub use rules::Rule;

/// What every rule finds in `stack`, in the order of the files.
pub fn check(stack: &Stack, catalog: &Arc<Catalog>) -> Vec<Finding> {
    let mut outcome = Outcome::default();
    outcome.add(stack, catalog);
    outcome.settled().findings
}
