//! Why an operation fails, and how each service words that.

use plimsoll_cloud::{ApiError, ErrorCode};
use plimsoll_model::{Errors, Violation};
use plimsoll_wire::{Fault, Service};

#[derive(Debug)]
pub enum Refusal {
    Cloud(ApiError),
    /// A bad value, under whichever code the service has for that.
    Invalid(String),
    Fault(Fault),
}

impl Refusal {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self::Fault(Fault::new(code, message))
    }

    pub fn into_fault(self, service: &Service) -> Fault {
        match self {
            Self::Fault(fault) => fault,
            Self::Invalid(message) => service.invalid(message),
            Self::Cloud(ApiError { code, violations }) => {
                let message = violations.into_iter().next().map(|violation| violation.message).unwrap_or_default();
                match (code, service.name) {
                    (ErrorCode::ValidationError, _) => service.invalid(message),
                    (_, "ecs" | "application-autoscaling") => Fault::new(format!("{code:?}Exception"), message),
                    _ => Fault::new(format!("{code:?}"), message),
                }
            }
        }
    }
}

/// For the rules of the model that no command of the cloud applies.
pub fn refuse_if_any(violations: impl IntoIterator<Item = Violation>) -> Result<(), Refusal> {
    violations.into_iter().next().map_or(Ok(()), |violation| Err(Refusal::Invalid(violation.message)))
}

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        Self::Cloud(error)
    }
}

impl From<Errors> for Refusal {
    fn from(errors: Errors) -> Self {
        Self::Invalid(errors.0.into_iter().next().map(|error| error.message).unwrap_or_default())
    }
}
