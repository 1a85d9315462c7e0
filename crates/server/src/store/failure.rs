//! Why a state folder cannot be used, and what to do about it.

use std::fmt::Display;
use std::io;
use std::path::Path;

use plimsoll_cloud::RowError;
use plimsoll_model::Diagnostic;
use rusqlite::ErrorCode;

use super::database::{FILE, FORMAT};

#[derive(Debug)]
pub enum Failure {
    InUse,
    Newer(i32),
    OtherRegion(String),
    /// The name of a file that plimsoll did not write.
    Foreign(String),
    Damaged(String),
    Full,
    Io(String),
    Unstorable(RowError),
}

impl Failure {
    pub fn row(kind: &str, key: &str, cause: impl Display) -> Self {
        Self::Damaged(format!("in the row of kind {kind:?} and key {key:?}, {cause}"))
    }

    pub fn explain(self, verb: &str, folder: &Path) -> Diagnostic {
        let (cause, help) = match self {
            Self::InUse => ("another server or program is using it".into(), "stop that one, or use another folder"),
            Self::Newer(format) => (
                format!("it has format {format}, and this release reads up to format {FORMAT}"),
                "upgrade plimsoll, or use another folder",
            ),
            Self::OtherRegion(region) => {
                (format!("it is of the region {region}"), "give that region with --region, or use another folder")
            }
            Self::Foreign(name) => {
                (format!("it holds {name:?}, which is not a state of plimsoll's"), "use a new or empty folder")
            }
            Self::Damaged(cause) => {
                (format!("{FILE} is damaged: {cause}"), "restore the folder from a copy, or use another")
            }
            Self::Full => ("the disk is full".into(), "make room; what was stored before is unchanged"),
            Self::Io(cause) => (cause, "check that it is a folder that can be written, on a disk with room"),
            Self::Unstorable(cause) => {
                (format!("a value has no form in JSON: {cause}"), "use finite numbers; the change was not made")
            }
        };
        Diagnostic::unusable(format!("cannot {verb} the state in {}: {cause}", folder.display())).help(help)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked) => Self::InUse,
            Some(DiskFull) => Self::Full,
            Some(SystemIoFailure | CannotOpen | ReadOnly | PermissionDenied | OutOfMemory) => {
                Self::Io(error.to_string())
            }
            _ => Self::Damaged(error.to_string()),
        }
    }
}
