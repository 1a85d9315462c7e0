//! How a command is refused.

use plimsoll_model::Violation;

/// The error codes of AWS's APIs, under their wire names less any `Exception` suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    ActiveInstanceRefreshNotFound,
    AlreadyExists,
    Client,
    ClusterContainsContainerInstances,
    ClusterContainsServices,
    ClusterContainsTasks,
    ClusterNotFound,
    InstanceRefreshInProgress,
    InvalidParameter,
    InvalidParameterValue,
    IrreversibleInstanceRefresh,
    LimitExceeded,
    ObjectNotFound,
    OperationNotPermitted,
    ResourceInUse,
    ScalingActivityInProgress,
    ServiceNotActive,
    ServiceNotFound,
    UpdateInProgress,
    ValidationError,
}

/// A refused command changes nothing. AWS would report the first violation; a stack's author wants them all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code:?}: {}", .violations.first().map_or("", |violation| &violation.message))]
pub struct ApiError {
    pub code: ErrorCode,
    pub violations: Vec<Violation>,
}

impl ErrorCode {
    pub(crate) fn because(self, violation: Violation) -> ApiError {
        ApiError { code: self, violations: vec![violation] }
    }

    pub(crate) fn if_any(self, violations: Vec<Violation>) -> Result<(), ApiError> {
        if violations.is_empty() { Ok(()) } else { Err(ApiError { code: self, violations }) }
    }
}
