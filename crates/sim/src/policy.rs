//! What decides which instances a cluster has.

use std::fmt;
use std::str::FromStr;

use plimsoll_model::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Policy {
    /// AWS, as the stack configures it.
    Ecs,
    /// Managed scaling launches, and plimsoll drains and removes.
    PlimsollAssist,
    /// plimsoll also chooses what to launch.
    Plimsoll,
    /// What if the providers were Managed Instances providers?
    ManagedInstances,
    /// What if each task ran on Fargate?
    Fargate,
    /// Karpenter's way of buying and consolidating, with the same means as plimsoll.
    KarpenterStyle,
}

impl Policy {
    pub const ALL: [Self; 6] =
        [Self::Ecs, Self::PlimsollAssist, Self::Plimsoll, Self::ManagedInstances, Self::Fargate, Self::KarpenterStyle];
    /// The rule of the error that says why a policy cannot apply to a stack.
    pub const INAPPLICABLE: &str = "inapplicable-policy";

    /// `karpenter-style` is a yardstick, and nothing that a user could move to.
    pub fn is_compared_by_default(self) -> bool {
        self != Self::KarpenterStyle
    }

    /// As the command line and the results spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ecs => "ecs",
            Self::PlimsollAssist => "plimsoll-assist",
            Self::Plimsoll => "plimsoll",
            Self::ManagedInstances => "managed-instances",
            Self::Fargate => "fargate",
            Self::KarpenterStyle => "karpenter-style",
        }
    }
}

/// The error that says why a policy cannot apply to a stack.
pub(crate) fn inapplicable(reason: impl Into<String>) -> Diagnostic {
    Diagnostic { rule: Some(Policy::INAPPLICABLE), ..Diagnostic::unusable(reason) }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no policy `{}`; choose from {}", .0.escape_debug(), Policy::ALL.map(Policy::name).join(", "))]
pub struct UnknownPolicy(pub String);

impl FromStr for Policy {
    type Err = UnknownPolicy;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|policy| policy.name() == name).ok_or_else(|| UnknownPolicy(name.to_owned()))
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
