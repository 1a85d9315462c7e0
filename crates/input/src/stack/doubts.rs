//! What readers had to guess or leave out, so that nothing is concluded from it.

use std::collections::BTreeSet;

use plimsoll_model::stack::Stack;
use plimsoll_model::{Declared, Position};

use super::Kind;

#[derive(Clone, Debug, Default)]
pub struct Doubts {
    /// The keys whose values look known and rest on an assumption. An unknown value needs no entry.
    pub keys: BTreeSet<Position>,
    /// The kinds of which a resource was left out, for an error in it or on an assumption.
    pub left_out: BTreeSet<Kind>,
}

impl Doubts {
    pub fn extend(&mut self, more: Self) {
        self.keys.extend(more.keys);
        self.left_out.extend(more.left_out);
    }

    /// Marks the values that a resource that was left out might have changed.
    pub fn mark_gaps(&self, stack: &mut Stack) {
        for kind in &self.left_out {
            match kind {
                Kind::LifecycleHook => guess_in_all(&mut stack.groups, &["lifecycle_hook_specification_list"]),
                Kind::WarmPool => guess_in_all(&mut stack.groups, &["warm_pool"]),
                Kind::GroupPolicy | Kind::ScheduledAction => guess_in_all(&mut stack.groups, &["desired_capacity"]),
                Kind::ScalableTarget | Kind::ServicePolicy => guess_in_all(&mut stack.services, &["desired_count"]),
                Kind::Association => {
                    guess_in_all(&mut stack.clusters, &["capacity_providers", "default_capacity_provider_strategy"]);
                }
                // Whatever names one of the others finds it missing, and a stand-in is assumed.
                _ => {}
            }
        }
    }
}

pub fn guess<T>(resource: &mut Declared<T>, path: &str) {
    resource.origin.guessed.insert(path.to_owned());
}

fn guess_in_all<T>(resources: &mut [Declared<T>], paths: &[&str]) {
    for resource in resources {
        resource.origin.guessed.extend(paths.iter().copied().map(str::to_owned));
    }
}
