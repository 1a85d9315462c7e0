//! ECS and managed scaling. Names in backticks are the ids of AWS's documented cases.

mod deletion;
mod deployments;
mod draining;
mod managed_instances;
mod observed;
mod placement;
mod properties;
mod queue;
mod scaling;
mod strategies;

use std::sync::{Arc, LazyLock};

use plimsoll_catalog::Catalog;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ec2::InstanceId;
use plimsoll_cloud::ecs::{Lack, Placement, ProviderId, RunTask, ServiceId, Started, Stop, Task, TaskId, TaskState};
use plimsoll_cloud::{Cloud, ErrorCode, Event, Settings};
use plimsoll_model::ecs::{
    CapacityProvider, Cluster, DeploymentConfiguration, GroupProvider, LaunchType, ManagedScaling, NetworkMode,
    PlacementConstraint, PlacementStrategy, SchedulingStrategy, Service, Strategy, StrategyItem, StrategyKind, Switch,
    TaskDefinition,
};
use plimsoll_model::group::{AgentSettings, Fault, FaultKind, Group, LaunchTemplate, MarketOptions, MarketType};
use plimsoll_model::{Resources, Seconds, Time, Zone};
use serde_json::Value;

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(Catalog::for_region(&"us-east-1".into()).unwrap()));

const CLUSTER: &str = "default";
/// The group and provider of a rig that has only one, and the first of any other.
const GROUP: GroupId = GroupId(0);
const PROVIDER: ProviderId = ProviderId(0);
/// When a rig's first instances have long been up, and are past their warm-up.
const READY: u64 = 600;

fn zones(letters: &str) -> Vec<Zone> {
    letters.chars().map(|letter| format!("us-east-1{letter}").into()).collect()
}

/// A provider with its group and launch template, all of one name.
#[derive(Clone)]
struct Hosts {
    template: LaunchTemplate,
    group: Group,
    provider: GroupProvider,
}

impl Hosts {
    /// m5.large in one zone, with managed scaling and termination protection at AWS's defaults.
    fn managed(size: u32) -> Self {
        let group =
            Group { max_size: 1000, desired_capacity: Some(size), availability_zones: zones("a"), ..Group::default() };
        let provider = GroupProvider {
            managed_scaling: ManagedScaling { status: Some(Switch::Enabled), ..ManagedScaling::default() },
            managed_termination_protection: Some(Switch::Enabled),
            ..GroupProvider::default()
        };
        Self { template: LaunchTemplate::default(), group, provider }.of("m5.large").named("hosts")
    }

