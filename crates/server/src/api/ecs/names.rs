//! The ARN of each kind of resource, and the way back from a name or an ARN.

use plimsoll_cloud::Luck;
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::ecs::{ClusterId, DefinitionId, ServiceId, TaskId};
use plimsoll_model::ecs::Cluster;

use crate::Account;
use crate::api::Refusal;

/// The kinds of resource, as ARNs spell them.
pub const CLUSTER: &str = "cluster";
pub const PROVIDER: &str = "capacity-provider";
pub const DEFINITION: &str = "task-definition";
pub const SERVICE: &str = "service";
pub const TASK: &str = "task";
pub const CONTAINER_INSTANCE: &str = "container-instance";

/// `name` as an ARN, unless it is one.
pub fn arn(account: &Account, kind: &str, name: &str) -> String {
    if name.starts_with("arn:") { name.to_owned() } else { account.arn("ecs", format_args!("{kind}/{name}")) }
}

/// The kind of resource in an ARN of this account and region, and the path after that.
pub fn parse<'a>(account: &Account, arn: &'a str) -> Option<(&'a str, &'a str)> {
    arn.strip_prefix(&account.arn("ecs", ""))?.split_once('/')
}

/// The path in an ARN of this kind. Any other text stays whole, so a foreign ARN names nothing.
pub fn name<'a>(account: &Account, kind: &str, text: &'a str) -> &'a str {
    parse(account, text).filter(|(found, _)| *found == kind).map_or(text, |(_, path)| path)
}

/// The cluster that a request's `cluster` member means.
pub fn cluster(account: &Account, text: Option<&str>) -> Result<ClusterId, Refusal> {
    let id = account.cloud.cluster_id(name(account, CLUSTER, text.unwrap_or(Cluster::DEFAULT_NAME)));
    id.ok_or_else(|| Refusal::new("ClusterNotFoundException", "Cluster not found."))
}

pub fn cluster_name(account: &Account, id: ClusterId) -> &str {
    account.cloud.cluster(id).map_or("", |cluster| cluster.spec.cluster_name.as_str())
}

pub fn cluster_arn(account: &Account, id: ClusterId) -> String {
    arn(account, CLUSTER, cluster_name(account, id))
}

pub fn definition(account: &Account, text: &str) -> Option<DefinitionId> {
    account.cloud.definition_id(name(account, DEFINITION, text))
}

pub fn definition_arn(account: &Account, id: DefinitionId) -> String {
    let name = account.cloud.definition(id).map(|it| format!("{}:{}", it.spec.family, it.revision));
    arn(account, DEFINITION, &name.unwrap_or_default())
}

/// The ARN of a service, task or container instance of `cluster`, from its name or id; an ARN stays as it is.
pub fn member_arn(account: &Account, kind: &str, cluster: ClusterId, name: &str) -> String {
    if name.starts_with("arn:") {
        return name.to_owned();
    }
    account.arn("ecs", format_args!("{kind}/{}/{name}", cluster_name(account, cluster)))
}

/// The name or id of a service, task or container instance; `None` if its ARN has another cluster.
pub fn member_name<'a>(account: &Account, kind: &str, cluster: ClusterId, text: &'a str) -> Option<&'a str> {
    let path = name(account, kind, text);
    path.split_once('/').map_or(Some(path), |(owner, name)| (owner == cluster_name(account, cluster)).then_some(name))
}

pub fn service(account: &Account, cluster: ClusterId, text: &str) -> Option<ServiceId> {
    account.cloud.cluster(cluster)?.services.get(member_name(account, SERVICE, cluster, text)?).copied()
}

pub fn task(account: &Account, cluster: ClusterId, text: &str) -> Option<TaskId> {
    let id = TaskId(number_of(TASK, member_name(account, TASK, cluster, text)?)?);
    (account.cloud.profile(account.cloud.task(id)?.profile)?.cluster == cluster).then_some(id)
}

pub fn task_arn(account: &Account, cluster: ClusterId, id: TaskId) -> String {
    member_arn(account, TASK, cluster, &long_id(TASK, id.0))
}

pub fn container_instance(account: &Account, cluster: ClusterId, text: &str) -> Option<InstanceId> {
    let id = InstanceId(number_of(CONTAINER_INSTANCE, member_name(account, CONTAINER_INSTANCE, cluster, text)?)?);
    (account.cloud.host(id)?.cluster == cluster).then_some(id)
}

pub fn container_instance_arn(account: &Account, cluster: ClusterId, id: InstanceId) -> String {
    member_arn(account, CONTAINER_INSTANCE, cluster, &long_id(CONTAINER_INSTANCE, id.0))
}

/// 32 hex digits that look as random as ECS's, and end in the number that they stand for.
pub fn long_id(kind: &str, number: u32) -> String {
    let luck = Luck::new(number.into()).of(kind);
    format!("{:016x}{:08x}{number:08x}", luck.rank(), luck.nth(1).rank() >> 32)
}

/// The reverse of [`long_id`].
pub fn number_of(kind: &str, id: &str) -> Option<u32> {
    u32::from_str_radix(id.get(24..)?, 16).ok().filter(|&number| long_id(kind, number) == id)
}

/// The same UUID for the same `seed`.
pub fn uuid(seed: &str) -> String {
    let luck = Luck::new(0).of(seed);
    let hex = format!("{:016x}{:016x}", luck.rank(), luck.nth(1).rank());
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

/// The name of the scaling policy that managed scaling puts on a provider's group.
pub fn managed_policy(provider: &str) -> String {
    format!("ECSManagedAutoScalingPolicy-{}", uuid(provider))
}
