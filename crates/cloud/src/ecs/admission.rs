//! What ECS refuses in how a cluster, its providers and its services fit together.
//!
//! These take settings and not state, so that they also apply to resources that could not be created.

use plimsoll_model::ecs::{CapacityProvider, Cluster, LaunchType, Service, Strategy};
use plimsoll_model::{GroupName, ProviderName, Violation, nearest};

pub(crate) const GROUP_FIELD: &str = "auto_scaling_group_provider.auto_scaling_group_arn";

/// All the providers of the account.
pub(crate) trait Providers<'a>: Iterator<Item = &'a CapacityProvider> + Clone {}
impl<'a, T: Iterator<Item = &'a CapacityProvider> + Clone> Providers<'a> for T {}

static NO_STRATEGY: Strategy = Strategy(Vec::new());

/// The strategy that splits tasks which name this launch type and strategy; empty if they go by launch type.
pub(crate) fn strategy_in<'a>(
    cluster: &'a Cluster,
    launch_type: Option<LaunchType>,
    own: &'a Strategy,
) -> &'a Strategy {
    match launch_type {
        Some(_) => &NO_STRATEGY,
        None if own.is_empty() => &cluster.default_capacity_provider_strategy,
        None => own,
    }
}

pub(crate) fn of_cluster<'a>(cluster: &Cluster, providers: impl Providers<'a>) -> Vec<Violation> {
    let strategy = of_strategy(cluster, &cluster.default_capacity_provider_strategy, providers);
    let strategy = strategy.into_iter().map(|violation| violation.within("default_capacity_provider_strategy"));
    cluster.validate().into_iter().chain(strategy).collect()
}

pub(crate) fn of_service<'a>(service: &Service, cluster: &Cluster, providers: impl Providers<'a>) -> Vec<Violation> {
    let (launch_type, own) = (service.launch_type, &service.capacity_provider_strategy);
    let mut violations = service.validate();
    for violation in of_launch(cluster, launch_type, own, providers) {
        if !violations.contains(&violation) {
            violations.push(violation);
        }
    }
    if service.is_daemon() && !strategy_in(cluster, launch_type, own).is_empty() {
        let message = if own.is_empty() {
            "a daemon service cannot use a capacity provider strategy, and this one inherits its cluster's default"
        } else {
            "a daemon service cannot use a capacity provider strategy"
        };
        let help = "give it the launch type EC2 and no strategy";
        violations.push(Violation::new("scheduling_strategy", message, help).rule("daemon-with-strategy"));
    }
    if service.is_daemon() && launch_type == Some(LaunchType::Fargate) {
        let message = "a daemon service cannot run on Fargate";
        violations.push(Violation::new("scheduling_strategy", message, "give it the launch type EC2"));
    }
    violations
}

/// What is wrong with how a service or a task asks to be launched.
pub(crate) fn of_launch<'a>(
    cluster: &Cluster,
    launch_type: Option<LaunchType>,
    own: &Strategy,
    providers: impl Providers<'a>,
) -> Vec<Violation> {
    let mut violations = own.validate();
    violations.extend(own.validate_use().or_else(|| strategy_in(cluster, launch_type, own).validate_use()));
    violations.extend(of_strategy(cluster, own, providers));
    let mut violations: Vec<_> = violations.into_iter().map(|v| v.within("capacity_provider_strategy")).collect();
    if launch_type.is_some() && !own.is_empty() {
        violations.push(LaunchType::conflict_with_strategy());
    } else if launch_type == Some(LaunchType::External) {
        violations.push(Violation::new("launch_type", "external instances are not simulated", "use EC2 or Fargate"));
    } else if launch_type == Some(LaunchType::ManagedInstances) {
        let help = "remove the launch type, and name the provider in a capacity provider strategy";
        violations.push(Violation::new("launch_type", "Managed Instances cannot be used by launch type", help));
    }
    violations
}

fn of_strategy<'a>(cluster: &Cluster, strategy: &Strategy, providers: impl Providers<'a>) -> Vec<Violation> {
    let spec_of = |name: &ProviderName| providers.clone().find(|provider| provider.name == *name);
    let kind_of = |name: &ProviderName| match spec_of(name) {
        Some(spec) if spec.managed_instances_provider.is_some() => Some("a Managed Instances provider"),
        Some(_) => Some("an Auto Scaling group provider"),
        None => CapacityProvider::is_fargate(name).then_some("a Fargate provider"),
    };
    let names = || strategy.iter().map(|item| &item.capacity_provider).enumerate();
    let path = |index: usize| format!("{index}.capacity_provider");
    let mut violations = Vec::new();
    for (index, name) in names() {
        let is_scoped = spec_of(name).is_some_and(|spec| spec.cluster.as_ref() == Some(&cluster.cluster_name));
        if !is_scoped && !cluster.capacity_providers.contains(name) {
            let message = format!("`{name}` is not a capacity provider of the cluster `{}`", cluster.cluster_name);
            let help = match kind_of(name) {
                Some(_) => "add it to the cluster's providers".into(),
                None => suggest_provider(name, providers.clone()),
            };
            violations.push(Violation::new(path(index), message, help).rule(Strategy::INVALID));
        }
    }
    let mut kinds = names().filter_map(|(index, name)| Some((index, name, kind_of(name)?)));
    if let Some((_, first, first_kind)) = kinds.next()
        && let Some((index, name, kind)) = kinds.find(|(.., kind)| *kind != first_kind)
    {
        let message = format!("one strategy cannot have both `{first}`, {first_kind}, and `{name}`, {kind}");
        let help = "keep a strategy to one kind: Auto Scaling groups, Managed Instances or Fargate";
        violations.push(Violation::new(path(index), message, help).rule("mixed-provider-kinds"));
    }
    violations
}

pub(crate) fn suggest_provider<'a>(name: &ProviderName, providers: impl Providers<'a>) -> String {
    let known = providers.map(|provider| provider.name.as_str());
    nearest(name.as_str(), known).map_or("create it first".into(), |near| format!("did you mean `{near}`?"))
}

pub(crate) fn shared_group(group: &GroupName, owner: &ProviderName) -> Violation {
    let message = format!("the group `{group}` already has the provider `{owner}`");
    Violation::new(GROUP_FIELD, message, "give each provider a group of its own").rule("group-shared-by-providers")
}