    /// The same without managed scaling.
    fn fixed(size: u32) -> Self {
        Self::managed(size).scaling(|scaling| scaling.status = Some(Switch::Disabled)).unprotected()
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn named(mut self, name: &str) -> Self {
        self.template.launch_template_name = name.into();
        (self.group.auto_scaling_group_name, self.group.launch_template) = (name.into(), Some(name.into()));
        self.provider.auto_scaling_group_arn = name.into();
        self
    }

    fn of(self, instance_type: &str) -> Self {
        self.with(|hosts| hosts.template.instance_type = Some(instance_type.into()))
    }

    fn across(self, letters: &str) -> Self {
        self.with(|hosts| hosts.group.availability_zones = zones(letters))
    }

    fn at_most(self, max_size: u32) -> Self {
        self.with(|hosts| hosts.group.max_size = max_size)
    }

    fn scaling(self, change: impl FnOnce(&mut ManagedScaling)) -> Self {
        self.with(|hosts| change(&mut hosts.provider.managed_scaling))
    }

    fn target(self, target: u32) -> Self {
        self.scaling(|scaling| scaling.target_capacity = target)
    }

    fn agent(self, change: impl FnOnce(&mut AgentSettings)) -> Self {
        self.with(|hosts| change(&mut hosts.template.agent))
    }

    fn unprotected(self) -> Self {
        self.with(|hosts| hosts.provider.managed_termination_protection = None)
    }

    fn undrained(self) -> Self {
        self.with(|hosts| hosts.provider.managed_draining = Some(Switch::Disabled))
    }

    fn spot(self) -> Self {
        let options = MarketOptions { market_type: Some(MarketType::Spot), spot_options: None };
        self.with(|hosts| hosts.template.instance_market_options = Some(options))
    }
}

fn sized(cpu: u32, memory_mib: u32) -> TaskDefinition {
    TaskDefinition::sized("task".into(), Resources::new(cpu, memory_mib), NetworkMode::Bridge, &[])
}

/// A task of which an instance with 2 vCPUs holds exactly `count`.
fn one_of(count: u32) -> TaskDefinition {
    sized(2048 / count, 128)
}

fn strategy(items: &[(&str, u32, u32)]) -> Strategy {
    let item = |&(name, base, weight): &(&str, u32, u32)| StrategyItem { capacity_provider: name.into(), base, weight };
    Strategy(items.iter().map(item).collect())
}

fn replicas(desired: u32) -> Service {
    Service { service_name: "web".into(), cluster: CLUSTER.into(), desired_count: Some(desired), ..Service::default() }
}

fn packed(desired: u32) -> Service {
    Service { placement_strategy: vec![PlacementStrategy::new(StrategyKind::Binpack, "cpu")], ..replicas(desired) }
}

fn bounded(desired: u32, minimum: u32, maximum: u32) -> Service {
    let deployment_configuration =
        DeploymentConfiguration { minimum_healthy_percent: Some(minimum), maximum_percent: Some(maximum) };
    Service { deployment_configuration, ..replicas(desired) }
}

fn daemon() -> Service {
    Service {
        service_name: "agent".into(),
        scheduling_strategy: SchedulingStrategy::Daemon,
        launch_type: Some(LaunchType::Ec2),
        desired_count: None,
        ..replicas(0)
    }
}

/// The default assumptions, but boots take exactly 41 s and only faults interrupt.
fn steady() -> Settings {
    let mut settings = Settings::default();
    settings.assumptions.ec2.boot_spread = 1.0;
    settings.assumptions.ec2.spot_interruption_percent = 0;
    settings
}

/// A cloud with one cluster, whose default strategy is its first provider.
struct Rig {
    cloud: Cloud,
    events: Vec<(Time, Event)>,
}

impl Rig {
    fn new(hosts: Hosts) -> Self {
        Self::within(steady(), [hosts])
    }

    fn ready(hosts: Hosts) -> Self {
        let mut rig = Self::new(hosts);
        rig.wait(READY);
        rig
    }

    fn within(settings: Settings, all: impl IntoIterator<Item = Hosts>) -> Self {
        let mut cloud = Cloud::new(CATALOG.clone(), settings);
        let mut cluster = Cluster { cluster_name: CLUSTER.into(), ..Cluster::default() };
        for Hosts { template, group, provider } in all {
            let name = provider.auto_scaling_group_arn.as_str().into();
            let provider = CapacityProvider { name, auto_scaling_group_provider: Some(provider), ..Default::default() };
            cluster.capacity_providers.push(provider.name.clone());
            cloud.create_launch_template(template).unwrap();
            cloud.create_auto_scaling_group(group).unwrap();
            cloud.create_capacity_provider(provider).unwrap();
        }
        cluster.default_capacity_provider_strategy = Strategy::only(cluster.capacity_providers[0].clone());
        cloud.create_cluster(cluster).unwrap();
        Self { cloud, events: Vec::new() }
    }

    fn wait(&mut self, seconds: u64) -> &mut Self {
        self.cloud.advance_to(self.cloud.now() + Seconds(seconds));
        self.cloud.drain_events(&mut self.events);
        self
    }

    /// Forgets the events so far, and returns the time.
    fn mark(&mut self) -> u64 {
        self.wait(0).events.clear();
        self.cloud.now().0
    }

    fn serve(&mut self, task: TaskDefinition, service: Service) -> ServiceId {
        let task_definition = service.service_name.to_string();
        self.cloud
            .register_task_definition(TaskDefinition { family: task_definition.as_str().into(), ..task })
            .unwrap();
        self.cloud.create_service(Service { task_definition, ..service }).unwrap()
    }

