//! JSON, YAML and Base64.

use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plimsoll_model::Position;

use super::Called;
use crate::document::{self, Node, Unknown};
use crate::terraform::source::value::{self, Data, Failure, Outcome, Value, Writer, invalid};

/// Past this many different unknown parts, a text is as good as unknown.
const MOST_GAPS: usize = 256;

pub fn call(name: &str, arguments: &[Value], _: &Position) -> Called {
    Ok(Some(match (name, arguments) {
        ("jsonencode", [value]) => Data::Json(Rc::new(value.clone())),
        ("base64decode", [text]) => {
            let text = BASE64_STANDARD.decode(&*text.text()?).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            text.map_or_else(|| invalid("it is not text in Base64"), |text| Ok(Data::text(text)))?
        }
        _ => return Ok(None),
    }))
}

/// A script that is known in part is encoded with its stand-ins. One that is wholly unknown must not pass for empty.
pub fn base64(text: &Value) -> Outcome {
    if let Data::Unknown(open) = &text.data
        && !open.is_present
    {
        return Ok(open.through("in-base64").at(&text.position));
    }
    let mut encoded = Writer::default();
    encoded.text = BASE64_STANDARD.encode(&*encoded.admit(text)?);
    value::check_length(encoded.text.len(), &text.position)?;
    Ok(encoded.finish().at(&text.position))
}

/// The value of JSON or YAML, in which only the parts with a gap are unknown.
pub fn decode(text: &Value) -> Outcome {
    let gaps = match &text.data {
        Data::Json(value) => return Ok(Value::clone(value)),
        Data::Unknown(open) if !open.is_present || !(1..=MOST_GAPS).contains(&open.gaps.len()) => {
            return Err(Failure::Open(open.clone()));
        }
        Data::Unknown(open) => &open.gaps[..],
        _ => &[],
    };
    let start = &text.position;
    let is_whole_file = (start.line, start.column) == (1, 1);
    let place = |inner: &Position| if is_whole_file { inner.clone() } else { start.clone() };
    match document::parse(&start.file, &text.sketch()?) {
        Ok(root) => Ok(from_node(&root, gaps, &place)),
        Err(error) => text.known().and_then(|_| invalid(error.message)),
    }
}

pub fn from_node(node: &Node, gaps: &[Unknown], place: &dyn Fn(&Position) -> Position) -> Value {
    let gap = node.as_str().and_then(|text| Some((text, gaps.iter().find(|gap| text.contains(&*gap.stand_in))?)));
    let data = match (&node.value, gap) {
        (_, Some((text, gap))) => Data::unknown(Unknown { stand_in: text.into(), ..gap.clone() }),
        (document::Value::Null, _) => Data::Null,
        (document::Value::Plain(text), _) => {
            let scalar = text.parse().map(Data::Bool).ok().or_else(|| value::number(text).map(Data::Number));
            scalar.unwrap_or_else(|| Data::Text(text.clone()))
        }
        (document::Value::Text(text), _) => Data::Text(text.clone()),
        (document::Value::List(items), _) => Data::list(items.iter().map(|item| from_node(item, gaps, place))),
        (document::Value::Map(entries), _) => {
            Data::map(entries.iter().map(|entry| (entry.key.clone(), from_node(&entry.node, gaps, place))))
        }
        (document::Value::Tagged(_, inner), _) => return from_node(inner, gaps, place),
        (document::Value::Unknown(unknown), _) => Data::unknown(unknown.clone()),
    };
    data.at(&place(&node.position))
}
