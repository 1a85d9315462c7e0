//! Auto Scaling groups and EC2. Names in backticks are the ids of AWS's documented cases.

mod allocation;
mod billing;
mod faults;
mod lifecycle;
mod properties;
mod replacement;
mod reservations;
mod termination;
mod validation;

use std::sync::{Arc, LazyLock};

use plimsoll_catalog::Catalog;
use plimsoll_cloud::autoscaling::{self, GroupId, Lifecycle};
use plimsoll_cloud::ec2::{Instance, InstanceId};
use plimsoll_cloud::{Cloud, Event, Settings};
use plimsoll_model::group::{
    Fault, FaultKind, Group, InstancesDistribution, LaunchTemplate, LifecycleHook, MixedInstancesPolicy,
    MixedLaunchTemplate, Override, Transition,
};
use plimsoll_model::{Purchase, Rate, Seconds, Time, Zone};

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(Catalog::for_region(&"us-east-1".into()).unwrap()));

/// The region's catalog with these constant Spot prices in every zone.
fn spot_prices(prices: &[(&str, f64)]) -> Catalog {
    let mut catalog = Catalog::clone(&CATALOG);
    let records = prices.iter().flat_map(|&(name, dollars)| {
        CATALOG.zones().iter().map(move |zone| (name.into(), zone.clone(), Time::ZERO, Rate::from_dollars(dollars)))
    });
    catalog.set_spot_history(records.collect()).unwrap();
    catalog
}

fn zones(letters: &str) -> Vec<Zone> {
    letters.chars().map(|letter| format!("us-east-1{letter}").into()).collect()
}

fn template() -> LaunchTemplate {
    let instance_type = Some("m5.large".into());
    LaunchTemplate { launch_template_name: "hosts".into(), instance_type, ..LaunchTemplate::default() }
}

/// A group of m5.large in one zone.
fn plain(desired: u32) -> Group {
    Group {
        auto_scaling_group_name: "hosts".into(),
        max_size: 1000,
        desired_capacity: Some(desired),
        launch_template: Some("hosts".into()),
        availability_zones: zones("a"),
        ..Group::default()
    }
}

fn listed(types: &[&str]) -> Vec<Override> {
    types.iter().map(|&name| Override { instance_type: Some(name.into()), ..Override::default() }).collect()
}

fn weighted(types: &[(&str, u32)]) -> Vec<Override> {
    types
        .iter()
        .map(|&(name, units)| Override { weighted_capacity: Some(units), ..listed(&[name]).remove(0) })
        .collect()
}

fn mixed(desired: u32, overrides: Vec<Override>, instances_distribution: InstancesDistribution) -> Group {
    let launch_template = MixedLaunchTemplate { launch_template_specification: "hosts".into(), overrides };
    let mixed_instances_policy = Some(MixedInstancesPolicy { launch_template, instances_distribution });
    Group { launch_template: None, mixed_instances_policy, ..plain(desired) }
}

fn shares(base: u32, percentage: u32) -> InstancesDistribution {
    InstancesDistribution {
        on_demand_base_capacity: Some(base),
        on_demand_percentage_above_base_capacity: Some(percentage),
        ..InstancesDistribution::default()
    }
}

fn all_spot(desired: u32, types: &[&str]) -> Group {
    mixed(desired, listed(types), shares(0, 0))
}

fn hook(name: &str, lifecycle_transition: Transition) -> LifecycleHook {
    let lifecycle_hook_name = name.to_owned();
    LifecycleHook { lifecycle_hook_name, lifecycle_transition, heartbeat_timeout: None, default_result: None }
}

fn fault(kind: FaultKind, types: &[&str]) -> Fault {
    Fault { types: types.iter().map(|&pattern| pattern.into()).collect(), ..Fault::new(kind) }
}

/// Boots take exactly 41 s, groups act at once, and only faults interrupt.
fn steady() -> Settings {
    let mut settings = Settings::default();
    settings.assumptions.ec2.boot_spread = 1.0;
    settings.assumptions.ec2.spot_interruption_percent = 0;
    settings.assumptions.auto_scaling.launch_delay = Seconds::ZERO;
    settings.assumptions.auto_scaling.terminate_delay = Seconds::ZERO;
    settings
}

