//! Task definitions.

use std::ops::Bound::{Excluded, Included};

use plimsoll_cloud::ecs::{Definition, DefinitionId, DefinitionStatus};
use plimsoll_model::ecs::{NetworkMode, TaskDefinition, validate_name};
use serde_json::{Value, json};

use super::accepted::{as_declared, default_to, set_some};
use super::{LISTS, at_most, includes, listed, names, tags};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic, request};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("DeleteTaskDefinitions", delete),
        ("DeregisterTaskDefinition", deregister),
        ("DescribeTaskDefinition", describe),
        ("ListTaskDefinitionFamilies", list_families),
        ("ListTaskDefinitions", list),
        ("RegisterTaskDefinition", register),
    ],
    observe: None,
};

/// By id.
const ACCEPTED: Shelf<Value> = Shelf::named("ecs.task_definitions");

/// The request that registered a revision.
pub(super) fn accepted(account: &Account, id: DefinitionId) -> Value {
    let declared = || Some(as_declared("RegisterTaskDefinitionRequest", &account.cloud.definition(id)?.spec));
    account.records.get(&ACCEPTED, &id.0.to_string()).or_else(declared).unwrap_or_default()
}

/// The revision that a task or a service asks for.
pub(super) fn requested(account: &Account, request: &Request) -> Result<DefinitionId, Refusal> {
    let id = names::definition(account, request.name("taskDefinition"));
    id.ok_or_else(|| Refusal::new("ClientException", "TaskDefinition not found."))
}

fn register(account: &mut Account, request: &Request) -> Reply {
    if let Some(violation) = validate_name("family", request.name("family")) {
        return Err(Refusal::new("ClientException", violation.message));
    }
    let tags = tags::requested(request)?;
    let mut spec: TaskDefinition = request::read(&request.0)?;
    spec.unmodelled.clear();
    let id = account.cloud.register_task_definition(spec)?;
    account.records.put(&ACCEPTED, &id.0.to_string(), &request.0);
    tags::set(account, &names::definition_arn(account, id), &tags);
    let mut reply = json!({"taskDefinition": described(account, id)});
    set_some(&mut reply, "tags", (!tags.0.is_empty()).then(|| tags::list(&tags)));
    Ok(reply)
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let id = names::definition(account, request.name("taskDefinition"));
    let id = id.ok_or_else(|| Refusal::new("ClientException", "Unable to describe task definition."))?;
    let tags = includes(request, "TAGS").then(|| tags::of(account, &names::definition_arn(account, id)));
    Ok(json!({"taskDefinition": described(account, id), "tags": tags::list(&tags.unwrap_or_default())}))
}

