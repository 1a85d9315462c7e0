//! Runs the planner of `assist` on paper until it has nothing left to do. Only what it removes counts as a saving.

use std::collections::BTreeMap;

use plimsoll_model::ecs::Preference;
use plimsoll_model::planner::PlannerSettings;
use plimsoll_model::{Seconds, Time};
use plimsoll_planner::{Action, Bin, Controller, Instance, InstanceKey, Kept, Mode, Planner, Snapshot, Status, Task};

use super::repack::Fate;

/// Between a step and the next look.
const PAUSE: Seconds = Seconds::MINUTE;
/// Longer than any of the planner's waits for an instance to age, settle or idle.
const PATIENCE: Seconds = Seconds::hours(1);
const MOST_PLANS: u32 = 3000;

pub struct Rehearsal {
    pub fates: BTreeMap<InstanceKey, Fate>,
    /// Whether the planner had finished when the plans ran out.
    pub is_complete: bool,
}

pub fn rehearse(mut snapshot: Snapshot) -> Rehearsal {
    let (start, mut fates) = (snapshot.now, BTreeMap::new());
    snapshot.instances.retain(|instance| instance.status != Status::Leaving);
    // A task that is protected now is likely to renew that.
    for task in snapshot.instances.iter_mut().flat_map(|instance| &mut instance.tasks) {
        task.protected_until = if task.protected_until > start { Time::NEVER } else { Time::ZERO };
    }
    let tasks_before = BTreeMap::from_iter(snapshot.instances.iter().map(|it| (it.key, it.tasks.len())));
    let (mut planner, mut last_removal) = (Planner::new(Mode::Assist, PlannerSettings::default()), start);
    let is_complete = (0..MOST_PLANS).any(|_| {
        let plan = planner.plan(&snapshot);
        let actions = Vec::from_iter(plan.actions.iter().map(|(action, _)| *action));
        for key in carry_out(&mut snapshot, &actions) {
            fates.insert(key, Fate::Goes);
            last_removal = snapshot.now;
        }
        let next = if actions.is_empty() { plan.wake_at } else { Some(snapshot.now) };
        let next = next.map(|next| next.max(snapshot.now + PAUSE)).filter(|&next| next <= last_removal + PATIENCE);
        snapshot.now = next.unwrap_or(snapshot.now);
        next.is_none()
    });
    for instance in &snapshot.instances {
        let fate = match planner.why_kept(&snapshot, instance.key) {
            Some(Kept::WorthKeeping { .. }) if instance.tasks.len() > tasks_before[&instance.key] => Fate::Receives,
            kept => kept.map_or(Fate::Goes, Fate::Stays),
        };
        fates.insert(instance.key, fate);
    }
    Rehearsal { fates, is_complete }
}

/// Returns the instances that went.
fn carry_out(snapshot: &mut Snapshot, actions: &[Action]) -> Vec<InstanceKey> {
    let (mut removed, mut drained) = (Vec::new(), Vec::new());
    for &action in actions {
        let (Action::Drain(key) | Action::Activate(key) | Action::Remove(key)) = action else { continue };
        let Some(at) = snapshot.position(key) else { continue };
        match action {
            Action::Remove(_) if snapshot.instances[at].tasks.is_empty() => {
                removed.push(snapshot.instances.remove(at).key);
            }
            Action::Drain(_) => {
                snapshot.instances[at].status = Status::Draining;
                drained.push(key);
            }
            _ => snapshot.instances[at].status = Status::Active,
        }
    }
    for key in drained {
        let Some(at) = snapshot.position(key) else { continue };
        let mut tasks = std::mem::take(&mut snapshot.instances[at].tasks);
        tasks.sort_by_key(|task| std::cmp::Reverse(snapshot[task.kind].size));
        for task in tasks {
            let size = snapshot[task.kind].size;
            if task.is_stopping || replace(snapshot, task).is_some() {
                snapshot.instances[at].free += size;
            } else {
                snapshot.instances[at].tasks.push(task);
            }
        }
    }
    removed
}

/// Starts a service's task anew where its strategies would. `None` if no instance takes it, or it has no service.
fn replace(snapshot: &mut Snapshot, task: Task) -> Option<()> {
    let kind = &snapshot[task.kind];
    let (service, size) = (kind.service?, kind.size);
    let kin =
        |it: &Instance| it.tasks.iter().filter(|task| snapshot[task.kind].service == Some(service)).count() as u32;
    let open =
        || snapshot.instances.iter().enumerate().filter(|(_, it)| it.status == Status::Active && !it.has_warning);
    let mut by_zone = vec![0; snapshot.zones.len()];
    open().for_each(|(_, instance)| by_zone[instance.zone.0] += kin(instance));
    let rank = |instance: &Instance| {
        let ranks = snapshot[service].preferences.iter().map(|preference| match preference {
            Preference::SpreadZones => by_zone[instance.zone.0],
            Preference::SpreadInstances => kin(instance),
            Preference::PackCpu => instance.free.cpu,
            Preference::PackMemory => instance.free.memory_mib,
            Preference::SpreadAttribute(_) | Preference::Random => 0,
        });
        Vec::from_iter(ranks)
    };
    let fits =
        |it: &Instance| size.fits_in(it.free) && Bin::of(snapshot, it).room_for(snapshot, Some(task.kind), kind) > 0;
    let (at, _) = open().filter(|(_, instance)| fits(instance)).min_by_key(|(_, instance)| rank(instance))?;
    let instance = &mut snapshot.instances[at];
    instance.free -= size;
    instance.changed = snapshot.now;
    instance.tasks.push(Task { placed: snapshot.now, ..task });
    Some(())
}
