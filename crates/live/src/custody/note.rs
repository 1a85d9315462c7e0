//! What custody has to tell the operator.

use std::fmt;

use plimsoll_model::group::Process;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    TookOver { suspended: Vec<Process> },
    AlreadySuspended,
    Inherited { from: String },
    LostLease,
    GroupEdited,
    LaunchRepeated { instances: usize },
    FellBack { cause: String },
    Stalled,
    HandedBack { cause: String },
    NothingHeld,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TookOver { .. } => f.write_str("The lease was free, and the group can be managed."),
            Self::AlreadySuspended => f.write_str(
                "AlarmNotification was suspended already, so managed scaling will stay off after a hand-back or the timer.",
            ),
            Self::Inherited { from } => write!(f, "The copy {from} fell silent, so its work is finished or undone."),
            Self::LostLease => f.write_str("Another copy took the lease while this one could not renew it."),
            Self::GroupEdited => f.write_str("Someone changed what the group launches. That is now its own setting."),
            Self::LaunchRepeated { .. } => f.write_str("A launch had no answer, so it was repeated with its token."),
            Self::FellBack { cause } => write!(f, "The desired capacity is raised instead, since {cause}"),
            Self::Stalled => f.write_str("No cycle has succeeded for a long time, so the drains are undone."),
            Self::HandedBack { cause } => f.write_str(cause),
            Self::NothingHeld => f.write_str("The table shows nothing to undo for this group."),
        }
    }
}
