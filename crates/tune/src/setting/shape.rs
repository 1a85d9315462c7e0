//! Which fields a resource has. They are found from the model itself, so a new field needs no entry here.

use std::sync::OnceLock;

use plimsoll_input::de::join;
use plimsoll_model::Diagnostic;
use serde_json::{Map, Value, json};

use super::Kind;

/// What names or links resources, or what only the reader works out. None of it is a setting.
const FIXED: [&str; 20] = [
    "auto_scaling_group_arn",
    "auto_scaling_group_name",
    "availability_zones",
    "capacity_provider",
    "capacity_providers",
    "cluster",
    "cluster_name",
    "has_own_deletion",
    "has_unseen_setup",
    "is_managed",
    "launch_configuration_name",
    "launch_template_name",
    "launch_template_specification",
    "name",
    "network_configuration",
    "service_name",
    "tags",
    "task_definition",
    "unmodelled",
    "version",
];

/// The value at a dotted path, or null.
pub fn at<'a>(json: &'a Value, path: &str) -> &'a Value {
    let step = |json: &'a Value, key: &str| key.parse::<usize>().map_or(&json[key], |index| &json[index]);
    path.split('.').filter(|key| !key.is_empty()).fold(json, step)
}

/// Sets the value at a path, and makes the structures on the way to it. Null removes the field.
pub fn put(json: &mut Value, path: &str, value: Value) -> Result<(), Diagnostic> {
    let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
    if json.is_null() && !value.is_null() {
        *json = json!({});
    }
    let place = match (json, key.parse::<usize>()) {
        (Value::Null, _) => return Ok(()),
        (Value::Object(fields), Err(_)) if rest.is_none() && value.is_null() => {
            fields.remove(key);
            return Ok(());
        }
        (Value::Object(fields), Err(_)) => Some(fields.entry(key).or_insert(Value::Null)),
        (Value::Array(items), Ok(index)) => items.get_mut(index),
        _ => None,
    };
    let place = place.ok_or_else(|| Diagnostic::unusable(format!("another setting has removed `{path}`")))?;
    match rest {
        Some(rest) => return put(place, rest, value),
        None => *place = value,
    }
    Ok(())
}

/// The path of each setting of a resource, be it set or not. Of a list, only the items that it has count.
pub fn paths(kind: Kind, resource: &Value) -> Vec<String> {
    let mut found = Vec::new();
    collect(full(kind), resource, "", &mut found);
    // A provider cannot become the other kind.
    let is_absent = |path: &str| kind == Kind::Provider && resource[path.split('.').next().unwrap_or(path)].is_null();
    found.retain(|path| !is_absent(path) && path != "launch_template");
    // Only a group's zones are the user's to write.
    found.extend((kind == Kind::Group).then(|| "availability_zones".to_owned()));
    found
}

/// Whether the field at a path is a list.
pub fn is_list(kind: Kind, path: &str) -> bool {
    let in_first_items: Vec<_> = path.split('.').map(|key| key.parse::<usize>().map_or(key, |_| "0")).collect();
    at(full(kind), &in_first_items.join(".")).is_array()
}

fn collect(shape: &Value, actual: &Value, parent: &str, found: &mut Vec<String>) {
    if let (Value::Array(shapes), Value::Array(items)) = (shape, actual) {
        for (shape, (index, item)) in shapes.iter().cycle().zip(items.iter().enumerate()) {
            collect(shape, item, &join(parent, index), found);
        }
    }
    for (key, shape) in shape.as_object().into_iter().flatten().filter(|(key, _)| !FIXED.contains(&key.as_str())) {
        let path = join(parent, key);
        found.push(path.clone());
        collect(shape, &actual[key], &path, found);
    }
}

/// A resource that has every structure, and an item in every list of structures that can start empty.
fn full(kind: Kind) -> &'static Value {
    static FULL: [OnceLock<Value>; Kind::ALL.len()] = [const { OnceLock::new() }; Kind::ALL.len()];
    FULL[kind as usize].get_or_init(|| fill(kind, &kind.blank(), ""))
}

/// The reader is asked what it makes of an empty structure in each gap. Where the gap is a plain value, it refuses.
fn fill(kind: Kind, whole: &Value, path: &str) -> Value {
    let tried = |empty: Value, inner: &str| {
        let mut whole = whole.clone();
        put(&mut whole, path, empty).ok()?;
        let read = kind.reread(&whole).json;
        at(&read, inner).is_object().then(|| fill(kind, &read, inner))
    };
    match at(whole, path) {
        Value::Object(fields) => {
            let settable = fields.keys().filter(|key| !FIXED.contains(&key.as_str()));
            settable.map(|key| (key.clone(), fill(kind, whole, &join(path, key)))).collect::<Map<_, _>>().into()
        }
        Value::Array(_) => tried(json!([{}]), &join(path, "0")).into_iter().collect(),
        Value::Null => tried(json!({}), path).unwrap_or_default(),
        plain => plain.clone(),
    }
}
