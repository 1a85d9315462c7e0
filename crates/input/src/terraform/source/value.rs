//! Terraform's values, each with the place where it was written.

use std::collections::BTreeMap;
use std::rc::Rc;

use plimsoll_model::{Diagnostic, Position};

use super::limits;
use crate::document::Unknown;

#[derive(Clone)]
pub struct Value {
    pub data: Data,
    pub position: Position,
    /// The steps that it takes to visit all of it. Parts are shared, so this can far exceed its memory.
    weight: u32,
    depth: u32,
}

pub type Fields = BTreeMap<Rc<str>, Value>;

#[derive(Clone)]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    /// The text that `jsonencode` makes of a value. The value is kept for its positions and its known parts.
    Json(Rc<Value>),
    List(Rc<[Value]>),
    /// In Terraform's order, and without repeats.
    Set(Rc<[Value]>),
    Map(Rc<Fields>),
    Unknown(Rc<Open>),
    /// An instance of a resource, whose attributes are evaluated on demand.
    Resource(usize),
    /// An instance of a module, whose outputs are evaluated on demand.
    Module(usize),
}

/// A value that the source leaves open.
#[derive(Clone)]
pub struct Open {
    pub unknown: Unknown,
    /// Whether it is sure to be neither null nor empty.
    pub is_present: bool,
    /// For text that is known in part, the parts that are not.
    pub gaps: Vec<Unknown>,
}

/// Why an expression has no value.
#[derive(Clone)]
pub enum Failure {
    /// Terraform would give an error, which `try` catches.
    Invalid(String),
    /// An operand is not known, so neither is the result.
    Open(Rc<Open>),
    /// Nothing more can be read.
    Fatal(Box<Diagnostic>),
}

pub type Outcome<T = Value> = Result<T, Failure>;

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Fatal(Box::new(error))
    }
}

pub fn invalid<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Failure::Invalid(reason.into()))
}

pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Refuses text of this many bytes before it is made.
pub fn check_length(bytes: usize, at: &Position) -> Outcome<()> {
    if bytes > limits::TEXT_MIB << 20 {
        return Err(limits::exceeded("the length of this string", format!("{} MiB", limits::TEXT_MIB), at).into());
    }
    Ok(())
}

impl Open {
    /// An unknown that is computed from this one by `operation`. It has a stand-in of its own, as it is another value.
    pub fn through(&self, operation: &str) -> Data {
        let stand_in: String = self.unknown.stand_in.chars().take(200).chain(['-']).chain(operation.chars()).collect();
        Data::unknown(Unknown { stand_in: Unknown::word(&stand_in).into(), ..self.unknown.clone() })
    }
}

impl Data {
    pub fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub fn map(fields: impl IntoIterator<Item = (Rc<str>, Value)>) -> Self {
        Self::Map(Rc::new(fields.into_iter().collect()))
    }

    pub fn set(items: impl IntoIterator<Item = Value>) -> Self {
        let mut items: Vec<_> = items.into_iter().map(|item| (item.identity(), item)).collect();
        items.sort_by(|(a_identity, a), (b_identity, b)| match (&a.data, &b.data) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            _ => a_identity.cmp(b_identity),
        });
        items.dedup_by(|a, b| a.0 == b.0);
        Self::Set(items.into_iter().map(|(_, item)| item).collect())
    }

    pub fn unknown(unknown: Unknown) -> Self {
        Self::Unknown(Rc::new(Open { unknown, is_present: false, gaps: Vec::new() }))
    }

    pub fn at(self, position: &Position) -> Value {
        let of_text = |text: &str| u32::try_from(text.len() / limits::BYTES_PER_STEP).unwrap_or(u32::MAX);
        let add =
            |(weight, depth): (u32, u32), part: &Value| (weight.saturating_add(part.weight), depth.max(part.depth));
        let (weight, depth) = match &self {
            Self::Text(text) => (of_text(text), 0),
            Self::Unknown(open) => (of_text(&open.unknown.stand_in) + open.gaps.len() as u32, 0),
            // Each level of encoding can double the backslashes.
            Self::Json(value) => (value.weight.saturating_mul(2), value.depth),
            Self::List(items) | Self::Set(items) => items.iter().fold((0, 0), add),
            Self::Map(fields) => {
                fields.values().fold((fields.keys().map(|key| of_text(key)).fold(0, u32::saturating_add), 0), add)
            }
            _ => (0, 0),
        };
        Value { data: self, position: position.clone(), weight: weight.saturating_add(1), depth: depth + 1 }
    }
}

