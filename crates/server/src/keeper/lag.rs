//! Eventual consistency: a second account that is given the same changes late. Both are deterministic, so the second
//! is the first as it was.

use std::collections::VecDeque;

use plimsoll_model::{Seconds, Time};

use crate::Account;

type Change = Box<dyn Fn(&mut Account)>;

pub struct Lag {
    pub length: Seconds,
    past: Account,
    unseen: VecDeque<(Time, Change)>,
}

impl Lag {
    /// What `present` holds already is visible at once.
    pub fn behind(present: &Account, length: Seconds) -> Self {
        Self { length, past: Account::new(present.cloud.clone(), present.records.clone()), unseen: VecDeque::new() }
    }

    pub fn note(&mut self, time: Time, change: Change) {
        self.unseen.push_back((time, change));
    }

    /// The account as a reader finds it at `now`.
    pub fn view(&mut self, now: Time) -> &mut Account {
        while let Some((time, change)) = self.unseen.pop_front_if(|(time, _)| *time + self.length <= now) {
            self.past.advance_to(time);
            change(&mut self.past);
            self.past.settle();
        }
        self.past.advance_to(now - self.length);
        self.past.take_events();
        self.past.records.forget_changes();
        &mut self.past
    }
}
