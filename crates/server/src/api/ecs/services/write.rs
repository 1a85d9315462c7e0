//! `CreateService` and `UpdateService`.

use plimsoll_cloud::ecs::{Service, ServiceStatus};
use plimsoll_model::ecs;
use serde_json::{Value, json};

use super::{RECORDS, Record, events, record, view};
use crate::Account;
use crate::api::ecs::accepted::{self, fingerprint};
use crate::api::ecs::{definitions, names, tags};
use crate::api::fit::overlay;
use crate::api::refusal::refuse_if_any;
use crate::api::{Refusal, Reply, Request, request};

/// A change to one of these needs new tasks, as one to the definition or the strategy does.
const DEPLOYING: [&str; 7] = [
    "loadBalancers",
    "networkConfiguration",
    "platformVersion",
    "serviceConnectConfiguration",
    "serviceRegistries",
    "volumeConfigurations",
    "vpcLatticeConfigurations",
];

pub(super) fn create(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let fingerprint = request.text("clientToken").map(|_| fingerprint(&request.0));
    let namesake = super::find(account, cluster, request.name("serviceName"));
    let is_active = |id: &_| account.cloud.service(*id).is_some_and(|it| it.status == ServiceStatus::Active);
    if let Some(id) = namesake.filter(is_active) {
        if fingerprint.is_none() || record(account, id).fingerprint != fingerprint {
            return Err(Refusal::Invalid("Creation of service was not idempotent.".into()));
        }
        return Ok(json!({"service": view::service(account, id, true)}));
    }

    refuse_if_any(ecs::validate_name("serviceName", request.name("serviceName")))?;
    let tags = tags::requested(request)?;
    let spec = ecs::Service {
        cluster: names::cluster_name(account, cluster).into(),
        task_definition: names::definition_arn(account, definitions::requested(account, request)?),
        capacity_provider_strategy: accepted::strategy(account, request)?,
        zones: accepted::zones(account, request)?,
        deregistration_delay: deregistration_delay(request),
        unmodelled: Default::default(),
        ..request::read(&request.0)?
    };
    // The model's default is CloudFormation's.
    if spec.desired_count.is_none() && !spec.is_daemon() {
        return Err(Refusal::Invalid("DesiredCount is missing.".into()));
    }
    let id = account.cloud.create_service(spec)?;
    if let Some(old) = namesake {
        account.records.remove(&RECORDS, &old.0.to_string());
        events::forget(account, old);
    }
    account.records.put(&RECORDS, &id.0.to_string(), &Record { settings: request.0.clone(), fingerprint });
    tags::set(account, &names::member_arn(account, names::SERVICE, cluster, request.name("serviceName")), &tags);
    Ok(json!({"service": view::service(account, id, true)}))
}

pub(super) fn update(account: &mut Account, request: &Request) -> Reply {
    let (id, service) = super::requested(account, request)?;
    let mut record = record(account, id);
    let is_changed = |member: &&str| request.0.get(member).is_some_and(|new| differs(&record.settings[member], new));
    let (deploys, deployment) =
        (request.flag("forceNewDeployment") || DEPLOYING.iter().any(is_changed), service.deployment);
    merge(&mut record.settings, request);

    let spec = updated(account, service, &record.settings, request)?;
    account.cloud.update_service(id, spec)?;
    if deploys && account.cloud.service(id).is_some_and(|service| service.deployment == deployment) {
        account.cloud.force_new_deployment(id)?;
    }
    account.records.put(&RECORDS, &id.0.to_string(), &record);
    Ok(json!({"service": view::service(account, id, false)}))
}

/// An empty list is the same as none.
fn differs(old: &Value, new: &Value) -> bool {
    old != new && !(old.is_null() && new.as_array().is_some_and(Vec::is_empty))
}

fn merge(settings: &mut Value, request: &Request) {
    for (member, value) in request.0.as_object().into_iter().flatten() {
        match member.as_str() {
            "cluster" | "service" | "forceNewDeployment" => {}
            "deploymentConfiguration" => overlay(&mut settings[member], value.clone()),
            _ => settings[member] = value.clone(),
        }
    }
}

/// What the request leaves out stays as it is now, whatever became of the family, the count or the cluster's default.
fn updated(account: &Account, now: &Service, settings: &Value, request: &Request) -> Result<ecs::Service, Refusal> {
    let has = |member| request.0.get(member).is_some();
    let mut spec = ecs::Service {
        service_name: now.spec.service_name.clone(),
        cluster: now.spec.cluster.clone(),
        desired_count: accepted::member(request, "desiredCount")?,
        zones: if has("networkConfiguration") { accepted::zones(account, request)? } else { now.spec.zones.clone() },
        deregistration_delay: now.spec.deregistration_delay,
        unmodelled: now.spec.unmodelled.clone(),
        ..request::read(settings)?
    };
    let definition = match account.cloud.profile(now.profile) {
        Some(profile) if request.text("taskDefinition").is_none() => profile.definition,
        _ => definitions::requested(account, request)?,
    };
    spec.task_definition = names::definition_arn(account, definition);
    if has("loadBalancers") {
        spec.deregistration_delay = deregistration_delay(request).map(|new| spec.deregistration_delay.unwrap_or(new));
    }
    if has("capacityProviderStrategy") {
        // An empty strategy goes back to the launch type that the service was created with, if it had one.
        spec.capacity_provider_strategy = accepted::strategy(account, request)?;
        spec.launch_type = spec.launch_type.filter(|_| spec.capacity_provider_strategy.is_empty());
    } else {
        (spec.capacity_provider_strategy, spec.launch_type) = (now.strategy.clone(), super::launch_type(now));
    }
    Ok(spec)
}

/// Target groups are not modelled, so each is taken to have AWS's default.
fn deregistration_delay(request: &Request) -> Option<plimsoll_model::Seconds> {
    request.items("loadBalancers").first().and(Some(ecs::Service::DEFAULT_DEREGISTRATION_DELAY))
}
