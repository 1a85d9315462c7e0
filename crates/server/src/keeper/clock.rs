//! From real time to simulated time.

use std::str::FromStr;
use std::time::Instant;

use plimsoll_model::{Seconds, Time};

/// Where the clock stops: after a hundred years.
pub const END: Time = Time(36_500 * Seconds::DAY.0);

/// Simulated seconds in a real one.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Speed(f64);

impl Speed {
    pub const STOPPED: Self = Self(0.0);
    const MOST: f64 = 100_000.0;
}

impl FromStr for Speed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let speed = text.parse().ok().filter(|speed| (0.0..=Self::MOST).contains(speed));
        speed.map(Self).ok_or_else(|| format!("give a number from 0 to {}", Self::MOST))
    }
}

pub struct Clock {
    pub speed: Speed,
    /// What it showed at `since`, and every jump after that.
    base: Time,
    since: Instant,
}

impl Clock {
    pub fn starting_at(base: Time, speed: Speed) -> Self {
        Self { speed, base, since: Instant::now() }
    }

    pub fn now(&self) -> Time {
        END.min(self.base + Seconds((self.since.elapsed().as_secs_f64() * self.speed.0) as u64))
    }

    pub fn jump(&mut self, length: Seconds) {
        self.base = self.base + length;
    }
}
