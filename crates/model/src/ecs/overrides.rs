//! What a call to run tasks changes of their definition.

use serde::Deserialize;

use super::{ResourceRequirement, Shape, TaskDefinition};
use crate::Violation;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct TaskOverride {
    pub cpu: Option<String>,
    pub memory: Option<String>,
    pub container_overrides: Vec<ContainerOverride>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct ContainerOverride {
    pub name: String,
    pub cpu: Option<u32>,
    pub memory: Option<u32>,
    pub memory_reservation: Option<u32>,
    pub resource_requirements: Option<Vec<ResourceRequirement>>,
}

impl TaskOverride {
    /// What a task of `definition` then needs of an instance.
    pub fn shape(&self, definition: &TaskDefinition) -> Result<Shape, Vec<Violation>> {
        let mut task = definition.clone();
        task.cpu = self.cpu.clone().or(task.cpu);
        task.memory = self.memory.clone().or(task.memory);
        for (index, changes) in self.container_overrides.iter().enumerate() {
            let Some(container) = task.container_definitions.iter_mut().find(|it| it.name == changes.name) else {
                let message =
                    format!("Override for container named {} is not a container in the TaskDefinition.", changes.name);
                let path = format!("container_overrides.{index}.name");
                return Err(vec![Violation::new(path, message, "name one of its containers")]);
            };
            container.cpu = changes.cpu.unwrap_or(container.cpu);
            container.memory = changes.memory.or(container.memory);
            container.memory_reservation = changes.memory_reservation.or(container.memory_reservation);
            if let Some(requirements) = &changes.resource_requirements {
                container.resource_requirements.clone_from(requirements);
            }
        }
        let violations = task.validate();
        if violations.is_empty() { Ok(task.shape()) } else { Err(violations) }
    }
}
