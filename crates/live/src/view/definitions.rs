//! Task definitions, which never change and so are read once.

use std::collections::BTreeSet;

use plimsoll_model::ecs::TaskDefinition;

use super::{Definition, DefinitionId, Reader};
use crate::aws::replies;
use crate::{Result, json};

/// Anything else may be a secret: an environment, a command, a label or the options of a driver.
const KEPT: &[&str] = &[
    "taskDefinitionArn",
    "family",
    "revision",
    "status",
    "cpu",
    "memory",
    "networkMode",
    "placementConstraints",
    "runtimePlatform",
    "requiresCompatibilities",
    "ephemeralStorage",
    "volumes.name",
    "volumes.host",
    "volumes.dockerVolumeConfiguration.driver",
    "containerDefinitions.name",
    "containerDefinitions.image",
    "containerDefinitions.essential",
    "containerDefinitions.cpu",
    "containerDefinitions.memory",
    "containerDefinitions.memoryReservation",
    "containerDefinitions.portMappings",
    "containerDefinitions.resourceRequirements",
    "containerDefinitions.stopTimeout",
    "containerDefinitions.privileged",
    "containerDefinitions.linuxParameters.devices",
];

impl Reader {
    pub(super) async fn definition(&mut self, arn: &str) -> Result<&Definition> {
        let id = DefinitionId::from(arn);
        if !self.view.definitions.contains_key(&id) {
            let (_, described) = replies(self.aws.ecs.describe_task_definition().task_definition(arn).send()).await?;
            let mut document = described.first().map(|reply| reply["taskDefinition"].clone()).unwrap_or_default();
            json::keep(&mut document, KEPT);
            let known = self.view.doubts.len();
            let settings: TaskDefinition = self.settings(id.as_str(), &document);
            self.unreadable.extend(self.view.doubts.drain(known..).map(|doubt| (id.clone(), doubt)));
            self.view.definitions.insert(id.clone(), Definition { shape: settings.shape().into(), settings, document });
        }
        Ok(&self.view.definitions[&id])
    }

    pub(super) fn review_definitions(&mut self) {
        let of_services = self.view.services.values().map(|service| service.settings.task_definition.as_str());
        let used =
            BTreeSet::from_iter(self.view.tasks.values().map(|task| task.definition.as_str()).chain(of_services));
        self.view.definitions.retain(|id, _| used.contains(id.as_str()));
        self.unreadable.retain(|id, _| used.contains(id.as_str()));
        self.view.doubts.extend(self.unreadable.values().cloned());
    }
}
