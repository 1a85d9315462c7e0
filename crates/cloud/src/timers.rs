//! What is due to happen, in order.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use plimsoll_model::Time;
use serde::{Deserialize, Serialize};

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
}

impl Timers {
    pub fn set(&mut self, at: Time, timer: Timer) -> Scheduled {
        let scheduled = Scheduled { at, id: self.next_id, timer };
        self.next_id += 1;
        self.pending.push(Reverse(scheduled));
        scheduled
    }

    pub fn next(&self) -> Option<Time> {
        self.pending.peek().map(|Reverse(scheduled)| scheduled.at)
    }

    pub fn pop_due(&mut self, by: Time) -> Option<Scheduled> {
        if self.next()? > by {
            return None;
        }
        self.pending.pop().map(|Reverse(scheduled)| scheduled)
    }
}
