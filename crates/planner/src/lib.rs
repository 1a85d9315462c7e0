//! Decides which instances a capacity provider should have: a [`Snapshot`] in, [`Action`]s with reasons out.
//!
//! No I/O and no clock. A controller sees only what AWS's APIs show, and ECS, not the controller, places the tasks.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod pack;

mod action;
mod bin;
mod karpenter;
mod own;
mod snapshot;
#[cfg(test)]
mod testing;

pub use action::*;
pub use bin::Bin;
pub use karpenter::Karpenter;
pub use own::{BOOT_LIMIT, Mode, Planner};
pub use snapshot::*;

/// A policy for one provider. Its state is only its memory of earlier snapshots.
pub trait Controller {
    /// To be called at the next tick after the snapshot changes, and at the last plan's [`Plan::wake_at`].
    fn plan(&mut self, snapshot: &Snapshot) -> Plan;

    /// Why an instance of the last snapshot is still there.
    fn why_kept(&self, snapshot: &Snapshot, instance: InstanceKey) -> Option<Kept>;
}
