//! The protection of tasks.

use std::collections::BTreeMap;

use plimsoll_model::Time;

use super::reader::PAGE;
use super::tasks::time;
use super::{Doubt, Phase, Reader, Task, TaskId};
use crate::Result;

/// Until when each task is protected. `None` where ECS did not say.
pub type Protections = BTreeMap<TaskId, Option<Time>>;

impl Reader {
    pub(super) async fn read_protection(&mut self, ids: &[TaskId]) -> Result<()> {
        let protections = self.ask_for_protection(ids.iter()).await?;
        self.take_in_protection(protections);
        Ok(())
    }

    pub(super) async fn ask_for_protection(&self, ids: impl Iterator<Item = &TaskId>) -> Result<Protections> {
        let asked = ids.filter(|id| self.view.tasks.get(*id).is_some_and(|task| self.can_be_protected(task)));
        let mut protections = Protections::new();
        for some in Vec::from_iter(asked).chunks(PAGE) {
            let request = self.aws.ecs.get_task_protection().cluster(&self.cluster);
            let reply = request.set_tasks(Some(some.iter().map(ToString::to_string).collect())).send().await?;
            protections.extend(some.iter().map(|&id| (id.clone(), None)));
            for protection in reply.protected_tasks() {
                let until = protection.expiration_date().map_or(Time::NEVER, time);
                let until = if protection.protection_enabled() { until } else { Time::ZERO };
                protections.insert(protection.task_arn().unwrap_or_default().into(), Some(until));
            }
            for failure in reply.failures().iter().filter(|failure| failure.reason() == Some("TASK_NOT_VALID")) {
                protections.remove(&TaskId::from(failure.arn().unwrap_or_default()));
            }
        }
        Ok(protections)
    }

    pub(super) fn take_in_protection(&mut self, protections: Protections) {
        for (id, until) in protections {
            match (self.view.tasks.get_mut(&id), until) {
                (Some(task), Some(until)) => task.protected_until = until,
                (Some(_), None) => self.view.doubts.push(Doubt::UndescribedTask { task: id }),
                (None, _) => {}
            }
        }
    }

    /// Only a service's tasks can be, and they can become so at any time.
    fn can_be_protected(&self, task: &Task) -> bool {
        task.service.is_some() && task.host.is_some() && task.phase != Phase::Stopping && !self.view.is_daemon(task)
    }
}
