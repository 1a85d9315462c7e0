//! What tells apart the runs of a comparison, besides their policies.

use plimsoll_model::Errors;

use crate::Run;

/// One of the scenarios of a comparison. The default is that of a comparison of policies alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// Its place among the scenarios.
    pub index: usize,
    pub side: Option<Side>,
    /// The name and the value of each setting that was varied, as `--vary` takes them.
    pub settings: Vec<(String, String)>,
    /// Whether it is run under several policies, so that a label has to name one.
    pub has_several_policies: bool,
}

/// Of a change to a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
        }
    }
}

impl Variant {
    /// Whether the scenario is the only one, and as its files have it.
    pub fn is_plain(&self) -> bool {
        self.side.is_none() && self.settings.is_empty()
    }

    /// `the stack before`, `hosts.target-capacity=80`; empty if it is plain.
    pub fn label(&self) -> String {
        let settings = self.settings.iter().map(|(name, value)| format!("{name}={value}"));
        Vec::from_iter(self.side.map(|side| format!("the stack {}", side.name())).into_iter().chain(settings)).join(" ")
    }

    /// Errors that say which scenario they are of.
    pub fn blame(&self, mut errors: Errors) -> Errors {
        for error in errors.0.iter_mut().filter(|_| !self.is_plain()) {
            error.message = format!("{}: {}", self.label(), error.message);
        }
        errors
    }
}

impl Run {
    /// What a sentence calls it: `ecs`, `hosts.target-capacity=80`, `the stack before under plimsoll`.
    pub fn label(&self) -> String {
        let variant = &self.variant;
        match (variant.is_plain(), variant.has_several_policies) {
            (true, _) => self.policy.to_string(),
            (_, true) => format!("{} under {}", variant.label(), self.policy),
            (_, false) => variant.label(),
        }
    }

    /// What a table calls it, under a heading that names the settings: `ecs`, `80, m5.large`, `before, plimsoll`.
    pub fn short_label(&self) -> String {
        let Variant { side, settings, has_several_policies, .. } = &self.variant;
        let policy = (*has_several_policies || self.variant.is_plain()).then(|| self.policy.name());
        let values = settings.iter().map(|(_, value)| value.as_str());
        Vec::from_iter(side.map(Side::name).into_iter().chain(values).chain(policy)).join(", ")
    }
}
