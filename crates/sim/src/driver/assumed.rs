//! The small workload of a stack that would run nothing.

use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::Cluster;
use plimsoll_model::ecs::{self, LaunchType, NetworkMode, Service, Strategy};
use plimsoll_model::scenario::{Change, GroupChange, Scenario, ServiceChange, Step, TaskOptions};
use plimsoll_model::{ClusterName, Diagnostic, Errors, Origin, Resources, Time};

use super::refused;

/// The rule of the assumption, on which every figure of such a run rests.
pub const ASSUMED_WORKLOAD: &str = "assumed-workload";

pub const NAME: &str = "plimsoll-example";
const TASKS_PER_INSTANCE: u32 = 4;
const MOST_INSTANCES: u32 = 3;
const QUIET_COUNT: u32 = 2;
pub const PEAK: std::ops::Range<Time> = Time(20 * 60)..Time(40 * 60);

/// Creates a service if nothing else would run, and returns its steps and the assumption to show.
pub fn workload(cloud: &mut Cloud, scenario: &Scenario) -> Result<Option<(Vec<Step>, Diagnostic)>, Errors> {
    let has_work =
        !scenario.batches.is_empty() || !scenario.steps.is_empty() || cloud.services().any(|(_, s)| s.desired > 0);
    let home = || cloud.clusters().find_map(|(_, cluster)| Home::of(cloud, cluster));
    if has_work {
        return Ok(None);
    }
    let Some(home) = home() else { return Ok(size_of_empty_group(cloud)) };
    let Some(size) = home.task_size(cloud) else { return Ok(None) };

    let group = home.groups.first().and_then(|&group| cloud.group(group));
    let instances = group.map_or(MOST_INSTANCES, |group| if home.scales { group.spec.max_size } else { group.desired });
    let is_weighted = group.is_some_and(|group| group.spec.is_weighted());
    let peak = TASKS_PER_INSTANCE * if is_weighted { 1 } else { instances.clamp(1, MOST_INSTANCES) };
    let options = TaskOptions { network_mode: group.is_none().then_some(NetworkMode::Host), ..TaskOptions::default() };
    let desired = |count| Change::Service(home.cluster.clone(), NAME.into(), ServiceChange::Desired(count));
    let mut changes = vec![(PEAK.start, desired(peak)), (PEAK.end, desired(QUIET_COUNT))];
    let mut message = format!(
        "the stack runs no task, so a service is assumed, with tasks of {size}: {QUIET_COUNT} of them, and {peak} from {} to {}",
        PEAK.start, PEAK.end
    );
    if let Some(group) = group.filter(|_| instances == 0) {
        let resize = GroupChange::Resize { min: None, max: Some(group.spec.max_size.max(1)), desired: Some(1) };
        changes.push((Time::ZERO, Change::Group(group.name().clone(), resize)));
        message += &format!("; `{}` would stay empty, so it is given a size of 1", group.name());
    }
    let service = Service {
        service_name: NAME.into(),
        cluster: home.cluster,
        task_definition: NAME.to_owned(),
        desired_count: Some(QUIET_COUNT),
        launch_type: home.strategy.is_empty().then_some(LaunchType::Ec2),
        capacity_provider_strategy: home.strategy,
        ..Service::default()
    };
    let created = cloud.register_task_definition(options.definition(NAME.into(), size));
    created.and_then(|_| cloud.create_service(service)).map_err(|error| refused(error, &Origin::default()))?;
    let steps = changes.into_iter().map(|(at, change)| Step { at, change, position: None }).collect();
    Ok(Some((steps, assumption(message, "give your own `workload` in a scenario, or `--trace`"))))
}

/// Gives the assumed service that is written into `scenario` the task size and the counts of that of `model`.
pub fn imitate(scenario: &mut Scenario, model: &Scenario) {
    if let (Some(own), Some(task)) = (scenario.stack.task_definitions.last_mut(), model.stack.task_definitions.last()) {
        own.value.container_definitions.clone_from(&task.container_definitions);
    }
    for step in &mut scenario.steps {
        let at_once = model.steps.iter().find(|other| other.at == step.at).map(|other| &other.change);
        if let (Change::Service(.., own), Some(Change::Service(.., change))) = (&mut step.change, at_once) {
            *own = *change;
        }
    }
    let is_about_it = |note: &&Diagnostic| note.rule == Some(ASSUMED_WORKLOAD);
    scenario.stack.notes.retain(|note| !is_about_it(&note));
    scenario.stack.notes.extend(model.stack.notes.iter().filter(is_about_it).cloned());
}

