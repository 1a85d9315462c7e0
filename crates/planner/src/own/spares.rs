//! Moving tasks beside managed scaling with a target below 100.
//!
//! Managed scaling buys an instance whenever a task lands on an empty one, and a service that spreads is drawn to just
//! those. So the spares are closed for a move, and a move is made only if ECS would leave them empty afterwards.

use std::collections::BTreeSet;

use plimsoll_model::Seconds;
use plimsoll_model::ecs::Preference;

use super::buy::Spread;
use super::{Mode, Planner, Round};
use crate::bin::Bin;
use crate::{Action, Instance, InstanceKey, Kept, KindId, Reason, Snapshot, Status};

/// No more than can be opened again in one tick, within ECS's call rate.
const MOST_CLOSED: usize = 250;
/// The spares are open for at least this long between moves.
const OPEN_BETWEEN_MOVES: Seconds = Seconds::MINUTE;
const MOST_SETBACKS: u32 = 2;

/// The spares that are closed for a move.
#[derive(Clone, Debug)]
pub struct Fence {
    /// The kinds of the tasks that move.
    kinds: BTreeSet<KindId>,
    closed: BTreeSet<InstanceKey>,
}

/// Whether moves last. ECS breaks ties at random, so one that held on paper may not, and must not be tried for ever.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The [`workload`] at the last move.
    workload: Vec<u32>,
    /// The fewest instances with tasks of services from which a move has begun under that workload.
    fewest: Option<usize>,
    setbacks: u32,
}

impl Fence {
    /// `None` if ECS would give the tasks to busy instances anyway.
    pub fn around(snapshot: &Snapshot, kinds: &[KindId]) -> Option<Self> {
        let packs = |id: &KindId| {
            let first = snapshot[*id].service.and_then(|service| snapshot[service].preferences.first());
            matches!(first, Some(Preference::PackCpu | Preference::PackMemory))
        };
        (!kinds.iter().all(packs)).then(|| Self { kinds: kinds.iter().copied().collect(), closed: BTreeSet::new() })
    }

    /// Closes the spares that are open, and opens any that got a task before it was closed.
    pub fn hold(&mut self, round: &mut Round<'_>) {
        let snapshot = round.snapshot;
        for spare in round.idle.extract_if(.., |instance| instance.status == Status::Active) {
            if self.closed.insert(spare.key) {
                round.plan.push(Action::Drain(spare.key), Reason::ClosedForMove);
            }
        }
        self.closed.retain(|&key| {
            let Some(spare) = snapshot.instance(key).filter(|it| is_staying(it)) else { return false };
            if spare.tasks.is_empty() {
                round.claimed.insert(key, Kept::Spare);
            } else {
                round.plan.push(Action::Activate(key), Reason::Reopened);
            }
            spare.tasks.is_empty()
        });
    }

    /// An instance that the move has emptied, and that stays as a spare.
    pub fn take_in(&mut self, key: InstanceKey) {
        self.closed.insert(key);
    }

    /// Whether zone rebalancing, which follows a move, would still give a task to a spare.
    pub fn is_needed(&self, snapshot: &Snapshot) -> bool {
        let spares = self.closed.iter().filter_map(|&key| snapshot.instance(key));
        rebalances_onto(snapshot, &Spread::of(snapshot), self.kinds.iter().copied(), spares)
    }
}

impl Progress {
    /// Forgets the setbacks once the workload has changed.
    pub fn observe(&mut self, snapshot: &Snapshot) {
        if self.fewest.is_some()
            && (snapshot.services.iter().any(|service| service.is_deploying) || workload(snapshot) != self.workload)
        {
            *self = Self::default();
        }
    }

    pub fn allows_a_move(&self, snapshot: &Snapshot) -> bool {
        self.setbacks < MOST_SETBACKS || !self.is_set_back(snapshot)
    }

    pub fn saw_move(&mut self, snapshot: &Snapshot) {
        if self.is_set_back(snapshot) {
            self.setbacks += 1;
        } else {
            self.fewest = Some(serving(snapshot));
        }
        self.workload = workload(snapshot);
    }

    fn is_set_back(&self, snapshot: &Snapshot) -> bool {
        self.fewest.is_some_and(|fewest| serving(snapshot) >= fewest)
    }
}

impl Planner {
    pub(super) fn keeps_spares(&self, snapshot: &Snapshot) -> bool {
        self.mode == Mode::Assist && snapshot.target_percent < 100
    }

    pub(super) fn lift(&mut self, round: &mut Round<'_>, fence: Fence) {
        let snapshot = round.snapshot;
        for spare in fence.closed.iter().filter_map(|&key| snapshot.instance(key)).filter(|it| is_staying(it)) {
            round.claimed.insert(spare.key, Kept::Spare);
            round.plan.push(Action::Activate(spare.key), Reason::Reopened);
        }
        self.moves.next_search = snapshot.now + OPEN_BETWEEN_MOVES;
    }
}

