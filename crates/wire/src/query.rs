//! Requests in the Query protocol and in EC2's variant of it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use http::request::Parts;
use serde_json::Value;

use crate::{MAX_DEPTH, Operation, Protocol, Service, Shape};

/// Those of the URL, and then those of the body.
pub fn parameters<'a>(head: &'a Parts, body: &'a [u8]) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
    form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).chain(form_urlencoded::parse(body))
}

/// Text that is no value of its shape stays text, for [`Operation::accept`] to refuse.
pub fn read(operation: Operation, protocol: Protocol, head: &Parts, body: &[u8]) -> Result<Value, String> {
    let pairs: Vec<_> = parameters(head, body).collect();
    if pairs.iter().any(|(key, _)| key.split('.').count() > MAX_DEPTH) {
        return Err(format!("a parameter's name has more than {MAX_DEPTH} parts"));
    }
    let pairs = pairs.iter().map(|(key, value)| (&**key, &**value)).collect();
    Ok(Reader { service: operation.service, protocol }.read(operation.input, pairs))
}

/// The rest of each name below some prefix, with its value. The rest is empty for the value of the prefix itself.
type Pairs<'a> = Vec<(&'a str, &'a str)>;

struct Reader {
    service: &'static Service,
    protocol: Protocol,
}

impl Reader {
    fn read(&self, shape: &Shape, pairs: Pairs) -> Value {
        let text = pairs.iter().rfind(|(rest, _)| rest.is_empty()).map(|(_, value)| *value);
        match shape {
            Shape::Structure(_) | Shape::List { .. } if text.is_some_and(|text| !text.is_empty()) => text.into(),
            Shape::Structure(members) => {
                let mut parts = split(pairs);
                let member = |member: &crate::Member| {
                    Some((member.name, self.read(self.service.shape(member.shape), parts.remove(member.key())?)))
                };
                members.iter().filter_map(member).collect()
            }
            Shape::List { item, tag } => {
                let pairs = if self.protocol == Protocol::Query { split(pairs).remove(tag) } else { Some(pairs) };
                let numbered = split(pairs.unwrap_or_default()).into_iter();
                let items: BTreeMap<u32, _> =
                    numbered.filter_map(|(at, item)| Some((at.parse().ok()?, item))).collect();
                items.into_values().map(|pairs| self.read(self.service.shape(item), pairs)).collect()
            }
            _ => text.map_or(Value::Null, |text| scalar(shape, text).unwrap_or_else(|| text.into())),
        }
    }
}

/// Groups pairs by the first part of their names.
fn split(pairs: Pairs<'_>) -> BTreeMap<&str, Pairs<'_>> {
    let mut parts = BTreeMap::<_, Pairs>::new();
    for (name, value) in pairs {
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        parts.entry(first).or_default().push((rest, value));
    }
    parts
}

pub fn scalar(shape: &Shape, text: &str) -> Option<Value> {
    let number = |number| serde_json::Number::from_f64(number).map(Value::Number);
    match shape {
        Shape::Boolean => text.to_ascii_lowercase().parse().ok().map(Value::Bool),
        Shape::Integer => text.parse::<i64>().ok().map(Value::from),
        Shape::Double => number(text.parse().ok()?),
        Shape::Timestamp => text.parse::<jiff::Timestamp>().ok().map(|time| time.as_second().into()),
        _ => None,
    }
}
