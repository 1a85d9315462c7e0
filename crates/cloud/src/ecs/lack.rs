//! What a task lacks: on the instances that there are, or on any that there could be.

use std::fmt;

use plimsoll_model::ecs::query::Subject;
use plimsoll_model::{Resources, TypeName};
use serde::{Deserialize, Serialize};

use super::profile::Rules;
use super::{ClusterId, Host, ProfileId, ProviderId};
use super::{DefinitionId, Placement};
use crate::Cloud;
use crate::autoscaling::GroupId;
use plimsoll_catalog::InstanceType;
use plimsoll_model::Zone;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    NoInstances,
    Cpu,
    Memory,
    Gpu,
    Interfaces,
    /// Each resource is free somewhere, but not all on one instance.
    Combination,
    Ports,
    Zone,
    Architecture,
    DistinctInstance,
    MemberOf,
}

impl Lack {
    pub fn of_resources(size: Resources, room: Resources) -> Option<Self> {
        let short = [
            (size.gpu > room.gpu, Self::Gpu),
            (size.cpu > room.cpu, Self::Cpu),
            (size.memory_mib > room.memory_mib, Self::Memory),
            (size.interfaces > room.interfaces, Self::Interfaces),
        ];
        short.into_iter().find_map(|(is_short, lack)| is_short.then_some(lack))
    }

    /// As `RunTask` and a stopped task's reason spell it.
    pub fn code(self) -> &'static str {
        match self {
            Self::NoInstances => "EMPTY CAPACITY PROVIDER",
            Self::Cpu => "RESOURCE:CPU",
            Self::Memory | Self::Combination => "RESOURCE:MEMORY",
            Self::Gpu => "RESOURCE:GPU",
            Self::Interfaces => "RESOURCE:ENI",
            Self::Ports => "RESOURCE:PORTS",
            Self::Zone => "LOCATION",
            Self::Architecture => "ATTRIBUTE",
            Self::DistinctInstance => "DistinctInstance placement constraint unsatisfied",
            Self::MemberOf => "MemberOf placement constraint unsatisfied",
        }
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoInstances => "there is no active instance",
            Self::Cpu => "no instance has enough CPU left",
            Self::Memory => "no instance has enough memory left",
            Self::Gpu => "no instance has enough GPUs left",
            Self::Interfaces => "no instance has a network interface left",
            Self::Combination => "no one instance has enough of every resource left",
            Self::Ports => "its host ports are taken on the instances with room",
            Self::Zone => "no instance is in a zone of its subnets",
            Self::Architecture => "the instances with room have another architecture",
            Self::DistinctInstance => "each instance with room already has one of its group",
            Self::MemberOf => "no instance with room meets its memberOf constraint",
        })
    }
}

/// Why no instance that could ever be launched would hold a task. It displays as a clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    pub lack: Lack,
    pub size: Resources,
    /// The type that came nearest, and what it has for tasks once daemons have had theirs.
    pub nearest: Option<(TypeName, Resources)>,
    pub daemons: Resources,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((name, room)) = &self.nearest else { return f.write_str("no group launches instances for it") };
        let after = if self.daemons == Resources::ZERO { "" } else { " after daemons" };
        let mut short =
            |needs: u32, unit: &str, has: u32| write!(f, "it needs {needs} {unit}, and {name} registers {has}{after}");
        match self.lack {
            Lack::Cpu => short(self.size.cpu, "CPU units", room.cpu),
            Lack::Memory => short(self.size.memory_mib, "MiB", room.memory_mib),
            Lack::Gpu => short(self.size.gpu, if self.size.gpu == 1 { "GPU" } else { "GPUs" }, room.gpu),
            Lack::Interfaces => short(self.size.interfaces, "network interface", room.interfaces),
            Lack::Ports => f.write_str("it needs a host port that the agent or a daemon holds on every instance"),
            Lack::Zone => f.write_str("no instance can be launched in a zone of its subnets"),
            Lack::Architecture => write!(f, "it needs another architecture than that of {name}"),
            _ => f.write_str("no instance that can be launched meets its memberOf constraint"),
        }
    }
}

