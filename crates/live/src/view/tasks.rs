//! Tasks.

use std::collections::BTreeSet;
use std::sync::Arc;

use aws_sdk_ecs::operation::list_tasks::builders::ListTasksFluentBuilder;
use aws_sdk_ecs::types::{self as sdk, DesiredStatus};
use aws_smithy_types::DateTime;
use plimsoll_model::Time;
use plimsoll_model::ecs::{ResourceRequirement, Shape};

use super::reader::PAGE;
use super::{Definition, Doubt, HostId, Phase, Reader, Task, TaskId};
use crate::Result;

impl Reader {
    pub(super) async fn read_tasks(&mut self) -> Result<()> {
        // It has a rate limit of its own, so in a large cluster it is asked for meanwhile.
        let protected = self.is_large().then(|| self.view.tasks.keys()).into_iter().flatten();
        let (listed, protections) =
            tokio::try_join!(list(self.listing(DesiredStatus::Running)), self.ask_for_protection(protected))?;
        let known = &self.view.tasks;
        let unsettled = known.values().filter(|task| task.phase != Phase::Running || !listed.contains(&task.id));
        let new = listed.iter().filter(|id| !known.contains_key(*id));
        let wanted = Vec::from_iter(unsettled.map(|task| &task.id).chain(new).cloned());
        let undescribed = self.describe_tasks(&wanted).await?.into_iter().filter(|id| listed.contains(id));
        self.view.doubts.extend(undescribed.map(|task| Doubt::UndescribedTask { task }));
        let unlisted =
            self.view.tasks.values().filter(|task| task.phase != Phase::Stopping && !listed.contains(&task.id));
        self.view.doubts.extend(unlisted.map(|task| Doubt::UnlistedTask { task: task.id.clone() }));
        self.take_in_protection(protections);
        Ok(())
    }

    /// A task that waits is in no host's count, but its service then seems to lack one.
    pub(super) async fn read_tasks_of_short_services(&mut self) -> Result<()> {
        let created = self.view.tasks_created();
        let short = self.view.services.iter().filter(|(name, it)| it.desired > created.get(name).copied().unwrap_or(0));
        let short = Vec::from_iter(short.map(|(name, _)| name.to_string()));
        if short.len() > self.most_rechecks() {
            self.listed_at = None;
            return Ok(());
        }
        let mut new = Vec::new();
        for name in short {
            let listed = list(self.listing(DesiredStatus::Running).service_name(name)).await?;
            new.extend(listed.into_iter().filter(|id| !self.view.tasks.contains_key(id)));
        }
        self.describe_tasks(&new).await.map(drop)
    }

    /// In this order, so that a task that is told to stop in between is in both lists and not in neither.
    pub(super) async fn list_tasks_of(&self, host: &HostId) -> Result<BTreeSet<TaskId>> {
        let mut tasks = list(self.listing(DesiredStatus::Running).container_instance(host.as_str())).await?;
        tasks.extend(list(self.listing(DesiredStatus::Stopped).container_instance(host.as_str())).await?);
        Ok(tasks)
    }

    fn listing(&self, status: DesiredStatus) -> ListTasksFluentBuilder {
        self.aws.ecs.list_tasks().cluster(&self.cluster).desired_status(status).max_results(PAGE as i32)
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
        if self.view.tasks.get(&id).is_none_or(|known| known.host.is_none()) {
            self.newly_placed.insert(id.clone());
        }
        self.view.tasks.insert(id, task);
        Ok(())
    }
}

async fn list(request: ListTasksFluentBuilder) -> Result<BTreeSet<TaskId>> {
    let (mut pages, mut ids) = (request.into_paginator().send(), BTreeSet::new());
    while let Some(page) = pages.try_next().await? {
        ids.extend(page.task_arns().iter().map(|arn| TaskId::from(arn.as_str())));
    }
    Ok(ids)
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
