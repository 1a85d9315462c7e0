//! The simulated cloud behind AWS's APIs. It translates and stores; what happens and what is refused is up to `cloud`.
//!
//! This crate is internal to plimsoll and has no stable API.

mod account;
pub mod api;
mod http;
mod journal;
mod keeper;
pub mod records;
pub mod store;
mod throttle;

pub use account::Account;
pub use keeper::Speed;

pub use self::http::{Conditions, LONGEST_READ_LAG, Limits, Options, Server, UpstreamUrl};
