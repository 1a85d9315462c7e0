//! Where the page lists each event, and under what title. The reasons are the events' own.

use plimsoll_cloud::autoscaling;
use plimsoll_cloud::ec2::{self, Ending, InstanceId};
use plimsoll_cloud::ecs::{self, Decision, Drain, Stop, Verdict};
use plimsoll_cloud::{Event, policies};
use plimsoll_model::Seconds;
use plimsoll_sim::{Policy, Step};

use crate::terminal::scales_by_metric;
use crate::text::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Scaling,
    Tasks,
    Instance(InstanceId),
}

type Filing = Option<(Topic, &'static str)>;

/// `None` for what decides nothing, or only carries out a decision that is listed already.
pub fn of_event(event: &Event, policy: Policy) -> Filing {
    match event {
        Event::Ecs(ecs::Event::Metric { .. }) if !scales_by_metric(policy) => None,
        Event::Ec2(event) => of_ec2(event),
        Event::AutoScaling(event) => of_group(event),
        Event::Ecs(event) => of_ecs(event),
        Event::Policies(policies::Event::PolicyAlarmChanged(_)) => Some((Topic::Scaling, "Alarm changed")),
        Event::Policies(policies::Event::PolicyScaled(_)) => Some((Topic::Scaling, "Auto scaling acted")),
        Event::Policies(policies::Event::PolicyHeld(_)) => Some((Topic::Scaling, "Auto scaling held back")),
    }
}

pub fn of_step(step: &Step) -> (Topic, &'static str) {
    match *step {
        Step::Launch { .. } => (Topic::Scaling, "Controller launches"),
        Step::Refrain { .. } => (Topic::Scaling, "Controller holds back"),
        Step::Drain { instance, .. } => (Topic::Instance(instance), "Controller drains"),
        Step::Activate { instance, .. } => (Topic::Instance(instance), "Controller reactivates"),
        Step::Remove { instance, .. } => (Topic::Instance(instance), "Controller removes"),
        Step::Keep { instance, .. } => (Topic::Instance(instance), "Kept to the end"),
    }
}

fn of_ec2(event: &ec2::Event) -> Filing {
    Some(match *event {
        ec2::Event::InstanceTerminated { reason: Ending::Requested, .. } => return None,
        ec2::Event::InstanceTerminated { instance, .. } => (Topic::Instance(instance), "Terminated"),
        ec2::Event::SpotNotice { instance, .. } => (Topic::Instance(instance), "Spot notice"),
        ec2::Event::FaultBegan { .. } => (Topic::Scaling, "A fault of the scenario began"),
        ec2::Event::FaultEnded { .. } => (Topic::Scaling, "A fault of the scenario ended"),
        _ => return None,
    })
}

fn of_group(event: &autoscaling::Event) -> Filing {
    use autoscaling::{Cause, Event};
    Some(match *event {
        Event::DesiredCapacityChanged {
            reason: Cause::LaunchInstances | Cause::InstanceTerminated | Cause::ManagedScaling,
            ..
        }
        | Event::LifecycleActionEnded { waited: Seconds::ZERO, .. }
        | Event::InstanceRefreshEnded { reason: None, .. } => return None,
        Event::DesiredCapacityChanged { .. } => (Topic::Scaling, "Group resized"),
        Event::LaunchFailed { .. } => (Topic::Scaling, "Launch failed"),
        Event::ScaleOutBlocked { .. } => (Topic::Scaling, "Scale-out blocked"),
        Event::ScaleInBlocked { .. } => (Topic::Scaling, "Scale-in blocked"),
        Event::InstanceRefreshStarted { .. } => (Topic::Scaling, "Instance refresh began"),
        Event::InstanceRefreshEnded { .. } => (Topic::Scaling, "Instance refresh failed"),
        Event::InstanceLaunched { instance, .. } => (Topic::Instance(instance), "Launched"),
        Event::InstanceLeftWarmPool { instance, .. } => (Topic::Instance(instance), "Left the warm pool"),
        Event::ReplacingInstance { instance, .. } => (Topic::Instance(instance), "To be replaced"),
        Event::InstanceTerminating { instance, .. } => (Topic::Instance(instance), "Terminating"),
        Event::LifecycleActionEnded { instance, .. } => (Topic::Instance(instance), "Hook ended"),
        Event::InstanceInService { .. } | Event::InstanceWarmed { .. } | Event::GroupDeleted { .. } => return None,
    })
}

fn of_ecs(event: &ecs::Event) -> Filing {
    use ecs::Event;
    Some(match *event {
        Event::InstanceDraining { reason: Drain::Requested | Drain::Terminating, .. }
        | Event::TaskStopped { reason: Stop::Exited, .. } => return None,
        Event::Metric { .. } => (Topic::Scaling, "Metric changed"),
        Event::ManagedScaling { reason: Decision::ScaleOut { .. }, .. } => (Topic::Scaling, "Scale out"),
        Event::ManagedScaling { reason: Decision::ScaleIn { .. }, .. } => (Topic::Scaling, "Scale in"),
        Event::ManagedScaling { .. } => (Topic::Scaling, "No scaling"),
        Event::ManagedInstances { ref reason, .. } => of_verdict(reason),
        Event::ManagedInstanceLaunched(ref launched) => (Topic::Instance(launched.instance), "Launched"),
        Event::InstanceNeverJoins { instance, .. } => (Topic::Instance(instance), "Never joins"),
        Event::InstanceDraining { instance, .. } => (Topic::Instance(instance), "Draining"),
        Event::TaskQueued { .. } => (Topic::Tasks, "Task queued"),
        Event::TaskPlaced { .. } => (Topic::Tasks, "Task placed"),
        Event::FargateTaskLaunched { .. } => (Topic::Tasks, "Task launched on Fargate"),
        Event::TaskStopped { .. } => (Topic::Tasks, "Task stopped"),
        Event::QueueFull { .. } => (Topic::Tasks, "Queue full"),
        Event::PlacementFailed { .. } => (Topic::Tasks, "Task refused"),
        Event::DesiredCountChanged { .. } => (Topic::Tasks, "Service resized"),
        Event::DeploymentStarted { .. } => (Topic::Tasks, "Deployment began"),
        Event::DeploymentCompleted { .. } => (Topic::Tasks, "Deployment completed"),
        Event::ReplacementStuck { .. } => (Topic::Tasks, "Replacement stuck"),
        Event::ZoneRebalancing { .. } => (Topic::Tasks, "Zones rebalanced"),
        Event::TaskRunning { .. }
        | Event::TaskStopping { .. }
        | Event::InstanceRegistered { .. }
        | Event::InstanceActivated { .. }
        | Event::InstanceDeregistered { .. }
        | Event::QueueHasRoom { .. } => return None,
    })
}

fn of_verdict(verdict: &Verdict) -> (Topic, &'static str) {
    match *verdict {
        Verdict::NoTypeFits { .. } => (Topic::Scaling, "No type fits"),
        Verdict::LaunchFailed { .. } => (Topic::Scaling, "Launch failed"),
        Verdict::Consolidate { .. } => (Topic::Scaling, "Consolidation"),
        Verdict::ConsolidationAbandoned { .. } => (Topic::Scaling, "Consolidation abandoned"),
        Verdict::Idle { instance, .. } => (Topic::Instance(instance), "Idle"),
        Verdict::DeadlinePassed { instance, .. } => (Topic::Instance(instance), "Terminating"),
        Verdict::MayConsolidate { instance, .. } => (Topic::Instance(instance), "Quiet"),
        Verdict::KeptIdle { instance }
        | Verdict::KeptForStandaloneTask { instance }
        | Verdict::RepairDisabled { instance }
        | Verdict::RepairWaits { instance, .. } => (Topic::Instance(instance), "Kept"),
    }
}

/// What an event happened to, or with.
pub fn subject(event: &Event) -> String {
    use autoscaling::Event as Group;
    use ecs::Event as Ecs;
    match event {
        Event::Ecs(Ecs::Metric { provider, .. } | Ecs::ManagedScaling { provider, .. }) => provider.to_string(),
        Event::Ecs(Ecs::DesiredCountChanged { service, from, to, .. }) => format!("{service}, from {from} to {to}"),
        Event::Ecs(
            Ecs::DeploymentStarted { service, .. }
            | Ecs::DeploymentCompleted { service, .. }
            | Ecs::PlacementFailed { service, .. }
            | Ecs::ReplacementStuck { service, .. }
            | Ecs::ZoneRebalancing { service, .. },
        ) => service.to_string(),
        Event::AutoScaling(
            Group::DesiredCapacityChanged { group, .. }
            | Group::LaunchFailed { group, .. }
            | Group::ScaleOutBlocked { group, .. }
            | Group::ScaleInBlocked { group, .. }
            | Group::InstanceRefreshStarted { group }
            | Group::InstanceRefreshEnded { group, .. },
        ) => group.to_string(),
        Event::Ec2(ec2::Event::FaultBegan { instances: struck @ 1.., .. }) => counted(*struck, "instance"),
        Event::Policies(policies::Event::PolicyAlarmChanged(change)) => change.target.to_string(),
        Event::Policies(policies::Event::PolicyScaled(decision) | policies::Event::PolicyHeld(decision)) => {
            decision.target.to_string()
        }
        _ => String::new(),
    }
}