impl Value {
    pub fn weight(&self) -> usize {
        self.weight as usize
    }

    pub fn depth(&self) -> usize {
        self.depth as usize
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// The failure of finding this value where `wanted` is needed.
    pub fn is_not<T>(&self, wanted: &str) -> Outcome<T> {
        let found = match &self.data {
            Data::Unknown(open) => return Err(Failure::Open(open.clone())),
            Data::Null => "null",
            Data::Bool(_) => "a bool",
            Data::Number(_) => "a number",
            Data::Text(_) | Data::Json(_) => "a string",
            Data::List(_) => "a list",
            Data::Set(_) => "a set",
            Data::Map(_) | Data::Resource(_) | Data::Module(_) => "an object",
        };
        invalid(format!("{wanted} is needed, not {found}"))
    }

    pub fn bool(&self) -> Outcome<bool> {
        match &self.data {
            Data::Bool(flag) => Ok(*flag),
            Data::Text(text) if matches!(&**text, "true" | "1") => Ok(true),
            Data::Text(text) if matches!(&**text, "false" | "0") => Ok(false),
            _ => self.is_not("a bool"),
        }
    }

    pub fn number(&self) -> Outcome<f64> {
        match &self.data {
            Data::Number(number) => Ok(*number),
            Data::Text(text) => number(text).map_or_else(|| self.is_not("a number"), Ok),
            _ => self.is_not("a number"),
        }
    }

    pub fn integer(&self) -> Outcome<i64> {
        let number = self.number()?;
        if number.fract() == 0.0 { Ok(number as i64) } else { invalid(format!("{number} is not a whole number")) }
    }

    pub fn natural(&self) -> Outcome<usize> {
        usize::try_from(self.integer()?).or_else(|_| invalid("the number must not be negative"))
    }

    pub fn text(&self) -> Outcome<Rc<str>> {
        match &self.data {
            Data::Text(text) => Ok(text.clone()),
            Data::Bool(flag) => Ok(flag.to_string().into()),
            Data::Number(number) => Ok((number + 0.0).to_string().into()),
            Data::Json(value) => {
                let mut json = Writer::default();
                json.push_json(value)?;
                json.finish().at(&self.position).text()
            }
            _ => self.is_not("a string"),
        }
    }

    /// The text, or the stand-in for it.
    pub fn sketch(&self) -> Outcome<Rc<str>> {
        match self.text() {
            Err(Failure::Open(open)) => Ok(open.unknown.stand_in.clone()),
            text => text,
        }
    }

    pub fn items(&self) -> Outcome<&[Self]> {
        match &self.data {
            Data::List(items) | Data::Set(items) => Ok(items),
            _ => self.is_not("a list"),
        }
    }

    pub fn fields(&self) -> Outcome<&Fields> {
        if let Data::Map(fields) = &self.data { Ok(fields) } else { self.is_not("a map") }
    }

    /// The keys and values that `for` goes through.
    pub fn pairs(&self) -> Outcome<Vec<(Self, Self)>> {
        let pair = |key: Data, value: &Self| (key.at(&value.position), value.clone());
        Ok(match &self.data {
            Data::List(items) => {
                items.iter().zip(0..).map(|(item, index)| pair(Data::Number(index.into()), item)).collect()
            }
            Data::Set(items) => items.iter().map(|item| (item.clone(), item.clone())).collect(),
            Data::Map(fields) => fields.iter().map(|(key, value)| pair(Data::Text(key.clone()), value)).collect(),
            _ => return self.is_not("a collection"),
        })
    }

    /// Fails with the first part that is not known.
    pub fn known(&self) -> Outcome<&Self> {
        match &self.data {
            Data::Unknown(open) => return Err(Failure::Open(open.clone())),
            Data::Json(value) => value.known().map(drop)?,
            Data::List(items) | Data::Set(items) => items.iter().try_for_each(|item| item.known().map(drop))?,
            Data::Map(fields) => fields.values().try_for_each(|field| field.known().map(drop))?,
            _ => {}
        }
        Ok(self)
    }

    /// Text that is the same for equal values only, and that sorts strings as Terraform does.
    pub fn identity(&self) -> String {
        let nested = |value: &Self| {
            let identity = value.identity();
            format!("{identity}\0{}\0", identity.len())
        };
        match &self.data {
            Data::Null => "~".to_owned(),
            Data::Bool(flag) => format!("b{flag}"),
            Data::Number(number) => format!("n{}", number + 0.0),
            Data::Text(_) | Data::Json(_) => format!("s{}", self.sketch().unwrap_or_default()),
            Data::Unknown(open) => format!("s{}\0?", open.unknown.stand_in),
            Data::List(items) | Data::Set(items) => format!("[{}", items.iter().map(nested).collect::<String>()),
            Data::Map(fields) => {
                fields.iter().fold("{".to_owned(), |all, (key, value)| all + key + "\0" + &nested(value))
            }
            Data::Resource(id) => format!("r{id}"),
            Data::Module(id) => format!("m{id}"),
        }
    }

    pub fn equals(&self, other: &Self) -> Outcome<bool> {
        for (one, other) in [(self, other), (other, self)] {
            let is_present = match &one.data {
                Data::Unknown(open) => open.is_present,
                Data::List(_) | Data::Set(_) | Data::Map(_) | Data::Json(_) => true,
                _ => false,
            };
            if is_present && (other.is_null() || matches!(&other.data, Data::Text(text) if text.is_empty())) {
                return Ok(false);
            }
        }
        Ok(self.known()?.identity() == other.known()?.identity())
    }
}

/// Puts text together from parts, of which some may be unknown.
#[derive(Default)]
pub struct Writer {
    pub text: String,
    gaps: Vec<Unknown>,
}

impl Writer {
    pub fn push(&mut self, part: &Value) -> Outcome<()> {
        let text = self.admit(part)?;
        self.text.push_str(&text);
        check_length(self.text.len(), &part.position)
    }

