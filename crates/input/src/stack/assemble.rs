//! Reads resources into the model, one kind after another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plimsoll_catalog::Catalog;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Position, Seconds};
use serde::de::DeserializeOwned;

use super::draft::Draft;
use super::settle::Grounds;
use super::zones::Zones;
use super::{Doubts, Kind, Resource};
use crate::document::Value;

/// What ids stand for. Where several files use one id, each means its own.
pub struct ById<T>(BTreeMap<String, BTreeMap<Arc<str>, T>>);

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ById<T> {
    pub fn insert(&mut self, resource: &Resource, value: T) {
        self.0.entry(resource.id.clone()).or_default().insert(resource.properties.position.file.clone(), value);
    }

    pub fn get(&self, id: &str, from: &Position) -> Option<&T> {
        let by_file = self.0.get(id)?;
        by_file.get(&from.file).or_else(|| by_file.values().next().filter(|_| by_file.len() == 1))
    }
}

/// The indexes in the stack's lists of the resources that have each name.
#[derive(Default)]
pub struct ByName(BTreeMap<(Kind, String), Vec<usize>>);

impl ByName {
    pub fn insert(&mut self, kind: Kind, name: &str, index: usize) {
        self.0.entry((kind, name.to_owned())).or_default().push(index);
    }

    pub fn all(&self, kind: Kind, name: &str) -> &[usize] {
        self.0.get(&(kind, name.to_owned())).map_or(&[], Vec::as_slice)
    }

    pub fn first(&self, kind: Kind, name: &str) -> Option<usize> {
        self.all(kind, name).first().copied()
    }
}

pub struct Assembler<'a> {
    pub catalog: &'a Catalog,
    pub stack: Stack,
    pub grounds: &'a Grounds,
    /// The kinds of which a resource is left out.
    left_out: BTreeSet<Kind>,
    pub names: ByName,
    pub zones: Zones,
    pub deregistration_delays: ById<Seconds>,
    /// As `family:revision`.
    pub task_definitions: ById<String>,
    /// The resource ids of scalable targets.
    pub targets: ById<String>,
    pub policy_arns: ById<String>,
}

/// The stack as declared. Its notes include the errors.
pub fn assemble(mut resources: Vec<Resource>, doubts: Doubts, catalog: &Catalog) -> Stack {
    let stack = Stack { region: catalog.region().clone(), ..Stack::default() };
    let (names, zones, deregistration_delays, task_definitions, targets, policy_arns) = Default::default();
    let (grounds, left_out) = (&Grounds::new(&resources, doubts.keys), doubts.left_out);
    let mut assembler = Assembler {
        catalog,
        stack,
        grounds,
        left_out,
        names,
        zones,
        deregistration_delays,
        task_definitions,
        targets,
        policy_arns,
    };
    resources.sort_by_key(|resource| resource.kind);
    for resource in &resources {
        let notes = assembler.stack.notes.len();
        if assembler.add(resource).is_none() && assembler.stack.notes.len() > notes {
            assembler.left_out.insert(resource.kind);
        }
    }
    let Assembler { mut stack, left_out, .. } = assembler;
    Doubts { left_out, ..Doubts::default() }.mark_gaps(&mut stack);
    stack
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
        let draft = Draft::new(resource, self.grounds);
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

    /// Warns that the resource `id` is left out because `owner`, of `kind`, is not in the stack, unless that may be
    /// one that is left out itself.
    pub fn orphan(&mut self, kind: Kind, id: &str, owner: &str, position: Option<&Position>) {
        if self.left_out.contains(&kind) {
            return;
        }
        let warning = Diagnostic::warning(format!("`{id}` is left out, because the stack does not declare {owner}"));
        self.note(warning.help("give the file that declares it too").at(position));
    }
}
