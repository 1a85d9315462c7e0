//! Services.

pub(super) mod deployments;
mod events;
mod view;
mod write;

use std::ops::Bound::{Excluded, Unbounded};

use plimsoll_cloud::Event;
use plimsoll_cloud::ecs::{self, ClusterId, Service, ServiceId, TaskId};
use plimsoll_model::Time;
use plimsoll_model::ecs::{LaunchType, SchedulingStrategy, Tags};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::accepted::{as_declared, member};
use super::{LISTS, at_most, includes, listed, look_up, names, tags, with_failures};
use crate::Account;
use crate::api::paging::Paging;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("CreateService", write::create),
        ("DeleteService", delete),
        ("DescribeServiceDeployments", deployments::describe),
        ("DescribeServices", describe),
        ("ListServiceDeployments", deployments::list),
        ("ListServices", list),
        ("UpdateService", write::update),
    ],
    observe: Some(observe),
};

#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The request that created it, with each update since.
    settings: Value,
    /// That of the request that created it, if that had a client token.
    fingerprint: Option<u64>,
}

/// By id.
const RECORDS: Shelf<Record> = Shelf::named("ecs.services");

fn record(account: &Account, id: ServiceId) -> Record {
    let declared = || {
        let settings = as_declared("CreateServiceRequest", &account.cloud.service(id)?.spec);
        Some(Record { settings, fingerprint: None })
    };
    account.records.get(&RECORDS, &id.0.to_string()).or_else(declared).unwrap_or_default()
}

/// A service by name or ARN, an inactive one included.
fn find(account: &Account, cluster: ClusterId, text: &str) -> Option<ServiceId> {
    let name = names::member_name(account, names::SERVICE, cluster, text)?;
    names::service(account, cluster, name).or_else(|| account.cloud.inactive_service(cluster, &name.into()))
}

pub(super) fn existing(account: &Account, cluster: ClusterId, text: &str) -> Result<ServiceId, Refusal> {
    find(account, cluster, text).ok_or_else(not_found)
}

fn not_found() -> Refusal {
    Refusal::new("ServiceNotFoundException", "Service not found.")
}

/// The one that a request's `cluster` and `service` mean. A service's ARN says which cluster it is in.
fn requested<'a>(account: &'a Account, request: &Request) -> Result<(ServiceId, &'a Service), Refusal> {
    let text = request.name("service");
    let in_arn = || Some(names::parse(account, text)?.1.split_once('/')?.0);
    let id = existing(account, names::cluster(account, request.text("cluster").or_else(in_arn))?, text)?;
    Ok((id, account.cloud.service(id).ok_or_else(not_found)?))
}

fn arn(account: &Account, service: &Service) -> String {
    account.arn("ecs", format_args!("{}/{}/{}", names::SERVICE, service.spec.cluster, service.spec.service_name))
}

/// `None` for a service that goes by a capacity provider strategy.
fn launch_type(service: &Service) -> Option<LaunchType> {
    service.strategy.is_empty().then(|| service.spec.launch_type.unwrap_or(LaunchType::Ec2))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let (found, failures) = look_up(account, names::SERVICE, cluster, at_most(10, request, "services")?, find);
    let services = found.into_iter().map(|id| view::service(account, id, includes(request, "TAGS")));
    Ok(with_failures("services", services, failures))
}

fn list(account: &mut Account, request: &Request) -> Reply {
    let cluster = account.cloud.cluster(names::cluster(account, request.text("cluster"))?);
    let by: Option<LaunchType> = member(request, "launchType")?;
    let scheduling: Option<SchedulingStrategy> = member(request, "schedulingStrategy")?;
    let is_wanted = |service: &&Service| {
        by.is_none_or(|by| launch_type(service) == Some(by))
            && scheduling.is_none_or(|scheduling| scheduling == service.spec.scheduling_strategy)
            && request.text("resourceManagementType") != Some("ECS")
    };
    let page = Paging { default_size: 10, ..LISTS }.page(request, |after: Option<String>| {
        let range = (after.as_deref().map_or(Unbounded, Excluded), Unbounded);
        let ids = cluster.map(|cluster| cluster.services.range::<str, _>(range)).into_iter().flatten();
        let services = ids.filter_map(|(_, &id)| account.cloud.service(id)).filter(is_wanted);
        services.map(|service| (service.spec.service_name.to_string(), service))
    })?;
    Ok(listed("serviceArns", page, |service| arn(account, service)))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = requested(account, request)?;
    account.cloud.delete_service(id, request.flag("force"))?;
    Ok(json!({"service": view::service(account, id, false)}))
}

fn observe(account: &mut Account, time: Time, event: &Event) {
    let Event::Ecs(event) = event else { return };
    let created = match *event {
        ecs::Event::TaskQueued { task, .. } | ecs::Event::FargateTaskLaunched { task, .. } => Some(task),
        ecs::Event::TaskPlaced { task, .. } => {
            account.cloud.task(task).and_then(|it| it.lack.is_none().then_some(task))
        }
        _ => None,
    };
    match created {
        Some(task) => {
            events::task_started(account, time, task);
            propagate_tags(account, task);
        }
        None => events::observe(account, time, event),
    }
}

fn propagate_tags(account: &mut Account, task_id: TaskId) -> Option<()> {
    let task = account.cloud.task(task_id)?;
    let (service, settings) = (account.cloud.service(task.service?)?, record(account, task.service?).settings);
    let definition = account.cloud.profile(task.profile)?.definition;
    let mut tags = match settings["propagateTags"].as_str() {
        Some("SERVICE") => tags::of(account, &arn(account, service)),
        Some("TASK_DEFINITION") => tags::of(account, &names::definition_arn(account, definition)),
        _ => Tags::default(),
    };
    if settings["enableECSManagedTags"] == true {
        tags.0.insert("aws:ecs:clusterName".into(), service.spec.cluster.to_string());
        tags.0.insert("aws:ecs:serviceName".into(), service.spec.service_name.to_string());
    }
    let arn = (!tags.0.is_empty()).then(|| names::task_arn(account, service.cluster, task_id))?;
    tags::set(account, &arn, &tags);
    Some(())
}