    /// The text or stand-in of a value that the result is made from.
    pub fn admit(&mut self, part: &Value) -> Outcome<Rc<str>> {
        let open = match part.text() {
            Err(Failure::Open(open)) => open,
            text => return text,
        };
        self.gaps.extend_from_slice(if open.gaps.is_empty() {
            std::slice::from_ref(&open.unknown)
        } else {
            &open.gaps
        });
        Ok(open.unknown.stand_in.clone())
    }

    pub fn push_json(&mut self, value: &Value) -> Outcome<()> {
        match &value.data {
            Data::Null => self.text.push_str("null"),
            Data::Bool(_) | Data::Number(_) => self.push(value)?,
            Data::List(items) | Data::Set(items) => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.text.push_str(if index == 0 { "" } else { "," });
                    self.push_json(item)?;
                }
                self.text.push(']');
            }
            Data::Map(fields) => {
                self.text.push('{');
                for (index, (key, field)) in fields.iter().enumerate() {
                    self.text.push_str(if index == 0 { "" } else { "," });
                    self.push_quoted(key);
                    self.text.push(':');
                    self.push_json(field)?;
                }
                self.text.push('}');
            }
            _ => {
                let text = self.admit(value)?;
                self.push_quoted(&text);
            }
        }
        check_length(self.text.len(), &value.position)
    }

    fn push_quoted(&mut self, text: &str) {
        let quoted = serde_json::Value::from(text).to_string();
        self.text.push_str(&quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
    }

    pub fn finish(self) -> Data {
        let Some(first) = self.gaps.first() else { return Data::text(self.text) };
        let is_present = self.text.len() > self.gaps.iter().map(|gap| gap.stand_in.len()).sum();
        let unknown = Unknown { stand_in: self.text.into(), ..first.clone() };
        Data::Unknown(Rc::new(Open { unknown, is_present, gaps: self.gaps }))
    }
}
