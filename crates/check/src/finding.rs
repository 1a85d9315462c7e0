//! What a rule has found.

use plimsoll_model::{Declared, Diagnostic, Position, Rate, Seconds, Usd, Violation};
use serde::Serialize;

use crate::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// AWS refuses it.
    Error,
    /// AWS accepts it, and it hurts later.
    Warning,
    /// It has a price, and may be a fair choice.
    Note,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// What will happen.
    pub message: String,
    /// The change to make, in the file's own spelling.
    pub help: String,
    pub position: Option<Position>,
    /// What the waste comes to in 730 hours.
    pub monthly_cost: Option<Usd>,
}

impl Finding {
    /// A finding at the field `path` of `resource`, or at the nearest thing around it that the file has.
    pub fn new<T>(
        rule: &Rule,
        resource: &Declared<T>,
        path: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            rule: rule.name,
            severity: rule.severity,
            message: message.into(),
            help: help.into(),
            position: resource.origin.locate(path).cloned(),
            monthly_cost: None,
        }
    }

    /// For waste that goes on all month. Views show the cost, so the message need not.
    #[must_use]
    pub fn costing(self, rate: impl Into<Option<Rate>>) -> Self {
        Self { monthly_cost: rate.into().map(|rate| rate.over(Seconds::MONTH)), ..self }
    }

    /// For a case of a warning that is a fair choice.
    #[must_use]
    pub fn as_note(self) -> Self {
        Self { severity: Severity::Note, ..self }
    }

    /// What a file's reader found that AWS would refuse.
    pub fn of_refusal(Diagnostic { rule, message, help, position, .. }: Diagnostic) -> Self {
        Self {
            rule: rule.unwrap_or(Violation::INVALID_VALUE),
            severity: Severity::Error,
            message,
            help: help.unwrap_or_default(),
            position,
            monthly_cost: None,
        }
    }
}
