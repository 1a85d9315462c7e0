//! What a provider's waiting tasks were waiting for.

use plimsoll_model::{Seconds, Time};

/// The first of these that holds is what a second of waiting is put down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    Astray,
    TooLarge,
    LaunchesFailed,
    MaxSize,
    WarmUp,
    ColdStart,
    ScaleOut,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Held {
    /// How long any task waited.
    pub length: Seconds,
    /// Summed over the tasks.
    pub wait: Seconds,
}

/// The public fields are changed directly, after [`Backlog::advance_to`] has been told the time.
#[derive(Clone, Debug, Default)]
pub(super) struct Backlog {
    pub waiting: u32,
    /// Instances that were launched and are not ready yet. While there are any, no limit is to blame.
    pub coming: u32,
    /// The group's instances join the wrong cluster.
    pub is_astray: bool,
    pub is_too_large: bool,
    pub is_failing: bool,
    pub is_at_max_size: bool,
    /// The group is below its desired capacity, and about to launch.
    pub is_short: bool,
    /// An instance has joined since the group was last empty.
    pub has_hosts: bool,
    pub warm_at: Time,
    /// How long launches failed, whether or not a task waited.
    pub failing: Seconds,
    held: [Held; 7],
    now: Time,
}

impl Backlog {
    pub fn advance_to(&mut self, time: Time) {
        if (self.now..time).contains(&self.warm_at) {
            self.pass(self.warm_at);
        }
        self.pass(time);
    }

    pub fn held(&self, hold: Hold) -> Held {
        self.held[hold as usize]
    }

    fn pass(&mut self, time: Time) {
        let elapsed = time - self.now;
        if self.waiting > 0 {
            let held = &mut self.held[self.hold() as usize];
            held.length += elapsed;
            held.wait += elapsed * self.waiting.into();
        }
        if self.is_failing {
            self.failing += elapsed;
        }
        self.now = time;
    }

    fn hold(&self) -> Hold {
        let is_stalled = self.coming == 0;
        match self {
            _ if self.is_astray => Hold::Astray,
            _ if self.is_too_large => Hold::TooLarge,
            _ if is_stalled && self.is_failing => Hold::LaunchesFailed,
            _ if is_stalled && !self.is_short && self.is_at_max_size => Hold::MaxSize,
            _ if is_stalled && !self.is_short && self.now < self.warm_at => Hold::WarmUp,
            _ if !self.has_hosts => Hold::ColdStart,
            _ => Hold::ScaleOut,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warm_up_is_blamed_only_from_the_last_boot_until_it_ends() {
        let mut backlog = Backlog { waiting: 10, coming: 2, has_hosts: true, warm_at: Time(300), ..Backlog::default() };
        backlog.advance_to(Time(60));
        (backlog.waiting, backlog.coming) = (4, 0);
        backlog.advance_to(Time(330));
        assert_eq!(backlog.held(Hold::WarmUp), Held { length: Seconds(240), wait: Seconds(4 * 240) });
        assert_eq!(backlog.held(Hold::ScaleOut), Held { length: Seconds(90), wait: Seconds(10 * 60 + 4 * 30) });
    }
}
