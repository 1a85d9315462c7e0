//! A `service` entry: a new service, or what happens to one of the stack's.

use plimsoll_model::ecs::{LaunchType, NetworkMode, SchedulingStrategy, Service, Strategy};
use plimsoll_model::scaling::{PolicyType, PredefinedMetric, Scalable, ScalableTarget, ServicePolicy, TargetTracking};
use plimsoll_model::scenario::{Change, Scenario, ServiceChange};
use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Diagnostic, Origin, Seconds, Time};

use super::format::{AutoScaling, ServiceEntry, Task};
use super::workload::{renamed, step};
use super::{lookup, recorded};

/// AWS's default for task protection.
const PROTECTION_LASTS: Seconds = Seconds::hours(2);

const SERVICE_FIELDS: [(&str, &str); 8] = [
    ("service", "service_name"),
    ("desired", "desired_count"),
    ("placement", "placement_strategy"),
    ("constraints", "placement_constraints"),
    ("strategy", "capacity_provider_strategy"),
    ("launch_type", "launch_type"),
    ("minimum_healthy_percent", "deployment_configuration.minimum_healthy_percent"),
    ("maximum_percent", "deployment_configuration.maximum_percent"),
];

pub fn add(entry: Declared<ServiceEntry>, scenario: &mut Scenario) -> Result<(), Diagnostic> {
    let Declared { value: mut entry, origin, .. } = entry;
    let stack = &mut scenario.stack;
    if entry.recorded {
        recorded::meet(stack, &mut entry, &origin);
    }
    entry.strategy = lookup::strategy(stack, entry.strategy, &origin)?;
    let index = match &entry.task {
        Some(task) => create(stack, &entry, task, &origin)?,
        None => find(stack, &entry, &origin)?,
    };
    let service = &mut stack.services[index];
    service.origin.fields.extend(renamed(&origin, &SERVICE_FIELDS).fields);
    configure(&mut service.value, &entry);
    if service.is_daemon() && !(entry.desired.0.is_empty() && entry.auto_scaling.is_none()) {
        let key = if entry.auto_scaling.is_some() { "auto_scaling" } else { "desired" };
        let error = Diagnostic::unusable("a daemon service runs one task on each instance, and has no count to set");
        return Err(error.help(format!("remove `{key}`")).at(origin.locate(key)));
    }
    let (cluster, name) = (service.cluster.clone(), service.service_name.clone());
    if entry.task.as_ref().is_some_and(|task| task.options().network_mode.is_none())
        && stack.runs_on_managed(&stack.services[index])
        && let Some(created) = stack.task_definitions.last_mut()
    {
        created.value.network_mode = NetworkMode::Host;
    }
    if let Some(scaling) = &entry.auto_scaling {
        track(stack, &format!("service/{cluster}/{name}"), scaling, &origin)?;
    }

    let change = |change| Change::Service(cluster.clone(), name.clone(), change);
    let later = entry.desired.0.range(Time(1)..);
    let mut changes: Vec<_> =
        later.map(|(&at, &count)| (at, change(ServiceChange::Desired(count)), "desired")).collect();
    changes.extend(entry.deploy.iter().map(|&at| (at, change(ServiceChange::Deploy), "deploy")));
    for protection in &entry.protect {
        let (count, lasts) = (protection.count, protection.lasts.unwrap_or(PROTECTION_LASTS));
        changes.push((protection.at, change(ServiceChange::Protect { count, lasts }), "protect"));
    }
    for (at, load) in entry.load.0 {
        changes.push((
            at,
            Change::Load(Scalable::Service { cluster: cluster.clone(), name: name.clone() }, load),
            "load",
        ));
    }
    for (at, change, key) in changes {
        scenario.steps.push(step(at, change, &origin, key)?);
    }
    Ok(())
}

/// Adds a service and its task definition to the stack, and returns the service's index.
fn create(stack: &mut Stack, entry: &ServiceEntry, task: &Task, origin: &Origin) -> Result<usize, Diagnostic> {
    let name = &entry.service;
    let cluster = lookup::cluster(stack, entry.cluster.as_deref(), entry.strategy.as_ref(), origin)?;
    if stack.services.iter().any(|other| other.cluster == cluster.cluster_name && other.service_name.as_str() == name) {
        let help = "give this one another name, or remove `task` to change the one that is there";
        let error = Diagnostic::unusable(format!("there already is a service `{name}`"));
        return Err(error.help(help).at(origin.locate("service")));
    }
    let has_own_way = entry.strategy.is_some() || entry.launch_type.is_some() || entry.daemon == Some(true);
    let strategy = if has_own_way { Strategy::default() } else { lookup::default_strategy(cluster, origin)? };
    let mut family = name.clone();
    while stack.task_definitions.iter().any(|other| other.family.as_str() == family) {
        family += "-scenario";
    }
    let minimum = entry.auto_scaling.as_ref().map(|scaling| scaling.min);
    let service = Service {
        service_name: name.as_str().into(),
        cluster: cluster.cluster_name.clone(),
        task_definition: family.clone(),
        desired_count: if entry.desired.0.is_empty() { minimum } else { Some(minimum.unwrap_or(0)) },
        capacity_provider_strategy: strategy,
        // AWS refuses a daemon that would fall back on its cluster's strategy.
        launch_type: (entry.daemon == Some(true)).then_some(LaunchType::Ec2),
        ..Service::default()
    };
    let definition = task.options().definition(family.into(), task.size());
    let at = |key: &str| Origin { position: origin.locate(key).cloned(), ..Origin::default() };
    stack.task_definitions.push(Declared { id: name.clone(), value: definition, origin: at("task") });
    stack.services.push(Declared { id: name.clone(), value: service, origin: at("service") });
    Ok(stack.services.len() - 1)
}

