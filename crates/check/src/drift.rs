//! Findings about a value that ECS sets and Terraform then sets back.

use plimsoll_model::Origin;

use crate::Finding;

/// Whether `ignore_changes` covers `argument`. `None` if the file does not tell.
pub fn is_ignored(origin: &Origin, argument: &str) -> Option<bool> {
    origin.handling.ignored_changes.as_ref().map(|ignored| ignored.contains(argument) || ignored.contains("all"))
}

/// The finding, if Terraform deploys the resource and may undo changes to `argument`. Where only the source would
/// tell, it is a note.
pub fn unless_ignored(origin: &Origin, argument: &str, finding: Finding) -> Option<Finding> {
    origin.handling.dialect.filter(|dialect| dialect.is_terraform())?;
    match is_ignored(origin, argument) {
        Some(is_ignored) => (!is_ignored).then_some(finding),
        None => {
            let message =
                format!("{} (unless `ignore_changes` covers it, which this file does not show)", finding.message);
            Some(Finding { message, ..finding.as_note() })
        }
    }
}
