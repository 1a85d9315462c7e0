//! Files of values for a template's parameters, in the forms that AWS's tools take.

use plimsoll_model::Diagnostic;

use crate::document::{Entry, Node, Value};

/// The keys beside `Parameters` in the files of CodePipeline, Git sync and the CLI's `--cli-input-json`.
const BESIDE: [&str; 7] =
    ["tags", "stack_policy", "template_file_path", "stack_name", "capabilities", "template_url", "template_body"];

pub fn is_parameter_file(root: &Node) -> bool {
    let is_item = |item: &Node| item.entry("parameter_key").is_some() || item.as_str().is_some_and(is_assignment);
    let beside = BESIDE.iter().filter(|key| root.entry(key).is_some()).count();
    root.items().first().is_some_and(is_item)
        || root.entry("parameters").is_some()
            && (root.entries().len() == beside + 1 || root.entry("stack_name").is_some())
        || root.entry("template_file_path").is_some()
}

fn is_assignment(text: &str) -> bool {
    text.split_once('=').is_some_and(|(key, _)| !key.is_empty() && key.chars().all(char::is_alphanumeric))
}

/// The parameters that a file sets, each with its value as text.
pub fn values(root: &Node, errors: &mut Vec<Diagnostic>) -> Vec<Entry> {
    let all = root.field("parameters").unwrap_or(root);
    let of_map = all.entries().iter().filter(|_| root.entry("parameters").is_some()).cloned().map(Ok);
    let entries = of_map.chain(all.items().iter().filter_map(|item| item_entry(item).transpose()));
    entries.filter_map(|entry| entry.and_then(as_text).map_err(|error| errors.push(error)).ok()).collect()
}

/// `None` for a parameter that keeps its previous value.
fn item_entry(item: &Node) -> Result<Option<Entry>, Diagnostic> {
    let entry = |key: &str, node| Some(Entry { key: key.into(), position: item.position.clone(), node });
    if let Some((key, value)) = item.as_str().and_then(|text| text.split_once('=')) {
        return Ok(entry(key, item.with(Value::text(value))));
    }
    let keeps =
        item.field("use_previous_value").and_then(Node::as_str).is_some_and(|on| on.eq_ignore_ascii_case("true"));
    match (item.field("parameter_key").and_then(Node::as_str), item.field("parameter_value")) {
        (Some(_), None) if keeps => Ok(None),
        (Some(key), Some(value)) => Ok(entry(key, value.clone())),
        _ => Err(Diagnostic::unusable("this does not give a parameter and its value")
            .help("write it as `{\"ParameterKey\": \"Name\", \"ParameterValue\": \"value\"}` or `\"Name=value\"`")
            .at(&item.position)),
    }
}

/// A list stands for its items joined by commas.
fn as_text(entry: Entry) -> Result<Entry, Diagnostic> {
    let text = match &entry.node.value {
        Value::Null => Some(String::new()),
        Value::List(items) => items.iter().map(Node::as_str).collect::<Option<Vec<_>>>().map(|items| items.join(",")),
        _ => entry.node.as_str().map(str::to_owned),
    };
    let Some(text) = text else {
        let message = format!("the value of `{}` is {}, and should be text", entry.key, entry.node.describe());
        return Err(Diagnostic::unusable(message).help("put quotes around it").at(&entry.position));
    };
    Ok(Entry { node: entry.node.with(Value::text(text)), ..entry })
}
