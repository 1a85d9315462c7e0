//! Reads resources into the model, one kind after another.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Dialect, Position, Seconds};
use serde::de::DeserializeOwned;

use super::draft::Draft;
use super::zones::Zones;
use super::{Kind, Resource};
use crate::document::Value;

/// What ids stand for. An id means something only within its file, but a Terraform address does in any.
pub struct ById<T>(BTreeMap<(Option<Arc<str>>, String), T>);

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ById<T> {
    pub fn insert(&mut self, resource: &Resource, value: T) {
        let is_address = resource.handling.dialect.is_some_and(Dialect::is_terraform);
        let file = (!is_address).then(|| resource.properties.position.file.clone());
        self.0.insert((file, resource.id.clone()), value);
    }

    pub fn get(&self, id: &str, from: &Position) -> Option<&T> {
        [Some(from.file.clone()), None].into_iter().find_map(|file| self.0.get(&(file, id.to_owned())))
    }
}

pub struct Assembler<'a> {
    pub catalog: &'a Catalog,
    pub stack: Stack,
    pub zones: Zones,
    pub deregistration_delays: ById<Seconds>,
    /// As `family:revision`.
    pub task_definitions: ById<String>,
    /// The resource ids of scalable targets.
    pub targets: ById<String>,
    pub policy_arns: ById<String>,
}

/// The stack as declared. Its notes include the errors.
pub fn assemble(mut resources: Vec<Resource>, catalog: &Catalog) -> Stack {
    let stack = Stack { region: catalog.region().clone(), ..Stack::default() };
    let (zones, deregistration_delays, task_definitions, targets, policy_arns) = Default::default();
    let mut assembler =
        Assembler { catalog, stack, zones, deregistration_delays, task_definitions, targets, policy_arns };
    resources.sort_by_key(|resource| resource.kind);
    for resource in &resources {
        assembler.add(resource);
    }
    assembler.stack
}

impl Assembler<'_> {
    /// `None` if the resource is left out. The notes say why, where it matters.
    fn add(&mut self, resource: &Resource) -> Option<()> {
        let Resource { id, properties, .. } = resource;
        if !matches!(properties.value, Value::Map(_)) {
            let message = format!("the properties of `{id}` are {}, and should be a map", properties.describe());
            self.note(Diagnostic::unusable(message).help("write them as `Key: value`").at(&properties.position));
            return None;
        }
        let draft = Draft::new(resource);
        match resource.kind {
            Kind::Trunking => self.trunking(resource),
            Kind::Subnet => self.subnet(resource),
            Kind::TargetGroup => self.target_group(resource),
            Kind::LaunchTemplate | Kind::LaunchConfiguration => self.launch_template(resource, draft),
            Kind::Group => self.group(resource, draft),
            Kind::LifecycleHook => self.lifecycle_hook(resource, draft),
            Kind::WarmPool => self.warm_pool(draft),
            Kind::GroupPolicy => self.group_policy(resource, draft),
            Kind::ScheduledAction => self.scheduled_action(resource, draft),
            Kind::Provider => self.provider(resource, draft),
            Kind::Cluster => self.cluster(resource, draft),
            Kind::Association => self.association(draft),
            Kind::TaskDefinition => self.task_definition(resource, draft),
            Kind::Service => self.service(resource, draft),
            Kind::ScalableTarget => self.scalable_target(resource, draft),
            Kind::ServicePolicy => self.service_policy(resource, draft),
            Kind::Alarm => self.alarm(resource, draft),
        }
    }

    pub fn read<T: DeserializeOwned>(&mut self, draft: Draft) -> Option<Declared<T>> {
        draft.read(&mut self.stack.notes)
    }

    pub fn note(&mut self, note: Diagnostic) {
        self.stack.notes.push(note);
    }

    /// Warns that the resource `id` is left out because `owner` is not in the stack.
    pub fn orphan(&mut self, id: &str, owner: &str, position: Option<&Position>) {
        let warning = Diagnostic::warning(format!("`{id}` is left out, because the stack does not declare {owner}"));
        self.note(warning.help("give the file that declares it too").at(position));
    }
}
