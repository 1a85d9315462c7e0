//! The standalone tasks of one batch, and the calls that submit them. A task goes by its place in the arrival order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use plimsoll_cloud::ecs::{ClusterId, DefinitionId, Host, Lack, Misfit, Placement, RunTask, Started, TaskId};
use plimsoll_cloud::{ApiError, Cloud};
use plimsoll_model::ecs::LaunchType;
use plimsoll_model::scenario::{Batch, BatchDefinition, TraceTask};
use plimsoll_model::{Declared, Diagnostic, Errors, Resources, Time};

use super::refused;
use crate::explain::{Explainer, Refusal};

/// AWS's limit for one `RunTask`.
const TASKS_PER_CALL: usize = 10;

pub struct Backlog<'a> {
    pub batch: &'a Declared<Batch>,
    cluster: ClusterId,
    request: RunTask,
    /// One for each of the batch's sizes.
    definitions: Vec<Definition>,
    arrived: usize,
    waiting: BinaryHeap<Reverse<u32>>,
    obstacle: Option<Obstacle>,
    has_started: Vec<bool>,
    /// The waiting tasks that the explainer knows of.
    reported: Option<(Refusal, i64)>,
}

struct Definition {
    id: DefinitionId,
    /// Worked out when a task first fails to start.
    misfit: Option<Option<Misfit>>,
    /// What its tasks last lacked.
    lack: Option<Lack>,
}

/// What the waiting tasks wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Obstacle {
    FullQueue,
    FullInstances,
}

impl<'a> Backlog<'a> {
    /// Registers the batch's task definitions.
    pub fn new(cloud: &mut Cloud, batch: &'a Declared<Batch>) -> Result<Self, Errors> {
        let missing =
            |what: &str| Diagnostic::unusable(format!("`{}` has no {what}", batch.id)).at(&batch.origin.position);
        let found = cloud.cluster_id(batch.cluster.as_str()).and_then(|id| Some((id, cloud.cluster(id)?)));
        let (cluster, found) = found.ok_or_else(|| missing("cluster"))?;
        let strategy =
            if batch.strategy.is_empty() { &found.spec.default_capacity_provider_strategy } else { &batch.strategy };
        let launch_type = strategy.is_empty().then_some(LaunchType::Ec2);
        let mut definitions = Vec::new();
        for &size in batch.tasks.sizes() {
            let id = match &batch.definition {
                BatchDefinition::Declared(family) => {
                    cloud.definition_id(family.as_str()).ok_or_else(|| missing("definition"))?
                }
                BatchDefinition::Sized(options) => {
                    let family = batch.id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
                    let definition = options.definition(family.into(), size);
                    cloud.register_task_definition(definition).map_err(|error| refused(error, &batch.origin))?
                }
            };
            definitions.push(Definition { id, misfit: None, lack: None });
        }
        let (strategies, constraints) = (batch.placement_strategy.clone(), batch.placement_constraints.clone());
        let request = RunTask {
            launch_type,
            capacity_provider_strategy: batch.strategy.clone(),
            placement: Placement { strategies, constraints, ..Placement::default() },
            ..RunTask::one(batch.cluster.clone(), DefinitionId(0))
        };
        let (waiting, has_started) = (BinaryHeap::new(), vec![false; batch.tasks.tasks().len()]);
        Ok(Self {
            batch,
            cluster,
            request,
            definitions,
            arrived: 0,
            waiting,
            obstacle: None,
            has_started,
            reported: None,
        })
    }

    pub fn task(&self, index: u32) -> TraceTask {
        self.batch.tasks.tasks()[index as usize]
    }

    pub fn size(&self, index: u32) -> Resources {
        self.batch.tasks.sizes()[self.task(index).size_index()]
    }

    pub fn refused(&self) -> u64 {
        self.waiting.len() as u64
    }

    pub fn next_arrival(&self) -> Option<Time> {
        self.batch.tasks.tasks().get(self.arrived).map(|task| task.arrival())
    }

    /// Lets in as many of the tasks that are due by `now` as one call can submit.
    pub fn admit(&mut self, now: Time) -> Range<u32> {
        let (first, rest) = (self.arrived, &self.batch.tasks.tasks()[self.arrived..]);
        let is_alike = |task: &&TraceTask| task.arrival() <= now && task.size_index() == rest[0].size_index();
        self.arrived += rest.iter().take(TASKS_PER_CALL).take_while(is_alike).count();
        first as u32..self.arrived as u32
    }

