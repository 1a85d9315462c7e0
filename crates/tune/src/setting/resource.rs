//! The resources that have settings, each seen as JSON so that one mechanism reaches every field.

use plimsoll_input::de;
use plimsoll_input::document::Node;
use plimsoll_model::ecs::{CapacityProvider, Cluster, PlacementConstraint, PlacementStrategy, Service, Strategy};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::scenario::{Batch, Scenario};
use plimsoll_model::{Diagnostic, Origin};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Provider,
    Group,
    /// A launch template or a launch configuration.
    Template,
    Cluster,
    Service,
    /// A scenario's `run` or `trace`. Its paths are those of a service.
    Batch,
}

/// One resource of a scenario. It stays the same in a scenario to which settings were applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub kind: Kind,
    /// In the scenario's list of that kind.
    pub index: usize,
}

/// What can be set of a batch.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Placing {
    capacity_provider_strategy: Strategy,
    placement_strategy: Vec<PlacementStrategy>,
    placement_constraints: Vec<PlacementConstraint>,
}

/// A resource as the reader of files takes it.
pub(super) struct Reread {
    /// Null if nothing could be read.
    pub json: Value,
    pub errors: Vec<Diagnostic>,
}

impl Kind {
    pub(super) const ALL: [Self; 6] =
        [Self::Provider, Self::Group, Self::Template, Self::Cluster, Self::Service, Self::Batch];

    pub fn at(self, index: usize) -> Resource {
        Resource { kind: self, index }
    }

    pub(super) fn blank(self) -> Value {
        match self {
            Self::Provider => json(&CapacityProvider::default()),
            Self::Group => json(&Group::default()),
            Self::Template => json(&LaunchTemplate::default()),
            Self::Cluster => json(&Cluster::default()),
            Self::Service => json(&Service::default()),
            Self::Batch => json(&Placing::default()),
        }
    }

    /// Reads a resource in any spelling, as a file's is read.
    pub(super) fn reread(self, given: &Value) -> Reread {
        fn read<T: Serialize + DeserializeOwned>(node: &Node) -> Reread {
            let (reading, mut errors) = de::read_partly::<T>(node);
            let ignored = reading.iter().flat_map(|reading| &reading.ignored);
            errors.extend(ignored.map(|ignored| Diagnostic {
                help: ignored.nearest.as_ref().map(|meant| format!("did you mean `{meant}`?")),
                ..Diagnostic::unusable(format!("there is no field `{}` here", ignored.entry.key))
            }));
            Reread { json: reading.map_or(Value::Null, |reading| json(&reading.value)), errors }
        }
        let mut given = given.clone();
        given.as_object_mut().map(|fields| fields.remove("unmodelled"));
        let node = Node::from_json(&given, "");
        match self {
            Self::Provider => read::<CapacityProvider>(&node),
            Self::Group => read::<Group>(&node),
            Self::Template => read::<LaunchTemplate>(&node),
            Self::Cluster => read::<Cluster>(&node),
            Self::Service => read::<Service>(&node),
            Self::Batch => read::<Placing>(&node),
        }
    }
}

/// Evaluates `$body` with `$list` as the scenario's list of one kind.
macro_rules! with_list {
    ($kind:expr, ($($borrow:tt)+) $scenario:ident, $list:ident => $body:expr) => {
        match $kind {
            Kind::Provider => { let $list = $($borrow)+ $scenario.stack.providers; $body }
            Kind::Group => { let $list = $($borrow)+ $scenario.stack.groups; $body }
            Kind::Template => { let $list = $($borrow)+ $scenario.stack.launch_templates; $body }
            Kind::Cluster => { let $list = $($borrow)+ $scenario.stack.clusters; $body }
            Kind::Service => { let $list = $($borrow)+ $scenario.stack.services; $body }
            Kind::Batch => { let $list = $($borrow)+ $scenario.batches; $body }
        }
    };
}

