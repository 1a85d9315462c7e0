//! Keeping the lease and the timer alive through work that outlasts them, but not through work that hangs.

use std::convert::Infallible;

use plimsoll_model::{Seconds, Time};

use super::{Custody, timer};

/// Work that AWS has not answered for this long has hung. An attempt at a call and its back-off take less.
const SILENCE: Seconds = Seconds::MINUTE;
/// The timer fires this long after the last successful cycle at the latest, and no work keeps the lease for longer. With
/// a minute for a take-over and one for Scheduler, that is inside the 10 minutes for which a task is sure to wait.
const LONGEST: Seconds = Seconds::minutes(7);

struct Vigil {
    began: Time,
    /// AWS's replies so far, and when that count last rose.
    replies: u64,
    heard: Time,
}

impl Vigil {
    fn is_alive(&mut self, replies: u64, now: Time) -> bool {
        if std::mem::replace(&mut self.replies, replies) != replies {
            self.heard = now;
        }
        now < self.heard + SILENCE && now < self.began + LONGEST
    }

    /// Reads that fail at once, cycle after cycle, never last long enough to push the timer.
    fn deadline(&self, confirmed: Time, now: Time) -> Option<Time> {
        (self.heard >= self.began + timer::PUSH_AFTER).then(|| (now + timer::LEAD).min(confirmed + LONGEST))
    }
}

impl Custody {
    /// Renews the lease and pushes the timer on while `work` runs and gets replies.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let (aws, began) = (self.hold.aws().clone(), self.now());
        let mut vigil = Vigil { began, replies: aws.replies_about_capacity(), heard: began };
        let tending = async {
            while vigil.is_alive(aws.replies_about_capacity(), self.now()) {
                // The next write finds out whether the lease has lapsed.
                let _ = self.hold.renew().await;
                let has_fired = self.deadline().is_none_or(|deadline| self.now() >= deadline);
                if let Some(deadline) = vigil.deadline(self.confirmed_at, self.now()).filter(|_| !has_fired) {
                    let _ = self.push_timer(deadline).await;
                }
                aws.clock.watch(Seconds(1)).await;
            }
            std::future::pending::<Infallible>().await
        };
        tokio::select! {
            biased;
            done = work => done,
            never = tending => match never {},
        }
    }

    fn deadline(&self) -> Option<Time> {
        Some(self.hold.ledger()?.timer.as_ref()?.deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Work that gets a reply each second until `answered`: for how long it is tended, and the timer's last deadline.
    fn course(answered: u64) -> (u64, Option<Time>) {
        let mut vigil = Vigil { began: Time(0), replies: 0, heard: Time(0) };
        let alive = (0..)
            .map_while(|s| vigil.is_alive(s.min(answered), Time(s)).then(|| (s, vigil.deadline(Time(0), Time(s)))));
        alive.last().unwrap()
    }

    #[test]
    fn work_that_hangs_at_once_keeps_the_lease_for_a_minute_and_never_pushes_the_timer() {
        assert_eq!(course(5), (64, None));
    }

    #[test]
    fn a_long_read_keeps_both_until_it_falls_silent() {
        assert_eq!(course(100), (159, Some(Time(159 + 180))));
    }

    #[test]
    fn a_read_that_never_ends_lets_the_timer_fire_after_seven_minutes() {
        assert_eq!(course(u64::MAX), (419, Some(Time(420))));
    }
}
