//! What a history does not tell.

use plimsoll_model::Diagnostic;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    pub kind: GapKind,
    pub message: String,
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    MissingStart,
    MissingStop,
    NeverStarted,
    Silence,
    MissingPoints,
    UnknownSize,
    SeveralSizes,
    SeveralClusters,
    UnseenTasks,
    PossibleDaemon,
    RunningCount,
    LeftOut,
    Incomplete,
}

impl GapKind {
    pub(super) fn gap(self, message: impl Into<String>, help: &'static str) -> Gap {
        Gap { kind: self, message: message.into(), help }
    }

    /// A gap about `count` things, if there are any.
    pub(super) fn counted(self, count: usize, what: &str, help: &'static str) -> Option<Gap> {
        (count > 0).then(|| self.gap(format!("{what}: {count}"), help))
    }
}

impl Gap {
    pub fn warning(&self) -> Diagnostic {
        Diagnostic::warning(&self.message).help(self.help)
    }
}
