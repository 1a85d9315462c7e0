//! AWS's time, so that no age depends on how well this machine's clock is set.

mod stopped;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use plimsoll_model::{Seconds, Time};

use self::stopped::Stopped;
use crate::{Result, locked};

/// Its times count from 1970.
#[derive(Clone, Debug)]
pub struct Clock(Arc<Kind>);

#[derive(Debug)]
enum Kind {
    Real { started: Instant, set: Mutex<(Time, Instant)> },
    Stopped(Stopped),
}

impl Clock {
    /// A reply that was slow in coming has an earlier date, which is no reason to turn the clock back.
    const SLACK: Seconds = Seconds(5);

    /// It goes by this machine's time until AWS first answers.
    pub fn real() -> Self {
        let (now, started) = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
        Self(Arc::new(Kind::Real { started, set: Mutex::new((Time(now.as_secs()), started)) }))
    }

    /// The clock of a `plimsoll serve --speed 0`, which sleeping advances.
    ///
    /// All that name the same folder are parties to it. Time passes only while they all sleep, and then to the earliest
    /// of their wake-ups. A party drops out when its process ends.
    pub async fn stopped(endpoint_url: &str, folder: &Path) -> Result<Self> {
        Ok(Self(Arc::new(Kind::Stopped(Stopped::join(endpoint_url, folder).await?))))
    }

    /// How many share this clock, this one included.
    pub fn parties(&self) -> usize {
        self.as_stopped().map_or(1, Stopped::parties)
    }

    pub fn now(&self) -> Time {
        match &*self.0 {
            Kind::Real { set, .. } => {
                let (time, at) = *locked(set);
                time + Seconds(at.elapsed().as_secs())
            }
            Kind::Stopped(stopped) => stopped.now(),
        }
    }

    /// It only ever grows, whatever dates AWS gives.
    pub fn uptime(&self) -> Duration {
        match &*self.0 {
            Kind::Real { started, .. } => started.elapsed(),
            Kind::Stopped(stopped) => Duration::from_secs((stopped.now() - stopped.joined).0),
        }
    }

    pub async fn sleep(&self, length: Seconds) {
        self.pause(Duration::from_secs(length.0)).await;
    }

    pub async fn sleep_until(&self, time: Time) {
        self.sleep(time - self.now()).await;
    }

    /// Waits until that much time has passed, and leaves it to others to advance a stopped clock.
    pub(crate) async fn watch(&self, length: Seconds) {
        let Some(stopped) = self.as_stopped() else { return self.sleep(length).await };
        let until = stopped.now() + length;
        while stopped.now() < until {
            tokio::time::sleep(stopped::LONGEST_POLL).await;
        }
    }

    /// A stopped clock counts whole seconds, and rounds up.
    pub(crate) async fn pause(&self, length: Duration) {
        match self.as_stopped() {
            _ if length.is_zero() => {}
            Some(stopped) => stopped.sleep_until(stopped.now() + Seconds(length.as_secs_f64().ceil() as u64)).await,
            None => tokio::time::sleep(length).await,
        }
    }

    /// Keeps a stopped clock still until `call` ends, even if another part of this process sleeps.
    pub(crate) async fn during<T>(&self, call: impl Future<Output = T>) -> T {
        let _busy = self.as_stopped().map(Stopped::busy);
        call.await
    }

    /// Takes note of a reply's `Date` header.
    pub(crate) fn hear(&self, date: Time) {
        let now = self.now();
        match &*self.0 {
            Kind::Real { set, .. } if date > now || now - date > Self::SLACK => *locked(set) = (date, Instant::now()),
            Kind::Real { .. } => {}
            Kind::Stopped(stopped) => stopped.hear(date),
        }
    }

    fn as_stopped(&self) -> Option<&Stopped> {
        match &*self.0 {
            Kind::Stopped(stopped) => Some(stopped),
            Kind::Real { .. } => None,
        }
    }
}
