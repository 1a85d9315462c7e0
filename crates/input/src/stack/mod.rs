//! From stack files to a [`Stack`].
//!
//! A format's reader evaluates its file into [`Resource`]s. From there on nothing depends on the format: the
//! resources are read into the model, and then whatever they leave open is completed by assumption.

mod agent;
mod assemble;
mod capacity;
mod complete;
mod draft;
mod ecs;
mod groups;
mod image;
mod limits;
mod region;
mod scaling;
mod unmodelled;
mod unseen;
mod zones;

use std::path::Path;

use plimsoll_catalog::Catalog;
use plimsoll_model::stack::Stack;
use plimsoll_model::{Diagnostic, Errors, Handling, Region};

use crate::cloudformation::{self, Parameters};
use crate::document::{self, Node};

/// Stands in for the id of the account.
pub(crate) const ACCOUNT: &str = "123456789012";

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
}

/// Reads files as one stack. Without `region`, it is the one whose zones the files name, or else us-east-1.
pub fn load_stack(
    paths: &[impl AsRef<Path>],
    parameters: &Parameters,
    region: Option<&Region>,
) -> Result<Stack, Errors> {
    let mut errors = Vec::new();
    let documents =
        paths.iter().filter_map(|path| document::load(path.as_ref()).map_err(|error| errors.push(error)).ok());
    let documents: Vec<_> = documents.collect();
    if errors.is_empty() { read_stack(&documents, parameters, region) } else { Err(Errors(errors)) }
}

/// Whether a document is in one of the forms that [`read_stack`] takes.
pub fn is_stack(document: &Node) -> bool {
    cloudformation::is_template(document)
}

/// [`load_stack`], for files that are already parsed.
pub fn read_stack(documents: &[Node], parameters: &Parameters, region: Option<&Region>) -> Result<Stack, Errors> {
    let not_a_stack = |document: &Node| {
        Diagnostic::unusable("this is not a CloudFormation template: it has no `Resources`")
            .help("give a template in YAML or JSON, such as one that `cdk synth` writes to cdk.out; a trace goes after `--trace`")
            .at(&document.position)
    };
    without_errors(documents.iter().filter(|document| !is_stack(document)).map(not_a_stack).collect())?;
    let mut notes = without_errors(cloudformation::check_overrides(documents, parameters))?;
    let region = region.cloned().unwrap_or_else(|| region::of(documents, parameters, &mut notes));
    let catalog = Catalog::for_region(&region)?;

    let resources = documents.iter().flat_map(|root| cloudformation::resources(root, parameters, &catalog, &mut notes));
    let resources: Vec<_> = resources.collect();
    limits::check_declared(&resources)?;
    let mut stack = assemble::assemble(resources, &catalog);
    notes.append(&mut stack.notes);
    stack.notes = without_errors(notes)?;
    let is_empty = stack.groups.len() + stack.providers.len() + stack.clusters.len() + stack.services.len() == 0;
    if let Some(document) = documents.first().filter(|_| is_empty) {
        let error = Diagnostic::unusable("the stack has no Auto Scaling group, capacity provider, cluster or service");
        return Err(error
            .help("give the template that declares them, be it a nested one")
            .at(&document.position)
            .into());
    }
    limits::check_named(&stack)?;
    complete::complete(&mut stack, &catalog);
    Ok(stack)
}

fn without_errors(mut notes: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Errors> {
    if !notes.iter().any(Diagnostic::is_error) {
        return Ok(notes);
    }
    notes.retain(Diagnostic::is_error);
    notes.sort_by(|a, b| a.position.cmp(&b.position));
    Err(Errors(notes))
}
