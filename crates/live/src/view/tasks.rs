//! Tasks, and their protection.

use std::collections::BTreeSet;
use std::sync::Arc;

use aws_sdk_ecs::types::{self as sdk, DesiredStatus};
use aws_smithy_types::DateTime;
use plimsoll_model::Time;
use plimsoll_model::ecs::{ResourceRequirement, Shape};

use super::reader::PAGE;
use super::{Definition, Doubt, HostId, Phase, Reader, Task, TaskId};
use crate::Result;

impl Reader {
    pub(super) async fn read_tasks(&mut self) -> Result<()> {
        let listed = self.list_tasks(None, DesiredStatus::Running).await?;
        let known = &self.view.tasks;
        let unsettled = known.values().filter(|task| task.phase != Phase::Running || !listed.contains(&task.id));
        let new = listed.iter().filter(|id| !known.contains_key(*id));
        let wanted = Vec::from_iter(unsettled.map(|task| &task.id).chain(new).cloned());
        let undescribed = self.describe_tasks(&wanted).await?;
        self.view.doubts.extend(undescribed.into_iter().filter(|id| listed.contains(id)).map(Doubt::undescribed));
        let unlisted =
            self.view.tasks.values().filter(|task| task.phase != Phase::Stopping && !listed.contains(&task.id));
        self.view.doubts.extend(unlisted.map(|task| Doubt::unlisted(&task.id)));
        Ok(())
    }

    /// In this order, so that a task that is told to stop in between is in both lists and not in neither.
    pub(super) async fn list_tasks_of(&self, host: &HostId) -> Result<BTreeSet<TaskId>> {
        let mut tasks = self.list_tasks(Some(host), DesiredStatus::Running).await?;
        tasks.extend(self.list_tasks(Some(host), DesiredStatus::Stopped).await?);
        Ok(tasks)
    }

    async fn list_tasks(&self, host: Option<&HostId>, status: DesiredStatus) -> Result<BTreeSet<TaskId>> {
        let request = self.aws.ecs.list_tasks().cluster(&self.cluster).desired_status(status).max_results(PAGE as i32);
        let mut pages = request.set_container_instance(host.map(ToString::to_string)).into_paginator().send();
        let mut ids = BTreeSet::new();
        while let Some(page) = pages.try_next().await? {
            ids.extend(page.task_arns().iter().map(|arn| TaskId::from(arn.as_str())));
        }
        Ok(ids)
    }

    /// Gives those that ECS did not describe. If it says that they are missing, they leave the view.
    pub(super) async fn describe_tasks(&mut self, ids: &[TaskId]) -> Result<Vec<TaskId>> {
        let mut undescribed = Vec::new();
        for some in ids.chunks(PAGE) {
            let request = self.aws.ecs.describe_tasks().cluster(&self.cluster);
            let reply = request.set_tasks(Some(some.iter().map(ToString::to_string).collect())).send().await?;
            let mut open = BTreeSet::from_iter(some);
            for task in reply.tasks() {
                let id = TaskId::from(task.task_arn().unwrap_or_default());
                open.remove(&id);
                self.take_in(id, task).await?;
            }
            for failure in reply.failures().iter().filter(|failure| failure.reason() == Some("MISSING")) {
                self.view.tasks.remove(&TaskId::from(failure.arn().unwrap_or_default()));
            }
            undescribed.extend(open.into_iter().cloned());
        }
        Ok(undescribed)
    }

    async fn take_in(&mut self, id: TaskId, task: &sdk::Task) -> Result<()> {
        let Some(phase) = phase_of(task) else {
            self.view.tasks.remove(&id);
            return Ok(());
        };
        let known = self.view.tasks.get(&id).map(|known| (known.phase, known.protected_until));
        if known.is_some_and(|(before, _)| phase < before) {
            self.view.doubts.push(Doubt::Outdated { task: id });
            return Ok(());
        }
        let definition = task.task_definition_arn().unwrap_or_default();
        // Anyone may give a task the group of a service, but nothing would replace that task.
        let is_scheduled = task.started_by().is_some_and(|by| by.starts_with("ecs-svc/"));
        let task = Task {
            id: id.clone(),
            definition: definition.into(),
            service: task
                .group()
                .and_then(|group| group.strip_prefix("service:"))
                .filter(|_| is_scheduled)
                .map(Into::into),
            provider: task.capacity_provider_name().map(Into::into),
            host: task.container_instance_arn().map(Into::into),
            shape: shape_of(self.definition(definition).await?, task.overrides()),
            phase,
            created: task.created_at().map_or(Time::ZERO, time),
            started: task.started_at().map(time),
            protected_until: known.map_or(Time::ZERO, |(_, until)| until),
        };
        self.view.tasks.insert(id, task);
        Ok(())
    }

