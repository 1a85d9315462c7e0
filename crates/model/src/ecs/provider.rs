//! A capacity provider, and the kind that is backed by an Auto Scaling group.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ManagedInstancesProvider, Switch, Tags};
use crate::{ClusterName, GroupName, Limit, ProviderName, Seconds, Unmodelled, Violation};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CapacityProvider {
    /// 1 to 255 letters, digits, hyphens and underscores. It may not start with aws, ecs or fargate.
    pub name: ProviderName,
    /// The name stands in for one that only a deployment would give, so AWS's rules for names do not apply to it.
    #[serde(skip)]
    pub has_stand_in_name: bool,
    /// The stack with whose name CloudFormation starts the name that it makes up for this provider.
    #[serde(skip)]
    pub named_after_stack: Option<String>,
    /// The cluster of a Managed Instances provider. A provider with a group has none.
    pub cluster: Option<ClusterName>,
    /// Takes instances from an Auto Scaling group.
    pub auto_scaling_group_provider: Option<GroupProvider>,
    /// Lets ECS choose and run the instances.
    pub managed_instances_provider: Option<ManagedInstancesProvider>,
    /// Keys and their values.
    pub tags: Tags,
    #[schemars(skip)]
    pub unmodelled: Unmodelled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GroupProvider {
    /// The group's ARN, or its name.
    pub auto_scaling_group_arn: String,
    /// Lets ECS set the group's size from the tasks that run and wait.
    #[serde(default)]
    pub managed_scaling: ManagedScaling,
    /// Keeps scale-in from ending instances that run tasks. It needs managed scaling.
    #[serde(default)]
    pub managed_termination_protection: Option<Switch>,
    /// Moves tasks off an instance before it ends. On unless disabled.
    #[serde(default)]
    pub managed_draining: Option<Switch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ManagedScaling {
    /// Off unless enabled.
    pub status: Option<Switch>,
    /// The percentage of instances to keep in use. Below 100, the rest stand by empty.
    pub target_capacity: u32,
    /// The fewest instances to add at once.
    pub minimum_scaling_step_size: u32,
    /// The most instances to add at once.
    pub maximum_scaling_step_size: u32,
    /// The seconds for which a new instance holds off the next scale-out.
    pub instance_warmup_period: Seconds,
}

impl Default for ManagedScaling {
    fn default() -> Self {
        Self {
            status: None,
            target_capacity: 100,
            minimum_scaling_step_size: 1,
            maximum_scaling_step_size: 10_000,
            instance_warmup_period: Seconds(300),
        }
    }
}

impl CapacityProvider {
    /// The path of its instance requirements.
    pub const REQUIREMENTS: &str = "managed_instances_provider.instance_launch_template.instance_requirements";
    const RESERVED_PREFIXES: [&str; 3] = ["aws", "ecs", "fargate"];

    /// Whether `name` is one of the two providers that every account has.
    pub fn is_fargate(name: &ProviderName) -> bool {
        matches!(name.as_str(), "FARGATE" | "FARGATE_SPOT")
    }

    pub fn validate(&self) -> Vec<Violation> {
        let mut violations = Vec::from_iter(validate_name("name", self.name.as_str()));
        violations.extend(self.validate_prefix());
        violations.extend(self.cluster.as_ref().and_then(|cluster| validate_name("cluster", cluster.as_str())));
        violations.extend(self.validate_kind());
        if let Some(provider) = &self.auto_scaling_group_provider {
            violations.extend(provider.validate().into_iter().map(|v| v.within("auto_scaling_group_provider")));
        }
        if let Some(provider) = &self.managed_instances_provider {
            violations.extend(provider.validate().into_iter().map(|v| v.within("managed_instances_provider")));
        }
        // Managed Instances needs five of an instance's 50 tags for its own.
        let (count, most) = (self.tags.0.len(), if self.managed_instances_provider.is_some() { 45 } else { 50 });
        let message = format!("the provider has {count} tags, and may have {most}");
        violations.extend((count > most).then(|| Violation::new("tags", message, "remove some")));
        violations
    }

    fn validate_prefix(&self) -> Option<Violation> {
        let own = (!self.has_stand_in_name).then_some(self.name.as_str());
        let start = self.named_after_stack.as_deref().or(own)?;
        let prefix = Self::RESERVED_PREFIXES.iter().find(|prefix| start.to_lowercase().starts_with(**prefix))?;
        let subject = match own {
            Some(_) => format!("the provider's name, `{start}`,"),
            None => format!("the name that CloudFormation makes for the provider from the stack's, `{start}`,"),
        };
        let help = "give it a name that does not start with aws, ecs or fargate";
        let message = format!("{subject} starts with `{prefix}`, which AWS reserves");
        Some(Violation::new("name", message, help).rule("reserved-provider-name"))
    }

    fn validate_kind(&self) -> Option<Violation> {
        let (path, message, help) =
            match (&self.auto_scaling_group_provider, &self.managed_instances_provider, &self.cluster) {
                (Some(_), None, None) | (None, Some(_), Some(_)) => return None,
                (None, None, _) => (
                    "",
                    "the provider has neither an Auto Scaling group nor Managed Instances settings",
                    "give it one of the two",
                ),
                (Some(_), Some(_), _) => (
                    "managed_instances_provider",
                    "the provider has both an Auto Scaling group and Managed Instances settings",
                    "remove one of the two",
                ),
                (Some(_), None, Some(_)) => (
                    "cluster",
                    "an Auto Scaling group provider belongs to the account and cannot name a cluster",
                    "remove the cluster, and list the provider among the cluster's capacity providers",
                ),
                (None, Some(_), None) => {
                    ("cluster", "a Managed Instances provider belongs to a cluster, and names none", "name its cluster")
                }
            };
        Some(Violation::new(path, message, help))
    }
}

pub fn validate_name(path: &str, name: &str) -> Option<Violation> {
    let valid =
        (1..=255).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    let help = "use 1 to 255 letters, digits, hyphens and underscores";
    (!valid).then(|| Violation::new(path, format!("`{name}` is not a name that ECS accepts"), help))
}

impl GroupProvider {
    pub fn group(&self) -> GroupName {
        let reference = self.auto_scaling_group_arn.as_str();
        reference.split_once(":autoScalingGroupName/").map_or(reference, |(_, name)| name).into()
    }

    /// The settings of managed scaling, if it is on.
    pub fn scaling(&self) -> Option<&ManagedScaling> {
        (self.managed_scaling.status == Some(Switch::Enabled)).then_some(&self.managed_scaling)
    }

    pub fn protects(&self) -> bool {
        self.managed_termination_protection == Some(Switch::Enabled)
    }

    pub fn drains(&self) -> bool {
        self.managed_draining != Some(Switch::Disabled)
    }

    pub fn validate(&self) -> Vec<Violation> {
        let scaling = &self.managed_scaling;
        let bounds = [
            Limit::check("target_capacity", scaling.target_capacity),
            Limit::check("minimum_scaling_step_size", scaling.minimum_scaling_step_size),
            Limit::check("maximum_scaling_step_size", scaling.maximum_scaling_step_size),
            Limit::check("instance_warmup_period", scaling.instance_warmup_period.0),
        ];
        let mut violations: Vec<_> = bounds.into_iter().flatten().map(|v| v.within("managed_scaling")).collect();
        if self.protects() && self.scaling().is_none() {
            violations.push(Violation::new(
                "managed_termination_protection",
                "managed termination protection needs managed scaling, which is not enabled",
                "set the status of managed scaling to ENABLED, or disable the protection",
            ));
        }
        violations
    }
}
