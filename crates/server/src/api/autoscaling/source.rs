//! What a group launches from: a launch template, a mixed instances policy or a launch configuration.

use serde_json::{Value, json};

use super::{complete, remove};
use crate::Account;
use crate::api::Refusal;
use crate::api::ec2::templates;

pub const SOURCES: [&str; 3] = ["LaunchTemplate", "MixedInstancesPolicy", "LaunchConfigurationName"];

/// Gives every template that `settings` refers to its id, its name and a version.
pub fn resolve(account: &Account, settings: &mut Value) -> Result<(), Refusal> {
    templates_in(settings).into_iter().try_for_each(|template| resolve_template(account, template))
}

/// Has the model follow each template by its id, since another may have taken the name of a deleted one.
pub fn name_for_model(account: &Account, settings: &mut Value) {
    for template in templates_in(settings) {
        if let Some(key) = template["LaunchTemplateId"].as_str().and_then(|id| templates::key_of(account, id)) {
            template["LaunchTemplateName"] = json!(key);
        }
    }
}

fn templates_in(settings: &mut Value) -> Vec<&mut Value> {
    fn specifications(value: &mut Value) -> Vec<&mut Value> {
        match value {
            Value::Object(members) => (members.iter_mut())
                .flat_map(|(key, it)| if key == "LaunchTemplateSpecification" { vec![it] } else { specifications(it) })
                .collect(),
            Value::Array(items) => items.iter_mut().flat_map(specifications).collect(),
            _ => Vec::new(),
        }
    }
    let members = settings.as_object_mut().into_iter().flatten();
    members.flat_map(|(key, it)| if key == "LaunchTemplate" { vec![it] } else { specifications(it) }).collect()
}

fn resolve_template(account: &Account, template: &mut Value) -> Result<(), Refusal> {
    let text = |member: &str| template[member].as_str().filter(|text| !text.is_empty());
    let name = match text("LaunchTemplateId") {
        Some(id) => templates::name_of(account, id).map(|name| name.to_string()),
        None => text("LaunchTemplateName").map(str::to_owned),
    };
    let Some((id, name)) = name.and_then(|name| Some((templates::id_of(account, &name)?, name))) else {
        let given = text("LaunchTemplateId").or(text("LaunchTemplateName")).unwrap_or_default();
        return Err(Refusal::Invalid(format!("The specified launch template, '{given}', does not exist.")));
    };
    let version = text("Version").unwrap_or("$Default");
    *template = json!({"LaunchTemplateId": id, "LaunchTemplateName": name, "Version": version});
    Ok(())
}

/// Clears from `settings` what `change` supersedes: a source of another kind, and the parts of a distribution that
/// cannot stand beside the new ones.
pub fn make_way(settings: &mut Value, change: &Value) {
    if SOURCES.iter().any(|source| change.get(source).is_some()) {
        SOURCES.iter().filter(|source| change.get(source).is_none()).for_each(|source| remove(settings, source));
    }
    let Some(distribution) = settings.pointer_mut("/MixedInstancesPolicy/InstancesDistribution") else { return };
    let new = &change["MixedInstancesPolicy"]["InstancesDistribution"];
    if new.get("SpotAllocationStrategy").is_some_and(|strategy| strategy != "lowest-price") {
        remove(distribution, "SpotInstancePools");
    }
    let shares = ["OnDemandBaseCapacity", "OnDemandPercentageAboveBaseCapacity"];
    if new.get("DistributionSegments").is_some() {
        shares.iter().for_each(|share| remove(distribution, share));
    } else if shares.iter().any(|share| new.get(share).is_some()) {
        remove(distribution, "DistributionSegments");
    }
}

/// Spells out the defaults of a mixed instances policy.
pub fn complete_policy(policy: &mut Value) {
    let overrides = policy["LaunchTemplate"]["Overrides"].as_array();
    let by_attributes = overrides.into_iter().flatten().any(|entry| entry.get("InstanceRequirements").is_some());
    complete(policy, json!({"InstancesDistribution": {}}));
    let distribution = &mut policy["InstancesDistribution"];
    let on_demand = if by_attributes { "lowest-price" } else { "prioritized" };
    complete(distribution, json!({"OnDemandAllocationStrategy": on_demand, "SpotAllocationStrategy": "lowest-price"}));
    if distribution.get("DistributionSegments").is_none() {
        complete(distribution, json!({"OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 100}));
    }
    if distribution["SpotAllocationStrategy"] == "lowest-price" {
        complete(distribution, json!({"SpotInstancePools": 2}));
    }
}
