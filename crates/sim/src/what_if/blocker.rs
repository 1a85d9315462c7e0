//! What would have to change before a workload could move.

use std::fmt;

use plimsoll_model::ecs::NetworkMode;
use plimsoll_model::{Declared, Position};
use serde::Serialize;

/// The run's figures are those of the workload once this is changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    /// The name of the service, run, trace or capacity provider.
    pub workload: String,
    pub kind: BlockerKind,
    pub position: Option<Position>,
}

impl Blocker {
    pub(super) fn each<T>(name: &str, of: &Declared<T>, kinds: impl IntoIterator<Item = BlockerKind>) -> Vec<Self> {
        let blocker = |kind| Self { workload: name.to_owned(), kind, position: of.origin.position.clone() };
        kinds.into_iter().map(blocker).collect()
    }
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
    LaunchType,
    NoArchitecture,
    OwnAttribute,
    LongTask,
    OwnImage,
    UserData,
    MixedPurchase,
    SpareCapacity,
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
            Self::LaunchType => "names no capacity provider",
            Self::NoArchitecture => "names no CPU architecture, and could land on either",
            Self::OwnAttribute => "has a constraint on an attribute of its own instances",
            Self::LongTask => "has tasks that outlast an instance's 14 days",
            Self::OwnImage => "names its own AMI",
            Self::UserData => "configures the agent in user data",
            Self::MixedPurchase => "mixes On-Demand and Spot in one provider",
            Self::SpareCapacity => "keeps spare instances",
        })
    }
}
