//! A request to replace a group's instances.

use serde::{Deserialize, Serialize};

use super::{Group, MixedInstancesPolicy, ProtectedInstances, TemplateSpecification};
use crate::{Seconds, Violation};

/// As `StartInstanceRefresh` takes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RefreshRequest {
    pub strategy: RefreshStrategy,
    pub desired_configuration: DesiredConfiguration,
    pub preferences: RollingPreferences,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefreshStrategy {
    #[default]
    Rolling,
    ReplaceRootVolume,
}

/// What the new instances launch from, and the group takes on if the refresh succeeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DesiredConfiguration {
    pub launch_template: Option<TemplateSpecification>,
    pub mixed_instances_policy: Option<MixedInstancesPolicy>,
}

impl DesiredConfiguration {
    /// `group` with this configuration, unless it is empty.
    pub fn applied_to(&self, group: &Group) -> Option<Group> {
        (*self != Self::default()).then(|| Group {
            launch_template: self.launch_template.clone(),
            mixed_instances_policy: self.mixed_instances_policy.clone(),
            launch_configuration_name: None,
            ..group.clone()
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RollingPreferences {
    pub min_healthy_percentage: Option<u32>,
    pub max_healthy_percentage: Option<u32>,
    pub instance_warmup: Option<Seconds>,
    pub checkpoint_percentages: Vec<u32>,
    pub checkpoint_delay: Option<Seconds>,
    pub bake_time: Option<Seconds>,
    pub skip_matching: bool,
    pub auto_rollback: bool,
    pub scale_in_protected_instances: Option<ProtectedInstances>,
}

impl RollingPreferences {
    /// With AWS's defaults, some of which come from the group.
    pub fn completed(self, group: &Group) -> Self {
        let policy = group.instance_maintenance_policy.unwrap_or_default();
        let maintained = |percent: Option<i32>| u32::try_from(percent?).ok();
        let warmup = self.instance_warmup.or(group.instance_warmup()).or(group.health_check_grace_period);
        let has_checkpoints = !self.checkpoint_percentages.is_empty();
        Self {
            min_healthy_percentage: self
                .min_healthy_percentage
                .or(maintained(policy.min_healthy_percentage))
                .or(Some(90)),
            max_healthy_percentage: self
                .max_healthy_percentage
                .or(maintained(policy.max_healthy_percentage))
                .or(Some(100)),
            instance_warmup: warmup.or(Some(Seconds::ZERO)),
            checkpoint_delay: self.checkpoint_delay.or(has_checkpoints.then_some(Seconds::HOUR)),
            scale_in_protected_instances: self.scale_in_protected_instances.or(Some(ProtectedInstances::Wait)),
            ..self
        }
    }

    /// The least capacity that is ready, and the most in all.
    ///
    /// Where rounding leaves no room, an instance goes first if the minimum is under 100%.
    pub fn bounds(&self, desired: u32) -> (u32, u32) {
        let (min, max) = (self.min_healthy_percentage.unwrap_or(100), self.max_healthy_percentage.unwrap_or(100));
        let share = |percent: u32| u32::try_from((u64::from(percent) * u64::from(desired)).div_ceil(100));
        let (least, most) = (share(min).unwrap_or(desired), share(max).unwrap_or(u32::MAX));
        (if least == most && min < 100 { least.saturating_sub(1) } else { least }, most)
    }

    pub fn validate(&self) -> Vec<Violation> {
        const TWO_DAYS: u64 = 172_800;
        let (min, max) = (self.min_healthy_percentage, self.max_healthy_percentage);
        let checkpoints = &self.checkpoint_percentages;
        let ranges = [
            ("min_healthy_percentage", min.map(u64::from), 0..=100),
            ("max_healthy_percentage", max.map(u64::from), 100..=200),
            ("checkpoint_percentages", checkpoints.first().copied().map(u64::from), 1..=100),
            ("checkpoint_percentages", checkpoints.last().copied().map(u64::from), 1..=100),
            ("checkpoint_delay", self.checkpoint_delay.map(|delay| delay.0), 0..=TWO_DAYS),
            ("bake_time", self.bake_time.map(|time| time.0), 0..=TWO_DAYS),
        ];
        let rules = [
            (
                max.is_some_and(|max| min.is_none_or(|min| max.saturating_sub(min) > 100)),
                "max_healthy_percentage",
                "a maximum healthy percentage needs a minimum one, at most 100 below it",
            ),
            (
                !checkpoints.is_sorted_by(|earlier, later| earlier < later),
                "checkpoint_percentages",
                "the checkpoint percentages must be distinct and ascending",
            ),
            (
                self.checkpoint_delay.is_some() && checkpoints.is_empty(),
                "checkpoint_delay",
                "a checkpoint delay needs checkpoint percentages",
            ),
        ];
        let outside = ranges.into_iter().filter_map(|(path, value, range)| Violation::outside(path, value?, range));
        let broken = rules.into_iter().filter(|(is_broken, ..)| *is_broken);
        outside
            .chain(broken.map(|(_, path, message)| Violation::new(path, message, "correct the preferences")))
            .collect()
    }
}
