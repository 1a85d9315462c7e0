//! Values as they are written on a command line.
//!
//! The items of a list are joined by `+`, since commas part the values to compare. Anything can also be written as
//! JSON or YAML in brackets.

use plimsoll_input::document;
use plimsoll_model::ecs::ZONE_ATTRIBUTE;
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{Diagnostic, Errors, Seconds};
use serde_json::{Value, json};

use super::{Field, INSTANCE_TYPES, Kind, Resource, edit, shape};

const UNSET: &str = "unset";
const ZONE: &str = "zone";
/// Durations that the model holds as plain numbers, because -1 means something.
const SIGNED_DURATIONS: [&str; 2] = ["scale_in_after", "default_instance_warmup"];

/// Splits `80,100` at the commas that are in no brackets.
pub fn split_values(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let parts_values = |letter| {
        match letter {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        letter == ',' && depth == 0
    };
    text.split(parts_values).map(str::trim).collect()
}

pub fn read(scenario: &Scenario, field: &Field, text: &str) -> Result<Value, Errors> {
    let (Field { resource, path, .. }, key) = (field, last_key(&field.path));
    let items = || text.split('+').map(str::trim);
    let given = match text {
        "" => {
            return Err(Diagnostic::unusable("a value is missing").help("to leave a field out, write `unset`").into());
        }
        UNSET => return Ok(Value::Null),
        _ if text.starts_with(['[', '{']) => document::parse("", text)?.to_json(),
        _ if key == "placement_strategy" => items().map(placement).collect(),
        _ if key.ends_with("capacity_provider_strategy") => items().map(|item| share(scenario, item)).collect(),
        _ if key == INSTANCE_TYPES || shape::is_list(resource.kind, path) => items().collect(),
        _ if SIGNED_DURATIONS.contains(&key) => text.parse().map_or(text.into(), |Seconds(seconds)| seconds.into()),
        _ => text.into(),
    };
    if key == INSTANCE_TYPES {
        return Ok(given);
    }
    let mut json = edit::with_room_for(scenario, *resource, path)?;
    shape::put(&mut json, path, given)?;
    let read = resource.kind.reread(&json);
    if read.errors.is_empty() { Ok(shape::at(&read.json, path).clone()) } else { Err(Errors(read.errors)) }
}

/// `binpack:memory`
fn placement(item: &str) -> Value {
    match item.split_once(':') {
        Some((kind, ZONE)) => json!({"type": kind, "field": format!("attribute:{ZONE_ATTRIBUTE}")}),
        Some((kind, field)) => json!({"type": kind, "field": field}),
        None => json!({"type": item}),
    }
}

/// `PROVIDER[:WEIGHT[:BASE]]`
fn share(scenario: &Scenario, item: &str) -> Value {
    let mut parts = item.splitn(3, ':');
    let word = parts.next().unwrap_or_default();
    let by_id = Resource::all(scenario).find(|it| it.kind == Kind::Provider && it.id(scenario) == word);
    let provider = by_id.filter(|_| scenario.stack.provider(word).is_none()).map_or(word, |it| it.name(scenario));
    json!({"capacity_provider": provider, "weight": parts.next().unwrap_or("1"), "base": parts.next().unwrap_or("0")})
}

pub fn write(path: &str, value: &Value) -> String {
    match value {
        Value::Null => UNSET.to_owned(),
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Array(items) if items.is_empty() => UNSET.to_owned(),
        Value::Array(items) => {
            let items: Option<Vec<_>> = items.iter().map(|item| write_item(last_key(path), item)).collect();
            items.map_or_else(|| pruned(value).to_string(), |items| items.join("+"))
        }
        _ => pruned(value).to_string(),
    }
}

fn write_item(key: &str, item: &Value) -> Option<String> {
    if let Some(provider) = item["capacity_provider"].as_str() {
        let (weight, base) = (item["weight"].as_u64().unwrap_or(0), item["base"].as_u64().unwrap_or(0));
        return Some(if base == 0 { format!("{provider}:{weight}") } else { format!("{provider}:{weight}:{base}") });
    }
    if let Some(kind) = item["type"].as_str().filter(|_| key == "placement_strategy") {
        return Some(match item["field"].as_str() {
            Some(field) if field.strip_prefix("attribute:") == Some(ZONE_ATTRIBUTE) => format!("{kind}:{ZONE}"),
            Some(field) => format!("{kind}:{field}"),
            None => kind.to_owned(),
        });
    }
    item.as_str().map(str::to_owned).or_else(|| item.as_number().map(ToString::to_string))
}

/// Without the fields that are not set.
fn pruned(value: &Value) -> Value {
    let is_set = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    match value {
        Value::Array(items) => items.iter().map(pruned).collect(),
        Value::Object(fields) => {
            fields.iter().filter(|(_, it)| is_set(it)).map(|(key, it)| (key, pruned(it))).collect()
        }
        plain => plain.clone(),
    }
}

fn last_key(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
