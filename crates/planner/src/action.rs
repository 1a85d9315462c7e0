//! What a controller decides, and why.

use std::fmt;

use plimsoll_model::{Rate, Resources, Seconds, Time, counted};
use serde::{Serialize, Serializer};

use crate::{Hold, InstanceKey, OfferId, ZoneId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// In the order in which to carry them out.
    pub actions: Vec<(Action, Reason)>,
    /// When to plan again even if nothing changes.
    pub wake_at: Option<Time>,
}

impl Plan {
    pub fn push(&mut self, action: Action, reason: Reason) {
        self.actions.push((action, reason));
    }

    pub fn wake_by(&mut self, time: Time) {
        self.wake_at = Some(self.wake_at.map_or(time, |earlier| earlier.min(time)));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Launch {
        offer: OfferId,
        zone: ZoneId,
        count: u32,
    },
    /// Bars new tasks and has ECS move those of services. Standalone tasks run on.
    Drain(InstanceKey),
    Activate(InstanceKey),
    /// Drains an instance, sees it empty twice and terminates it. One that turns out to have a task is left as it was.
    Remove(InstanceKey),
    /// Gives up an instance that EC2 is about to take, so that its group does not buy a second replacement.
    Abandon(InstanceKey),
    /// Nothing is done. The reason says what is not, and is given once.
    Refrain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reason {
    /// `expected` more are assumed to be behind a full queue.
    TasksWaiting {
        tasks: u32,
        expected: u32,
    },
    Headroom,
    SpotWarning,
    Idle {
        for_s: Seconds,
        timeout_s: Seconds,
    },
    NeverRegistered {
        after_s: Seconds,
    },
    Consolidation(Move),
    MoveStuck {
        after_s: Seconds,
    },
    /// Tasks began to wait during a move.
    MoveCalledOff {
        tasks: u32,
    },
    /// A move emptied the instance, but the group may have no fewer than `size`.
    StillNeeded {
        size: u32,
    },
    /// A spare, on which the tasks of a move must not land.
    ClosedForMove,
    /// A spare that was closed for a move.
    Reopened,
    /// The rest of the fleet can take the work that comes, so this instance is left to empty.
    ThinlyUsed {
        used_percent: u32,
    },
    /// A task far smaller than the instance could land on it and keep it for long.
    Oversized,
    /// The tasks that are arriving would leave too much of its CPU or memory unused.
    Unsuited,
    FitsNoType {
        size: Resources,
    },
    NeverPlaced {
        size: Resources,
    },
    AtMaximum {
        max: u32,
    },
}

/// A consolidation: some instances go, and perhaps others come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Move {
    pub removed: u32,
    pub added: u32,
    pub tasks: u32,
    #[serde(rename = "saves_usd_per_hour", serialize_with = "in_dollars")]
    pub saves: Rate,
}

fn in_dollars<S: Serializer>(rate: &Rate, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(rate.dollars())
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TasksWaiting { tasks, expected: 0 } => {
                write!(f, "{} waited with no room on the way.", counted(tasks, "task"))
            }
            Self::TasksWaiting { tasks, expected } => {
                write!(f, "{} filled the queue, and about {expected} more may be behind it.", counted(tasks, "task"))
            }
            Self::Headroom => f.write_str("The fleet had less than the headroom that was asked for."),
            Self::SpotWarning => f.write_str("EC2 is about to take a Spot Instance back."),
            Self::Idle { for_s, timeout_s } => write!(f, "It had no task for {for_s}, and the timeout is {timeout_s}."),
            Self::NeverRegistered { after_s } => write!(f, "It had not joined the cluster after {after_s}."),
            Self::Consolidation(Move { removed, added, tasks, saves }) => {
                let to = if added == 0 { "room that is free".to_owned() } else { counted(added, "new instance") };
                write!(
                    f,
                    "Moving {} from {} to {to} saves {saves}.",
                    counted(tasks, "task"),
                    counted(removed, "instance")
                )
            }
            Self::MoveStuck { after_s } => write!(f, "Its tasks had not moved after {after_s}, so the move is undone."),
            Self::MoveCalledOff { tasks } => {
                write!(f, "{} began to wait, so the move is undone.", counted(tasks, "task"))
            }
            Self::StillNeeded { size } => {
                write!(f, "It is empty, but stays because the group's minimum or target asks for a size of {size}.")
            }
            Self::ClosedForMove => f.write_str(
                "It is a spare, closed during a move: if a task landed on it, managed scaling would buy another.",
            ),
            Self::Reopened => f.write_str("It was closed for a move, and need be no longer."),
            Self::ThinlyUsed { used_percent } => write!(
                f,
                "Standalone tasks use {used_percent}% of it and other instances have room, so it is left to empty."
            ),
            Self::Unsuited => f.write_str("The tasks that are arriving would cost at least 15% more on its type."),
            Self::Oversized => f.write_str("A much smaller task could land on it and keep it for long."),
            Self::FitsNoType { size } => write!(f, "A task of {size} fits none of the types that may be bought."),
            Self::NeverPlaced { size } => {
                write!(f, "ECS left a task of {size} waiting beside two empty instances, so no more are bought for it.")
            }
            Self::AtMaximum { max } => write!(f, "More instances are needed, but the group's maximum is {max}."),
        }
    }
}

/// Why an instance is still there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kept {
    Starting,
    Leaving,
    /// It is draining, and goes when its tasks have.
    Emptying,
    /// Someone else set it to `DRAINING`.
    DrainedByOthers,
    Idle {
        until_s: Time,
    },
    Headroom,
    /// A target below 100 asks for spare instances.
    Spare,
    AtMinimum,
    /// It is about to take the tasks of instances that are being consolidated.
    Replacement,
    Held {
        by: Hold,
    },
    TooYoung {
        until_s: Time,
    },
    /// A move of its tasks is weighed only once the group has settled.
    AwaitsTurn,
    /// No move that was tried saves enough to be worth it.
    WorthKeeping {
        used_percent: u32,
    },
}

impl fmt::Display for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Starting => f.write_str("It is still starting."),
            Self::Leaving => f.write_str("It is being removed."),
            Self::Emptying => f.write_str("It takes no new tasks, and goes when its last one has."),
            Self::DrainedByOthers => f.write_str("Someone else is draining it."),
            Self::Idle { until_s } => write!(f, "It is idle, and goes at {until_s} unless a task comes."),
            Self::Headroom => f.write_str("It holds headroom that was asked for."),
            Self::Spare => f.write_str("The provider's target asks for spare instances."),
            Self::AtMinimum => f.write_str("The group is at its minimum size."),
            Self::Replacement => f.write_str("It is about to take the tasks of dearer instances."),
            Self::Held { by } => f.write_str(match by {
                Hold::StandaloneTask => "It runs a standalone task, which nothing would restart.",
                Hold::ProtectedTask => "It runs a protected task.",
                Hold::Deployment => "It runs a task of a service that is being deployed.",
                Hold::BelowStrength => "It runs a task of a service that is below its desired count.",
                Hold::NoRoomToReplace => "It runs a task of a service that may neither start nor stop one more.",
                Hold::LastTask => "It runs the only task of a service that may stop it before another starts.",
            }),
            Self::TooYoung { until_s } => write!(f, "It is too new to be consolidated before {until_s}."),
            Self::AwaitsTurn => {
                f.write_str("It has room to spare, and is looked at again once other moves and changes are over.")
            }
            Self::WorthKeeping { used_percent } => {
                write!(f, "It is {used_percent}% used, and no move that was tried saves enough to be worth it.")
            }
        }
    }
}
