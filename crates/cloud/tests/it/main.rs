#![allow(clippy::unwrap_used)]

mod deploy;
mod ecs;
mod fleet;
mod policies;
