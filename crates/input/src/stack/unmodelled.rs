//! What to say about a key that the model has no field for.

use plimsoll_model::{Diagnostic, Position, Violation};

use crate::de::Ignored;
use crate::document::same_word;

/// A key that affects capacity or its cost, the part of its value that does, and the value with which it does not.
const SETTINGS: &[(&str, Option<&str>, &str)] = &[
    ("availability_zone_impairment_policy", Some("zonal_shift_enabled"), "false"),
    ("capacity_reservation_specification", None, ""),
    ("container_port_range", None, ""),
    ("cpu_options", Some("core_count"), ""),
    ("cpu_options", Some("threads_per_core"), ""),
    ("deployment_circuit_breaker", Some("enable"), "false"),
    ("deployment_controller", Some("type"), "ECS"),
    ("distribution_segments", None, ""),
    ("instance_id", None, ""),
    ("instance_interruption_behavior", None, "terminate"),
    ("instance_lifecycle_policy", None, ""),
    ("iops", None, "3000"),
    ("placement", Some("group_name"), ""),
    ("placement", Some("tenancy"), "default"),
    ("placement_group", None, ""),
    ("placement_tenancy", None, "default"),
    ("predictive_scaling_configuration", None, ""),
    ("predictive_scaling_policy_configuration", None, ""),
    ("strategy", None, "ROLLING"),
    ("throughput_mibps", None, "125"),
    ("volume_type", None, "gp3"),
];

pub fn warning(id: &str, setting: &str, position: Option<&Position>) -> Diagnostic {
    Diagnostic::warning(format!("`{id}` sets {setting}, which is not modelled"))
        .help("read the results as those of the stack without it")
        .at(position)
}

pub fn remark(id: &str, ignored @ Ignored { entry, nearest, .. }: &Ignored) -> Option<Diagnostic> {
    let mut settings = SETTINGS.iter().filter(|(key, ..)| same_word(key, &entry.key)).peekable();
    if settings.peek().is_some() {
        return settings.find_map(|&(_, part, harmless)| {
            let inner = part.map_or(Some(entry), |part| entry.node.entry(part))?;
            let name =
                if part.is_some() { format!("`{}.{}`", entry.key, inner.key) } else { format!("`{}`", entry.key) };
            let matters = !inner.node.is_null() && !inner.node.as_str().is_some_and(|value| same_word(value, harmless));
            matters.then(|| warning(id, &name, Some(&inner.position)))
        });
    }
    // AWS has many properties that are not read, so only a slip of a letter or two counts as a misspelling.
    let is_slip = |meant: &String| strsim::osa_distance(meant, &entry.key) <= (entry.key.len() / 5).min(2);
    nearest.as_ref().is_some_and(is_slip).then(|| no_such_property(ignored))
}

pub fn no_such_property(Ignored { entry, nearest, .. }: &Ignored) -> Diagnostic {
    let help = nearest
        .as_ref()
        .map_or("remove it, or move it to its block".to_owned(), |meant| format!("did you mean `{meant}`?"));
    let error = Diagnostic::refused(format!("there is no property `{}` here", entry.key));
    Diagnostic { rule: Some(Violation::INVALID_VALUE), ..error.help(help).at(&entry.position) }
}