fn deregister(account: &mut Account, request: &Request) -> Reply {
    let id = revision(account, request.name("taskDefinition")).map_err(|why| Refusal::new("ClientException", why))?;
    account.cloud.deregister_task_definition(id)?;
    Ok(json!({"taskDefinition": described(account, id)}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (mut deleted, mut failures) = (Vec::new(), Vec::new());
    for name in at_most(10, request, "taskDefinitions")? {
        let outcome = revision(account, name).map_err(str::to_owned).and_then(|id| {
            let refused = account.cloud.delete_task_definition(id).err();
            refused.and_then(|error| error.violations.into_iter().next()).map_or(Ok(id), |it| Err(it.message))
        });
        match outcome {
            Ok(id) => deleted.push(described(account, id)),
            Err(reason) => {
                failures.push(json!({"arn": names::arn(account, names::DEFINITION, name), "reason": reason}))
            }
        }
    }
    Ok(json!({"taskDefinitions": deleted, "failures": failures}))
}

/// Where a family alone will not do.
fn revision(account: &Account, text: &str) -> Result<DefinitionId, &'static str> {
    if !names::name(account, names::DEFINITION, text).contains(':') {
        return Err("Revision is missing");
    }
    names::definition(account, text).ok_or("The specified task definition does not exist.")
}

fn list(account: &mut Account, request: &Request) -> Reply {
    let status = match request.text("status") {
        Some("INACTIVE") => DefinitionStatus::Inactive,
        Some("DELETE_IN_PROGRESS") => DefinitionStatus::DeleteInProgress,
        _ => DefinitionStatus::Active,
    };
    // In spite of its name, `familyPrefix` is a whole family here.
    let (family, is_descending) = (request.text("familyPrefix").map(Into::into), request.text("sort") == Some("DESC"));
    let page = LISTS.page(request, |after: Option<u32>| {
        account.cloud.list_definitions(status, family, is_descending, after.map(DefinitionId)).map(|id| (id.0, id))
    })?;
    Ok(listed("taskDefinitionArns", page, |id| names::definition_arn(account, id)))
}

fn list_families(account: &mut Account, request: &Request) -> Reply {
    let prefix = request.name("familyPrefix");
    let wanted = request.text("status").filter(|&status| status != "ALL").map(|status| status == "ACTIVE");
    let page = LISTS.page(request, |after: Option<String>| {
        let families = account.cloud.list_families(after.as_deref().map_or(Included(prefix), Excluded));
        families
            .take_while(|(family, _)| family.as_str().starts_with(prefix))
            .filter(|(_, is_active)| wanted.is_none_or(|wanted| wanted == *is_active))
            .map(|(family, _)| (family.to_string(), family))
    })?;
    Ok(listed("families", page, ToString::to_string))
}

fn described(account: &Account, id: DefinitionId) -> Value {
    let Some(definition @ Definition { spec, .. }) = account.cloud.definition(id) else { return json!({}) };
    let mut reply = accepted(account, id);
    reply.as_object_mut().map(|members| members.shift_remove("tags"));
    for container in reply["containerDefinitions"].as_array_mut().into_iter().flatten() {
        complete_container(container, spec.network_mode);
    }
    default_to(
        &mut reply,
        json!({
            "taskDefinitionArn": names::definition_arn(account, id),
            "revision": definition.revision,
            "status": definition.status,
            "volumes": [],
            "placementConstraints": [],
            "compatibilities": compatibilities(spec),
            "registeredAt": account.date(definition.registered),
            "registeredBy": account.root_arn(),
        }),
    );
    set_some(&mut reply, "cpu", spec.task_cpu().map(|units| units.to_string()));
    set_some(&mut reply, "memory", spec.task_memory().map(|mib| mib.to_string()));
    set_some(&mut reply, "deregisteredAt", definition.deregistered.map(|time| account.date(time)));
    set_some(&mut reply, "deleteRequestedAt", definition.delete_requested.map(|time| account.date(time)));
    // A stack's definition has this structure whether or not it set a size.
    if spec.ephemeral_storage.size_in_gib == 0 {
        reply.as_object_mut().map(|members| members.shift_remove("ephemeralStorage"));
    }
    reply
}

fn complete_container(container: &mut Value, mode: NetworkMode) {
    let defaults = json!({
        "cpu": 0, "portMappings": [], "essential": true,
        "environment": [], "mountPoints": [], "volumesFrom": [], "systemControls": [],
    });
    default_to(container, defaults);
    for mapping in container["portMappings"].as_array_mut().into_iter().flatten() {
        let mut defaults = json!({"protocol": "tcp"});
        let port = mapping["containerPort"].as_i64();
        set_some(&mut defaults, "hostPort", port.map(|port| if mode == NetworkMode::Bridge { 0 } else { port }));
        default_to(mapping, defaults);
    }
}

fn compatibilities(spec: &TaskDefinition) -> Vec<&'static str> {
    let is_awsvpc = spec.network_mode == NetworkMode::Awsvpc;
    let each = [
        ("EXTERNAL", !is_awsvpc),
        ("EC2", true),
        ("FARGATE", is_awsvpc && spec.task_cpu().and(spec.task_memory()).is_some()),
        ("MANAGED_INSTANCES", is_awsvpc || spec.network_mode == NetworkMode::Host),
    ];
    each.into_iter().filter_map(|(kind, holds)| holds.then_some(kind)).collect()
}
