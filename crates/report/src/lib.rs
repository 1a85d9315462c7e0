//! Terminal and JSON views of results.
//!
//! This crate is internal to plimsoll and has no stable API.
