//! What AWS refuses in a group, in its own words where they are known.

use std::collections::BTreeSet;

use super::template::price;
use super::{
    CapacityType, Fault, Group, InstanceMaintenancePolicy, InstancesDistribution, LaunchTemplate, LifecycleHook,
    MixedInstancesPolicy, OnDemandStrategy, Override, SpotStrategy, TerminationPolicy, WarmPool,
};
use crate::{Limit, Rate, Violation};

const LOWEST_SPOT_PRICE: Rate = Rate::from_nanos(1_000_000);
const OVERRIDES: &str = "launch_template.overrides";

/// Collects violations.
#[derive(Default)]
struct Found(Vec<Violation>);

impl Found {
    fn when(&mut self, broken: bool, path: &str, message: impl Into<String>, help: &str) {
        self.0.extend(broken.then(|| Violation::new(path, message, help)));
    }

    fn within(&mut self, parent: &str, violations: Vec<Violation>) {
        self.0.extend(violations.into_iter().map(|violation| violation.within(parent)));
    }
}

impl Group {
    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Found::default();
        self.check_identity(&mut found);
        self.check_sizes(&mut found);
        self.check_launch_source(&mut found);
        self.check_replacement(&mut found);
        if let Some(mixed) = &self.mixed_instances_policy {
            found.within("mixed_instances_policy", mixed.validate());
        }
        let hooks = &self.lifecycle_hook_specification_list;
        let message = format!("the group has {} lifecycle hooks, and AWS takes 50", hooks.len());
        found.when(hooks.len() > 50, "lifecycle_hook_specification_list", message, "remove some");
        for (index, hook) in hooks.iter().enumerate() {
            found.within(&format!("lifecycle_hook_specification_list.{index}"), hook.validate());
        }
        if let Some(pool) = &self.warm_pool {
            found.within("warm_pool", pool.validate());
            if self.is_weighted() || self.distribution().is_some_and(InstancesDistribution::uses_spot) {
                found.0.push(warm_pool_with_spot());
            }
        }
        found.0
    }

    /// What is wrong with this group launching from `template`.
    pub fn validate_with(&self, template: &LaunchTemplate) -> Vec<Violation> {
        let mut found = Found::default();
        if template.is_spot() && self.mixed_instances_policy.is_some() {
            let message = "Incompatible launch template: You cannot use a launch template that is set to request Spot \
                           Instances (InstanceMarketOptions) when you configure an Auto Scaling group with a mixed \
                           instances policy.";
            let help = "remove the template's market options, and ask for Spot in the group's instances distribution";
            found.0.push(Violation::new("mixed_instances_policy", message, help).rule("spot-template-in-mixed-group"));
        } else if template.is_spot() && self.warm_pool.is_some() {
            found.0.push(warm_pool_with_spot());
        }
        let by_attributes = match self.overrides() {
            [] => template.instance_requirements.is_some(),
            overrides => overrides.iter().any(|entry| entry.instance_requirements.is_some()),
        };
        found.when(
            self.overrides().is_empty() && template.instance_type.is_none() && !by_attributes,
            "launch_template",
            format!(
                "neither the group nor the launch template `{}` has an instance type",
                template.launch_template_name
            ),
            "give the template an instance type, or the group overrides",
        );
        found.when(
            self.capacity_type() != CapacityType::Units && !by_attributes,
            "desired_capacity_type",
            "the desired capacity can be in vCPUs or memory only with instance requirements",
            "use `units`, and weigh the instance types instead",
        );
        found.0
    }

    fn check_identity(&self, found: &mut Found) {
        let name = self.auto_scaling_group_name.as_str();
        found.when(
            !(1..=255).contains(&name.len()) || name.contains(|letter| letter == ':' || !(' '..='~').contains(&letter)),
            "auto_scaling_group_name",
            format!("`{name}` cannot be the name of an Auto Scaling group"),
            "use 1 to 255 ASCII characters, and no colon",
        );
        found.when(
            self.availability_zones.is_empty(),
            "availability_zones",
            "At least one Availability Zone or VPC Subnet is required.",
            "give the group subnets or Availability Zones",
        );
    }

    fn check_sizes(&self, found: &mut Found) {
        let (min, max, desired) = (self.min_size, self.max_size, self.initial_capacity());
        found.when(
            min > max,
            "max_size",
            format!("Max bound, {max}, must be greater than or equal to min bound, {min}"),
            "raise the maximum size or lower the minimum",
        );
        found.when(
            min <= max && !(min..=max).contains(&desired),
            "desired_capacity",
            format!("Desired capacity:{desired} must be between the specified min size:{min} and max size:{max}"),
            "change the desired capacity, or leave it out to start at the minimum",
        );
        found.0.extend(Limit::check("max_size", max));
        let warmup = self.default_instance_warmup;
        found.0.extend(warmup.and_then(|seconds| Limit::check("default_instance_warmup", seconds)));
    }

    fn check_launch_source(&self, found: &mut Found) {
        let sources = usize::from(self.launch_template.is_some())
            + usize::from(self.launch_configuration_name.is_some())
            + usize::from(self.mixed_instances_policy.is_some());
        found.when(
            sources != 1,
            "",
            "Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or \
             MixedInstancesPolicy parameter.",
            "give the group exactly one of a launch template, a launch configuration and a mixed instances policy",
        );
    }

    fn check_replacement(&self, found: &mut Found) {
        found.when(
            self.lifetime().is_some_and(|lifetime| !(86_400..=31_536_000).contains(&lifetime.0)),
            "max_instance_lifetime",
            "maxInstanceLifetime must be between 86400 and 31536000 seconds (inclusive)",
            "use a day to a year, in seconds, or 0 for no limit",
        );
        for (index, name) in self.termination_policies.iter().enumerate() {
            found.when(
                TerminationPolicy::named(name).is_none() && !name.starts_with("arn:"),
                &format!("termination_policies.{index}"),
                format!("`{name}` is not a termination policy"),
                "use Default, AllocationStrategy, OldestLaunchTemplate, OldestLaunchConfiguration, \
                 ClosestToNextInstanceHour, NewestInstance, OldestInstance or the ARN of a Lambda function",
            );
        }
        if let Some(policy) = &self.instance_maintenance_policy {
            found.within("instance_maintenance_policy", policy.validate());
        }
    }
}

