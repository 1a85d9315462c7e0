//! A plan that nobody carries out comes again each cycle. This picks what is new in it.

use plimsoll_model::Time;
use plimsoll_planner::{Action, InstanceKey, Reason, Snapshot};

#[derive(Default)]
pub struct Observer {
    /// Each with the time at which its instance had last changed, if it is about one.
    reported: Vec<(Action, Option<Time>)>,
}

impl Observer {
    pub fn news(&mut self, mut actions: Vec<(Action, Reason)>, snapshot: &Snapshot) -> Vec<(Action, Reason)> {
        let changed = |action| match action {
            Action::Drain(key) | Action::Remove(key) | Action::Abandon(key) => Some(snapshot.instance(key)?.changed),
            _ => None,
        };
        self.reported.retain(|&(action, as_of)| match action {
            Action::Launch { .. } => actions.iter().any(|(planned, _)| *planned == action),
            _ => changed(action) == as_of,
        });
        actions.retain(|&(action, _)| match action {
            Action::Refrain => true,
            // Nothing was drained, so there is nothing to undo.
            Action::Activate(_) => false,
            _ if self.reported.contains(&(action, changed(action))) => false,
            _ => {
                self.reported.push((action, changed(action)));
                true
            }
        });
        actions
    }

    pub fn would_disturb(&self, key: InstanceKey) -> bool {
        let disturbing = [Action::Drain(key), Action::Remove(key), Action::Abandon(key)];
        self.reported.iter().any(|(action, _)| disturbing.contains(action))
    }
}
