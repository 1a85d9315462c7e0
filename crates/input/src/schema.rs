//! JSON Schemas of the files that users write, for their editors.
//!
//! A schema has each file's usual spelling. The reader takes more.

use plimsoll_model::Limit;
use plimsoll_model::ecs::CapacityProvider;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, json_schema};
use serde_json::{Map, Value, json};

use crate::scenario::format::File;

/// The draft that most editors know.
fn settings() -> SchemaSettings {
    SchemaSettings::draft07().with_transform(RecursiveTransform(tighten))
}

pub fn scenario() -> Schema {
    let mut schema = settings().into_generator().into_root_schema_for::<File>();
    for name in ["Seconds", "Time"] {
        if let Some(definition) = schema.pointer_mut(&format!("/definitions/{name}")) {
            *definition = json!({
                "description": "Seconds, or whole numbers with s, m, h or d, as in `90s` or `1h30m`.",
                "type": ["integer", "string"], "minimum": 0, "pattern": "^([0-9]+[smhd])+$",
            });
        }
    }
    schemars::transform::Transform::transform(&mut RecursiveTransform(one_for_a_list), &mut schema);
    titled(schema, "plimsoll scenario", "A workload for a stack, for `plimsoll simulate`.")
}

pub fn provider() -> Schema {
    let settings = settings().with_transform(RecursiveTransform(provider_fields));
    let generator = settings.with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<CapacityProvider>();
    schema.insert("required".into(), json!(["name"]));
    let kinds = json!([
        {"required": ["auto-scaling-group-provider"], "not": {"required": ["cluster"]}},
        {"required": ["managed-instances-provider", "cluster"], "not": {"required": ["auto-scaling-group-provider"]}},
    ]);
    schema.insert("oneOf".into(), kinds);
    schema.insert("dependencies".into(), json!({"managed-instances-provider": ["cluster"]}));
    titled(schema, "ECS capacity provider", "A capacity provider on its own, with keys in kebab case.")
}

fn titled(mut schema: Schema, title: &str, description: &str) -> Schema {
    schema.insert("title".into(), title.into());
    schema.insert("description".into(), description.into());
    if let Some(properties) = properties(&mut schema) {
        properties.insert("$schema".into(), json!({"type": "string"}));
    }
    schema
}

fn properties(schema: &mut Schema) -> Option<&mut Map<String, Value>> {
    schema.get_mut("properties")?.as_object_mut()
}

/// Refuses unknown keys, adds AWS's bounds, and drops what only Rust cares for.
fn tighten(schema: &mut Schema) {
    schema.remove("format");
    if schema
        .get("default")
        .is_some_and(|value| !(value.is_number() || value.as_str().is_some_and(|text| !text.is_empty())))
    {
        schema.remove("default");
    }
    let Some(fields) = properties(schema) else { return };
    for (name, field) in fields {
        if let Some(Limit { min, max }) = Limit::of(name) {
            merge(field, json!({"minimum": min, "maximum": max}));
        }
    }
    schema.insert("additionalProperties".into(), false.into());
}

fn merge(schema: &mut Value, more: Value) {
    if let (Value::Object(schema), Value::Object(more)) = (schema, more) {
        schema.extend(more);
    }
}

/// A scenario may give one value in place of a list of them.
fn one_for_a_list(schema: &mut Schema) {
    // The transform comes to the list that it makes next, and `minItems` marks that as done.
    let is_inner = schema.get("minItems").is_some();
    if let Some(item) = schema.get("items").filter(|_| !is_inner).cloned() {
        let list = json!({"type": schema.remove("type"), "items": schema.remove("items"), "minItems": 0});
        schema.insert("anyOf".into(), json!([list, item]));
    }
}

/// Spells keys in kebab case, and adds the constraints of that dialect that the types do not carry.
fn provider_fields(schema: &mut Schema) {
    let Some(fields) = properties(schema) else { return };
    let mut required = Vec::new();
    let is_storage = fields.contains_key("storage_size_gib");
    let is_template = fields.contains_key("ec2_instance_profile_arn");
    for (name, mut field) in std::mem::take(fields) {
        match name.as_str() {
            "name" | "cluster" => merge(&mut field, json!({"pattern": "^[A-Za-z0-9_-]{1,255}$"})),
            "subnets" => merge(&mut field, json!({"minItems": 1})),
            "vcpu_count" | "memory_mib" | "network_interface_count" => {
                let ends = field["properties"].as_object_mut().into_iter().flat_map(Map::values_mut);
                ends.for_each(|end| merge(end, json!({"minimum": 1})));
            }
            name if name.ends_with("_arn") => merge(&mut field, json!({"pattern": "^arn:[^:]+:[^:]+:[^:]*:[^:]*:.+$"})),
            _ => {}
        }
        if matches!(&*name, "vcpu_count" | "memory_mib") {
            merge(&mut field, json!({"required": ["min"]}));
        }
        if matches!(&*name, "vcpu_count" | "memory_mib" | "subnets" | "storage_size_gib" | "use_local_storage") {
            required.push(name.clone());
        }
        fields.insert(name.replace('_', "-"), field);
    }
    if is_storage {
        let (number, text) = (json!({"type": "integer"}), json!({"type": "string"}));
        fields.extend([
            ("iops".into(), number.clone()),
            ("throughput-mibps".into(), number),
            ("volume-type".into(), text),
        ]);
    }
    if is_template {
        fields.insert("nitro-enclaves-enabled".into(), json!({"type": "boolean"}));
    }
    let derived = schema.remove("required").and_then(|names| serde_json::from_value::<Vec<String>>(names).ok());
    required.extend(derived.unwrap_or_default());
    if !required.is_empty() {
        schema.insert("required".into(), required.iter().map(|name| name.replace('_', "-")).collect());
    }
}

/// The schema of values by time, of which a number may stand alone.
pub(crate) fn timed(value: Schema) -> Schema {
    json_schema!({
        "type": ["object", "integer"],
        "propertyNames": {"pattern": "^([0-9]+|([0-9]+[smhd])+)$"},
        "additionalProperties": value,
    })
}
