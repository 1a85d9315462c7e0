//! What the page needs of a run beyond its result, collected as it happens and in bounded memory.

mod causes;
mod curve;
mod journal;
mod lanes;
mod topics;

use std::collections::BTreeMap;

use plimsoll_cloud::{Cloud, Event, autoscaling, ec2, ecs};
use plimsoll_model::scenario::Scenario;
use plimsoll_model::{CPU_UNITS_PER_VCPU, ProviderName, Seconds, Time};
use plimsoll_sim::{Amount, Decision, InstanceRecord, Levels, Observer, Policy, Run, Step, Variant};

use self::causes::Causes;
pub(super) use self::curve::Curve;
pub(super) use self::journal::{Journal, Note};
pub(super) use self::lanes::{Lane, Lanes};
use self::topics::Topic;

/// More providers than this make a page that nobody can read.
pub(super) const MOST_METRICS: usize = 6;

/// The most that is kept of one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub curve_points: usize,
    journal_notes: usize,
    lanes: usize,
    lane_points: usize,
    lane_notes: usize,
}

impl Limits {
    /// A page of more runs than there are policies shares out the same room.
    fn each_of(runs: usize) -> Self {
        let share = |room: usize| (room * Policy::ALL.len() / runs.max(Policy::ALL.len())).max(64);
        Self {
            curve_points: share(4_000),
            journal_notes: share(3_000),
            lanes: share(10_000),
            lane_points: share(80_000),
            lane_notes: share(100_000),
        }
    }
}

/// Watches the runs of one comparison.
#[derive(Debug)]
pub struct Recorder {
    /// How long each variant's fleet settles.
    settles: Vec<Seconds>,
    limits: Limits,
    variant: usize,
    policy: Policy,
    recordings: BTreeMap<(usize, Policy), Recording>,
}

/// Curves and lanes keep the run's time, which stands at 0 while the fleet settles.
#[derive(Debug)]
pub(super) struct Recording {
    pub limits: Limits,
    /// Demand, what is reserved and capacity: in vCPUs, in GiB and in GPUs.
    pub resources: [Curve<3>; 3],
    /// Tasks in ECS's queue, and tasks that it has not accepted.
    pub waiting: Curve<2>,
    /// `CapacityProviderReservation` and its target.
    pub metrics: BTreeMap<ProviderName, Curve<2>>,
    pub scaling: Journal,
    pub tasks: Journal,
    pub lanes: Lanes,
    causes: Causes,
}

impl Recorder {
    /// Each of `variants` will be run under at most this many `policies`.
    pub fn new(variants: &[(Variant, Scenario)], policies: usize) -> Self {
        let limits = Limits::each_of(variants.len() * policies);
        let settles = variants.iter().map(|(_, scenario)| scenario.settle).collect();
        Self { settles, limits, variant: 0, policy: Policy::Ecs, recordings: BTreeMap::new() }
    }

    pub(super) fn recording(&self, run: &Run) -> Option<&Recording> {
        self.recordings.get(&(run.variant.index, run.policy))
    }

    fn current(&mut self) -> &mut Recording {
        self.recordings.entry((self.variant, self.policy)).or_insert_with(|| Recording::new(self.limits))
    }
}

impl Observer for Recorder {
    fn turn_to_variant(&mut self, variant: &Variant) {
        self.variant = variant.index;
    }

    fn turn_to(&mut self, policy: Policy) {
        self.policy = policy;
    }

    fn event(&mut self, time: Time, event: &Event, cloud: &Cloud) {
        let (now, policy) = (time - self.settles[self.variant], self.policy);
        let recording = self.current();
        recording.measure(now, event, cloud);
        let Some((topic, title)) = topics::of_event(event, policy) else { return };
        let note = || {
            let (subject, why) = (topics::subject(event).into(), event.why().unwrap_or_default().into());
            Note { time, title, subject, why }
        };
        for (instance, cause) in recording.causes.follow(event, cloud, note) {
            recording.lanes.note(instance, cause);
        }
        recording.file(topic, time, title, note);
    }

