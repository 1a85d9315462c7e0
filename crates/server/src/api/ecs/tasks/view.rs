//! A task as a reply has it. Pages of tasks are what clients read most, so no value here is built and then copied.

use std::collections::BTreeMap;

use plimsoll_cloud::ecs::{ClusterId, DefinitionId, Lack, Stop, Task, TaskId, TaskState};
use plimsoll_model::{Purchase, Time};
use serde_json::{Map, Value, json};

use super::notes;
use crate::Account;
use crate::api::ecs::services::deployments;
use crate::api::ecs::{definitions, names, tags};

/// The sizes of a container, which a definition gives as numbers and a task as text.
const SIZES: [&str; 3] = ["cpu", "memory", "memoryReservation"];

/// Describes tasks of one cluster, and reads each of their definitions once.
pub(super) struct Viewer<'a> {
    account: &'a Account,
    cluster: ClusterId,
    with_tags: bool,
    /// The ARN and the containers of each.
    definitions: BTreeMap<DefinitionId, (String, Vec<Value>)>,
}

struct Members(Map<String, Value>);

impl Members {
    fn set(&mut self, member: &str, value: impl Into<Value>) {
        self.0.insert(member.to_owned(), value.into());
    }

    fn set_some(&mut self, member: &str, value: Option<impl Into<Value>>) {
        value.into_iter().for_each(|value| self.set(member, value));
    }
}

impl<'a> Viewer<'a> {
    pub fn new(account: &'a Account, cluster: ClusterId, with_tags: bool) -> Self {
        Self { account, cluster, with_tags, definitions: BTreeMap::new() }
    }

    pub fn task(&mut self, id: TaskId) -> Value {
        let (account, cloud) = (self.account, &self.account.cloud);
        let Some((task, profile)) = cloud.task(id).and_then(|task| Some((task, cloud.profile(task.profile)?))) else {
            return json!({});
        };
        let arn = names::task_arn(account, self.cluster, id);
        let mut members = Members(Map::with_capacity(28));
        members.set("taskArn", arn.as_str());
        members.set("clusterArn", names::cluster_arn(account, self.cluster));
        members.set("group", cloud.task_group(task.profile));
        let deployment = task.service.map(|service| deployments::id(service, task.deployment));
        members.set_some("startedBy", deployment.or_else(|| task.started_by.as_deref().map(str::to_owned)));
        members.set("enableExecuteCommand", false);
        members.set("attachments", json!([]));
        members.set("tags", if self.with_tags { tags::list(&tags::of(account, &arn)) } else { json!([]) });
        self.add_place(task, &mut members);
        self.add_life(task, &mut members);
        members.0.extend(notes::of(account, id).into_iter().flat_map(|note| note.members));

        let (definition_arn, containers) = self.definitions.entry(profile.definition).or_insert_with(|| {
            let Value::Array(containers) =
                definitions::accepted(account, profile.definition)["containerDefinitions"].take()
            else {
                return Default::default();
            };
            (names::definition_arn(account, profile.definition), containers)
        });
        members.set("taskDefinitionArn", definition_arn.as_str());
        let overrides = members.0.entry("overrides").or_insert_with(|| json!({}));
        if overrides.get("containerOverrides").is_none() {
            overrides["containerOverrides"] = containers.iter().map(|it| json!({"name": it["name"]})).collect();
        }
        let containers = containers.iter().map(|it| container(task, &arn, it, &overrides["containerOverrides"]));
        let containers = Value::from_iter(containers);
        members.set("containers", containers);
        members.0.into()
    }

    /// Where the task is, and what it takes there.
    fn add_place(&self, task: &Task, members: &mut Members) {
        let cloud = &self.account.cloud;
        members.set("launchType", json!(cloud.launch_type(task)));
        let size = task.fargate.map_or((task.size.cpu, task.size.memory_mib), |it| (it.size.cpu, it.size.memory_mib));
        members.set("cpu", size.0.to_string());
        members.set("memory", size.1.to_string());
        let provider = task.provider.and_then(|provider| cloud.provider(provider));
        members.set_some("capacityProviderName", provider.map(|provider| provider.spec.name.as_str()));
        if let Some(id) = task.instance {
            members.set("containerInstanceArn", names::container_instance_arn(self.account, self.cluster, id));
            members.set_some("availabilityZone", cloud.instance(id).map(|instance| instance.zone.as_str()));
        }
        if let Some(fargate) = task.fargate {
            let service = task.service.and_then(|service| cloud.service(service));
            let by_strategy = service.is_some_and(|service| !service.strategy.is_empty());
            members.set_some("capacityProviderName", by_strategy.then(|| fargate_provider(fargate.purchase)));
            members.set("platformVersion", "1.4.0");
            members.set("platformFamily", "Linux");
        }
    }