    /// When the task that has waited longest arrived, if there may be room for it.
    pub fn ready_since(&self, cloud: &Cloud) -> Option<Time> {
        let &Reverse(first) = self.waiting.peek()?;
        let is_ready = match self.obstacle {
            Some(Obstacle::FullQueue) => cloud.queue_room(self.cluster) > 0,
            obstacle => obstacle.is_none(),
        };
        is_ready.then(|| self.task(first).arrival())
    }

    /// Takes as many of the tasks that have waited longest as one call can submit.
    pub fn take_waiting(&mut self, cloud: &Cloud, into: &mut Vec<u32>) {
        let room = (cloud.queue_room(self.cluster) as usize).clamp(1, TASKS_PER_CALL);
        self.obstacle = None;
        while let Some(&Reverse(next)) = self.waiting.peek()
            && into.len() < room
            && into.first().is_none_or(|&first| self.task(first).size_index() == self.task(next).size_index())
        {
            into.push(next);
            self.waiting.pop();
        }
    }

    /// Submits tasks of one size, and returns ECS's ids for as many of the first of them as it took.
    pub fn submit(&mut self, cloud: &mut Cloud, tasks: &[u32]) -> Result<Vec<TaskId>, ApiError> {
        let size = self.task(tasks[0]).size_index();
        (self.request.task_definition, self.request.count) = (self.definitions[size].id, tasks.len() as u32);
        let started = match cloud.run_task(&self.request) {
            Err(error) if error.is_queue_full() => Started::default(),
            Err(error) if error.is_cluster_empty() => Started { failures: vec![Lack::NoInstances], tasks: Vec::new() },
            other => other?,
        };
        if started.tasks.len() < tasks.len() {
            let is_full = cloud.queue_room(self.cluster) == 0;
            self.obstacle = Some(if is_full { Obstacle::FullQueue } else { Obstacle::FullInstances });
            self.note_lack(tasks[0], started.failures.first().copied());
        }
        Ok(started.tasks)
    }

    pub fn note_lack(&mut self, index: u32, lack: Option<Lack>) {
        let size = self.task(index).size_index();
        self.definitions[size].lack = lack.or(self.definitions[size].lack);
    }

    pub fn lack(&self, index: u32) -> Option<Lack> {
        self.definitions[self.task(index).size_index()].lack
    }

    /// Why no instance could ever hold the task, if none could.
    pub fn misfit(&mut self, cloud: &Cloud, steered: &[Host], index: u32) -> Option<&Misfit> {
        let size = self.task(index).size_index();
        let definition = &mut self.definitions[size];
        let find =
            || cloud.run_task_misfit(&RunTask { task_definition: definition.id, ..self.request.clone() }, steered);
        definition.misfit.get_or_insert_with(find).as_ref()
    }

    pub fn put_back(&mut self, index: u32) {
        self.waiting.push(Reverse(index));
    }

    pub fn report_waiting(&mut self, now: Time, explainer: &mut Explainer) {
        let refusal = if self.obstacle == Some(Obstacle::FullQueue) { Refusal::QueueFull } else { Refusal::NoQueue };
        let waiting = (!self.waiting.is_empty()).then_some((refusal, self.waiting.len() as i64));
        if waiting != self.reported {
            let undone = std::mem::replace(&mut self.reported, waiting).map(|(refusal, tasks)| (refusal, -tasks));
            for (refusal, change) in undone.into_iter().chain(waiting) {
                explainer.refused(now, &self.batch.cluster, refusal, change);
            }
        }
    }

    pub fn note_freed_room(&mut self) {
        self.obstacle.take_if(|obstacle| *obstacle == Obstacle::FullInstances);
    }

    /// Returns whether this is the task's first start.
    pub fn note_start(&mut self, index: u32) -> bool {
        !std::mem::replace(&mut self.has_started[index as usize], true)
    }

    pub fn has_started(&self, index: u32) -> bool {
        self.has_started[index as usize]
    }

    pub fn take_all_waiting(&mut self) -> Vec<u32> {
        self.waiting.drain().map(|Reverse(index)| index).collect()
    }
}
