//! Creating, changing, deleting and describing groups.

use plimsoll_cloud::autoscaling::{self, Group, GroupId};
use plimsoll_cloud::{Cloud, Event};
use plimsoll_model::group::{self, Process};
use plimsoll_model::{ACCOUNT_ID, Time};
use serde_json::{Value, json};

use super::names::{group_arn, group_name, requested_group};
use super::settings::{self, RECORDS, Record};
use super::{SERVICE, complete, instances, listing, only, paging, remove, source, tags, traffic, warm_pools};
use crate::Account;
use crate::api::ec2::network;
use crate::api::fit::overlay;
use crate::api::request::read;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: SERVICE,
    operations: &[
        ("CreateAutoScalingGroup", create),
        ("UpdateAutoScalingGroup", update),
        ("DeleteAutoScalingGroup", delete),
        ("DescribeAutoScalingGroups", describe),
        ("SetDesiredCapacity", set_desired_capacity),
        ("SuspendProcesses", |account, request| switch_processes(account, request, Cloud::suspend_processes)),
        ("ResumeProcesses", |account, request| switch_processes(account, request, Cloud::resume_processes)),
    ],
    observe: Some(observe),
};

fn create(account: &mut Account, request: &Request) -> Reply {
    let settings = settings::changed(account, json!({}), &request.0)?;
    let mut spec = settings::to_model(account, &settings)?;
    spec.tags = request.items("Tags").iter().map(tags::read).collect();
    let hooks = settings["LifecycleHookSpecificationList"].as_array().into_iter().flatten();
    let hooks = hooks.filter_map(|hook| Some((hook["LifecycleHookName"].as_str()?.to_owned(), hook.clone())));
    let mut record = Record { hooks: hooks.collect(), ..Record::default() };
    record.keep_settings(&settings);
    account.cloud.create_auto_scaling_group(spec)?;
    account.records.put(&RECORDS, request.name("AutoScalingGroupName"), &record);
    Ok(json!({}))
}

