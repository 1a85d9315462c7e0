//! How much a configuration may ask for. docs/terraform.md lists these figures.

use plimsoll_model::{Diagnostic, Position};

pub const FILE_MIB: u64 = 1;
/// Of all the files that one configuration reads.
pub const TOTAL_MIB: usize = 16;
pub const EXPRESSIONS: usize = 2_000_000;
/// Of one object as it is written.
pub const KEYS: usize = 10_000;
/// Of one `count` or `for_each`.
pub const REPETITIONS: usize = 10_000;
/// Of resources, data sources and modules together.
pub const INSTANCES: usize = 50_000;
pub const MODULE_DEPTH: usize = 16;
/// Expressions that are being evaluated at one time, through all references.
pub const EVALUATION_DEPTH: usize = 256;
pub const VALUE_DEPTH: usize = 64;
pub const TEXT_MIB: usize = 4;
/// A step is an expression evaluated, a value handled, or [`BYTES_PER_STEP`] of text.
pub const STEPS: usize = 5_000_000;
pub const BYTES_PER_STEP: usize = 32;

pub const PASS_A_PLAN: &str = "for exact values pass a plan instead: \
    `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`";

pub fn exceeded(what: &str, limit: impl std::fmt::Display, at: &Position) -> Diagnostic {
    Diagnostic::unusable(format!("{what} is past the limit of {limit}")).help(PASS_A_PLAN).at(at)
}
