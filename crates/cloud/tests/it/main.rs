#![allow(clippy::unwrap_used)]

mod fleet;
mod policies;
