//! Where a task may go, and where it would rather go.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::query::Query;
use crate::Violation;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlacementStrategy {
    #[serde(rename = "type")]
    pub kind: StrategyKind,
    #[serde(default)]
    pub field: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StrategyKind {
    Random,
    Spread,
    Binpack,
}

/// What a valid [`PlacementStrategy`] means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Preference {
    Random,
    PackCpu,
    PackMemory,
    SpreadZones,
    SpreadInstances,
    SpreadAttribute(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlacementConstraint {
    #[serde(rename = "type")]
    pub kind: ConstraintKind,
    #[serde(default)]
    pub expression: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ConstraintKind {
    DistinctInstance,
    MemberOf,
}

pub const ZONE_ATTRIBUTE: &str = "ecs.availability-zone";

impl PlacementStrategy {
    pub fn new(kind: StrategyKind, field: &str) -> Self {
        Self { kind, field: Some(field.to_owned()) }
    }

    pub fn preference(&self) -> Result<Preference, Violation> {
        let field = self.field.as_deref().unwrap_or_default();
        let is = |name: &str| field.eq_ignore_ascii_case(name);
        let invalid = |kind: &str, help: &str| Violation::new("field", format!("{kind} cannot use `{field}`"), help);
        match (self.kind, field.strip_prefix("attribute:")) {
            (StrategyKind::Random, _) => Ok(Preference::Random),
            (StrategyKind::Binpack, _) if is("cpu") => Ok(Preference::PackCpu),
            (StrategyKind::Binpack, _) if is("memory") => Ok(Preference::PackMemory),
            (StrategyKind::Binpack, _) => Err(invalid("binpack", "set the field to cpu or memory")),
            (StrategyKind::Spread, Some(ZONE_ATTRIBUTE)) => Ok(Preference::SpreadZones),
            (StrategyKind::Spread, Some(name)) => Ok(Preference::SpreadAttribute(name.to_owned())),
            (StrategyKind::Spread, None) if is("instanceId") || is("host") => Ok(Preference::SpreadInstances),
            (StrategyKind::Spread, None) => Err(invalid(
                "spread",
                "set the field to instanceId, or to an attribute such as attribute:ecs.availability-zone",
            )),
        }
    }
}

impl PlacementConstraint {
    pub const DISTINCT_INSTANCE: Self = Self { kind: ConstraintKind::DistinctInstance, expression: None };

    pub fn member_of(expression: &str) -> Self {
        Self { kind: ConstraintKind::MemberOf, expression: Some(expression.to_owned()) }
    }

    /// The parsed expression; `None` for `distinctInstance`.
    pub fn query(&self) -> Result<Option<Query>, Violation> {
        let invalid = |message: &str, help: &str| Violation::new("expression", message, help);
        let example = "write an expression such as `attribute:ecs.instance-type =~ m5.*`";
        match (self.kind, self.expression.as_deref().filter(|text| !text.is_empty())) {
            (ConstraintKind::DistinctInstance, None) => Ok(None),
            (ConstraintKind::DistinctInstance, Some(_)) => {
                Err(invalid("distinctInstance takes no expression", "remove it, or use memberOf"))
            }
            (ConstraintKind::MemberOf, None) => Err(invalid("memberOf needs an expression", example)),
            (ConstraintKind::MemberOf, Some(text)) => {
                text.parse().map(Some).map_err(|error| invalid(&format!("the expression is invalid: {error}"), example))
            }
        }
    }
}

/// Checks the fields `placement_strategy` and `placement_constraints` of a service, a task or its definition.
pub fn validate_placement(strategies: &[PlacementStrategy], constraints: &[PlacementConstraint]) -> Vec<Violation> {
    let mut violations = validate_list("placement_strategy", 5, strategies.iter().map(|s| s.preference().err()));
    violations.extend(validate_list("placement_constraints", 10, constraints.iter().map(|c| c.query().err())));
    violations
}

fn validate_list(field: &str, most: usize, items: impl ExactSizeIterator<Item = Option<Violation>>) -> Vec<Violation> {
    let too_many = (items.len() > most).then(|| {
        let message = format!("the list has {} entries, and AWS takes {most}", items.len());
        Violation::new(field, message, "remove those that matter least")
    });
    let invalid = items.enumerate().filter_map(|(index, item)| Some(item?.within(&format!("{field}.{index}"))));
    too_many.into_iter().chain(invalid).collect()
}
