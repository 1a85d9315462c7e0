//! Which region a stack is written for.

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Region};

use super::Parameters;
use crate::document::{Node, Value};
use crate::sources::Sources;

pub const DEFAULT: &str = "us-east-1";

/// Under these keys a template lists what it could use, and not what it does.
const CHOICES: [&str; 7] = ["AllowedValues", "Conditions", "Description", "Fn::If", "Mappings", "Metadata", "Rules"];

/// The region of the first zone that the parameters or the documents name.
pub fn named(sources: &Sources, parameters: &Parameters) -> Option<Region> {
    if sources.region.is_some() {
        return sources.region.clone();
    }
    let given = parameters.values().find_map(|value| of_zones(value));
    given.or_else(|| sources.documents.iter().find_map(|(_, document)| named_in(document))).map(Region::from)
}

pub fn assumption() -> Diagnostic {
    Diagnostic::assumption(format!("the stack names no region: assumed {DEFAULT}")).help("set it with `--region`")
}

fn named_in(node: &Node) -> Option<&'static str> {
    match &node.value {
        Value::List(items) => items.iter().find_map(named_in),
        Value::Map(entries) => {
            entries.iter().filter(|entry| !CHOICES.contains(&&*entry.key)).find_map(|entry| named_in(&entry.node))
        }
        Value::Tagged(tag, node) if &**tag != "If" => named_in(node),
        _ => of_zones(node.as_str()?),
    }
}

/// `zones` is one zone, or several with commas between them.
fn of_zones(zones: &str) -> Option<&'static str> {
    let region = zones.split(',').next()?.trim().strip_suffix(|letter: char| letter.is_ascii_lowercase())?;
    region.ends_with(|last: char| last.is_ascii_digit()).then(|| Catalog::regions().find(|known| *known == region))?
}
