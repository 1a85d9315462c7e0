//! Where variables get their values.

use std::collections::BTreeMap;
use std::rc::Rc;

use plimsoll_model::{Diagnostic, Position};

use super::evaluator::{Evaluator, ROOT, Scope};
use super::parse;
use super::syntax::{Body, Expr, Form};
use super::value::{Data, Failure, Outcome, Value};
use crate::document::Unknown;
use crate::stack::Parameters;

/// The parameter that selects a workspace.
pub const WORKSPACE: &str = "terraform.workspace";

/// The values for the root module.
pub struct Inputs<'a> {
    pub parameters: &'a Parameters,
    /// From `.tfvars` files.
    pub values: BTreeMap<Rc<str>, Rc<Expr>>,
    first_use_of_workspace: Option<Position>,
}

impl<'a> Inputs<'a> {
    pub fn new(parameters: &'a Parameters) -> Self {
        Self { parameters, values: BTreeMap::new(), first_use_of_workspace: None }
    }
}

impl Evaluator<'_> {
    pub fn variable(&mut self, module: usize, name: &str, declaration: &Body) -> Outcome {
        let scope = Scope::of(module);
        let given = match self.modules[module].call.clone() {
            Some((call, outer)) => call.argument(name).map(|expr| self.evaluate(expr, &outer)).transpose()?,
            None => self.input(name, declaration)?,
        };
        let takes_null = self.argument(declaration, "nullable", &scope)?.bool().unwrap_or(true);
        let value = match (given.filter(|given| takes_null || !given.is_null()), declaration.argument("default")) {
            (Some(given), _) => given,
            (None, Some(default)) => self.evaluate(default, &scope)?,
            (None, None) => return Ok(unset(name, module == ROOT, &declaration.position)),
        };
        match declaration.argument("type").map(|constraint| self.convert(&value, constraint, &scope)) {
            Some(Err(Failure::Invalid(reason))) if module == ROOT => Err(mistyped(name, &reason, &value.position)),
            converted => converted.unwrap_or(Ok(value)),
        }
    }

    fn input(&mut self, name: &str, declaration: &Body) -> Outcome<Option<Value>> {
        let (scope, at) = (Scope::of(ROOT), &declaration.position);
        let Some(text) = self.inputs.parameters.get(name) else {
            return self.inputs.values.get(name).cloned().map(|expr| self.evaluate(&expr, &scope)).transpose();
        };
        // As with `-var`, a value is an expression only where the type is a collection.
        if !declaration.argument("type").is_some_and(|constraint| matches!(constraint.form, Form::Call(_))) {
            return Ok(Some(Data::text(text.as_str()).at(at)));
        }
        let value = parse::expression(text, at).ok().map(|expr| self.attempt(&expr, &scope)).transpose()?.flatten();
        value.map(Some).ok_or_else(|| mistyped(name, "write it in HCL, such as `[\"a\", \"b\"]` or `{a = 1}`", at))
    }

    pub fn workspace(&mut self, at: &Position) -> String {
        if let Some(name) = self.inputs.parameters.get(WORKSPACE) {
            return name.clone();
        }
        let selected = self.files.text(&self.folder.join(".terraform/environment"));
        let name = selected.as_deref().map_or("default", str::trim).to_owned();
        let note = Diagnostic::assumption(format!("assumed the workspace `{name}`"));
        let at = self.inputs.first_use_of_workspace.get_or_insert_with(|| at.clone()).clone();
        self.note(note.help(format!("choose another with `--parameter {WORKSPACE}=NAME`")), &at);
        name
    }
}

fn unset(name: &str, is_root: bool, at: &Position) -> Value {
    let unknown = Unknown::new(format!("the variable `{name}`"), name);
    Data::unknown(Unknown { parameter: is_root.then(|| name.into()), ..unknown }).at(at)
}

fn mistyped(name: &str, reason: &str, at: &Position) -> Failure {
    let error = Diagnostic::unusable(format!("the value of the variable `{name}` does not fit its type: {reason}"));
    error.help("change the value or the variable's `type`").at(at).into()
}
