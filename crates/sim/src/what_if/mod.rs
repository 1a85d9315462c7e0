//! Policies that are another stack: the same work, on another kind of capacity.

mod blocker;
pub mod fargate;

pub use blocker::{Blocker, BlockerKind};
