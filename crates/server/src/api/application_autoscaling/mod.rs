//! Application Auto Scaling, for the desired counts of ECS services.

pub(super) mod activities;
pub(super) mod policies;
pub(super) mod schedules;
pub(super) mod targets;

use plimsoll_model::scaling::Scalable;
use serde_json::{Value, json};

use super::paging::Paging;
use super::scaling::Scope;
use super::{Refusal, Request};
use crate::Account;

const SERVICE: &str = "application-autoscaling";
const NAMESPACE: &str = "ecs";
const DIMENSION: &str = "ecs:service:DesiredCount";

const PAGING: Paging = Paging {
    token: "NextToken",
    limit: "MaxResults",
    sizes: 1..=50,
    default_size: 50,
    bad_token: "InvalidNextTokenException",
};

/// Whether the request is about something other than an ECS service.
pub(super) fn is_foreign(account: &Account, request: &Request) -> bool {
    match request.text("ResourceARN") {
        Some(arn) => targets::with_arn(account, arn).is_none(),
        None => request.name("ServiceNamespace") != NAMESPACE,
    }
}

fn check_kind(request: &Request) -> Result<(), Refusal> {
    let namespace = request.name("ServiceNamespace");
    if namespace != NAMESPACE {
        let message = format!("plimsoll scales only ECS services; --forward passes the namespace '{namespace}' on");
        return Err(Refusal::Invalid(message));
    }
    if request.text("ScalableDimension").is_some_and(|dimension| dimension != DIMENSION) {
        return Err(unsupported());
    }
    Ok(())
}

fn unsupported() -> Refusal {
    Refusal::Invalid("Unsupported service namespace, resource type or scalable dimension".to_owned())
}

fn requested_target(request: &Request) -> Result<Scalable, Refusal> {
    check_kind(request)?;
    Scalable::from_resource_id(request.name("ResourceId")).ok_or_else(unsupported)
}

/// The services that the request names, or else all of them.
fn scope(request: &Request) -> Result<Scope, Refusal> {
    check_kind(request)?;
    let ids = Vec::from_iter(request.text("ResourceId").into_iter().chain(request.texts("ResourceIds")));
    if ids.is_empty() {
        return Ok(Scope::Services);
    }
    Ok(Scope::These(ids.into_iter().filter_map(Scalable::from_resource_id).collect()))
}

/// The members by which each description names its target.
fn identity(resource_id: &str) -> Value {
    json!({"ServiceNamespace": NAMESPACE, "ResourceId": resource_id, "ScalableDimension": DIMENSION})
}