impl<'a> Round<'a> {
    pub(super) fn spares(&self) -> impl Iterator<Item = &'a Instance> {
        self.idle.iter().copied().filter(|it| it.status == Status::Active)
    }

    /// The size at which managed scaling holds the group with `busy` instances in use.
    pub(super) fn settled_size(&self, busy: u32) -> u32 {
        self.least_size(Mode::Assist, busy).0.min(self.snapshot.max_size)
    }

    /// Whether a move of `tasks` from `leaving`, after which they are spread as in `after`, keeps every spare empty.
    pub(super) fn spares_are_safe(&self, leaving: &[&'a Instance], tasks: &[KindId], after: &Spread) -> bool {
        let (snapshot, removed) = (self.snapshot, leaving.len() as u32);
        let some_stay = self.size < removed + self.least_size(Mode::Assist, self.busy - removed).0;
        let spares = self.spares().chain(leaving.iter().copied().filter(|_| some_stay));
        !rebalances_onto(snapshot, after, tasks.iter().copied(), spares)
            && (Fence::around(snapshot, tasks).is_none() || self.can_close_spares(leaving.len()))
    }

    /// Whether the spares may be closed beside `leaving` instances. Should nobody ever open them again, what the
    /// group can still offer within its maximum has to hold the tasks with the margin that the target asks for.
    fn can_close_spares(&self, leaving: usize) -> bool {
        let (snapshot, spares) = (self.snapshot, self.spares().count());
        let usable = snapshot.max_size.saturating_sub((spares + leaving) as u32);
        let reserved: u64 = snapshot.instances.iter().map(|instance| reserved_percent(snapshot, instance)).sum();
        spares == 0 || (spares <= MOST_CLOSED && reserved <= u64::from(snapshot.target_percent) * u64::from(usable))
    }
}

/// Whether zone rebalancing could start a task of one of `kinds` on one of `spares`.
fn rebalances_onto<'a>(
    snapshot: &Snapshot,
    spread: &Spread,
    kinds: impl Iterator<Item = KindId> + Clone,
    mut spares: impl Iterator<Item = &'a Instance>,
) -> bool {
    spares.any(|spare| {
        kinds.clone().any(|id| {
            let Some(service) = snapshot[id].service.filter(|&key| snapshot[key].rebalances_zones) else {
                return false;
            };
            let counts = spread.by_zone(service);
            counts.iter().any(|&count| count >= counts[spare.zone.0] + 2)
                && Bin::empty(snapshot, spare.offer, spare.zone).room_for(snapshot, Some(id), &snapshot[id]) > 0
        })
    })
}

fn is_staying(instance: &Instance) -> bool {
    instance.status != Status::Leaving && !instance.has_warning
}

/// Each service's desired count, and the number of standalone tasks.
fn workload(snapshot: &Snapshot) -> Vec<u32> {
    let tasks = snapshot.instances.iter().flat_map(|instance| &instance.tasks);
    let standalone = tasks.filter(|task| snapshot[task.kind].service.is_none()).count() as u32;
    snapshot.services.iter().map(|service| service.desired).chain([standalone]).collect()
}

fn serving(snapshot: &Snapshot) -> usize {
    let serves = |instance: &&Instance| instance.tasks.iter().any(|task| snapshot[task.kind].service.is_some());
    snapshot.instances.iter().filter(serves).count()
}

/// Of the resource that its tasks take most of.
fn reserved_percent(snapshot: &Snapshot, instance: &Instance) -> u64 {
    let (free, room) = (instance.free, snapshot[instance.offer].room);
    let share = |(free, of): (u32, u32)| u64::from(of.saturating_sub(free)) * 100 / u64::from(of.max(1));
    let parts = [(free.cpu, room.cpu), (free.memory_mib, room.memory_mib), (free.gpu, room.gpu)];
    parts.into_iter().map(share).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::size;

    #[test]
    fn moves_that_do_not_last_are_given_up_until_the_workload_changes() {
        let mut snapshot = Snapshot::selling(&[("m", size(4, 16), 0.2)]);
        let web = snapshot.add_service(size(1, 1), 2, &[]);
        (0..2).for_each(|zone| _ = snapshot.add_instance("m", zone, &[web]));
        let mut progress = Progress::default();
        let mut tries = |snapshot: &Snapshot| {
            let tried = (0..10).filter(|_| {
                progress.observe(snapshot);
                progress.allows_a_move(snapshot).then(|| progress.saw_move(snapshot)).is_some()
            });
            tried.count()
        };
        assert_eq!([tries(&snapshot), tries(&snapshot)], [3, 0]);
        snapshot.services[0].desired = 3;
        assert_eq!(tries(&snapshot), 3);
    }
}
