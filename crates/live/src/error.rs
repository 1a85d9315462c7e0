//! What went wrong with a call, in one line.

use std::iter;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::error::operation::BuildError;
use plimsoll_model::{Diagnostic, Errors, Level};

use crate::aws::Call;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// AWS's, if it answered.
    pub code: Option<String>,
    pub message: String,
    pub help: Option<String>,
}

/// Of a call that was retried, it tells about the last attempt only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    NoCredentials,
    /// Expired or invalid.
    BadCredentials,
    Denied,
    UnknownCluster,
    /// The request was not sent.
    Unreachable,
    /// A timeout, a broken connection or a fault of AWS's own. The request may have taken effect.
    NoAnswer,
    Throttled,
    /// For any other reason, by AWS or by plimsoll.
    Rejected,
    /// The configuration or a reply makes no sense.
    Unusable,
}

impl ErrorKind {
    pub(crate) fn of(status: u16, code: &str) -> Self {
        match code.strip_suffix("Exception").unwrap_or(code) {
            "Throttling" | "RequestLimitExceeded" | "TooManyRequests" | "ProvisionedThroughputExceeded" => {
                Self::Throttled
            }
            "ExpiredToken"
            | "RequestExpired"
            | "AuthFailure"
            | "InvalidClientTokenId"
            | "UnrecognizedClient"
            | "InvalidSignature"
            | "SignatureDoesNotMatch" => Self::BadCredentials,
            "AccessDenied" | "UnauthorizedOperation" => Self::Denied,
            "ClusterNotFound" => Self::UnknownCluster,
            _ if status == 429 => Self::Throttled,
            _ if status >= 500 => Self::NoAnswer,
            _ => Self::Rejected,
        }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        // AWS's words, and whatever it quotes, stay one line of plain text.
        let message = message.into().replace(char::is_control, " ").trim().to_owned();
        Self { kind, code: None, message, help: None }
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn is(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    /// Whether Auto Scaling turned the call away because of something else that it is doing.
    pub fn is_busy(&self) -> bool {
        self.is("ScalingActivityInProgress") || self.is("ResourceContention")
    }

    /// Whether the same call may well succeed in a moment.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Unreachable | ErrorKind::NoAnswer | ErrorKind::Throttled)
    }

    pub(crate) fn refusal(call: &Call, status: u16, code: Option<&str>, reason: Option<&str>) -> Self {
        let kind = ErrorKind::of(status, code.unwrap_or_default());
        let name = code.map_or_else(|| format!("HTTP status {status}"), str::to_owned);
        let cause = reason.map_or_else(|| name.clone(), |reason| format!("{reason} ({name})"));
        let message = match kind {
            ErrorKind::BadCredentials if name.contains("Expired") => {
                format!("the AWS credentials have expired, so renew them ({name} from {call})")
            }
            ErrorKind::BadCredentials => format!("AWS does not accept the credentials for {call}: {cause}"),
            ErrorKind::Denied => format!("the credentials lack permission for {call}: {cause}"),
            ErrorKind::Throttled => format!("AWS keeps throttling {call}: {cause}"),
            ErrorKind::NoAnswer => format!("{call} failed on AWS's side: {cause}"),
            _ => format!("AWS refused {call}: {cause}"),
        };
        Self { code: code.map(str::to_owned), ..Self::new(kind, message) }
    }
}

/// The error, and then each of its sources.
pub(crate) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    iter::successors(Some(error), |error| error.source())
}

pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// The SDK wraps what our transport and credentials give it.
pub(crate) fn unwrapped(error: &(dyn std::error::Error + 'static)) -> Error {
    let own = causes(error).find_map(|cause| cause.downcast_ref::<Error>());
    own.cloned().unwrap_or_else(|| Error::new(ErrorKind::Unusable, format!("cannot call AWS: {}", root_cause(error))))
}

impl<E: ProvideErrorMetadata + std::error::Error + 'static> From<SdkError<E, HttpResponse>> for Error {
    fn from(error: SdkError<E, HttpResponse>) -> Self {
        let answered = error.raw_response().and_then(|raw| Some((raw.extension::<Call>()?, raw.status())));
        match answered {
            Some((call, status)) if status.is_success() => {
                Self::new(ErrorKind::NoAnswer, format!("cannot read the reply to {call}: {}", root_cause(&error)))
            }
            Some((call, status)) => Self::refusal(call, status.as_u16(), error.code(), error.message()),
            None => unwrapped(&error),
        }
    }
}

impl From<BuildError> for Error {
    fn from(error: BuildError) -> Self {
        unwrapped(&error)
    }
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Self {
        let kind = if error.level == Level::Unusable { ErrorKind::Unusable } else { ErrorKind::Rejected };
        Self { help: error.help, ..Self::new(kind, error.message) }
    }
}

/// The first of them.
impl From<Errors> for Error {
    fn from(errors: Errors) -> Self {
        errors.0.into_iter().next().unwrap_or_else(|| Diagnostic::unusable("the input cannot be used")).into()
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let level = if error.kind == ErrorKind::Rejected { Level::Refused } else { Level::Unusable };
        Self { help: error.help, ..Self::new(level, error.message) }
    }
}

impl From<Error> for Errors {
    fn from(error: Error) -> Self {
        Diagnostic::from(error).into()
    }
}