impl Resource {
    pub fn all(scenario: &Scenario) -> impl Iterator<Item = Self> {
        let count = |kind| with_list!(kind, (&) scenario, list => list.len());
        Kind::ALL.into_iter().flat_map(move |kind| (0..count(kind)).map(move |index| kind.at(index)))
    }

    /// Its logical id or Terraform address.
    pub fn id(self, scenario: &Scenario) -> &str {
        with_list!(self.kind, (&) scenario, list => &list[self.index].id)
    }

    pub fn origin(self, scenario: &Scenario) -> &Origin {
        with_list!(self.kind, (&) scenario, list => &list[self.index].origin)
    }

    pub(super) fn origin_mut(self, scenario: &mut Scenario) -> &mut Origin {
        with_list!(self.kind, (&mut) scenario, list => &mut list[self.index].origin)
    }

    pub fn name(self, scenario: &Scenario) -> &str {
        let (stack, index) = (&scenario.stack, self.index);
        match self.kind {
            Kind::Provider => stack.providers[index].name.as_str(),
            Kind::Group => stack.groups[index].auto_scaling_group_name.as_str(),
            Kind::Template => stack.launch_templates[index].launch_template_name.as_str(),
            Kind::Cluster => stack.clusters[index].cluster_name.as_str(),
            Kind::Service => stack.services[index].service_name.as_str(),
            Kind::Batch => self.id(scenario),
        }
    }

    /// The group of a provider, or the launch template of a group.
    pub fn behind(self, scenario: &Scenario) -> Option<Self> {
        let stack = &scenario.stack;
        let (kind, name) = match self.kind {
            Kind::Provider => {
                (Kind::Group, stack.providers[self.index].auto_scaling_group_provider.as_ref()?.group().to_string())
            }
            Kind::Group => (Kind::Template, stack.groups[self.index].template_name()?.to_string()),
            _ => return None,
        };
        Self::all(scenario).find(|other| other.kind == kind && other.name(scenario) == name)
    }

    /// Its fields, as the model serialises them.
    pub fn json(self, scenario: &Scenario) -> Value {
        let (stack, index) = (&scenario.stack, self.index);
        match self.kind {
            Kind::Provider => json(&stack.providers[index].value),
            Kind::Group => json(&stack.groups[index].value),
            Kind::Template => json(&stack.launch_templates[index].value),
            Kind::Cluster => json(&stack.clusters[index].value),
            Kind::Service => json(&stack.services[index].value),
            Kind::Batch => {
                let Batch { strategy, placement_strategy, placement_constraints, .. } = &*scenario.batches[index];
                json(&Placing {
                    capacity_provider_strategy: strategy.clone(),
                    placement_strategy: placement_strategy.clone(),
                    placement_constraints: placement_constraints.clone(),
                })
            }
        }
    }

    pub(super) fn replace(self, scenario: &mut Scenario, json: Value) -> serde_json::Result<()> {
        let (stack, index) = (&mut scenario.stack, self.index);
        match self.kind {
            Kind::Provider => {
                let provider = &mut stack.providers[index].value;
                let CapacityProvider { auto_scaling_group_provider, managed_instances_provider, .. } =
                    serde_json::from_value(json)?;
                provider.auto_scaling_group_provider = auto_scaling_group_provider;
                provider.managed_instances_provider = managed_instances_provider;
            }
            Kind::Group => stack.groups[index].value = serde_json::from_value(json)?,
            Kind::Template => stack.launch_templates[index].value = serde_json::from_value(json)?,
            Kind::Cluster => stack.clusters[index].value = serde_json::from_value(json)?,
            Kind::Service => stack.services[index].value = serde_json::from_value(json)?,
            Kind::Batch => {
                let (batch, placing) = (&mut scenario.batches[index].value, Placing::deserialize(json)?);
                batch.strategy = placing.capacity_provider_strategy;
                batch.placement_strategy = placing.placement_strategy;
                batch.placement_constraints = placing.placement_constraints;
            }
        }
        Ok(())
    }
}

/// No type of the model has a map whose keys are not text, which alone could fail.
fn json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}
