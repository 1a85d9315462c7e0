//! A capacity provider on its own.

use std::path::Path;

use plimsoll_model::ecs::CapacityProvider;
use plimsoll_model::{Declared, Diagnostic, Errors, Violation, nearest};

use super::edit::rename;
use super::item::is_among;
use super::{dialect_of, unknown_keys, unobin};
use crate::de;
use crate::document::{self, Node};
use crate::stack::constraints;

const KINDS: [&str; 2] = ["autoscalinggroupprovider", "managedinstancesprovider"];

#[derive(Clone, Debug)]
pub struct ProviderFile {
    pub provider: Declared<CapacityProvider>,
    pub warnings: Vec<Diagnostic>,
}

/// Reads a provider with nothing assumed, and gives all that AWS would refuse in it.
pub fn load_provider(path: &Path) -> Result<ProviderFile, Errors> {
    let document = document::load(path).and_then(|document| {
        let error = Diagnostic::unusable("this is not a capacity provider on its own")
            .help("give a `name`, and an `auto-scaling-group-provider` or a `managed-instances-provider`")
            .at(&document.position);
        if is_provider(&document) || lacks_only_its_kind(&document) { Ok(document) } else { Err(error) }
    });
    let mut document = document.map_err(|error| unobin::refusal(path).unwrap_or(error))?;
    rename(&mut document, "cluster_name", "cluster");
    let (reading, mut notes) = de::read_partly::<CapacityProvider>(&document);
    let Some(mut reading) = reading else { return Err(Errors(notes)) };
    notes.extend(unknown_keys(&reading.ignored));
    if document.entry("name").is_none() {
        notes.push(no_name(&document));
        reading.origin.guessed.insert("name".to_owned());
    }
    reading.origin.handling.dialect = Some(dialect_of(&document));
    let name = reading.value.name.to_string();
    let provider = reading.declared(name);
    notes.extend(constraints::of_provider(&provider));
    notes.extend(constraints::certain(&provider, CapacityProvider::validate));
    notes.sort_by(|a, b| a.position.cmp(&b.position));
    let (errors, warnings): (Vec<_>, _) = notes.into_iter().partition(Diagnostic::is_error);
    if errors.is_empty() { Ok(ProviderFile { provider, warnings }) } else { Err(Errors(errors)) }
}

/// Whether it has the block of one of the two kinds of provider, be that misspelt.
pub fn is_provider(document: &Node) -> bool {
    let is_kind = |key: &str| {
        let word = key.replace(['-', '_'], "").to_lowercase();
        nearest(&word, KINDS).is_some_and(|kind| strsim::osa_distance(&word, kind) <= 3)
    };
    document.entries().iter().any(|entry| is_kind(&entry.key))
}

/// Too little to go by for a file in a folder, and enough for one that was asked for.
pub fn lacks_only_its_kind(document: &Node) -> bool {
    document.entry("name").is_some() && document.entries().iter().all(|entry| is_among("name cluster tags", &entry.key))
}

/// Notes what is wrong with the keys of a provider that is to be part of a stack.
pub fn check_keys(document: &Node, notes: &mut Vec<Diagnostic>) {
    let (reading, _) = de::read_partly::<CapacityProvider>(document);
    notes.extend(reading.iter().flat_map(|reading| unknown_keys(&reading.ignored)));
    // Pascal case is CloudFormation's, which makes up a name.
    let is_pascal = document.entries().iter().any(|entry| entry.key.starts_with(char::is_uppercase));
    if document.entry("name").is_none() && !is_pascal {
        notes.push(no_name(document));
    }
}

fn no_name(document: &Node) -> Diagnostic {
    let error = Diagnostic::refused("the provider has no `name`, which is required").help("add `name`");
    Diagnostic { rule: Some(Violation::INVALID_VALUE), ..error.at(&document.position) }
}
