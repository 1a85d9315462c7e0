//! Holds a value against a shape.

use serde_json::Value;

use crate::{Fault, Member, Operation, Service, Shape};

impl Operation {
    /// A request without its nulls and the members that the model lacks, both of which AWS ignores.
    ///
    /// It is refused for a wrong type, a value outside an enum or a required member missing. Bounds are not checked.
    pub fn accept(&self, mut request: Value) -> Result<Value, Fault> {
        let Err(mismatch) = conform(self.service, self.input, &mut request, Strays::Dropped) else {
            return Ok(request);
        };
        let has_own_code = mismatch.problem == MISSING && matches!(self.service.name, "ec2" | "monitoring");
        let message = mismatch.sentence("the request");
        Err(if has_own_code { Fault::new("MissingParameter", message) } else { self.service.invalid(message) })
    }

    /// Says where a reply departs from the model, if it does.
    pub fn audit(&self, reply: &Value) -> Result<(), String> {
        conform(self.service, self.output, &mut reply.clone(), Strays::Refused).map_err(|it| it.sentence("the reply"))
    }
}

impl Service {
    /// How it refuses a bad value.
    pub fn invalid(&self, message: String) -> Fault {
        let code = match self.name {
            "ecs" => "InvalidParameterException",
            "ec2" | "monitoring" => "InvalidParameterValue",
            "autoscaling" | "sts" => "ValidationError",
            _ => "ValidationException",
        };
        Fault::new(code, message)
    }
}

const MISSING: &str = "is required";

/// What becomes of members that the model lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strays {
    Dropped,
    Refused,
}

struct Mismatch {
    /// From the inside out.
    path: Vec<String>,
    problem: String,
}

impl Mismatch {
    fn new(problem: impl Into<String>) -> Self {
        Self { path: Vec::new(), problem: problem.into() }
    }

    fn within(mut self, parent: impl ToString) -> Self {
        self.path.push(parent.to_string());
        self
    }

    fn sentence(mut self, whole: &str) -> String {
        self.path.reverse();
        if self.path.is_empty() {
            format!("{whole} {}", self.problem)
        } else {
            format!("'{}' {}", self.path.join("."), self.problem)
        }
    }
}

fn conform(service: &Service, shape: &Shape, value: &mut Value, strays: Strays) -> Result<(), Mismatch> {
    let wanted = match (shape, value) {
        (Shape::Document, _)
        | (Shape::Boolean, Value::Bool(_))
        | (Shape::String, Value::String(_))
        | (Shape::Double | Shape::Timestamp, Value::Number(_)) => return Ok(()),
        (Shape::Integer, Value::Number(number)) if number.is_i64() => return Ok(()),
        // Terraform sends an empty string for a value that is not set.
        (Shape::Enum(values), Value::String(text)) if text.is_empty() || values.contains(&text.as_str()) => {
            return Ok(());
        }
        (Shape::List { item, .. }, Value::Array(items)) => {
            let item = service.shape(item);
            return (items.iter_mut().enumerate())
                .try_for_each(|(index, value)| conform(service, item, value, strays).map_err(|it| it.within(index)));
        }
        (Shape::Map(item), Value::Object(entries)) => {
            let item = service.shape(item);
            return (entries.iter_mut())
                .try_for_each(|(key, value)| conform(service, item, value, strays).map_err(|it| it.within(key)));
        }
        (Shape::Structure(members), Value::Object(entries)) => return structure(service, members, entries, strays),
        (Shape::Enum(values), _) => &format!("one of {}", values.join(", ")),
        (Shape::Boolean, _) => "true or false",
        (Shape::Integer, _) => "a whole number",
        (Shape::Double, _) => "a number",
        (Shape::String, _) => "a string",
        (Shape::Timestamp, _) => "a time",
        (Shape::List { .. }, _) => "a list",
        (Shape::Map(_) | Shape::Structure(_), _) => "an object",
    };
    Err(Mismatch::new(format!("must be {wanted}")))
}

fn structure(
    service: &Service,
    members: &[Member],
    entries: &mut serde_json::Map<String, Value>,
    strays: Strays,
) -> Result<(), Mismatch> {
    let member = |key: &str| members.iter().find(|member| member.name == key);
    entries.retain(|key, value| !value.is_null() && (strays == Strays::Refused || member(key).is_some()));
    for (key, value) in entries.iter_mut() {
        let member = member(key).ok_or_else(|| Mismatch::new("is not in the model").within(key))?;
        conform(service, service.shape(member.shape), value, strays).map_err(|it| it.within(key))?;
    }
    let missing = members.iter().find(|member| member.required && !entries.contains_key(member.name));
    missing.map_or(Ok(()), |member| Err(Mismatch::new(MISSING).within(member.name)))
}
