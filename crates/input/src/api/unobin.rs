//! Unobin's own language, which is not read. Its keys are those of a kebab-case document.

use std::path::Path;

use plimsoll_model::{Diagnostic, Position};

use crate::text;

const YAML_FORM: &str = "\
write the provider's fields as YAML, with the same keys and with a value in place of each expression:

name: hosts
auto-scaling-group-provider:
  auto-scaling-group-arn: arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:ID:autoScalingGroupName/hosts
  managed-scaling:
    status: ENABLED
    target-capacity: 100";

/// The error for a file that could not be read because it is in Unobin's language.
pub fn refusal(path: &Path) -> Option<Diagnostic> {
    let text = path.is_file().then(|| text::read(path, text::DOCUMENT_LIMIT_MIB).ok())??;
    // A resource is declared as `name: library.type {`.
    let provider = text.lines().position(|line| line.contains("capacity-provider {") && line.contains('.'));
    let is_unobin = path.extension().is_some_and(|extension| extension == "ub")
        || provider.is_some()
        || text.lines().any(|line| line.trim_end() == "factory: {");
    let line = u32::try_from(provider.unwrap_or(0) + 1).ok()?;
    let position = Position { file: path.to_string_lossy().into(), line, column: 1 };
    is_unobin.then(|| {
        Diagnostic::unusable("this is in Unobin's language, which plimsoll does not read").help(YAML_FORM).at(&position)
    })
}
