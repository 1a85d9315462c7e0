//! The figures that Prometheus scrapes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use plimsoll_model::{ProviderName, Rate, Seconds};
use plimsoll_planner::{Snapshot, Status};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

use crate::aws::Tally;
use crate::{Clock, View};

type Counters = Family<Vec<(&'static str, String)>, Counter>;
type Gauges = Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>;

pub struct Metrics {
    registry: Registry,
    clock: Clock,
    /// The clock's uptime at the last cycle that succeeded, or at the start.
    last_success_s: AtomicU64,
    cycles: Counters,
    lines: Counters,
    calls: Counters,
    cycle_length: Gauges,
    acting: Gauges,
    instances: Gauges,
    rate: Gauges,
    waiting: Gauges,
    longest_wait: Gauges,
}

impl Metrics {
    pub(super) fn new(clock: Clock) -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("plimsoll");
        let to = &mut registry;
        Self {
            cycles: add(to, "cycles", "Cycles, by outcome"),
            lines: add(to, "events", "Lines of the log, by kind"),
            calls: add(to, "aws_calls", "Attempts at calls to AWS, by outcome"),
            cycle_length: add(to, "cycle_duration_seconds", "How long the last cycle took"),
            acting: add(to, "acting", "1 while this copy has the provider's group in its charge"),
            instances: add(to, "instances", "The provider's instances, by status"),
            rate: add(to, "fleet_usd_per_hour", "What the provider's instances and their volumes cost"),
            waiting: add(to, "waiting_tasks", "Tasks that wait for an instance"),
            longest_wait: add(to, "longest_wait_seconds", "How long the oldest waiting task has waited"),
            last_success_s: AtomicU64::new(clock.uptime().as_secs()),
            registry,
            clock,
        }
    }

    pub fn count_cycle(&self, has_succeeded: bool, length: Duration, calls: &BTreeMap<String, Tally>) {
        self.cycles.get_or_create(&vec![("outcome", if has_succeeded { "ok" } else { "failed" }.to_owned())]).inc();
        self.cycle_length.get_or_create(&Vec::new()).set(length.as_secs_f64());
        if has_succeeded {
            self.last_success_s.store(self.clock.uptime().as_secs(), Ordering::Relaxed);
        }
        for (operation, tally) in calls {
            for (outcome, total) in [("sent", tally.sent), ("throttled", tally.throttled), ("failed", tally.failed)] {
                let labels = vec![("operation", operation.clone()), ("outcome", outcome.to_owned())];
                let counter = self.calls.get_or_create(&labels);
                counter.inc_by(total.saturating_sub(counter.get()));
            }
        }
    }

    pub fn show_acting(&self, provider: &ProviderName, is_acting: bool) {
        self.acting.get_or_create(&vec![of(provider)]).set(is_acting.into());
    }

    /// A copy that stands by reads nothing, and its last figures would mislead.
    pub fn show_fleet(&self, provider: &ProviderName, snapshot: Option<&Snapshot>) {
        let show = |gauges: &Gauges, labels, value: &dyn Fn(&Snapshot) -> f64| match snapshot {
            Some(snapshot) => drop(gauges.get_or_create(&labels).set(value(snapshot))),
            None => drop(gauges.remove(&labels)),
        };
        let statuses = [
            (Status::Starting, "starting"),
            (Status::Active, "active"),
            (Status::Draining, "draining"),
            (Status::Leaving, "leaving"),
        ];
        for (status, name) in statuses {
            let count = |snapshot: &Snapshot| snapshot.instances.iter().filter(|it| it.status == status).count() as f64;
            show(&self.instances, vec![of(provider), ("status", name.to_owned())], &count);
        }
        show(&self.rate, vec![of(provider)], &|it| it.instances.iter().map(|it| it.rate).sum::<Rate>().dollars());
        show(&self.waiting, vec![of(provider)], &|it| it.waiting.values().map(|it| it.count).sum::<u32>().into());
        let longest = |it: &Snapshot| it.waiting.values().map(|waiting| (it.now - waiting.since).0).max().unwrap_or(0);
        show(&self.longest_wait, vec![of(provider)], &|it| longest(it) as f64);
    }

    pub(super) fn count_line(&self, provider: Option<&ProviderName>, kind: &str) {
        self.lines.get_or_create(&provider.map(of).into_iter().chain([("kind", kind.to_owned())]).collect()).inc();
    }

    /// Whether a cycle has succeeded lately, and how long ago one did.
    pub(super) fn health(&self) -> (bool, Seconds) {
        let age = Seconds(self.clock.uptime().as_secs().saturating_sub(self.last_success_s.load(Ordering::Relaxed)));
        (age <= View::MAX_AGE, age)
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

/// ECS allows only letters, digits, `_` and `-` in the name, so it needs no escaping.
fn of(provider: &ProviderName) -> (&'static str, String) {
    ("provider", provider.to_string())
}
