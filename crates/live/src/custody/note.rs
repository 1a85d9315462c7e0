//! What custody has to tell the operator.

use std::fmt;

use plimsoll_model::group::Process;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    TookOver { suspended: Vec<Process> },
    Inherited { from: String },
    LostLease,
    GroupEdited,
    LaunchRepeated { instances: usize },
    HandedBack { cause: String },
    NothingHeld,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TookOver { .. } => f.write_str("The lease was free, and the group can be managed."),
            Self::Inherited { from } => write!(f, "The copy {from} fell silent, so its work is finished or undone."),
            Self::LostLease => f.write_str("Another copy took the lease while this one could not renew it."),
            Self::GroupEdited => f.write_str("Someone changed what the group launches. That is now its own setting."),
            Self::LaunchRepeated { .. } => f.write_str("A launch had no answer, so it was repeated with its token."),
            Self::HandedBack { cause } => f.write_str(cause),
            Self::NothingHeld => f.write_str("The table shows nothing to undo for this group."),
        }
    }
}
