//! Carries out a scenario's steps, through the commands that a user would call.

use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::{ServiceId, TaskState};
use plimsoll_cloud::{ApiError, Cloud};
use plimsoll_model::scaling::Scalable;
use plimsoll_model::scenario::{Change, GroupChange, ServiceChange, Step};
use plimsoll_model::{Diagnostic, Errors, Origin, Seconds, Time};

use super::{groups, refused};

/// A step for a service that was left out, as one on external instances is, does nothing.
pub fn take(cloud: &mut Cloud, step: &Step, settle: Seconds, notes: &mut Vec<Diagnostic>) -> Result<(), Errors> {
    let outcome = match &step.change {
        Change::Service(cluster, name, change) => {
            cloud.service_id(cluster, name).map_or(Ok(None), |id| change_service(cloud, id, *change))
        }
        Change::Group(name, change) => {
            cloud.group_id(name.as_str()).map_or(Ok(None), |id| change_group(cloud, id, change))
        }
        Change::Load(Scalable::Service { cluster, name }, _) if cloud.service_id(cluster, name).is_none() => Ok(None),
        Change::Load(target, load) => cloud.set_load(target, load.clone()).map(|()| None),
    };
    let origin = || Origin { position: step.position.clone(), ..Origin::default() };
    if let Some(shortfall) = outcome.map_err(|error| refused(error, &origin()))? {
        let warning =
            Diagnostic::warning(format!("at {}, {shortfall}", step.at - settle)).help("move it to a later time");
        notes.push(warning.at(&step.position));
    }
    Ok(())
}

/// When the step's last effect comes.
pub fn end(step: &Step) -> Time {
    match step.change {
        Change::Service(_, _, ServiceChange::Protect { lasts, .. }) => step.at + lasts,
        _ => step.at,
    }
}

/// What a step could not do for want of anything to do it to.
type Shortfall = Option<String>;

fn change_service(cloud: &mut Cloud, id: ServiceId, change: ServiceChange) -> Result<Shortfall, ApiError> {
    match change {
        ServiceChange::Desired(count) => cloud.update_desired_count(id, count).map(|()| None),
        ServiceChange::Deploy => cloud.force_new_deployment(id).map(|()| None),
        ServiceChange::Protect { count, lasts } => {
            let tasks = cloud.service(id).into_iter().flat_map(|service| service.tasks.iter().copied());
            let running = tasks.filter(|&task| cloud.task(task).is_some_and(|task| task.state == TaskState::Running));
            let chosen: Vec<_> = running.take(count.unwrap_or(u32::MAX) as usize).collect();
            chosen.iter().try_for_each(|&task| cloud.update_task_protection(task, Some(lasts)))?;
            Ok(shortfall(chosen.len(), count.unwrap_or(1), "running tasks to protect"))
        }
    }
}

fn change_group(cloud: &mut Cloud, id: GroupId, change: &GroupChange) -> Result<Shortfall, ApiError> {
    match *change {
        GroupChange::Resize { min, max, desired } => groups::resize(cloud, id, [min, max, desired]).map(|()| None),
        GroupChange::Distribution(ref distribution) => groups::redistribute(cloud, id, distribution).map(|()| None),
        GroupChange::Drain(count) => {
            let is_active = |&instance: &_| cloud.host(instance).is_some_and(|host| host.drain.is_none());
            let chosen: Vec<_> = cloud.group_members(id).filter(is_active).take(count as usize).collect();
            chosen.iter().try_for_each(|&instance| cloud.update_container_instance_state(instance, true))?;
            Ok(shortfall(chosen.len(), count, "active container instances to drain"))
        }
    }
}

fn shortfall(found: usize, wanted: u32, what: &str) -> Shortfall {
    (found < wanted as usize).then(|| format!("there were too few {what}: {found}"))
}
