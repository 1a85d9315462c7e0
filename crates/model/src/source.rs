//! Where in a user's files a value came from.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;

/// A place in a file. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Position {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A field as its file has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// The key in the file's own spelling.
    pub key: String,
    pub position: Position,
}

/// The kind of file that declares a resource. It decides how keys are spelt, and which tool deploys it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    CloudFormation,
    TerraformSource,
    TerraformPlan,
    TerraformState,
    /// A request or a reply of AWS's API, or a document in camel or Pascal case.
    Api,
    /// A document on its own in snake case.
    Snake,
    /// A document on its own in kebab case.
    Kebab,
}

impl Dialect {
    pub fn is_terraform(self) -> bool {
        matches!(self, Self::TerraformSource | Self::TerraformPlan | Self::TerraformState)
    }

    /// Whether it goes through Terraform or Unobin, which refuse some values that AWS takes. A state has been through.
    pub fn is_stricter_than_aws(self) -> bool {
        matches!(self, Self::TerraformSource | Self::TerraformPlan | Self::Snake | Self::Kebab)
    }
}

/// How its tool deploys a resource, apart from the resource's own properties.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Handling {
    /// `None` for a resource that no stack file declares.
    pub dialect: Option<Dialect>,
    /// The ids of all that is created before it, by reference or by order, directly or not. `None` if the file does
    /// not tell.
    pub depends_on: Option<BTreeSet<String>>,
    /// The arguments under Terraform's `ignore_changes`, or `all`. `None` if the file does not tell.
    pub ignored_changes: Option<BTreeSet<String>>,
}

/// The positions of one resource and of its fields.
///
/// A field's path is the model's field names and list indexes, joined by dots:
/// `mixed_instances_policy.launch_template.overrides.2.instance_type`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// `None` for a resource that plimsoll assumed.
    pub position: Option<Position>,
    pub fields: BTreeMap<String, Written>,
    /// The paths whose values the file leaves open, so that the model holds a guess or a stand-in.
    pub guessed: BTreeSet<String>,
    pub handling: Handling,
}

impl Origin {
    /// Whether the model's value at `path` is the user's own, be it written or a default: the resource is declared,
    /// and nothing at, in or around `path` was guessed.
    pub fn is_certain(&self, path: &str) -> bool {
        self.position.is_some() && !self.is_guessed(path)
    }

    /// Whether anything at, in or around `path` was guessed.
    pub fn is_guessed(&self, path: &str) -> bool {
        let holds = |outer: &str, inner: &str| {
            outer.is_empty() || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.guessed.iter().any(|guess| holds(guess, path) || holds(path, guess))
    }

    /// The position of `path`, or else of the nearest thing around it that the file has.
    pub fn locate(&self, mut path: &str) -> Option<&Position> {
        loop {
            if let Some(written) = self.fields.get(path) {
                return Some(&written.position);
            }
            match path.rsplit_once('.') {
                Some((parent, _)) => path = parent,
                None => return self.position.as_ref(),
            }
        }
    }
}

/// A resource together with the place where it was declared.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared<T> {
    /// What the file calls it: a logical id, or a Terraform address.
    pub id: String,
    pub value: T,
    pub origin: Origin,
}

impl<T> Declared<T> {
    /// A resource that no file declares.
    pub fn assumed(id: impl Into<String>, value: T) -> Self {
        Self { id: id.into(), value, origin: Origin::default() }
    }
}

impl<T> Deref for Declared<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

/// The fields of a resource that have no bearing on the model, kept so that they can be returned.
pub type Unmodelled = serde_json::Map<String, serde_json::Value>;
