//! A service as a reply has it.

use plimsoll_cloud::ecs::{Deployment, Service, ServiceId, ServiceStatus};
use plimsoll_model::ACCOUNT_ID;
use plimsoll_model::ecs::Switch;
use serde_json::{Value, json};

use super::{deployments, events};
use crate::Account;
use crate::api::ecs::accepted::{copy, default_to, set_some};
use crate::api::ecs::{names, tags};
use crate::api::fit::{fit, overlay};

/// The settings that a service gives back as they came.
const OF_SERVICE: [&str; 11] = [
    "availabilityZoneRebalancing",
    "deploymentController",
    "enableECSManagedTags",
    "enableExecuteCommand",
    "healthCheckGracePeriodSeconds",
    "loadBalancers",
    "networkConfiguration",
    "placementConstraints",
    "placementStrategy",
    "propagateTags",
    "serviceRegistries",
];

/// Those that its newest deployment gives back.
const OF_DEPLOYMENT: [&str; 4] =
    ["networkConfiguration", "serviceConnectConfiguration", "volumeConfigurations", "vpcLatticeConfigurations"];

pub(super) fn service(account: &Account, id: ServiceId, with_tags: bool) -> Value {
    let Some(service) = account.cloud.service(id) else { return json!({}) };
    let (settings, arn) = (super::record(account, id).settings, super::arn(account, service));
    let mut reply = json!({
        "serviceArn": arn,
        "serviceName": service.spec.service_name,
        "clusterArn": names::cluster_arn(account, service.cluster),
        "status": service.status,
        "desiredCount": desired(service),
        "runningCount": service.running(),
        "pendingCount": service.tasks.len() as u32 - service.running(),
        "schedulingStrategy": service.spec.scheduling_strategy,
        "deploymentConfiguration": configuration(service, &settings),
        "createdAt": account.date(service.created),
        "createdBy": account.root_arn(),
        "resourceManagementType": "CUSTOMER",
    });
    copy(&settings, &OF_SERVICE, &mut reply);
    default_to(&mut reply, defaults(service));
    if let Some(network) = reply.pointer_mut("/networkConfiguration/awsvpcConfiguration") {
        default_to(network, json!({"securityGroups": [], "assignPublicIp": "DISABLED"}));
    }
    set_some(&mut reply, "roleArn", role(account, &settings));
    if let Some(newest) = service.deployments.last() {
        overlay(&mut reply, launch(account, service, newest, &settings));
        reply["currentServiceDeployment"] = deployments::arn(account, id, service, newest).into();
    }
    let current = service.deployments.iter().rev().filter(|it| it.number == service.deployment || it.tasks > 0);
    let current = current.filter(|_| service.status != ServiceStatus::Inactive);
    reply["deployments"] = current.map(|it| deployment(account, id, service, it, &settings)).collect();
    reply["events"] = events::list(account, id, service);
    let tags = with_tags.then(|| tags::of(account, &arn)).filter(|tags| !tags.0.is_empty());
    set_some(&mut reply, "tags", tags.as_ref().map(tags::list));
    reply
}

/// A daemon service wants the tasks that it has: one for each instance that can take one.
pub(super) fn desired(service: &Service) -> u32 {
    if service.spec.is_daemon() { service.tasks.len() as u32 } else { service.desired }
}

fn defaults(service: &Service) -> Value {
    json!({
        "availabilityZoneRebalancing": Switch::from(service.spec.rebalances_zones()),
        "deploymentController": {"type": "ECS"},
        "enableECSManagedTags": false,
        "enableExecuteCommand": false,
        "healthCheckGracePeriodSeconds": 0,
        "loadBalancers": [],
        "placementConstraints": [],
        "placementStrategy": [],
        "propagateTags": "NONE",
        "serviceRegistries": [],
    })
}

fn configuration(service: &Service, settings: &Value) -> Value {
    let mut configuration = settings.get("deploymentConfiguration").cloned().unwrap_or_else(|| json!({}));
    let defaults = json!({
        "deploymentCircuitBreaker": {"enable": false, "rollback": false},
        "maximumPercent": service.spec.maximum_percent(),
        "minimumHealthyPercent": service.spec.minimum_healthy_percent(),
        "strategy": "ROLLING",
        "bakeTimeInMinutes": 0,
    });
    default_to(&mut configuration, defaults);
    configuration
}

/// A service with a load balancer or interfaces of its own has ECS's linked role, unless it was given another.
fn role(account: &Account, settings: &Value) -> Option<String> {
    const LINKED: &str = "aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS";
    let needs_one = !settings["networkConfiguration"].is_null() || !settings["loadBalancers"][0].is_null();
    let role = settings["role"].as_str().or(needs_one.then_some(LINKED))?;
    let partition = account.cloud.catalog().region().partition();
    let named = || format!("arn:{partition}:iam::{}:role/{}", ACCOUNT_ID, role.trim_start_matches('/'));
    Some(if role.starts_with("arn:") { role.to_owned() } else { named() })
}

/// What a deployment runs and on what, under the names that a service has for them too.
fn launch(account: &Account, service: &Service, deployment: &Deployment, settings: &Value) -> Value {
    let mut members = json!({"taskDefinition": names::definition_arn(account, deployment.definition)});
    if deployment.strategy.is_empty() {
        members["launchType"] = settings.get("launchType").cloned().unwrap_or_else(|| "EC2".into());
    } else {
        members["capacityProviderStrategy"] = fit("ecs", "CapacityProviderStrategy", &deployment.strategy);
    }
    if service.is_on_fargate() {
        members["platformVersion"] = settings["platformVersion"].as_str().unwrap_or("LATEST").into();
        members["platformFamily"] = "Linux".into();
    }
    members
}

fn deployment(account: &Account, id: ServiceId, service: &Service, it: &Deployment, settings: &Value) -> Value {
    let (name, is_primary) = (deployments::id(id, it.number), it.number == service.deployment);
    let (state, words) = if it.is_complete { ("COMPLETED", "completed") } else { ("IN_PROGRESS", "in progress") };
    let mut reply = json!({
        "id": name,
        "status": if is_primary { "PRIMARY" } else { "ACTIVE" },
        "desiredCount": deployments::desired(service, it),
        "pendingCount": it.tasks - it.running,
        "runningCount": it.running,
        "failedTasks": 0,
        "createdAt": account.date(it.started),
        "updatedAt": account.date(it.finished.unwrap_or(it.started)),
        "rolloutState": state,
        "rolloutStateReason": format!("ECS deployment {name} {words}."),
    });
    overlay(&mut reply, launch(account, service, it, settings));
    if is_primary {
        copy(settings, &OF_DEPLOYMENT, &mut reply);
    }
    reply
}
