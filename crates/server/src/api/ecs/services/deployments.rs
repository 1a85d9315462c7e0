//! Service deployments, which waiters follow.

use plimsoll_cloud::ecs::{Deployment, Service, ServiceId, ServiceStatus};
use serde_json::{Value, json};

use super::view;
use crate::Account;
use crate::api::ecs::accepted::set_some;
use crate::api::ecs::{LISTS, at_most, listed, missing, names, with_failures};
use crate::api::paging::Paging;
use crate::api::{Reply, Request};

const ID_PREFIX: &str = "ecs-svc/";

/// As a service lists it, and as its tasks are `startedBy`.
pub(in crate::api::ecs) fn id(service: ServiceId, number: u32) -> String {
    format!("{ID_PREFIX}{}", digits(service, number))
}

pub(in crate::api::ecs) fn from_id(id: &str) -> Option<(ServiceId, u32)> {
    from_digits(id.strip_prefix(ID_PREFIX)?)
}

/// Terraform finds a deployment by the digits that its id shares with the ARN of its revision.
fn digits(service: ServiceId, number: u32) -> String {
    format!("1{:09}{number:09}", service.0)
}

fn from_digits(text: &str) -> Option<(ServiceId, u32)> {
    let (service, number) = (ServiceId(text.get(1..10)?.parse().ok()?), text.get(10..)?.parse().ok()?);
    (digits(service, number) == text).then_some((service, number))
}

pub(super) fn arn(account: &Account, id: ServiceId, service: &Service, deployment: &Deployment) -> String {
    arn_of(account, "service-deployment", id, service, deployment)
}

fn arn_of(account: &Account, kind: &str, id: ServiceId, service: &Service, deployment: &Deployment) -> String {
    let (cluster, name) = service.names();
    account.arn("ecs", format_args!("{kind}/{cluster}/{name}/{}", digits(id, deployment.number)))
}

/// An older deployment wants no more than the tasks that it has left.
pub(super) fn desired(service: &Service, deployment: &Deployment) -> u32 {
    if deployment.number == service.deployment { view::desired(service) } else { deployment.tasks }
}

pub(super) fn list(account: &mut Account, request: &Request) -> Reply {
    let (id, service) = super::requested(account, request)?;
    let bound = |member| request.0["createdAt"][member].as_f64();
    let is_wanted = |deployment: &&Deployment| {
        let created = account.date(deployment.started) as f64;
        (request.items("status").is_empty() || request.texts("status").any(|it| it == status(service, deployment)))
            && bound("after").is_none_or(|after| created > after)
            && bound("before").is_none_or(|before| created < before)
    };
    let page = Paging { default_size: 20, ..LISTS }.page(request, |after: Option<u32>| {
        let rest = service.deployments.iter().rev().filter(move |it| after.is_none_or(|after| it.number < after));
        rest.filter(is_wanted).map(|deployment| (deployment.number, deployment))
    })?;
    Ok(listed("serviceDeployments", page, |deployment| {
        let mut brief = summary(account, id, service, deployment);
        brief["targetServiceRevisionArn"] = arn_of(account, "service-revision", id, service, deployment).into();
        brief
    }))
}

pub(super) fn describe(account: &mut Account, request: &Request) -> Reply {
    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for arn in at_most(20, request, "serviceDeploymentArns")? {
        match described(account, arn) {
            Some(deployment) => found.push(deployment),
            None => failures.push(missing(arn.to_owned())),
        }
    }
    Ok(with_failures("serviceDeployments", found, failures))
}

fn described(account: &Account, wanted: &str) -> Option<Value> {
    let (id, number) = from_digits(wanted.rsplit('/').next()?)?;
    let service = account.cloud.service(id)?;
    let deployment =
        service.deployments.iter().find(|it| it.number == number && arn(account, id, service, it) == wanted)?;
    let revision = |it: &Deployment| {
        json!({
            "arn": arn_of(account, "service-revision", id, service, it),
            "requestedTaskCount": desired(service, it),
            "runningTaskCount": it.running,
            "pendingTaskCount": it.tasks - it.running,
        })
    };
    let sources =
        service.deployments.iter().filter(|it| it.number + 1 == number || (it.number < number && it.tasks > 0));
    let mut reply = summary(account, id, service, deployment);
    reply["updatedAt"] = account.date(deployment.finished.unwrap_or(deployment.started)).into();
    reply["sourceServiceRevisions"] = sources.map(revision).collect();
    reply["targetServiceRevision"] = revision(deployment);
    Some(reply)
}

fn summary(account: &Account, id: ServiceId, service: &Service, deployment: &Deployment) -> Value {
    let mut reply = json!({
        "serviceDeploymentArn": arn(account, id, service, deployment),
        "serviceArn": super::arn(account, service),
        "clusterArn": names::arn(account, names::CLUSTER, service.spec.cluster.as_str()),
        "createdAt": account.date(deployment.started),
        "startedAt": account.date(deployment.started),
        "status": status(service, deployment),
    });
    set_some(&mut reply, "finishedAt", deployment.finished.map(|time| account.date(time)));
    reply
}

fn status(service: &Service, deployment: &Deployment) -> &'static str {
    match deployment.finished {
        _ if deployment.is_complete => "SUCCESSFUL",
        None if service.status == ServiceStatus::Active => "IN_PROGRESS",
        _ => "STOPPED",
    }
}
