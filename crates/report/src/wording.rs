//! What mattered in a run, in plain words. Every figure comes from the explanation.

use plimsoll_model::{Purchase, Seconds, ServiceName, Usd};
use plimsoll_sim::explain::{Cause, Dimension, Explanation, Loss, Shares};

use crate::text::{counted, list, number, percent, roughly};

/// What happened, and what it came to in money and in waiting.
pub(crate) fn why(explanation: &Explanation) -> String {
    let Explanation { cause, cost, wait, .. } = explanation;
    let waited = match *wait {
        Seconds::ZERO => String::new(),
        wait => format!(" Tasks waited {} in all for room.", summed(wait, "task")),
    };
    what(cause, *cost) + &waited
}

fn what(cause: &Cause, cost: Usd) -> String {
    match *cause {
        Cause::ColdStart { times, waiting, step, launched, never_used, never_used_s, until_alarm } => {
            cold_start(times, waiting, step, launched) + &spares(never_used, until_alarm.then_some(never_used_s), cost)
        }
        Cause::FirstBoot => "The run starts with a new stack, whose first instances had to boot.".to_owned(),
        Cause::ScaleOut { times } => {
            format!("The group grew {} for tasks that were already waiting.", how_often(times.into()))
        }
        Cause::AwaitedLaunch => "Tasks found no room, and depended on the controller to launch instances.".to_owned(),
        Cause::WarmUp { warm_up_s, held_s } => format!(
            "ECS adds nothing while any instance is within its warm-up of {warm_up_s}. That held back scale-out for {}.",
            roughly(held_s)
        ),
        Cause::MaxSize { max_size, held_s } => {
            format!("The group needed more than its MaxSize of {max_size} for {}.", roughly(held_s))
        }
        Cause::TooLarge { held_s, idle_s } => too_large(held_s, idle_s, cost),
        Cause::LaunchesFailed { short_s, purchase, missing, pools, ref refusal } => format!(
            "For {}, launches failed and left the group up to {missing} short of its {purchase} capacity{}.{}",
            roughly(short_s),
            refusal.as_ref().map(|first| refusals(first, pools)).unwrap_or_default(),
            if purchase == Purchase::Spot { " A group never falls back from Spot to On-Demand." } else { "" }
        ),
        Cause::QueueFull { limit, full_s } => format!(
            "The queue of {limit} PROVISIONING tasks was full for {}. ECS refused the rest, and did not scale for them.",
            roughly(full_s)
        ),
        Cause::NoRoom { refused_s } => format!(
            "For {}, ECS refused tasks that found no room. Without managed scaling it neither queues them nor adds \
             instances.",
            roughly(refused_s)
        ),
        Cause::TimedOut { times, after_s } => {
            format!("ECS stopped {} that had waited {after_s} in PROVISIONING.", counted(times, "task"))
        }
        Cause::NeverStarted { ref workload, tasks, size, ref lacked, .. } => {
            let link = if tasks == 1 { ":" } else { ", each because" };
            format!("{} of {workload} ({size}) never started{link} {lacked}.", counted(tasks, "task"))
        }
        Cause::Booting { instances, booting_s } => format!(
            "{} spent {} booting, billed but not yet able to take a task, which cost {cost}.",
            counted(instances, "instance"),
            summed(booting_s, "instance")
        ),
        Cause::IdleUntilAlarm { instances, idle_s } => format!(
            "ECS scales in only after 15 minutes in a row below the target. Meanwhile {} stood empty, for {} in all, \
             which cost {cost}.",
            counted(instances, "instance"),
            summed(idle_s, "instance")
        ),
        Cause::IdleBesideWaiting { instances, idle_s } => format!(
            "ECS counts waiting tasks by their size, even if no instance of the group will take them. Beside such \
             tasks, {} stood empty, for {} in all, which cost {cost}.",
            counted(instances, "instance"),
            summed(idle_s, "instance")
        ),
        Cause::IdleUntilRemoved { instances, idle_s } => format!(
            "{} stood empty, kept for the next task or on the way out, for {} in all, which cost {cost}.",
            counted(instances, "instance"),
            summed(idle_s, "instance")
        ),
        Cause::IdleForTarget { target, idle_s } => format!(
            "The target of {target} keeps whole instances empty, ready for new tasks: {} in all, which cost {cost}.",
            summed(idle_s, "instance")
        ),
        Cause::IdleAtMinSize { min_size, idle_s } => format!(
            "The group's MinSize of {min_size} kept instances empty for {} in all, which cost {cost}.",
            summed(idle_s, "instance")
        ),
        Cause::IdleUnmanaged { idle_s } => format!(
            "The group has no managed scaling, so ECS left instances empty for {} in all, which cost {cost}.",
            summed(idle_s, "instance")
        ),
        Cause::Flapping { target, times, launched } => format!(
            "An empty group reports 100, which is above the target of {target}, so it scaled out {} with no task \
             waiting. That started {}; those that never ran a task cost {cost}.",
            how_often(times.into()),
            counted(launched, "instance")
        ),
        Cause::Stranded { exhausted, full_s, left_share } => stranded(exhausted, full_s, left_share, cost),
        Cause::NotRepacked { instances, avoidable_s } => {
            format!("ECS never repacks tasks. {}", half_empty(instances, avoidable_s, cost))
        }
        Cause::HalfEmpty { instances, avoidable_s } => {
            format!("{} The controller moves only the tasks of services.", half_empty(instances, avoidable_s, cost))
        }
        Cause::Lost { to, instances, tasks } => lost(to, instances, tasks),
        Cause::NeverJoined { ref cluster, instances } => format!(
            "The group's instances are told to join the wrong cluster, {cluster}. So {} never ran a task, which cost \
             {cost}.",
            counted(instances, "instance")
        ),
        Cause::Deployments { ref services, deployments: times, longest_s, launched } => {
            deployments(services, times, longest_s, launched)
        }
        Cause::DeploymentStuck { ref service, since_s, limits: Some(limits) } => {
            format!("The deployment of {service} that began at {since_s} cannot finish. {limits}")
        }
        Cause::DeploymentStuck { ref service, since_s, limits: None } => format!(
            "The deployment of {service} that began at {since_s} never finished: its new tasks found no room, and its \
             old ones may not stop first."
        ),
    }
}