    /// Only a service's tasks can be protected, and they can become so at any time.
    pub(super) async fn read_protection(&mut self, ids: &[TaskId]) -> Result<()> {
        let matters = |task: &Task| task.service.is_some() && task.host.is_some() && task.phase != Phase::Stopping;
        let is_asked =
            |id: &&TaskId| self.view.tasks.get(*id).is_some_and(|it| matters(it) && !self.view.is_daemon(it));
        for some in Vec::from_iter(ids.iter().filter(is_asked)).chunks(PAGE) {
            let request = self.aws.ecs.get_task_protection().cluster(&self.cluster);
            let reply = request.set_tasks(Some(some.iter().map(ToString::to_string).collect())).send().await?;
            let mut open = BTreeSet::from_iter(some.iter().copied());
            for protection in reply.protected_tasks() {
                let id = TaskId::from(protection.task_arn().unwrap_or_default());
                open.remove(&id);
                let until = protection.expiration_date().map_or(Time::NEVER, time);
                if let Some(task) = self.view.tasks.get_mut(&id) {
                    task.protected_until = if protection.protection_enabled() { until } else { Time::ZERO };
                }
            }
            for failure in reply.failures().iter().filter(|failure| failure.reason() == Some("TASK_NOT_VALID")) {
                open.remove(&TaskId::from(failure.arn().unwrap_or_default()));
            }
            self.view.doubts.extend(open.into_iter().map(Doubt::undescribed));
        }
        Ok(())
    }
}

pub(super) fn time(date: &DateTime) -> Time {
    Time(date.secs().try_into().unwrap_or_default())
}

/// `None` once it has stopped.
fn phase_of(task: &sdk::Task) -> Option<Phase> {
    let is_placed = task.container_instance_arn().is_some() || task.launch_type() == Some(&sdk::LaunchType::Fargate);
    Some(match task.last_status().unwrap_or_default() {
        "STOPPED" | "DELETED" => return None,
        "DEACTIVATING" | "STOPPING" | "DEPROVISIONING" => Phase::Stopping,
        _ if task.desired_status() == Some("STOPPED") => Phase::Stopping,
        "RUNNING" => Phase::Running,
        "PROVISIONING" if !is_placed => Phase::Waiting,
        _ => Phase::Starting,
    })
}

fn shape_of(definition: &Definition, overrides: Option<&sdk::TaskOverride>) -> Arc<Shape> {
    let resizes = |it: &sdk::ContainerOverride| {
        it.cpu.or(it.memory).or(it.memory_reservation).is_some() || !it.resource_requirements().is_empty()
    };
    let Some(overrides) =
        overrides.filter(|it| it.cpu.is_some() || it.memory.is_some() || it.container_overrides().iter().any(resizes))
    else {
        return definition.shape.clone();
    };
    let mut settings = definition.settings.clone();
    settings.cpu = overrides.cpu.clone().or(settings.cpu);
    settings.memory = overrides.memory.clone().or(settings.memory);
    for container in &mut settings.container_definitions {
        let Some(changes) = overrides.container_overrides().iter().find(|it| it.name() == Some(&container.name)) else {
            continue;
        };
        let amount = |given: Option<i32>| given.map(i32::unsigned_abs);
        container.cpu = amount(changes.cpu).unwrap_or(container.cpu);
        container.memory = amount(changes.memory).or(container.memory);
        container.memory_reservation = amount(changes.memory_reservation).or(container.memory_reservation);
        if let needs @ [_, ..] = changes.resource_requirements() {
            let need = |it: &sdk::ResourceRequirement| ResourceRequirement {
                kind: it.r#type().as_str().into(),
                value: it.value().into(),
            };
            container.resource_requirements = needs.iter().map(need).collect();
        }
    }
    settings.shape().into()
}
