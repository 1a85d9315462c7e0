//! What each waiting task lacks on the instances that there are.

use std::collections::BTreeMap;

use plimsoll_cloud::ecs::Lack;
use plimsoll_model::ecs::query::Subject;
use plimsoll_model::{ProviderName, Resources, Seconds, ServiceName};
use serde::Serialize;

use super::Inspector;
use crate::view::{DefinitionId, Host, HostStatus, Task, TaskId};

type Test<'a> = &'a dyn Fn(&Host) -> bool;

#[derive(Clone, Debug, Serialize)]
pub struct WaitingReport {
    pub id: TaskId,
    pub definition: DefinitionId,
    pub service: Option<ServiceName>,
    pub provider: Option<ProviderName>,
    pub waited_s: Seconds,
    /// `None` if some instance seems to have all that it needs.
    pub lacks: Option<Lack>,
    pub why: String,
}

impl Inspector<'_> {
    pub(super) fn waiting(&self) -> Vec<WaitingReport> {
        let mut verdicts = BTreeMap::new();
        let reports = self.queue().map(|task| {
            let alike = (&task.definition, &task.service, &task.provider, &task.shape);
            let (lacks, why) = verdicts.entry(alike).or_insert_with(|| self.verdict(task)).clone();
            WaitingReport {
                id: task.id.clone(),
                definition: task.definition.clone(),
                service: task.service.clone(),
                provider: task.provider.clone(),
                waited_s: self.view.read_at.max(task.created) - task.created,
                lacks,
                why,
            }
        });
        reports.collect()
    }

    fn verdict(&self, task: &Task) -> (Option<Lack>, String) {
        let (size, lack) = (task.shape.size, self.lack(task));
        let mut why = match lack {
            Some(lack) => format!("It needs {size}, and {lack}."),
            None => {
                format!("It needs {size}, which an instance has. ECS is about to place it, or an unseen rule bars it.")
            }
        };
        let types = task.provider.as_ref().map(|provider| self.launchable(provider)).unwrap_or_default();
        let too_small = types.iter().filter(|(_, registered)| !size.fits_in(*registered));
        if let Some((name, registered)) = too_small.max_by_key(|(_, registered)| *registered) {
            why += &format!(
                " Managed scaling launches nothing for it, as the group's {name} registers only {registered}."
            );
        }
        (lack, why)
    }

    /// Narrows the provider's instances down as ECS does, and names the test that leaves none.
    fn lack(&self, task: &Task) -> Option<Lack> {
        let is_open = |it: &&Host| it.provider == task.provider && it.status == HostStatus::Active && it.is_connected;
        let mut hosts: Vec<_> = self.view.hosts.values().filter(is_open).collect();
        let zones = self.view.service_of(task).map_or(&[][..], |service| &service.settings.zones);
        let instance = |host: &Host| self.view.instances.get(&host.instance);
        let short = || {
            let in_zones = |it: &&&Host| zones.is_empty() || instance(it).is_some_and(|it| zones.contains(&it.zone));
            let most = hosts.iter().filter(in_zones).map(|host| self.free(host)).reduce(Resources::greatest)?;
            Lack::of_resources(task.shape.size, most)
        };
        let short = short().unwrap_or(Lack::Combination);
        let queries = Vec::from_iter(self.constraints(task).filter_map(|constraint| constraint.query().ok()?));
        let architecture = task.shape.architecture.map(|architecture| architecture.as_str());
        let is_kin = |other: &Task| other.service == task.service;
        let tests: [(Lack, Test); 7] = [
            (Lack::NoInstances, &|_| true),
            (Lack::Zone, &|host| zones.is_empty() || instance(host).is_some_and(|it| zones.contains(&it.zone))),
            (short, &|host| task.shape.size_on(host.registered).fits_in(self.free(host))),
            (Lack::Ports, &|host| task.shape.ports.iter().all(|port| !host.ports.contains(port))),
            (Lack::Architecture, &|host| {
                architecture.zip(host.attributes.get("ecs.cpu-architecture")).is_none_or(|(wanted, own)| wanted == own)
            }),
            (Lack::DistinctInstance, &|host| !self.is_distinct(task) || !self.tasks_on(host).any(is_kin)),
            (Lack::MemberOf, &|host| queries.iter().all(|query| query.holds(&|it| values(host, it)) != Some(false))),
        ];
        tests.into_iter().find_map(|(lack, passes)| {
            hosts.retain(|host| passes(host));
            hosts.is_empty().then_some(lack)
        })
    }

    /// ECS does not report network interfaces, so they are counted from the type's limit.
    fn free(&self, host: &Host) -> Resources {
        let kind = self.view.instances.get(&host.instance).and_then(|it| self.catalog.get(it.instance_type.as_str()));
        let is_trunked = host.has_trunk || host.provider.as_ref().is_some_and(|provider| self.is_managed(provider));
        let limit = kind.map_or(u32::MAX, |kind| kind.registers(is_trunked).interfaces);
        let used = self.tasks_on(host).map(|task| task.shape.size.interfaces).sum();
        Resources { interfaces: limit.saturating_sub(used), ..host.remaining }
    }
}

fn values(host: &Host, subject: &Subject) -> Option<Vec<String>> {
    match subject {
        // Capabilities have no value, and are not read.
        Subject::Attribute(name) if name.contains(".capability.") => None,
        Subject::Attribute(name) => Some(Vec::from_iter(host.attributes.get(name).cloned())),
        Subject::Ec2InstanceId => Some(vec![host.instance.to_string()]),
        _ => None,
    }
}
