//! Finds the drains of this controller's that must not go on. No I/O.

use std::collections::BTreeMap;

use plimsoll_model::Time;
use plimsoll_planner::{Controller, Instance, Kept, Planner, Status};

use super::event::Caution;
use crate::View;
use crate::snapshot::Mirror;
use crate::view::InstanceId;

#[derive(Default)]
pub struct Strays {
    /// Since when reads have shown each of the drained as active.
    active_since: BTreeMap<InstanceId, Time>,
}

impl Strays {
    /// Those of `drained` to set `ACTIVE` and forget, and why.
    pub fn among<'a>(
        &mut self,
        drained: impl Iterator<Item = &'a InstanceId>,
        planner: &Planner,
        mirror: &Mirror,
        view: &View,
    ) -> Vec<(InstanceId, Caution)> {
        let (snapshot, before) = (mirror.snapshot(), std::mem::take(&mut self.active_since));
        let is_protected = |instance: &Instance| {
            instance.tasks.iter().any(|task| !task.is_stopping && task.protected_until > snapshot.now)
        };
        let mut caution = |id: &InstanceId| {
            let Some(instance) = mirror.key(id).and_then(|key| snapshot.instance(key)) else {
                return runs_on(view, id).then_some(Caution::Unplanned);
            };
            match instance.status {
                _ if instance.has_warning => None,
                // ECS stops a draining instance's tasks whatever protection they have taken since.
                Status::Draining if is_protected(instance) => Some(Caution::BecameProtected),
                Status::Draining => (planner.why_kept(snapshot, instance.key) == Some(Kept::DrainedByOthers))
                    .then_some(Caution::Unplanned),
                // The call never arrived, or someone undid it. A later drain of theirs must not pass for ours.
                Status::Active => {
                    let since = before.get(id).copied().unwrap_or(snapshot.now);
                    self.active_since.insert(id.clone(), since);
                    (snapshot.now - since >= View::MAX_AGE).then_some(Caution::Unplanned)
                }
                Status::Starting | Status::Leaving => None,
            }
        };
        drained.filter_map(|id| Some((id.clone(), caution(id)?))).collect()
    }
}

/// Whether an instance that is no longer the planner's, having been detached or put in standby, is still in the cluster.
fn runs_on(view: &View, id: &InstanceId) -> bool {
    let Some(instance) = view.instances.get(id) else { return false };
    let member = instance.group.as_ref().and_then(|group| view.groups.get(group)?.members.get(id));
    let is_running = instance.machine.as_ref().is_some_and(|machine| machine.state == "running");
    instance.host.is_some() && is_running && !member.is_some_and(|member| member.is_leaving())
}
