//! The policies that cannot act in a simulation, though on AWS they might.

use std::fmt;

use plimsoll_model::Diagnostic;
use plimsoll_model::scaling::Scalable;

use super::policy::Rule;
use super::reading::Source;
use crate::Cloud;

#[derive(Clone, Debug, PartialEq)]
pub struct ScalingGap {
    pub target: Scalable,
    pub cause: GapCause,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GapCause {
    NoLoad(Source),
    NoAlarm { policy: String },
    Predictive { policy: String },
}

impl Cloud {
    /// Every metric for which no load has been given so far, and every policy that nothing sets off.
    pub fn scaling_gaps(&self) -> Vec<ScalingGap> {
        let mut gaps = Vec::new();
        for (_, scaler) in self.policies.scalers.iter() {
            for (name, policy) in &scaler.policies {
                let watches: Vec<_> = scaler.watches.values().filter(|watch| watch.invokes(name)).collect();
                let causes = match policy.rule() {
                    None => continue,
                    Some(Rule::Predictive) => vec![GapCause::Predictive { policy: name.clone() }],
                    Some(_) if watches.is_empty() => vec![GapCause::NoAlarm { policy: name.clone() }],
                    Some(_) => (watches.iter().map(|watch| &watch.condition.source))
                        .filter(|source| source.demand(&scaler.load).is_none())
                        .map(|source| GapCause::NoLoad(source.clone()))
                        .collect(),
                };
                for gap in causes.into_iter().map(|cause| ScalingGap { target: scaler.target.clone(), cause }) {
                    if !gaps.contains(&gap) {
                        gaps.push(gap);
                    }
                }
            }
        }
        gaps
    }
}

impl ScalingGap {
    /// The rule of every such warning, by which a report finds them to put beside the cost.
    pub const RULE: &'static str = "scaling-left-out";

    pub fn warning(&self) -> Diagnostic {
        let help = match &self.cause {
            GapCause::NoLoad(source) => {
                format!("give it a load in a scenario, such as `load: {{0s: {{{}}}}}`", source.load_example())
            }
            GapCause::NoAlarm { .. } => {
                "add its alarm to the stack, or set the size over time in a scenario".to_owned()
            }
            GapCause::Predictive { .. } => "stand in for its forecast with scheduled actions".to_owned(),
        };
        Diagnostic { rule: Some(Self::RULE), ..Diagnostic::warning(self.to_string()).help(help) }
    }
}

impl fmt::Display for ScalingGap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = &self.target;
        match &self.cause {
            GapCause::NoLoad(Source { metric, .. }) => {
                write!(
                    f,
                    "{target} scales on {metric}, and no load was given for it, so the cost leaves that scaling out"
                )
            }
            GapCause::NoAlarm { policy } => {
                write!(f, "no alarm with a fixed threshold invokes policy {policy} of {target}, so it never acts here")
            }
            GapCause::Predictive { policy } => {
                write!(f, "policy {policy} of {target} is predictive, which is not modelled")
            }
        }
    }
}
