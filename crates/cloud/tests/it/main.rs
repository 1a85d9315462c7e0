#![allow(clippy::unwrap_used)]

mod deploy;
mod ecs;
mod fidelity;
mod fleet;
mod policies;
