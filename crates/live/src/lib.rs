//! Reads a real cluster and acts on it, through the AWS SDK. What to do is up to `planner`.
//!
//! This crate is internal to plimsoll and has no stable API.

pub mod apply;
pub mod aws;
pub mod control;
pub mod custody;
pub mod inspect;
pub mod prices;
pub mod snapshot;
pub mod stack;
pub mod trial;
pub mod view;

mod clock;
mod error;
mod json;
mod session;
mod stop;
mod telemetry;

pub use aws::Aws;
pub use clock::Clock;
pub use error::{Error, ErrorKind, Result};
pub use session::Session;
pub use tokio::runtime::Runtime;
pub use view::{Reader, View};

/// One thread is enough, as the rate limits allow a few dozen calls a second.
pub fn runtime() -> Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::new(ErrorKind::Unusable, format!("cannot start the runtime: {error}")))
}

/// Nothing here panics with a lock held and its data half changed.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Different on every call, in every process.
fn random() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)
}
