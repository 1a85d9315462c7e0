//! A refusal, before it is put in a protocol's form.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// As a client sees it: `ClientException`, `ValidationError`, `InvalidSubnetID.NotFound`.
    pub code: Cow<'static, str>,
    pub message: String,
    /// The HTTP status. `None` for the one that the service's model gives the code, or else 400.
    pub status: Option<u16>,
}

impl Fault {
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), status: None }
    }

    #[must_use]
    pub fn status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Fault {}
