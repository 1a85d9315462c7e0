//! What the tasks of a scenario ask of one group.

use plimsoll_cloud::Cloud;
use plimsoll_cloud::autoscaling::GroupId;
use plimsoll_cloud::ecs::Service;
use plimsoll_model::ecs::{PlacementConstraint, Strategy, TaskDefinition};
use plimsoll_model::scenario::{Batch, BatchDefinition, Change, Scenario, ServiceChange};
use plimsoll_model::{Architecture, ClusterName, Resources, Seconds, Time};

#[derive(Default)]
pub struct Demand {
    /// Each size of task, with how many of them run on average.
    tasks: Vec<(Resources, f64)>,
    /// What daemons take of every instance.
    daemons: Resources,
    /// Those that task definitions name.
    pub architectures: Vec<Architecture>,
    /// A task needs a device, or has a constraint on the instance's type.
    pub is_particular: bool,
}

impl Demand {
    /// `cloud` has the stack deployed, and `length` is that of a run.
    pub fn on(group: GroupId, cloud: &Cloud, scenario: &Scenario, length: Seconds) -> Self {
        let mut demand = Self::default();
        for (_, service) in cloud.services() {
            let Some(definition) = scenario.stack.task_definition(&service.spec.task_definition) else { continue };
            let is_elsewhere = service.spec.is_fargate(&service.strategy);
            let Some(share) = share(group, cloud, &service.spec.cluster, &service.strategy).filter(|_| !is_elsewhere)
            else {
                continue;
            };
            demand.note(definition, &service.spec.placement_constraints);
            if service.spec.is_daemon() {
                demand.daemons += service.task_size();
            } else {
                demand.tasks.push((service.task_size(), share * mean_count(service, scenario, length)));
            }
        }
        for batch in &scenario.batches {
            let default =
                scenario.stack.cluster(batch.cluster.as_str()).map(|it| &it.default_capacity_provider_strategy);
            let strategy = default.filter(|_| batch.strategy.is_empty()).unwrap_or(&batch.strategy);
            if let Some(share) = share(group, cloud, &batch.cluster, strategy) {
                demand.add_batch(batch, scenario, share / length.0.max(1) as f64);
            }
        }
        demand
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Leaves out the tasks that none of these instances would hold, which no choice among them can help.
    pub fn keep_what_fits(&mut self, registered: &[Resources]) {
        self.tasks.retain(|(size, _)| registered.iter().any(|&whole| size.fits_in(whole - self.daemons)));
    }

    /// About how many instances it takes on average; `None` if a task would not fit.
    pub fn instances(&self, registered: Resources) -> Option<f64> {
        let room = registered - self.daemons;
        if !self.daemons.fits_in(registered) || self.tasks.iter().any(|(size, _)| !size.fits_in(room)) {
            return None;
        }
        let filled = |of: fn(Resources) -> u32| {
            self.tasks.iter().map(|&(size, count)| count * f64::from(of(size))).sum::<f64>()
                / f64::from(of(room).max(1))
        };
        let mixed = [filled(|it| it.cpu), filled(|it| it.memory_mib), filled(|it| it.gpu), filled(|it| it.interfaces)];
        let apart: f64 = self.tasks.iter().map(|(size, count)| count / f64::from(size.copies_in(room))).sum();
        // Placement does worse than a perfect mix, and better than an instance for each size.
        Some(f64::midpoint(mixed.into_iter().fold(0.0, f64::max), apart))
    }

    fn add_batch(&mut self, batch: &Batch, scenario: &Scenario, count_per_second: f64) {
        let mut seconds = vec![0; batch.tasks.sizes().len()];
        batch.tasks.tasks().iter().for_each(|task| seconds[task.size_index()] += task.duration().0);
        for (&size, seconds) in batch.tasks.sizes().iter().zip(seconds) {
            let definition = match &batch.definition {
                BatchDefinition::Sized(options) => Some(options.definition("".into(), size)),
                BatchDefinition::Declared(family) => {
                    scenario.stack.task_definition(family.as_str()).map(|it| it.value.clone())
                }
            };
            let Some(definition) = definition else { continue };
            self.note(&definition, &batch.placement_constraints);
            self.tasks.push((definition.shape().size, seconds as f64 * count_per_second));
        }
    }

    fn note(&mut self, definition: &TaskDefinition, constraints: &[PlacementConstraint]) {
        let expressions = constraints.iter().chain(&definition.placement_constraints).flat_map(|it| &it.expression);
        let names_a_type = |text: &String| text.contains("instance-type") || text.contains("cpu-architecture");
        self.is_particular |= definition.needs_device() || expressions.into_iter().any(names_a_type);
        self.architectures.extend(definition.runtime_platform.cpu_architecture);
    }
}

/// The share of such tasks that comes to the group, if any can.
fn share(group: GroupId, cloud: &Cloud, cluster: &ClusterName, strategy: &Strategy) -> Option<f64> {
    if strategy.is_empty() {
        let joining = Vec::from_iter(cloud.groups_joining(cloud.cluster_id(cluster.as_str())?));
        return joining.contains(&group).then(|| 1.0 / joining.len() as f64);
    }
    let group_of = |name: &str| cloud.provider(cloud.provider_id(name)?)?.group;
    let item = strategy.iter().find(|item| group_of(item.capacity_provider.as_str()) == Some(group))?;
    Some(f64::from(item.weight) / f64::from(strategy.iter().map(|item| item.weight).sum::<u32>().max(1)))
}

/// As the scenario sets it. What service auto scaling would make of it takes a run to tell.
fn mean_count(service: &Service, scenario: &Scenario, length: Seconds) -> f64 {
    let end = Time::ZERO + length;
    let (mut since, mut count, mut total) = (Time::ZERO, service.desired, 0.0);
    for step in scenario.steps.iter().take_while(|step| step.at < end) {
        if let Change::Service(cluster, name, ServiceChange::Desired(desired)) = &step.change
            && (cluster, name) == (&service.spec.cluster, &service.spec.service_name)
        {
            total += f64::from(count) * (step.at - since).0 as f64;
            (since, count) = (step.at, *desired);
        }
    }
    (total + f64::from(count) * (end - since).0 as f64) / length.0.max(1) as f64
}
