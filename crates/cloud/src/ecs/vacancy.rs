//! What the instances that could be launched would offer a task, asked without launching one.

use std::collections::BTreeMap;

use plimsoll_model::{Resources, TypeName};

use super::lack::static_obstacle;
use super::profile::Rules;
use super::{ClusterId, DefinitionId, Host, Lack, Placement, ProviderId, ServiceId};
use crate::Cloud;
use crate::autoscaling::GroupId;

/// Where instances come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Supplier {
    Group(GroupId),
    Managed(ProviderId),
}

/// A new instance of one type, as one kind of task would find it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vacancy {
    pub instance_type: TypeName,
    pub registered: Resources,
    /// What daemons leave of `registered`.
    pub room: Resources,
    /// What the task reserves there.
    pub size: Resources,
    /// Whether two such tasks can never share it.
    pub is_solitary: bool,
    pub lack: Option<Lack>,
}

impl Vacancy {
    /// How many of the task it holds.
    pub fn slots(&self) -> u32 {
        match self.lack {
            Some(_) => 0,
            None if self.is_solitary => 1,
            None => self.size.copies_in(self.room),
        }
    }
}

impl Cloud {
    /// The groups whose instances join a cluster.
    pub fn groups_joining(&self, cluster: ClusterId) -> impl Iterator<Item = GroupId> {
        self.groups().map(|(id, _)| id).filter(move |&id| self.cluster_joined(self.group_template(id)) == Some(cluster))
    }

    /// A vacancy for each type that `supplier` may launch, in the order of their names. A daemon has its instance to
    /// itself.
    pub fn service_vacancies(&self, id: ServiceId, supplier: Supplier) -> Vec<Vacancy> {
        let Some(service) = self.service(id) else { return Vec::new() };
        self.vacancies(self.rules(service.profile), service.cluster, supplier, !service.spec.is_daemon())
    }

    /// The same for a standalone task.
    pub fn task_vacancies(&self, definition: DefinitionId, cluster: ClusterId, supplier: Supplier) -> Vec<Vacancy> {
        let rules = self.definition(definition).map(|definition| Rules::new(&Placement::default(), definition));
        rules.map_or_else(Vec::new, |rules| self.vacancies(&rules, cluster, supplier, true))
    }

    fn vacancies(&self, rules: &Rules, cluster: ClusterId, supplier: Supplier, after_daemons: bool) -> Vec<Vacancy> {
        let hosts: Vec<Host> = match supplier {
            Supplier::Group(group) => self.group_hosts(group, cluster, self.provider_of_group(group)).collect(),
            Supplier::Managed(provider) => self.managed_hosts(provider),
        };
        // Of a type's zones, the first in which the task has a place stands for all.
        let mut by_type = BTreeMap::<TypeName, Vacancy>::new();
        for mut host in hosts {
            if by_type.get(&host.instance_type).is_some_and(|known| known.lack.is_none()) {
                continue;
            }
            if after_daemons {
                self.reserve_daemons(&mut host);
            }
            let vacancy = Vacancy {
                lack: static_obstacle(rules, &host),
                size: rules.shape.size_on(host.registered),
                is_solitary: rules.is_solitary(),
                registered: host.registered,
                room: host.free,
                instance_type: host.instance_type,
            };
            by_type.insert(vacancy.instance_type.clone(), vacancy);
        }
        by_type.into_values().collect()
    }
}
