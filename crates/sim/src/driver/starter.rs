//! A first workload for a stack, which its user then makes their own.

use plimsoll_cloud::Cloud;
use plimsoll_model::ecs::{Service, Strategy};
use plimsoll_model::scenario::{Change, GroupChange, Scenario, ServiceChange, Step};
use plimsoll_model::stack::Stack;
use plimsoll_model::{ClusterName, Errors, GroupName, Resources, ServiceName, Time};

use super::assumed::{self, PEAK};
use super::deployed;

/// What the stack runs, with a peak.
#[derive(Debug, Default)]
pub struct Starter {
    pub services: Vec<StarterService>,
    pub groups: Vec<StarterGroup>,
}

#[derive(Debug)]
pub struct StarterService {
    pub name: ServiceName,
    pub cluster: ClusterName,
    /// The size of a task and its strategy, for a service that the stack does not have.
    pub new: Option<(Resources, Strategy)>,
    pub desired: Vec<(Time, u32)>,
}

#[derive(Debug)]
pub struct StarterGroup {
    pub name: GroupName,
    /// Given if the stack's own leaves no room.
    pub max_size: Option<u32>,
    pub desired: Vec<(Time, u32)>,
}

impl Starter {
    /// The stack's services, or else the workload that a run would assume, or else its groups.
    pub fn of(scenario: &Scenario) -> Result<Self, Errors> {
        let (mut cloud, _) = deployed(scenario)?;
        let replicas = cloud.services().map(|(_, service)| service).filter(|service| !service.spec.is_daemon());
        let services = Vec::from_iter(replicas.map(|service| StarterService {
            name: service.spec.service_name.clone(),
            cluster: service.spec.cluster.clone(),
            new: None,
            desired: peaked(service.desired, most_tasks(&scenario.stack, &service.spec)),
        }));
        if !services.is_empty() {
            return Ok(Self { services, groups: Vec::new() });
        }
        if let Some((steps, _)) = assumed::workload(&mut cloud, scenario)? {
            return Ok(Self { services: new_services(&cloud, &steps), groups: resized_groups(&cloud, &steps) });
        }
        let groups = cloud.groups().map(|(_, group)| StarterGroup {
            name: group.name().clone(),
            max_size: None,
            desired: peaked(group.desired, Some(group.spec.max_size)),
        });
        Ok(Self { services, groups: groups.collect() })
    }
}

fn peaked(usual: u32, most: Option<u32>) -> Vec<(Time, u32)> {
    let peak = usual.saturating_add(usual.max(2)).min(most.unwrap_or(u32::MAX));
    if peak > usual {
        vec![(Time::ZERO, usual), (PEAK.start, peak), (PEAK.end, usual)]
    } else {
        vec![(Time::ZERO, usual)]
    }
}

fn most_tasks(stack: &Stack, service: &Service) -> Option<u32> {
    let id = format!("service/{}/{}", service.cluster, service.service_name);
    stack.scalable_targets.iter().find(|target| target.resource_id == id)?.max_capacity
}

fn new_services(cloud: &Cloud, steps: &[Step]) -> Vec<StarterService> {
    let later = steps.iter().filter_map(|step| match step.change {
        Change::Service(_, _, ServiceChange::Desired(count)) => Some((step.at, count)),
        _ => None,
    });
    let created = cloud.services().map(|(_, service)| service).filter(|service| !service.spec.is_daemon());
    Vec::from_iter(created.map(|service| StarterService {
        name: service.spec.service_name.clone(),
        cluster: service.spec.cluster.clone(),
        new: Some((service.task_size(), service.spec.capacity_provider_strategy.clone())),
        desired: [(Time::ZERO, service.desired)].into_iter().chain(later.clone()).collect(),
    }))
}

fn resized_groups(cloud: &Cloud, steps: &[Step]) -> Vec<StarterGroup> {
    let resized = cloud.groups().map(|(_, group)| {
        let mut starter = StarterGroup { name: group.name().clone(), max_size: None, desired: Vec::new() };
        for step in steps {
            if let Change::Group(name, GroupChange::Resize { max, desired, .. }) = &step.change
                && name == group.name()
            {
                starter.max_size = max.filter(|&max| max > group.spec.max_size);
                starter.desired.extend(desired.map(|size| (step.at, size)));
            }
        }
        starter
    });
    resized.filter(|group| !group.desired.is_empty()).collect()
}
