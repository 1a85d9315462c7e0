//! Finds the resources that bear on capacity, and hands them over as [`Block`]s.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use plimsoll_model::{Diagnostic, Dialect, Handling, Position};

use super::config::Config;
use super::dependencies::{Graph, Vertex};
use super::evaluator::{Evaluator, ROOT};
use super::functions::encoding;
use super::limits;
use super::modules::instances;
use super::syntax::{Body, Expr, Form};
use super::value::{Data, Failure, Outcome, Value};
use crate::document::{self, Entry, Node, Unknown};
use crate::stack::Kind;
use crate::terraform::types::{Role, role};
use crate::terraform::{Block, bears_on_capacity};

impl Evaluator<'_> {
    pub fn blocks(&mut self) -> Outcome<Vec<Block>> {
        let mut found = BTreeMap::new();
        self.find(ROOT, &mut found)?;
        let (mut graph, mut blocks) = (Graph::default(), Vec::new());
        for (vertex, ids) in found.iter().filter(|(_, ids)| !ids.is_empty()) {
            let before = graph.before(vertex, self)?;
            let before = before.iter().filter_map(|vertex| found.get(vertex)).flatten();
            let before: BTreeSet<_> = before.map(|&id| self.resources[id].address.to_string()).collect();
            for &id in ids {
                blocks.push(self.finish(id, &before)?);
            }
        }
        Ok(blocks)
    }

    fn find(&mut self, module: usize, found: &mut BTreeMap<Vertex, Vec<usize>>) -> Outcome<()> {
        let config = self.modules[module].config.clone();
        for (symbol, body) in &config.0 {
            self.spend(1, &body.position)?;
            if let Some(name) = symbol.strip_prefix("module.") {
                if self.locate(module, name, body)?.is_some_and(|called| may_bear(&called.config)) {
                    self.expanded(module, symbol, body)?.into_iter().try_for_each(|id| self.find(id, found))?;
                }
            } else if bears(symbol) {
                found.insert((module, symbol.clone()), self.expanded(module, symbol, body)?);
            }
        }
        Ok(())
    }

    /// Records that a resource or module is left out, so that no rule takes its absence for a mistake.
    pub fn miss(&mut self, symbol: &str) {
        let kind = match symbol.split_once('.') {
            // Of all that a module may hold, only this makes the rest of a stack wrong by being absent.
            Some(("module", _)) => Some(Kind::Association),
            Some((type_name, _)) if let Some(Role::Whole(kind)) = role(type_name) => Some(kind),
            _ => None,
        };
        self.doubts.left_out.extend(kind);
    }

    fn expanded(&mut self, module: usize, symbol: &str, body: &Body) -> Outcome<Vec<usize>> {
        let value = self.symbol(module, symbol, &body.position)?;
        if let Data::Unknown(open) = &value.data {
            let (prefix, what) = (&self.modules[module].prefix, &open.unknown.what);
            let message = format!("`{prefix}{symbol}` is left out, as its `count` or `for_each` depends on {what}");
            let help = open.unknown.help().unwrap_or_else(|| limits::PASS_A_PLAN.to_owned());
            self.note(Diagnostic::warning(message).help(help), &body.position);
            self.miss(symbol);
        }
        Ok(instances(&value))
    }

    fn finish(&mut self, id: usize, before: &BTreeSet<String>) -> Outcome<Block> {
        let resource = self.resources[id].clone();
        let at = &resource.body.position;
        self.spend(before.iter().map(|address| 1 + address.len() / limits::BYTES_PER_STEP).sum(), at)?;
        self.record_region(id)?;
        let mut fields = Vec::new();
        for name in resource.settings() {
            let mut value = self.setting(id, &name)?;
            if *name == *"container_definitions" {
                self.spend(value.weight() * 8, at)?;
                value = encoding::decode(&value).unwrap_or(value);
            }
            fields.extend((!value.is_null()).then_some((name, value)));
        }
        let entrance = self.modules[resource.scope.module].entrance.clone();
        let handling = Handling {
            dialect: Some(Dialect::TerraformSource),
            depends_on: Some(before.clone()),
            ignored_changes: Some(ignored_changes(&resource.body)),
        };
        let attributes = self.node(&Data::map(fields).at(at), entrance.as_ref())?;
        Ok(Block {
            address: resource.address.to_string(),
            type_name: resource.type_name.to_string(),
            attributes,
            handling,
        })
    }

    /// Nobody edits a downloaded module, so what is written in one is placed at `outer`, the nearest thing around it.
    pub fn node(&mut self, value: &Value, outer: Option<&Position>) -> Outcome<Node> {
        let is_downloaded = value.position.file.split(['/', '\\']).any(|folder| folder == ".terraform");
        let position = outer.filter(|_| is_downloaded).unwrap_or(&value.position).clone();
        self.spend(
            if matches!(value.data, Data::List(_) | Data::Set(_) | Data::Map(_)) { 2 } else { value.weight() },
            &position,
        )?;
        let value = match &value.data {
            Data::Null | Data::Resource(_) | Data::Module(_) => document::Value::Null,
            Data::List(items) | Data::Set(items) => document::Value::List(
                items.iter().map(|item| self.node(item, Some(&position))).collect::<Outcome<_>>()?,
            ),
            Data::Map(fields) => {
                let entries = fields.iter().filter(|(_, field)| !field.is_null()).map(|(key, field)| {
                    let node = self.node(field, Some(&position))?;
                    Ok(Entry { key: Rc::clone(key), position: node.position.clone(), node })
                });
                document::Value::Map(entries.collect::<Outcome<_>>()?)
            }
            Data::Bool(_) | Data::Number(_) => document::Value::Plain(value.text()?),
            Data::Text(_) | Data::Json(_) | Data::Unknown(_) => text_node(value)?,
        };
        Ok(Node { value, position })
    }
}

fn text_node(value: &Value) -> Outcome<document::Value> {
    match value.text() {
        Err(Failure::Open(open)) => {
            Ok(document::Value::Unknown(Unknown { remedy: Some(limits::PASS_A_PLAN), ..open.unknown.clone() }))
        }
        Err(Failure::Invalid(_)) => Ok(document::Value::Null),
        text => text.map(document::Value::Text),
    }
}

fn bears(symbol: &str) -> bool {
    symbol.split_once('.').is_some_and(|(type_name, _)| bears_on_capacity(type_name))
}

fn may_bear(config: &Config) -> bool {
    config.0.keys().any(|symbol| symbol.starts_with("module.") || bears(symbol))
}

fn ignored_changes(resource: &Body) -> BTreeSet<String> {
    let Some(ignored) = resource.block("lifecycle").and_then(|block| block.argument("ignore_changes")) else {
        return BTreeSet::new();
    };
    let items = if let Form::List(items) = &ignored.form { items } else { std::slice::from_ref(ignored) };
    items.iter().filter_map(Expr::word).collect()
}
