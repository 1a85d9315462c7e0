//! Why groups do what they do, as data and as sentences.

use std::fmt;

use plimsoll_model::group::{Split, TerminationPolicy};
use plimsoll_model::{Purchase, TypeName, Zone};
use serde::{Deserialize, Serialize};

use crate::ec2::Refusal;

/// What changed a desired capacity. It displays as the subject of a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Cause {
    Created,
    Updated,
    Request,
    LaunchInstances,
    InstanceTerminated,
    ManagedScaling,
    Policy { name: String },
    Schedule { name: String },
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Created => f.write_str("Creating the group"),
            Self::Updated => f.write_str("An update of the group"),
            Self::Request => f.write_str("A request"),
            Self::LaunchInstances => f.write_str("A request to launch instances"),
            Self::InstanceTerminated => f.write_str("A request to terminate an instance"),
            Self::ManagedScaling => f.write_str("Managed scaling"),
            Self::Policy { name } => write!(f, "The scaling policy {name}"),
            Self::Schedule { name } => write!(f, "The scheduled action {name}"),
        }
    }
}

/// Why a group wanted one more instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Need {
    /// `capacity` leaves out instances that are being replaced.
    BelowDesired {
        desired: u32,
        capacity: u32,
    },
    ZoneBalance,
    WarmPool {
        size: u32,
    },
    Requested,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BelowDesired { desired, capacity } => write!(f, "The group had {capacity} of a desired {desired}."),
            Self::ZoneBalance => f.write_str("The group's zones were out of balance."),
            Self::WarmPool { size } => write!(f, "The warm pool was below its size of {size}."),
            Self::Requested => f.write_str("The launch was requested."),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ZoneChoice {
    Emptiest,
    /// The emptier zones had nothing to launch.
    Fallback,
    Requested,
}

/// The rule that chose a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Strategy {
    OnlyType,
    Prioritized,
    LowestPrice,
    /// Spot's `lowest-price`.
    CheapestPools {
        pools: u32,
    },
    CapacityOptimized,
    CapacityOptimizedPrioritized,
    PriceCapacityOptimized,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LaunchReason {
    pub need: Need,
    /// For a group that buys both On-Demand and Spot, the share of each.
    pub split: Option<Split>,
    pub zone: ZoneChoice,
    pub strategy: Strategy,
    /// The first pool that the group would have preferred.
    pub passed_over: Option<PoolRefusal>,
}

impl fmt::Display for LaunchReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.need)?;
        if let Some(Split { on_demand, spot }) = self.split {
            write!(f, " Its mix is {on_demand} On-Demand and {spot} Spot.")?;
        }
        f.write_str(match self.zone {
            ZoneChoice::Emptiest => " In its emptiest zone it took ",
            ZoneChoice::Fallback => " In the emptiest zone that could launch it took ",
            ZoneChoice::Requested => " In the requested zone it took ",
        })?;
        match self.strategy {
            Strategy::OnlyType => f.write_str("its only type."),
            Strategy::Prioritized => f.write_str("the first listed type that was available."),
            Strategy::LowestPrice => f.write_str("the cheapest available type."),
            Strategy::CheapestPools { pools: 1 } => f.write_str("the cheapest available Spot pool."),
            Strategy::CheapestPools { pools } => write!(f, "the least used of the {pools} cheapest Spot pools."),
            Strategy::CapacityOptimized => f.write_str("the deepest Spot pool."),
            Strategy::CapacityOptimizedPrioritized => f.write_str("the first listed of the deepest Spot pools."),
            Strategy::PriceCapacityOptimized => f.write_str("the cheapest of the deepest Spot pools."),
        }?;
        self.passed_over.iter().try_for_each(|pool| write!(f, " {pool}."))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PoolRefusal {
    pub instance_type: TypeName,
    pub zone: Zone,
    pub refusal: Refusal,
}

impl fmt::Display for PoolRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {} {}", self.instance_type, self.zone, self.refusal)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchFailure {
    pub purchase: Purchase,
    /// In capacity units.
    pub missing: u32,
    /// Every pool that was tried.
    pub refused: Vec<PoolRefusal>,
}

impl fmt::Display for LaunchFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The group is short of {} {}", self.missing, self.purchase)?;
        match self.refused.as_slice() {
            [] => f.write_str("."),
            [only] => write!(f, ": {only}."),
            [first, ..] => write!(f, ": {first}, and all {} pools refused.", self.refused.len()),
        }?;
        if self.purchase == Purchase::Spot {
            f.write_str(" A group never falls back to On-Demand.")?;
        }
        Ok(())
    }
}

/// Why a healthy instance is exchanged for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replacement {
    ZoneBalance,
    PurchaseMix,
    Lifetime,
    SpotAtRisk,
    Refresh,
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ZoneBalance => "Its zone had more than its share of the group.",
            Self::PurchaseMix => "The group's mix of On-Demand and Spot changed.",
            Self::Lifetime => "It reached the group's maximum instance lifetime.",
            Self::Refresh => "An instance refresh replaced it.",
            Self::SpotAtRisk => "EC2 warned of an interruption, and the group has capacity rebalancing.",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Termination {
    ScaleIn { desired: u32, capacity: u32, policy: TerminationPolicy },
    Replaced { why: Replacement },
    Unhealthy,
    MarkedUnhealthy,
    LaunchAbandoned,
    WarmPoolTooLarge { size: u32 },
    Requested,
    GroupDeleted,
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ScaleIn { desired, capacity, policy } => write!(
                f,
                "The group had {capacity} for a desired {desired}. Of the unprotected instances in the fullest zone, \
                 this one came first by {policy}."
            ),
            Self::Replaced { why } => why.fmt(f),
            Self::Unhealthy => f.write_str("It failed its health check, as it was no longer running."),
            Self::MarkedUnhealthy => f.write_str("A request marked it as unhealthy."),
            Self::LaunchAbandoned => f.write_str("A launch hook ended with ABANDON."),
            Self::WarmPoolTooLarge { size } => write!(f, "The warm pool was above its size of {size}."),
            Self::Requested => f.write_str("Its termination was requested."),
            Self::GroupDeleted => f.write_str("Its group was deleted."),
        }
    }
}

/// Why a group stays off its desired capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Obstacle {
    AllProtected {
        desired: u32,
        capacity: u32,
    },
    /// Every unprotected instance weighs more than the surplus.
    Indivisible {
        desired: u32,
        capacity: u32,
    },
    TerminateSuspended {
        desired: u32,
        capacity: u32,
    },
    LaunchSuspended {
        desired: u32,
        capacity: u32,
    },
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (desired, capacity, obstacle) = match self {
            Self::AllProtected { desired, capacity } => {
                (desired, capacity, "all remaining instances are protected from scale-in")
            }
            Self::Indivisible { desired, capacity } => {
                (desired, capacity, "removing any instance would leave too little")
            }
            Self::TerminateSuspended { desired, capacity } => (desired, capacity, "its Terminate process is suspended"),
            Self::LaunchSuspended { desired, capacity } => (desired, capacity, "its Launch process is suspended"),
        };
        write!(f, "The group has {capacity} for a desired {desired}, but {obstacle}.")
    }
}
