//! A file of instance requirements: on their own, or as the input of
//! `aws ec2 get-instance-types-from-instance-requirements`.

use std::collections::BTreeSet;
use std::path::Path;

use plimsoll_model::requirements::InstanceRequirements;
use plimsoll_model::{Architecture, Diagnostic, Errors, Origin};
use serde::Deserialize;

use crate::api::dialect_of;
use crate::de::{self, Ignored};
use crate::document::{self, Value, same_word};

#[derive(Clone, Debug, PartialEq)]
pub struct RequirementsFile {
    pub requirements: InstanceRequirements,
    pub origin: Origin,
    /// `None` where any will do.
    pub architecture: Option<Architecture>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Preview {
    architecture_types: BTreeSet<Architecture>,
}

pub fn load(path: &Path) -> Result<RequirementsFile, Errors> {
    let root = document::load(path)?;
    let wrapped = root.field("instance_requirements");
    let node = wrapped.unwrap_or(&root);
    let unusable = |message: String, help: &str| Diagnostic::unusable(message).help(help).at(&node.position);
    if root.get("Resources").is_some() {
        let help = "give it without `--requirements`, to list what its groups may launch";
        return Err(unusable("this is a stack, and not a file of instance requirements".to_owned(), help).into());
    }
    if !matches!(node.value, Value::Map(_)) {
        let message = format!("expected instance requirements, and found {}", node.describe());
        return Err(unusable(message, "write at least `VCpuCount: {Min: 2}` and `MemoryMiB: {Min: 4096}`").into());
    }

    let (reading, mut errors) = de::read_partly::<InstanceRequirements>(node);
    let Some(reading) = reading else { return Err(Errors(errors)) };
    // A misspelt requirement that was passed over would give a wrong list.
    errors.extend(reading.ignored.iter().map(unknown_key));
    let is_misspelt = |path: &str| {
        reading.ignored.iter().any(|ignored| {
            ignored.parent == path || ignored.nearest.as_ref().is_some_and(|meant| same_word(meant, path))
        })
    };
    let violations = reading.value.validate().into_iter().chain(reading.value.validate_as_written(dialect_of(node)));
    let violations =
        violations.filter(|violation| reading.origin.is_certain(&violation.path) && !is_misspelt(&violation.path));
    errors.extend(violations.map(|violation| violation.located(&reading.origin)));
    if !errors.is_empty() {
        errors.sort_by(|a, b| a.position.cmp(&b.position));
        return Err(Errors(errors));
    }
    let architectures = de::read::<Preview>(&root)?.value.architecture_types;
    let architecture = architectures.first().copied().filter(|_| architectures.len() == 1);
    Ok(RequirementsFile { requirements: reading.value, origin: reading.origin, architecture })
}

fn unknown_key(ignored: &Ignored) -> Diagnostic {
    let help = match &ignored.nearest {
        Some(field) => format!("did you mean `{field}`?"),
        None => "use the fields of AWS's InstanceRequirements, such as VCpuCount and MemoryMiB".to_owned(),
    };
    let message = format!("instance requirements have no field `{}`", ignored.entry.key);
    Diagnostic::unusable(message).help(help).at(&ignored.entry.position)
}