    fn add_life(&self, task: &Task, members: &mut Members) {
        let date = |time: Time| self.account.date(time);
        members.set("lastStatus", json!(task.state));
        members.set("desiredStatus", if task.is_told_to_stop() { "STOPPED" } else { "RUNNING" });
        members.set("healthStatus", "UNKNOWN");
        members.set("version", task.state as u8 + 1);
        members.set("createdAt", date(task.created));
        members.set_some("startedAt", task.started.map(date));
        members.set_some("connectivity", task.started.and(Some("CONNECTED")));
        members.set_some("stoppingAt", task.stopping.map(date));
        members.set_some("executionStoppedAt", task.started.and(task.stopped).map(date));
        members.set_some("stoppedAt", task.stopped.map(date));
        if let Some(stop) = task.stop {
            let (code, reason) = explain(task, stop);
            members.set("stopCode", code);
            members.set("stoppedReason", reason);
        }
    }
}

pub(super) fn fargate_provider(purchase: Purchase) -> &'static str {
    if purchase == Purchase::Spot { "FARGATE_SPOT" } else { "FARGATE" }
}

fn container(task: &Task, task_arn: &str, definition: &Value, overrides: &Value) -> Value {
    let name = definition["name"].as_str().unwrap_or_default();
    let changes = overrides.as_array().and_then(|each| each.iter().find(|changes| changes["name"] == name));
    let arn = task_arn.replacen(":task/", ":container/", 1);
    let mut members = Members(Map::with_capacity(12));
    members.set("containerArn", format!("{arn}/{}", names::uuid(&format!("{task_arn}/{name}"))));
    members.set("taskArn", task_arn);
    members.set("name", name);
    members.set_some("image", definition["image"].as_str());
    let status = match task.state {
        TaskState::Provisioning | TaskState::Pending => "PENDING",
        TaskState::Running | TaskState::Stopping => "RUNNING",
        TaskState::Stopped => "STOPPED",
    };
    members.set("lastStatus", status);
    members.set("healthStatus", "UNKNOWN");
    members.set("networkInterfaces", json!([]));
    members.set_some("exitCode", (task.stop == Some(Stop::Exited)).then_some(0));
    members.set("cpu", "0");
    for size in SIZES {
        let amount = changes.and_then(|changes| changes.get(size)).or_else(|| definition.get(size));
        members.set_some(size, amount.map(Value::to_string));
    }
    members.0.into()
}

/// The stop code and the reason, as ECS words them.
fn explain(task: &Task, stop: Stop) -> (&'static str, String) {
    let deployment = task.service.map(|service| deployments::id(service, task.deployment)).unwrap_or_default();
    let scheduler = |reason| ("ServiceSchedulerInitiated", reason);
    match stop {
        Stop::Exited => ("EssentialContainerExited", "Essential container in task exited".into()),
        Stop::Requested => ("UserInitiated", "Task stopped by user".into()),
        Stop::ScaleIn | Stop::Deployment => {
            scheduler(format!("Scaling activity initiated by (deployment {deployment})"))
        }
        Stop::Rebalanced => scheduler(format!("Availability-zone rebalancing initiated by (deployment {deployment})")),
        Stop::Drained => scheduler("Container instance is draining".into()),
        Stop::TimedOut => {
            ("TaskFailedToStart", format!("TaskFailedToStart: {}", task.lack.unwrap_or(Lack::NoInstances).code()))
        }
        Stop::SpotInterruption => ("SpotInterruption", "Your Spot Task was interrupted.".into()),
        Stop::InstanceLost => {
            let instance = task.instance.map(|id| id.to_string()).unwrap_or_default();
            ("TerminationNotice", format!("Host EC2 (instance {instance}) stopped/terminated."))
        }
    }
}
