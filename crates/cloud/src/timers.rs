//! What is due to happen, in order.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BinaryHeap};

use plimsoll_model::Time;
use serde::{Deserialize, Serialize};

use crate::rows::{Extent, Report, RowError};
use crate::{autoscaling, ec2, ecs, policies};

/// A timer cannot be cancelled: its handler checks that it still applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Ec2(ec2::Timer),
    AutoScaling(autoscaling::Timer),
    Policies(policies::Timer),
    Ecs(ecs::Timer),
}

/// Timers of the same second fire in the order in which they were set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scheduled {
    pub at: Time,
    pub id: u64,
    pub timer: Timer,
}

impl Ord for Scheduled {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.at, self.id).cmp(&(other.at, other.id))
    }
}

impl PartialOrd for Scheduled {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Timers {
    next_id: u64,
    pending: BinaryHeap<Reverse<Scheduled>>,
    /// Those set, and as `None` those fired, since the last report. Not kept for a cloud that is not stored.
    #[serde(skip)]
    changed: Option<BTreeMap<u64, Option<Scheduled>>>,
}

impl Timers {
    pub fn set(&mut self, at: Time, timer: Timer) {
        let scheduled = Scheduled { at, id: self.next_id, timer };
        self.next_id += 1;
        self.pending.push(Reverse(scheduled));
        if let Some(changed) = &mut self.changed {
            changed.insert(scheduled.id, Some(scheduled));
        }
    }

    pub fn next(&self) -> Option<Time> {
        self.pending.peek().map(|Reverse(scheduled)| scheduled.at)
    }

    pub fn pop_due(&mut self, by: Time) -> Option<Scheduled> {
        if self.next()? > by {
            return None;
        }
        let Reverse(scheduled) = self.pending.pop()?;
        // One that was never reported leaves no trace.
        if let Some(changed) = &mut self.changed
            && changed.remove(&scheduled.id).is_none()
        {
            changed.insert(scheduled.id, None);
        }
        Some(scheduled)
    }

    pub fn report(&mut self, kind: &'static str, report: &mut Report) -> Result<(), RowError> {
        let changed = self.changed.replace(BTreeMap::new()).filter(|_| report.extent == Extent::Changed);
        let all = || self.pending.iter().map(|&Reverse(scheduled)| (scheduled.id, Some(scheduled))).collect();
        report.add(kind, None, Some(&self.next_id))?;
        changed.unwrap_or_else(all).iter().try_for_each(|(&id, timer)| report.add(kind, Some(id), timer.as_ref()))
    }

    pub fn read_row(&mut self, key: Option<u64>, json: &str) -> Result<(), RowError> {
        self.changed.get_or_insert_default();
        match key {
            None => self.next_id = serde_json::from_str(json)?,
            Some(_) => self.pending.push(Reverse(serde_json::from_str(json)?)),
        }
        Ok(())
    }
}
