//! EC2 instance types, zones and prices.
//!
//! This crate is internal to plimsoll and has no stable API.

/// The instance types of one region.
#[derive(Clone, Debug)]
pub struct Catalog {}
