//! Container instances: EC2 instances as a cluster sees them.

use std::collections::BTreeMap;
use std::sync::Arc;

use plimsoll_catalog::InstanceType;
use plimsoll_model::ecs::{self, Port, Protocol, ZONE_ATTRIBUTE};
use plimsoll_model::group::LaunchTemplate;
use plimsoll_model::{Architecture, ClusterName, Resources, Seconds, Time, TypeName, Violation, Zone};
use serde::{Deserialize, Serialize};

use super::room::Scope;
use super::{ClusterId, Drain, Event, ProviderId, Stop, TaskId};
use crate::ec2::{Ending, InstanceId};
use crate::{ApiError, Cloud, ErrorCode};

const MAX_RESERVED_PORTS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Host {
    pub cluster: ClusterId,
    pub provider: Option<ProviderId>,
    pub instance_type: TypeName,
    pub zone: Zone,
    pub architecture: Architecture,
    pub registered: Resources,
    pub registered_at: Time,
    pub free: Resources,
    /// The agent's own ports, and then those of tasks.
    pub ports: Vec<Port>,
    /// Every task that holds room on it, stopping ones included.
    pub tasks: Vec<TaskId>,
    /// How many of `tasks` are not daemons.
    pub workers: u32,
    /// `None` while it is `ACTIVE`.
    pub drain: Option<Drain>,
    /// It is being terminated, so it no longer counts for its provider.
    pub is_leaving: bool,
    /// It belongs to a Managed Instances provider.
    pub is_managed: bool,
    agent_ports: usize,
    attributes: Arc<BTreeMap<String, String>>,
    pub(super) stop_timeout: Option<Seconds>,
}

impl Host {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        match name {
            ZONE_ATTRIBUTE => Some(self.zone.as_str()),
            "ecs.instance-type" => Some(self.instance_type.as_str()),
            "ecs.cpu-architecture" => Some(self.architecture.as_str()),
            "ecs.os-type" => Some("linux"),
            "ecs.os-family" => Some("LINUX"),
            _ => self.attributes.get(name).map(String::as_str),
        }
    }

    /// Each attribute's name and value, ECS's own first.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        let own = [ZONE_ATTRIBUTE, "ecs.instance-type", "ecs.cpu-architecture", "ecs.os-type", "ecs.os-family"];
        let custom = self.attributes.keys().map(String::as_str).filter(move |name| !own.contains(name));
        own.into_iter().chain(custom).filter_map(|name| Some((name, self.attribute(name)?)))
    }

    /// The ports that it had taken when it registered.
    pub fn agent_ports(&self) -> &[Port] {
        &self.ports[..self.agent_ports]
    }

    pub fn has_ports(&self, ports: &[Port]) -> bool {
        ports.is_empty()
            || (self.ports.len() + ports.len() <= MAX_RESERVED_PORTS && ports.iter().all(|p| !self.ports.contains(p)))
    }

    /// Whether it counts toward M in its provider's metric.
    pub(super) fn is_busy(&self) -> bool {
        self.workers > 0 && !self.is_leaving
    }

    pub(super) fn scope(&self) -> Scope {
        Scope { cluster: self.cluster, provider: self.provider }
    }

    /// The same instance without its tasks.
    pub(super) fn emptied(&self) -> Self {
        let ports = self.agent_ports().to_vec();
        Self { free: self.registered, ports, tasks: Vec::new(), workers: 0, ..self.clone() }
    }
}

impl Cloud {
    pub fn host(&self, id: InstanceId) -> Option<&Host> {
        self.ecs.hosts.get(id)
    }

    /// Every container instance, oldest first.
    pub fn hosts(&self) -> impl Iterator<Item = (InstanceId, &Host)> {
        self.live_instances().filter_map(|(id, _)| Some((id, self.host(id)?)))
    }

    /// What an instance of this type and template offers to tasks.
    pub fn registers(&self, kind: &InstanceType, template: &LaunchTemplate) -> Resources {
        kind.registers(self.ecs.trunking || template.agent.is_managed)
            - Resources::new(0, template.agent.reserved_memory_mib)
    }

