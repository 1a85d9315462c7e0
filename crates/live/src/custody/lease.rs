//! When a copy may write, and when a rival may take its place. Each measures on its own monotonic clock.

use std::time::Duration;

use plimsoll_model::Time;

const RENEW_AFTER: Duration = Duration::from_secs(10);
const WRITE_FOR: Duration = Duration::from_secs(30);
pub const STALE_AFTER: Duration = Duration::from_secs(60);

/// The holder's side.
#[derive(Clone, Copy, Debug)]
pub struct Tenure {
    /// When the last renewal that succeeded was sent, which is before any rival could see it.
    pub renewed: Duration,
    /// The same by AWS's clock, since the monotonic one stands still while a machine sleeps.
    pub date: Time,
}

impl Tenure {
    pub fn is_due(self, uptime: Duration, date: Time) -> bool {
        self.age(uptime, date) >= RENEW_AFTER
    }

    /// How much longer it may write.
    pub fn left(self, uptime: Duration, date: Time) -> Option<Duration> {
        WRITE_FOR.checked_sub(self.age(uptime, date)).filter(|left| !left.is_zero())
    }

    fn age(self, uptime: Duration, date: Time) -> Duration {
        uptime.saturating_sub(self.renewed).max(Duration::from_secs((date - self.date).0))
    }
}

/// A rival's side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Watch {
    still_since: Option<(u64, Duration)>,
    saw_life: bool,
}

impl Watch {
    /// Takes in a reading of the counter, and says whether it has stood still for long enough.
    pub fn is_stale(&mut self, counter: u64, now: Duration) -> bool {
        self.saw_life |= self.still_since.take_if(|(last, _)| *last != counter).is_some();
        now >= self.still_since.get_or_insert((counter, now)).1 + STALE_AFTER
    }

    /// Whether the holder was alive while this copy ran.
    pub fn saw_life(self) -> bool {
        self.saw_life
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn at(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    #[test]
    fn the_holder_renews_after_ten_seconds_and_stops_writing_after_thirty() {
        let tenure = Tenure { renewed: at(100), date: Time(5000) };
        // A date that goes back gives it no longer.
        let date = Time(4000);
        assert_eq!([109, 110].map(|now| tenure.is_due(at(now), date)), [false, true]);
        assert_eq!([129, 130, 500].map(|now| tenure.left(at(now), date)), [Some(at(1)), None, None]);
    }

    #[test]
    fn a_machine_that_slept_learns_from_the_date_that_its_lease_has_run_out() {
        let tenure = Tenure { renewed: at(100), date: Time(5000) };
        assert!(tenure.is_due(at(101), Time(8600)));
        assert_eq!(tenure.left(at(101), Time(8600)), None);
    }

    #[test]
    fn a_rival_waits_until_it_has_itself_seen_the_counter_stand_still_for_a_minute() {
        let mut watch = Watch::default();
        assert!(!watch.is_stale(7, at(1000)) && !watch.is_stale(7, at(1059)) && !watch.saw_life());
        assert!(!watch.is_stale(8, at(1060)) && !watch.is_stale(8, at(1119)) && watch.saw_life());
        assert!(watch.is_stale(8, at(1120)));
    }
}
