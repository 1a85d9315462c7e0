//! The things that can matter in a run.

use plimsoll_cloud::ecs::Stuck;
use plimsoll_model::{ClusterName, Purchase, Resources, Seconds, ServiceName, Time, Usd};
use serde::Serialize;

/// One thing that mattered, with what it came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The capacity provider, group, cluster or workload that it happened to.
    pub subject: String,
    pub cause: Cause,
    /// The part of the bill that it accounts for.
    pub cost: Usd,
    /// The time that tasks spent waiting for capacity because of it, summed over the tasks.
    pub wait: Seconds,
}

impl Explanation {
    pub(super) fn unpriced(subject: String, cause: Cause) -> Self {
        Self { subject, cause, cost: Usd::ZERO, wait: Seconds::ZERO }
    }
}

/// Fields that end in `_s` and sum over instances are in instance-seconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    /// Tasks found the group empty. `waiting` and `step` are those of the first time.
    ColdStart {
        times: u32,
        waiting: u32,
        step: u32,
        launched: u32,
        never_used: u32,
        /// How long those were billed.
        never_used_s: Seconds,
        /// Only the alarm removed them, and no controller.
        until_alarm: bool,
    },
    /// Tasks waited for the instances that the group was created with.
    FirstBoot,
    /// Tasks waited for the metric, the alarm and a boot, with nothing else in the way.
    ScaleOut {
        times: u32,
    },
    /// Tasks found no room, where a controller does the launching.
    AwaitedLaunch,
    WarmUp {
        warm_up_s: Seconds,
        held_s: Seconds,
    },
    MaxSize {
        max_size: u32,
        held_s: Seconds,
    },
    /// The waiting tasks did not fit the group's smallest type, so the metric left them out.
    TooLarge {
        held_s: Seconds,
        /// How long instances stood empty meanwhile, with no scale-in.
        idle_s: Seconds,
    },
    /// The other fields are those of the failure that left the most `missing`, in capacity units.
    LaunchesFailed {
        short_s: Seconds,
        purchase: Purchase,
        missing: u32,
        /// How many pools refused, and what the first said.
        pools: usize,
        refusal: Option<String>,
    },
    QueueFull {
        limit: u32,
        full_s: Seconds,
    },
    /// Standalone tasks found no room and had no queue to wait in, for want of managed scaling.
    NoRoom {
        refused_s: Seconds,
    },
    TimedOut {
        times: u64,
        after_s: Seconds,
    },
    NeverStarted {
        workload: String,
        tasks: u64,
        size: Resources,
        impossible: bool,
        lacked: String,
    },
    /// Instances were billed before they could take a task.
    Booting {
        instances: u32,
        booting_s: Seconds,
    },
    IdleUntilAlarm {
        instances: u32,
        idle_s: Seconds,
    },
    IdleBesideWaiting {
        instances: u32,
        idle_s: Seconds,
    },
    /// Under a controller.
    IdleUntilRemoved {
        instances: u32,
        idle_s: Seconds,
    },
    IdleForTarget {
        target: u32,
        idle_s: Seconds,
    },
    IdleAtMinSize {
        min_size: u32,
        idle_s: Seconds,
    },
    /// ECS does not scale the group.
    IdleUnmanaged {
        idle_s: Seconds,
    },
    /// An empty group with a target below 100 launched instances for no task.
    Flapping {
        target: u32,
        times: u32,
        launched: u32,
    },
    /// Instances had too little of `exhausted` for one more task, and plenty of something else.
    Stranded {
        exhausted: Dimension,
        full_s: Seconds,
        left_share: Shares,
    },
    /// Up to `instances` at once were at most half reserved, so that every two could have been one.
    NotRepacked {
        instances: u32,
        avoidable_s: Seconds,
    },
    /// The same under a controller, which does repack.
    HalfEmpty {
        instances: u32,
        avoidable_s: Seconds,
    },
    /// Instances went away under their tasks.
    Lost {
        to: Loss,
        instances: u32,
        tasks: u64,
    },
    /// The agents were told to join `cluster`, which does not exist or is not their provider's.
    NeverJoined {
        cluster: ClusterName,
        instances: u32,
    },
    /// `launched` counts the instances that started while deployments' tasks were waiting.
    Deployments {
        services: Vec<ServiceName>,
        deployments: u32,
        longest_s: Seconds,
        launched: u32,
    },
    DeploymentStuck {
        service: ServiceName,
        since_s: Time,
        /// Set if its own percentages hold it, and not a lack of room.
        limits: Option<Stuck>,
    },
}

/// Each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Shares {
    pub cpu: f64,
    pub memory: f64,
    pub gpu: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Cpu,
    Memory,
    Interfaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    SpotInterruption,
    Failure,
    /// The group chose an instance that had tasks.
    Termination,
}
