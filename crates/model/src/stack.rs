//! The resources of a deployment that bear on capacity.

use crate::ecs::{CapacityProvider, Cluster, Service, Strategy, TaskDefinition};
use crate::group::{Group, LaunchTemplate};
use crate::scaling::{Alarm, GroupPolicy, ScalableTarget, ScheduledAction, ServicePolicy};
use crate::{ClusterName, Declared, Diagnostic, Region};

/// What a user's files declare, together with what had to be assumed to make it whole.
///
/// Resources that a file declares apart but that are parts of another are merged into it: hooks and warm pools into
/// their group, and capacity provider associations into their cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stack {
    pub region: Region,
    /// Whether it switches on the account setting `awsvpcTrunking`.
    pub eni_trunking: bool,
    /// Launch configurations too.
    pub launch_templates: Vec<Declared<LaunchTemplate>>,
    pub groups: Vec<Declared<Group>>,
    pub group_policies: Vec<Declared<GroupPolicy>>,
    pub scheduled_actions: Vec<Declared<ScheduledAction>>,
    pub providers: Vec<Declared<CapacityProvider>>,
    pub clusters: Vec<Declared<Cluster>>,
    pub task_definitions: Vec<Declared<TaskDefinition>>,
    /// Those on Fargate too.
    pub services: Vec<Declared<Service>>,
    pub scalable_targets: Vec<Declared<ScalableTarget>>,
    pub service_policies: Vec<Declared<ServicePolicy>>,
    /// Only those that set off a scaling policy.
    pub alarms: Vec<Declared<Alarm>>,
    /// The warnings, assumptions and notes from reading the files.
    pub notes: Vec<Diagnostic>,
}

impl Stack {
    /// Whether tasks with this strategy, or with none the cluster's default, go to Managed Instances.
    pub fn is_managed(&self, cluster: &ClusterName, own: &Strategy) -> bool {
        let default = || self.cluster(cluster.as_str())?.value.default_capacity_provider_strategy.first();
        let first = own.first().or_else(default).and_then(|item| self.provider(item.capacity_provider.as_str()));
        first.is_some_and(|provider| provider.managed_instances_provider.is_some())
    }

    pub fn runs_on_managed(&self, service: &Service) -> bool {
        service.launch_type.is_none() && self.is_managed(&service.cluster, &service.capacity_provider_strategy)
    }

    pub fn launch_template(&self, name: &str) -> Option<&Declared<LaunchTemplate>> {
        self.launch_templates.iter().find(|template| template.launch_template_name.as_str() == name)
    }

    pub fn group(&self, name: &str) -> Option<&Declared<Group>> {
        self.groups.iter().find(|group| group.auto_scaling_group_name.as_str() == name)
    }

    pub fn provider(&self, name: &str) -> Option<&Declared<CapacityProvider>> {
        self.providers.iter().find(|provider| provider.name.as_str() == name)
    }

    pub fn cluster(&self, name: &str) -> Option<&Declared<Cluster>> {
        self.clusters.iter().find(|cluster| cluster.cluster_name.as_str() == name)
    }

    /// The definition that `family` or `family:revision` stands for.
    pub fn task_definition(&self, reference: &str) -> Option<&Declared<TaskDefinition>> {
        let (family, revision) =
            reference.split_once(':').map_or((reference, None), |(family, revision)| (family, Some(revision)));
        let mut revisions = self.task_definitions.iter().filter(|definition| definition.family.as_str() == family);
        match revision {
            Some(revision) => revisions.nth(revision.parse::<usize>().ok()?.checked_sub(1)?),
            None => revisions.next_back(),
        }
    }
}
