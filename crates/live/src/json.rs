//! Picks values out of replies. What is missing counts as empty.

use plimsoll_model::Time;
use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn count(value: &Value) -> u32 {
    value.as_u64().map_or(0, |count| count.try_into().unwrap_or(u32::MAX))
}

pub fn time(value: &Value) -> Time {
    Time(value.as_f64().unwrap_or_default() as u64)
}

/// The items that the replies have under `list`.
pub fn listed(replies: Vec<Value>, list: &str) -> Vec<Value> {
    let items = |mut reply: Value| reply.get_mut(list).and_then(Value::as_array_mut).map(std::mem::take);
    replies.into_iter().filter_map(items).flatten().collect()
}

pub fn remove(value: &mut Value, fields: &[&str]) {
    if let Some(entries) = value.as_object_mut() {
        entries.retain(|key, _| !fields.contains(&key.as_str()));
    }
}

/// Keeps only what is at or below these dotted paths, which pass through lists.
pub fn keep(value: &mut Value, paths: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| keep(item, paths)),
        Value::Object(entries) => entries.retain(|key, value| {
            let below = Vec::from_iter(paths.iter().filter_map(|path| path.strip_prefix(key)?.strip_prefix('.')));
            if below.is_empty() {
                return paths.contains(&key.as_str());
            }
            keep(value, &below);
            true
        }),
        _ => {}
    }
}