/// Without ECS, a stack whose groups would all stay empty has one grow for a while.
fn size_of_empty_group(cloud: &Cloud) -> Option<(Vec<Step>, Diagnostic)> {
    let is_empty = cloud.groups().all(|(_, group)| group.desired == 0);
    let (_, group) = cloud.groups().find(|(_, group)| is_empty && group.spec.max_size > 0)?;
    let (name, size) = (group.name(), group.spec.max_size.min(QUIET_COUNT));
    let steps = [(Time::ZERO, size), (PEAK.end, 0)].map(|(at, size)| {
        let resize = GroupChange::Resize { min: None, max: None, desired: Some(size) };
        Step { at, change: Change::Group(name.clone(), resize), position: None }
    });
    let message =
        format!("the stack launches nothing, so `{name}` is assumed to have a size of {size} until {}", PEAK.end);
    Some((steps.into(), assumption(message, "give the group's `desired` sizes in a scenario")))
}

fn assumption(message: String, help: &str) -> Diagnostic {
    Diagnostic { rule: Some(ASSUMED_WORKLOAD), ..Diagnostic::assumption(message).help(help) }
}

/// Where the service runs.
struct Home {
    cluster: ClusterName,
    strategy: Strategy,
    /// None on Managed Instances.
    groups: Vec<GroupId>,
    scales: bool,
}

impl Home {
    /// The cluster's default strategy if all of it scales, or else one provider, or else a group that joins the cluster.
    fn of(cloud: &Cloud, cluster: &Cluster) -> Option<Self> {
        let ecs::Cluster { cluster_name, capacity_providers, default_capacity_provider_strategy: default, .. } =
            &cluster.spec;
        let provider = |name: &str| cloud.provider(cloud.provider_id(name)?);
        let home = |strategy, groups, scales| Self { cluster: cluster_name.clone(), strategy, groups, scales };
        let by_default =
            default.iter().map(|item| provider(item.capacity_provider.as_str()).filter(|p| p.queues())?.group);
        if let Some(groups) = by_default.collect::<Option<Vec<_>>>().filter(|groups| !groups.is_empty())
            && default.validate_use().is_none()
        {
            return Some(home(default.clone(), groups, true));
        }
        if cloud.is_managed(default) && default.validate_use().is_none() {
            return Some(home(default.clone(), Vec::new(), true));
        }
        let attached = capacity_providers.iter().filter_map(|name| provider(name.as_str()));
        if let Some(only) = attached.min_by_key(|provider| !provider.queues()) {
            return Some(home(Strategy::only(only.spec.name.clone()), Vec::from_iter(only.group), only.queues()));
        }
        let joined = |id| {
            cloud.group_template(id).agent.cluster.as_ref().map_or(ecs::Cluster::DEFAULT_NAME, ClusterName::as_str)
        };
        let (group, _) =
            cloud.groups().filter(|(id, _)| joined(*id) == cluster_name.as_str()).max_by_key(|(_, g)| g.desired)?;
        Some(home(Strategy::default(), vec![group], false))
    }

    /// A share of what the daemons leave of the smallest instance, in round figures.
    fn task_size(&self, cloud: &Cloud) -> Option<Resources> {
        let sizes = self.groups.iter().flat_map(|&group| {
            let types = cloud.group_types(group).iter().filter_map(|name| cloud.catalog().get(name.as_str()));
            types.map(move |kind| cloud.registers(kind, cloud.group_template(group)))
        });
        let providers = self.strategy.iter().filter_map(|item| cloud.provider_id(item.capacity_provider.as_str()));
        let managed = providers.filter_map(|id| cloud.provider(id)?.fleet.as_ref()).flat_map(|fleet| &fleet.types);
        let sizes = sizes.chain(managed.filter_map(|name| Some(cloud.catalog().get(name.as_str())?.registers(true))));
        let daemons =
            cloud.services().filter(|(_, service)| service.spec.is_daemon() && service.spec.cluster == self.cluster);
        let room = sizes.reduce(Resources::least)? - daemons.map(|(_, service)| service.task_size()).sum();
        let share = |whole: u32| whole / TASKS_PER_INSTANCE / 32 * 32;
        Some(Resources::new(share(room.cpu), share(room.memory_mib).max(32)))
    }
}
