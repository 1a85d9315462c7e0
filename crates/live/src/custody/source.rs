//! What a group launches from, and how that is narrowed to one type and restored.

use plimsoll_model::{GroupName, TypeName};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SPECIFICATION: &str = "LaunchTemplateSpecification";

/// Kept in AWS's own JSON, so that settings which the model ignores are sent back too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    LaunchTemplate(Value),
    MixedInstancesPolicy(Value),
    LaunchConfigurationName(Value),
}

impl Source {
    /// From a group's description, in the form that an update accepts.
    pub fn of(group: &Value) -> Self {
        let mut policy = group["MixedInstancesPolicy"].clone();
        if let Some(launch) = policy.get_mut("LaunchTemplate").and_then(Value::as_object_mut) {
            launch.get_mut(SPECIFICATION).into_iter().for_each(name_once);
            let overrides = launch.entry("Overrides").or_insert(json!([])).as_array_mut();
            overrides.into_iter().flatten().filter_map(|entry| entry.get_mut(SPECIFICATION)).for_each(name_once);
            if let Some(distribution) = policy.get_mut("InstancesDistribution").and_then(Value::as_object_mut)
                && distribution.get("SpotAllocationStrategy").is_some_and(|strategy| strategy != "lowest-price")
            {
                distribution.remove("SpotInstancePools");
            }
            return Self::MixedInstancesPolicy(policy);
        }
        let mut template = group["LaunchTemplate"].clone();
        name_once(&mut template);
        match template {
            Value::Null => Self::LaunchConfigurationName(group["LaunchConfigurationName"].clone()),
            template => Self::LaunchTemplate(template),
        }
    }

    /// The request of `UpdateAutoScalingGroup` that gives a group this source.
    pub fn update(&self, group: &GroupName) -> Value {
        let mut request = json!(self);
        request["AutoScalingGroupName"] = json!(group);
        request
    }

