//! The attributes of resources and data sources.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::evaluator::{Evaluator, Scope};
use super::functions::encoding::{base64, from_node};
use super::syntax::{Body, Expr, Nested};
use super::value::{Data, Failure, Open, Outcome, Value, Writer, invalid};
use crate::terraform::{Instance, computed};

/// What speaks to Terraform, and not to the provider.
const META: [&str; 8] =
    ["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner", "timeouts"];

/// What every resource has once it exists.
const IDENTIFIERS: [&str; 3] = ["arn", "id", "name"];

/// One instance of a resource or a data source.
#[derive(Clone)]
pub struct Resource {
    pub address: Rc<str>,
    pub type_name: Rc<str>,
    pub is_data: bool,
    pub body: Rc<Body>,
    pub scope: Scope,
}

impl Resource {
    /// The names of its arguments and nested blocks.
    pub fn settings(&self) -> Vec<Rc<str>> {
        names(&self.body).into_iter().filter(|name| !META.contains(&&**name)).collect()
    }

    pub fn attributes(&self) -> Vec<Rc<str>> {
        self.settings().into_iter().chain(IDENTIFIERS.map(Rc::from)).collect()
    }
}

fn names(body: &Body) -> BTreeSet<Rc<str>> {
    body.arguments
        .iter()
        .map(|argument| &argument.name)
        .chain(body.blocks.iter().map(Nested::yields))
        .cloned()
        .collect()
}

impl Evaluator<'_> {
    pub fn resource(&mut self, module: usize, symbol: &str, body: &Rc<Body>) -> Outcome {
        let type_name: Rc<str> = symbol.rsplit('.').nth(1).unwrap_or_default().into();
        let is_data = symbol.starts_with("data.");
        self.repeat(body, module, &mut |this, key, scope| {
            let address = format!("{}{symbol}{key}", this.modules[module].prefix).into();
            this.resources.push(Resource { address, type_name: type_name.clone(), is_data, body: body.clone(), scope });
            Data::Resource(this.resources.len() - 1)
        })
    }

    /// An argument or the nested blocks of a kind, as configured; null if there is no such thing.
    pub fn setting(&mut self, id: usize, name: &str) -> Outcome {
        let Resource { address, body, scope, .. } = self.resources[id].clone();
        let at = body
            .arguments
            .iter()
            .find(|argument| *argument.name == *name)
            .map_or(&body.position, |found| &found.position);
        self.remembered(format!("{address}.{name}"), at, &mut |this| this.field(&body, name, &scope))
    }

    pub fn attribute(&mut self, id: usize, name: &str) -> Outcome {
        let set = self.setting(id, name)?;
        if !set.is_null() {
            return Ok(set);
        }
        match (&*self.resources[id].type_name, name) {
            ("template_file", "rendered") => {
                let (template, variables) = (self.setting(id, "template")?, self.setting(id, "vars")?);
                self.render(&template, variables)
            }
            ("cloudinit_config" | "template_cloudinit_config", "rendered") => self.cloud_init(id),
            ("terraform_data", "output") => self.setting(id, "input"),
            _ => self.computed(id, name),
        }
    }

    fn computed(&mut self, id: usize, name: &str) -> Outcome {
        let (resource, catalog) = (self.resources[id].clone(), self.catalog);
        let position = &resource.body.position;
        let of = Instance {
            address: &resource.address,
            type_name: &resource.type_name,
            is_data: resource.is_data,
            position,
        };
        let mut failure = None;
        let mut arguments = |name: &str| {
            let node = self.setting(id, name).and_then(|value| self.node(&value, None));
            node.map_err(|error| failure = Some(error)).ok()
        };
        let value = computed(of, name, &mut arguments, catalog);
        let value = from_node(&crate::document::Node { value, position: position.clone() }, &[], &Clone::clone);
        match (failure, &value.data) {
            (Some(failure), _) => Err(failure),
            (None, Data::Unknown(open)) if IDENTIFIERS.contains(&name) => {
                Ok(Data::Unknown(Rc::new(Open { is_present: true, ..Open::clone(open) })).at(position))
            }
            _ => Ok(value),
        }
    }

    /// The parts one after another. Their envelope and its compression make no difference to what an instance runs.
    fn cloud_init(&mut self, id: usize) -> Outcome {
        let parts = self.setting(id, "part")?;
        let mut script = Writer::default();
        for part in parts.items()? {
            script.push(&self.member(part, "content")?)?;
            script.text.push('\n');
        }
        let script = self.made(script.finish(), &parts.position)?;
        let is_encoded = self.setting(id, "base64_encode")?.bool().unwrap_or(true);
        if is_encoded { base64(&script) } else { Ok(script) }
    }

    fn field(&mut self, body: &Body, name: &str, scope: &Scope) -> Outcome {
        self.spend((body.arguments.len() + body.blocks.len()) / 16, &body.position)?;
        if let Some(argument) = body.arguments.iter().find(|argument| *argument.name == *name) {
            let mut value = self.evaluate(&argument.expr, scope)?;
            // What is written in place is shown from its name on.
            if value.position == argument.expr.position {
                value.position = argument.position.clone();
            }
            return Ok(value);
        }
        let mut blocks = Vec::new();
        for block in body.blocks.iter().filter(|block| **block.yields() == *name) {
            match self.expand(block, scope) {
                Err(Failure::Open(open)) => return Ok(open.through(name).at(&block.body.position)),
                more => blocks.extend(more?),
            }
        }
        match blocks.first().map(|first| first.position.clone()) {
            Some(position) => self.made(Data::list(blocks), &position),
            None => Ok(Data::Null.at(&body.position)),
        }
    }

    fn expand(&mut self, block: &Nested, scope: &Scope) -> Outcome<Vec<Value>> {
        if *block.kind != *"dynamic" {
            return Ok(vec![self.block(&block.body, scope)?]);
        }
        let (Some(collection), Some(content)) = (block.body.argument("for_each"), block.body.block("content")) else {
            return invalid("a `dynamic` block needs `for_each` and `content`");
        };
        let iterator = block.body.argument("iterator").and_then(Expr::word).map_or(block.yields().clone(), Rc::from);
        let mut blocks = Vec::new();
        for (_, each) in self.iterations(collection, scope)? {
            let written = each.fields()?.get("value").filter(|value| matches!(value.data, Data::Map(_))).cloned();
            let mut block = self.block(content, &scope.with(iterator.clone(), each))?;
            // A block that is made from an object is changed where that object is written.
            block.position = written.map_or(block.position, |object| object.position);
            blocks.push(block);
        }
        Ok(blocks)
    }

    fn block(&mut self, body: &Body, scope: &Scope) -> Outcome {
        self.descend(&body.position)?;
        let field = |name: Rc<str>| {
            let at = body.argument(&name).map_or(&body.position, |expr| &expr.position);
            let outcome = self.field(body, &name, scope);
            self.or_unknown(outcome, &name, at).map(|value| (name, value))
        };
        let fields: Outcome<_> = names(body).into_iter().map(field).collect();
        self.depth -= 1;
        self.made(Data::Map(Rc::new(fields?)), &body.position)
    }
}
