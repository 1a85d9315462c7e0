//! The state of one evaluation, and the symbols that expressions refer to.
//!
//! A symbol is evaluated when it is first needed and then remembered, so that what has no bearing on capacity costs
//! nothing and cannot fail.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use plimsoll_catalog::Catalog;
use plimsoll_model::{Diagnostic, Position};

use super::files::Files;
use super::limits;
use super::modules::Module;
use super::resources::Resource;
use super::syntax::{Body, Expr};
use super::value::{Data, Failure, Outcome, Value, invalid};
use super::variables::Inputs;
use crate::document::Unknown;
use crate::stack::Doubts;

/// The index of the root module.
pub const ROOT: usize = 0;

pub struct Evaluator<'a> {
    pub catalog: &'a Catalog,
    pub inputs: Inputs<'a>,
    pub files: Files,
    /// Where Terraform would run.
    pub folder: PathBuf,
    /// The folders that `terraform init` filled, by the names of the calls that lead to each.
    pub downloads: BTreeMap<String, PathBuf>,
    pub modules: Vec<Module>,
    pub resources: Vec<Resource>,
    pub templates: BTreeMap<(Position, Rc<str>), Rc<Expr>>,
    /// The first note at each position, as a block that is repeated would repeat its notes.
    pub notes: BTreeMap<Position, Diagnostic>,
    pub doubts: Doubts,
    /// That of the first group or ECS resource that has one.
    pub region: Option<Value>,
    /// `None` while it is being evaluated.
    memory: BTreeMap<String, Option<Value>>,
    pub depth: usize,
    steps: usize,
}

/// Where an expression stands.
#[derive(Clone)]
pub struct Scope {
    pub module: usize,
    /// A template file sees nothing but its own variables.
    pub is_template: bool,
    innermost: Option<Rc<Binding>>,
}

