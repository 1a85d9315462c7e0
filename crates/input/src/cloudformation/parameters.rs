//! A template's parameters: their values and constraints.

use plimsoll_model::{Diagnostic, nearest};
use regex_lite::Regex;

use super::Parameters;
use super::evaluate::{Evaluator, Outcome, Reported, text_of};
use crate::document::{Entry, Node, Unknown, Value};
use crate::stack::shortlist;

const PARAMETER_STORE: &str = "AWS::SSM::Parameter::Value<";

pub struct Parameter<'a> {
    declaration: &'a Entry,
    /// The override, or else the default.
    text: Option<String>,
    is_given: bool,
}

impl<'a> Parameter<'a> {
    pub fn new(declaration: &'a Entry, overrides: &Parameters) -> Self {
        let default = || {
            let default = declaration.node.get("Default").filter(|default| !default.is_null())?;
            let items = default.items().iter().filter_map(Node::as_str);
            Some(default.as_str().map_or_else(|| items.collect::<Vec<_>>().join(","), str::to_owned))
        };
        let given = overrides.get(&*declaration.key);
        Self { declaration, is_given: given.is_some(), text: given.cloned().or_else(default) }
    }

    fn property(&self, name: &str) -> Option<&'a str> {
        self.declaration.node.get(name)?.as_str()
    }

    fn kind(&self) -> &'a str {
        self.property("Type").unwrap_or("String")
    }

    fn is_list(&self) -> bool {
        self.kind().contains("List")
    }

    fn allowed(&self) -> Vec<&'a str> {
        self.declaration.node.get("AllowedValues").into_iter().flat_map(Node::items).filter_map(Node::as_str).collect()
    }

    /// The items of a list, or else the one value.
    pub fn items(&self) -> Vec<&str> {
        match &self.text {
            Some(text) if self.is_list() => text.split(',').map(str::trim).collect(),
            text => text.as_deref().into_iter().collect(),
        }
    }

    /// Why CloudFormation would refuse `value`, and what to do.
    fn objection(&self, value: &str) -> Option<(String, String)> {
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        let is_same = |other: &&str| {
            let is_flag = matches!(value.to_lowercase().as_str(), "true" | "false");
            *other == value
                || is_flag && other.eq_ignore_ascii_case(value)
                || number(other).is_some_and(|other| Some(other) == number(value))
        };
        let allowed = self.allowed();
        if !allowed.is_empty() && !allowed.iter().any(is_same) {
            let help = match nearest(value, allowed.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("use one of {}", shortlist(&allowed)),
            };
            return Some(("which is not among its `AllowedValues`".to_owned(), help));
        }
        // A default that breaks the pattern is a way to ask for a value. Patterns in Java's own syntax are passed over.
        let pattern = self.property("AllowedPattern").filter(|_| self.is_given);
        if let Some(pattern) =
            pattern.filter(|it| Regex::new(&format!("^(?:{it})$")).is_ok_and(|it| !it.is_match(value)))
        {
            return Some((
                "which does not match its `AllowedPattern`".to_owned(),
                format!("use a value that matches `{pattern}`"),
            ));
        }
        let (measure, bounds) = match self.kind() {
            "Number" | "List<Number>" => match number(value) {
                Some(number) => (number, ["MinValue", "MaxValue"]),
                None => return Some(("which is not a number".to_owned(), "write it in digits".to_owned())),
            },
            "String" => (value.chars().count() as f64, ["MinLength", "MaxLength"]),
            _ => return None,
        };
        bounds.into_iter().zip([f64::lt, f64::gt]).find_map(|(name, is_beyond)| {
            let bound = self.property(name).and_then(number).filter(|bound| is_beyond(&measure, bound))?;
            Some((format!("and its `{name}` is {bound}"), "use a value within the parameter's limits".to_owned()))
        })
    }

    fn error(&self) -> Option<Diagnostic> {
        let Entry { key, position, .. } = self.declaration;
        let mut items = self.items().into_iter().filter(|_| !self.kind().starts_with(PARAMETER_STORE));
        let (value, (objection, help)) = items.find_map(|item| Some((item, self.objection(item)?)))?;
        let value =
            if self.property("NoEcho").is_some_and(|flag| flag.eq_ignore_ascii_case("true")) { "****" } else { value };
        Some(Diagnostic::refused(format!("the parameter `{key}` is `{value}`, {objection}")).help(help).at(position))
    }
}

impl<'a> Evaluator<'a> {
    pub fn check_parameters(&mut self) {
        for declaration in self.parameters.clone().into_values() {
            let passed = self.scope.passed.get(&*declaration.key);
            let is_open = passed.is_some_and(|it| it.premises.is_guess || matches!(it.value, Value::Unknown(_)));
            let parameter = Parameter::new(declaration, self.overrides);
            // What a parent passes may be a name in place of an id or an ARN.
            let parameter = Parameter { is_given: parameter.is_given && passed.is_none(), ..parameter };
            if let Some(error) = parameter.error().filter(|_| !is_open) {
                self.refused_parameters.insert(&declaration.key);
                self.note(error);
            }
        }
    }

    pub fn parameter(&mut self, declaration: &'a Entry) -> Outcome<Value> {
        let Entry { key: name, position, node } = declaration;
        if self.refused_parameters.contains(&**name) {
            self.errors += 1;
            return Err(Reported);
        }
        let mut parameter = Parameter::new(declaration, self.overrides);
        if let Some(passed) = self.scope.passed.get(&**name) {
            match self.receive(passed.clone()) {
                Value::Unknown(list) if parameter.is_list() && list.stand_in.contains(',') => {
                    return Ok(Value::List(
                        list.stand_in.split(',').map(|item| node.with(list.derived(item))).collect(),
                    ));
                }
                unknown @ Value::Unknown(_) => return Ok(unknown),
                _ => {}
            }
        }
        let unknown = |what, stand_in| Unknown { parameter: Some(name.clone()), ..Unknown::new(what, stand_in) };
        // The default of such a parameter is a path in Parameter Store. An override that is no path is the value itself.
        let is_path = |text: &&str| text.starts_with('/') || !self.overrides.contains_key(&**name);
        if let Some(path) =
            parameter.text.as_deref().filter(is_path).filter(|_| parameter.kind().starts_with(PARAMETER_STORE))
        {
            return Ok(Value::Unknown(unknown(format!("the Parameter Store value `{path}`"), path)));
        }
        if parameter.text.is_none() {
            let unknown = unknown(format!("the parameter `{name}`"), name);
            let Some(&first) = parameter.allowed().first() else { return Ok(Value::Unknown(unknown)) };
            let message = format!("{} has no value here: assumed `{first}`, its first allowed value", unknown.what);
            self.assume(Diagnostic { help: unknown.help(), ..Diagnostic::assumption(message).at(position) });
            parameter.text = Some(first.to_owned());
        }
        let items = parameter.items();
        self.spend(items.iter().map(|item| item.len() + size_of::<Node>()).sum(), node)?;
        let mut values = items.into_iter().map(|item| text_of(item.to_owned(), None));
        Ok(if parameter.is_list() {
            Value::List(values.map(|value| node.with(value)).collect())
        } else {
            values.next().unwrap_or(Value::Null)
        })
    }
}
