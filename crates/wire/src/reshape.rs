//! From any spelling of a value to that of a shape.

use serde_json::Value;

use crate::{Service, Shape};

impl Service {
    /// `value` as `shape` has it, less whatever has no place in that. `same_word` matches keys and the words of enums.
    pub fn reshape(&self, shape: &str, value: Value, same_word: fn(&str, &str) -> bool) -> Option<Value> {
        let reshape = |shape, value| self.reshape(shape, value, same_word);
        Some(match (self.shape(shape), value) {
            (Shape::Structure(members), Value::Object(entries)) => {
                let member = |(key, value): (String, Value)| {
                    let member = members.iter().find(|member| same_word(member.name, &key))?;
                    Some((member.name, reshape(member.shape, value)?))
                };
                entries.into_iter().filter_map(member).collect()
            }
            (Shape::List { item, .. }, Value::Array(items)) => {
                items.into_iter().filter_map(|value| reshape(item, value)).collect()
            }
            (Shape::Map(item), Value::Object(entries)) => {
                entries.into_iter().filter_map(|(key, value)| Some((key, reshape(item, value)?))).collect()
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
}