    /// `None` for a launch configuration, which cannot stand in a mixed instances policy.
    pub fn narrowed_to(&self, instance_type: &TypeName) -> Option<Self> {
        let listed = self.overrides().iter().find(|entry| entry["InstanceType"] == instance_type.as_str());
        let only = [listed.cloned().unwrap_or_else(|| json!({"InstanceType": instance_type}))];
        match self {
            Self::LaunchTemplate(template) => Some(Self::MixedInstancesPolicy(json!({
                "LaunchTemplate": {SPECIFICATION: template, "Overrides": only},
                "InstancesDistribution": {"OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 100},
            }))),
            Self::MixedInstancesPolicy(policy) => Some(with_overrides(policy, &only)),
            Self::LaunchConfigurationName(_) => None,
        }
    }

    /// This source with the narrowing to any of `steered_to` undone, and everything else that was changed left in.
    pub fn widened(&self, resting: &Self, steered_to: &[TypeName]) -> Self {
        let is_ours = |entry: &Value| steered_to.iter().any(|name| entry["InstanceType"] == name.as_str());
        let (Self::MixedInstancesPolicy(policy), [only]) = (self, self.overrides()) else { return self.clone() };
        match resting {
            _ if !is_ours(only) => self.clone(),
            Self::LaunchTemplate(_) if self.on_demand_share().1 == 100 => {
                Self::LaunchTemplate(policy["LaunchTemplate"][SPECIFICATION].clone())
            }
            _ => with_overrides(policy, resting.overrides()),
        }
    }

    /// `LaunchInstances` needs a launch template and a single purchase option.
    pub fn allows_direct_launch(&self) -> bool {
        !matches!(self, Self::LaunchConfigurationName(_)) && matches!(self.on_demand_share(), (_, 100) | (0, 0))
    }

    pub fn has_weights(&self) -> bool {
        self.overrides().iter().any(|entry| entry.get("WeightedCapacity").is_some_and(|weight| weight != "1"))
    }

    fn overrides(&self) -> &[Value] {
        self.at("/LaunchTemplate/Overrides").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The base, and the percentage above it.
    fn on_demand_share(&self) -> (u64, u64) {
        let number = |name| self.at("/InstancesDistribution")?.get(name)?.as_u64();
        (number("OnDemandBaseCapacity").unwrap_or(0), number("OnDemandPercentageAboveBaseCapacity").unwrap_or(100))
    }

    fn at(&self, pointer: &str) -> Option<&Value> {
        let Self::MixedInstancesPolicy(policy) = self else { return None };
        policy.pointer(pointer)
    }
}

fn with_overrides(policy: &Value, overrides: &[Value]) -> Source {
    let mut policy = policy.clone();
    policy["LaunchTemplate"]["Overrides"] = json!(overrides);
    Source::MixedInstancesPolicy(policy)
}

/// AWS describes a template by id and by name, and refuses a request that has both.
fn name_once(template: &mut Value) {
    if let Some(template) = template.as_object_mut().filter(|template| template.contains_key("LaunchTemplateId")) {
        template.remove("LaunchTemplateName");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mixed(version: &str, overrides: Value, percent: u32) -> Source {
        let template = json!({"LaunchTemplateId": "lt-1", "LaunchTemplateName": "hosts", "Version": version});
        Source::of(&json!({"MixedInstancesPolicy": {
            "LaunchTemplate": {"LaunchTemplateSpecification": template, "Overrides": overrides},
            "InstancesDistribution": {"OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": percent},
        }}))
    }

    fn plain(version: &str) -> Source {
        Source::of(
            &json!({"LaunchTemplate": {"LaunchTemplateId": "lt-1", "LaunchTemplateName": "x", "Version": version}}),
        )
    }

    fn types(names: &[&str]) -> Value {
        names.iter().map(|name| json!({"InstanceType": name})).collect()
    }

    #[test]
    fn an_update_names_a_template_by_its_id_alone() {
        let expected =
            json!({"AutoScalingGroupName": "g", "LaunchTemplate": {"LaunchTemplateId": "lt-1", "Version": "3"}});
        assert_eq!(plain("3").update(&"g".into()), expected);
    }

    #[test]
    fn narrowing_changes_only_the_overrides_and_keeps_a_listed_types_own_template() {
        let arm = json!({"InstanceType": "m6g.large", "LaunchTemplateSpecification": {"LaunchTemplateId": "lt-2"}});
        let resting = mixed("1", json!([{"InstanceType": "m5.large"}, arm]), 0);
        assert_eq!(resting.narrowed_to(&"m6g.large".into()), Some(mixed("1", json!([arm]), 0)));
        assert_eq!(plain("1").narrowed_to(&"c5.large".into()), Some(mixed("1", types(&["c5.large"]), 100)));
    }

    #[test]
    fn widening_undoes_narrowing() {
        let by_attributes = json!([{"InstanceRequirements": {"VCpuCount": {"Min": 2}, "MemoryMiB": {"Min": 4096}}}]);
        for resting in
            [plain("$Latest"), mixed("1", types(&["m5.large", "m5a.large"]), 0), mixed("1", by_attributes, 100)]
        {
            let narrowed = resting.narrowed_to(&"c5.large".into()).unwrap();
            assert_eq!(narrowed.widened(&resting, &["r5.large".into(), "c5.large".into()]), resting);
        }
    }

    #[test]
    fn an_edit_made_while_the_group_is_narrowed_survives() {
        let (ours, own) = (["c5.large".into()], || types(&["m5.large", "m5a.large"]));
        let new_version = mixed("2", types(&["c5.large"]), 100);
        assert_eq!(new_version.widened(&mixed("1", own(), 100), &ours), mixed("2", own(), 100));
        assert_eq!(new_version.widened(&plain("1"), &ours), plain("2"));
        assert_eq!(mixed("1", types(&["c5.large"]), 50).widened(&plain("1"), &ours), mixed("1", json!([]), 50));
        for theirs in
            [mixed("1", types(&["r5.large"]), 100), mixed("1", types(&["c5.large", "r5.large"]), 100), plain("7")]
        {
            assert_eq!(theirs.widened(&mixed("1", own(), 100), &ours), theirs);
        }
    }

    #[test]
    fn only_a_template_with_one_purchase_option_launches_directly() {
        let allowed = [0, 50, 100].map(|percent| mixed("1", json!([]), percent).allows_direct_launch());
        assert_eq!(allowed, [true, false, true]);
        assert!(!Source::of(&json!({"LaunchConfigurationName": "old"})).allows_direct_launch());
    }
}