    pub(super) fn cluster_joined(&self, template: &LaunchTemplate) -> Option<ClusterId> {
        self.cluster_id(template.agent.cluster.as_ref().map_or(ecs::Cluster::DEFAULT_NAME, ClusterName::as_str))
    }

    pub(super) fn new_host(
        &self,
        cluster: ClusterId,
        provider: Option<ProviderId>,
        kind: &InstanceType,
        zone: &Zone,
        template: &LaunchTemplate,
    ) -> Host {
        let (agent, registered) = (&template.agent, self.registers(kind, template));
        let tcp = agent.reserved_tcp_ports().iter().map(|&number| Port { number, protocol: Protocol::Tcp });
        let udp = agent.reserved_udp_ports.iter().map(|&number| Port { number, protocol: Protocol::Udp });
        let ports: Vec<_> = tcp.chain(udp).collect();
        let mut attributes = agent.attributes.clone();
        attributes.extend(template.image_id.clone().map(|image| ("ecs.ami-id".to_owned(), image)));
        Host {
            cluster,
            provider,
            instance_type: kind.name.clone(),
            zone: zone.clone(),
            architecture: kind.architecture,
            registered,
            registered_at: self.now,
            free: registered,
            agent_ports: ports.len(),
            ports,
            tasks: Vec::new(),
            workers: 0,
            drain: None,
            is_leaving: false,
            is_managed: agent.is_managed,
            attributes: Arc::new(attributes),
            stop_timeout: agent.stop_timeout,
        }
    }

    pub(crate) fn ecs_instance_booted(&mut self, id: InstanceId) {
        let Some(instance) = self.instance(id).filter(|_| self.host(id).is_none()) else { return };
        let lifecycle = self.member(id).map(|member| member.lifecycle);
        if lifecycle.is_some_and(|state| !state.is_active() && (!state.is_warm() || instance.agent().warm_pools_check))
        {
            return;
        }
        let Some(cluster) = self.cluster_joined(&instance.template) else {
            if !self.ecs.index.clusters.is_empty() {
                let cluster = instance.agent().cluster.clone().unwrap_or_else(|| ecs::Cluster::DEFAULT_NAME.into());
                self.emit(Event::InstanceNeverJoins { instance: id, cluster });
            }
            return;
        };
        let Some(kind) = self.catalog.get(instance.instance_type.as_str()) else { return };
        let provider = self.provider_of_instance(id);
        let host = self.new_host(cluster, provider, kind, &instance.zone, &instance.template);
        let has_notice = instance.interrupted_at.is_some();
        self.register_host(id, host);
        if has_notice {
            self.ecs_spot_notice(id);
        }
        self.managed_instance_registered(id);
        self.offer_room(id);
        self.sync_protection(id);
    }

    pub(crate) fn ecs_instance_in_service(&mut self, id: InstanceId) {
        if self.instance(id).is_some_and(|instance| instance.is_booted()) {
            self.ecs_instance_booted(id);
            // One that went back to a running warm pool never left the cluster.
            if self.host(id).is_some_and(|host| host.is_leaving) {
                self.activate(id);
            }
            self.sync_protection(id);
        }
    }

    pub(crate) fn ecs_instance_stopped(&mut self, id: InstanceId) {
        if self.host(id).is_none() {
            return;
        }
        let is_reclaimed = |ending| {
            matches!(ending, Ending::Interrupted | Ending::Failed) && self.known_instance(id).interrupted_at.is_some()
        };
        let is_spot = self.known_instance(id).ending.is_some_and(is_reclaimed);
        self.remove_host(id, if is_spot { Stop::SpotInterruption } else { Stop::InstanceLost });
    }

