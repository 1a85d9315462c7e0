#![allow(clippy::unwrap_used)]

mod deploy;
mod fleet;
mod policies;
