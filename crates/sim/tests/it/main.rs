#![allow(clippy::unwrap_used)]

mod driver;
mod properties;
