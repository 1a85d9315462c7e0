//! ECS Managed Instances: a provider that chooses, buys, repacks and replaces its own instances.
//!
//! AWS describes it by its outcomes and publishes no algorithm. This is the plainest one that has those outcomes.

mod buying;
mod changes;
mod consolidation;
mod event;
mod fee;
mod menu;
mod packing;
mod upkeep;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use event::{Bought, Launched, Verdict};
pub(super) use menu::Menus;
use plimsoll_model::ecs::{
    CapacityProvider, InstanceLaunchTemplate, ManagedInstancesProvider, NetworkMode, PropagateTags, Strategy, Tags,
};
use plimsoll_model::group::{AgentSettings, BlockDevice, Ebs, LaunchTemplate, VolumeType};
use plimsoll_model::{ClusterName, Time, TypeName, Violation};
use serde::{Deserialize, Serialize};

use super::{ClusterId, DefinitionId, Event, Provider, ProviderId, TaskId};
use crate::ec2::{InstanceId, TemplateVersion};
use crate::{ApiError, Cloud, ErrorCode};

/// What a Managed Instances provider keeps track of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fleet {
    /// What it may launch.
    pub types: Vec<TypeName>,
    /// The launch template that ECS made for it.
    pub template: TemplateVersion,
    /// Its instances that are not terminated.
    pub size: u32,
    cluster: ClusterId,
    /// What its next instance is tagged with.
    tags: Arc<Tags>,
    launches: u64,
    booting: BTreeSet<InstanceId>,
    /// What has been done about each waiting task.
    promises: BTreeMap<TaskId, buying::Promise>,
    buys_at: Option<Time>,
    /// Instances with service tasks alone, on which nothing has started or stopped for the scale-in delay.
    #[serde(skip)]
    settled: BTreeSet<InstanceId>,
    will_consolidate: bool,
    consolidation: Option<consolidation::Consolidation>,
    /// Impaired instances that wait for their repair, and those that are draining for it.
    impaired: BTreeSet<InstanceId>,
    repairing: BTreeSet<InstanceId>,
}

impl Fleet {
    /// Its instances that have joined the cluster.
    pub fn registered(&self) -> u32 {
        self.size - self.booting.len() as u32
    }
}

/// An instance of a Managed Instances provider. It is kept after its end, for the bill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ManagedInstance {
    pub provider: ProviderId,
    /// Those of its volume and network interfaces too.
    pub tags: Arc<Tags>,
    /// When a task last started or stopped on it.
    quiet_since: Time,
    is_watched: bool,
    /// Whether it is among its fleet's settled instances.
    is_settled: bool,
    /// When it is terminated with whatever still runs, once ECS has begun to drain it.
    deadline: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Buy(ProviderId),
    Consolidate(ProviderId),
    /// The protection of one of its tasks may have ended.
    Unprotected(ProviderId),
    /// Its scale-in delay may have passed.
    Quiet(InstanceId),
    Old(InstanceId),
    /// Its last task has left, or its deadline has come.
    Drained(InstanceId),
}

impl From<Timer> for crate::Timer {
    fn from(timer: Timer) -> Self {
        super::Timer::Managed(timer).into()
    }
}

impl Cloud {
    pub fn managed_instance(&self, id: InstanceId) -> Option<&ManagedInstance> {
        self.ecs.managed.get(id)
    }

    /// The provider that an instance belongs to, through its group or directly.
    pub fn provider_of_instance(&self, id: InstanceId) -> Option<ProviderId> {
        let of_group = || self.provider_of_group(self.instance(id)?.group?);
        self.managed_instance(id).map(|instance| instance.provider).or_else(of_group)
    }

    /// Replaces a provider's tags. The instances that it already has keep theirs.
    pub fn tag_capacity_provider(&mut self, id: ProviderId, tags: Tags) -> Result<(), ApiError> {
        let spec = CapacityProvider { tags, ..self.existing_provider(id)?.spec.clone() };
        ErrorCode::InvalidParameter.if_any(spec.validate())?;
        let provider = &mut self.ecs.providers[id];
        provider.fleet.iter_mut().for_each(|fleet| fleet.tags = instance_tags(&spec));
        provider.spec = spec;
        Ok(())
    }

    pub(super) fn create_managed_provider(
        &mut self,
        spec: &CapacityProvider,
        settings: &ManagedInstancesProvider,
    ) -> Result<ProviderId, ApiError> {
        let cluster = self.existing_cluster(&spec.cluster.clone().unwrap_or_default())?;
        let types = self.select_types(&settings.instance_launch_template)?;
        let template = self.create_launch_template(own_template(spec, &settings.instance_launch_template))?;
        let fleet = Fleet {
            types,
            template: TemplateVersion { template, number: 1 },
            size: 0,
            cluster,
            tags: instance_tags(spec),
            launches: 0,
            booting: BTreeSet::new(),
            promises: BTreeMap::new(),
            buys_at: None,
            settled: BTreeSet::new(),
            will_consolidate: false,
            consolidation: None,
            impaired: BTreeSet::new(),
            repairing: BTreeSet::new(),
        };
        let (spec, clusters) = (spec.clone(), BTreeSet::from([cluster]));
        let name = spec.name.clone();
        let id = self.ecs.providers.insert(Provider { spec, clusters, fleet: Some(fleet), ..Provider::default() });
        self.ecs.index.providers.insert(name, id);
        Ok(id)
    }

