//! An ECS service.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PlacementConstraint, PlacementStrategy, Preference, Strategy, Switch, ZONE_ATTRIBUTE, validate_placement};
use crate::{ClusterName, Seconds, ServiceName, Unmodelled, Violation, Zone};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Service {
    pub service_name: ServiceName,
    pub cluster: ClusterName,
    /// `family`, `family:revision` or an ARN.
    pub task_definition: String,
    pub desired_count: Option<u32>,
    pub scheduling_strategy: SchedulingStrategy,
    pub launch_type: Option<LaunchType>,
    pub capacity_provider_strategy: Strategy,
    pub placement_strategy: Vec<PlacementStrategy>,
    pub placement_constraints: Vec<PlacementConstraint>,
    pub deployment_configuration: DeploymentConfiguration,
    pub availability_zone_rebalancing: Option<Switch>,
    /// The zones of its `awsvpc` subnets, which the reader works out; empty for any zone.
    pub zones: Vec<Zone>,
    /// That of its target groups; `None` without a load balancer.
    pub deregistration_delay: Option<Seconds>,
    pub unmodelled: Unmodelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeploymentConfiguration {
    pub minimum_healthy_percent: Option<u32>,
    pub maximum_percent: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SchedulingStrategy {
    #[default]
    Replica,
    Daemon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum LaunchType {
    Ec2,
    Fargate,
    External,
    ManagedInstances,
}

impl LaunchType {
    pub fn conflict_with_strategy() -> Violation {
        let message = "a launch type and a capacity provider strategy cannot be used together";
        Violation::new("launch_type", message, "remove the launch type").rule("launch-type-with-strategy")
    }
}

impl Service {
    /// CloudFormation's default; the API has none.
    pub const DEFAULT_DESIRED_COUNT: u32 = 1;

    /// Elastic Load Balancing's default.
    pub const DEFAULT_DEREGISTRATION_DELAY: Seconds = Seconds(300);

    pub fn is_daemon(&self) -> bool {
        self.scheduling_strategy == SchedulingStrategy::Daemon
    }

    /// Whether its tasks run on Fargate, in a cluster whose default strategy is `default`.
    pub fn is_fargate(&self, default: &Strategy) -> bool {
        let own = &self.capacity_provider_strategy;
        if own.is_empty() { default } else { own }.leads_to_fargate(self.launch_type)
    }

    pub fn minimum_healthy_percent(&self) -> u32 {
        self.deployment_configuration.minimum_healthy_percent.unwrap_or(if self.is_daemon() { 0 } else { 100 })
    }

    pub fn maximum_percent(&self) -> u32 {
        self.deployment_configuration.maximum_percent.unwrap_or(if self.is_daemon() { 100 } else { 200 })
    }

    /// The healthy tasks that must remain while tasks are being replaced.
    pub fn minimum_healthy(&self, desired: u32) -> u32 {
        desired.saturating_mul(self.minimum_healthy_percent()).div_ceil(100)
    }

    /// The tasks that may run or be starting while tasks are being replaced.
    pub fn maximum_tasks(&self, desired: u32) -> u32 {
        desired.saturating_mul(self.maximum_percent()) / 100
    }

    /// Whether ECS moves its tasks to even out zones: by default, wherever its settings allow that.
    pub fn rebalances_zones(&self) -> bool {
        let first = self.placement_strategy.first();
        let names_a_zone = |c: &PlacementConstraint| c.expression.as_ref().is_some_and(|e| e.contains(ZONE_ATTRIBUTE));
        self.availability_zone_rebalancing != Some(Switch::Disabled)
            && !self.is_daemon()
            && self.maximum_percent() > 100
            && first.is_none_or(|strategy| strategy.preference() == Ok(Preference::SpreadZones))
            && !self.placement_constraints.iter().any(names_a_zone)
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut violations = validate_placement(&self.placement_strategy, &self.placement_constraints);
        let strategy = self.capacity_provider_strategy.validate();
        violations.extend(strategy.into_iter().map(|v| v.within("capacity_provider_strategy")));
        if self.launch_type.is_some() && !self.capacity_provider_strategy.is_empty() {
            violations.push(LaunchType::conflict_with_strategy());
        }
        let minimum = Violation::outside("minimum_healthy_percent", self.minimum_healthy_percent(), 0..=100);
        let maximum = match self.maximum_percent() {
            percent if self.is_daemon() && percent != 100 => Some("a daemon service's maximum percent must be 100"),
            0..100 => Some("a service's maximum percent cannot be below 100"),
            _ => None,
        };
        let maximum = maximum.map(|message| Violation::new("maximum_percent", message, "remove it to get the default"));
        violations.extend(minimum.into_iter().chain(maximum).map(|v| v.within("deployment_configuration")));
        violations
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cases min-healthy-4-50, min-healthy-2-75, max-percent-4-200 and max-percent-3-125.
    #[test]
    fn the_minimum_rounds_up_and_the_maximum_down() {
        let service = |minimum, maximum| Service {
            deployment_configuration: DeploymentConfiguration {
                minimum_healthy_percent: Some(minimum),
                maximum_percent: Some(maximum),
            },
            ..Service::default()
        };
        assert_eq!((service(50, 200).minimum_healthy(4), service(50, 200).maximum_tasks(4)), (2, 8));
        assert_eq!((service(75, 125).minimum_healthy(2), service(75, 125).maximum_tasks(3)), (2, 3));
    }
}
