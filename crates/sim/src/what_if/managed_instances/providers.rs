//! The Managed Instances provider that stands in for one with a group.

use std::collections::BTreeSet;

use plimsoll_catalog::InstanceType;
use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::Provider;
use plimsoll_model::ecs::{
    CapacityOption, CapacityProvider, InstanceLaunchTemplate, InstanceNetwork, ManagedInstancesProvider,
    ReservationPreference, ReservationRequest,
};
use plimsoll_model::group::{AgentSettings, Group, GroupReservationPreference, LaunchTemplate};
use plimsoll_model::requirements::{Bounds, Inclusion, InstanceRequirements, TypePattern};
use plimsoll_model::{Architecture, ClusterName, Diagnostic, GroupName, ProviderName, Time};

use crate::BlockerKind;
use crate::policy::inapplicable;
use crate::what_if::architecture_of;

pub struct Replacement {
    pub name: ProviderName,
    pub cluster: ClusterName,
    pub group: GroupName,
    pub settings: ManagedInstancesProvider,
    pub blockers: Vec<BlockerKind>,
    /// That of the group, where the new provider could launch another too.
    pub architecture: Option<Architecture>,
    /// The names of the attributes that the group's user data gave its instances.
    pub attributes: Vec<String>,
    pub has_gpus: bool,
    choice: &'static str,
}

impl Replacement {
    /// `None` for a provider without a group or a cluster. `allowed` is empty for AWS's own choice of types.
    pub fn of(spec: &CapacityProvider, cloud: &Cloud, allowed: &[TypePattern]) -> Result<Option<Self>, Diagnostic> {
        let name = spec.name.clone();
        let provider = cloud.provider_id(name.as_str()).and_then(|id| cloud.provider(id));
        let found = provider.and_then(|it| Some((it, it.group?, &cloud.group(it.group?)?.spec, it.clusters.first()?)));
        let Some((provider, id, group, &cluster)) = found else { return Ok(None) };
        let Some(cluster) = cloud.cluster(cluster).filter(|_| provider.clusters.len() == 1) else {
            return Err(inapplicable(format!("`{name}` serves several clusters, which Managed Instances cannot")));
        };
        let has_gpus = types_of(cloud, id).any(|kind| kind.gpus > 0);
        let (patterns, choice) = match allowed {
            [] if has_gpus || types_of(cloud, id).all(|kind| kind.accelerator.is_some()) => (
                types_of(cloud, id).map(|kind| kind.name.as_str().into()).collect(),
                "its group's types, as AWS's default choice has no GPU or other accelerator",
            ),
            [] => (Vec::new(), "AWS's default choice of types, taken to be the M families"),
            _ => (allowed.to_vec(), "the given types"),
        };
        let template = cloud.group_template(id);
        let instance_launch_template = launch_template(group, template, patterns);
        let selection = cloud.catalog().select_managed(&instance_launch_template, Time::ZERO);
        if let Some(none) = selection.none_left() {
            return Err(inapplicable(format!("for `{name}` on Managed Instances, {}", none.message)).help(none.help));
        }
        let architectures: BTreeSet<_> = selection.types().iter().map(|kind| kind.architecture).collect();
        Ok(Some(Self {
            name,
            cluster: cluster.spec.cluster_name.clone(),
            group: group.auto_scaling_group_name.clone(),
            settings: ManagedInstancesProvider { instance_launch_template, ..ManagedInstancesProvider::default() },
            blockers: blockers(provider, group, template),
            architecture: architecture_of(cloud, &[id]).filter(|_| architectures.len() > 1),
            attributes: template.agent.attributes.keys().cloned().collect(),
            has_gpus,
            choice,
        }))
    }

    pub fn assumption(&self) -> Diagnostic {
        let Self { name, choice, .. } = self;
        let purchase = match self.settings.instance_launch_template.capacity_option_type {
            CapacityOption::OnDemand => "On-Demand",
            CapacityOption::Spot => "Spot",
            CapacityOption::Reserved => "reserved",
        };
        let message = format!("on Managed Instances, `{name}` buys {purchase} instances of {choice}");
        Diagnostic::assumption(message).help("AWS publishes no algorithm: see docs/managed-instances.md for the model")
    }
}

fn types_of(cloud: &Cloud, group: GroupId) -> impl Iterator<Item = &InstanceType> {
    cloud.group_types(group).iter().filter_map(|name| cloud.catalog().get(name.as_str()))
}

fn launch_template(group: &Group, template: &LaunchTemplate, patterns: Vec<TypePattern>) -> InstanceLaunchTemplate {
    let reservations = &group.capacity_reservation_specification;
    let is_spot = group.distribution().map_or(template.is_spot(), |mix| mix.on_demand_percentage() < 50);
    let capacity_option_type = match is_spot {
        true => CapacityOption::Spot,
        false if reservations.seeks_reservations() => CapacityOption::Reserved,
        false => CapacityOption::OnDemand,
    };
    let reservation_preference = match reservations.capacity_reservation_preference {
        GroupReservationPreference::None => ReservationPreference::ReservationsExcluded,
        GroupReservationPreference::CapacityReservationsOnly => ReservationPreference::ReservationsOnly,
        _ => ReservationPreference::ReservationsFirst,
    };
    let target = &reservations.capacity_reservation_target;
    let mut targets = target.capacity_reservation_resource_group_arns.iter().chain(&target.capacity_reservation_ids);
    let instance_requirements = (!patterns.is_empty()).then(|| InstanceRequirements {
        allowed_instance_types: patterns,
        bare_metal: Some(Inclusion::Included),
        burstable_performance: Some(Inclusion::Included),
        ..InstanceRequirements::new(Bounds::at_least(1), Bounds::at_least(1))
    });
    InstanceLaunchTemplate {
        network_configuration: InstanceNetwork { zones: group.availability_zones.clone(), ..Default::default() },
        capacity_option_type,
        capacity_reservations: Some(ReservationRequest {
            reservation_group_arn: targets.next().cloned(),
            reservation_preference: Some(reservation_preference),
        }),
        instance_requirements,
        ..InstanceLaunchTemplate::default()
    }
}

fn blockers(provider: &Provider, group: &Group, template: &LaunchTemplate) -> Vec<BlockerKind> {
    let agent = &template.agent;
    let AgentSettings { cluster, spot_draining, warm_pools_check, .. } = agent.clone();
    let joins_only = AgentSettings { cluster, spot_draining, warm_pools_check, ..AgentSettings::default() };
    let has_target = provider.scaling().is_some_and(|scaling| scaling.target_capacity < 100);
    let kinds = [
        (template.image_id.as_ref().is_some_and(|image| image.starts_with("ami-")), BlockerKind::OwnImage),
        (*agent != joins_only, BlockerKind::UserData),
        (group.distribution().is_some_and(|mix| mix.uses_spot() && mix.uses_on_demand()), BlockerKind::MixedPurchase),
        (has_target || group.min_size > 0 || group.warm_pool.is_some(), BlockerKind::SpareCapacity),
    ];
    kinds.into_iter().filter_map(|(applies, kind)| applies.then_some(kind)).collect()
}