/// The setting to try, where there is one.
pub(crate) fn advice(cause: &Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::ColdStart { .. } => "From zero the metric is 200 whatever is needed; a MinSize of 1 avoids that.",
        Cause::ScaleOut { .. } => "A lower TargetCapacity keeps room ready, at a price.",
        Cause::WarmUp { .. } => "Try a shorter InstanceWarmupPeriod.",
        Cause::TooLarge { .. } => "Give such tasks a provider whose every type holds them.",
        Cause::LaunchesFailed { .. } => "More types and zones give a group more to choose from.",
        Cause::Flapping { .. } => "Only a target of 100 rests at zero.",
        Cause::Stranded { exhausted: Dimension::Cpu, .. } => "Try a type with more CPU for its size.",
        Cause::Stranded { exhausted: Dimension::Memory, .. } => "Try a type with more memory for each vCPU.",
        Cause::Stranded { exhausted: Dimension::Interfaces, .. } => "Try ENI trunking, or bridge mode.",
        Cause::Lost { to: Loss::Termination, .. } => "Managed termination protection prevents that in a scale-in.",
        Cause::NeverJoined { .. } => "Check ECS_CLUSTER in the user data.",
        Cause::DeploymentStuck { limits: Some(_), .. } => "Raise MaximumPercent, or lower MinimumHealthyPercent.",
        Cause::DeploymentStuck { .. } => "Make room, or lower MinimumHealthyPercent.",
        _ => return None,
    })
}

