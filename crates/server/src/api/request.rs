//! Reading a request.

use plimsoll_input::de;
use plimsoll_input::document::Node;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Refusal;

/// Its members have their model's types, and the required ones are there.
pub struct Request(pub Value);

impl Request {
    /// `None` for an empty string too, which is how some clients leave a value unset.
    pub fn text(&self, member: &str) -> Option<&str> {
        self.0[member].as_str().filter(|text| !text.is_empty())
    }

    /// A member that the model requires.
    pub fn name(&self, member: &str) -> &str {
        self.text(member).unwrap_or_default()
    }

    pub fn flag(&self, member: &str) -> bool {
        self.0[member] == true
    }

    pub fn number(&self, member: &str) -> Option<i64> {
        self.0[member].as_i64()
    }

    pub fn items(&self, member: &str) -> &[Value] {
        self.0[member].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn texts(&self, member: &str) -> impl Iterator<Item = &str> + Clone {
        self.items(member).iter().filter_map(Value::as_str)
    }
}

/// One of the model's types, by the reader that stack files go through.
pub fn read<T: DeserializeOwned>(value: &Value) -> Result<T, Refusal> {
    Ok(de::read(&Node::from_json(value, "request"))?.value)
}
