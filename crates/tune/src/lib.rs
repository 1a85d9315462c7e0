//! Changes a scenario's settings, and searches for the cheapest.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod setting;
