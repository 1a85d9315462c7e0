//! Being asked to stop.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

/// From its creation on, a signal no longer ends the process: it waits here.
pub struct Stop {
    #[cfg(unix)]
    signals: [Signal; 2],
    pub is_asked: bool,
}

impl Stop {
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            signals: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?],
            is_asked: false,
        })
    }

    /// `None` if a signal came first, so `work` must be safe to drop.
    pub async fn unless_asked<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let outcome = tokio::select! {
            biased;
            () = self.asked() => None,
            outcome = work => Some(outcome),
        };
        self.is_asked |= outcome.is_none();
        outcome
    }

    #[cfg(unix)]
    async fn asked(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    #[cfg(not(unix))]
    async fn asked(&mut self) {
        drop(tokio::signal::ctrl_c().await);
    }
}
