//! Finds what is wrong or wasteful in a stack. One rule a file, and no knowledge of file formats.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod context;
pub mod rules;
pub mod spelling;

mod boot;
mod drift;
mod finding;
mod pools;
mod purchase;

use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_cloud::{Cloud, Settings};
use plimsoll_model::stack::Stack;

pub use context::Context;
pub use finding::{Finding, Severity};
pub use rules::Rule;

/// What every rule finds in `stack`, in the order of the files.
pub fn check(stack: &Stack, catalog: &Arc<Catalog>) -> Vec<Finding> {
    let mut cloud = Cloud::new(Arc::clone(catalog), Settings::default());
    let refusals = cloud.deploy(stack).err().unwrap_or_default();
    let mut findings: Vec<_> = refusals.0.into_iter().filter_map(Finding::of_refusal).collect();
    let context = Context::new(stack, &cloud);
    findings.extend(rules::ALL.iter().filter_map(|rule| rule.find).flat_map(|find| find(&context)));
    findings.sort_by(|a, b| (&a.position, a.rule, &a.message).cmp(&(&b.position, b.rule, &b.message)));
    findings.dedup();
    findings
}
