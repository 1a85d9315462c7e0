//! The `run` and `trace` entries: standalone tasks.

use std::path::Path;

use plimsoll_model::ecs::Strategy;
use plimsoll_model::scenario::{Batch, BatchDefinition, Scenario};
use plimsoll_model::stack::Stack;
use plimsoll_model::{ClusterName, Declared, Diagnostic, Origin, Resources, Time};

use super::format::{RunEntry, TraceEntry};
use super::lookup;
use super::workload::{check_time, renamed};
use crate::trace;

const FIELDS: [(&str, &str); 7] = [
    ("placement", "placement_strategy"),
    ("constraints", "placement_constraints"),
    ("strategy", "capacity_provider_strategy"),
    ("cluster", "cluster"),
    ("task.cpu", "container_definitions.0.cpu"),
    ("task.memory", "container_definitions.0.memory"),
    ("task", "container_definitions.0"),
];

pub fn add_run(entry: Declared<RunEntry>, scenario: &mut Scenario) -> Result<(), Diagnostic> {
    let Declared { value: entry, origin, .. } = entry;
    let (cluster, strategy) = destination(&scenario.stack, entry.cluster.as_deref(), entry.strategy.clone(), &origin)?;
    let (definition, size) = definition(&scenario.stack, &entry).map_err(|error| error.at(origin.locate("run")))?;
    let times = if entry.at.is_empty() { &[Time::ZERO][..] } else { &entry.at };
    let times: Result<Vec<_>, _> = times.iter().copied().map(check_time).collect();
    let times = times.map_err(|error| error.at(origin.locate("at")))?;
    let lasts = check_time(Time::ZERO + entry.lasts).map_err(|error| error.at(origin.locate("lasts")))?;
    let count = entry.count.unwrap_or(1);
    check_room(scenario, (count as usize).saturating_mul(times.len()))
        .map_err(|error| error.help("lower `count`").at(origin.locate("count")))?;
    let tasks = times.into_iter().flat_map(|at| (0..count).map(move |_| (at, lasts, size))).collect();
    let (placement_strategy, placement_constraints) = (entry.placement, entry.constraints);
    let value = Batch { cluster, definition, strategy, placement_strategy, placement_constraints, tasks };
    scenario.batches.push(Declared { id: entry.run, value, origin: renamed(&origin, &FIELDS) });
    Ok(())
}

pub fn add_trace(entry: Declared<TraceEntry>, path: &Path, scenario: &mut Scenario) -> Result<(), Diagnostic> {
    let Declared { value: entry, origin, .. } = entry;
    let (cluster, strategy) = destination(&scenario.stack, entry.cluster.as_deref(), entry.strategy, &origin)?;
    let value = Batch {
        cluster,
        definition: BatchDefinition::Sized(entry.task.into()),
        strategy,
        placement_strategy: entry.placement,
        placement_constraints: entry.constraints,
        tasks: trace::load(path)?,
    };
    check_room(scenario, value.tasks.tasks().len())
        .map_err(|error| error.help("simulate a shorter time").at(origin.locate("trace")))?;
    scenario.files.push(path.to_owned());
    let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    scenario.batches.push(Declared { id, value, origin: renamed(&origin, &FIELDS) });
    Ok(())
}

fn check_room(scenario: &Scenario, tasks: usize) -> Result<(), Diagnostic> {
    let earlier: usize = scenario.batches.iter().map(|batch| batch.tasks.tasks().len()).sum();
    if earlier.saturating_add(tasks) <= trace::MAX_TASKS {
        return Ok(());
    }
    Err(Diagnostic::unusable(format!("this makes more than {} tasks, which is the limit", trace::MAX_TASKS)))
}

fn definition(stack: &Stack, entry: &RunEntry) -> Result<(BatchDefinition, Resources), Diagnostic> {
    if let Some(task) = &entry.task {
        return Ok((BatchDefinition::Sized(task.options()), task.size()));
    }
    let found = lookup::find("task definition", &entry.run, &stack.task_definitions, |task| task.family.as_str());
    let declared = found.map_err(lookup::or_give_task)?;
    Ok((BatchDefinition::Declared(declared.family.clone()), declared.shape().size))
}

fn destination(
    stack: &Stack,
    cluster: Option<&str>,
    strategy: Option<Strategy>,
    origin: &Origin,
) -> Result<(ClusterName, Strategy), Diagnostic> {
    let strategy = lookup::strategy(stack, strategy, origin)?;
    let cluster = lookup::cluster(stack, cluster, strategy.as_ref(), origin)?;
    Ok((cluster.cluster_name.clone(), strategy.map_or_else(|| lookup::default_strategy(cluster, origin), Ok)?))
}
