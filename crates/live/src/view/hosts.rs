//! Container instances.

use std::collections::BTreeSet;

use aws_sdk_ecs::types::{ContainerInstance, ContainerInstanceField, Resource};
use plimsoll_model::ecs::{Port, Protocol};
use plimsoll_model::{Resources, Time};

use super::reader::PAGE;
use super::tasks::time;
use super::{Doubt, Host, HostId, HostStatus, InstanceId, Reader};
use crate::Result;

impl Reader {
    /// All are described each time, as their status and their counts of tasks change.
    pub(super) async fn read_hosts(&mut self) -> Result<()> {
        let request = self.aws.ecs.list_container_instances().cluster(&self.cluster).max_results(PAGE as i32);
        let arns = request.into_paginator().items().send().try_collect().await?;
        let listed = BTreeSet::from_iter(arns.iter().map(|arn| HostId::from(arn.as_str())));
        let wanted = BTreeSet::from_iter(listed.iter().chain(self.view.hosts.keys()).cloned());
        let undescribed = self.describe_hosts(&Vec::from_iter(wanted)).await?;
        self.view.doubts.extend(undescribed.into_iter().filter(|id| listed.contains(id)).map(Doubt::undescribed));
        let live = self.view.hosts.values().filter(|it| matches!(it.status, HostStatus::Active | HostStatus::Draining));
        self.view.doubts.extend(live.filter(|host| !listed.contains(&host.id)).map(|host| Doubt::unlisted(&host.id)));
        Ok(())
    }

    /// Whether the instance has a container instance in the cluster by now.
    pub async fn has_registered(&self, instance: &InstanceId) -> Result<bool> {
        let request = self.aws.ecs.list_container_instances().cluster(&self.cluster);
        let pages = request.filter(format!("ec2InstanceId in ['{instance}']")).into_paginator();
        Ok(!pages.items().send().try_collect().await?.is_empty())
    }

    /// Gives those that ECS did not describe. They leave the view, as do those that have deregistered.
    pub(super) async fn describe_hosts(&mut self, ids: &[HostId]) -> Result<Vec<HostId>> {
        let mut undescribed = Vec::new();
        for some in ids.chunks(PAGE) {
            let request = self.aws.ecs.describe_container_instances().cluster(&self.cluster);
            let request = request.set_container_instances(Some(some.iter().map(ToString::to_string).collect()));
            let reply = request.include(ContainerInstanceField::Tags).send().await?;
            for id in some {
                self.view.hosts.remove(id);
                self.least_tasks.remove(id);
            }
            let mut open = BTreeSet::from_iter(some);
            for described in reply.container_instances() {
                let host = host(described);
                open.remove(&host.id);
                if described.status() != Some("INACTIVE") {
                    let least = described.running_tasks_count().max(described.pending_tasks_count());
                    self.least_tasks.insert(host.id.clone(), least.unsigned_abs());
                    self.view.hosts.insert(host.id.clone(), host);
                }
            }
            undescribed.extend(open.into_iter().cloned());
        }
        Ok(undescribed)
    }
}

fn host(described: &ContainerInstance) -> Host {
    let attributes = described.attributes().iter().filter_map(|it| Some((it.name().into(), it.value()?.into())));
    let tags = described.tags().iter().filter_map(|tag| Some((tag.key()?.into(), tag.value().unwrap_or("").into())));
    let ports = [("PORTS", Protocol::Tcp), ("PORTS_UDP", Protocol::Udp)].into_iter().flat_map(|(name, protocol)| {
        let numbers = named(described.remaining_resources(), name).map_or(&[][..], Resource::string_set_value);
        numbers.iter().filter_map(move |number| Some(Port { number: number.parse().ok()?, protocol }))
    });
    Host {
        id: described.container_instance_arn().unwrap_or_default().into(),
        instance: described.ec2_instance_id().unwrap_or_default().into(),
        provider: described.capacity_provider_name().map(Into::into),
        status: match described.status() {
            Some("REGISTERING") => HostStatus::Registering,
            Some("ACTIVE") => HostStatus::Active,
            Some("DRAINING") => HostStatus::Draining,
            _ => HostStatus::Inactive,
        },
        is_connected: described.agent_connected(),
        registered_at: described.registered_at().map_or(Time::ZERO, time),
        registered: amounts(described.registered_resources()),
        remaining: amounts(described.remaining_resources()),
        ports: ports.collect(),
        task_count: described.running_tasks_count().saturating_add(described.pending_tasks_count()).unsigned_abs(),
        attributes: attributes.collect(),
        has_trunk: described.attributes().iter().any(|attribute| attribute.name() == "ecs.awsvpc-trunk-id"),
        tags: tags.collect(),
    }
}

fn named<'a>(resources: &'a [Resource], name: &str) -> Option<&'a Resource> {
    resources.iter().find(|resource| resource.name() == Some(name))
}

fn amounts(resources: &[Resource]) -> Resources {
    let number = |name| named(resources, name).and_then(|it| it.integer_value().try_into().ok()).unwrap_or(0);
    let gpu = named(resources, "GPU").map_or(0, |gpus| gpus.string_set_value().len() as u32);
    Resources { gpu, ..Resources::new(number("CPU"), number("MEMORY")) }
}