impl Cloud {
    /// `None` if some instance that `provider` has or could launch would hold the task. Without a provider, any group
    /// whose instances join the cluster will do. Those of `steered` that are the provider's stand in for its group's types.
    pub(super) fn misfit(
        &self,
        rules: &Rules,
        cluster: ClusterId,
        provider: Option<ProviderId>,
        steered: &[Host],
    ) -> Option<Misfit> {
        let size = rules.shape.size;
        let mut nearest = Misfit { lack: Lack::NoInstances, size, nearest: None, daemons: Resources::ZERO };
        let scope = super::room::Scope { cluster, provider };
        let present = self.ecs.index.room.pools(scope).filter_map(|(_, pool)| pool.instances().next());
        let present = present.map(|(instance, _)| self.ecs.hosts[instance].emptied());
        let present = present.filter(|host| rules.is_managed || !host.is_managed);
        let managed = provider.into_iter().flat_map(|provider| self.managed_hosts(provider));
        let mut steered = steered.iter().filter(|host| host.provider == provider).map(Host::emptied).peekable();
        let own = steered.peek().is_none().then(|| self.launchable_hosts(cluster, provider));
        for mut host in own.into_iter().flatten().chain(steered).chain(managed).chain(present) {
            self.reserve_daemons(&mut host);
            let lack = static_obstacle(rules, &host)?;
            let progress =
                |lack: Lack, room: Resources| (lack > Lack::Combination, room.gpu, room.memory_mib, room.cpu);
            if nearest
                .nearest
                .as_ref()
                .is_none_or(|(_, room)| progress(lack, host.free) > progress(nearest.lack, *room))
            {
                let daemons = host.registered - host.free;
                nearest = Misfit { lack, size, nearest: Some((host.instance_type, host.free)), daemons };
            }
        }
        Some(nearest)
    }

    /// A new instance of a provider's group as its tasks would find it, with the daemons already there.
    pub fn prospective_host(&self, provider: ProviderId, kind: &InstanceType, zone: &Zone) -> Option<Host> {
        let template = self.group_template(self.provider(provider)?.group?);
        let mut host = self.new_host(self.cluster_joined(template)?, Some(provider), kind, zone, template);
        self.reserve_daemons(&mut host);
        Some(host)
    }

    /// A test of whether an instance could ever take a task of `definition` that is placed by `placement`.
    pub fn suitability(&self, definition: DefinitionId, placement: &Placement) -> impl Fn(&Host) -> bool + use<> {
        let rules = self.definition(definition).map(|definition| Rules::new(placement, definition));
        move |host| rules.as_ref().is_some_and(|rules| static_obstacle(rules, host).is_none())
    }

    /// An empty instance of each type and zone that could be launched.
    fn launchable_hosts(&self, cluster: ClusterId, provider: Option<ProviderId>) -> impl Iterator<Item = Host> {
        let own = provider.and_then(|provider| self.ecs.providers[provider].group);
        let serves = move |id: GroupId| match provider {
            Some(_) => own == Some(id),
            None => self.cluster_joined(self.group_template(id)) == Some(cluster),
        };
        let groups = self.groups().map(|(id, _)| id).filter(move |&id| serves(id));
        groups.flat_map(move |id| self.group_hosts(id, cluster, provider))
    }

    pub(super) fn group_hosts(
        &self,
        id: GroupId,
        cluster: ClusterId,
        provider: Option<ProviderId>,
    ) -> impl Iterator<Item = Host> {
        let types = self.group_types(id).iter().filter_map(|name| self.catalog.get(name.as_str()));
        types.flat_map(move |kind| {
            let zones = self.group(id).into_iter().flat_map(|group| &group.spec.availability_zones);
            let zones = zones.filter(move |zone| self.catalog.is_offered(kind.name.as_str(), zone));
            zones.map(move |zone| self.new_host(cluster, provider, kind, zone, self.group_template(id)))
        })
    }

    /// Takes from an empty instance what the cluster's daemons would.
    pub(super) fn reserve_daemons(&self, host: &mut Host) {
        let daemons = self.ecs.clusters[host.cluster].daemons.iter();
        let profiles: Vec<ProfileId> = daemons.map(|&daemon| self.ecs.services[daemon].profile).collect();
        for rules in profiles.into_iter().map(|profile| self.rules(profile)) {
            if static_obstacle(rules, host).is_none() {
                host.free -= rules.shape.size_on(host.registered);
                host.ports.extend(&rules.shape.ports);
            }
        }
    }
}

/// What keeps a task off an instance whatever else comes and goes on it.
pub(super) fn static_obstacle(rules: &Rules, host: &Host) -> Option<Lack> {
    let values = |subject: &Subject| match subject {
        Subject::Attribute(name) => Some(Vec::from_iter(host.attribute(name).map(str::to_owned))),
        _ => None,
    };
    let obstacles = [
        (!host.has_ports(&rules.shape.ports), Lack::Ports),
        (!rules.allows_zone(&host.zone), Lack::Zone),
        (rules.shape.architecture.is_some_and(|wanted| wanted != host.architecture), Lack::Architecture),
        (rules.queries.iter().any(|(_, query)| query.holds(&values) == Some(false)), Lack::MemberOf),
    ];
    let first = || obstacles.into_iter().find_map(|(applies, lack)| applies.then_some(lack));
    Lack::of_resources(rules.shape.size_on(host.registered), host.free).or_else(first)
}