fn warm_pool_with_spot() -> Violation {
    let message = "a group that uses Spot Instances or instance weights cannot have a warm pool";
    Violation::new("warm_pool", message, "remove the warm pool, or use unweighted On-Demand Instances only")
        .rule("warm-pool-with-spot")
}

impl MixedInstancesPolicy {
    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Found::default();
        let overrides = &self.launch_template.overrides;
        for (index, entry) in overrides.iter().enumerate() {
            found.within(&format!("{OVERRIDES}.{index}"), entry.validate());
        }
        let by_attributes = overrides.iter().filter(|entry| entry.instance_requirements.is_some()).count();
        let weighted = overrides.iter().filter(|entry| entry.weighted_capacity.is_some()).count();
        let mut seen = BTreeSet::new();
        let types = overrides.iter().filter_map(|entry| Some(entry.instance_type.as_ref()?.as_str()));
        let repeated: BTreeSet<_> = types.filter(|name| !seen.insert(*name)).collect();
        let templates: BTreeSet<_> =
            (overrides.iter().filter_map(|entry| entry.launch_template_specification.as_ref()))
                .chain([&self.launch_template.launch_template_specification])
                .map(|template| &template.launch_template_name)
                .collect();

        let message = "The number of LaunchTemplateOverrides must be fewer than 40.";
        found.when(overrides.len() > 40, OVERRIDES, message, "list at most 40 types, or use instance requirements");
        let message = format!("the group has {by_attributes} sets of instance requirements, and AWS takes 4");
        found.when(by_attributes > 4, OVERRIDES, message, "merge some of them");
        let message = format!("the group has {} launch templates, and AWS takes 20", templates.len());
        found.when(templates.len() > 20, OVERRIDES, message, "let types share templates");
        let message = "the overrides mix instance types and instance requirements";
        found.when(by_attributes > 0 && !seen.is_empty(), OVERRIDES, message, "use one kind or the other");
        let message = "Not all instance types have a defined WeightedCapacity.";
        found.when(weighted > 0 && weighted < overrides.len(), OVERRIDES, message, "weigh every type, or none");
        let message = format!(
            "Cannot add same instance type override more than once. Remove these duplicates from the request and try \
             again: [{}]",
            Vec::from_iter(repeated.iter().copied()).join(", ")
        );
        found.when(!repeated.is_empty(), OVERRIDES, message, "list each type once");
        found.within("instances_distribution", self.instances_distribution.validate(by_attributes > 0));
        found.0
    }
}

impl Override {
    fn validate(&self) -> Vec<Violation> {
        let mut found = Found::default();
        found.0.extend(self.weighted_capacity.and_then(|units| Limit::check("weighted_capacity", units)));
        if let Some(requirements) = &self.instance_requirements {
            found.within("instance_requirements", requirements.validate());
            let (message, help) =
                ("instance requirements cannot have a weight", "count the group's size in vCPUs or memory instead");
            found.when(self.weighted_capacity.is_some(), "weighted_capacity", message, help);
        }
        found.0
    }
}