fn find(stack: &Stack, entry: &ServiceEntry, origin: &Origin) -> Result<usize, Diagnostic> {
    let cluster =
        entry.cluster.as_deref().map(|named| lookup::cluster(stack, Some(named), None, origin)).transpose()?;
    let services =
        stack.services.iter().filter(|service| cluster.is_none_or(|only| only.cluster_name == service.cluster));
    let found = lookup::find("service", &entry.service, services, |service| service.service_name.as_str());
    let found = found.map_err(|error| lookup::or_give_task(error).at(origin.locate("service")))?;
    Ok(stack.services.iter().take_while(|service| !std::ptr::eq(*service, found)).count())
}

/// Sets what the entry gives, and leaves the rest.
fn configure(service: &mut Service, entry: &ServiceEntry) {
    service.desired_count = entry.desired.0.get(&Time::ZERO).copied().or(service.desired_count);
    if let Some(is_daemon) = entry.daemon {
        service.scheduling_strategy = if is_daemon { SchedulingStrategy::Daemon } else { SchedulingStrategy::Replica };
    }
    if entry.strategy.is_some() || entry.launch_type.is_some() {
        service.capacity_provider_strategy = entry.strategy.clone().unwrap_or_default();
        service.launch_type = entry.launch_type;
    }
    if let Some(placement) = &entry.placement {
        service.placement_strategy.clone_from(placement);
    }
    if let Some(constraints) = &entry.constraints {
        service.placement_constraints.clone_from(constraints);
    }
    let rebalancing = &mut service.availability_zone_rebalancing;
    *rebalancing = entry.zone_rebalancing.map(Into::into).or(*rebalancing);
    service.deregistration_delay = entry.deregistration_delay.or(service.deregistration_delay);
    let limits = &mut service.deployment_configuration;
    limits.minimum_healthy_percent = entry.minimum_healthy_percent.or(limits.minimum_healthy_percent);
    limits.maximum_percent = entry.maximum_percent.or(limits.maximum_percent);
}

/// Declares target tracking for a service.
fn track(stack: &mut Stack, resource_id: &str, scaling: &AutoScaling, origin: &Origin) -> Result<(), Diagnostic> {
    let targets = [
        ("cpu_percent", "ECSServiceAverageCPUUtilization", scaling.cpu_percent),
        ("memory_percent", "ECSServiceAverageMemoryUtilization", scaling.memory_percent),
        ("requests_per_task", "ALBRequestCountPerTarget", scaling.requests_per_task),
    ];
    let at =
        |key: &str| Origin { position: origin.locate(&format!("auto_scaling.{key}")).cloned(), ..Origin::default() };
    let problem = match stack.scalable_targets.iter().find(|target| target.resource_id == resource_id) {
        Some(target) => Some((format!("`{}` already scales this service", target.id), "remove `auto_scaling`")),
        None if targets.iter().all(|(.., value)| value.is_none()) => {
            Some(("`auto_scaling` has no target".to_owned(), "add cpu_percent, memory_percent or requests_per_task"))
        }
        None => None,
    };
    if let Some((message, help)) = problem {
        return Err(Diagnostic::unusable(message).help(help).at(origin.locate("auto_scaling")));
    }
    let (min_capacity, max_capacity) = (Some(scaling.min), Some(scaling.max));
    let target =
        ScalableTarget { resource_id: resource_id.to_owned(), min_capacity, max_capacity, ..Default::default() };
    stack.scalable_targets.push(Declared { id: "auto_scaling".to_owned(), value: target, origin: at("min") });
    for (key, metric, value) in targets {
        let Some(target_value) = value else { continue };
        let value = policy(resource_id, key, metric, target_value, scaling);
        stack.service_policies.push(Declared { id: key.to_owned(), value, origin: at(key) });
    }
    Ok(())
}

fn policy(resource_id: &str, name: &str, metric: &str, target_value: f64, scaling: &AutoScaling) -> ServicePolicy {
    // AWS asks which target group counts the requests. A scenario's load is the service's own, so any label does.
    let resource_label = metric.starts_with("ALB").then(|| resource_id.to_owned());
    let tracking = TargetTracking {
        target_value,
        predefined_metric_specification: Some(PredefinedMetric {
            predefined_metric_type: metric.to_owned(),
            resource_label,
        }),
        customized_metric_specification: None,
        disable_scale_in: false,
        scale_out_cooldown: scaling.scale_out_cooldown,
        scale_in_cooldown: scaling.scale_in_cooldown,
    };
    ServicePolicy {
        policy_name: name.to_owned(),
        resource_id: resource_id.to_owned(),
        policy_type: Some(PolicyType::TargetTrackingScaling),
        target_tracking_scaling_policy_configuration: Some(tracking),
        ..ServicePolicy::default()
    }
}