    fn decision(&mut self, time: Time, decision: &Decision) {
        let (recording, (topic, title)) = (self.current(), topics::of_step(&decision.step));
        let mut note = Note { time, title, subject: "".into(), why: decision.why().into() };
        if let Step::Launch { instance_type, zone, count, .. } = &decision.step {
            note.subject = format!("{count} {instance_type} in {zone}").into();
            recording.causes.request(&decision.provider, instance_type, zone, note.clone());
        }
        recording.file(topic, time, title, || note);
    }

    fn levels(&mut self, time: Time, levels: Levels, cloud: &Cloud) {
        let now = time - self.settles[self.variant];
        let Recording { limits, resources, waiting, .. } = self.current();
        let amounts = [levels.demand, levels.reserved, levels.capacity].map(in_units);
        for (resource, curve) in resources.iter_mut().enumerate() {
            curve.set_within(limits.curve_points, now, amounts.map(|amount| amount[resource]));
        }
        let queued = cloud.providers().map(|(_, provider)| f64::from(provider.waiting)).sum();
        waiting.set_within(limits.curve_points, now, [queued, levels.refused as f64]);
    }

    fn finish(&mut self, cloud: &Cloud) {
        let end = cloud.now() - self.settles[self.variant];
        let Recording { resources, waiting, metrics, lanes, .. } = self.current();
        resources.iter_mut().for_each(|curve| curve.close(end));
        metrics.values_mut().chain([waiting]).for_each(|curve| curve.close(end));
        lanes.finish(end);
    }
}

impl Recording {
    pub fn lane(&self, instance: &InstanceRecord) -> Option<&Lane> {
        self.lanes.all.get(&instance.id.parse().ok()?)
    }

    fn new(limits: Limits) -> Self {
        let (resources, waiting, metrics, scaling, tasks, causes) = Default::default();
        Self { limits, resources, waiting, metrics, scaling, tasks, lanes: Lanes::new(limits), causes }
    }

    fn measure(&mut self, now: Time, event: &Event, cloud: &Cloud) {
        let changed = match *event {
            Event::AutoScaling(autoscaling::Event::InstanceLaunched { instance, .. }) => {
                return self.lanes.open(instance, now);
            }
            Event::Ecs(ecs::Event::ManagedInstanceLaunched(ref it)) => return self.lanes.open(it.instance, now),
            Event::Ec2(ec2::Event::InstanceTerminated { instance, reason, .. }) => {
                return self.lanes.close(instance, now, reason);
            }
            Event::Ecs(ecs::Event::Metric { ref provider, reservation, reason }) => {
                return self.measure_metric(now, provider, [reservation, reason.target].map(f64::from));
            }
            Event::Ecs(ecs::Event::TaskStopped { task, .. }) => cloud.task(task).and_then(|task| task.instance),
            Event::Ecs(
                ecs::Event::TaskPlaced { instance, .. }
                | ecs::Event::InstanceRegistered { instance, .. }
                | ecs::Event::InstanceDraining { instance, .. }
                | ecs::Event::InstanceActivated { instance }
                | ecs::Event::InstanceDeregistered { instance },
            ) => Some(instance),
            _ => None,
        };
        changed.inspect(|&instance| self.lanes.measure(instance, now, cloud.host(instance)));
    }

    fn measure_metric(&mut self, now: Time, provider: &ProviderName, level: [f64; 2]) {
        if self.metrics.len() < MOST_METRICS {
            self.metrics.entry(provider.clone()).or_insert_with(|| Curve::new(now, Curve::<2>::EXACT));
        }
        if let Some(curve) = self.metrics.get_mut(provider) {
            curve.set_within(self.limits.curve_points, now, level);
        }
    }

    fn file(&mut self, topic: Topic, time: Time, title: &'static str, note: impl FnOnce() -> Note) {
        match topic {
            Topic::Scaling => self.scaling.offer(self.limits.journal_notes, time, title, note),
            Topic::Tasks => self.tasks.offer(self.limits.journal_notes, time, title, note),
            Topic::Instance(instance) => self.lanes.note(instance, note()),
        }
    }
}

fn in_units(Amount { cpu, memory_mib, gpu }: Amount) -> [f64; 3] {
    [cpu as f64 / f64::from(CPU_UNITS_PER_VCPU), memory_mib as f64 / 1024.0, gpu as f64]
}
