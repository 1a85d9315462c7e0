//! From stack files to a [`Stack`].
//!
//! A format's reader evaluates its file into [`Resource`]s. From there on nothing depends on the format: the
//! resources are read into the model, and then whatever they leave open is completed by assumption.

mod agent;
mod assemble;
mod boot;
mod capacity;
mod complete;
pub(crate) mod constraints;
mod demand;
mod doubts;
mod draft;
mod ecs;
mod generated;
mod groups;
mod image;
mod limits;
mod links;
mod load;
mod mime;
mod region;
mod revise;
mod scaling;
mod settle;
pub(crate) mod standalone;
mod unmodelled;
mod unseen;
mod zones;

use std::collections::BTreeMap;

use plimsoll_model::{Handling, Written};

pub use self::boot::read_boot;
pub(crate) use self::doubts::Doubts;
pub(crate) use self::draft::name_in;
pub use self::load::{Loaded, load_stack, read_stack};
pub(crate) use self::load::{no_such_parameter, read, read_whole, shortlist, unknown_parameters};
pub(crate) use self::revise::revise;
pub(crate) use self::unmodelled::no_such_property;
use crate::document::Node;

/// Values for a template's parameters and Terraform's variables, by name.
pub type Parameters = BTreeMap<String, String>;

/// Stands in for the name of a CloudFormation stack, or ends what does.
pub(crate) const STACK_NAME: &str = "stack";

/// In an order in which each kind refers only to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Whatever switches on the account setting `awsvpcTrunking`.
    Trunking,
    Subnet,
    TargetGroup,
    LaunchTemplate,
    LaunchConfiguration,
    Group,
    LifecycleHook,
    WarmPool,
    GroupPolicy,
    ScheduledAction,
    Provider,
    Cluster,
    Association,
    TaskDefinition,
    Service,
    ScalableTarget,
    ServicePolicy,
    Alarm,
}

/// A resource with nothing left to evaluate.
///
/// It refers to another by name, or by id where that is a subnet, target group, task definition, scalable target or policy.
#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub kind: Kind,
    pub id: String,
    /// The name that it is given, or else its id.
    pub name: Node,
    /// At the position of the resource itself.
    pub properties: Node,
    /// What its instances write or run at boot apart from their user data.
    pub setup: Vec<Node>,
    pub handling: Handling,
    /// The keys of `properties` that are not the file's own.
    pub spellings: Vec<Spelling>,
}

#[derive(Clone, Debug)]
pub(crate) struct Spelling {
    pub read: Written,
    /// `None` for a default that the reader filled in.
    pub own: Option<String>,
}
