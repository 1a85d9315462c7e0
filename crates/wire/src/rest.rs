//! Requests to a REST API, whose members are in the path, the query and a JSON body.

use http::request::Parts;
use serde_json::{Map, Value};

use crate::{Operation, Service, Shape};

pub fn operation(service: &'static Service, head: &Parts) -> Option<Operation> {
    service.operations().find(|&operation| labels(operation, head).is_some())
}

/// Only members that are text can be outside the body.
pub fn read(operation: Operation, head: &Parts, body: &[u8]) -> Result<Value, serde_json::Error> {
    let mut input: Map<String, Value> = if body.is_empty() { Map::new() } else { serde_json::from_slice(body)? };
    let Shape::Structure(members) = operation.input else { return Ok(input.into()) };
    for (key, value) in form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()) {
        let member = members.iter().find(|member| member.key() == key);
        input.extend(member.map(|member| (member.name.to_owned(), value.into())));
    }
    let labels = labels(operation, head).into_iter().flatten();
    input.extend(labels.map(|(name, value)| (name.to_owned(), value.into())));
    Ok(input.into())
}

/// The name and value of each label in the path, if the request is for this operation.
fn labels(operation: Operation, head: &Parts) -> Option<Vec<(&'static str, &str)>> {
    let (_, pattern) = operation.route.filter(|(method, _)| *method == head.method.as_str())?;
    let (mut labels, mut segments) = (Vec::new(), head.uri.path().split('/'));
    for wanted in pattern.split('/') {
        let segment = segments.next()?;
        match wanted.strip_prefix('{').and_then(|label| label.strip_suffix('}')) {
            Some(label) if !segment.is_empty() => labels.push((label, segment)),
            None if wanted == segment => {}
            _ => return None,
        }
    }
    segments.next().is_none().then_some(labels)
}
