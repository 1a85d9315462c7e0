//! Keys and settings as a resource's own file would spell them.

use std::fmt::Display;

use plimsoll_model::{Dialect, Origin};

/// The model's fields that Terraform calls something else.
const TERRAFORM: &[(&str, &str)] = &[
    ("auto_scaling_group_name", "name"),
    ("image_architecture", "image_id"),
    ("maximum_percent", "deployment_maximum_percent"),
    ("minimum_healthy_percent", "deployment_minimum_healthy_percent"),
    ("new_instances_protected_from_scale_in", "protect_from_scale_in"),
    ("overrides", "override"),
    ("placement_strategy", "ordered_placement_strategy"),
];

/// The last key of `path`, be it in the file or not: `TargetCapacity`, `target_capacity`.
pub fn key(origin: &Origin, path: &str) -> String {
    let field = path.rsplit('.').find(|part| part.parse::<usize>().is_err()).unwrap_or(path);
    let dialect = origin.handling.dialect.unwrap_or(Dialect::CloudFormation);
    // A Terraform task definition has its containers as the API's JSON.
    if dialect.is_terraform() && !path.starts_with("container_definitions.") {
        let renamed = TERRAFORM.iter().find(|(model, _)| *model == field);
        return renamed.map_or(field, |(_, terraform)| terraform).to_owned();
    }
    if let Some(written) = origin.fields.get(path).filter(|_| path.ends_with(field)) {
        return written.key.clone();
    }
    let is_pascal = || origin.fields.values().any(|written| written.key.starts_with(char::is_uppercase));
    match dialect {
        Dialect::Snake => field.to_owned(),
        Dialect::Kebab => field.replace('_', "-"),
        Dialect::CloudFormation if field == "placement_strategy" => "PlacementStrategies".to_owned(),
        Dialect::CloudFormation => capitalised(field, 0),
        Dialect::Api if is_pascal() => capitalised(field, 0),
        _ => capitalised(field, 1),
    }
}

/// A number or a boolean for `path`, in backticks: `TargetCapacity: 100`, `target_capacity = 100`.
pub fn setting(origin: &Origin, path: &str, value: impl Display) -> String {
    let key = key(origin, path);
    match syntax(origin) {
        Syntax::Hcl => format!("`{key} = {value}`"),
        Syntax::Json => format!("`\"{key}\": {value}`"),
        Syntax::Yaml => format!("`{key}: {value}`"),
    }
}

/// [`setting`] for a string, which is quoted where the file needs that.
pub fn text_setting(origin: &Origin, path: &str, value: impl Display) -> String {
    match syntax(origin) {
        Syntax::Yaml => setting(origin, path, value),
        Syntax::Hcl | Syntax::Json => setting(origin, path, format!("\"{value}\"")),
    }
}

enum Syntax {
    Hcl,
    Json,
    Yaml,
}

/// A plan or a state is changed in the source that it came from.
fn syntax(origin: &Origin) -> Syntax {
    match &origin.position {
        _ if origin.handling.dialect.is_some_and(Dialect::is_terraform) => Syntax::Hcl,
        Some(position) if position.file.ends_with(".json") => Syntax::Json,
        _ => Syntax::Yaml,
    }
}

/// The words of `field` run together, each with a capital but the first `skipped`.
fn capitalised(field: &str, skipped: usize) -> String {
    let word = |(index, word): (usize, &str)| match word.split_at_checked(1) {
        Some((initial, rest)) if index >= skipped => initial.to_uppercase() + rest,
        _ => word.to_owned(),
    };
    field.split('_').enumerate().map(word).collect()
}
