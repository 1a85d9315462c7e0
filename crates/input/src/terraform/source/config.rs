//! What the files of one module declare.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use plimsoll_model::Diagnostic;

use super::syntax::{Argument, Body, Expr, Nested};

/// Each declaration under the symbol that refers to it, such as `var.size`. A local is a body with a `value`.
#[derive(Default)]
pub struct Config(pub BTreeMap<String, Rc<Body>>);

impl Config {
    pub fn add(&mut self, file: &Body) -> Result<(), Diagnostic> {
        for (symbol, body) in file.blocks.iter().flat_map(declarations) {
            if let Some(first) = self.0.insert(symbol.clone(), body.clone()) {
                let error = Diagnostic::unusable(format!("`{symbol}` is already declared at {}", first.position));
                return Err(error.help("rename or remove one of the two").at(&body.position));
            }
        }
        Ok(())
    }

    /// Applies an override file.
    pub fn merge(&mut self, file: &Body) {
        for (symbol, body) in file.blocks.iter().flat_map(declarations) {
            let merged = self.0.get(&symbol).map_or(body.clone(), |base| Rc::new(overridden(base, &body)));
            self.0.insert(symbol, merged);
        }
    }

    /// The declarations of one kind, such as `var`, by name.
    pub fn all(&self, kind: &str) -> impl Iterator<Item = (&str, &Rc<Body>)> {
        let start = kind.len() + 1;
        self.0.range(format!("{kind}.")..format!("{kind}/")).map(move |(symbol, body)| (&symbol[start..], body))
    }
}

fn declarations(block: &Nested) -> Vec<(String, Rc<Body>)> {
    let local = |local: &Argument| {
        let arguments = vec![Argument { name: "value".into(), ..local.clone() }];
        (
            format!("local.{}", local.name),
            Rc::new(Body { arguments, blocks: Vec::new(), position: local.position.clone() }),
        )
    };
    let symbol = match (&*block.kind, &block.labels[..]) {
        ("locals", []) => return block.body.arguments.iter().map(local).collect(),
        ("variable", [name]) => format!("var.{name}"),
        (kind @ ("output" | "module"), [name]) => format!("{kind}.{name}"),
        ("provider", [name]) => match block.body.argument("alias").and_then(Expr::word) {
            Some(alias) => format!("provider.{name}.{alias}"),
            None => format!("provider.{name}"),
        },
        ("resource", [type_name, name]) => format!("{type_name}.{name}"),
        (kind @ ("data" | "ephemeral"), [type_name, name]) => format!("{kind}.{type_name}.{name}"),
        _ => return Vec::new(),
    };
    vec![(symbol, block.body.clone())]
}

/// An override replaces an argument, or all the blocks of a kind. Only `lifecycle` is merged.
fn overridden(base: &Body, changes: &Body) -> Body {
    let names = changes.arguments.iter().map(|argument| &argument.name);
    let replaced: BTreeSet<_> = names.chain(changes.blocks.iter().map(Nested::yields)).collect();
    let changed = changes.blocks.iter().map(|block| match base.block("lifecycle") {
        Some(old) if *block.kind == *"lifecycle" => {
            Nested { body: Rc::new(overridden(old, &block.body)), ..block.clone() }
        }
        _ => block.clone(),
    });
    let arguments = base.arguments.iter().filter(|argument| !replaced.contains(&argument.name));
    Body {
        arguments: arguments.chain(&changes.arguments).cloned().collect(),
        blocks: base.blocks.iter().filter(|block| !replaced.contains(block.yields())).cloned().chain(changed).collect(),
        position: base.position.clone(),
    }
}
