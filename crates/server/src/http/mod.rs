//! The endpoint. Everything runs on one thread, and no borrow of the account lasts across an `await`.

mod calls;
mod connection;
mod control;
mod elsewhere;
mod guard;
mod logs;
mod mishaps;
mod upstream;

use std::cell::{Cell, RefCell};
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use plimsoll_model::{Diagnostic, Errors, Region, Seconds};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::task::LocalSet;

use self::logs::Call;
use self::mishaps::Mishaps;
use self::upstream::Upstream;
pub use self::upstream::UpstreamUrl;
use crate::journal::Journal;
use crate::keeper::{Keeper, Outage, Outset, Speed};
use crate::throttle::Throttle;

/// ECS advises waiting this long for a change to show.
pub const LONGEST_READ_LAG: Seconds = Seconds::minutes(5);

pub struct Options {
    pub address: SocketAddr,
    pub outset: Outset,
    pub state: Option<PathBuf>,
    pub speed: Speed,
    pub forward: Option<UpstreamUrl>,
    pub conditions: Conditions,
    pub limits: Limits,
}

/// How well the APIs behave at the start and after a reset.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    pub throttle: bool,
    pub read_lag: Seconds,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub body_bytes: usize,
    pub connections: usize,
    /// For each of a request's head, its body, and taking the reply.
    pub client_wait: Duration,
    pub upstream_wait: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let (client_wait, upstream_wait) = (Duration::from_secs(30), Duration::from_secs(60));
        Self { body_bytes: 8 << 20, connections: 512, client_wait, upstream_wait }
    }
}

/// What the connections share.
struct Site {
    address: SocketAddr,
    limits: Limits,
    conditions: Conditions,
    upstream: Option<Upstream>,
    keeper: RefCell<Keeper>,
    throttle: RefCell<Throttle>,
    mishaps: RefCell<Mishaps>,
    calls: RefCell<Journal<Call>>,
    requests: Cell<u64>,
}

/// A server that listens, and has yet to answer.
pub struct Server {
    listener: TcpListener,
    site: Rc<Site>,
    runtime: Runtime,
}

impl Server {
    pub fn start(options: Options) -> Result<Self, Errors> {
        let Options { address, outset, state, speed, forward, conditions, limits } = options;
        let failed = |error: io::Error| {
            Diagnostic::unusable(format!("cannot listen on {address}: {error}"))
                .help("give another --port or --bind; --port 0 picks a free port")
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let listener = runtime.block_on(TcpListener::bind(address)).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let upstream = forward.map(|url| Upstream::new(url, address, limits.upstream_wait)).transpose()?;
        let mut keeper = Keeper::open(outset, state, speed)?;
        keeper.set_read_lag(conditions.read_lag);
        let (keeper, throttle) = (keeper.into(), Throttle::new(conditions.throttle).into());
        let (mishaps, calls, requests) = Default::default();
        let site = Rc::new(Site { address, limits, conditions, upstream, keeper, throttle, mishaps, calls, requests });
        Ok(Self { listener, site, runtime })
    }

    pub fn address(&self) -> SocketAddr {
        self.site.address
    }

    pub fn region(&self) -> Region {
        self.site.keeper.borrow().account().cloud.catalog().region().clone()
    }

    /// Whether it goes on from a state folder, and so did not use the outset.
    pub fn is_resumed(&self) -> bool {
        self.site.keeper.borrow().is_resumed
    }

    /// Ends at SIGINT or SIGTERM. Both are caught from this call on.
    #[cfg(unix)]
    pub fn interruption(&self) -> io::Result<impl Future<Output = ()> + use<>> {
        use tokio::signal::unix::{SignalKind, signal};
        let _context = self.runtime.enter();
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }

    /// Ends at Ctrl-C.
    #[cfg(not(unix))]
    pub fn interruption(&self) -> io::Result<impl Future<Output = ()> + use<>> {
        Ok(async { drop(tokio::signal::ctrl_c().await) })
    }

    /// Answers until `stop` ends. Whatever was answered is stored by then. `report` is told when the server is in trouble.
    pub fn run(self, stop: impl Future, report: impl Fn(Diagnostic)) {
        LocalSet::new().block_on(&self.runtime, async {
            tokio::select! {
                _ = stop => {}
                () = connection::accept(&self.listener, &self.site) => {}
                () = self.site.keep_time(report) => {}
            }
        });
    }
}

impl Site {
    /// Each call catches up for itself. This keeps its share small, and the stored clock fresh.
    async fn keep_time(&self, report: impl Fn(Diagnostic)) {
        let mut reported = None;
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let outage = self.catch_up().await.err();
            if let Some(Outage(cause)) = outage.as_ref().filter(|_| outage != reported) {
                report(Diagnostic::warning(format!("the clock stands still: {cause}")));
            }
            reported = outage;
        }
    }

    /// Brings the account to the time that the clock shows now, in turns with other calls.
    async fn catch_up(&self) -> Result<(), Outage> {
        let goal = self.keeper.borrow_mut().jump(Seconds::ZERO);
        while !self.keeper.borrow_mut().catch_up()? && self.keeper.borrow().now() < goal {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    fn next_request_id(&self) -> String {
        format!("00000000-0000-4000-8000-{:012x}", self.requests.replace(self.requests.get() + 1))
    }
}
