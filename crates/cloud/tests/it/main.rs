#![allow(clippy::unwrap_used)]

mod deploy;
mod disk;
mod ecs;
mod fidelity;
mod fleet;
mod policies;
