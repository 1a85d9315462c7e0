//! AWS's wire protocols, driven by the shapes of its API models.
//!
//! Whatever the protocol, a request or a reply is one JSON value under the model's member names, with each timestamp
//! in seconds since 1970. `scripts/build_shapes.py` generates the shapes for the operations listed in `operations/`.
//!
//! This crate is internal to plimsoll and has no stable API.

mod cbor;
mod client;
mod conform;
mod envelope;
mod fault;
mod query;
mod reshape;
mod response;
mod rest;
mod shape;
mod xml;

pub use envelope::{Envelope, Protocol};
pub use fault::Fault;
pub use shape::{Member, Operation, Service, Shape};
pub use xml::first_text;

/// No request of AWS's nests half as deep.
const MAX_DEPTH: usize = 40;
