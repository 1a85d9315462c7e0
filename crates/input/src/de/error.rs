//! Serde's errors in plain words, with their places.

use std::fmt;

use plimsoll_model::{Diagnostic, Level, Position, Violation};
use serde::de::{Expected, Unexpected};

use super::{Pass, join, spelled_like};

#[derive(Debug, thiserror::Error)]
#[error("{fault:?}")]
pub struct Error {
    fault: Fault,
    place: Option<Box<Place>>,
}

#[derive(Debug)]
enum Fault {
    /// `complaint` continues a sentence whose subject is the field.
    Value {
        complaint: String,
        help: String,
    },
    Key {
        message: String,
        help: String,
    },
    Missing(&'static str),
    Custom(String),
}

#[derive(Debug)]
pub struct Place {
    pub path: String,
    /// The field as the file spells it; empty for the whole document.
    pub key: String,
    /// A key of the value itself, from which to tell the file's style.
    pub sample: String,
    pub position: Position,
}

impl Error {
    fn new(fault: Fault) -> Self {
        Self { fault, place: None }
    }

    pub fn value(complaint: String, help: impl Into<String>) -> Self {
        Self::new(Fault::Value { complaint, help: help.into() })
    }

    pub fn key(message: String, help: impl Into<String>) -> Self {
        Self::new(Fault::Key { message, help: help.into() })
    }

    /// Keeps the innermost place.
    pub fn or_at(self, place: impl FnOnce() -> Place) -> Self {
        Self { place: self.place.or_else(|| Some(Box::new(place()))), ..self }
    }

    pub fn path(&self) -> &str {
        self.place.as_ref().map_or("", |place| &place.path)
    }

    /// The required field that the structure at `path` lacks, if that is the fault.
    pub fn missing(&self) -> Option<&'static str> {
        if let Fault::Missing(field) = self.fault { Some(field) } else { None }
    }

    /// `None` for an error that only follows from one already reported.
    pub(super) fn into_diagnostic(self, level: Level, pass: &Pass) -> Option<Diagnostic> {
        let Place { path, key, sample, position } = *self.place?;
        let subject = if key.is_empty() { "this".to_owned() } else { format!("`{key}`") };
        let (message, help) = match self.fault {
            Fault::Value { complaint, help } => (format!("{subject} {complaint}"), help),
            Fault::Key { message, help } => (message, help),
            Fault::Custom(message) if key.is_empty() => (message, "correct the value".to_owned()),
            Fault::Custom(message) => (format!("{subject}: {message}"), "correct the value".to_owned()),
            Fault::Missing(field) => {
                let path = join(&path, field);
                if pass.faulty.contains(&path) {
                    return None;
                }
                let name = spelled_like(field, &sample);
                if let Some(open) = pass.open.iter().find(|open| open.path == path) {
                    let message = format!("`{name}` depends on {}, which has no value here", open.unknown.what);
                    let help = open.unknown.help().unwrap_or_else(|| "write the value in the file".to_owned());
                    return Some(Diagnostic::unusable(message).help(help).at(pass.origin.locate(&path)));
                }
                (format!("{subject} has no `{name}`, which is required"), format!("add `{name}`"))
            }
        };
        let rule = (level == Level::Refused).then_some(Violation::INVALID_VALUE);
        Some(Diagnostic { rule, ..Diagnostic::new(level, message).help(help).at(&position) })
    }
}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Fault::Custom(message.to_string()))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::value(format!("is {found}, and should be {expected}"), format!("write {expected}"))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(Fault::Missing(field))
    }
}
