//! What a Managed Instances provider decided, and why.

use std::fmt;

use plimsoll_model::{ProviderName, Purchase, Rate, Resources, Seconds, TypeName, Zone, counted};
use serde::Serialize;

use crate::dollars;
use crate::ec2::InstanceId;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Launched {
    pub provider: ProviderName,
    pub instance: InstanceId,
    pub instance_type: TypeName,
    pub zone: Zone,
    pub purchase: Purchase,
    #[serde(rename = "usd_per_hour", serialize_with = "dollars::rate")]
    pub rate: Rate,
    pub reason: Bought,
}

/// The tasks that an instance was bought for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bought {
    pub tasks: u32,
    pub size: Resources,
    /// They run on instances that are to be consolidated. Otherwise they are waiting.
    pub consolidates: bool,
}

impl fmt::Display for Bought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tasks, size) = (counted(self.tasks, "task"), self.size);
        let whence = if self.consolidates { "from under-used instances" } else { "that found no room" };
        write!(f, "Of the types on offer, this is the cheapest for {tasks} {whence}, with {size} in all.")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Verdict {
    NoTypeFits {
        tasks: u32,
        lacked: String,
    },
    LaunchFailed {
        tasks: u32,
        purchase: Purchase,
        retry_s: Seconds,
    },
    Idle {
        instance: InstanceId,
        idle_s: Seconds,
    },
    /// It is empty, and `scaleInAfter` is -1.
    KeptIdle {
        instance: InstanceId,
    },
    KeptForStandaloneTask {
        instance: InstanceId,
    },
    /// It has been quiet for the scale-in delay, and goes if its tasks fit elsewhere for less.
    MayConsolidate {
        instance: InstanceId,
        quiet_s: Seconds,
    },
    Consolidate {
        instances: Vec<InstanceId>,
        tasks: u32,
        replacements: u32,
        #[serde(rename = "from_usd_per_hour", serialize_with = "dollars::rate")]
        from: Rate,
        #[serde(rename = "to_usd_per_hour", serialize_with = "dollars::rate")]
        to: Rate,
    },
    ConsolidationAbandoned {
        lost: InstanceId,
    },
    RepairDisabled {
        instance: InstanceId,
    },
    RepairWaits {
        instance: InstanceId,
        budget: u32,
    },
    DeadlinePassed {
        instance: InstanceId,
        tasks: u32,
    },
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoTypeFits { tasks, lacked } => {
                write!(f, "Nothing is bought for {}, which no type can hold: {lacked}.", counted(*tasks, "task"))
            }
            Self::LaunchFailed { tasks, purchase, retry_s } => {
                let tasks = counted(*tasks, "task");
                write!(f, "EC2 has no {purchase} capacity that holds {tasks}. ECS tries again in {retry_s}.")
            }
            Self::Idle { instance, idle_s } => write!(f, "{instance} has had no task for {idle_s}, so it goes."),
            Self::KeptIdle { instance } => write!(f, "{instance} has no task, and stays because scaleInAfter is -1."),
            Self::KeptForStandaloneTask { instance } => {
                write!(f, "{instance} is not consolidated, however little it is used, while it has a standalone task.")
            }
            Self::MayConsolidate { instance, quiet_s } => write!(
                f,
                "No task has started or stopped on {instance} for {quiet_s}. It stays unless its tasks fit elsewhere \
                 for less."
            ),
            Self::Consolidate { instances, tasks, replacements, from, to } => {
                let (tasks, instances) = (counted(*tasks, "task"), counted(instances.len() as u32, "instance"));
                write!(f, "{tasks} on {instances} at {from} can move to ")?;
                match replacements {
                    0 => f.write_str("room that is already paid for."),
                    _ => write!(f, "free room and {} at {to}.", counted(*replacements, "new instance")),
                }
            }
            Self::ConsolidationAbandoned { lost } => {
                write!(f, "The consolidation is off, because {lost}, which was bought for it, is gone.")
            }
            Self::RepairDisabled { instance } => write!(f, "{instance} is impaired, and stays: auto repair is off."),
            Self::RepairWaits { instance, budget } => {
                write!(f, "{instance} is impaired, and waits its turn: only {budget} may drain for repair at once.")
            }
            Self::DeadlinePassed { instance, tasks } => {
                write!(
                    f,
                    "{instance} has been draining for 7 days, and is terminated with {}.",
                    counted(*tasks, "task")
                )
            }
        }
    }
}
