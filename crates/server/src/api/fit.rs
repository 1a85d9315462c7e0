//! From the model's types to a reply's spelling.

use plimsoll_input::document::same_word;
use plimsoll_wire::Service;
use serde::Serialize;
use serde_json::Value;

/// `value` as the shape that `service`'s model calls `shape`, less whatever has no place in that.
pub fn fit(service: &str, shape: &str, value: &impl Serialize) -> Value {
    let fitted = Service::named(service).zip(serde_json::to_value(value).ok());
    fitted.and_then(|(service, value)| service.reshape(shape, value, same_word)).unwrap_or_default()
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
