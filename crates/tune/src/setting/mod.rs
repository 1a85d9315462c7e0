//! One changed value of a scenario, under a name that a user can type: `hosts.target-capacity=80`.
//!
//! A setting changes its own field and no other. Whoever writes one into a file has to keep that so where the
//! format's defaults are not AWS's, as with the On-Demand percentage of a new distribution in Terraform.

mod edit;
mod name;
mod resource;
mod shape;
#[cfg(test)]
mod tests;
mod text;
mod types;

use std::fmt;

use plimsoll_model::Errors;
use plimsoll_model::scenario::Scenario;
use serde_json::Value;

pub use self::edit::{Edit, apply, edits};
pub use self::resource::{Kind, Resource};
pub use self::text::split_values;

/// The path of the types that a group or a Managed Instances provider launches, wherever the stack has them. Its value
/// is a list of names, each with `:WEIGHT` in a weighted group.
pub const INSTANCE_TYPES: &str = "instance_types";

/// What every path of a group's `InstancesDistribution` starts with.
pub const DISTRIBUTION: &str = "mixed_instances_policy.instances_distribution";

/// Something of a scenario that can be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub resource: Resource,
    /// As `Origin` spells it, or [`INSTANCE_TYPES`].
    pub path: String,
    /// What `--vary` takes: `hosts.target-capacity`.
    pub name: String,
}

/// A field with a value. It is displayed as `--vary` takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub field: Field,
    /// As the model serialises it. Null leaves the field out, so that it has AWS's default.
    pub value: Value,
}

impl Field {
    /// The field at `path`, under the shortest name that means it alone.
    pub fn new(scenario: &Scenario, resource: Resource, path: &str) -> Self {
        Self { resource, path: path.to_owned(), name: name::of(scenario, resource, path) }
    }

    /// The field that a user's name for it means.
    pub fn named(scenario: &Scenario, name: &str) -> Result<Self, Errors> {
        let (resource, path) = name::resolve(scenario, name)?;
        Ok(Self { resource, path, name: name.to_owned() })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.resource, &self.path) == (other.resource, &other.path)
    }

    /// Whether the two are one field, or one is a part of the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.resource == other.resource && self.path.split('.').zip(other.path.split('.')).all(|(a, b)| a == b)
    }

    /// With the value that the scenario has, which is null if it leaves the field out.
    pub fn current(&self, scenario: &Scenario) -> Setting {
        self.set(match self.path.as_str() {
            INSTANCE_TYPES => types::current(scenario, self.resource),
            path => shape::at(&self.resource.json(scenario), path).clone(),
        })
    }

    pub fn set(&self, value: impl Into<Value>) -> Setting {
        Setting { field: self.clone(), value: value.into() }
    }

    /// With a value as a user writes it. Whether AWS would take it shows in [`apply`].
    pub fn parse(&self, scenario: &Scenario, text: &str) -> Result<Setting, Errors> {
        let value = text::read(scenario, self, text.trim());
        value.map(|value| self.set(value)).map_err(|errors| edit::blamed(errors, &format!("{}={text}", self.name)))
    }
}

impl Setting {
    /// The value as [`Field::parse`] takes it.
    pub fn text(&self) -> String {
        text::write(&self.field.path, &self.value)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.field.name, self.text())
    }
}
