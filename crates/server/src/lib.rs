//! The simulated cloud behind AWS's APIs. It translates and stores; what happens and what is refused is up to `cloud`.
//!
//! This crate is internal to plimsoll and has no stable API.

mod account;
pub mod api;
pub mod records;
pub mod store;

pub use account::Account;