fn cloud_with(catalog: impl Into<Arc<Catalog>>, settings: Settings) -> Cloud {
    let mut cloud = Cloud::new(catalog.into(), settings);
    cloud.create_launch_template(template()).unwrap();
    cloud
}

/// A cloud with one group.
struct Fleet {
    cloud: Cloud,
    id: GroupId,
    events: Vec<(Time, Event)>,
}

impl Fleet {
    fn new(group: Group) -> Self {
        Self::within(cloud_with(CATALOG.clone(), steady()), group)
    }

    fn within(mut cloud: Cloud, group: Group) -> Self {
        let id = cloud.create_auto_scaling_group(group).unwrap();
        Self { cloud, id, events: Vec::new() }
    }

    fn wait(&mut self, seconds: u64) -> &mut Self {
        self.cloud.advance_to(self.cloud.now() + Seconds(seconds));
        self.cloud.drain_events(&mut self.events);
        self
    }

    fn resize(&mut self, desired: u32) -> &mut Self {
        self.cloud.set_desired_capacity(self.id, desired).unwrap();
        self
    }

    fn amend(&mut self, change: impl FnOnce(&mut Group)) -> &mut Self {
        self.cloud.amend_group(self.id, change).unwrap();
        self
    }

    fn remix(&mut self, change: impl FnOnce(&mut MixedInstancesPolicy)) -> &mut Self {
        self.amend(|group| change(group.mixed_instances_policy.as_mut().unwrap()))
    }

    fn inject(&mut self, fault: Fault) -> &mut Self {
        self.cloud.inject_fault(fault).unwrap();
        self
    }

    fn protect(&mut self, numbers: &[u32], is_protected: bool) -> &mut Self {
        let instances = Vec::from_iter(numbers.iter().copied().map(InstanceId));
        self.cloud.set_instance_protection(self.id, &instances, is_protected).unwrap();
        self
    }

    fn group(&self) -> &autoscaling::Group {
        self.cloud.group(self.id).unwrap()
    }

    /// Instances are numbered from 0 in the order of their launches.
    fn instance(&self, number: u32) -> &Instance {
        self.cloud.instance(InstanceId(number)).unwrap()
    }

    fn state(&self, number: u32) -> Option<Lifecycle> {
        self.cloud.member(InstanceId(number)).map(|member| member.lifecycle)
    }

    fn cost(&self, number: u32) -> f64 {
        self.cloud.instance_cost(InstanceId(number)).dollars()
    }

    fn live(&self) -> Vec<u32> {
        self.cloud.live_instances().map(|(id, _)| id.0).collect()
    }

    fn count(&self, is_counted: impl Fn(&Instance) -> bool) -> usize {
        self.cloud.live_instances().filter(|(_, instance)| is_counted(instance)).count()
    }

    fn types(&self) -> Vec<&str> {
        self.cloud.live_instances().map(|(_, instance)| instance.instance_type.as_str()).collect()
    }

    fn by_zone(&self, letters: &str) -> Vec<usize> {
        zones(letters).iter().map(|zone| self.count(|instance| instance.zone == *zone)).collect()
    }

    fn by_purchase(&self) -> [usize; 2] {
        [Purchase::OnDemand, Purchase::Spot].map(|purchase| self.count(|instance| instance.purchase == purchase))
    }

    /// The times and explanations of the events of one kind.
    fn log(&self, kind: &str) -> Vec<(u64, String)> {
        let of_kind = self.events.iter().filter(|(_, event)| serde_json::to_value(event).unwrap()["kind"] == kind);
        of_kind.map(|(at, event)| (at.0, event.why().unwrap_or_default())).collect()
    }

    fn times(&self, kind: &str) -> Vec<u64> {
        self.log(kind).into_iter().map(|(at, _)| at).collect()
    }
}