    pub(super) fn select_types(&self, asked: &InstanceLaunchTemplate) -> Result<Vec<TypeName>, ApiError> {
        let zones_field = "managed_instances_provider.instance_launch_template.network_configuration.zones";
        ErrorCode::InvalidParameter.if_any(self.check_zones(zones_field, &asked.network_configuration.zones))?;
        let selection = self.catalog.select_managed(asked, self.now);
        ErrorCode::Client
            .if_any(Vec::from_iter(selection.none_left().map(|none| none.within(CapacityProvider::REQUIREMENTS))))?;
        Ok(selection.types().iter().map(|kind| kind.name.clone()).collect())
    }

    /// A strategy holds one kind of provider, so its first item tells.
    pub fn is_managed(&self, strategy: &Strategy) -> bool {
        let first = strategy.first().and_then(|item| self.provider_id(item.capacity_provider.as_str()));
        first.is_some_and(|id| self.fleet(id).is_some())
    }

    pub(super) fn check_managed_definition(&self, id: DefinitionId) -> Result<(), ApiError> {
        let spec = &self.ecs.definitions[id].spec;
        let violation = (spec.network_mode == NetworkMode::Bridge).then(|| {
            let message = format!("`{}` uses the bridge network mode, which Managed Instances lacks", spec.family);
            Violation::new("task_definition", message, "set its network mode to awsvpc or host")
        });
        ErrorCode::InvalidParameter.if_any(Vec::from_iter(violation))
    }

    pub(super) fn fire_managed(&mut self, timer: Timer) {
        match timer {
            Timer::Buy(provider) => self.buy_for_waiting(provider),
            Timer::Consolidate(provider) => self.consolidate(provider),
            Timer::Unprotected(provider) => self.wake_consolidation(provider),
            Timer::Quiet(instance) => self.review_quiet(instance),
            Timer::Old(instance) => self.retire(instance, super::Drain::Patching),
            Timer::Drained(instance) => self.finish_retiring(instance),
        };
    }

    fn fleet(&self, id: ProviderId) -> Option<&Fleet> {
        self.provider(id)?.fleet.as_ref()
    }

    fn fleet_mut(&mut self, id: ProviderId) -> Option<&mut Fleet> {
        self.ecs.providers.get_mut(id)?.fleet.as_mut()
    }

    fn managed_settings(&self, id: ProviderId) -> Option<&ManagedInstancesProvider> {
        self.provider(id)?.spec.managed_instances_provider.as_ref()
    }

    fn announce(&mut self, id: ProviderId, verdict: Verdict) {
        let provider = self.ecs.providers[id].spec.name.clone();
        self.emit(Event::ManagedInstances { provider, reason: Box::new(verdict) });
    }
}

fn own_template(spec: &CapacityProvider, asked: &InstanceLaunchTemplate) -> LaunchTemplate {
    let (cluster, storage_gib) = (spec.cluster.clone(), asked.storage_size_gib());
    let ebs = Some(Ebs { volume_size: Some(storage_gib), volume_type: Some(VolumeType::Gp3), ..Ebs::default() });
    let agent = AgentSettings { cluster, spot_draining: true, is_managed: true, ..Default::default() };
    LaunchTemplate {
        launch_template_name: format!("ecs-managed-instances-{}", spec.name).into(),
        block_device_mappings: vec![BlockDevice { device_name: Some("/dev/xvda".to_owned()), ebs }],
        agent,
        ..LaunchTemplate::default()
    }
}

fn instance_tags(spec: &CapacityProvider) -> Arc<Tags> {
    let propagation = spec.managed_instances_provider.as_ref().and_then(|settings| settings.propagate_tags);
    let mut tags =
        if propagation == Some(PropagateTags::CapacityProvider) { spec.tags.clone() } else { Tags::default() };
    let always = [
        ("AmazonECSCreated", "true"),
        ("AmazonECSManaged", "true"),
        ("aws:ec2:managed-launch", "ecs-managed-instances"),
        ("aws:ecs:capacityProviderName", spec.name.as_str()),
        ("aws:ecs:clusterName", spec.cluster.as_ref().map_or("", ClusterName::as_str)),
    ];
    tags.0.extend(always.map(|(key, value)| (key.to_owned(), value.to_owned())));
    Arc::new(tags)
}
