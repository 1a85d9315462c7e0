//! Container instances.

use plimsoll_cloud::Event;
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::ecs::{self, ClusterId, TaskState};
use plimsoll_model::ecs::query::Query;
use plimsoll_model::ecs::{Cluster, Port, Protocol, Tags};
use plimsoll_model::{Resources, Time};
use serde_json::{Value, json};

use super::accepted::set_some;
use super::{LISTS, at_most, includes, listed, look_up, names, tags};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("DeregisterContainerInstance", deregister),
        ("DescribeContainerInstances", describe),
        ("ListContainerInstances", list),
        ("UpdateContainerInstancesState", update_state),
    ],
    observe: Some(drop_tags),
};

fn list(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let query = request.text("filter").map(str::parse::<Query>).transpose();
    let query = query.map_err(|error| Refusal::Invalid(format!("The filter is invalid: {error}")))?;
    let is_draining = request.text("status").map(|status| status == "DRAINING");
    // Registering and deregistering take no time, so no instance has the other statuses.
    let can_match = matches!(request.text("status"), None | Some("ACTIVE" | "DRAINING"));
    let page = LISTS.page(request, |after| {
        let hosts = account.cloud.list_hosts(cluster, is_draining, after).take_while(|_| can_match);
        hosts.filter(|&id| query.as_ref().is_none_or(|query| account.cloud.is_member_of(id, query))).map(|id| (id, id))
    })?;
    Ok(listed("containerInstanceArns", page, |id| names::container_instance_arn(account, cluster, id)))
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    let (cluster, found, failures) = requested(account, request, 100)?;
    let instances = found.into_iter().map(|id| {
        let mut instance = described(account, id);
        if includes(request, "TAGS") {
            instance["tags"] = tags::list(&tags::of(account, &names::container_instance_arn(account, cluster, id)));
        }
        if includes(request, "CONTAINER_INSTANCE_HEALTH") {
            let status = if account.cloud.is_impaired(id) { "IMPAIRED" } else { "OK" };
            instance["healthStatus"] = json!({"overallStatus": status});
        }
        instance
    });
    Ok(super::with_failures("containerInstances", instances, failures))
}

fn update_state(account: &mut Account, request: &Request) -> Reply {
    let (_, found, failures) = requested(account, request, 10)?;
    let is_draining = match request.name("status") {
        "ACTIVE" => false,
        "DRAINING" => true,
        _ => return Err(Refusal::Invalid("Container instance status should be one of [ACTIVE, DRAINING]".into())),
    };
    found.iter().try_for_each(|&id| account.cloud.update_container_instance_state(id, is_draining))?;
    Ok(super::with_failures("containerInstances", found.into_iter().map(|id| described(account, id)), failures))
}

fn deregister(account: &mut Account, request: &Request) -> Reply {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let id = names::container_instance(account, cluster, request.name("containerInstance"));
    let id = id.ok_or_else(|| Refusal::Invalid("Referenced container instance not found.".into()))?;
    let mut instance = described(account, id);
    account.cloud.deregister_container_instance(id, request.flag("force"))?;
    (instance["status"], instance["agentConnected"]) = ("INACTIVE".into(), false.into());
    Ok(json!({"containerInstance": instance}))
}

fn requested(
    account: &Account,
    request: &Request,
    most: usize,
) -> Result<(ClusterId, Vec<InstanceId>, Vec<Value>), Refusal> {
    let cluster = names::cluster(account, request.text("cluster"))?;
    let asked = at_most(most, request, "containerInstances")?;
    let (found, failures) = look_up(account, names::CONTAINER_INSTANCE, cluster, asked, names::container_instance);
    Ok((cluster, found, failures))
}

fn described(account: &Account, id: InstanceId) -> Value {
    let cloud = &account.cloud;
    let Some(host) = cloud.host(id) else { return json!({}) };
    let is_pending = |task: &&_| cloud.task(**task).is_some_and(|task| task.state == TaskState::Pending);
    let pending = host.tasks.iter().filter(is_pending).count();
    let mut instance = json!({
        "containerInstanceArn": names::container_instance_arn(account, host.cluster, id),
        "ec2InstanceId": id,
        "status": if host.drain.is_some() { "DRAINING" } else { "ACTIVE" },
        "agentConnected": true,
        "runningTasksCount": host.tasks.len() - pending,
        "pendingTasksCount": pending,
        "registeredAt": account.date(host.registered_at),
        "attachments": [],
        "tags": [],
    });
    instance["registeredResources"] = resources(id, host.registered, host.agent_ports());
    instance["remainingResources"] = resources(id, host.free, &host.ports);
    instance["attributes"] = host.attributes().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let provider = host.provider.and_then(|provider| cloud.provider(provider));
    set_some(&mut instance, "capacityProviderName", provider.map(|provider| provider.spec.name.as_str()));
    instance
}

/// Ports are listed when they are taken, and GPUs when they are free.
fn resources(id: InstanceId, amounts: Resources, ports: &[Port]) -> Value {
    let number = |name: &str, value: u32| json!({"name": name, "type": "INTEGER", "doubleValue": 0.0, "longValue": 0, "integerValue": value});
    let set = |name: &str, values: Value| {
        let mut resource = number(name, 0);
        (resource["type"], resource["stringSetValue"]) = ("STRINGSET".into(), values);
        resource
    };
    let taken = |protocol| ports.iter().filter(|it| it.protocol == protocol).map(|it| it.number.to_string()).collect();
    let gpus = (amounts.gpu > 0).then(|| set("GPU", (0..amounts.gpu).map(|gpu| format!("GPU-{id}-{gpu}")).collect()));
    let always = [
        number("CPU", amounts.cpu),
        number("MEMORY", amounts.memory_mib),
        set("PORTS", taken(Protocol::Tcp)),
        set("PORTS_UDP", taken(Protocol::Udp)),
    ];
    always.into_iter().chain(gpus).collect()
}

fn drop_tags(account: &mut Account, _: Time, event: &Event) {
    let &Event::Ecs(ecs::Event::InstanceDeregistered { instance: id }) = event else { return };
    let name = account.cloud.instance(id).and_then(|instance| instance.agent().cluster.as_ref());
    if let Some(cluster) = account.cloud.cluster_id(name.map_or(Cluster::DEFAULT_NAME, |name| name.as_str())) {
        tags::set(account, &names::container_instance_arn(account, cluster, id), &Tags::default());
    }
}
