//! Managed scaling: once a minute, measure, decide and set the group's desired capacity.
//!
//! The minute's timer is set only while something changed or a decision is pending, so a provider at rest costs nothing.

mod decision;
mod metric;

use std::collections::BTreeMap;

pub use decision::{Decision, Situation};
pub use metric::{Backlog, Metric};
use plimsoll_model::group::Process;
use plimsoll_model::{ProviderName, Seconds, Time};
use serde::{Deserialize, Serialize};

use super::{Event, ProviderId, Timer};
use crate::Cloud;
use crate::autoscaling::Cause;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Scaler {
    pub reservation: Option<u32>,
    is_stalled: bool,
    is_awake: bool,
    /// The first of the present run of datapoints below the target.
    low_since: Option<Time>,
    scaled_out: Option<Time>,
    next_scale_in: Time,
    last_decision: Option<Decision>,
}

impl Cloud {
    /// The metric as it would be published now; `None` for a provider that has none.
    pub fn metric(&self, id: ProviderId) -> Option<Metric> {
        let provider = self.provider(id).filter(|provider| !provider.clusters.is_empty())?;
        let (scaling, group) = (provider.scaling()?, provider.group?);
        let running = self.group(group)?.in_service();
        let mut counts = BTreeMap::new();
        for line in self.ecs.index.queues.lines(id) {
            let rules = self.rules(line.profile);
            *counts.entry((&rules.shape, rules.is_solitary())).or_default() += line.tasks.len() as u32;
        }
        let backlog =
            counts.into_iter().map(|((shape, is_solitary), count)| Backlog { size: shape.size, is_solitary, count });
        let types = self.group_types(group).iter().filter_map(|name| self.catalog.get(name.as_str()));
        let types: Vec<_> = types.map(|kind| self.registers(kind, self.group_template(group))).collect();
        Some(Metric::measure(running, provider.busy, &backlog.collect::<Vec<_>>(), &types, scaling))
    }

    /// The newest value of each metric published since the last call; `None` for one that has ended.
    /// Events will not do for this, since they pass over a change of less than one percent.
    pub fn take_measurements(&mut self) -> BTreeMap<ProviderName, Option<Metric>> {
        std::mem::take(&mut self.ecs.index.measurements)
    }

    /// Publishes the metric afresh, after its provider's settings or clusters changed.
    pub(super) fn restart_metric(&mut self, id: ProviderId) {
        match self.metric(id) {
            Some(metric) => self.publish(id, metric),
            None => {
                let provider = &mut self.ecs.providers[id];
                provider.scaler.reservation = None;
                self.ecs.index.measurements.insert(provider.spec.name.clone(), None);
            }
        }
        self.ecs.providers[id].scaler.low_since = None;
        self.wake_metric(id);
    }

    pub(super) fn wake_metric(&mut self, id: ProviderId) {
        let scaler = &self.ecs.providers[id].scaler;
        if scaler.reservation.is_some() && !scaler.is_awake {
            self.ecs.providers[id].scaler.is_awake = true;
            self.set_timer(self.now.next_tick(Seconds::MINUTE), Timer::Metric(id));
        }
    }

    pub(super) fn run_managed_scaling(&mut self, id: ProviderId) {
        self.thaw_queue(id);
        let Some(provider) = self.ecs.providers.get_mut(id) else { return };
        provider.scaler.is_awake = false;
        let (Some(group), Some(metric)) = (provider.group, self.metric(id)) else { return };
        self.publish(id, metric);
        let scaler = &mut self.ecs.providers[id].scaler;
        scaler.low_since = metric.against_target().is_lt().then(|| scaler.low_since.unwrap_or(self.now));
        let Some(decision) = self.situation(id).map(|situation| Decision::make(metric, &situation)) else { return };

        let (interval, provider) = (self.assumptions().ecs.scale_in_interval, &mut self.ecs.providers[id]);
        match decision {
            Decision::ScaleOut { .. } => provider.scaler.scaled_out = Some(self.now),
            Decision::ScaleIn { .. } => provider.scaler.next_scale_in = self.now + interval,
            _ => {}
        }
        if provider.scaler.last_decision.replace(decision).is_none_or(|earlier| !decision.repeats(&earlier)) {
            let provider = provider.spec.name.clone();
            self.emit(Event::ManagedScaling { provider, reason: decision });
        }
        match decision {
            Decision::ScaleOut { to, .. } | Decision::ScaleIn { to, .. } => {
                self.scale_group(group, to, Cause::ManagedScaling);
            }
            Decision::WarmingUp { .. } | Decision::AwaitingLowAlarm { .. } => self.wake_metric(id),
            _ => {}
        }
    }

    fn publish(&mut self, id: ProviderId, metric: Metric) {
        let provider = &mut self.ecs.providers[id];
        self.ecs.index.measurements.insert(provider.spec.name.clone(), Some(metric));
        let (scaler, reservation) = (&mut provider.scaler, metric.reservation());
        if (scaler.reservation, scaler.is_stalled) != (Some(reservation), metric.is_stalled()) {
            (scaler.reservation, scaler.is_stalled) = (Some(reservation), metric.is_stalled());
            let provider = provider.spec.name.clone();
            self.emit(Event::Metric { provider, reservation, reason: metric });
        }
    }

    fn situation(&self, id: ProviderId) -> Option<Situation> {
        let provider = &self.ecs.providers[id];
        let (group, warm_up) = (self.group(provider.group?)?, provider.scaling()?.instance_warmup_period);
        Some(Situation {
            now: self.now,
            desired: group.desired,
            min: group.spec.min_size,
            max: group.spec.max_size,
            is_suspended: group.is_suspended(Process::AlarmNotification),
            warm_at: group.last_launch().map_or(Time::ZERO, |launched| launched + warm_up),
            low_since: provider.scaler.low_since.unwrap_or(self.now),
            scaled_out: provider.scaler.scaled_out,
            next_scale_in: provider.scaler.next_scale_in,
            step_percent: self.assumptions().ecs.scale_in_step_percent,
        })
    }
}
