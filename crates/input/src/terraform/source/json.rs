//! From Terraform's JSON syntax to [`syntax`](super::syntax).

use std::rc::Rc;

use plimsoll_model::{Diagnostic, Position};

use super::parse;
use super::syntax::{Argument, Body, Expr, Form, Nested};
use crate::document::{Entry, Node, Value};

/// JSON writes maps and blocks alike, and only the provider's schema tells them apart. These are the maps.
const MAPS: &[&str] = &[
    "dimensions",
    "driver_opts",
    "for_each",
    "labels",
    "options",
    "properties",
    "tags",
    "tags_all",
    "triggers",
    "vars",
];

type Lowered<T> = Result<T, Diagnostic>;

/// The body of a `.tf.json` file.
pub fn configuration(root: &Node) -> Lowered<Body> {
    let mut blocks = Vec::new();
    for entry in entries(root) {
        let labels = match &*entry.key {
            "resource" | "data" => 2,
            "variable" | "output" | "module" | "provider" => 1,
            "locals" => 0,
            _ => continue,
        };
        collect(&entry.key, entry, labels, &[], &mut blocks)?;
    }
    Ok(Body { arguments: Vec::new(), blocks, position: root.position.clone() })
}

/// The body of a `.tfvars.json` file, in which strings are no templates.
pub fn variables(root: &Node) -> Lowered<Body> {
    let arguments = entries(root).map(|entry| Ok(argument(entry, expr(&entry.node, false)?)));
    Ok(Body { arguments: arguments.collect::<Lowered<_>>()?, blocks: Vec::new(), position: root.position.clone() })
}

fn entries(node: &Node) -> impl Iterator<Item = &Entry> {
    node.entries().iter().filter(|entry| *entry.key != *"//")
}

/// Adds the blocks under `entry`, where `missing` more levels of keys are labels.
fn collect(kind: &Rc<str>, entry: &Entry, missing: usize, labels: &[Rc<str>], blocks: &mut Vec<Nested>) -> Lowered<()> {
    let objects = if let Value::List(items) = &entry.node.value { items } else { std::slice::from_ref(&entry.node) };
    for object in objects {
        if missing == 0 {
            let body = Rc::new(body(kind, object, &entry.position)?);
            blocks.push(Nested { kind: kind.clone(), labels: labels.to_vec(), body });
            continue;
        }
        for inner in entries(object) {
            collect(kind, inner, missing - 1, &[labels, std::slice::from_ref(&inner.key)].concat(), blocks)?;
        }
    }
    Ok(())
}

fn body(kind: &str, object: &Node, position: &Position) -> Lowered<Body> {
    let mut body = Body { arguments: Vec::new(), blocks: Vec::new(), position: position.clone() };
    let has_blocks = !matches!(kind, "variable" | "output" | "module" | "locals");
    for entry in entries(object) {
        let (key, node) = (&*entry.key, &entry.node);
        let is_object = matches!(node.items().first().unwrap_or(node).value, Value::Map(_));
        if has_blocks && is_object && !MAPS.contains(&key) {
            collect(&entry.key, entry, usize::from(key == "dynamic"), &[], &mut body.blocks)?;
        } else if key == "depends_on" || (kind, key) == ("variable", "type") {
            body.arguments.push(argument(entry, quoted(node)?));
        } else {
            body.arguments.push(argument(entry, expr(node, kind != "variable")?));
        }
    }
    Ok(body)
}

fn argument(entry: &Entry, expr: Expr) -> Argument {
    Argument { name: entry.key.clone(), position: entry.position.clone(), expr: Rc::new(expr) }
}

/// Where Terraform takes no value but an expression, JSON has that in a string.
fn quoted(node: &Node) -> Lowered<Expr> {
    match node.as_str() {
        Some(text) if text.starts_with("${") => parse::template(text, &node.position),
        Some(text) => parse::expression(text, &node.position),
        None => {
            let items = node.items().iter().map(quoted).collect::<Lowered<_>>()?;
            Ok(Expr { form: Form::List(items), position: node.position.clone() })
        }
    }
}

fn expr(node: &Node, has_templates: bool) -> Lowered<Expr> {
    let form = match &node.value {
        Value::Text(text) if has_templates && text.contains('{') => return parse::template(text, &node.position),
        Value::Text(text) => Form::Text(text.clone()),
        Value::Plain(text) => {
            let scalar = text.parse().map(Form::Bool).ok().or_else(|| super::value::number(text).map(Form::Number));
            scalar.unwrap_or_else(|| Form::Text(text.clone()))
        }
        Value::List(items) => Form::List(items.iter().map(|item| expr(item, has_templates)).collect::<Lowered<_>>()?),
        Value::Map(entries) => {
            let pair = |entry: &Entry| {
                let key = entry.node.with(Value::Text(entry.key.clone()));
                Ok([expr(&key, has_templates)?, expr(&entry.node, has_templates)?])
            };
            Form::Object(entries.iter().map(pair).collect::<Lowered<_>>()?)
        }
        Value::Null | Value::Tagged(..) | Value::Unknown(_) => Form::Null,
    };
    Ok(Expr { form, position: node.position.clone() })
}
