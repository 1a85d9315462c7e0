//! The types of variables, and conversion to them.

use std::rc::Rc;

use super::evaluator::{Evaluator, Scope};
use super::syntax::{Expr, Form};
use super::value::{Data, Failure, Fields, Outcome, Value, invalid};

impl Evaluator<'_> {
    /// `value` as the type that `constraint` spells, with the defaults of its optional attributes.
    pub fn convert(&mut self, value: &Value, constraint: &Expr, scope: &Scope) -> Outcome {
        self.spend(1, &value.position)?;
        if matches!(value.data, Data::Null | Data::Unknown(_)) {
            return Ok(value.clone());
        }
        let Form::Call(call) = &constraint.form else {
            return primitive(value, &constraint.word().unwrap_or_default());
        };
        let value = self.opened(value)?;
        let data = match (call.name.as_str(), call.arguments.first()) {
            ("optional", Some(inner)) => return self.convert(&value, inner, scope),
            (kind @ ("list" | "set"), Some(inner)) => {
                let items = value.items()?.iter().map(|item| self.convert(item, inner, scope));
                let items = items.collect::<Outcome<Vec<_>>>()?;
                if kind == "set" { Data::set(items) } else { Data::list(items) }
            }
            ("map", Some(inner)) => {
                let fields =
                    value.fields()?.iter().map(|(key, field)| Ok((key.clone(), self.convert(field, inner, scope)?)));
                Data::Map(Rc::new(fields.collect::<Outcome<_>>()?))
            }
            ("tuple", Some(Expr { form: Form::List(types), .. })) if types.len() == value.items()?.len() => {
                let items = value.items()?.iter().zip(types).map(|(item, inner)| self.convert(item, inner, scope));
                Data::List(items.collect::<Outcome<_>>()?)
            }
            ("object", Some(Expr { form: Form::Object(types), .. })) => Data::map(self.object(&value, types, scope)?),
            (kind, _) => return invalid(format!("it is not of the `{kind}` type that is declared")),
        };
        self.made(data, &value.position)
    }

    fn object(&mut self, value: &Value, types: &[[Expr; 2]], scope: &Scope) -> Outcome<Fields> {
        let mut fields = Fields::new();
        for [name, constraint] in types {
            let Form::Text(name) = &name.form else { continue };
            let optional = match &constraint.form {
                Form::Call(call) if call.name == "optional" => Some(call.arguments.get(1)),
                _ => None,
            };
            let field = match (value.fields()?.get(name), optional) {
                (given, Some(Some(default))) if given.is_none_or(Value::is_null) => self.evaluate(default, scope)?,
                (Some(given), _) => given.clone(),
                (None, Some(_)) => Data::Null.at(&value.position),
                (None, None) => return invalid(format!("the attribute `{name}` is required")),
            };
            fields.insert(name.clone(), self.convert(&field, constraint, scope)?);
        }
        Ok(fields)
    }
}

/// `value` as a `string`, `number` or `bool`. Any other type leaves it as it is.
pub fn primitive(value: &Value, kind: &str) -> Outcome {
    let data = match (kind, &value.data) {
        (_, Data::Null) | ("string", Data::Json(_)) => return Ok(value.clone()),
        ("string", _) => value.text().map(Data::Text),
        ("number", _) => value.number().map(Data::Number),
        ("bool", _) => value.bool().map(Data::Bool),
        _ => return Ok(value.clone()),
    };
    match data {
        Err(Failure::Open(_)) => Ok(value.clone()),
        data => Ok(data?.at(&value.position)),
    }
}
