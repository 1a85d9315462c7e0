//! What plimsoll has to say about its input.

use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{Origin, Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The input cannot be read or used.
    Unusable,
    /// The input is readable, and AWS would refuse it.
    Refused,
    /// The results may mislead, for instance because a setting is not modelled.
    Warning,
    /// The input left something open, and plimsoll chose a value.
    Assumption,
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub level: Level,
    /// The name of the broken rule, where one applies.
    pub rule: Option<&'static str>,
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    pub position: Option<Position>,
}

impl Diagnostic {
    pub fn new(level: Level, message: impl Into<String>) -> Self {
        Self { level, rule: None, message: message.into(), help: None, position: None }
    }

    pub fn unusable(message: impl Into<String>) -> Self {
        Self::new(Level::Unusable, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Level::Refused, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Level::Warning, message)
    }

    pub fn assumption(message: impl Into<String>) -> Self {
        Self::new(Level::Assumption, message)
    }

    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Level::Note, message)
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    #[must_use]
    pub fn at<'a>(self, position: impl Into<Option<&'a Position>>) -> Self {
        Self { position: position.into().cloned(), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.level <= Level::Refused
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(f, "{position}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// The errors that ended a step, all that could be found in one pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Errors(pub Vec<Diagnostic>);

impl From<Diagnostic> for Errors {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|error| writeln!(f, "{error}"))
    }
}

impl std::error::Error for Errors {}

/// One reason for which AWS would refuse a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: &'static str,
    /// The field at fault, as [`Origin`] spells paths; empty for the resource as a whole.
    pub path: String,
    /// In AWS's words where they are known.
    pub message: String,
    pub help: String,
}

impl Violation {
    /// The rule of every violation that has no name of its own.
    pub const INVALID_VALUE: &'static str = "invalid-value";
    /// The rule of what AWS might accept, but for which the catalog lacks the figures.
    pub const NOT_IN_CATALOG: &'static str = "not-in-catalog";

    pub fn new(path: impl Into<String>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { rule: Self::INVALID_VALUE, path: path.into(), message: message.into(), help: help.into() }
    }

    /// A violation if `value` is outside `bounds`.
    pub fn outside<T: PartialOrd + fmt::Display>(path: &str, value: T, bounds: RangeInclusive<T>) -> Option<Self> {
        let (min, max) = (bounds.start(), bounds.end());
        let field = path.rsplit('.').next().unwrap_or(path).replace('_', " ");
        (!bounds.contains(&value)).then(|| {
            let message = format!("{field} is {value}, and AWS takes {min} to {max}");
            Self::new(path, message, format!("use a value from {min} to {max}"))
        })
    }

    #[must_use]
    pub fn rule(self, rule: &'static str) -> Self {
        Self { rule, ..self }
    }

    /// The same violation, seen from the structure that holds this one in the field `parent`.
    #[must_use]
    pub fn within(self, parent: &str) -> Self {
        let path = if self.path.is_empty() { parent.to_owned() } else { format!("{parent}.{}", self.path) };
        Self { path, ..self }
    }

    pub fn located(self, origin: &Origin) -> Diagnostic {
        let level = if self.rule == Self::NOT_IN_CATALOG { Level::Unusable } else { Level::Refused };
        let diagnostic = Diagnostic::new(level, self.message).help(self.help).at(origin.locate(&self.path));
        Diagnostic { rule: Some(self.rule), ..diagnostic }
    }
}
