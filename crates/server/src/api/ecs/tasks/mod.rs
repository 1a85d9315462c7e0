//! Tasks.

mod notes;
mod protection;
mod run;
mod view;

use plimsoll_cloud::ecs::{ClusterId, Facet, TaskId};
use plimsoll_model::ecs::LaunchType;
use serde_json::{Value, json};

use self::view::Viewer;
use super::services::{self, deployments};
use super::{LISTS, accepted, at_most, includes, listed, look_up, names, with_failures};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("DescribeTasks", describe),
        ("GetTaskProtection", protection::get),
        ("ListTasks", list),
        ("RunTask", run::run_task),
        ("StopTask", stop),
        ("UpdateTaskProtection", protection::update),
    ],
    observe: Some(notes::expire),
};

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (cluster, found, failures) = requested(account, request, 100)?;
    let mut viewer = Viewer::new(account, cluster, includes(request, "TAGS"));
    Ok(with_failures("tasks", found.into_iter().map(|id| viewer.task(id)), failures))
}

fn stop(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let id = names::task(account, cluster, request.name("task"));
    let id = id.ok_or_else(|| Refusal::Invalid("The referenced task was not found.".into()))?;
    let is_first = account.cloud.task(id).is_some_and(|task| !task.is_told_to_stop());
    account.cloud.stop_task(id)?;
    if let Some(reason) = request.text("reason").filter(|_| is_first) {
        let mut note = notes::of(account, id).unwrap_or_default();
        note.members.insert("stoppedReason".into(), reason.into());
        notes::put(account, id, &note);
    }
    Ok(json!({"task": Viewer::new(account, cluster, false).task(id)}))
}

fn list(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let mut facets = facets(account, cluster, request)?;
    // A service's tasks are started by one of its deployments.
    let deployment = request.text("startedBy").and_then(deployments::from_id);
    facets.extend(match deployment {
        Some((service, _)) => Some(Facet::Service(service)),
        None => request.text("startedBy").map(|label| Facet::StartedBy(label.into())),
    });
    let is_of_deployment =
        |id: &TaskId| deployment.is_none_or(|(_, n)| account.cloud.task(*id).is_some_and(|task| task.deployment == n));
    // No task is ever desired to be `PENDING`, and `daemonName` means a managed daemon, of which there are none.
    let status = request.text("desiredStatus");
    let can_match = status != Some("PENDING") && request.text("daemonName").is_none();
    let page = LISTS.page(request, |after: Option<u32>| {
        let tasks = account.cloud.list_tasks(cluster, status == Some("STOPPED"), facets, after.map(TaskId));
        tasks.take_while(|_| can_match).filter(is_of_deployment).map(|id| (id.0, id))
    })?;
    Ok(listed("taskArns", page, |id| names::task_arn(account, cluster, id)))
}

fn facets(account: &Account, cluster: ClusterId, request: &Request) -> Result<Vec<Facet>, Refusal> {
    let instance = request.text("containerInstance").map(|text| {
        let id = names::container_instance(account, cluster, text);
        id.map(Facet::Instance).ok_or_else(|| Refusal::Invalid("Referenced container instance not found.".into()))
    });
    let service =
        request.text("serviceName").map(|text| services::existing(account, cluster, text).map(Facet::Service));
    let family = request.text("family").map(|family| Ok(Facet::Family(family.into())));
    let launch_type = accepted::member::<Option<LaunchType>>(request, "launchType")?.map(Facet::LaunchType).map(Ok);
    [instance, service, family, launch_type].into_iter().flatten().collect()
}

/// The request's cluster, those of its `tasks` that exist, and a failure for each of the others.
fn requested(
    account: &Account,
    request: &Request,
    most: usize,
) -> Result<(ClusterId, Vec<TaskId>, Vec<Value>), Refusal> {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let (found, failures) = look_up(account, names::TASK, cluster, at_most(most, request, "tasks")?, names::task);
    Ok((cluster, found, failures))
}