fn update(account: &mut Account, request: &Request) -> Reply {
    let (id, group) = requested_group(account, request)?;
    let settings = settings::changed(account, settings::current(account, group), &request.0)?;
    let old = group.spec.clone();
    let name = old.auto_scaling_group_name;
    let mut spec = group::Group {
        lifecycle_hook_specification_list: old.lifecycle_hook_specification_list,
        warm_pool: old.warm_pool,
        suspended_processes: old.suspended_processes,
        tags: old.tags,
        ..settings::to_model(account, &settings)?
    };
    if source::SOURCES.iter().all(|source| request.0.get(source).is_none()) {
        // The model knows which template is meant, even if it was deleted and its name taken again.
        (spec.launch_template, spec.mixed_instances_policy) = (old.launch_template, old.mixed_instances_policy);
    }
    account.cloud.update_auto_scaling_group(id, spec)?;
    Record::amend(account, name.as_str(), |record| record.keep_settings(&settings));
    Ok(json!({}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested_group(account, request)?;
    account.cloud.delete_auto_scaling_group(id, request.flag("ForceDelete"))?;
    Ok(json!({}))
}

fn observe(account: &mut Account, _: Time, event: &Event) {
    if let Event::AutoScaling(autoscaling::Event::GroupDeleted { group }) = event {
        account.records.remove(&RECORDS, group.as_str());
    }
}

fn set_desired_capacity(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested_group(account, request)?;
    let wanted = request.number("DesiredCapacity").unwrap_or_default();
    let desired = u32::try_from(wanted.min(u32::MAX.into()))
        .map_err(|_| Refusal::Invalid(format!("New SetDesiredCapacity value {wanted} is negative.")))?;
    if request.flag("HonorCooldown") {
        account.cloud.check_cooldown(id)?;
    }
    account.cloud.set_desired_capacity(id, desired)?;
    Ok(json!({}))
}

type Switch = fn(&mut Cloud, GroupId, &[Process]) -> Result<(), plimsoll_cloud::ApiError>;

fn switch_processes(account: &mut Account, request: &Request, switch: Switch) -> Reply {
    let (id, _) = requested_group(account, request)?;
    let processes: Vec<Process> = read(&request.items("ScalingProcesses").into())?;
    switch(&mut account.cloud, id, &processes)?;
    Ok(json!({}))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let account = &*account;
    let names = std::collections::BTreeSet::from_iter(request.texts("AutoScalingGroupNames").map(group_name));
    let filters = request.items("Filters");
    tags::check_group_filters(filters)?;
    let is_wanted = |group: &Group| {
        (names.is_empty() || names.contains(group.name().as_str())) && tags::group_matches(group, filters)
    };
    let page = paging(50, 100).page(request, |after: Option<String>| {
        let groups = account.cloud.groups_by_name().filter(move |(_, group)| {
            after.as_deref().is_none_or(|after| group.name().as_str() > after) && is_wanted(group)
        });
        groups.map(|(id, group)| (group.name().to_string(), (id, group)))
    })?;
    let has_instances = request.0["IncludeInstances"] != false;
    let groups = page.items.into_iter().map(|(id, group)| description(account, id, group, has_instances));
    Ok(listing("AutoScalingGroups", crate::api::paging::Page { items: groups.collect(), next_token: page.next_token }))
}

fn description(account: &Account, id: GroupId, group: &Group, has_instances: bool) -> Value {
    let (spec, record) = (&group.spec, Record::of(account, group.name().as_str()));
    let mut reply = with_defaults(account, settings::current(account, group), spec);
    let suspended = |process| json!({"ProcessName": process, "SuspensionReason": "User suspended"});
    let metric = |metric| json!({"Metric": metric, "Granularity": "1Minute"});
    let zones = &spec.availability_zones;
    let live = json!({
        "AutoScalingGroupARN": group_arn(account, id, group.name().as_str()),
        "CreatedTime": account.date(group.created),
        "DesiredCapacity": group.desired,
        "AvailabilityZones": zones,
        "AvailabilityZoneIds": Vec::from_iter(zones.iter().map(|zone| network::zone_id(account, zone))),
        "SuspendedProcesses": Vec::from_iter(spec.suspended_processes.iter().map(suspended)),
        "EnabledMetrics": Vec::from_iter(record.metrics.iter().map(metric)),
        "Tags": Vec::from_iter(tags::descriptions(group).map(|(_, tag)| tag)),
        "WarmPoolConfiguration": warm_pools::configuration(group, &record),
        "WarmPoolSize": spec.warm_pool.map(|_| group.warm_instances()),
    });
    overlay(&mut reply, live);
    if has_instances {
        let is_live = |&id: &_| account.cloud.member(id).is_some_and(|member| !member.lifecycle.is_warm());
        let members = account.cloud.group_members(id).filter(is_live);
        reply["Instances"] = members.filter_map(|instance| instances::description(account, instance)).collect();
    }
    reply
}

fn with_defaults(account: &Account, settings: Value, spec: &group::Group) -> Value {
    let mut reply = only(&settings, |member| match member {
        "DefaultInstanceWarmup" => spec.instance_warmup().is_some(),
        "InstanceMaintenancePolicy" => {
            spec.instance_maintenance_policy.is_some_and(|policy| policy.bounds(0).is_some())
        }
        _ => true,
    });
    if spec.termination_policies.is_empty() {
        remove(&mut reply, "TerminationPolicies");
    }
    if let Some(policy) = reply.get_mut("MixedInstancesPolicy") {
        source::complete_policy(policy);
    }
    let role = format!(
        "arn:{}:iam::{}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling",
        account.cloud.catalog().region().partition(),
        ACCOUNT_ID
    );
    let defaults = json!({
        "DefaultCooldown": spec.cooldown().0,
        "HealthCheckType": "EC2",
        "HealthCheckGracePeriod": 0,
        "VPCZoneIdentifier": "",
        "TerminationPolicies": ["Default"],
        "ServiceLinkedRoleARN": role,
        "AvailabilityZoneDistribution": {"CapacityDistributionStrategy": "balanced-best-effort"},
        "CapacityReservationSpecification": {"CapacityReservationPreference": "default"},
    });
    complete(&mut reply, defaults);
    overlay(&mut reply, traffic::lists(&traffic::sources(&settings)));
    reply
}
