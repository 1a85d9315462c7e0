//! Terraform's functions. Those that need nothing but their arguments are in the modules below.

mod collections;
pub mod encoding;
mod format;
mod numbers;
mod text;

use std::path::PathBuf;
use std::rc::Rc;

use plimsoll_model::Position;

use super::evaluator::{Evaluator, Scope};
use super::syntax::{Call, Expr};
use super::value::{Data, Failure, Outcome, Value, invalid};
use super::{files, parse, types};
use crate::document::Unknown;

/// These take the same time however large their arguments are.
const SHALLOW: [&str; 4] = ["element", "length", "lookup", "one"];

/// `None` where a module has no function of that name with that many arguments.
type Called<T = Data> = Outcome<Option<T>>;

impl Evaluator<'_> {
    pub fn call(&mut self, call: &Call, scope: &Scope, at: &Position) -> Outcome {
        match (call.name.as_str(), &call.arguments[..]) {
            ("try", choices) => self.first_valid(choices, scope),
            ("can", [expr]) => self.can(expr, scope, at),
            (_, arguments) => self.all(arguments, scope).and_then(|arguments| self.apply(call, arguments, at)),
        }
    }

    /// Terraform gives up on a value with an unknown part. Its known parts are worth more here.
    fn first_valid(&mut self, choices: &[Expr], scope: &Scope) -> Outcome {
        for choice in choices {
            if let Some(value) = self.attempt(choice, scope)? {
                return Ok(value);
            }
        }
        invalid("no argument of `try` has a value")
    }

    fn can(&mut self, expr: &Expr, scope: &Scope, at: &Position) -> Outcome {
        match self.attempt(expr, scope)?.map(|value| value.data) {
            Some(Data::Unknown(open)) if !open.is_present => Err(Failure::Open(open)),
            value => Ok(Data::Bool(value.is_some()).at(at)),
        }
    }

    fn apply(&mut self, call: &Call, mut arguments: Vec<Value>, at: &Position) -> Outcome {
        let name = call.name.as_str();
        if let Some(last) = arguments.pop_if(|_| call.spreads) {
            arguments.extend_from_slice(last.items()?);
        }
        if let ("lookup", [object @ Value { data: Data::Resource(_) | Data::Module(_), .. }, key, default @ ..]) =
            (name, &arguments[..])
        {
            return match (self.member(object, &key.text()?), default) {
                (Err(Failure::Invalid(_)), [default]) => Ok(default.clone()),
                (found, _) => found,
            };
        }
        if matches!(name, "keys" | "length" | "merge" | "tomap" | "values") {
            arguments = arguments.iter().map(|argument| self.opened(argument)).collect::<Outcome<_>>()?;
        }
        let is_shallow =
            |argument: &&Value| SHALLOW.contains(&name) && !matches!(argument.data, Data::Text(_) | Data::Json(_));
        self.spend(arguments.iter().filter(|argument| !is_shallow(argument)).map(Value::weight).sum(), at)?;
        match self.result(name, &arguments, at) {
            Err(Failure::Invalid(reason)) => invalid(format!("in `{name}`, {reason}")),
            outcome => outcome,
        }
    }

    fn result(&mut self, name: &str, arguments: &[Value], at: &Position) -> Outcome {
        if let Some(chosen) = collections::choose(name, arguments)? {
            return Ok(chosen);
        }
        let value = match (name, arguments) {
            ("sensitive" | "nonsensitive" | "ephemeralasnull" | "abspath", [value]) => value.clone(),
            ("tostring" | "tonumber" | "tobool", [value]) => types::primitive(value, &name[2..])?,
            ("file", [path]) => self.file(path)?,
            ("filebase64", [path]) => encoding::base64(&self.file(path)?)?,
            ("fileexists", [path]) => Data::Bool(self.path(path)?.is_file()).at(at),
            ("templatefile", [path, variables]) => {
                self.file(path).and_then(|file| self.render(&file, variables.clone()))?
            }
            ("templatestring", [template, variables]) => self.render(template, variables.clone())?,
            // An instance unpacks compressed user data, so compression changes nothing that is read here.
            ("base64encode" | "base64gzip", [text]) => encoding::base64(text)?,
            ("jsondecode" | "yamldecode", [text]) => {
                self.spend(text.weight() * 16, at)?;
                encoding::decode(text)?
            }
            _ => pure(name, arguments, at)?.at(at),
        };
        self.spend(value.weight(), at)?;
        self.made(value.data, &value.position)
    }

    fn path(&self, path: &Value) -> Outcome<PathBuf> {
        Ok(files::tidy(&self.folder.join(&*path.text()?)))
    }

    fn file(&mut self, name: &Value) -> Outcome {
        let path = self.path(name)?;
        let text = self.files.text(&path).or_else(|error| invalid(error.message))?;
        self.files.check_size(&name.position)?;
        Ok(Data::Text(text).at(&Position { file: path.to_string_lossy().into(), line: 1, column: 1 }))
    }

    pub fn render(&mut self, template: &Value, variables: Value) -> Outcome {
        let (text, at) = (template.text()?, &template.position);
        self.spend(template.weight(), at)?;
        let key = (at.clone(), text);
        if !self.templates.contains_key(&key) {
            self.spend(template.weight() * 8, at)?;
            let parsed = parse::template(&key.1, at).or_else(|error| invalid(error.to_string()))?;
            self.templates.insert(key.clone(), Rc::new(parsed));
        }
        let scope = Scope::of_template(self.opened(&variables)?);
        self.evaluate(&self.templates[&key].clone(), &scope)
    }
}

/// A function that is not implemented, or whose result differs from run to run, gives an unknown.
fn pure(name: &str, arguments: &[Value], at: &Position) -> Outcome<Data> {
    for family in [collections::lists, collections::maps, collections::sets, text::call, numbers::call, encoding::call]
    {
        if let Some(data) = family(name, arguments, at)? {
            return Ok(data);
        }
    }
    Ok(Data::unknown(Unknown::new(format!("the result of `{name}`"), &format!("{name}-{}-{}", at.line, at.column))))
}
