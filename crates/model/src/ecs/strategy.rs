//! How tasks are split between capacity providers.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CapacityProvider, LaunchType};
use crate::{ProviderName, Violation};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StrategyItem {
    pub capacity_provider: ProviderName,
    #[serde(default)]
    pub base: u32,
    #[serde(default)]
    pub weight: u32,
}

/// A `capacityProviderStrategy`; empty where none is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Strategy(pub Vec<StrategyItem>);

impl Strategy {
    pub const INVALID: &str = "invalid-strategy";
    pub const MAX_ITEMS: usize = 20;

    pub fn only(capacity_provider: ProviderName) -> Self {
        Self(vec![StrategyItem { capacity_provider, base: 0, weight: 1 }])
    }

    pub fn providers(&self) -> impl Iterator<Item = &ProviderName> {
        self.iter().map(|item| &item.capacity_provider)
    }

    pub fn is_fargate(&self) -> bool {
        !self.is_empty() && self.iter().all(|item| CapacityProvider::is_fargate(&item.capacity_provider))
    }

    /// Whether tasks run on Fargate that have this strategy in effect, and this launch type.
    pub fn leads_to_fargate(&self, launch_type: Option<LaunchType>) -> bool {
        launch_type.map_or_else(|| self.is_fargate(), |launch_type| launch_type == LaunchType::Fargate)
    }

    /// The item that gets the next task, given how many tasks each has.
    ///
    /// AWS documents no rounding rule. This one fills the base and then keeps every prefix of the sequence as near to
    /// the weights as it can be.
    pub fn next(&self, counts: &[u32]) -> Option<usize> {
        let items = || self.iter().zip(counts).enumerate();
        let below_base = items().find(|(_, (item, count))| **count < item.base);
        let by_weight = || {
            let weighted = items().filter(|(_, (item, _))| item.weight > 0);
            weighted.min_by(|(_, (a, on_a)), (_, (b, on_b))| a.compare_share(**on_a + 1, b, **on_b + 1))
        };
        below_base.or_else(by_weight).map(|(index, _)| index)
    }

    /// The item that loses a task when a service shrinks: the reverse of [`Strategy::next`].
    pub fn last(&self, counts: &[u32]) -> Option<usize> {
        let items = || self.iter().zip(counts).enumerate();
        let above_base = items().filter(|(_, (item, count))| **count > item.base);
        let by_weight = above_base.max_by(|(_, (a, on_a)), (_, (b, on_b))| a.compare_share(**on_a, b, **on_b));
        by_weight.or_else(|| items().find(|(_, (_, count))| **count > 0)).map(|(index, _)| index)
    }

    /// What AWS refuses in any strategy, a cluster's default included.
    pub fn validate(&self) -> Vec<Violation> {
        let mut violations = Vec::new();
        for (index, item) in self.iter().enumerate() {
            let bounds = [
                Violation::outside("base", item.base, 0..=100_000),
                Violation::outside("weight", item.weight, 0..=1000),
            ];
            violations.extend(bounds.into_iter().flatten().map(|v| v.within(&index.to_string())));
        }
        if self.len() > Self::MAX_ITEMS {
            let message = format!("the strategy names {} providers, and AWS takes 20", self.len());
            violations.push(Violation::new("", message, "name fewer providers").rule(Self::INVALID));
        }
        if let Some((second, _)) = self.iter().enumerate().filter(|(_, item)| item.base > 0).nth(1) {
            let message = "only one provider in a strategy may have a base";
            let help = "keep the base on one provider, and split the rest by weight";
            violations.push(Violation::new(format!("{second}.base"), message, help).rule(Self::INVALID));
        }
        violations
    }

    /// What AWS refuses only once a service or a task uses the strategy.
    pub fn validate_use(&self) -> Option<Violation> {
        (!self.is_empty() && self.iter().all(|item| item.weight == 0)).then(|| {
            let message = "every provider in the strategy has weight 0, which is the default, so none can take a task";
            Violation::new("", message, "give at least one provider a weight of 1 or more").rule(Self::INVALID)
        })
    }
}

impl StrategyItem {
    /// Compares `(count - base) / weight` between two items, without dividing.
    fn compare_share(&self, count: u32, other: &Self, other_count: u32) -> std::cmp::Ordering {
        let cross =
            |item: &Self, count: u32, weight: u32| u64::from(count.saturating_sub(item.base)) * u64::from(weight);
        cross(self, count, other.weight).cmp(&cross(other, other_count, self.weight))
    }
}

impl Deref for Strategy {
    type Target = [StrategyItem];
    fn deref(&self) -> &[StrategyItem] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_retraces_growing() {
        let item = |base, weight| StrategyItem { capacity_provider: "p".into(), base, weight };
        for strategy in [vec![item(2, 1), item(0, 3)], vec![item(0, 2), item(3, 0), item(0, 2)]].map(Strategy) {
            let mut counts = vec![0; strategy.len()];
            for _ in 0..40 {
                let next = strategy.next(&counts).unwrap();
                counts[next] += 1;
                assert_eq!(strategy.last(&counts), Some(next), "{counts:?}");
            }
        }
    }
}
