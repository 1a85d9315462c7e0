//! What would have to change before a workload could move.

use std::fmt;

use plimsoll_model::Position;
use plimsoll_model::ecs::NetworkMode;
use serde::Serialize;

/// The run's figures are those of the workload once this is changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    /// The name of the service, run or trace.
    pub workload: String,
    pub kind: BlockerKind,
    pub position: Option<Position>,
}

/// Reads as what the workload does: `uses bridge networking`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum BlockerKind {
    NetworkMode { mode: NetworkMode },
    Daemon,
    PlacementConstraint,
    PlacementStrategy,
    Privileged,
    HostVolume,
}

impl fmt::Display for BlockerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NetworkMode { mode: NetworkMode::Bridge } => "uses bridge networking",
            Self::NetworkMode { mode: NetworkMode::Host } => "uses host networking",
            Self::NetworkMode { mode: NetworkMode::Awsvpc } => "uses awsvpc networking",
            Self::NetworkMode { mode: NetworkMode::None } => "has no network",
            Self::Daemon => "is a daemon service",
            Self::PlacementConstraint => "has placement constraints",
            Self::PlacementStrategy => "has a placement strategy",
            Self::Privileged => "has a privileged container",
            Self::HostVolume => "mounts a volume of its instance",
        })
    }
}
