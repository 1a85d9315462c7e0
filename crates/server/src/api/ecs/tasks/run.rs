//! `RunTask`.

use plimsoll_cloud::ecs::{ClusterId, DefinitionId, Lack, Placement, RunTask, Started, TaskId};
use plimsoll_model::ecs::Tags;
use serde_json::{Map, json};

use super::notes::{self, CALLS, Call, Note};
use super::view::Viewer;
use crate::Account;
use crate::api::ecs::accepted::{self, fingerprint, member};
use crate::api::ecs::{definitions, names, tags, with_failures};
use crate::api::{Refusal, Reply, Request};

/// The members of the request that a task gives back as they came.
const ECHOED: [&str; 2] = ["overrides", "enableExecuteCommand"];

pub(super) fn run_task(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let key = request.text("clientToken").map(|token| format!("{}/{token}", cluster.0));
    if let Some(call) = key.as_ref().and_then(|key| account.records.get(&CALLS, key)) {
        if call.fingerprint != fingerprint(&request.0) {
            let message = "The client token is already associated with a RunTask request with other parameters.";
            return Err(Refusal::new("ConflictException", message));
        }
        let remembered = Vec::from_iter(call.tasks.into_iter().filter(|&id| account.cloud.task(id).is_some()));
        return Ok(reply(account, cluster, &remembered, &call.failures));
    }

    let command = command(account, cluster, request)?;
    let tags = task_tags(account, cluster, command.task_definition, request)?;
    let Started { tasks, failures } = account.cloud.run_task(&command)?;
    for &id in &tasks {
        let call = key.clone().filter(|_| tasks.last() == Some(&id));
        let note = Note { call, ..note(account, id, request) };
        notes::put(account, id, &note);
        if !tags.0.is_empty() {
            tags::set(account, &names::task_arn(account, cluster, id), &tags);
        }
    }
    let reply = reply(account, cluster, &tasks, &failures);
    if let Some(key) = key.filter(|_| !tasks.is_empty()) {
        account.records.put(&CALLS, &key, &Call { fingerprint: fingerprint(&request.0), tasks, failures });
    }
    Ok(reply)
}

fn command(account: &Account, cluster: ClusterId, request: &Request) -> Result<RunTask, Refusal> {
    Ok(RunTask {
        cluster: names::cluster_name(account, cluster).into(),
        task_definition: definitions::requested(account, request)?,
        count: request.number("count").map_or(1, |count| count.clamp(0, u32::MAX.into()) as u32),
        launch_type: member(request, "launchType")?,
        capacity_provider_strategy: accepted::strategy(account, request)?,
        placement: Placement {
            group: request.text("group").map(str::to_owned),
            strategies: member(request, "placementStrategy")?,
            constraints: member(request, "placementConstraints")?,
            zones: accepted::zones(account, request)?,
            ..Placement::default()
        },
        overrides: member(request, "overrides")?,
        started_by: request.text("startedBy").map(Into::into),
    })
}

fn task_tags(account: &Account, cluster: ClusterId, of: DefinitionId, request: &Request) -> Result<Tags, Refusal> {
    let mut tags = match request.text("propagateTags") {
        Some("SERVICE") => return Err(Refusal::Invalid("A standalone task has no service to take tags from.".into())),
        Some("TASK_DEFINITION") => tags::of(account, &names::definition_arn(account, of)),
        _ => Tags::default(),
    };
    tags.0.extend(tags::requested(request)?.0);
    if request.flag("enableECSManagedTags") {
        tags.0.insert("aws:ecs:clusterName".into(), names::cluster_name(account, cluster).into());
    }
    Ok(tags)
}

fn note(account: &Account, id: TaskId, request: &Request) -> Note {
    let echoed = ECHOED.iter().filter_map(|&member| Some((member.to_owned(), request.0.get(member)?.clone())));
    let mut members = Map::from_iter(echoed);
    let fargate = account.cloud.task(id).and_then(|task| task.fargate);
    if let Some(fargate) = fargate.filter(|_| request.text("launchType").is_none()) {
        members.insert("capacityProviderName".into(), super::view::fargate_provider(fargate.purchase).into());
    }
    Note { members, call: None }
}

fn reply(account: &Account, cluster: ClusterId, tasks: &[TaskId], failures: &[Lack]) -> serde_json::Value {
    let mut viewer = Viewer::new(account, cluster, true);
    let failures = failures.iter().map(|lack| json!({"reason": lack.code(), "detail": lack.to_string()}));
    with_failures("tasks", tasks.iter().map(|&id| viewer.task(id)), failures.collect())
}
