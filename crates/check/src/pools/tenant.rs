//! The tasks of one service or definition, on one pool.

use plimsoll_catalog::{Catalog, MemorySource};
use plimsoll_cloud::ecs::{Lack, Vacancy};
use plimsoll_model::ecs::{Container, Service, TaskDefinition};
use plimsoll_model::{Declared, Resources};

use crate::spelling;

/// The largest share of its memory that any type was reported to register.
const MOST_REGISTERED_PERCENT: u64 = 98;

pub struct Tenant<'a> {
    /// `None` for a definition that no service uses.
    pub service: Option<&'a Declared<Service>>,
    pub definition: &'a Declared<TaskDefinition>,
    pub size: Resources,
    /// One for each of the pool's types. Never empty.
    pub vacancies: Vec<Vacancy>,
    /// The pool's share of a replica service.
    pub counts: Option<Counts>,
    /// Whether managed scaling sees its tasks wait.
    pub is_scaled: bool,
    /// Whether its strategy gives tasks to other providers too.
    pub is_split: bool,
}

/// How many tasks a service has. The three differ only under service auto scaling.
#[derive(Clone, Copy, Debug)]
pub struct Counts {
    pub least: u32,
    pub desired: u32,
    pub most: u32,
}

impl Tenant<'_> {
    /// What the file calls its service, or else its definition.
    pub fn id(&self) -> &str {
        self.service.map_or(&self.definition.id, |service| &service.id)
    }

    pub fn is_daemon(&self) -> bool {
        self.service.is_some_and(|service| service.is_daemon())
    }

    pub fn usable(&self) -> impl Iterator<Item = &Vacancy> {
        self.vacancies.iter().filter(|vacancy| vacancy.lack.is_none())
    }

    pub fn fits(&self) -> bool {
        self.usable().next().is_some()
    }

    /// Whether the task misses `room` only by memory that a real instance may have, since the catalog's figure for its
    /// type is assumed.
    pub fn may_fit(&self, vacancy: &Vacancy, room: Resources, catalog: &Catalog) -> bool {
        let kind = catalog.get(vacancy.instance_type.as_str());
        kind.filter(|kind| kind.registered_memory_source == MemorySource::Assumed).is_some_and(|kind| {
            let most = (u64::from(kind.memory_mib) * MOST_REGISTERED_PERCENT / 100) as u32;
            self.size.fits_in(room + Resources::new(0, most.saturating_sub(kind.registered_memory_mib)))
        })
    }

    /// The field of its definition that reserves the most CPU, or else memory, and the setting that would bring the
    /// task's total down to `total`, if one field can.
    pub fn lowered(&self, lack: Lack, total: u32) -> (String, Option<String>) {
        let Declared { value: definition, origin, .. } = self.definition;
        let (name, of_task, now) = match lack {
            Lack::Cpu => ("cpu", &definition.cpu, self.size.cpu),
            _ => ("memory", &definition.memory, self.size.memory_mib),
        };
        let reserved = |container: &Container| match (lack, container.memory_reservation) {
            (Lack::Cpu, _) => (container.cpu, name),
            (_, Some(soft_limit)) => (soft_limit, "memory_reservation"),
            (_, None) => (container.memory.unwrap_or(0), name),
        };
        let containers = definition.container_definitions.iter().map(reserved).enumerate();
        match containers.max_by_key(|(_, (amount, _))| *amount) {
            Some((index, (amount, field))) if of_task.as_deref().is_none_or(str::is_empty) => {
                let path = format!("container_definitions.{index}.{field}");
                let left = amount.checked_sub(now.saturating_sub(total)).filter(|&left| left > 0);
                let setting = left.map(|left| spelling::setting(origin, &path, left));
                (path, setting)
            }
            largest => {
                let is_above = largest.is_some_and(|(_, (amount, _))| amount > total);
                let also = if is_above { " (and no more for its containers)" } else { "" };
                (name.to_owned(), (total > 0).then(|| spelling::text_setting(origin, name, total) + also))
            }
        }
    }
}