    fn scale(&mut self, service: ServiceId, desired: u32) -> &mut Self {
        self.cloud.update_desired_count(service, desired).unwrap();
        self
    }

    fn redeploy(&mut self, service: ServiceId) -> &mut Self {
        self.cloud.force_new_deployment(service).unwrap();
        self
    }

    fn request(&mut self, task: TaskDefinition, count: u32) -> RunTask {
        RunTask { count, ..RunTask::one(CLUSTER.into(), self.cloud.register_task_definition(task).unwrap()) }
    }

    fn run(&mut self, task: TaskDefinition, count: u32) -> Started {
        self.run_placed(task, count, Placement::default())
    }

    fn run_placed(&mut self, task: TaskDefinition, count: u32, placement: Placement) -> Started {
        let request = RunTask { placement, ..self.request(task, count) };
        self.cloud.run_task(&request).unwrap()
    }

    fn drain(&mut self, instance: u32, is_draining: bool) -> &mut Self {
        self.cloud.update_container_instance_state(InstanceId(instance), is_draining).unwrap();
        self
    }

    fn resize(&mut self, desired: u32) -> &mut Self {
        self.cloud.set_desired_capacity(GROUP, desired).unwrap();
        self
    }

    fn inject(&mut self, kind: FaultKind) -> &mut Self {
        self.cloud.inject_fault(Fault::new(kind)).unwrap();
        self
    }

    fn task(&self, id: TaskId) -> &Task {
        self.cloud.task(id).unwrap()
    }

    fn tasks_of(&self, service: ServiceId) -> Vec<TaskId> {
        self.cloud.service(service).unwrap().tasks.iter().copied().collect()
    }

    fn running(&self, service: ServiceId) -> u32 {
        self.cloud.service(service).unwrap().running()
    }

    fn desired(&self) -> u32 {
        self.cloud.group(GROUP).unwrap().desired
    }

    /// Instances are numbered from 0 in the order of their launches.
    fn live(&self) -> Vec<u32> {
        self.cloud.live_instances().map(|(id, _)| id.0).collect()
    }

    fn terminated(&self, instance: u32) -> Option<u64> {
        self.cloud.instance(InstanceId(instance)).unwrap().terminated.map(|at| at.0)
    }

    /// The tasks on each instance, daemons aside, oldest instance first.
    fn loads(&self) -> Vec<u32> {
        self.cloud.hosts().map(|(_, host)| host.workers).collect()
    }

    fn by_zone(&self, letters: &str) -> Vec<u32> {
        let hosts_in = |zone: Zone| self.cloud.hosts().filter(move |(_, host)| host.zone == zone);
        zones(letters).into_iter().map(|zone| hosts_in(zone).map(|(_, host)| host.workers).sum()).collect()
    }

    fn by_provider(&self) -> Vec<u32> {
        self.cloud.providers().map(|(_, provider)| provider.placed + provider.waiting).collect()
    }

    /// The events of one kind, as the event log has them.
    fn log(&self, kind: &str) -> Vec<(u64, Value)> {
        let all = self.events.iter().map(|(at, event)| (at.0, serde_json::to_value(event).unwrap()));
        all.filter(|(_, event)| event["kind"] == kind).collect()
    }

    fn times(&self, kind: &str) -> Vec<u64> {
        self.log(kind).into_iter().map(|(at, _)| at).collect()
    }

    fn series(&self, kind: &str, field: &str) -> Vec<(u64, u64)> {
        self.log(kind).into_iter().map(|(at, event)| (at, event[field].as_u64().unwrap())).collect()
    }

    fn metrics(&self) -> Vec<(u64, u64)> {
        self.series("metric", "reservation")
    }

    /// The desired capacities after the one that a group was created with.
    fn sizes(&self) -> Vec<(u64, u64)> {
        self.series("desired_capacity_changed", "to").into_iter().filter(|&(at, _)| at > 0).collect()
    }
}

fn values(series: Vec<(u64, u64)>) -> Vec<u64> {
    series.into_iter().map(|(_, value)| value).collect()
}

fn sorted(mut counts: Vec<u32>) -> Vec<u32> {
    counts.sort_unstable();
    counts
}