struct Binding {
    name: Rc<str>,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl Scope {
    pub fn of(module: usize) -> Self {
        Self { module, is_template: false, innermost: None }
    }

    /// The scope of a template whose variables are the fields of `variables`.
    pub fn of_template(variables: Value) -> Self {
        Self { is_template: true, ..Self::of(ROOT) }.with("".into(), variables)
    }

    pub fn with(&self, name: Rc<str>, value: Value) -> Self {
        Self { innermost: Some(Rc::new(Binding { name, value, outer: self.innermost.clone() })), ..*self }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        std::iter::successors(self.innermost.as_deref(), |binding| binding.outer.as_deref()).find_map(|binding| {
            match &binding.value.data {
                Data::Map(variables) if binding.name.is_empty() => variables.get(name),
                Data::Unknown(_) if binding.name.is_empty() => Some(&binding.value),
                _ => (*binding.name == *name).then_some(&binding.value),
            }
        })
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(root: Module, files: Files, inputs: Inputs<'a>, catalog: &'a Catalog) -> Self {
        let (downloads, resources, templates, notes, region, memory, depth, steps) = Default::default();
        let (folder, modules) = (root.folder.clone(), vec![root]);
        Self {
            catalog,
            inputs,
            files,
            folder,
            downloads,
            modules,
            resources,
            templates,
            notes,
            doubts: Doubts::default(),
            region,
            memory,
            depth,
            steps,
        }
    }

    pub fn symbol(&mut self, module: usize, symbol: &str, at: &Position) -> Outcome {
        let Some(body) = self.modules[module].config.0.get(symbol).cloned() else {
            return self.built_in(module, symbol, at);
        };
        let address = format!("{}{symbol}", self.modules[module].prefix);
        self.remembered(address, &body.position, &mut |this| this.declared(module, symbol, &body))
    }

    fn declared(&mut self, module: usize, symbol: &str, body: &Rc<Body>) -> Outcome {
        match symbol.split_once('.') {
            Some(("var", name)) => self.variable(module, name, body),
            Some(("local" | "output", _)) => self.argument(body, "value", &Scope::of(module)),
            Some(("provider", _)) => self.argument(body, "region", &Scope::of(module)),
            Some(("module", name)) => self.module(module, name, body),
            _ => self.resource(module, symbol, body),
        }
    }

    fn built_in(&mut self, module: usize, symbol: &str, at: &Position) -> Outcome {
        let text = match symbol {
            "path.module" => self.modules[module].path.to_string_lossy().replace('\\', "/"),
            "path.root" | "path.cwd" => ".".to_owned(),
            "terraform.workspace" | "tofu.workspace" => self.workspace(at),
            _ => return invalid(format!("`{symbol}` is not declared")),
        };
        Ok(Data::text(text).at(at))
    }

    /// The value of an argument, which is null if it is not set.
    pub fn argument(&mut self, body: &Body, name: &str, scope: &Scope) -> Outcome {
        body.argument(name).map_or_else(|| Ok(Data::Null.at(&body.position)), |expr| self.evaluate(expr, scope))
    }

    pub fn remembered(
        &mut self,
        address: String,
        at: &Position,
        compute: &mut dyn FnMut(&mut Self) -> Outcome,
    ) -> Outcome {
        match self.memory.get(&address) {
            Some(Some(value)) => return Ok(value.clone()),
            Some(None) => return Err(cycle(&address, at)),
            None => self.memory.insert(address.clone(), None),
        };
        self.spend(1 + address.len() / limits::BYTES_PER_STEP, at)?;
        let outcome = compute(self);
        let value = self.or_unknown(outcome, &address, at)?;
        self.memory.insert(address, Some(value.clone()));
        Ok(value)
    }

    /// Turns a failure to evaluate `name` into an unknown value.
    pub fn or_unknown(&mut self, outcome: Outcome, name: &str, at: &Position) -> Outcome {
        match outcome {
            Err(Failure::Open(open)) => Ok(open.through(name).at(at)),
            Err(Failure::Invalid(reason)) => {
                let message = format!("`{name}` cannot be evaluated, and is taken as unknown: {reason}");
                self.note(Diagnostic::warning(message).help(limits::PASS_A_PLAN), at);
                Ok(Data::unknown(Unknown::new(format!("`{name}`"), name)).at(at))
            }
            outcome => outcome,
        }
    }

    pub fn note(&mut self, note: Diagnostic, at: &Position) {
        self.notes.entry(at.clone()).or_insert_with(|| note.at(at));
    }

    pub fn spend(&mut self, steps: usize, at: &Position) -> Outcome<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > limits::STEPS {
            return Err(limits::exceeded("the number of steps of evaluation", limits::STEPS, at).into());
        }
        Ok(())
    }

    /// A new value, if it is within the limits.
    pub fn made(&mut self, data: Data, at: &Position) -> Outcome {
        let value = data.at(at);
        if value.depth() > limits::VALUE_DEPTH {
            return Err(limits::exceeded("the nesting of this value", limits::VALUE_DEPTH, at).into());
        }
        let steps = match &value.data {
            Data::List(items) | Data::Set(items) => items.len(),
            Data::Map(fields) => fields.len().max(8),
            _ => value.weight(),
        };
        self.spend(steps, at).map(|()| value)
    }

    /// A module as the map of its outputs, or a resource as that of its arguments. Anything else as it is.
    pub fn opened(&mut self, value: &Value) -> Outcome {
        let names: Vec<Rc<str>> = match value.data {
            Data::Module(id) => self.modules[id].config.all("output").map(|(name, _)| name.into()).collect(),
            Data::Resource(id) => self.resources[id].attributes(),
            _ => return Ok(value.clone()),
        };
        let fields = names.into_iter().map(|name| Ok((name.clone(), self.member(value, &name)?)));
        let fields = fields.collect::<Outcome<_>>()?;
        self.made(Data::Map(Rc::new(fields)), &value.position)
    }
}

fn cycle(address: &str, at: &Position) -> Failure {
    Diagnostic::unusable(format!("`{address}` depends on itself")).help("break the cycle of references").at(at).into()
}
