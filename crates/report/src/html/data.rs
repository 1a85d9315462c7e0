//! What the script draws, packed small: times as steps, and each text once. `assets/data.js` unpacks it.

use std::collections::BTreeMap;

use plimsoll_model::{Seconds, Time, Usd};
use plimsoll_sim::{Amount, InstanceRecord, Run};
use serde::{Serialize, Serializer};

use super::charts::Chart;
use super::record::{Curve, Lane, Note, Recording};
use crate::terminal::precisely;
use crate::text::{counted, roughly};

#[derive(Default, Serialize)]
pub(super) struct Data {
    runs: Vec<PackedRun>,
    texts: Pool<String>,
    /// Title, subject and reason, as places in `texts`.
    notes: Pool<[usize; 3]>,
    /// Type, zone, purchase option, provider, price and size, likewise.
    kinds: Pool<[usize; 6]>,
}

#[derive(Serialize)]
struct PackedRun {
    duration: Seconds,
    /// The one to show first.
    resource: usize,
    charts: Vec<Chart>,
    scaling: Vec<i64>,
    tasks: Vec<i64>,
    /// Which of those two lists are thinned, by name.
    thinned: Vec<&'static str>,
    lanes: Vec<PackedLane>,
}

/// Id, kind, start, end, cost, work, notes skipped, fill and notes.
#[derive(Serialize)]
struct PackedLane(String, usize, Time, Time, usize, usize, usize, Vec<Figure>, Vec<i64>);

/// Written without a fraction where it has none, and as `null` where it is not known.
pub(super) struct Figure(f64);

/// Gives each distinct item a place, and is written as the list of them.
struct Pool<T>(BTreeMap<T, usize>);

impl Data {
    pub fn add(&mut self, run: &Run, recording: &Recording, charts: Vec<Chart>) {
        let lanes = run.instances.iter().filter_map(|it| Some(self.lane(it, recording.lane(it)?, run))).collect();
        let [scaling, tasks] = [&recording.scaling, &recording.tasks].map(|journal| self.notes(&journal.notes, run));
        let journals = [("scaling", &recording.scaling), ("tasks", &recording.tasks)];
        let thinned = journals.iter().filter(|(_, journal)| journal.grain.is_some()).map(|(name, _)| *name).collect();
        self.runs.push(PackedRun {
            duration: run.duration,
            resource: fullest(run),
            charts,
            scaling,
            tasks,
            thinned,
            lanes,
        });
    }

    fn lane(&mut self, instance: &InstanceRecord, lane: &Lane, run: &Run) -> PackedLane {
        let InstanceRecord { id, instance_type, zone, purchase, provider, rate, registered, .. } = instance;
        let provider = provider.as_ref().map_or("", |name| name.as_str());
        let kind: [&dyn ToString; 6] = [instance_type, zone, purchase, &provider, rate, registered];
        let kind = kind.map(|fact| self.texts.place(fact.to_string()));
        let work = match instance.tasks_run {
            0 => "never ran a task".to_owned(),
            tasks => format!("{}; busy for {}", counted(tasks, "task"), roughly(instance.busy)),
        };
        let cost = match instance.cost {
            Usd::ZERO if lane.was_interrupted => "nothing, as EC2 took it back in its first hour".to_owned(),
            cost => precisely(cost),
        };
        PackedLane(
            id.clone(),
            self.kinds.place(kind),
            instance.launched,
            instance.terminated.unwrap_or(Time::ZERO + run.duration),
            self.texts.place(cost),
            self.texts.place(work),
            lane.skipped,
            points(&lane.fill, f64::round),
            self.notes(&lane.notes, run),
        )
    }

    /// What was decided while the fleet settled has a negative time.
    fn notes(&mut self, notes: &[Note], run: &Run) -> Vec<i64> {
        let mut last = run.settle.0 as i64;
        let packed = notes.iter().flat_map(|Note { time, title, subject, why }| {
            let texts = [*title, &**subject, &**why].map(|text| self.texts.place(text.to_owned()));
            [time.0 as i64 - std::mem::replace(&mut last, time.0 as i64), self.notes.place(texts) as i64]
        });
        packed.collect()
    }
}

/// For each point, the time since the last and then its rounded levels.
pub(super) fn points<const N: usize>(curve: &Curve<N>, round: fn(f64) -> f64) -> Vec<Figure> {
    let (mut packed, mut last) = (Vec::new(), (Time::ZERO, None));
    for &(time, means) in curve.points() {
        let levels = means.map(|mean| round(mean.into()));
        if last.1 != Some(levels) {
            packed.extend([(time - last.0).0 as f64].into_iter().chain(levels).map(Figure));
            last = (time, Some(levels));
        }
    }
    packed
}

/// The resource of which tasks reserved the most, since that is the one that sizes the fleet.
fn fullest(run: &Run) -> usize {
    let resources: [fn(Amount) -> u64; 3] = [|it| it.cpu, |it| it.memory_mib, |it| it.gpu];
    let unused = resources.map(|resource| run.usage.unused(resource).unwrap_or(1.0));
    (0..unused.len()).min_by(|&a, &b| unused[a].total_cmp(&unused[b])).unwrap_or_default()
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 { serializer.serialize_i64(self.0 as i64) } else { serializer.serialize_f64(self.0) }
    }
}

impl<T: Ord> Pool<T> {
    fn place(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Serialize> Serialize for Pool<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let by_place = BTreeMap::from_iter(self.0.iter().map(|(item, place)| (place, item)));
        serializer.collect_seq(by_place.values())
    }
}
