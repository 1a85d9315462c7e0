//! What has been done to a group and has to be finished or undone. Each entry is stored before the call that it covers.

use std::collections::{BTreeMap, BTreeSet};

use plimsoll_model::group::Process;
use plimsoll_model::{ClusterName, Seconds, Time, TypeName, Zone};
use serde::{Deserialize, Serialize};

use super::source::Source;
use crate::view::{HostId, InstanceId};

/// A launched instance that no read has shown by then has come and gone.
const VISIBLE_WITHIN: Seconds = Seconds::minutes(5);

/// Its JSON is version 1 of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    pub phase: Phase,
    pub cluster: ClusterName,
    /// The group's own.
    pub resting: Source,
    /// Those that were running at the take-over. The others are not ours to resume.
    pub suspended: BTreeSet<Process>,
    pub timer: Option<Armed>,
    /// The group may be narrowed to any one of these.
    pub steered_to: Vec<TypeName>,
    pub pending: Option<Pending>,
    pub bought: Vec<Bought>,
    pub draining: BTreeMap<InstanceId, HostId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Taking,
    Holding,
    Returning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Armed {
    pub schedule_group: String,
    /// The timer fires no earlier.
    pub deadline: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub instance_type: TypeName,
    pub zone: Zone,
    pub count: u32,
    /// False where the group cannot be narrowed, or launches only this type anyway.
    pub steer: bool,
}

/// A purchase whose outcome is not known yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Pending {
    Launch { order: Order, token: String, at: Time },
    Raise { order: Order, to: u32, at: Time },
}

/// An instance that was launched and that no read has shown yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bought {
    pub instance: InstanceId,
    pub instance_type: TypeName,
    pub zone: Zone,
    pub at: Time,
}

impl Ledger {
    pub fn new(cluster: ClusterName, resting: Source, suspended: BTreeSet<Process>, timer: Option<Armed>) -> Self {
        let (steered_to, pending, bought, draining) = Default::default();
        Self { phase: Phase::Taking, cluster, resting, suspended, timer, steered_to, pending, bought, draining }
    }

    /// The group's own source, given the one that it has now.
    pub fn unsteered(&self, current: &Source) -> Source {
        current.widened(&self.resting, &self.steered_to)
    }

    pub fn note_terminated(&mut self, instance: &InstanceId) {
        self.draining.remove(instance);
        self.bought.retain(|bought| bought.instance != *instance);
        if let Some(Pending::Raise { to, .. }) = &mut self.pending {
            *to = to.saturating_sub(1);
        }
    }

    /// Forgets launches that a read has shown, and drains of instances that have left.
    pub fn prune(&mut self, is_member: impl Fn(&InstanceId) -> bool, now: Time) {
        self.bought.retain(|bought| !is_member(&bought.instance) && now - bought.at < VISIBLE_WITHIN);
        self.draining.retain(|instance, _| is_member(instance));
    }
}

/// The desired capacity that takes back what a raise of `count` up to `to` has not launched. If the desired capacity
/// is no longer `to`, either the raise was never made or someone else has set it since.
pub fn lowered(to: u32, count: u32, desired: u32, reached: u32) -> Option<u32> {
    (desired == to && reached < desired).then(|| reached.max(to.saturating_sub(count)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_raise_is_taken_back_no_further_than_it_went_and_not_over_someone_elses_change() {
        assert_eq!(lowered(8, 3, 8, 6), Some(6));
        assert_eq!(lowered(8, 3, 8, 2), Some(5));
        assert_eq!(lowered(8, 3, 8, 8), None);
        assert_eq!(lowered(8, 3, 12, 6), None);
    }

    #[test]
    fn a_launch_is_remembered_until_a_read_shows_it_or_five_minutes_pass() {
        let mut ledger = Ledger::new("c".into(), Source::LaunchTemplate(json!({})), BTreeSet::new(), None);
        let bought = |id: &str, at| Bought { instance: id.into(), instance_type: "t".into(), zone: "z".into(), at };
        ledger.bought = vec![bought("seen", Time(390)), bought("old", Time(100)), bought("new", Time(101))];
        ledger.draining = [("seen".into(), "a".into()), ("gone".into(), "b".into())].into();
        ledger.prune(|id| id.as_str() == "seen", Time(400));
        assert_eq!(ledger.bought, [bought("new", Time(101))]);
        assert_eq!(ledger.draining, [("seen".into(), "a".into())].into());
    }
}