impl InstancesDistribution {
    fn validate(&self, by_attributes: bool) -> Vec<Violation> {
        let mut found = Found::default();
        let percentage = self.on_demand_percentage();
        found.when(
            percentage > 100,
            "on_demand_percentage_above_base_capacity",
            format!(
                "Value '{percentage}' at 'mixedInstancesPolicy.launchStrategy.onDemandCapacityOverBasePercentage' \
                 failed to satisfy constraint: Member must have value less than or equal to 100"
            ),
            "use a percentage from 0 to 100",
        );
        found.0.extend(Limit::check("spot_instance_pools", self.spot_pools()));
        found.0.extend(Limit::check("on_demand_base_capacity", self.base()));
        if self.spot_instance_pools.is_some() && self.spot_strategy() != SpotStrategy::LowestPrice {
            let message = "SpotInstancePools option is only available with the lowest-price allocation strategy.";
            let violation = Violation::new("spot_instance_pools", message, "remove the number of pools");
            found.0.push(violation.rule("spot-pools-need-lowest-price"));
        }
        found.when(
            by_attributes && self.on_demand_allocation_strategy == Some(OnDemandStrategy::Prioritized),
            "on_demand_allocation_strategy",
            "The specified OnDemandAllocationStrategy is not valid. The prioritized allocation strategy is not \
             compatible with instance requirements. Valid options are [lowest-price].",
            "use `lowest-price`, or list instance types",
        );
        found.when(
            by_attributes && self.spot_strategy() == SpotStrategy::CapacityOptimizedPrioritized,
            "spot_allocation_strategy",
            "the capacity-optimized-prioritized strategy is not compatible with instance requirements",
            "use `price-capacity-optimized`, or list instance types",
        );
        check_price(&mut found, "spot_max_price", self.spot_max_price.as_deref());
        found.0
    }
}

fn check_price(found: &mut Found, path: &str, text: Option<&str>) {
    if let Some(text) = text.filter(|text| !text.is_empty()) {
        found.when(
            text.len() > 255 || price(text).is_none_or(|rate| rate < LOWEST_SPOT_PRICE),
            path,
            format!("`{text}` is not a maximum Spot price"),
            "write dollars an hour, at least 0.001, or leave it out to pay up to the On-Demand price",
        );
    }
}

impl LaunchTemplate {
    pub fn validate(&self) -> Vec<Violation> {
        let mut found = Found::default();
        if let Some(requirements) = &self.instance_requirements {
            found.within("instance_requirements", requirements.validate());
            let message = "a launch template cannot have both an instance type and instance requirements";
            found.when(self.instance_type.is_some(), "instance_type", message, "remove one of them");
        }
        check_price(&mut found, "instance_market_options.spot_options.max_price", self.spot_max_price_text());
        found.0
    }
}

impl LifecycleHook {
    pub fn validate(&self) -> Vec<Violation> {
        Limit::check("heartbeat_timeout", self.timeout().0).into_iter().collect()
    }
}

impl WarmPool {
    pub fn validate(&self) -> Vec<Violation> {
        let prepared = self.max_group_prepared_capacity;
        Vec::from_iter(prepared.and_then(|units| Limit::check("max_group_prepared_capacity", units)))
    }
}

impl InstanceMaintenancePolicy {
    fn validate(&self) -> Vec<Violation> {
        let mut found = Found::default();
        match (self.min_healthy_percentage.unwrap_or(-1), self.max_healthy_percentage.unwrap_or(-1)) {
            (-1, -1) => {}
            (-1, _) | (_, -1) => {
                found.when(true, "", "a maintenance policy needs both healthy percentages", "set both, or neither");
            }
            (min, max) => {
                found.0.extend(Violation::outside("min_healthy_percentage", min, 0..=100));
                found.0.extend(Violation::outside("max_healthy_percentage", max, 100..=200));
                let message = format!("the healthy percentages, {min} and {max}, are more than 100 apart");
                found.when(max.saturating_sub(min) > 100, "max_healthy_percentage", message, "bring them closer");
            }
        }
        found.0
    }
}

impl Fault {
    pub fn validate(&self) -> Vec<Violation> {
        use super::FaultKind::{FailedInstance, ImpairedInstance, NoCapacity, PriceSpike, SpotInterruption};
        let mut found = Found::default();
        let is_spike = self.kind == PriceSpike;
        found.when(
            is_spike && !self.factor.is_some_and(|factor| factor > 0.0 && factor <= 1000.0),
            "factor",
            "a price spike needs a factor above 0 and at most 1000",
            "write `factor: 3` to triple Spot prices",
        );
        let unused = [
            ("factor", self.factor.is_some() && !is_spike),
            ("count", self.count.is_some() && matches!(self.kind, NoCapacity | PriceSpike)),
            ("purchase", self.purchase.is_some() && matches!(self.kind, PriceSpike | SpotInterruption)),
            ("lasts", self.lasts.is_some() && matches!(self.kind, FailedInstance | ImpairedInstance)),
        ];
        for (field, is_unused) in unused {
            found.when(is_unused, field, format!("`{field}` has no meaning for this kind of fault"), "remove it");
        }
        found.0
    }
}
