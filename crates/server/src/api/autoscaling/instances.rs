//! The instances of groups: their state, health, protection and termination.

use std::collections::BTreeSet;

use plimsoll_cloud::autoscaling::Lifecycle;
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_model::group::CapacityType;
use serde_json::{Value, json};

use super::names::{instance_id, requested_group};
use super::{SERVICE, activities, listing, paging};
use crate::Account;
use crate::api::ec2::{network, templates};
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("DescribeAutoScalingInstances", describe),
        ("SetInstanceHealth", set_health),
        ("SetInstanceProtection", set_protection),
        ("TerminateInstanceInAutoScalingGroup", terminate),
    ],
    observe: None,
};

const PAGE: usize = 50;

/// As a group and a warm pool list it.
pub(super) fn description(account: &Account, id: InstanceId) -> Option<Value> {
    let (member, instance) = (account.cloud.member(id)?, account.cloud.instance(id)?);
    let spec = &account.cloud.group(member.group)?.spec;
    let state = match member.lifecycle {
        Lifecycle::Warmed => json!(format!("Warmed:{:?}", spec.warm_pool.unwrap_or_default().pool_state)),
        other => json!(other),
    };
    let has_weights = spec.capacity_type() != CapacityType::Units
        || spec.overrides().iter().any(|entry| entry.weighted_capacity.is_some());
    let mut description = json!({
        "InstanceId": id,
        "InstanceType": instance.instance_type,
        "AvailabilityZone": instance.zone,
        "AvailabilityZoneId": network::zone_id(account, &instance.zone),
        "LifecycleState": state,
        "HealthStatus": if member.is_healthy { "Healthy" } else { "Unhealthy" },
        "ProtectedFromScaleIn": member.is_protected,
        "WeightedCapacity": has_weights.then(|| member.weight().to_string()),
    });
    let name = &instance.template.launch_template_name;
    if spec.launch_configuration_name.as_ref() == Some(name) {
        description["LaunchConfigurationName"] = json!(name);
    } else {
        description["LaunchTemplate"] = templates::identity(account, instance.template_version.template);
        description["LaunchTemplate"]["Version"] = instance.template_version.number.to_string().into();
    }
    Some(description)
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (account, cloud) = (&*account, &account.cloud);
    if request.items("InstanceIds").len() > PAGE {
        return Err(Refusal::Invalid(format!("The number of instance ids that may be passed in is limited to {PAGE}")));
    }
    let details = |id: InstanceId| {
        let (mut details, member) = (description(account, id)?, cloud.member(id)?);
        details["AutoScalingGroupName"] = json!(cloud.group(member.group)?.name());
        // This operation alone gives it in capitals.
        details["HealthStatus"] = if member.is_healthy { "HEALTHY" } else { "UNHEALTHY" }.into();
        Some((id, details))
    };
    let page = paging(PAGE, PAGE).page(request, |after: Option<InstanceId>| {
        let ids: BTreeSet<InstanceId> = if request.items("InstanceIds").is_empty() {
            cloud.groups_by_name().flat_map(|(_, group)| group.members_after(after).take(PAGE + 1)).collect()
        } else {
            request.texts("InstanceIds").filter_map(|id| id.parse().ok()).filter(|&id| Some(id) > after).collect()
        };
        ids.into_iter().filter_map(details)
    })?;
    Ok(listing("AutoScalingInstances", page))
}

fn set_health(account: &mut Account, request: &Request) -> Reply {
    let is_healthy = match request.name("HealthStatus") {
        "Healthy" => true,
        "Unhealthy" => false,
        _ => return Err(Refusal::Invalid("Valid instance health states are: [Healthy, Unhealthy].".to_owned())),
    };
    let respects_grace = request.0["ShouldRespectGracePeriod"] != false;
    account.cloud.set_instance_health(instance_id(request.name("InstanceId"))?, is_healthy, respects_grace)?;
    Ok(json!({}))
}

fn set_protection(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested_group(account, request)?;
    let instances = request.texts("InstanceIds").map(instance_id).collect::<Result<Vec<_>, _>>()?;
    account.cloud.set_instance_protection(id, &instances, request.flag("ProtectedFromScaleIn"))?;
    Ok(json!({}))
}

fn terminate(account: &mut Account, request: &Request) -> Reply {
    let (single, decrements) = (request.text("InstanceId"), request.flag("ShouldDecrementDesiredCapacity"));
    let first = activities::next_number(account);
    match (single, request.items("InstanceIds").is_empty()) {
        (Some(id), true) => account.cloud.terminate_instance_in_auto_scaling_group(instance_id(id)?, decrements)?,
        (None, false) => {
            let (group, _) = requested_group(account, request)?;
            let instances = request.texts("InstanceIds").map(instance_id).collect::<Result<_, _>>()?;
            account.cloud.terminate_instances_in_auto_scaling_group(group, &instances, decrements)?;
        }
        _ => return Err(Refusal::Invalid("Exactly one of InstanceId and InstanceIds is required.".to_owned())),
    }
    account.note_events();
    let begun = activities::since(account, first);
    Ok(if single.is_some() { json!({"Activity": begun.first()}) } else { json!({"Activities": begun}) })
}
