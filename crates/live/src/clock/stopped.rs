//! Takes turns at advancing a stopped server.
//!
//! Each party holds the lock of a file with its wake-up time, which is 0 while it is awake. The party with the earliest
//! time has the turn. The system releases the lock of one that is killed.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use aws_smithy_http_client::Connector;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::HttpConnector;
use aws_smithy_types::body::SdkBody;
use http_body_util::BodyExt;
use plimsoll_model::{Seconds, Time};
use serde_json::{Value, json};

use crate::error::root_cause;
use crate::{Error, ErrorKind, Result, json, locked};

const AWAKE: Time = Time::ZERO;
const POLL: Duration = Duration::from_millis(1);
/// A party that waits for another looks ever less often.
pub const LONGEST_POLL: Duration = Duration::from_millis(12);

#[derive(Debug)]
pub struct Stopped {
    pub joined: Time,
    server: Server,
    folder: PathBuf,
    path: PathBuf,
    state: Mutex<State>,
    /// Several parts of this process may sleep until the same time.
    advancing: tokio::sync::Mutex<()>,
}

#[derive(Debug)]
struct State {
    now: Time,
    file: File,
    published: Time,
    wake_ups: Vec<Time>,
    calls_in_flight: u32,
    /// Grows whenever a call or a sleep ends, after which this process may have more to do.
    stirs: u64,
}

impl State {
    fn publish(&mut self, wake_up: Time) {
        if self.published != wake_up
            && self.file.rewind().and_then(|()| self.file.write_all(&wake_up.0.to_be_bytes())).is_ok()
        {
            self.published = wake_up;
        }
    }
}

/// A call, or a sleep until some time, that is under way.
pub struct Activity<'a>(&'a Mutex<State>, Option<Time>);

impl Drop for Activity<'_> {
    fn drop(&mut self) {
        let mut state = locked(self.0);
        match state.wake_ups.iter().position(|time| Some(*time) == self.1) {
            Some(index) => drop(state.wake_ups.swap_remove(index)),
            None => state.calls_in_flight -= 1,
        }
        state.stirs += 1;
        state.publish(AWAKE);
    }
}

impl Stopped {
    pub async fn join(endpoint_url: &str, folder: &Path) -> Result<Self> {
        static JOINED: AtomicU32 = AtomicU32::new(0);
        let url = format!("{}/_plimsoll/clock", endpoint_url.trim_end_matches('/'));
        let server = Server { url, connector: Connector::builder().build_http() };
        let now = server.advance(Seconds::ZERO).await.map_err(|error| {
            let (url, cause) = (&server.url, root_cause(&*error));
            Error::new(ErrorKind::Unreachable, format!("cannot use the clock at {url}: {cause}"))
        })?;
        let path = folder.join(format!("{}-{}.party", std::process::id(), JOINED.fetch_add(1, Ordering::Relaxed)));
        let create = || -> io::Result<File> {
            fs::create_dir_all(folder)?;
            let file = File::create(&path)?;
            file.lock().map(|()| file)
        };
        let file = create()
            .map_err(|error| Error::new(ErrorKind::Unusable, format!("cannot write {}: {error}", path.display())))?;
        let state = State { now, file, published: AWAKE, wake_ups: Vec::new(), calls_in_flight: 0, stirs: 0 };
        Ok(Self { joined: now, server, folder: folder.into(), path, state: state.into(), advancing: ().into() })
    }

    pub fn now(&self) -> Time {
        locked(&self.state).now
    }

    pub fn hear(&self, date: Time) {
        let mut state = locked(&self.state);
        state.now = state.now.max(date);
    }

    pub fn parties(&self) -> usize {
        1 + self.others().count()
    }

    pub fn busy(&self) -> Activity<'_> {
        let mut state = locked(&self.state);
        state.calls_in_flight += 1;
        state.publish(AWAKE);
        Activity(&self.state, None)
    }

    pub async fn sleep_until(&self, time: Time) {
        locked(&self.state).wake_ups.push(time);
        let _asleep = Activity(&self.state, Some(time));
        let mut poll = POLL;
        while self.now() < time {
            let stirs = locked(&self.state).stirs;
            tokio::time::sleep(poll).await;
            poll = (poll + POLL).min(LONGEST_POLL);
            // Without a server, the time has passed all the same, and the next call says what is wrong.
            if self.has_turn(time, stirs) {
                self.hear(self.advance_to(time).await.unwrap_or(time));
            }
        }
    }

    fn has_turn(&self, time: Time, stirs: u64) -> bool {
        let mut state = locked(&self.state);
        if state.stirs != stirs || state.calls_in_flight > 0 || state.wake_ups.iter().any(|other| *other < time) {
            return false;
        }
        state.publish(time);
        self.others().all(|(wake_up, path)| (time, &self.path) < (wake_up, &path))
    }

    async fn advance_to(&self, time: Time) -> Result<Time, BoxError> {
        let _alone = self.advancing.lock().await;
        let now = self.server.advance(Seconds::ZERO).await?;
        if now < time { self.server.advance(time - now).await } else { Ok(now) }
    }

    /// The wake-up times of the other living parties.
    fn others(&self) -> impl Iterator<Item = (Time, PathBuf)> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_alive = |path: &PathBuf| File::open(path).is_ok_and(|file| file.try_lock_shared().is_err());
        paths.filter(|path| *path != self.path).filter(is_alive).map(|path| {
            let bytes = fs::read(&path).ok().and_then(|bytes| bytes.try_into().ok());
            (bytes.map_or(AWAKE, |bytes| Time(u64::from_be_bytes(bytes))), path)
        })
    }
}

#[derive(Debug)]
struct Server {
    url: String,
    connector: Connector,
}

impl Server {
    /// Its time afterwards.
    async fn advance(&self, length: Seconds) -> Result<Time, BoxError> {
        let request = match length {
            Seconds::ZERO => http::Request::get(&self.url).body(SdkBody::empty())?,
            _ => http::Request::post(&self.url).body(json!({"advance_s": length}).to_string().into())?,
        };
        let response = self.connector.call(request.try_into()?).await?;
        let reply: Value = serde_json::from_slice(&response.into_body().collect().await?.to_bytes())?;
        let time: jiff::Timestamp = json::text(&reply["time"]).parse()?;
        Ok(Time(time.as_second().try_into()?))
    }
}
