//! From the model's types to a reply's spelling.

use plimsoll_input::document::same_word;
use plimsoll_wire::{Service, Shape};
use serde::Serialize;
use serde_json::Value;

/// `value` as the shape that `service`'s model calls `shape`, less whatever has no place in that.
pub fn fit(service: &str, shape: &str, value: &impl Serialize) -> Value {
    let fitted = Service::named(service).zip(serde_json::to_value(value).ok());
    fitted.and_then(|(service, value)| reshape(service, shape, value)).unwrap_or_default()
}

/// Gives `base` every member of `over`. Structures are merged, and anything else is replaced.
pub fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over,
    }
}

fn reshape(service: &Service, shape: &str, value: Value) -> Option<Value> {
    Some(match (service.shape(shape), value) {
        (Shape::Structure(members), Value::Object(entries)) => {
            let member = |(key, value): (String, Value)| {
                let member = members.iter().find(|member| same_word(member.name, &key))?;
                Some((member.name, reshape(service, member.shape, value)?))
            };
            entries.into_iter().filter_map(member).collect()
        }
        (Shape::List { item, .. }, Value::Array(items)) => {
            items.into_iter().filter_map(|value| reshape(service, item, value)).collect()
        }
        (Shape::Map(item), Value::Object(entries)) => {
            entries.into_iter().filter_map(|(key, value)| Some((key, reshape(service, item, value)?))).collect()
        }
        (Shape::Enum(words), Value::String(text)) => (*words.iter().find(|word| same_word(word, &text))?).into(),
        (Shape::String, value @ (Value::Number(_) | Value::Bool(_))) => value.to_string().into(),
        (Shape::Integer, Value::String(text)) => text.parse::<i64>().ok()?.into(),
        (Shape::Double, Value::String(text)) => text.parse::<f64>().ok()?.into(),
        (Shape::Boolean, Value::String(text)) => text.parse::<bool>().ok()?.into(),
        (Shape::String, value @ Value::String(_))
        | (Shape::Integer | Shape::Double | Shape::Timestamp, value @ Value::Number(_))
        | (Shape::Boolean, value @ Value::Bool(_))
        | (Shape::Document, value) => value,
        _ => return None,
    })
}
