//! A lower bound on the instances that tasks need.

use plimsoll_cloud::ecs::Vacancy;
use plimsoll_model::Resources;

#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The most instances that any one service needs.
    alone: u32,
    total: Resources,
    /// The most that any type has of each resource.
    room: Resources,
}

impl Demand {
    /// Adds `more` tasks of a service that has `counted` here already, and can use `vacancies`.
    #[must_use]
    pub fn with(self, vacancies: impl Iterator<Item = Vacancy>, counted: u32, more: u32) -> Self {
        let (mut slots, mut room, mut size) = (1, self.room, None::<Resources>);
        for vacancy in vacancies {
            (slots, room) = (slots.max(vacancy.slots()), room.greatest(vacancy.room));
            size = Some(size.map_or(vacancy.size, |size| size.least(vacancy.size)));
        }
        let total = self.total + size.unwrap_or_default().times(more);
        Self { alone: self.alone.max((counted + more).div_ceil(slots)), total, room }
    }

    /// No fewer instances hold the tasks, whichever types are launched.
    pub fn instances(self) -> u32 {
        let amounts = |of: Resources| [of.cpu, of.memory_mib, of.gpu, of.interfaces];
        let pairs = amounts(self.total).into_iter().zip(amounts(self.room));
        pairs.map(|(needs, has)| needs.div_ceil(has.max(1))).fold(self.alone, u32::max)
    }
}
