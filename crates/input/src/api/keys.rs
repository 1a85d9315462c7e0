//! The keys of a document on its own: their case, and those that AWS does not have.

use plimsoll_model::{Diagnostic, Dialect};

use super::item::is_among;
use crate::de::Ignored;
use crate::document::Node;
use crate::stack::no_such_property;

/// Keys that the model has no field for and that are no mistake, by the field that holds them.
const UNMODELLED: [(&str, &str); 3] = [
    ("", "arn capacity_provider_arn cluster_name distribution_segments status type update_status update_status_reason"),
    ("instance_launch_template", "nitro_enclaves_enabled"),
    ("storage_configuration", "iops throughput_mibps volume_type"),
];

pub fn dialect_of(document: &Node) -> Dialect {
    let has = |mark: char| document.entries().iter().any(|entry| entry.key.contains(mark));
    match (has('-'), has('_')) {
        (true, _) => Dialect::Kebab,
        (_, true) => Dialect::Snake,
        _ => Dialect::Api,
    }
}

/// All of these documents' fields are known, so any other key is a mistake.
pub fn unknown_keys(ignored: &[Ignored]) -> impl Iterator<Item = Diagnostic> {
    let is_known = |Ignored { parent, entry, .. }: &Ignored| {
        let holder = parent.rsplit('.').next().unwrap_or_default();
        UNMODELLED.iter().any(|(field, keys)| *field == holder && is_among(keys, &entry.key))
    };
    ignored.iter().filter(move |ignored| !is_known(ignored)).map(no_such_property)
}
