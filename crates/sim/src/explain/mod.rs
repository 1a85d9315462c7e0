//! The few things that mattered in a run, as data, worked out from its events.
//!
//! Memory grows with instances and not with tasks, and an event takes constant time.

mod backlog;
mod cause;
mod deployments;
mod ledger;
mod occupancy;
mod queue;
mod rank;
mod tally;
mod watch;

pub use cause::{Cause, Dimension, Explanation, Loss, Shares};
pub use queue::Refusal;
pub use watch::Explainer;
