//! Terminal, JSON and HTML views of results.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod change;
pub mod diagnostics;
pub mod findings;
pub mod gates;
pub mod html;
pub mod instances;
pub mod json;
pub mod markdown;
pub mod pack;
pub mod terminal;
pub mod text;
pub mod tuning;

mod event_log;
mod notes;
mod saving;
mod wording;

pub use event_log::EventLog;
