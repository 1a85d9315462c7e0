//! What is to be packed, whichever kind of file it came from.

use plimsoll_catalog::InstanceType;
use plimsoll_input::trace::task_list::{Row, TaskList};
use plimsoll_model::ecs::query::{Query, Subject};
use plimsoll_model::ecs::{Port, Shape};
use plimsoll_model::{Architecture, Diagnostic, Position, Resources};

pub struct Workload {
    pub tasks: Vec<Tasks>,
    pub source: Source,
    pub daemons: Vec<Tasks>,
    /// What every instance loses besides its daemons.
    pub overhead: Resources,
    pub reserved_ports: Vec<Port>,
    pub has_trunking: bool,
    /// That of the images of the stack's groups, if they agree.
    pub image: Option<Architecture>,
    pub notes: Vec<Diagnostic>,
}

/// A row, or a service.
#[derive(Default)]
pub struct Tasks {
    pub shape: Shape,
    pub count: u32,
    pub is_distinct: bool,
    pub member_of: Vec<Query>,
}

pub enum Source {
    List(TaskList),
    Services(Vec<(String, Option<Position>)>),
}

impl Workload {
    pub fn new(source: Source) -> Self {
        Self {
            tasks: Vec::new(),
            source,
            daemons: Vec::new(),
            overhead: Resources::ZERO,
            reserved_ports: Vec::new(),
            has_trunking: false,
            image: None,
            notes: Vec::new(),
        }
    }

    pub fn of_list(list: TaskList, is_awsvpc: bool) -> Self {
        let tasks = |row: &Row| Tasks {
            shape: Shape { size: Resources { interfaces: is_awsvpc.into(), ..row.size }, ..Shape::default() },
            count: row.count,
            ..Tasks::default()
        };
        Self {
            tasks: list.rows.iter().map(tasks).collect(),
            notes: list.notes.clone(),
            ..Self::new(Source::List(list))
        }
    }

    /// Gives an architecture to the tasks that have none.
    pub fn settle_on(&mut self, architecture: Architecture) {
        for tasks in &mut self.tasks {
            tasks.shape.architecture.get_or_insert(architecture);
        }
    }

    pub fn service_names(&self) -> Option<Vec<&str>> {
        let Source::Services(services) = &self.source else { return None };
        Some(services.iter().map(|(name, _)| name.as_str()).collect())
    }

    /// What to call the `index`th tasks, and where they are written.
    pub fn identify(&self, index: usize) -> (String, Option<Position>) {
        match &self.source {
            Source::List(list) => (format!("row {index}"), Some(list.position(&list.rows[index]))),
            Source::Services(services) => (format!("`{}`", services[index].0), services[index].1.clone()),
        }
    }
}

impl Tasks {
    /// Whether its architecture and constraints let it run on a type, as far as the type alone decides that.
    pub fn may_run_on(&self, instance_type: &InstanceType) -> bool {
        self.shape.architecture.is_none_or(|architecture| architecture == instance_type.architecture)
            && self.member_of.iter().all(|query| is_member(query, instance_type) != Some(false))
    }
}

/// `None` if that depends on more than the type.
pub fn is_member(query: &Query, instance_type: &InstanceType) -> Option<bool> {
    query.holds(&|subject| {
        let Subject::Attribute(name) = subject else { return None };
        let value = match name.as_str() {
            "ecs.instance-type" => instance_type.name.as_str(),
            "ecs.cpu-architecture" => instance_type.architecture.as_str(),
            "ecs.os-type" => "linux",
            _ => return None,
        };
        Some(vec![value.to_owned()])
    })
}
