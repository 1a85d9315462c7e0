//! Reads users' files into the model, with source positions.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod de;
pub mod document;
pub mod exemptions;
pub mod history;
pub mod requirements;
pub mod schema;
pub mod spot_history;
pub mod text;
pub mod trace;
pub mod yaml;

mod api;
mod cloudformation;
mod linting;
mod scenario;
mod sources;
mod stack;
mod terraform;

pub use api::{ProviderFile, load_provider};
pub use linting::{Grouping, stacks_to_check};
pub use scenario::{Overrides, load, load_before, revise};
pub use sources::{find_stacks, is_terraform, may_be_stack};
pub use stack::{Loaded, Parameters, load_stack, read_boot, read_stack};
pub use terraform::plan::{may_hold_secrets, parse as parse_plan};
pub use terraform::source::outputs as terraform_outputs;