    /// Takes an instance out of its cluster and leaves it running, unless Managed Instances owns it.
    pub fn deregister_container_instance(&mut self, id: InstanceId, force: bool) -> Result<(), ApiError> {
        let host = self.existing_host(id)?;
        if !host.tasks.is_empty() && !force {
            let message = "The specified container instance has one or more tasks running on it. You must stop these \
                           tasks before you can deregister the container instance, or use the force option.";
            return Err(ErrorCode::InvalidParameter.because(Violation::new("force", message, "drain it first")));
        }
        if host.is_managed {
            self.end_instance(id, Ending::Requested);
        } else {
            self.remove_host(id, Stop::InstanceLost);
            self.hold_terminating(id);
        }
        Ok(())
    }

    pub(super) fn existing_host(&self, id: InstanceId) -> Result<&Host, ApiError> {
        self.host(id).ok_or_else(|| {
            let message = format!("{id} is not a container instance");
            ErrorCode::InvalidParameter.because(Violation::new("", message, "wait for it to register"))
        })
    }

    fn remove_host(&mut self, id: InstanceId, reason: Stop) {
        self.change_host(id, |host| (host.is_leaving, host.drain) = (true, host.drain.or(Some(Drain::Terminating))));
        while let Some(&task) = self.ecs.hosts[id].tasks.last() {
            self.end_task(task, reason);
        }
        self.ecs.tally_mut(self.ecs.hosts[id].cluster).container_instances -= 1;
        self.ecs.list_host(id, false);
        self.ecs.hosts.remove(id);
        self.emit(Event::InstanceDeregistered { instance: id });
    }

    fn register_host(&mut self, id: InstanceId, host: Host) {
        let Resources { cpu, memory_mib, gpu, .. } = host.registered;
        let cluster = self.ecs.clusters[host.cluster].spec.cluster_name.clone();
        self.review_zones(host.scope(), &host.zone);
        self.ecs.index.room.add(id, &host);
        self.ecs.tally_mut(host.cluster).container_instances += 1;
        self.ecs.hosts.put(id, host);
        self.ecs.list_host(id, true);
        self.emit(Event::InstanceRegistered { instance: id, cluster, cpu, memory_mib, gpu });
    }

    /// Changes an instance's status or provider, and keeps the indexes and the provider's count in step.
    pub(super) fn change_host(&mut self, id: InstanceId, change: impl FnOnce(&mut Host)) {
        self.ecs.list_host(id, false);
        let host = &mut self.ecs.hosts[id];
        let (was_busy, old_provider) = (host.is_busy(), host.provider);
        self.ecs.index.room.remove(id, host);
        change(host);
        self.ecs.index.room.add(id, host);
        let (is_busy, provider) = (host.is_busy(), host.provider);
        self.ecs.list_host(id, true);
        self.count_busy(old_provider, was_busy, false);
        self.count_busy(provider, false, is_busy);
    }

    pub(super) fn count_busy(&mut self, provider: Option<ProviderId>, was_busy: bool, is_busy: bool) {
        let Some(id) = provider.filter(|_| was_busy != is_busy) else { return };
        let provider = &mut self.ecs.providers[id];
        provider.busy = provider.busy + u32::from(is_busy) - u32::from(was_busy);
        self.wake_metric(id);
    }

    /// Managed termination protection: an instance is protected exactly while it has a task that is not a daemon.
    pub(super) fn sync_protection(&mut self, id: InstanceId) {
        let Some(host) = self.host(id) else { return };
        let settings = host.provider.and_then(|provider| self.ecs.providers[provider].settings());
        let wanted = host.workers > 0;
        let member = self.member(id).filter(|member| member.lifecycle.is_active() && member.is_protected != wanted);
        if let Some(member) = member.filter(|_| settings.is_some_and(|settings| settings.protects())) {
            // Refused only for a group that is being deleted, which no longer honours protection.
            let _ = self.set_instance_protection(member.group, &[id], wanted);
        }
    }

    /// Hands out what an instance has free: to daemons, then to waiting tasks, then to services that found no room.
    pub(super) fn offer_room(&mut self, id: InstanceId) {
        let Some(scope) = self.host(id).filter(|host| host.drain.is_none()).map(Host::scope) else { return };
        self.start_daemons(id);
        self.place_waiting(id);
        self.wake_blocked_services(scope.cluster);
    }
}
