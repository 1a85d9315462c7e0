//! Task definitions, from their registration to their deletion.

use plimsoll_model::ecs::{Shape, TaskDefinition};
use plimsoll_model::{Seconds, Time, Violation};
use serde::{Deserialize, Serialize};

use super::{DefinitionId, TaskState, Timer};
use crate::{ApiError, Cloud, ErrorCode};

/// AWS says that a deletion can take this long once nothing uses the revision.
const DELETION: Seconds = Seconds::HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DefinitionStatus {
    Active,
    Inactive,
    DeleteInProgress,
    /// No name finds it. It stays for the profiles that refer to it, and so that its revision is not given again.
    Deleted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub spec: TaskDefinition,
    pub revision: u32,
    pub shape: Shape,
    pub status: DefinitionStatus,
    pub registered: Time,
    pub deregistered: Option<Time>,
    pub delete_requested: Option<Time>,
}

impl Cloud {
    pub fn register_task_definition(&mut self, spec: TaskDefinition) -> Result<DefinitionId, ApiError> {
        ErrorCode::Client.if_any(spec.validate())?;
        let revisions = self.ecs.index.revisions.entry(spec.family.clone()).or_default();
        let id = self.ecs.definitions.insert(Definition {
            revision: revisions.len() as u32 + 1,
            shape: spec.shape(),
            spec,
            status: DefinitionStatus::Active,
            registered: self.now,
            deregistered: None,
            delete_requested: None,
        });
        revisions.push(id);
        self.relist_definition(id, DefinitionStatus::Active);
        Ok(id)
    }

    /// The services that use the revision go on doing so, and can still scale.
    pub fn deregister_task_definition(&mut self, id: DefinitionId) -> Result<(), ApiError> {
        if self.existing_definition(id)?.status == DefinitionStatus::Active {
            self.ecs.definitions[id].deregistered = Some(self.now);
            self.set_definition_status(id, DefinitionStatus::Inactive);
        }
        Ok(())
    }

    pub fn delete_task_definition(&mut self, id: DefinitionId) -> Result<(), ApiError> {
        match self.existing_definition(id)?.status {
            DefinitionStatus::Active => {
                let message = "The specified task definition is still in ACTIVE status. Please deregister the target \
                               and try again.";
                return Err(ErrorCode::Client.because(Violation::new("", message, "deregister it first")));
            }
            DefinitionStatus::Inactive => {
                self.ecs.definitions[id].delete_requested = Some(self.now);
                self.set_definition_status(id, DefinitionStatus::DeleteInProgress);
                self.set_timer_in(DELETION, Timer::DefinitionGoes(id));
            }
            DefinitionStatus::DeleteInProgress | DefinitionStatus::Deleted => {}
        }
        Ok(())
    }

    /// Finds `family`, which means its latest active revision, `family:revision` or an ARN.
    pub fn definition_id(&self, reference: &str) -> Option<DefinitionId> {
        let name = reference.rsplit('/').next()?;
        let (family, revision) = name.split_once(':').map_or((name, None), |(family, number)| (family, Some(number)));
        let revisions = self.ecs.index.revisions.get(family)?;
        let status = |id: &DefinitionId| self.ecs.definitions[*id].status;
        match revision {
            Some(number) => {
                let id = revisions.get(number.parse::<usize>().ok()?.checked_sub(1)?).copied();
                id.filter(|id| status(id) != DefinitionStatus::Deleted)
            }
            None => revisions.iter().copied().rfind(|id| status(id) == DefinitionStatus::Active),
        }
    }

    pub fn definition(&self, id: DefinitionId) -> Option<&Definition> {
        self.ecs.definitions.get(id)
    }

    pub(super) fn finish_deleting_definition(&mut self, id: DefinitionId) {
        let is_of_it = |profile| self.ecs.profiles[profile].definition == id;
        let is_used = self.services().any(|(_, service)| is_of_it(service.profile))
            || self.tasks().any(|(_, task)| task.state != TaskState::Stopped && is_of_it(task.profile));
        if is_used {
            self.set_timer_in(DELETION, Timer::DefinitionGoes(id));
        } else {
            self.set_definition_status(id, DefinitionStatus::Deleted);
        }
    }

    /// Only an active revision can be taken up by a task or a service.
    pub(super) fn active_definition(&self, id: DefinitionId) -> Result<&Definition, ApiError> {
        let inactive = || Violation::new("task_definition", "TaskDefinition is inactive", "register a new revision");
        let active = Some(self.existing_definition(id)?).filter(|it| it.status == DefinitionStatus::Active);
        active.ok_or_else(|| ErrorCode::InvalidParameter.because(inactive()))
    }

    pub(super) fn unknown_definition(reference: impl std::fmt::Display) -> ApiError {
        let message = format!("the task definition `{reference}` does not exist");
        ErrorCode::Client.because(Violation::new("task_definition", message, "register it first"))
    }

    fn existing_definition(&self, id: DefinitionId) -> Result<&Definition, ApiError> {
        self.definition(id).ok_or_else(|| Self::unknown_definition(id.0))
    }

    fn set_definition_status(&mut self, id: DefinitionId, status: DefinitionStatus) {
        let was = std::mem::replace(&mut self.ecs.definitions[id].status, status);
        self.relist_definition(id, was);
    }
}