fn cold_start(times: u32, waiting: u32, step: u32, launched: u32) -> String {
    let first = format!(
        "The group was empty and {} {} waiting, so the metric was 200 and {} started.",
        counted(waiting, "task"),
        if waiting == 1 { "was" } else { "were" },
        counted(step, "instance")
    );
    match times {
        0 | 1 => first,
        _ => format!(
            "{first} It started from zero {}, with {} in all.",
            how_often(times.into()),
            counted(launched, "instance")
        ),
    }
}

fn half_empty(instances: u32, avoidable: Seconds, cost: Usd) -> String {
    format!(
        "Up to {} at once were at most half reserved; merging them in pairs would have saved {}, worth {cost}.",
        counted(instances, "instance"),
        summed(avoidable, "instance")
    )
}

fn spares(never_used: u32, billed_until_alarm: Option<Seconds>, cost: Usd) -> String {
    match (never_used, billed_until_alarm) {
        (0, _) => String::new(),
        (1, None) => format!(" One never ran a task and cost {cost}."),
        (1, Some(billed)) => format!(
            " One never ran a task and cost {cost}. It was paid for {}: ECS scales in only after 15 minutes below the \
             target.",
            roughly(billed)
        ),
        _ => format!(" Of these, {} never ran a task and cost {cost}.", number(never_used.into())),
    }
}

fn too_large(held: Seconds, idle: Seconds, cost: Usd) -> String {
    let stall = format!(
        "For {}, every waiting task was too large for the group's smallest type, so ECS scaled neither out nor in.",
        roughly(held)
    );
    match idle {
        Seconds::ZERO => stall,
        _ => format!("{stall} Instances stood empty for {} in all, which cost {cost}.", summed(idle, "instance")),
    }
}

fn refusals(first: &str, pools: usize) -> String {
    if pools > 1 { format!(" (all {pools} pools refused; the first: {first})") } else { format!(" ({first})") }
}

fn deployments(services: &[ServiceName], deployments: u32, longest: Seconds, launched: u32) -> String {
    format!(
        "{} of {} found no room for new tasks beside the old ones. Meanwhile {} started, and {} took {}.",
        counted(deployments, "deployment"),
        if let [only] = services { only.to_string() } else { counted(services.len() as u64, "service") },
        counted(launched, "instance"),
        if deployments == 1 { "it" } else { "the longest" },
        roughly(longest)
    )
}

fn stranded(exhausted: Dimension, full: Seconds, left: Shares, cost: Usd) -> String {
    let name = match exhausted {
        Dimension::Cpu => "CPU",
        Dimension::Memory => "memory",
        Dimension::Interfaces => "network interfaces",
    };
    let left = [(left.cpu, "CPU"), (left.memory, "memory"), (left.gpu, "GPUs")].into_iter();
    let left = left.filter(|(share, other)| *share > 0.0 && *other != name);
    let left: Vec<_> = left.map(|(share, other)| format!("{} of their {other}", percent(share))).collect();
    format!(
        "For {}, instances had run out of {name} with {} unreserved. That part is worth {cost}, if each resource has \
         an equal share of the price.",
        summed(full, "instance"),
        list(&left)
    )
}

fn lost(to: Loss, instances: u32, tasks: u64) -> String {
    let (instances, tasks) = (counted(instances, "instance"), counted(tasks, "task"));
    match to {
        Loss::SpotInterruption => format!("EC2 took back Spot capacity: {instances}, with {tasks} at the notice."),
        Loss::Failure => format!("{instances} failed, with {tasks}."),
        Loss::Termination => format!("The group chose to terminate {instances} that still ran {tasks}."),
    }
}

fn how_often(times: u64) -> String {
    match times {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => counted(times, "time"),
    }
}

/// Time summed over tasks or instances. A long one must not read as days of the run.
fn summed(length: Seconds, of: &str) -> String {
    if length < Seconds::hours(2) {
        return roughly(length).to_string();
    }
    let hours = length.0 as f64 / Seconds::HOUR.0 as f64;
    if hours < 10.0 { format!("{hours:.1} {of}-hours") } else { format!("{} {of}-hours", number(hours.round() as u64)) }
}
